import { type JsonObject, mapStrings } from '../contract/json';
import { MASK } from '../contract/sealing';
import { replaceAll, SHORTEST_MATCH, spellingsOf } from '../secrets/spellings';
import type { Revealed } from '../template/dynamic-references';
import { mapReferences, piecesOf } from '../template/reference-syntax';

export { replaceAll, SHORTEST_MATCH, spellingsOf };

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
