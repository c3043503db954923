import { isObject, type Json, mapStrings } from './json';

/**
 * A value that no reference can bring back travels as a reference of our own, which is resolved last like any other:
 *
 *     {{resolve:sealed:KEY:BOX}}   KEY is a KMS-wrapped data key and BOX the AES-GCM ciphertext, both in base64url
 *     {{resolve:base64:TEXT}}      `Fn::Base64` of a text that holds secret references; TEXT is that text in base64url
 *     {{resolve:json:TEXT}}        a reference inside `Fn::ToJsonString`, whose value is escaped for a JSON string
 *     {{resolve:part:TEXT}}        `Fn::Select` of `Fn::Split` of an attribute that repeats a secret: see `wrapPart`
 *
 * The last three are wrappers, and may hold each other. A string that holds any of the four is shown, and stored in a
 * state record, as `***`.
 */
export const MASK = '***';

export const SEALED_REFERENCE = /\{\{resolve:sealed:([\w-]+):([\w-]+)\}\}/g;

export const WRAPPED_REFERENCE = /\{\{resolve:(base64|json|part):([\w-]+)\}\}/g;

export type Wrapper = 'base64' | 'json' | 'part';

export function wrap(wrapper: Wrapper, text: string): string {
  return `{{resolve:${wrapper}:${Buffer.from(text).toString('base64url')}}}`;
}

/** What one whole reference wraps, when it is a wrapper. */
export function unwrap(reference: string): { wrapper: Wrapper; text: string } | undefined {
  const [[whole, wrapper, encoded = ''] = []] = reference.matchAll(WRAPPED_REFERENCE);
  if (whole !== reference) return undefined;
  return { wrapper: wrapper as Wrapper, text: Buffer.from(encoded, 'base64url').toString() };
}

/** Stands for one item of `text`, cut at `delimiter`. The wrapper's text is `INDEX:DELIMITER-IN-HEX:TEXT`. */
export function wrapPart(text: string, delimiter: string, index: number): string {
  return wrap('part', `${index}:${Buffer.from(delimiter).toString('hex')}:${text}`);
}

/** The item that the resolved text of a `part` wrapper selects, if it has one. */
export function partOf(text: string): string | undefined {
  const [index = '', delimiter = '', ...rest] = text.split(':');
  return rest.join(':').split(Buffer.from(delimiter, 'hex').toString())[Number(index)];
}

/** The value of a wrapper whose text is resolved. */
export function encodeAs(wrapper: Wrapper, text: string): string {
  if (wrapper === 'part') return partOf(text) ?? '';
  return wrapper === 'base64' ? Buffer.from(text).toString('base64') : JSON.stringify(text).slice(1, -1);
}

export function isMasked(text: string): boolean {
  return /\{\{resolve:(sealed|base64|json|part):/.test(text);
}

/** Whether a parameter's declaration has `NoEcho`, which a template may spell as text. */
export function isNoEcho(declaration: Json | undefined): boolean {
  return isObject(declaration) && /^"?true"?$/i.test(JSON.stringify(declaration.NoEcho ?? false));
}

/** Seals and opens text. Both are synchronous, so whoever hands one out has loaded the keys that it needs. */
export interface Sealer {
  seal(plaintext: string): string;
  /** Replaces each sealed reference in `text` with its value, and leaves the rest. */
  open(text: string): string;
  /** Is told of each secret that was read from AWS, so that it can be kept out of all that is written. */
  notice?(plaintext: string): void;
}

/** A value as it may be shown. */
export function masked<T extends Json>(value: T): T {
  return mapStrings(value, (text) => (isMasked(text) ? MASK : text));
}
