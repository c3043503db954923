import { readChangesKey } from '../../contract/history';
import { stringsIn } from '../../contract/json';
import { inParallel } from '../../contract/parallel';
import { isMasked } from '../../contract/sealing';
import type { Objects } from '../../store/objects';
import { referencesInText } from '../known';
import { OutOfTime } from './leak';
import { parsed } from './mask';

// A stack may have stopped using a secret that its kept files still hold. Only those files say which secret that was.

const READS_AT_ONCE = 8;

/**
 * The references in a stack's kept templates and changes, which are among `keys`. A reference that a template builds
 * from parts is whole only in the changes. One with a sealed part is left out, since its key may be gone.
 */
export async function referencesKeptIn(
  objects: Objects,
  keys: string[],
  isOutOfTime: () => boolean,
): Promise<string[]> {
  const found = await inParallel(
    keys.filter((key) => key.includes('/templates/') || readChangesKey(key)),
    async (key) => {
      if (isOutOfTime()) throw new OutOfTime();
      const body = (await objects.get(key))?.body ?? '';
      if (!body.includes('{{resolve:')) return [];
      const documents = parsed(body) ?? body.split('\n').map((line) => parsed(line) ?? null);
      return stringsIn(documents).flatMap(referencesInText);
    },
    READS_AT_ONCE,
  );
  return [...new Set(found.flat())].filter((reference) => !isMasked(reference));
}
