import { GetRandomPasswordCommand, type SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import * as z from 'zod';
import { CdkwaveError, errorFields } from '../../contract/errors';
import { present } from '../shared/errors';
import { document, flag, number, partial, text } from '../shared/schema';

export const generateSecretString = partial({
  ExcludeCharacters: text,
  ExcludeLowercase: flag,
  ExcludeNumbers: flag,
  ExcludePunctuation: flag,
  ExcludeUppercase: flag,
  IncludeSpace: flag,
  PasswordLength: number,
  RequireEachIncludedType: flag,
  GenerateStringKey: text,
  SecretStringTemplate: text,
}).refine(
  ({ GenerateStringKey, SecretStringTemplate }) =>
    (GenerateStringKey === undefined) === (SecretStringTemplate === undefined),
  'give both GenerateStringKey and SecretStringTemplate, or neither',
);

export interface ValueSource {
  SecretString?: string;
  GenerateSecretString?: z.infer<typeof generateSecretString>;
}

/** Hands the secret's value to `write`. Only this function knows a generated one, so it keeps it out of errors. */
export async function withValue<T>(
  secrets: SecretsManagerClient,
  { SecretString, GenerateSecretString }: ValueSource,
  write: (value: string | undefined) => Promise<T>,
): Promise<T> {
  if (!GenerateSecretString) return write(SecretString);
  const { GenerateStringKey: key, SecretStringTemplate, ...rules } = GenerateSecretString;
  const template = document.safeParse(SecretStringTemplate ?? {}).data;
  if (!template) {
    throw new CdkwaveError(
      'RESOURCE_FAILED',
      'SecretStringTemplate must be a JSON object, such as {"username":"admin"}.',
    );
  }
  const password = present((await secrets.send(new GetRandomPasswordCommand(rules))).RandomPassword, 'password');
  try {
    return await write(key === undefined ? password : JSON.stringify({ ...template, [key]: password }));
  } catch (error) {
    const escaped = escape(password);
    mask(error, [escape(escaped), escaped, password]);
    throw error;
  }
}

function escape(value: string): string {
  return JSON.stringify(value).slice(1, -1);
}

/** In place, so that the error keeps its class and its request id. The SDK repeats the message in further fields. */
function mask(error: unknown, forms: string[]): void {
  if (typeof error !== 'object' || error === null) return;
  for (const field of ['message', 'Message', 'stack']) {
    const value: unknown = Reflect.get(error, field);
    if (typeof value !== 'string') continue;
    const masked = forms.reduce((all, form) => all.replaceAll(form, '***'), value);
    Reflect.set(error, field, masked);
  }
  mask(errorFields(error).cause, forms);
}
