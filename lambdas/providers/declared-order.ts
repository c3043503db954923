import { type Json, sameValue } from '../contract/json';
import { toJson, unlessEmpty } from './mechanics';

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
