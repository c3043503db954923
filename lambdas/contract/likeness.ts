import { isObject, type Json, type JsonObject, own, parseJson } from './json';

// AWS seldom gives a value back as it was written. These say which differences mean nothing.

/** A document that is written as JSON text is that document. */
export function unpacked(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  try {
    return parseJson(value);
  } catch {
    return value;
  }
}

/** One text for all spellings of a value: scalars are text, lists have no order, one item is no list, and empty is absent. */
function canonical(given: Json | undefined): string {
  const value = unpacked(given);
  if (value === undefined || value === null || value === '') return '';
  if (typeof value !== 'object') return JSON.stringify(String(value));
  const parts: string[] = Array.isArray(value)
    ? value.map(canonical)
    : Object.entries(value)
        .map(([key, item]) => [key, canonical(item)] as const)
        .map(([key, text]) => text && `${JSON.stringify(key)}:${text}`);
  const kept = parts.filter(Boolean).sort();
  if (kept.length === 0) return '';
  return Array.isArray(value) ? (kept.length === 1 ? kept.join() : `[${kept.join()}]`) : `{${kept.join()}}`;
}

export function alike(a: Json | undefined, b: Json | undefined): boolean {
  return canonical(a) === canonical(b);
}

/** Whether AWS has everything that was declared. It may have filled in defaults besides, but not list items. */
export function covers(givenLive: Json | undefined, givenDeclared: Json | undefined): boolean {
  const [live, declared] = [unpacked(givenLive), unpacked(givenDeclared)];
  if (alike(live, declared)) return true;
  if (Array.isArray(live) || Array.isArray(declared)) {
    const [has, wants] = [[live ?? []].flat(), [declared ?? []].flat()];
    return has.length === wants.length && wants.every((item) => has.some((each) => covers(each, item)));
  }
  return (
    isObject(live) &&
    isObject(declared) &&
    Object.entries(declared).every(([key, item]) => covers(own(live, key), item))
  );
}

export interface Difference {
  path: string[];
  before: Json | undefined;
  after: Json | undefined;
}

/** The deepest keys at which `live` is not as `expected`. With `declaredOnly`, keys that `expected` lacks do not count. */
export function differences(
  expected: JsonObject,
  live: JsonObject,
  declaredOnly: boolean,
  at: string[] = [],
): Difference[] {
  const keys = new Set([...Object.keys(expected), ...(declaredOnly ? [] : Object.keys(live))]);
  return [...keys].flatMap((key) => {
    const [before, after, path] = [own(expected, key), own(live, key), [...at, key]];
    if (declaredOnly ? covers(after, before) : alike(after, before)) return [];
    return isObject(before) && isObject(after)
      ? differences(before, after, declaredOnly, path)
      : [{ path, before, after }];
  });
}

/** A copy with one value set, or removed. */
export function withValue(object: JsonObject, [key = '', ...rest]: string[], value: Json | undefined): JsonObject {
  const inner = own(object, key);
  const next = rest.length === 0 ? value : withValue(isObject(inner) ? inner : {}, rest, value);
  return next === undefined
    ? Object.fromEntries(Object.entries(object).filter(([each]) => each !== key))
    : { ...object, [key]: next };
}
