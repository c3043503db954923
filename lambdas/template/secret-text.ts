import { type Json, stringsIn } from '../contract/json';
import { hasReference } from '../contract/references';
import { encodeAs, type Sealer, unwrap, wrap, wrapPart } from '../contract/sealing';
import { holdsSealed, isSealed, mapReferences, piecesOf } from './reference-syntax';
import { isScalar, mapLeaves, type Optional, type Value } from './values';

/** Holds a text of another stack that reads AWS, so that `Fn::Split` treats it as it does an attribute. */
export const IMPORTED = 'Fn::Imported';

/**
 * The text with its sealed values opened, those inside wrappers too; references to AWS stay as they are written. Two
 * texts that stand for one value give one result. It is for computing and comparing: never store, show or scan it.
 */
export function opened(text: string, sealer: Sealer): string {
  return mapReferences(text, (reference) => {
    const wrapped = unwrap(reference);
    // A part of a secret that is still in AWS cannot be worked out yet.
    if (wrapped?.wrapper === 'part' && readsAws(wrapped.text)) return wrap('part', opened(wrapped.text, sealer));
    if (wrapped) return encodeAs(wrapped.wrapper, opened(wrapped.text, sealer));
    return holdsSealed(reference) ? sealer.open(reference) : reference;
  });
}

/** True when part of the text is in AWS, so that opening it does not give its value. */
export function readsAws(text: string): boolean {
  return piecesOf(text).some((piece) => {
    if (!piece.isReference || isSealed(piece.text)) return false;
    const wrapped = unwrap(piece.text);
    return !wrapped || readsAws(wrapped.text);
  });
}

/** The values of the references in `value` that need no read of AWS. */
export function sealedValuesIn(value: Json, sealer: Sealer): string[] {
  return stringsIn(value)
    .flatMap(piecesOf)
    .filter(({ text, isReference }) => isReference && !readsAws(text))
    .map(({ text }) => opened(text, sealer));
}

/** Seals the literal text in each string. References stay outside, because nothing inside a seal is resolved. */
export function sealLiterals(value: Value, sealer: Sealer): Value {
  return mapLeaves(value, (leaf) =>
    typeof leaf === 'string'
      ? piecesOf(leaf)
          .map((piece) => (piece.isReference ? piece.text : sealer.seal(piece.text)))
          .join('')
      : leaf,
  );
}

/** Splits inside sealed values, whose parts are sealed again, and never inside any other reference. */
export function splitText(text: string, delimiter: string, sealer: Sealer, trim = false): string[] {
  const items: string[] = [];
  let item = '';
  let run = '';
  const splitRun = (isLast: boolean): void => {
    const secret = holdsSealed(run);
    const parts = (secret ? sealer.open(run) : run).split(delimiter);
    parts.forEach((whole, index) => {
      const endsItem = isLast || index < parts.length - 1;
      const started = trim && item === '' ? whole.trimStart() : whole;
      const part = trim && endsItem ? started.trimEnd() : started;
      item += secret && part !== '' ? sealer.seal(part) : part;
      if (!endsItem) return;
      items.push(item);
      item = '';
    });
    run = '';
  };
  for (const piece of piecesOf(text)) {
    if (piece.isReference && !isSealed(piece.text)) {
      splitRun(false);
      item += piece.text;
    } else {
      run += piece.text;
    }
  }
  splitRun(true);
  return items;
}

/** One item of a text that reads AWS, cut once its secrets are resolved. Undefined unless both arguments are plain. */
export function secretPart(text: string, delimiter: Optional, index: Optional, sealer: Sealer): string | undefined {
  const isPlain = typeof delimiter === 'string' && delimiter !== '' && !hasReference(delimiter);
  if (!isPlain || !isScalar(index) || !/^\d+$/.test(String(index))) return undefined;
  const items = splitText(text, delimiter, sealer).slice(0, Number(index) + 1);
  return items.some(readsAws) ? wrapPart(text, delimiter, Number(index)) : items.at(-1);
}

export function base64Of(text: string): string {
  return hasReference(text) ? wrap('base64', text) : encodeAs('base64', text);
}

export function jsonTextOf(value: Value): string {
  const escapeLater = (text: string): string => mapReferences(text, (reference) => wrap('json', reference));
  return JSON.stringify(mapLeaves(value, (leaf) => (typeof leaf === 'string' ? escapeLater(leaf) : leaf)));
}
