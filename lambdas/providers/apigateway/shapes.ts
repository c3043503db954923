import { isObject, type Json, type JsonObject, own, sameValue } from '../../contract/json';
import { changed, toJson } from '../shared/properties';

type Camel<T> = { [K in keyof T & string as Uncapitalize<K>]: T[K] };
type Pascal<T> = { [K in keyof T & string as Capitalize<K>]: T[K] };

/** A template's names as the REST API's SDK spells them. Nested values stay as they are. */
export function camel<T extends object>(value: T): Camel<T> {
  return withInitials(value, (letter) => letter.toLowerCase()) as Camel<T>;
}

/** These fields of an answer, as a template spells them. */
export function pascal<T extends object, K extends keyof T>(answer: T, ...names: K[]): Pascal<Pick<T, K>> {
  const picked = Object.fromEntries(names.map((name) => [name, answer[name]]));
  return withInitials(picked, (letter) => letter.toUpperCase()) as Pascal<Pick<T, K>>;
}

function withInitials(value: object, change: (letter: string) => string): object {
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name.replace(/^./, change), each]));
}

/** By field name, at any depth: the values that AWS shows for a field that was never set. */
export type Defaults = Record<string, Json[]>;

/**
 * What AWS has, in the template's spelling wherever the two mean the same: a list of names keeps the template's order,
 * and an empty or default value is there exactly when the template has it.
 */
export function asDeclared(live: object, declared: object, defaults: Defaults = {}): JsonObject {
  const align = (found: Json | undefined, wanted: Json | undefined, name: string): Json | undefined => {
    const isUnset = (value: Json | undefined): boolean =>
      isEmpty(value) || (own(defaults, name)?.some((each) => sameValue(each, value)) ?? false);
    let value = found;
    if (Array.isArray(found)) {
      const items = Array.isArray(wanted) ? wanted : [];
      value = sameMembers(found, items) ? items : found.map((item, index) => align(item, items[index], '') ?? item);
    } else if (isObject(found) || (isEmpty(found) && isObject(wanted))) {
      const [has, wants] = [isObject(found) ? found : {}, isObject(wanted) ? wanted : {}];
      const fields = Object.keys({ ...wants, ...has }).map((key) => [key, align(own(has, key), own(wants, key), key)]);
      value = Object.fromEntries(fields.filter(([, each]) => each !== undefined)) as JsonObject;
    }
    if (wanted === undefined) return isUnset(value) ? undefined : value;
    if (isEmpty(value)) return isUnset(wanted) ? wanted : undefined;
    return sameValue(value, wanted) ? wanted : value;
  };
  return (align(toJson(live), toJson(declared), '') ?? {}) as JsonObject;
}

function isEmpty(value: Json | undefined): boolean {
  return (value ?? '') === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}

function sameMembers(a: Json[], b: Json[]): boolean {
  const covers = (all: Json[], some: Json[]): boolean => some.every((x) => all.some((y) => sameValue(x, y)));
  return covers(a, b) && covers(b, a);
}

/** Items in the order of their keys in the template, and then those that it does not have. */
export function inOrderOf<T>(declaredKeys: string[], byKey: Record<string, T> = {}): [key: string, item: T][] {
  const place = (key: string): number => (declaredKeys.includes(key) ? declaredKeys.indexOf(key) : declaredKeys.length);
  return Object.entries(byKey).sort(([a], [b]) => place(a) - place(b));
}

/**
 * The properties that an update changes, as they are and as they should be. Starting from what AWS has makes the
 * update safe to repeat, since a patch may not remove what is already gone.
 */
export function outdated<P extends object>(
  request: { previous: P; properties: P },
  live: Partial<P>,
): [from: Partial<P>, to: Partial<P>] {
  const changing = (values: Partial<P>): Partial<P> =>
    Object.fromEntries(Object.entries(values).filter(([name]) => changed(request, name as keyof P))) as Partial<P>;
  return [changing(live), changing(request.properties)];
}
