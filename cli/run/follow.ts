import { type Clock, systemClock } from '../../lambdas/contract/clock';
import { RUNS_KEPT_DAYS } from '../../lambdas/contract/control-plane';
import { CdkwaveError } from '../../lambdas/contract/errors';
import type { RunEvent } from '../../lambdas/contract/events';
import type { RunResult } from '../../lambdas/contract/results';
import { isTransient } from '../aws-errors';
import type { ControlPlane, Execution } from '../control-plane';
import { feedOf } from '../pretended/feed';
import { hasExpired } from '../run-request';

const QUICKEST_POLL_MS = 100;
/** After a stack's last event the run's result is usually a moment away, so polling speeds up for a while. */
const CLOSING = { pollMs: 50, forMs: 600 };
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
  let closingUntil = 0;
  let faultySince: number | undefined;
  while (!signal?.aborted) {
    try {
      const { events, result } = await feed.poll();
      if (events.length > 0) heardAt = clock.now();
      if (events.at(-1)?.eventType === 'RUN_FINISHED') closingUntil = clock.now() + CLOSING.forMs;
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
    const now = clock.now();
    const quickest = now < closingUntil ? CLOSING.pollMs : QUICKEST_POLL_MS;
    await clock.sleep(Math.min(SLOWEST_POLL_MS, Math.max(quickest, (now - startedAt) / 60)), signal);
  }
  return undefined;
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
