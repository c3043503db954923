import { hasReference } from '../contract/references';
import type { FindingKind } from '../contract/scrub';
import { isMasked, MASK } from '../contract/sealing';
import { occursPrivately } from '../secrets/public';
import { isSealed, type Piece, piecesOf } from '../template/reference-syntax';
import { readsAws, sealLiterals } from '../template/secret-text';
import { HOLE, type KnownSecrets, type Needle } from './known';

/**
 * What becomes of an unknown value where a reference is expected. Replacing it is right only if that reference was
 * deployed. Sealing it hides it and keeps it, so that the next deploy still sees an edit that has not been sent.
 */
export type Unknown = 'replace' | 'seal' | 'leave';

export interface Hit {
  kind: FindingKind;
  reference: string;
  /** The stored text that gave it away. */
  text: string;
  /** It became a reference that gives another value today. */
  isOutdated?: boolean;
}

export interface Scrubbed {
  /** It may hold sealed references, and is then stored as `***`. */
  text: string;
  hits: Hit[];
}

const BASE64 = /^[A-Za-z0-9+/]{8,}={0,2}$/;

/** Where needles occur, without overlaps. A match inside a complete reference or in an ARN's fixed fields is none. */
export function findIn(text: string, needles: Needle[]): { at: number; needle: Needle }[] {
  const present = needles.filter((needle) => occursPrivately(text, needle.text, []));
  if (present.length === 0) {
    const decoded = BASE64.test(text) ? Buffer.from(text, 'base64').toString() : '';
    const needle = needles.find((each) => decoded.includes(each.text));
    return needle ? [{ at: 0, needle: { ...needle, text, kind: 'encoded' } }] : [];
  }
  const inReference = new Uint8Array(text.length + 1);
  const taken = new Uint8Array(text.length);
  let offset = 0;
  for (const piece of piecesOf(text)) {
    if (piece.isReference) inReference.fill(1, offset + 1, offset + piece.text.length);
    offset += piece.text.length;
  }
  const found: { at: number; needle: Needle }[] = [];
  for (const needle of present) {
    for (let at = text.indexOf(needle.text); at >= 0; at = text.indexOf(needle.text, at + 1)) {
      const end = at + needle.text.length;
      if (inReference[at] || inReference[end] || taken.subarray(at, end).includes(1)) continue;
      taken.fill(1, at, end);
      found.push({ at, needle });
    }
  }
  return found.sort((a, b) => a.at - b.at);
}

/**
 * Scrubs a text of which no template says anything. A match is sealed, because a reference there would mean something
 * else after a rotation. `asReference` is for what no deploy reads again.
 */
export function byValue(stored: string, needles: Needle[], { sealer }: KnownSecrets, asReference = false): Scrubbed {
  const result: Scrubbed = { text: '', hits: [] };
  let from = 0;
  for (const { at, needle } of findIn(stored, needles)) {
    result.text +=
      stored.slice(from, at) + (asReference && needle.kind === 'secret' ? needle.reference : sealer.seal(needle.text));
    result.hits.push(needle);
    from = at + needle.text.length;
  }
  return { ...result, text: result.text + stored.slice(from) };
}

