import { CdkwaveError } from '../contract/errors';
import { isObject, mapValues, type Json } from '../contract/json';
import { MASK, SEALED_REFERENCE, WRAPPED_REFERENCE } from '../contract/sealing';
import { UNKNOWN, type Expression } from './compiled';

/** A value while it is being worked out. Only a `Pending` in it is ever evaluated further; the rest is data. */
export type Value = string | number | boolean | null | Pending | Value[] | ValueObject;
export interface ValueObject {
  [key: string]: Value;
}

/** `undefined` is `AWS::NoValue`. */
export type Optional = Value | undefined;

export const NO_VALUE = 'AWS::NoValue';

/** Holds an object that would otherwise be read as a function. Its values are still expressions. */
export const LITERAL = 'Fn::Literal';

/** A function may repeat its arguments, so a small template could otherwise fill the memory or the call stack. */
const MAX_PENDING_SIZE = 4 * 1024 * 1024;
const MAX_PENDING_DEPTH = 250;

/** A call that waits on a resource. */
export class Pending {
  readonly size: number;
  readonly depth: number;

  constructor(
    readonly name: string,
    /** A list of arguments, or the only one. */
    readonly argument: Optional | Optional[],
    /** It may turn out to be `AWS::NoValue`, so a list that holds it has no known length. */
    readonly mayVanish = false,
  ) {
    const { size, depth } = measure(argument);
    this.size = size + name.length;
    this.depth = depth + 1;
    if (this.size > MAX_PENDING_SIZE || this.depth > MAX_PENDING_DEPTH) {
      fail(`${name} builds an expression that is too large to evaluate. Nest fewer functions.`);
    }
  }
}

/** About how many bytes a value has as JSON, and how many levels. */
export function measure(value: Optional | Optional[]): { size: number; depth: number } {
  if (value instanceof Pending) return value;
  if (typeof value !== 'object' || value === null) return { size: String(value).length + 3, depth: 0 };
  const whole = { size: Array.isArray(value) ? 3 : Object.keys(value).join('"":').length + 6, depth: 1 };
  for (const member of Object.values(value)) {
    const { size, depth } = measure(member);
    whole.size += size;
    whole.depth = Math.max(whole.depth, depth + 1);
  }
  return whole;
}

/**
 * Stands for a value whose problem is reported already, whose lookup is still out, or that is decided at its nested
 * stack's turn. It raises no further problem.
 */
export const FAILED = new Pending('failed', undefined);

export function fail(message: string): never {
  throw new CdkwaveError('REFERENCE_UNRESOLVED', message);
}

export function isRecord(value: Optional | Optional[]): value is ValueObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Pending);
}

export function isScalar(value: Optional): value is string | number | boolean {
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
}

/** The scalars and pending calls in a value. It does not look inside a pending call. */
export function leavesOf(value: Optional | Optional[]): Optional[] {
  if (Array.isArray(value)) return value.flatMap(leavesOf);
  return isRecord(value) ? Object.values(value).flatMap(leavesOf) : [value];
}

export function isKnown(value: Optional | Optional[]): boolean {
  return !leavesOf(value).some((leaf) => leaf instanceof Pending);
}

export function mayVanish(value: Optional): boolean {
  return value === undefined || (value instanceof Pending && value.mayVanish);
}

export function mapLeaves(value: Value, change: (leaf: Value) => Value): Value {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  return isRecord(value) ? mapValues(value, (item) => mapLeaves(item, change)) : change(value);
}

/** Evaluates the members of a list or an object, and drops those that are `AWS::NoValue`. */
export function mapMembers(node: Json, evaluate: (member: Json, key: string | number) => Optional): Value {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map((item, index) => evaluate(item, index)).filter((item) => item !== undefined);
  const entries = Object.entries(node).map(([key, item]) => [key, evaluate(item, key)] as const);
  return Object.fromEntries(entries.filter((entry): entry is [string, Value] => entry[1] !== undefined));
}

/** The name and the argument of a function call, when the node is one. */
export function callIn<T>(node: Record<string, T>): [name: string, argument: T] | undefined {
  const entries = Object.entries(node);
  const [only] = entries;
  return entries.length === 1 && only && (only[0] === 'Ref' || only[0].startsWith('Fn::')) ? only : undefined;
}

export function toExpression(value: Optional | Optional[]): Expression {
  if (value === undefined) return { Ref: NO_VALUE };
  if (value === FAILED) return UNKNOWN;
  if (value instanceof Pending) return { [value.name]: toExpression(value.argument) };
  if (Array.isArray(value)) return value.map(toExpression);
  if (!isRecord(value)) return value;
  const members = mapValues(value, toExpression);
  return callIn(members) ? { [LITERAL]: members } : members;
}

/** Undoes `toExpression`. */
export function fromExpression(expression: Expression): Optional {
  if (expression === UNKNOWN) return FAILED;
  const [name, argument = null] = (isObject(expression) && callIn(expression)) || [];
  if (name === undefined) return mapMembers(expression, fromExpression);
  if (name === LITERAL) return mapMembers(argument, fromExpression);
  if (name === 'Ref' && argument === NO_VALUE) return undefined;
  const args = Array.isArray(argument) ? argument.map(fromExpression) : fromExpression(argument);
  return new Pending(name, args, canVanish(expression));
}

export function canVanish(expression: Expression): boolean {
  return JSON.stringify(expression).includes(JSON.stringify({ Ref: NO_VALUE }));
}

/** A value as a message may quote it: short, escaped, and with no sealed text. */
export function show(value: Optional): string {
  if (value === undefined) return NO_VALUE;
  if (value instanceof Pending) return 'a value that only the deploy can know';
  if (Array.isArray(value)) return 'a list';
  if (isRecord(value)) return 'an object';
  if (typeof value !== 'string') return String(value);
  const masked = value.replace(SEALED_REFERENCE, MASK).replace(WRAPPED_REFERENCE, MASK);
  return JSON.stringify(masked.length > 200 ? `${masked.slice(0, 200)}…` : masked);
}
