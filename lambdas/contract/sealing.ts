/**
 * A value that no reference can bring back travels as a reference of our own, which is resolved last like any other:
 *
 *     {{resolve:sealed:KEY:BOX}}   KEY is a KMS-wrapped data key and BOX the AES-GCM ciphertext, both in base64url
 *     {{resolve:base64:TEXT}}      `Fn::Base64` of a text that holds secret references; TEXT is that text in base64url
 *
 * A string that holds either is shown, and stored in a state record, as `***`.
 */
export const MASK = '***';

export const SEALED_REFERENCE = /\{\{resolve:sealed:([\w-]+):([\w-]+)\}\}/g;

export function isMasked(text: string): boolean {
  return /\{\{resolve:(sealed|base64):/.test(text);
}

/** Seals and opens text. Both are synchronous, so whoever hands one out has loaded the keys that it needs. */
export interface Sealer {
  seal(plaintext: string): string;
  /** Replaces each sealed reference in `text` with its value, and leaves the rest. */
  open(text: string): string;
}
