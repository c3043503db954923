import { isObject, type Json } from '../contract/json';
import type { Sealer } from '../contract/sealing';
import { UNKNOWN, type Expression, type Reference } from './compiled';
import { apply, argumentList, argumentsOf, choose } from './functions';
import { callIn, fail, LITERAL, mapLeaves, mapMembers, NO_VALUE, Pending, type Optional, type Value } from './values';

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
export function resolve(expression: Expression, valueOf: (reference: Reference) => Json, sealer: Sealer): Json {
  const evaluate = (node: Json): Optional => {
    const call = isObject(node) ? callIn(node) : undefined;
    if (!call) return typeof node === 'string' ? markUnknown(node) : mapMembers(node, evaluate);
    const [name, argument] = call;
    if (name === LITERAL) return mapMembers(argument, evaluate);
    if (name === 'Ref' && argument === NO_VALUE) return undefined;
    const reference = referenceOf(name, argument);
    if (reference) return mapLeaves(valueOf(reference), markUnknown);
    if (name !== 'Fn::If') return apply(name, argumentsOf(name, argument).map(evaluate), sealer);

    const args = argumentList(name, argument, 3);
    const condition = evaluate(args[0] ?? null);
    // Neither branch is evaluated, because the one that will not be taken may well be an error.
    if (condition instanceof Pending) return new Pending(name, undefined, canVanish(node));
    return choose(condition, (index) => evaluate(args[index] ?? null), sealer);
  };
  return mapLeaves(evaluate(expression) ?? null, (leaf) => (leaf instanceof Pending ? UNKNOWN : leaf)) as Json;
}

const NOT_YET = new Pending('unknown', undefined);

function markUnknown(leaf: Value): Value {
  return typeof leaf === 'string' && leaf.includes(UNKNOWN) ? NOT_YET : leaf;
}

function canVanish(node: Json): boolean {
  return JSON.stringify(node).includes(JSON.stringify({ Ref: NO_VALUE }));
}

function referenceOf(name: string, argument: Json): Reference | undefined {
  if (name === 'Ref' && typeof argument === 'string') return argument === NO_VALUE ? undefined : { address: argument };
  if (name !== 'Ref' && name !== 'Fn::GetAtt') return undefined;
  const [address, attribute] = Array.isArray(argument) ? argument : [];
  if (typeof address === 'string' && typeof attribute === 'string') return { address, attribute };
  return fail(`${name} is not in its compiled form. Plan the stack again.`);
}
