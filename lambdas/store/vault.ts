import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { DecryptCommand, GenerateDataKeyCommand, type KMSClient } from '@aws-sdk/client-kms';
import { CdkwaveError, isNamed } from '../contract/errors';
import { SEALED_REFERENCE, type Sealer, WRAPPED_REFERENCE } from '../contract/sealing';

/** Data keys. Deployers may only generate them, so they can seal a value and never open one. */
export interface DataKeys {
  generate(): Promise<{ plain: Uint8Array; wrapped: Uint8Array }>;
  unwrap(wrapped: Uint8Array): Promise<Uint8Array>;
}

const EncryptionContext = { cdkwave: 'sealed' };
const IV_BYTES = 12;
const TAG_BYTES = 16;

export function kmsDataKeys(kms: KMSClient, KeyId: string): DataKeys {
  const none = new Uint8Array();
  return {
    async generate() {
      const key = await kms.send(new GenerateDataKeyCommand({ KeyId, KeySpec: 'AES_256', EncryptionContext }));
      return { plain: key.Plaintext ?? none, wrapped: key.CiphertextBlob ?? none };
    },
    async unwrap(CiphertextBlob) {
      return (await kms.send(new DecryptCommand({ CiphertextBlob, EncryptionContext }))).Plaintext ?? none;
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
          const lasting = [
            'InvalidCiphertextException',
            'AccessDeniedException',
            'DisabledException',
            'KMSInvalidStateException',
            'NotFoundException',
          ];
          throw isNamed(cause, ...lasting) ? unopenable(cause) : cause;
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

/** Our wrappers hold their text in base64url, and a sealed value may be inside. */
function keysIn(text: string): string[] {
  const wrapped = [...text.matchAll(WRAPPED_REFERENCE)];
  return [
    ...[...text.matchAll(SEALED_REFERENCE)].map(([, key = '']) => key),
    ...wrapped.flatMap(([, , inner = '']) => keysIn(Buffer.from(inner, 'base64url').toString())),
  ];
}

function unopenable(cause: unknown): CdkwaveError {
  return new CdkwaveError(
    'SEALED_VALUE_MISSING',
    'A sealed value cannot be opened: it was edited, or the KMS key that sealed it is disabled or belongs to another control plane. Enable that key, or restore an earlier version of the state record.',
    { cause },
  );
}
