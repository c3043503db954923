import { isObject, type Json, stringsIn } from '../contract/json';
import type { Sealer } from '../contract/sealing';
import { Budget } from './budget';
import { UNKNOWN, type Expression, type Reference } from './compiled';
import { apply, argumentList, argumentsOf, choose, SPLIT_LIST } from './functions';
import { IMPORTED, readsAws, secretPart } from './secret-text';
import {
  callIn,
  canVanish,
  fail,
  isKnown,
  LITERAL,
  mapLeaves,
  mapMembers,
  NO_VALUE,
  Pending,
  type Optional,
  type Value,
} from './values';

/** The distinct references in an expression, those in both branches of an `Fn::If` included. */
export function referencesIn(expression: Expression): Reference[] {
  const found = new Map<string, Reference>();
  const visit = (node: Json): void => {
    if (typeof node !== 'object' || node === null) return;
    const call = isObject(node) ? callIn(node) : undefined;
    const reference = call && referenceOf(...call);
    if (reference) found.set(JSON.stringify(reference), reference);
    else Object.values(call?.[0] === LITERAL && isObject(call[1]) ? call[1] : node).forEach(visit);
  };
  visit(expression);
  return [...found.values()];
}

/**
 * Finishes a compiled expression. What `valueOf` gives is data, and may be or hold `UNKNOWN`; so is then each function
 * that needs it. An expression that is `AWS::NoValue` as a whole gives null.
 */
export function resolve(
  expression: Expression,
  valueOf: (reference: Reference) => Json,
  sealer: Sealer,
  budget = new Budget(),
): Json {
  const evaluate = (node: Json): Optional => {
    const call = isObject(node) ? callIn(node) : undefined;
    if (!call) return typeof node === 'string' ? markUnknown(node) : mapMembers(node, evaluate);
    const [name, argument] = call;
    if (name === LITERAL) return mapMembers(argument, evaluate);
    if (name === IMPORTED) return argument;
    if (name === 'Ref' && argument === NO_VALUE) return undefined;
    const reference = referenceOf(name, argument);
    if (reference) return mapLeaves(budget.build(valueOf(reference)), markUnknown);
    if (name !== 'Fn::If') return budget.build(applyPure(name, argumentsOf(name, argument)));

    const args = argumentList(name, argument, 3);
    const condition = evaluate(args[0] ?? null);
    // Neither branch is evaluated, because the one that will not be taken may well be an error.
    if (condition instanceof Pending) return new Pending(name, undefined, canVanish(node));
    return choose(condition, (index) => evaluate(args[index] ?? null), sealer);
  };

  // A template's own reference is plain text to its functions. An attribute that repeats a secret stands for the value.
  const isSecretAttribute = (node: Json | undefined, value: Optional): value is string =>
    typeof value === 'string' &&
    readsAws(value) &&
    ((isObject(node) && Object.hasOwn(node, IMPORTED)) ||
      referencesIn(node ?? null).some((reference) => stringsIn(valueOf(reference)).some(readsAws)));

  const applyPure = (name: string, nodes: Json[]): Optional => {
    const inner = name === 'Fn::Select' && isObject(nodes[1]) ? callIn(nodes[1]) : undefined;
    if (inner?.[0] === 'Fn::Split') {
      const cut = argumentsOf(...inner);
      const [index, delimiter, text] = [nodes[0] ?? null, ...cut].map(evaluate);
      const part = isSecretAttribute(cut[1], text) ? secretPart(text, delimiter, index, sealer) : undefined;
      return part ?? apply(name, [index, applyTo('Fn::Split', cut, [delimiter, text])], sealer);
    }
    return applyTo(name, nodes, nodes.map(evaluate));
  };
  const applyTo = (name: string, nodes: Json[], args: Optional[]): Optional => {
    if (NEEDS_THE_VALUE.includes(name) && isKnown(args) && args.some((arg, at) => isSecretAttribute(nodes[at], arg))) {
      fail(
        `${name === SPLIT_LIST ? 'A list parameter' : name} needs the value of an attribute or an import that repeats a secret, and a plan does not read secrets. Take one item with Fn::Select of Fn::Split, or keep each part under its own key of the secret.`,
      );
    }
    return apply(name, args, sealer);
  };
  return mapLeaves(evaluate(expression) ?? null, (leaf) => (leaf instanceof Pending ? UNKNOWN : leaf)) as Json;
}

const NEEDS_THE_VALUE = ['Fn::Split', SPLIT_LIST, 'Fn::FindInMap', 'Fn::Cidr'];

const NOT_YET = new Pending('unknown', undefined);

function markUnknown(leaf: Value): Value {
  return typeof leaf === 'string' && leaf.includes(UNKNOWN) ? NOT_YET : leaf;
}

function referenceOf(name: string, argument: Json): Reference | undefined {
  if (name === 'Ref' && typeof argument === 'string') return argument === NO_VALUE ? undefined : { address: argument };
  if (name !== 'Ref' && name !== 'Fn::GetAtt') return undefined;
  const [address, attribute] = Array.isArray(argument) ? argument : [];
  if (typeof address === 'string' && typeof attribute === 'string') return { address, attribute };
  return fail(`${name} is not in its compiled form. Plan the stack again.`);
}
