import { isObject, own, type Json, type JsonObject } from '../contract/json';
import { apply, argumentList, argumentsOf, choose, isPure, SEAL, SPLIT_LIST } from './functions';
import { getAtt, isDeclared, knownText, ref } from './names';
import { getAzs, getStackOutput, importValue, valueOf, valuesOfAll } from './reads';
import { checkPiece, piecesOf } from './reference-syntax';
import { attempt, report, warn, type Site } from './scope';
import { IMPORTED, opened, readsAws } from './secret-text';
import { LANGUAGE_EXTENSIONS, TRANSFORM } from './transforms';
import { callIn, fail, FAILED, isScalar, leavesOf, mapMembers, Pending, show, type Optional } from './values';

type Intrinsic = (site: Site, argument: Json, at: string) => Optional;

/** The functions that need the template or the account. The rest are in `functions.ts`. */
const INTRINSICS: Record<string, Intrinsic> = {
  Ref: (site, argument, at) => withNames(site, [argument], at, 'The name in Ref', (name) => ref(site, name)),
  'Fn::GetAtt': (site, argument, at) => {
    const parts = Array.isArray(argument) ? argument : [argument];
    return withNames(site, parts, at, 'Each name in Fn::GetAtt', (...names) => {
      const [name = '', ...attribute] = names.join('.').split('.');
      return getAtt(site, name, attribute.join('.'), at);
    });
  },
  'Fn::If': (site, argument, at) => {
    const args = argumentList('Fn::If', argument, 3);
    const [test = null] = args;
    const inline = site.kind === 'rule' && typeof test !== 'string';
    const condition = inline ? evaluate(site, test, at) : conditionNamed(site, test, at);
    return choose(condition, (index) => evaluate(site, args[index] ?? null, at), site.scope.compilation.input.sealer);
  },
  'Fn::Sub': sub,
  'Fn::FindInMap': findInMap,
  'Fn::GetAZs': (site, argument, at) => getAzs(site, evaluate(site, argument, at)),
  'Fn::ImportValue': (site, argument, at) => importValue(site, evaluate(site, argument, at)),
  'Fn::GetStackOutput': (site, argument, at) => getStackOutput(site, evaluate(site, argument, at)),
  'Fn::RefAll': (site, argument, at) =>
    withNames(site, [argument], at, 'The type in Fn::RefAll', (type) => valuesOfAll(site, type)),
  'Fn::ValueOf': (site, argument, at) =>
    withNames(site, argumentList('Fn::ValueOf', argument, 2), at, 'Each name in Fn::ValueOf', (name, attribute) =>
      valueOf(site, name, attribute),
    ),
  'Fn::ValueOfAll': (site, argument, at) =>
    withNames(site, argumentList('Fn::ValueOfAll', argument, 2), at, 'Each name in Fn::ValueOfAll', (type, attribute) =>
      valuesOfAll(site, type, attribute),
    ),
};

const RULES_ONLY = /^Fn::(Contains|EachMemberEquals|EachMemberIn|RefAll|ValueOf|ValueOfAll)$/;
const EXTENSIONS_ONLY = ['Fn::Length', 'Fn::ToJsonString'];

/** Works out what can be known of a node. A problem is reported at `at`, and gives `FAILED` for its subtree alone. */
export function evaluate(site: Site, node: Json, at: string): Optional {
  if (isObject(node)) {
    if (Object.hasOwn(node, TRANSFORM)) return FAILED;
    const call = callIn(node);
    if (call) return attempt(site, at, () => site.scope.compilation.budget.build(evaluateCall(site, ...call, at)));
    const keys = Object.keys(node);
    // Anywhere else it is data, as in an IAM statement.
    if (site.kind !== 'value' && keys.length === 1 && node.Condition !== undefined) {
      return conditionNamed(site, node.Condition, at);
    }
    const stray = keys.find((key) => key.startsWith('Fn::') && isFunction(key));
    if (stray) return report(site, at, `${stray} must be the only key of its object. Move the others out.`);
  }
  return mapMembers(node, (member, key) =>
    evaluate(site, member, typeof key === 'number' ? `${at}[${key}]` : `${at}.${key}`),
  );
}

export function conditionNamed(site: Site, node: Json, at: string): boolean | Pending {
  return attempt(site, at, () => {
    const name = knownText(site, evaluate(site, node, at), "A condition's name");
    if (name === undefined) return FAILED;
    return (
      site.scope.conditions.get(name) ?? fail(`${show(name)} is not a condition. Correct the name, or declare it.`)
    );
  });
}

export function requireExtensions(site: Site, feature: string): void {
  if (site.scope.languageExtensions) return;
  fail(`${feature} needs the ${LANGUAGE_EXTENSIONS} transform. Add it to the template's Transform section.`);
}

