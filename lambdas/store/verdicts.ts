import * as z from 'zod';
import { getJson, putFirst } from './objects';
import type { StateBucket } from './state-bucket';

// Two journals cannot be written at once. So a move between stacks is announced in both, and one small object, which is
// written once, says for both whether it has happened.

const verdict = z.object({ happened: z.boolean() });

function keyOf({ keys }: StateBucket, id: string): string {
  return `${keys.prefix}/_index/moves/${id}.json`;
}

/** Undefined while nobody has decided. */
export async function readVerdict(bucket: StateBucket, id: string): Promise<boolean | undefined> {
  return (await getJson(bucket.objects, keyOf(bucket, id), verdict))?.happened;
}

/** Decides, unless someone has done so already, and gives the verdict that stands. */
export async function decide(bucket: StateBucket, id: string, happened: boolean): Promise<boolean> {
  return (await putFirst(bucket.objects, keyOf(bucket, id), { happened }, verdict)).happened;
}

/** Only once both journals hold the verdict. */
export function forgetVerdict(bucket: StateBucket, id: string): Promise<void> {
  return bucket.objects.delete(keyOf(bucket, id));
}
