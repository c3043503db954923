import { isObject, type Json, type JsonObject, own, sameValue } from '../../contract/json';
import { toJson, unlessEmpty } from './properties';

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

/** A list that AWS keeps as a set, in the template's order and with anything else at its end. Undefined when empty. */
export function inDeclaredOrder<T extends object | string>(live: T[] = [], declared: T[] = []): T[] | undefined {
  const plain = toJson<Json[]>(declared);
  const rank = (item: T): number => {
    const [value] = toJson<Json[]>([item]);
    const index = plain.findIndex((each) => sameValue(each, value));
    return index < 0 ? plain.length : index;
  };
  return unlessEmpty(live.toSorted((a, b) => rank(a) - rank(b)));
}
