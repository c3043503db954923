import type { Clock } from '../contract/clock';
import { CdkwaveError, type Failure } from '../contract/errors';
import type { Progress, Resource } from '../contract/journal';
import { own } from '../contract/json';
import type { Pending } from '../providers/provider';
import type { Call } from './call';
import type { Journal } from './journal';
import { isLongWait, type Outcome, pollDelay, type Waiting } from './scheduler';
import type { Tracked, WorkingState } from './working-state';

const DEFAULT_TIMEOUT_MS = 30 * 60_000;

export interface OutcomeOptions {
  journal: Journal;
  working: WorkingState;
  clock: Clock;
  timeoutsMs: Record<string, number>;
}

/** The ways in which an attempt at an operation can end. Each is an entry in the journal. */
export class Outcomes {
  constructor(private readonly options: OutcomeOptions) {}

  /** For how long an operation has been going, and for how long it may. */
  timeOf(tracked: Tracked, call: Call): { age: number; timeout: number } {
    const { clock, working, timeoutsMs } = this.options;
    const { resourceType } = tracked.operation;
    return {
      age: clock.now() - Math.max(tracked.startedAt, working.settlingSince ?? 0),
      timeout: own(timeoutsMs, resourceType) ?? timeoutsMs['*'] ?? call.provider.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    };
  }

  /** Pauses an operation until its next poll, or fails it if it has run out of time. */
  wait(tracked: Tracked, call: Call, progress: Progress, step: Pending): Outcome {
    const { age, timeout } = this.timeOf(tracked, call);
    if (age < timeout)
      return this.pause(tracked, progress, Math.min(timeout - age, Math.max(step.delayMs, pollDelay(age))));
    const message = `It was not finished after ${Math.round(timeout / 1000)} s: ${step.reason.replace(/\.$/, '')}. Raise --resource-timeout if it needs longer.`;
    const doubt = progress.doubt === true || call.provider.recovery === 'repeat';
    return this.fail(tracked, call, { ...progress, doubt }, new CdkwaveError('RESOURCE_TIMEOUT', message));
  }

  pause({ operation, startedAt, progress: stored }: Tracked, progress: Progress, delayMs: number): Waiting {
    const { clock, journal } = this.options;
    const waiting = { resumeAt: clock.now() + Math.ceil(delayMs), since: startedAt };
    // A poll that has learnt nothing, and that this wave will repeat itself, would only make the journal longer.
    const isNews =
      !stored || JSON.stringify({ ...stored, resumeAt: 0 }) !== JSON.stringify({ ...progress, resumeAt: 0 });
    if (isNews || isLongWait(waiting, clock.now()))
      journal.append({ type: 'progress', id: operation.id, progress: { ...progress, resumeAt: waiting.resumeAt } });
    return waiting;
  }

  succeed(id: string, resource?: Resource): Outcome {
    this.options.journal.append({ type: 'done', id, resource });
    return 'done';
  }

  abandon(id: string): Outcome {
    this.options.journal.append({ type: 'abandoned', id });
    return 'failed';
  }

  fail(tracked: Tracked, call: Call, progress: Progress, error: unknown): Outcome {
    return this.failWith(tracked, call, progress, call.failure(error));
  }

  failWith({ operation, progress: earlier }: Tracked, call: Call, progress: Progress, failure: Failure): Outcome {
    // An update looks for taken names before its first write. Reverting it would remove what has the name.
    const neverBegan = failure.code === 'NAME_TAKEN' && progress.stage === 0;
    const uncertain =
      operation.kind === 'update'
        ? call.mutated || (earlier !== undefined && !neverBegan)
        : failure.code === 'OUTCOME_UNKNOWN' ||
          (progress.doubt === true && !['NAME_TAKEN', 'NOT_OWNED'].includes(failure.code));
    this.options.journal.append({ type: 'failed', id: operation.id, failure, resource: progress.resource, uncertain });
    return 'failed';
  }
}
