import { type JsonObject, mapStrings } from '../contract/json';
import { MASK } from '../contract/sealing';
import type { Revealed } from '../template/dynamic-references';
import { mapReferences, piecesOf } from '../template/reference-syntax';

/** Shorter values match by chance, so outside error text they are replaced by position only. */
export const SHORTEST_MATCH = 4;

/** The ways in which AWS and handlers quote a value. */
export function spellingsOf(plaintext: string): string[] {
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const ascii = escaped(plaintext).replace(
    /[\u0080-\uffff]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const form = new URLSearchParams({ v: plaintext }).toString().slice(2);
  const spellings = [
    plaintext,
    escaped(plaintext),
    escaped(escaped(plaintext)),
    ascii,
    Buffer.from(plaintext).toString('base64'),
  ];
  return [...new Set([...spellings, encodeURIComponent(Buffer.from(plaintext).toString()), form])].filter(
    (each) => each !== '',
  );
}

/** Replaces each key in one pass, longest first, so that no replacement is matched again. */
export function replaceAll(text: string, replacements: Map<string, string>): string {
  const found = [...replacements.keys()].filter((each) => text.includes(each)).sort((a, b) => b.length - a.length);
  if (found.length === 0) return text;
  const pattern = new RegExp(found.map((each) => each.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
  return text.replace(pattern, (match) => replacements.get(match) ?? MASK);
}

export function redact(text: string, revealed: Revealed[]): string {
  return replaceAll(
    text,
    new Map(revealed.flatMap(({ plaintext }) => spellingsOf(plaintext).map((each) => [each, MASK]))),
  );
}

/**
 * Attributes as they may be stored: a secret that AWS repeats becomes its reference again, and one that it repeats in
 * another spelling is sealed. One that is part of the resource's name stays, since the name has to be stored anyway.
 */
export function withoutSecrets(
  attributes: JsonObject,
  physicalId: string,
  revealed: Revealed[],
  seal: (text: string) => string,
): JsonObject {
  const secrets = revealed.filter(
    ({ plaintext }) => plaintext.length >= SHORTEST_MATCH && !physicalId.includes(plaintext),
  );
  const references = new Map(secrets.map(({ plaintext, reference }) => [plaintext, reference]));
  const respelled = secrets.flatMap(({ plaintext }) => spellingsOf(plaintext).slice(1));
  return mapStrings(attributes, (text) =>
    respelled.some((each) => outside(text).includes(each)) ? seal(text) : replaceOutsideReferences(text, references),
  );
}

function outside(text: string): string {
  return mapReferences(text, () => ' ');
}

/** A secret may be spelt like part of a reference, or like a whole one. */
function replaceOutsideReferences(text: string, references: Map<string, string>): string {
  const kept = piecesOf(text)
    .filter((piece) => piece.isReference)
    .map((piece) => [piece.text, piece.text] as const);
  return replaceAll(text, new Map([...kept, ...references]));
}
