import { isDenied, ownDenial } from '../contract/calls';
import { KeptCrashing } from '../contract/crashes';
import { CdkwaveError } from '../contract/errors';
import type { Entry } from '../contract/journal';
import { RUN_AGAIN } from './ending';

// The machine gives a task up after a few crashes in a row. But the wave after a crash only waits for the dead one's
// calls to land, which counts as a success, so a fault that never goes away would hold the lock for a week.

const MOST_STALLS = 12;
/** A denial may pass, as while a policy is being replaced. */
const MOST_DENIALS = 2;

/** How many of a run's waves have died since the journal last showed progress. */
export function stallsIn(entries: Entry[], runId: string): number {
  const opened = entries.find((entry) => entry.type === 'opened');
  const progress = entries.findLastIndex(({ type }) => type !== 'wave' && type !== 'interrupted');
  return entries
    .slice(progress + 1)
    .filter((entry) => entry.type === 'interrupted' && entry.quietAt > 0 && (entry.by ?? opened?.runId) === runId)
    .length;
}

/** Runs a wave, or ends the run with an error once too many waves in a row have crashed without progress. */
export async function unlessStalled<T>(stalls: number, wave: () => Promise<T>): Promise<T> {
  if (stalls >= MOST_STALLS) throw new KeptCrashing('wave');
  try {
    return await wave();
  } catch (error) {
    if (stalls < MOST_DENIALS || !isDenied(error)) throw error;
    const { code, message, call } = ownDenial(error);
    throw new CdkwaveError(code, `${message} ${RUN_AGAIN}`, { cause: error, call });
  }
}
