import type { Entry, Shift } from '../../contract/journal';
import type { StateBucket } from '../../store/state-bucket';
import { readVerdict } from '../../store/verdicts';

/** The shifts that a journal has announced, and whose verdict it does not hold. */
export function pendingShifts(entries: Entry[]): Shift[] {
  const ended = new Set(entries.flatMap((entry) => (entry.type === 'moved' ? [entry.id] : [])));
  return entries.flatMap((entry) => (entry.type === 'moving' && !ended.has(entry.shift.id) ? [entry.shift] : []));
}

/** A journal's entries, with the verdicts that its last wave did not live to enter. Both stacks read the same ones. */
export async function withVerdicts(bucket: StateBucket, entries: Entry[]): Promise<Entry[]> {
  const at = entries.at(-1)?.at ?? 0;
  const found = pendingShifts(entries).map(async ({ id }): Promise<Entry[]> =>
    (await readVerdict(bucket, id)) ? [{ type: 'moved', id, happened: true, at }] : [],
  );
  const verdicts = (await Promise.all(found)).flat();
  return [...entries, ...verdicts];
}
