import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { DecryptCommand, GenerateDataKeyCommand, type KMSClient } from '@aws-sdk/client-kms';
import { denial, isDenied } from '../contract/calls';
import { CdkwaveError, isNamed, messageOf } from '../contract/errors';
import { SEALED_REFERENCE, type Sealer, WRAPPED_REFERENCE } from '../contract/sealing';

/** Data keys. Deployers may only generate them, so they can seal a value and never open one. */
export interface DataKeys {
  generate(): Promise<{ plain: Uint8Array; wrapped: Uint8Array }>;
  unwrap(wrapped: Uint8Array): Promise<Uint8Array>;
}

/** IAM lets the control plane open any data key that has this context, whichever KMS key wrapped it. */
export const SEALING_CONTEXT = { cdkwave: 'sealed' };
const IV_BYTES = 12;
const TAG_BYTES = 16;

export function kmsDataKeys(kms: KMSClient, KeyId: string): DataKeys {
  const none = new Uint8Array();
  const EncryptionContext = SEALING_CONTEXT;
  const explained = (error: unknown): never => {
    throw isDenied(error) ? denial(error, 'cdkwave', "Check the key's policy, and the caller's.") : error;
  };
  return {
    async generate() {
      const key = await kms
        .send(new GenerateDataKeyCommand({ KeyId, KeySpec: 'AES_256', EncryptionContext }))
        .catch((error: unknown) => {
          throw outOfUse(error) ?? explained(error);
        });
      return { plain: key.Plaintext ?? none, wrapped: key.CiphertextBlob ?? none };
    },
    async unwrap(CiphertextBlob) {
      return (
        (await kms.send(new DecryptCommand({ CiphertextBlob, EncryptionContext })).catch(explained)).Plaintext ?? none
      );
    },
  };
}

/** Seals after `prepare`, and opens what was passed to `load`. It calls KMS once for each data key. */
export class Vault implements Sealer {
  /** Every plaintext that this invocation has sealed, opened or read. `secrets/boundary.ts` keeps them from leaving. */
  readonly known = new Set<string>();
  private readonly plainKeys = new Map<string, Uint8Array>();
  private readonly loading = new Map<string, Promise<void>>();
  private preparing?: Promise<void>;
  private ownKey?: string;

  constructor(private readonly keys: DataKeys) {}

  prepare(): Promise<void> {
    this.preparing ??= this.keys.generate().then(({ plain, wrapped }) => {
      this.ownKey = Buffer.from(wrapped).toString('base64url');
      this.plainKeys.set(this.ownKey, plain);
    });
    this.preparing.catch(() => (this.preparing = undefined));
    return this.preparing;
  }

  /** Fetches the key of each sealed value in `value`. What is worked out from one is sealed again, so it prepares too. */
  async load(value: unknown): Promise<void> {
    const wrappedKeys = new Set(keysIn(JSON.stringify(value ?? null)));
    if (wrappedKeys.size > 0) await Promise.all([this.prepare(), ...[...wrappedKeys].map((key) => this.unwrap(key))]);
  }

  notice(plaintext: string): void {
    this.known.add(plaintext);
  }

  seal(plaintext: string): string {
    this.notice(plaintext);
    const wrapped = this.ownKey ?? '';
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.plainKey(wrapped), iv);
    const text = Buffer.concat([cipher.update(plaintext, 'utf8'), cipher.final()]);
    return `{{resolve:sealed:${wrapped}:${Buffer.concat([iv, cipher.getAuthTag(), text]).toString('base64url')}}}`;
  }

  open(text: string): string {
    return text.replace(SEALED_REFERENCE, (_, wrapped: string, encoded: string) => {
      const key = this.plainKey(wrapped);
      const box = Buffer.from(encoded, 'base64url');
      try {
        const decipher = createDecipheriv('aes-256-gcm', key, box.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
        decipher.setAuthTag(box.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
        const plain = Buffer.concat([decipher.update(box.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString();
        this.notice(plain);
        return plain;
      } catch (cause) {
        throw unopenable(cause);
      }
    });
  }

  private async unwrap(wrapped: string): Promise<void> {
    if (this.plainKeys.has(wrapped)) return;
    const loading =
      this.loading.get(wrapped) ??
      this.keys.unwrap(Buffer.from(wrapped, 'base64url')).then(
        (plain) => void this.plainKeys.set(wrapped, plain),
        (cause: unknown) => {
          throw (
            outOfUse(cause) ??
            (isNamed(cause, 'InvalidCiphertextException', 'NotFoundException') ? unopenable(cause) : cause)
          );
        },
      );
    this.loading.set(wrapped, loading);
    await loading;
  }

  private plainKey(wrapped: string): Uint8Array {
    const key = this.plainKeys.get(wrapped);
    if (!key) throw new Error('The vault was used before its keys were loaded.');
    return key;
  }
}

/** The wrapped data keys of the sealed values in a text. Our wrappers hold their text in base64url, and a sealed value may be inside. */
export function keysIn(text: string): string[] {
  const wrapped = [...text.matchAll(WRAPPED_REFERENCE)];
  return [
    ...[...text.matchAll(SEALED_REFERENCE)].map(([, key = '']) => key),
    ...wrapped.flatMap(([, , inner = '']) => keysIn(Buffer.from(inner, 'base64url').toString())),
  ];
}

/** The KMS key that an error says is disabled or pending deletion. Its message is the only place that names it. */
export function unusableKeyIn(error: unknown): string | undefined {
  if (!isNamed(error, 'DisabledException', 'KMSInvalidStateException')) return undefined;
  return /arn:[\w-]+:kms:[\w-]+:\d+:key\/[\w-]+/.exec(messageOf(error))?.[0] ?? 'of the control plane';
}

function outOfUse(cause: unknown): CdkwaveError | undefined {
  const key = unusableKeyIn(cause);
  if (key === undefined) return undefined;
  const message = `Sealed values cannot be used, because the KMS key ${key} is disabled or pending deletion. Run "cdkwave doctor", which says how to restore it.`;
  return new CdkwaveError('SEALED_VALUE_MISSING', message, { cause });
}

function unopenable(cause: unknown): CdkwaveError {
  return new CdkwaveError(
    'SEALED_VALUE_MISSING',
    'A sealed value cannot be opened: it was edited, or the KMS key that sealed it has been deleted. Restore an earlier version of the state record.',
    { cause },
  );
}
