import { type Json, parseJson } from '../contract/json';
import { MASK } from '../contract/sealing';

// The texts by which a secret can be recognised when AWS or a handler repeats it.

/** Shorter values match by chance, so outside error text they are replaced by position only. */
export const SHORTEST_MATCH = 4;

/** A shorter line of a secret, such as `}`, says nothing about it. */
const SHORTEST_LINE = 12;

/** The ways in which AWS and handlers quote a value. The first is the value itself. */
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

/** A secret, and what its reader may take out of it: the fields of JSON, the password of a URL, the lines of a key. */
export function partsOf(plaintext: string): string[] {
  const parts = [plaintext, ...fieldsOf(plaintext)].flatMap((text) => [
    text,
    text.trim(),
    /^[\w+.:-]+:\/\/[^:@/\s]*:([^@\s]+)@/.exec(text)?.[1] ?? '',
    ...text.split(/\r?\n/).filter((line) => line.length >= SHORTEST_LINE),
  ]);
  return [...new Set(parts)].filter((part) => part !== '');
}

function fieldsOf(text: string): string[] {
  if (!/^\s*[[{]/.test(text)) return [];
  const fields: string[] = [];
  try {
    const waiting: Json[] = [parseJson(text)];
    for (let value = waiting.pop(); value !== undefined; value = waiting.pop()) {
      if (typeof value === 'object') for (const item of Object.values(value ?? {})) waiting.push(item);
      else if (typeof value !== 'boolean') fields.push(String(value));
    }
  } catch {
    return [];
  }
  return fields.flatMap((field) => [field, ...fieldsOf(field)]);
}

/** Whether a match is unlikely to be chance anywhere at all. A word such as `postgres` or `production` is not. */
export function isDistinctive(text: string): boolean {
  return text.length >= (/^[A-Za-z]*$/.test(text) ? 16 : 8);
}

export function escapeForPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Replaces each key in one pass, longest first, so that no replacement is matched again. */
export function replaceAll(text: string, replacements: Map<string, string>): string {
  const found = [...replacements.keys()].filter((each) => text.includes(each)).sort((a, b) => b.length - a.length);
  if (found.length === 0) return text;
  return text.replace(
    new RegExp(found.map(escapeForPattern).join('|'), 'g'),
    (match) => replacements.get(match) ?? MASK,
  );
}
