import type { Environment } from '../contract/environment';
import { isObject, type Json, type JsonObject, type JsonPath, stringsIn, valueAt } from '../contract/json';
import { alike } from '../contract/likeness';
import { isMasked, MASK } from '../contract/sealing';
import { holdsSecret } from '../secrets/live-values';
import { isAwsName, occursPrivately, textsOf } from '../secrets/public';
import {
  escapeForPattern,
  isDistinctive,
  partsOf,
  replaceAll,
  SHORTEST_MATCH,
  spellingsOf,
} from '../secrets/spellings';
import { piecesOf } from '../template/reference-syntax';

// Text that comes back from AWS is searched for secrets by value. A match only ever hides text. It never becomes a
// reference, because a reference is resolved again later, and after a rotation would mean something else.

export { replaceAll, SHORTEST_MATCH, spellingsOf };

/**
 * An error's text with each secret masked. A very short one is masked only where it stands as a word: masking it inside
 * every word that happens to hold it would spell it out.
 */
export function redact(text: string, secrets: string[], env: Environment): string {
  const parts = secrets.flatMap(partsOf).filter((part) => part !== '' && !textsOf(env).includes(part));
  const isShort = (part: string): boolean => part.length < SHORTEST_MATCH;
  const spellings = parts.filter((part) => !isShort(part) || secrets.includes(part)).flatMap(spellingsOf);
  const masked = replaceAll(text, new Map(spellings.filter((each) => !isShort(each)).map((each) => [each, MASK])));
  const words = parts.filter(isShort).map((part) => {
    // A whole secret may have been built into a name. A short field of one is more often a coincidence there.
    const letter = secrets.includes(part) ? '[A-Za-z0-9*]' : '[\\w*-]';
    return `(?<!${letter})${escapeForPattern(part)}(?!${letter})`;
  });
  return words.length === 0 ? masked : masked.replace(new RegExp(words.join('|'), 'g'), MASK);
}

/** What is known about one resource when its attributes or its live properties come back. */
export interface Evidence {
  env: Environment;
  physicalId: string;
  /** Its properties, as they are stored. */
  declared: JsonObject;
  /** The values of its secrets. */
  secrets: string[];
  /** It may also hold a secret whose value we do not know, so that any text which is new to us may be that one. */
  holdsUnknown: boolean;
  /** What was stored the last time in place of the value at hand. */
  earlier?: JsonObject;
  /** More texts that the record holds in the open. */
  open?: string[];
}

/** A copy in which each text that repeats a secret, or may, is sealed. A key cannot be sealed, so it is masked. */
export function withoutSecrets(value: JsonObject, evidence: Evidence, seal: (text: string) => string): JsonObject {
  const { env, physicalId, declared, holdsUnknown, earlier } = evidence;
  const written = new Set(stringsIn(declared));
  const literals = [...written].flatMap(piecesOf).flatMap(({ text, isReference }) => (isReference ? [] : [text]));
  const open = [...textsOf(env), physicalId, ...literals, ...(evidence.open ?? [])];
  // A secret that is part of the resource's name stays, since the name has to be stored anyway.
  const secrets = evidence.secrets
    .flatMap(partsOf)
    .filter((part) => part.length >= SHORTEST_MATCH && !physicalId.includes(part));
  const spellings = secrets.flatMap(spellingsOf);
  const inKeys = secrets.filter(isDistinctive).flatMap(spellingsOf);
  const repeats = (text: string, among: string[]): boolean => among.some((each) => occursPrivately(text, each, open));
  const hasSecrets = holdsSecret(declared);
  const declaredText = JSON.stringify(declared);

  const isSecret = (text: string, path: JsonPath): boolean => {
    if (text === MASK || written.has(text) || isMasked(text)) return false;
    const decoded = /^[A-Za-z0-9+/]{8,}={0,2}$/.test(text) ? Buffer.from(text, 'base64').toString() : '';
    if (repeats(text, spellings) || repeats(decoded, secrets)) return true;
    // AWS may give a declared number back as text, and a document as text or the other way round.
    const isAsDeclared = declaredText.includes(text) || alike(text, valueAt(declared, path));
    if (isHarmless(text, path) || isAsDeclared || open.some((each) => each.includes(text))) return false;
    // What repeated a secret before may still repeat that value, though the secret has been rotated since.
    return holdsUnknown || (hasSecrets && holdsSecret(valueAt(earlier, path)));
  };
  const visit = (node: Json, path: JsonPath): Json => {
    if (typeof node === 'string') return isSecret(node, path) ? seal(node) : node;
    if (Array.isArray(node)) return node.map((item, index) => visit(item, [...path, index]));
    if (!isObject(node)) return node;
    const wanted = valueAt(declared, path);
    const keys = Object.keys(isObject(wanted) ? wanted : {});
    // A key that is a reference, a placeholder or a mask comes back as another key, which holds the value.
    const hasFilledKey = keys.some((key) => /\$\{|\{\{resolve:|^\*\*\*/.test(key) && !Object.hasOwn(node, key));
    let hidden = 0;
    const entries = Object.entries(node).map(([key, item]) => {
      const hides = !keys.includes(key) && (repeats(key, inKeys) || (hasSecrets && hasFilledKey));
      return [hides ? `${MASK}${hidden++ || ''}` : key, visit(item, [...path, key])] as const;
    });
    return Object.fromEntries(entries);
  };
  return visit(value, []) as JsonObject;
}

function isHarmless(text: string, path: JsonPath): boolean {
  const isPort = String(path.at(-1)).endsWith('Port') && /^\d+$/.test(text);
  return text.length < SHORTEST_MATCH || /^(true|false)$/.test(text) || isPort || isAwsName(text);
}
