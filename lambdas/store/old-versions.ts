import type { StackRef } from '../contract/keys';
import type { ObjectVersion } from './objects';
import type { StateBucket } from './state-bucket';

/** Of each file that is rewritten, besides the current one. It is enough to repair a damaged file from. */
const VERSIONS_KEPT = 10;

/**
 * Deletes what a stack's runs leave in a versioned bucket: old versions of its journal, lock and history, and of its
 * region's exports index, and the pages of a journal that is gone. State records and templates are never touched.
 *
 * A lifecycle rule cannot do this. It cannot select by the end of a key, a rule by tag misses delete markers, and the
 * bucket may not be ours to configure. This never fails a run: what stays is tried again by the next.
 */
export async function expireOldVersions(bucket: StateBucket, stack: StackRef): Promise<void> {
  const { objects, keys } = bucket;
  const { versions } = objects;
  if (!versions) return;
  const index = keys.exports(stack.region);
  const rewritten = [keys.journal(stack), keys.lock(stack), keys.history(stack), index];
  const isPage = (key: string): boolean => key.startsWith(`${keys.folder(stack)}journal/`);
  const isEvents = (key: string): boolean =>
    key.startsWith(`${keys.folder(stack)}deployments/`) && key.endsWith('.jsonl');
  try {
    // All of these sort before `state.json`, so however many versions that has, they are in the first thousand.
    const listed = (await Promise.all([versions.list(keys.folder(stack)), versions.list(index)])).flat();
    // Read after the listing: with no journal now, nothing can ever name a page that was there then.
    const pagesAreStray = listed.some(({ key }) => isPage(key)) && !(await objects.get(keys.journal(stack)));
    const expired = [...new Set(listed.map(({ key }) => key))].flatMap((key) => {
      const all = listed.filter((version) => version.key === key);
      if (isPage(key)) return pagesAreStray ? all : [];
      if (isEvents(key)) return all.some(({ isLatest, isMarker }) => isLatest && isMarker) ? all : surplus(all);
      return rewritten.includes(key) ? surplus(all) : [];
    });
    if (expired.length > 0) await versions.delete(expired);
  } catch {
    // A bucket's own policy may forbid it.
  }
}

/** The current version stays even if it is a delete marker: without it, the one before would come back. */
function surplus(all: ObjectVersion[]): ObjectVersion[] {
  const old = all.filter(({ isLatest }) => !isLatest);
  const bodies = old.filter(({ isMarker }) => !isMarker).sort((a, b) => b.modified - a.modified);
  return [...bodies.slice(VERSIONS_KEPT), ...old.filter(({ isMarker }) => isMarker)];
}
