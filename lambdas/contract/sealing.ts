import { isObject, type Json, mapStrings } from './json';

/**
 * A value that no reference can bring back travels as a reference of our own, which is resolved last like any other:
 *
 *     {{resolve:sealed:KEY:BOX}}   KEY is a KMS-wrapped data key and BOX the AES-GCM ciphertext, both in base64url
 *     {{resolve:base64:TEXT}}      `Fn::Base64` of a text that holds secret references; TEXT is that text in base64url
 *     {{resolve:json:TEXT}}        a reference inside `Fn::ToJsonString`, whose value is escaped for a JSON string
 *
 * The last two are wrappers, and may hold each other. A string that holds any of the three is shown, and stored in a
 * state record, as `***`.
 */
export const MASK = '***';

export const SEALED_REFERENCE = /\{\{resolve:sealed:([\w-]+):([\w-]+)\}\}/g;

export const WRAPPED_REFERENCE = /\{\{resolve:(base64|json):([\w-]+)\}\}/g;

export type Wrapper = 'base64' | 'json';

export function wrap(wrapper: Wrapper, text: string): string {
  return `{{resolve:${wrapper}:${Buffer.from(text).toString('base64url')}}}`;
}

/** What one whole reference wraps, when it is a wrapper. */
export function unwrap(reference: string): { wrapper: Wrapper; text: string } | undefined {
  const [[whole, wrapper, encoded = ''] = []] = reference.matchAll(WRAPPED_REFERENCE);
  if (whole !== reference) return undefined;
  return { wrapper: wrapper as Wrapper, text: Buffer.from(encoded, 'base64url').toString() };
}

/** The value of a wrapper whose text is resolved. */
export function encodeAs(wrapper: Wrapper, text: string): string {
  return wrapper === 'base64' ? Buffer.from(text).toString('base64') : JSON.stringify(text).slice(1, -1);
}

export function isMasked(text: string): boolean {
  return /\{\{resolve:(sealed|base64|json):/.test(text);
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
}

/** A value as it may be shown. */
export function masked<T extends Json>(value: T): T {
  return mapStrings(value, (text) => (isMasked(text) ? MASK : text));
}
