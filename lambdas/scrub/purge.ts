import * as z from 'zod';
import { CdkwaveError } from '../contract/errors';
import { type Finding, finding, scrubStateKeys } from '../contract/scrub';
import { unlessConflict, urlOf } from '../store/objects';
import { nameOf, type ScrubServices } from './services';

const marker = z.object({
  /**
   * The newest version that holds the leak. It is deleted with all before it, and no later one is. Absent when the
   * versions could not be listed, and then all but the current one are deleted.
   */
  through: z.string().optional(),
  findings: z.array(finding),
});

/** A purge that is owed. Its marker is written before the file is, so that no crash can make it forgotten. */
export interface Purge extends z.infer<typeof marker> {
  key: string;
  etag: string;
}

export async function owedPurge({ state }: ScrubServices, key: string): Promise<Purge | undefined> {
  const markerKey = scrubStateKeys.purge(key);
  const stored = await state.objects.get(markerKey);
  return stored && { ...state.parse(markerKey, stored.body, marker), key, etag: stored.etag };
}

/** Call it after reading the file, and before writing it on condition that it is unchanged. */
export async function owePurge({ state, versions }: ScrubServices, key: string, findings: Finding[]): Promise<Purge> {
  const through = await versions.of(key).then(
    ([newest]) => newest?.id ?? 'null',
    () => undefined,
  );
  const etag = await state.objects.put(scrubStateKeys.purge(key), JSON.stringify({ through, findings }));
  return { through, findings, key, etag };
}

/** Deletes a file's earlier versions, or only those up to `through`, and says how many. */
export async function purge(services: ScrubServices, key: string, through?: string): Promise<number> {
  const all = await services.versions.of(key).catch((error: unknown) => {
    throw survives(services, key, error);
  });
  const from = through === undefined ? 0 : all.findIndex(({ id }) => id === through);
  const ids = from < 0 ? [] : all.slice(from).flatMap(({ id, isLatest }) => (isLatest ? [] : [id]));
  // The newest goes last, because a second attempt finds the others by it.
  for (const group of [ids.slice(1), ids.slice(0, 1)]) await deleteVersions(services, key, group);
  return ids.length;
}

export async function deleteVersions(services: ScrubServices, key: string, ids: string[]): Promise<number> {
  if (ids.length === 0) return 0;
  const refused = await services.versions.delete(key, ids).catch((error: unknown) => {
    throw survives(services, key, error);
  });
  if (refused.length > 0) throw survives(services, key, `S3 refused ${refused.length}`);
  return ids.length;
}

export function survives({ state }: ScrubServices, key: string, cause: unknown): CdkwaveError {
  return new CdkwaveError(
    'SCRUB_HISTORY_SURVIVES',
    `Earlier versions of ${urlOf(state.objects, key)} could not be deleted (${typeof cause === 'string' ? cause : nameOf(cause)}). Check the bucket's policy, Object Lock and MFA delete, then scrub again.`,
  );
}

export async function forgetPurge({ state }: ScrubServices, { key, etag }: Purge): Promise<void> {
  // A conflict means that another scrub has since noted a later purge, whose marker must stay.
  await unlessConflict(state.objects.delete(scrubStateKeys.purge(key), etag));
}
