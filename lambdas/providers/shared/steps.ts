import { faultOf } from '../../aws/faults';
import { errorFields, messageOf } from '../../contract/errors';
import type { Json } from '../../contract/json';
import { done, FailedAfterMaking, type Made, type Pending, pending, type Step } from '../provider';
import { type ErrorMatch, matchesError } from './errors';

const PASSING_REFUSAL_TRIES = 40;

const PASSING_REFUSAL_DELAY_MS = 2000;

/**
 * Runs a step, and turns a passing refusal into `pending`. Some of them read the same as a lasting mistake, so after
 * a minute or two the error stands. It counts its tries in the checkpoint.
 */
export async function retrying<T>(
  refusals: ErrorMatch[],
  checkpoint: Json | undefined,
  step: () => Promise<T>,
): Promise<T | Pending> {
  try {
    return await step();
  } catch (error) {
    const tries = typeof checkpoint === 'number' ? checkpoint : 0;
    if (!matchesError(error, refusals) || tries >= PASSING_REFUSAL_TRIES) throw error;
    return pending(errorFields(error).message ?? '', PASSING_REFUSAL_DELAY_MS, tries + 1);
  }
}

/**
 * One part of a step. It is told how many passing refusals it has met, and answers `Pending` to be run again.
 * `false` stands for a part that is not needed.
 */
export type Substep = ((refusals: number) => Promise<unknown>) | false;

export interface RetryRules {
  /** Refusals that may be lasting mistakes, and so are borne only for as long as `retrying` does. */
  transient?: ErrorMatch[];
  /** Refusals that say another change is under way. Only the operation's timeout ends this wait. */
  busy?: ErrorMatch[];
}

const BUSY_DELAY_MS = 2000;

/**
 * Runs stages in order, and resumes at the one that was pending. The same request must give the same list, and since
 * a crash may lose the checkpoint, every stage must be safe to repeat.
 */
export async function runSubsteps(
  retry: RetryRules,
  checkpoint: Json | undefined,
  substeps: Substep[],
): Promise<Step<undefined>> {
  const [first = 0, tries = 0] = Array.isArray(checkpoint) ? checkpoint.map(Number) : [];
  for (const [index, substep] of substeps.entries()) {
    if (index < first || !substep) continue;
    const refusals = index === first ? tries : 0;
    const result = await retrying(retry.transient ?? [], refusals, () =>
      substep(refusals).catch((error: unknown) => {
        if (!matchesError(error, retry.busy ?? [])) throw error;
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

/** A step of one call, borne with as `runSubsteps` bears with a stage, that gives the call's result. */
export function runSubstep<T>(
  retry: RetryRules,
  checkpoint: Json | undefined,
  call: () => Promise<T>,
): Promise<Step<T>> {
  return runSubstepsThen(retry, checkpoint, [], call);
}

/** Runs the stages and then, as the last of them, the call whose result the step gives. */
export async function runSubstepsThen<T>(
  retry: RetryRules,
  checkpoint: Json | undefined,
  substeps: Substep[],
  call: () => Promise<T>,
): Promise<Step<T>> {
  let result: T | undefined;
  const step = await runSubsteps(retry, checkpoint, [...substeps, async () => void (result = await call())]);
  return step.status === 'done' ? done(result as T) : step;
}

/**
 * For a create that goes on after something exists. Once `step` has reported that through `exists`, AWS's refusal of a
 * later call hands it to the engine to clean up. Any other error stays as it is, so that the create is sent again.
 */
export async function withCleanup<T>(step: (exists: (made: Made) => void) => Promise<T>): Promise<T> {
  let made: Made | undefined;
  try {
    return await step((known) => (made = known));
  } catch (error) {
    if (!made || !errorFields(error).$metadata || faultOf(error) !== 'refused') throw error;
    throw Object.assign(new FailedAfterMaking(messageOf(error), made), { cause: error });
  }
}
