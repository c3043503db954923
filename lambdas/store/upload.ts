import type * as z from 'zod';
import { CdkwaveError } from '../contract/errors';
import { MAX_INPUT_DEPTH, parseJson, TooDeep } from '../contract/json';
import type { Objects } from './objects';

/** Reads something that a deployer wrote. The message says where it is wrong, and quotes none of it. */
export async function readUpload<T>(runs: Objects, key: string, schema: z.ZodType<T>): Promise<T> {
  const refusal = (fault: string): CdkwaveError =>
    new CdkwaveError(
      'REQUEST_INVALID',
      `The upload ${key} ${fault}. Start runs with a cdkwave CLI of the control plane's version.`,
    );
  const stored = await runs.get(key);
  if (!stored) throw refusal('is missing');
  let value: unknown;
  try {
    value = parseJson(stored.body);
  } catch (error) {
    // Only a template has parts of any shape.
    if (error instanceof TooDeep)
      throw new CdkwaveError(
        'TEMPLATE_INVALID',
        `A template nests more than ${MAX_INPUT_DEPTH} levels deep. Flatten it.`,
      );
    throw refusal('is not valid JSON');
  }
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw refusal(`is not valid at ${parsed.error.issues[0]?.path.join('.') || 'its top'}`);
  return parsed.data;
}
