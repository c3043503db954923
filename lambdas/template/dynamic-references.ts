import { CdkwaveError, errorFields } from '../contract/errors';
import { isObject, type Json, mapStrings, own, parseJson, stringsIn } from '../contract/json';
import type { SecretRequest, SecretSource } from '../contract/lookups';
import { hasReference } from '../contract/references';
import { encodeAs, partOf, type Sealer, unwrap, wrap } from '../contract/sealing';
import { MAX_GROWTH_BYTES, TooLarge } from './budget';
import { type Lookups, UNKNOWN } from './compiled';
import { holdsSealed, mapReferences, parseReference, piecesOf } from './reference-syntax';
import { fail, show } from './values';

export { parseReference };

/** A view of a source in which no secret changes. */
export function readingOnce(source: SecretSource): SecretSource {
  return {
    parameter: memoised((name: string) => source.parameter(name)),
    secretString: memoised((request: SecretRequest) => source.secretString(request)),
  };
}

export interface Revealed {
  plaintext: string;
  reference: string;
}

/** Puts in the values of `String` and `StringList` parameters, which are no secrets. Every other reference stays. */
export function resolvePublic<T extends Json>(value: T, parameter: Lookups['parameter']): Promise<T> {
  const read = memoised(parameter);
  const valueOf = async (reference: string): Promise<string> => {
    const wrapped = unwrap(reference);
    if (wrapped) {
      const text = await substitute(wrapped.text, valueOf);
      if (text.includes(UNKNOWN)) return UNKNOWN;
      return hasReference(text) ? wrap(wrapped.wrapper, text) : encodeAs(wrapped.wrapper, text);
    }
    if (!reference.startsWith('{{resolve:ssm:') || holdsSealed(reference)) return reference;
    const parsed = parseReference(reference, (text) => text);
    const found = parsed.kind === 'ssm' ? await read(parsed.name) : undefined;
    return found && found.type !== 'SecureString' ? found.value : reference;
  };
  return substitute(value, valueOf);
}

/**
 * The last step before a provider call: resolves every reference that is left. What it puts in is not scanned again.
 * `revealed` has each distinct reference once, wrappers and those inside them included. A reference that fails with
 * an error that `mayStay` accepts is left as it is.
 */
export async function resolveSecrets<T extends Json>(
  value: T,
  source: SecretSource,
  sealer: Sealer,
  mayStay: (error: unknown) => boolean = () => false,
): Promise<{ value: T; revealed: Revealed[] }> {
  const revealed: Revealed[] = [];
  // One read for all the keys of a secret, so that a rotation cannot part a user name from its password.
  const once = readingOnce(source);

  const read = async (reference: string): Promise<string> => {
    const parsed = parseReference(reference, (text) => sealer.open(text));
    if (parsed.kind === 'sealed') return sealer.open(reference);
    if (parsed.kind === 'wrapped') {
      const text = await substitute(parsed.text, valueOf);
      if (parsed.wrapper === 'part' && partOf(text) === undefined)
        fail('Fn::Select: the index is outside the list that Fn::Split makes of a secret. Indexes start at 0.');
      return encodeAs(parsed.wrapper, text);
    }
    const reading = parsed.kind === 'secretsmanager' ? once.secretString(parsed.request) : once.parameter(parsed.name);
    const text = await reading.catch((error: unknown) => {
      throw holdsSealed(reference) ? withoutName(reference, error) : error;
    });
    return parsed.kind === 'secretsmanager' && parsed.jsonKey ? memberOf(text, parsed.jsonKey, reference) : text;
  };
  const valueOf = memoised(async (reference: string): Promise<string> => {
    const plaintext = await read(reference);
    // The secrets inside are noticed on their own. The rest of an encoded text may be public, and be stored as such.
    if (unwrap(reference)?.wrapper !== 'base64') sealer.notice?.(plaintext);
    revealed.push({ plaintext, reference });
    return plaintext;
  });
  const valueOrItself = (reference: string): Promise<string> =>
    valueOf(reference).catch((error: unknown) => (mayStay(error) ? reference : Promise.reject(error)));
  return { value: await substitute(value, valueOrItself), revealed };
}

/** AWS's message would quote the name, which is built from a `NoEcho` value. */
function withoutName(reference: string, error: unknown): CdkwaveError {
  const cause = errorFields(error).name ?? 'Error';
  return new CdkwaveError(
    'REFERENCE_UNRESOLVED',
    `${show(reference)} could not be read (${cause}). Check that it exists, and that the deploy role may read it.`,
  );
}

function memberOf(secret: string, key: string, reference: string): string {
  let document: Json;
  try {
    document = parseJson(secret);
  } catch {
    // The parser's own message quotes the text.
    document = null;
  }
  if (!isObject(document)) {
    fail(`${show(reference)} names a JSON key, but the secret is not a JSON object. Store one, or leave the key out.`);
  }
  const member = own(document, key);
  if (member === undefined) fail(`${show(reference)} names a JSON key that the secret lacks. Add it, or correct it.`);
  return typeof member === 'string' ? member : JSON.stringify(member);
}

async function substitute<T extends Json>(value: T, valueOf: (reference: string) => Promise<string>): Promise<T> {
  const pieces = stringsIn(value).flatMap(piecesOf);
  const references = [...new Set(pieces.filter((piece) => piece.isReference).map((piece) => piece.text))];
  const values = new Map(await Promise.all(references.map(async (text) => [text, await valueOf(text)] as const)));
  const growth = pieces.reduce((sum, { text }) => sum + (values.get(text) ?? text).length - text.length, 0);
  if (growth > MAX_GROWTH_BYTES)
    throw new TooLarge('dynamic references add more than 4 MB to one resource. Repeat them less');
  return mapStrings(value, (text) => mapReferences(text, (reference) => values.get(reference) ?? reference));
}

function memoised<A, R>(read: (argument: A) => Promise<R>): (argument: A) => Promise<R> {
  const reads = new Map<string, Promise<R>>();
  return (argument) => {
    const key = JSON.stringify(argument);
    const reading = reads.get(key) ?? read(argument);
    reads.set(key, reading);
    return reading;
  };
}
