import { logicalIdOf, scopeOf } from '../../lambdas/contract/address';
import { isObject, type Json, type JsonObject, own, stringsIn, valueAt } from '../../lambdas/contract/json';
import type { StackUpload } from '../../lambdas/contract/request';
import { isNoEcho } from '../../lambdas/contract/sealing';
import { sectionOf } from './templates';

type Secrets = Pick<StackUpload, 'templates' | 'parameters'>;
type Seal = (plaintext: string) => string;

const DYNAMIC_REFERENCE = /(\{\{resolve:(?:secretsmanager|ssm|ssm-secure):[^{}]+\}\})/;

function noEchoParameters(template: JsonObject | undefined): [string, JsonObject][] {
  return sectionOf(template, 'Parameters').flatMap(([name, declaration]): [string, JsonObject][] =>
    isObject(declaration) && isNoEcho(declaration) ? [[name, declaration]] : [],
  );
}

/** A copy in which every value of a `NoEcho` parameter is sealed: those given, defaults, and what parents pass down. */
export function sealed<T extends Secrets>(upload: T, seal: Seal): T {
  const copy = structuredClone(upload);
  for (const [scope, template] of Object.entries(copy.templates)) {
    const parent = own(copy.templates, scopeOf(scope));
    const given =
      scope === '' ? copy.parameters : valueAt(parent, ['Resources', logicalIdOf(scope), 'Properties', 'Parameters']);
    for (const [name, declaration] of noEchoParameters(template)) {
      if (declaration.Default !== undefined) declaration.Default = sealValue(declaration.Default, seal);
      const value = valueAt(given, [name]);
      if (isObject(given) && value !== undefined) given[name] = sealValue(value, seal);
    }
  }
  return copy;
}

/** Whether `sealed` would seal anything. Only then is a data key needed. */
export function needsSealing(upload: Secrets): boolean {
  let needed = false;
  sealed(upload, () => String((needed = true)));
  return needed;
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
