import { errorFields } from '../contract/errors';
import type { Json } from '../contract/json';
import { isRefusal, type PassingRefusal, patiently } from './mechanics';
import { done, pending, type Pending, type Step } from './provider';

/**
 * One part of a step. It is told how many passing refusals it has met, and answers `Pending` to be run again.
 * `false` stands for a part that is not needed.
 */
export type Stage = ((refusals: number) => Promise<unknown>) | false;

export interface Patience {
  /** Refusals that may be lasting mistakes, and so are borne only for as long as `patiently` does. */
  passing?: PassingRefusal[];
  /** Refusals that say another change is under way. Only the operation's timeout ends this wait. */
  busy?: PassingRefusal[];
}

const BUSY_DELAY_MS = 2000;

/**
 * Runs stages in order, and resumes at the one that was pending. The same request must give the same list, and since
 * a crash may lose the checkpoint, every stage must be safe to repeat.
 */
export async function inStages(
  patience: Patience,
  checkpoint: Json | undefined,
  stages: Stage[],
): Promise<Step<undefined>> {
  const [first = 0, tries = 0] = Array.isArray(checkpoint) ? checkpoint.map(Number) : [];
  for (const [index, stage] of stages.entries()) {
    if (index < first || !stage) continue;
    const refusals = index === first ? tries : 0;
    const result = await patiently(patience.passing ?? [], refusals, () =>
      stage(refusals).catch((error: unknown) => {
        if (!isRefusal(error, patience.busy ?? [])) throw error;
        return pending(errorFields(error).message ?? '', BUSY_DELAY_MS);
      }),
    );
    if (isPending(result)) return { ...result, checkpoint: [index, result.checkpoint ?? 0] };
  }
  return done();
}

function isPending(result: unknown): result is Pending {
  return typeof result === 'object' && result !== null && 'status' in result && result.status === 'pending';
}
