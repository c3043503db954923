import { CdkwaveError } from '../contract/errors';
import { own, type JsonObject, stringsIn } from '../contract/json';
import { isMasked } from '../contract/sealing';
import { type Lookups, UNKNOWN } from './compiled';
import { hasConstraints, meetsConstraints } from './constraints';
import { apply, SEAL, SPLIT_LIST } from './functions';
import { parseType, SSM_NAME, type ParameterType } from './parameter-types';
import { attempt, placeIn, report, siteAt, waitsOnResource, warn, type Scope, type Site } from './scope';
import { opened, readsAws } from './secret-text';
import { checkName, parameterShape, parseDeclaration, type ParameterDeclaration } from './shape';
import { answerTo, atTurn, canDefer, defer, resolvedAtTurn } from './turn';
import {
  fail,
  FAILED,
  isScalar,
  mayVanish,
  type Optional,
  Pending,
  show,
  toExpression,
  type Value,
  type ValueObject,
} from './values';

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
      const reason = `the parameter ${show(name)}`;
      const passed = given instanceof Pending ? given : asPassed(scope, own(given, name), reason);
      const text = textOf(site, declared, passed ?? own(previous, name) ?? declared.Default ?? missing(scope, name));
      stored.set(name, text);
      return valueOf(site, declared, type, text, name);
    });
    scope.parameters.set(name, { type: declared?.Type ?? 'String', value });
  }
  return Object.fromEntries(stored);
}

/** A parent reads the plain SSM references in what it passes, so that the nested stack's conditions see their values. */
function asPassed(scope: Scope, value: Optional, reason: string): Optional {
  const readsSsm = JSON.stringify(toExpression(value)).includes('{{resolve:ssm:');
  return readsSsm || (value instanceof Pending && value.mayVanish) ? resolvedAtTurn(scope, value, reason) : value;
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

function valueOf(site: Site, declared: ParameterDeclaration, type: ParameterType, given: Value, name: string): Value {
  const reason = `the parameter ${show(name)}`;
  if (given === FAILED) return FAILED;
  const isChecked = type.fromSsm || declared.Type === SSM_NAME || hasConstraints(declared, type);
  const known = isChecked ? atTurn(site.scope, given, reason) : given;
  const text = known instanceof Pending || known === given ? known : textOf(site, declared, known ?? null);
  if (typeof text === 'string' && !meetsConstraints(site, declared, type, text)) return FAILED;
  const isName = typeof text === 'string' && !readsAws(text);
  if (declared.Type === SSM_NAME && isName) readParameter(site, text, reason);
  if (!type.fromSsm) return type.isList ? call(site, SPLIT_LIST, given) : given;

  if (text === FAILED) return FAILED;
  if (typeof text !== 'string') fail(waitsOnResource('The name of an SSM parameter'));
  if (!isName) fail('The name of an SSM parameter cannot be a dynamic reference. Give the name itself.');
  const found = readParameter(site, text, reason);
  if (!found) return FAILED;
  if (found.value === undefined) {
    fail(`${show(text)} is a SecureString, which a parameter cannot read. Use {{resolve:ssm-secure:NAME}} instead.`);
  }
  if (found.value === UNKNOWN) return writtenLater(site, name, text);
  const value = isMasked(text) ? call(site, SEAL, found.value) : found.value;
  return type.isList ? call(site, SPLIT_LIST, value) : value;
}

/** In a preview, a stack before this one may be about to write a value that only its deploy can know. */
function writtenLater(site: Site, parameter: string, name: string): Pending {
  const { Conditions = {} } = site.scope.compilation.input.templates[site.scope.address] ?? {};
  if (stringsIn(Conditions).some((text) => text === parameter || text.includes(`\${${parameter}}`))) {
    warn(
      site,
      `${show(name)} is not known before the deploy, so a resource whose existence depends on it is shown as absent.`,
    );
  }
  return FAILED;
}

function readParameter({ scope }: Site, text: string, reason: string): { type: string; value?: string } | undefined {
  const { cache, lookups, input } = scope.compilation;
  const name = opened(text, input.sealer);
  try {
    if (!canDefer(scope)) return cache.get(['parameter', name], () => lookups.parameter(name));
    const found = answerTo(scope, { scope: scope.address, kind: 'parameter', name });
    if (found === undefined) defer(scope, reason);
    return found as Awaited<ReturnType<Lookups['parameter']>> | undefined;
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
