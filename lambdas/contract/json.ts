import * as z from 'zod';

export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/** For values that came out of `JSON.parse`, and so need no walk to be known as JSON. */
export const json = z.custom<Json>((value) => value !== undefined, 'expected a value');
export const jsonObject = z.custom<JsonObject>(isObject, 'expected an object');

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** How deep a template may nest, or anything else that will be stored inside one of our files. */
export const MAX_INPUT_DEPTH = 200;
/** How deep any file may nest. Most code that walks a value is recursive, and is safe up to here. */
export const MAX_FILE_DEPTH = 500;

/** It is a `SyntaxError`, so that a caller who does not tell the two apart refuses the text as it does bad JSON. */
export class TooDeep extends SyntaxError {
  constructor(most: number) {
    super(`it nests more than ${most} levels deep`);
  }
}

/** Parses a file as editors save it, with or without a byte order mark. */
export function parseJson(text: string, mostDepth = MAX_FILE_DEPTH): Json {
  const value = JSON.parse(text.replace(/^\uFEFF/, '')) as Json;
  if (isDeeperThan(value, mostDepth)) throw new TooDeep(mostDepth);
  return value;
}

export function isDeeperThan(value: Json, most: number): boolean {
  const isContainer = (node: Json): node is JsonObject | Json[] => typeof node === 'object' && node !== null;
  let level = [value].filter(isContainer);
  for (let depth = 1; level.length > 0; depth++) {
    if (depth > most) return true;
    level = level.flatMap((node) => Object.values(node).filter(isContainer));
  }
  return false;
}

/** Reads a key that a user chose, so that a name such as `constructor` finds nothing inherited. */
export function own<T>(record: Record<string, T> | undefined, key: string): T | undefined {
  return record !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
}

export function mapValues<A, B>(record: Record<string, A>, change: (value: A, key: string) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

export type JsonPath = (string | number)[];

/** Copies a value, with each string in it passed through `change`. Keys stay as they are. */
export function mapStrings<T extends Json>(value: T, change: (text: string, path: JsonPath) => Json): T {
  const visit = (node: Json, path: JsonPath): Json => {
    if (typeof node === 'string') return change(node, path);
    if (Array.isArray(node)) return node.map((item, index) => visit(item, [...path, index]));
    return isObject(node) ? mapValues(node, (item, key) => visit(item, [...path, key])) : node;
  };
  return visit(value, []) as T;
}

export function stringsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

export function valueAt(value: Json | undefined, path: readonly (string | number)[]): Json | undefined {
  return path.reduce<Json | undefined>(
    (node, key) => (typeof node === 'object' && node !== null ? own(node as JsonObject, String(key)) : undefined),
    value,
  );
}

/** Equality as CloudFormation has it: `7` and `"7"` are one value, and so are null and absent. */
export function sameValue(a: Json | undefined, b: Json | undefined): boolean {
  if (a === undefined || a === null || b === undefined || b === null) return (a ?? null) === (b ?? null);
  if (typeof a !== 'object' || typeof b !== 'object')
    return typeof a !== 'object' && typeof b !== 'object' && `${a}` === `${b}`;
  if (Array.isArray(a) || Array.isArray(b)) {
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((item, i) => sameValue(item, b[i]));
  }
  return [...new Set([...Object.keys(a), ...Object.keys(b)])].every((key) => sameValue(own(a, key), own(b, key)));
}
