import { isObject, type JsonObject, mapStrings, valueAt } from '../contract/json';
import { isMasked, MASK } from '../contract/sealing';
import type { SealedLeaves } from '../contract/state';

type Maskable = {
  cdkwave?: { sealed?: SealedLeaves };
};

/** As it is stored: each sealed value is `***`, and is listed under `cdkwave.sealed`. */
export function conceal<T extends Maskable>(value: T): T {
  const sealed: SealedLeaves = [];
  const masked = mapStrings(value as unknown as JsonObject, (text, at) => {
    if (!isMasked(text)) return text;
    sealed.push({ at, value: text });
    return MASK;
  }) as unknown as T;
  return sealed.length === 0 ? value : { ...masked, cdkwave: { ...masked.cdkwave, sealed } };
}

/** The reverse of `conceal`. Where a person has since written over a `***`, their value is kept. */
export function reveal<T extends Maskable>(value: T): T {
  if (!value.cdkwave?.sealed) return value;
  const { sealed, ...cdkwave } = value.cdkwave;
  const copy = structuredClone({ ...value, cdkwave });
  for (const { at, value: text } of sealed) {
    const holder = valueAt(copy as unknown as JsonObject, at.slice(0, -1));
    if (valueAt(holder, at.slice(-1)) === MASK && (isObject(holder) || Array.isArray(holder))) {
      Object.defineProperty(holder, String(at.at(-1)), { value: text });
    }
  }
  return copy;
}
