import { faultOf } from '../../aws/faults';
import { errorFields, messageOf } from '../../contract/errors';
import { type Json, sameValue } from '../../contract/json';
import {
  type Context,
  done,
  FailedAfterMaking,
  type Made,
  type Pending,
  pending,
  type Provider,
  type Step,
} from '../provider';
import { type ErrorMatch, matchesError, updateNotSupported } from './errors';
import { Patience } from './patience';
import { toJson } from './properties';

/** How long a transient error is retried. IAM spreads a change in seconds, and CloudFront in minutes. */
const TRANSIENT_MS = 5 * 60_000;
const RETRY_DELAY_MS = 1000;

/** What a step is done with when its function returns `T`. */
type Result<T> = T extends void ? undefined : Exclude<T, Pending>;

/**
 * Turns a function into a step, which is done with what the function returns, or pending if it returns `pending`.
 *
 * A `transient` error, such as a new role that a service cannot assume yet, also makes the step pending. A real mistake
 * can give the same error, so it is thrown once it has lasted five minutes.
 */
export async function retrying<T>(
  now: Context['now'],
  transient: ErrorMatch[],
  checkpoint: Json | undefined,
  call: (patience: Patience) => Promise<T | Pending>,
): Promise<Step<Result<T>>> {
  const patience = new Patience(now, checkpoint);
  try {
    const result = await call(patience);
    return isPending(result) ? result : done(result as Result<T>);
  } catch (error) {
    if (!matchesError(error, transient) || patience.hasWaited(TRANSIENT_MS)) throw error;
    return patience.wait(errorFields(error).message ?? '', RETRY_DELAY_MS);
  }
}

function isPending(result: unknown): result is Pending {
  return typeof result === 'object' && result !== null && 'status' in result && result.status === 'pending';
}

/**
 * One part of a step, usually one call. It is told how long it has been retried, and returns `pending` to be run
 * again. `false` stands for a part that is not needed.
 */
export type Substep = ((patience: Patience) => Promise<unknown>) | false;

export interface RetryRules {
  /** Errors that are retried for five minutes, as by `retrying`. */
  transient?: ErrorMatch[];
  /** Errors that say another change is under way. They are retried until the operation times out. */
  busy?: ErrorMatch[];
}

/**
 * Runs substeps in order, and resumes at the one that was pending. The checkpoint is its index and its patience, so the
 * same request must give the same list. A crash may lose the checkpoint, so every substep must be safe to repeat.
 */
export async function runSubsteps(
  now: Context['now'],
  { transient = [], busy = [] }: RetryRules,
  checkpoint: Json | undefined,
  substeps: Substep[],
): Promise<Step<undefined>> {
  const [first = 0, ofFirst] = Array.isArray(checkpoint) ? checkpoint : [];
  for (const [index, substep] of substeps.entries()) {
    if (index < Number(first) || !substep) continue;
    const step = await retrying(now, transient, index === first ? ofFirst : undefined, (patience) =>
      substep(patience).catch((error: unknown) => {
        if (!matchesError(error, busy)) throw error;
        return pending(errorFields(error).message ?? '', RETRY_DELAY_MS);
      }),
    );
    if (step.status === 'pending') return { ...step, checkpoint: [index, step.checkpoint ?? 0] };
  }
  return done();
}

/** `runSubsteps` with one more substep at the end, whose result is the step's. */
export async function runSubstepsThen<T>(
  now: Context['now'],
  retry: RetryRules,
  checkpoint: Json | undefined,
  substeps: Substep[],
  call: () => Promise<T>,
): Promise<Step<T>> {
  let result: T | undefined;
  const step = await runSubsteps(now, retry, checkpoint, [...substeps, async () => void (result = await call())]);
  return step.status === 'done' ? done(result as T) : step;
}

/** `runSubsteps` for a single substep, whose result is the step's. */
export function runSubstep<T>(
  now: Context['now'],
  retry: RetryRules,
  checkpoint: Json | undefined,
  call: () => Promise<T>,
): Promise<Step<T>> {
  return runSubstepsThen(now, retry, checkpoint, [], call);
}

/**
 * For a create that makes more calls once its resource exists. `step` reports the resource through `exists`. If AWS
 * then rejects a call, the engine is told to delete the resource. Any other error lets the create be sent again.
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

/** The `update` of a type that is replaced on every change. */
export function immutable<P extends object>(what: string): Provider<P>['update'] {
  return async (_context, { previous, properties }) => {
    if (sameValue(toJson(previous), toJson(properties))) return done();
    throw updateNotSupported(what, 'Give it a new logical id, so that it is replaced.');
  };
}
