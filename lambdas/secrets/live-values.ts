import { isObject, type Json, mapStrings, mapValues, own, stringsIn } from '../contract/json';
import { covers } from '../contract/likeness';
import { hasReference } from '../contract/references';
import { MASK } from '../contract/sealing';

/** Keys count too, because drift compares tags as a map. */
export function holdsSecret(value: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'string' && hasReference(value);
  return Object.entries(value).some(([key, item]) => hasReference(key) || holdsSecret(item));
}

/**
 * What AWS has, with nothing readable wherever the record has a secret. Such a place gets the record's reference back
 * if AWS has that secret's value there, and `***` if it has anything else, which may be the value before a rotation.
 */
export function maskByPosition(live: Json, declared: Json | undefined, resolved: Json | undefined): Json {
  if (declared === undefined || !holdsSecret(declared)) return live;
  if (typeof declared === 'string') return covers(live, resolved) ? declared : MASK;
  if (isObject(live) && isObject(declared) && isObject(resolved)) {
    return mapValues(live, (value, key) => maskByPosition(value, own(declared, key), own(resolved, key)));
  }
  if (Array.isArray(live) && Array.isArray(declared) && Array.isArray(resolved)) {
    return live.map((item) => {
      const exact = resolved.findIndex((each) => covers(item, each));
      const index =
        exact >= 0 ? exact : resolved.findIndex((each) => nameOf(each) !== undefined && nameOf(each) === nameOf(item));
      return index >= 0 ? maskByPosition(item, declared[index], resolved[index]) : maskStrangers(item, declared);
    });
  }
  return covers(live, resolved) ? declared : maskStrangers(live, declared);
}

/** What tells the items of a list such as tags apart. */
export function nameOf(item: Json): Json | undefined {
  return isObject(item) ? (item.Name ?? item.Key) : undefined;
}

/** Where positions cannot be paired, any text that the record does not hold in the open may be the secret. */
function maskStrangers(live: Json, declared: Json): Json {
  const open = new Set(stringsIn(declared));
  return mapStrings(live, (text) => (open.has(text) ? text : MASK));
}
