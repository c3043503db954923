import { logicalIdOf, scopeOf } from './address';
import { isObject, type Json, own, stringsIn, valueAt } from './json';
import type { StackUpload } from './request';
import { isNoEcho } from './sealing';

export type Secrets = Pick<StackUpload, 'templates' | 'parameters'>;
export type Seal = (plaintext: string) => string;

const DYNAMIC_REFERENCE = /(\{\{resolve:(?:secretsmanager|ssm|ssm-secure):[^{}]+\}\})/;

/** Seals, in place, the values of one template's `NoEcho` parameters: their defaults, and what is passed to them. */
export function sealNoEchoOf(scope: string, { templates, parameters }: Secrets, seal: Seal): void {
  const parent = own(templates, scopeOf(scope));
  const given =
    scope === '' ? parameters : valueAt(parent, ['Resources', logicalIdOf(scope), 'Properties', 'Parameters']);
  const declared = own(templates, scope)?.Parameters;
  for (const [name, declaration] of Object.entries(isObject(declared) ? declared : {})) {
    if (!isObject(declaration) || !isNoEcho(declaration)) continue;
    if (declaration.Default !== undefined) declaration.Default = sealValue(declaration.Default, seal);
    const value = valueAt(given, [name]);
    if (isObject(given) && value !== undefined) given[name] = sealValue(value, seal);
  }
}

/** Seals the literals that a value is made of, and leaves what only the control plane can work out. */
function sealValue(value: Json, seal: Seal): Json {
  if (value === null) return value;
  if (typeof value !== 'object') return sealText(String(value), seal);
  if (Array.isArray(value)) {
    return value.some((item) => typeof item === 'object')
      ? value.map((item) => sealValue(item, seal))
      : sealText(value.map(String).join(','), seal);
  }
  const { 'Fn::If': choice, 'Fn::Join': join, 'Fn::Sub': sub } = value;
  if (Array.isArray(choice))
    return { 'Fn::If': choice.map((item, place) => (place === 0 ? item : sealValue(item, seal))) };
  // These pieces may add up to a dynamic reference, which has to stay readable.
  if (stringsIn(value).some((text) => text.includes('{{resolve:'))) return value;
  if (Array.isArray(join) && Array.isArray(join[1])) {
    return { 'Fn::Join': [join[0] ?? '', join[1].map((item) => sealValue(item, seal))] };
  }
  return typeof sub === 'string' ? { 'Fn::Sub': sealAround(sub, /(\$\{[^}]*\})/, seal) } : value;
}

/** A dynamic reference is no secret itself, and would never be resolved from inside a seal. */
export function sealText(text: string, seal: Seal): string {
  return text === '' ? seal(text) : sealAround(text, DYNAMIC_REFERENCE, seal);
}

function sealAround(text: string, kept: RegExp, seal: Seal): string {
  return text
    .split(kept)
    .map((piece, place) => (place % 2 === 1 || piece === '' ? piece : seal(piece)))
    .join('');
}