/** Scrubs a text in whose place `expected` would be stored. */
export function byPosition(
  stored: string,
  expected: string,
  unknown: Unknown,
  needles: Needle[],
  known: KnownSecrets,
): Scrubbed {
  const pieces = slotsOf(expected);
  const parts = align(stored, pieces, known);
  if (!parts) {
    const scrubbed = byValue(stored, needles, known);
    const isNoEcho = isMasked(expected) && !readsAws(expected) && unknown !== 'leave';
    return isNoEcho ? sealed(scrubbed, 'no-echo', expected, stored, known) : scrubbed;
  }
  const results = pieces.map(({ text: reference, isReference }, index): Scrubbed => {
    const text = parts[index] ?? '';
    if (!isReference || text === reference || text === '' || text === MASK) return { text, hits: [] };
    if (reference === HOLE) return byValue(text, needles, known);
    const age = known.valuesOf(reference).indexOf(text);
    const isNoEcho = !readsAws(reference);
    const replaced = (kind: FindingKind): Scrubbed => ({
      text: reference,
      hits: [{ kind, reference, text, isOutdated: age > 0 }],
    });
    if (age >= 0)
      return replaced(isNoEcho ? 'no-echo' : age > 0 ? 'earlier-version' : isMasked(reference) ? 'encoded' : 'secret');

    const scrubbed = byValue(text, needles, known);
    if (unknown === 'leave') return scrubbed;
    if (isNoEcho) return sealed(scrubbed, 'no-echo', reference, text, known);
    // Another reference stands here: the template's was edited, and is not deployed yet.
    if (hasReference(text)) return scrubbed;
    if (unknown === 'replace') return replaced('secret');
    return scrubbed.hits.length > 0 ? scrubbed : sealed(scrubbed, 'unidentified', reference, text, known);
  });
  return { text: results.map(({ text }) => text).join(''), hits: results.flatMap(({ hits }) => hits) };
}

function sealed(
  scrubbed: Scrubbed,
  kind: FindingKind,
  reference: string,
  stored: string,
  { sealer }: KnownSecrets,
): Scrubbed {
  const text = sealLiterals(scrubbed.text, sealer) as string;
  return text === scrubbed.text ? scrubbed : { text, hits: [...scrubbed.hits, { kind, reference, text: stored }] };
}

/** The pieces of an expected text, with each hole as a reference of its own. */
function slotsOf(expected: string): Piece[] {
  return piecesOf(expected).flatMap((piece) => {
    if (piece.isReference) return [piece];
    const parts = piece.text.split(HOLE).flatMap((text, index) => (index === 0 ? [text] : [HOLE, text]));
    return parts.filter((text) => text !== '').map((text) => ({ text, isReference: text === HOLE }));
  });
}

/** Cuts a stored text into a part for each piece, in one pass. Undefined when it does not have that frame. */
function align(stored: string, pieces: Piece[], known: KnownSecrets): string[] | undefined {
  const parts: string[] = [];
  let at = 0;
  for (const [index, piece] of pieces.entries()) {
    const next = pieces[index + 1];
    const fits = (text: string): boolean =>
      stored.startsWith(text, at) &&
      (next ? next.isReference || stored.startsWith(next.text, at + text.length) : at + text.length === stored.length);
    const values = piece.isReference && piece.text !== HOLE ? known.valuesOf(piece.text) : [];
    let part = [piece.text, ...values.toSorted((a, b) => b.length - a.length)].find(fits);
    if (part === undefined) {
      if (!piece.isReference || next?.isReference) return undefined;
      const isLast = index + 2 === pieces.length;
      const end = !next
        ? stored.length
        : isLast
          ? stored.lastIndexOf(next.text)
          : separatorAt(stored, at, next.text, pieces[index + 2], known);
      if (end < at) return undefined;
      part = stored.slice(at, end);
      // The cut fell inside a reference.
      if (!hasReference(part) && part.includes('{{resolve:')) return undefined;
    }
    parts.push(part);
    at += part.length;
  }
  return at === stored.length ? parts : undefined;
}

/** An unknown value may hold the separator that ends it. The one that a known value follows is the real one. */
function separatorAt(
  stored: string,
  from: number,
  separator: string,
  after: Piece | undefined,
  known: KnownSecrets,
): number {
  const values = after && after.text !== HOLE ? [after.text, ...known.valuesOf(after.text)] : [];
  const places = values.map((value) => stored.indexOf(separator + value, from));
  return places.find((at) => at >= 0) ?? stored.indexOf(separator, from);
}

/** The values that are sealed in a text. */
export function sealedIn(text: string, { sealer }: KnownSecrets): Needle[] {
  return piecesOf(text)
    .filter((piece) => isSealed(piece.text))
    .map(({ text: reference }): Needle => {
      const plaintext = sealer.open(reference);
      return { text: plaintext, plaintext, reference, kind: 'no-echo' };
    });
}
