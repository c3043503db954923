import { CdkwaveError } from '../contract/errors';
import { own, type JsonObject } from '../contract/json';
import { isMasked } from '../contract/sealing';
import { meetsConstraints } from './constraints';
import { apply, SEAL, SPLIT_LIST } from './functions';
import { parseType, SSM_NAME, type ParameterType } from './parameter-types';
import { attempt, placeIn, report, siteAt, waitsOnResource, type Scope, type Site } from './scope';
import { opened, readsAws } from './secret-text';
import { checkName, parameterShape, parseDeclaration, type ParameterDeclaration } from './shape';
import { fail, FAILED, isScalar, mayVanish, Pending, show, type Value, type ValueObject } from './values';

/**
 * Gives each parameter of a template its value. `given` is `FAILED` when a nested stack's `Parameters` have a problem
 * of their own. Returns the values as they may be stored: a `NoEcho` one sealed, an SSM-typed one as its name.
 */
export function bindParameters(scope: Scope, section: JsonObject, given: ValueObject | Pending): ValueObject {
  const previous = scope.address === '' ? scope.compilation.input.previousParameters : {};
  const siteOf = (name: string): Site => siteAt(scope, placeIn(scope, 'Parameters', name));
  for (const name of given instanceof Pending ? [] : Object.keys(given)) {
    if (Object.hasOwn(section, name)) continue;
    report(siteOf(name), '', `A value was given for ${show(name)}, but the template has no such parameter. Remove it.`);
  }

  const stored = new Map<string, Value>();
  for (const [name, node] of Object.entries(section)) {
    const site = siteOf(name);
    checkName(site, name);
    const declared = parseDeclaration(site, parameterShape, node);
    const value = attempt(site, '', () => {
      if (!declared) return FAILED;
      const type = parseType(declared.Type) ?? fail(`${show(declared.Type)} is not a parameter type. Correct it.`);
      const passed = given instanceof Pending ? given : own(given, name);
      const text = textOf(site, declared, passed ?? own(previous, name) ?? declared.Default ?? missing(scope, name));
      stored.set(name, text);
      return valueOf(site, declared, type, text);
    });
    scope.parameters.set(name, { type: declared?.Type ?? 'String', value });
  }
  return Object.fromEntries(stored);
}

function missing(scope: Scope, name: string): never {
  const remedy = scope.address === '' ? `Pass --parameters ${name}=VALUE` : "Add it to the nested stack's Parameters";
  return fail(`The parameter ${show(name)} has no value. ${remedy}, or give it a Default.`);
}

function textOf(site: Site, declared: ParameterDeclaration, value: Value): Value {
  if (!isScalar(value) && !(value instanceof Pending)) {
    fail(`A parameter takes text, but was given ${show(value)}. Pass a list as one text, with Fn::Join and commas.`);
  }
  if (mayVanish(value)) fail(waitsOnResource('Whether the parameter is given'));
  const text = isScalar(value) ? String(value) : value;
  return declared.NoEcho ? call(site, SEAL, text) : text;
}

function valueOf(site: Site, declared: ParameterDeclaration, type: ParameterType, text: Value): Value {
  if (text === FAILED) return FAILED;
  if (typeof text === 'string' && !meetsConstraints(site, declared, type, text)) return FAILED;
  const isName = typeof text === 'string' && !readsAws(text);
  if (declared.Type === SSM_NAME && isName) readParameter(site, text);
  if (!type.fromSsm) return type.isList ? call(site, SPLIT_LIST, text) : text;

  if (typeof text !== 'string') fail(waitsOnResource('The name of an SSM parameter'));
  if (!isName) fail('The name of an SSM parameter cannot be a dynamic reference. Give the name itself.');
  const found = readParameter(site, text);
  if (!found) return FAILED;
  if (found.value === undefined) {
    fail(`${show(text)} is a SecureString, which a parameter cannot read. Use {{resolve:ssm-secure:NAME}} instead.`);
  }
  const value = isMasked(text) ? call(site, SEAL, found.value) : found.value;
  return type.isList ? call(site, SPLIT_LIST, value) : value;
}

function readParameter(site: Site, text: string): { type: string; value?: string } | undefined {
  const { cache, lookups, input } = site.scope.compilation;
  const name = opened(text, input.sealer);
  try {
    return cache.get(['parameter', name], () => lookups.parameter(name));
  } catch (error) {
    if (!isMasked(text)) throw error;
    // The lookup's own message quotes the name.
    const cause = error instanceof CdkwaveError ? error.code : 'a failed request';
    return fail(`The SSM parameter that this NoEcho value names could not be read (${cause}). Check that it exists.`);
  }
}

function call(site: Site, name: string, value: Value): Value {
  return apply(name, [value], site.scope.compilation.input.sealer) ?? FAILED;
}
