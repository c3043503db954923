import { type Clock, systemClock } from '../../lambdas/contract/clock';
import { RUNS_KEPT_DAYS } from '../../lambdas/contract/control-plane';
import { CdkwaveError } from '../../lambdas/contract/errors';
import type { RunEvent } from '../../lambdas/contract/events';
import type { RunResult } from '../../lambdas/contract/results';
import { isTransient } from '../aws-errors';
import type { ControlPlane, Execution } from '../control-plane';
import { feedOf } from '../pretended/feed';
import { hasExpired } from '../run-request';

// Each is the time from the start of one poll to the start of the next.
const QUICKEST_POLL_MS = 100;
/** A run that changes nothing ends this soon, and so does any run after its last stack's last event. */
const CLOSING = { pollMs: 50, forMs: 1000 };
/** While more stacks than `stacks` are at work, the end is not near, and each poll has many batches to read. */
const CROWDED = { pollMs: 300, stacks: 10 };
const SLOWEST_POLL_MS = 3000;
const DESCRIBE_EVERY_MS = 5000;
const FAULT_PATIENCE_MS = 5 * 60_000;

export interface Following {
  onEvents(events: RunEvent[]): void;
  /** Called when polls begin to fail, and not again until one has succeeded. */
  onFault(error: unknown): void;
  /** What is already known of the execution. */
  execution?: Execution;
  signal?: AbortSignal;
  clock?: Clock;
}

/** Replays a run's events and follows it to its result. Gives undefined once `signal` is aborted. */
export async function follow(
  plane: Pick<ControlPlane, 'runs' | 'execution'> & Partial<Pick<ControlPlane, 'lastCrash'>>,
  runId: string,
  following: Following,
): Promise<RunResult | undefined> {
  const { signal, clock = systemClock } = following;
  const feed = feedOf(plane, runId);
  const startedAt = clock.now();
  let { execution } = following;
  let heardAt = startedAt;
  let describedAt = startedAt;
  const pacing = new Pacing(startedAt);
  let faultySince: number | undefined;
  while (!signal?.aborted) {
    const polledAt = clock.now();
    try {
      const { events, result } = await feed.poll({ expectsResult: pacing.expectsResult(polledAt) });
      if (events.length > 0) heardAt = clock.now();
      pacing.take(events, clock.now());
      if (!signal?.aborted) following.onEvents(events);
      if (result) return result;
      // The result is written before the execution ends, so only a poll made after the end can prove that there is none.
      if (execution && execution.status !== 'RUNNING') {
        const hasCrashed = execution.status === 'FAILED' && !hasExpired(execution, clock.now());
        const crash = hasCrashed ? await plane.lastCrash?.(runId, execution.machine) : undefined;
        throw crash ?? endedWithoutResult(runId, execution, clock.now());
      }
      if (clock.now() - describedAt >= DESCRIBE_EVERY_MS) {
        describedAt = clock.now();
        execution = await plane.execution(runId);
        if (!execution && clock.now() - heardAt > FAULT_PATIENCE_MS) execution = { status: 'missing' };
      }
      faultySince = undefined;
    } catch (error) {
      if (!isTransient(error) || clock.now() - (faultySince ?? Infinity) > FAULT_PATIENCE_MS) throw error;
      if (faultySince === undefined) following.onFault(error);
      faultySince ??= clock.now();
    }
    await clock.sleep(Math.max(0, polledAt + pacing.periodAt(clock.now()) - clock.now()), signal);
  }
  return undefined;
}

/** How often to poll: often while the result may be a moment away, and less as the run grows old. */
class Pacing {
  private finishedAt = -Infinity;
  private hasWork = false;
  private working = 0;

  constructor(private readonly startedAt: number) {}

  take(events: RunEvent[], now: number): void {
    for (const { eventType } of events) {
      if (eventType === 'RUN_STARTED') this.working++;
      if (eventType === 'PLAN_READY') [this.hasWork, this.finishedAt] = [true, -Infinity];
      if (eventType === 'RUN_FINISHED' && --this.working <= 0) this.finishedAt = now;
    }
  }

  /** Every stack that has started has just finished. */
  expectsResult(now: number): boolean {
    return now < this.finishedAt + CLOSING.forMs;
  }

  periodAt(now: number): number {
    const mayEnd = this.expectsResult(now) || (!this.hasWork && now < this.startedAt + CLOSING.forMs);
    const quickest = this.working > CROWDED.stacks ? CROWDED.pollMs : mayEnd ? CLOSING.pollMs : QUICKEST_POLL_MS;
    return Math.min(SLOWEST_POLL_MS, Math.max(quickest, (now - this.startedAt) / 60));
  }
}

function endedWithoutResult(runId: string, execution: Execution, now: number): CdkwaveError {
  const { status } = execution;
  if (hasExpired(execution, now)) {
    return new CdkwaveError(
      'NOT_FOUND',
      `Run ${runId} ended (${status}) more than ${RUNS_KEPT_DAYS} days ago, and its result has expired. "cdkwave events STACK" shows a stack's past runs.`,
    );
  }
  return new CdkwaveError(
    'RUN_ABORTED',
    `The execution of run ${runId} ended (${status}) with no result. To go on, run the command again; it settles what was left.`,
  );
}