/** Reports malformed dynamic references. Text inside a pending call is a fragment, and may leave one open. */
export function checkReferences(site: Site, value: Optional | Optional[], at: string, isWhole = true): void {
  const { sealer } = site.scope.compilation.input;
  for (const leaf of leavesOf(value)) {
    if (leaf instanceof Pending) checkReferences(site, leaf.argument, at, false);
    for (const piece of typeof leaf === 'string' ? piecesOf(leaf) : []) {
      if (isWhole || piece.isReference) attempt(site, at, () => checkPiece(piece, (text) => opened(text, sealer)));
    }
  }
}

function isFunction(name: string): boolean {
  return Object.hasOwn(INTRINSICS, name) || (isPure(name) && name !== SEAL && name !== SPLIT_LIST);
}

function evaluateCall(site: Site, name: string, argument: Json, at: string): Optional {
  if (!isFunction(name)) fail(`${show(name)} is not an intrinsic function. Correct its name.`);
  if (site.kind !== 'rule' && RULES_ONLY.test(name)) fail(`${name} works only in the Rules section. Move it there.`);
  if (EXTENSIONS_ONLY.includes(name)) requireExtensions(site, name);
  const intrinsic = own(INTRINSICS, name);
  if (intrinsic) return intrinsic(site, argument, at);
  const args = argumentsOf(name, argument).map((node) => evaluate(site, node, at));
  const [, text] = args;
  // Another stack's value stands for the secret that it holds, which only the deploy can cut.
  if (name === 'Fn::Split' && typeof text === 'string' && readsAws(text) && readsOtherStack(argument))
    args[1] = new Pending(IMPORTED, text);
  return apply(name, args, site.scope.compilation.input.sealer);
}

function readsOtherStack(node: Json): boolean {
  return /"Fn::(ImportValue|GetStackOutput)":/.test(JSON.stringify(node));
}

function withNames(
  site: Site,
  nodes: Json[],
  at: string,
  what: string,
  use: (...names: string[]) => Optional,
): Optional {
  const names = nodes.map((node) => knownText(site, evaluate(site, node, at), what));
  return names.every((name) => name !== undefined) ? use(...names) : FAILED;
}

function sub(site: Site, argument: Json, at: string): Optional {
  const [source = null, declared = {}] = Array.isArray(argument) ? argumentList('Fn::Sub', argument, 1, 2) : [argument];
  const text = evaluate(site, source, at);
  if (text === FAILED) return FAILED;
  if (typeof text !== 'string' || !isObject(declared)) {
    fail('Fn::Sub takes a text, or a list of a text and an object of variables. Correct its arguments.');
  }
  const variables = new Map(Object.entries(declared).map(([name, node]) => [name, evaluate(site, node, at)]));

  const variable = (name: string, placeholder: string): Optional => {
    if (variables.has(name)) return variables.get(name);
    if (isDeclared(site.scope, name)) return ref(site, name);
    const [resource = '', ...attribute] = name.split('.');
    if (site.scope.resources?.has(resource)) return getAtt(site, resource, attribute.join('.'), at);
    warn(site, `Fn::Sub variable ${show(name)} does not exist; keeping placeholder. Write \${!…} for literal text.`);
    return placeholder;
  };
  const parts = text.split(/(\$\{(?:!|[^{}]*\}))/).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part === '${!') return '${';
    return attempt(site, at, () => site.scope.compilation.budget.build(variable(part.slice(2, -1).trim(), part)));
  });
  const items = parts.filter((part) => part !== undefined).filter((part) => part !== '');
  return apply('Fn::Join', ['', items], site.scope.compilation.input.sealer, 'Fn::Sub');
}

function findInMap(site: Site, argument: Json, at: string): Optional {
  const { sealer } = site.scope.compilation.input;
  const nodes = argumentList('Fn::FindInMap', argument, 3, 4);
  const [name, ...keys] = nodes.slice(0, 3).map((node) => evaluate(site, node, at));
  const fallback = nodes.slice(3).map((options) => evaluate(site, defaultOf(site, options), at));
  const key = isScalar(name) ? opened(String(name), sealer) : knownText(site, name, 'The mapping in Fn::FindInMap');
  if (key === undefined) return FAILED;
  if (!site.scope.mappings.has(key)) fail(`${show(name)} is not a mapping. Correct the name, or declare it.`);
  const mapping: JsonObject | undefined = site.scope.mappings.get(key);
  return mapping ? apply('Fn::FindInMap', [name, mapping, ...keys, ...fallback], sealer) : FAILED;
}

function defaultOf(site: Site, options: Json): Json {
  requireExtensions(site, 'The DefaultValue of Fn::FindInMap');
  if (isObject(options) && options.DefaultValue !== undefined) return options.DefaultValue;
  return fail('The fourth argument of Fn::FindInMap is not { "DefaultValue": … }. Correct it.');
}
