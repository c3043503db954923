import { emptyResult } from '../apply/result';
import type { Services } from '../apply/services';
import { cancellation, type StackJob } from '../apply/stack-job';
import type { DecisionServices } from '../approval/decisions';
import { rulesOf } from '../commands';
import { CdkwaveError } from '../contract/errors';
import { LONGEST_TIMEOUT_MS } from '../contract/request';
import type { StackCursor } from '../contract/tasks';
import { describeHolder } from '../store/lock';
import { stopped } from './ending';
import { type Blocked, takeInOrder } from './partner-locks';
import { waitForPlace } from './queue';
import { stackTask } from './stack-task';

const LONGEST_WAIT_MS = 60_000;

export type LockServices = Services & Pick<DecisionServices, 'statusOf'>;

/** The `lock` task: decides whether the stack may go ahead, and waits its turn. */
export function lockTask(services: LockServices, cursor: StackCursor): Promise<StackCursor> {
  return stackTask(services, cursor, async (job) => {
    if (cursor.queuedAt !== undefined) return waitForPlace(services, job, cursor.queuedAt);
    const { run } = job;
    const isFirst = cursor.turn === 0;
    const isStart = job.pass === 'apply' || run.stacks[cursor.stack]?.onlyCleanUp;
    const blocker = isFirst && !cursor.pass ? await blockerOf(job) : undefined;
    // A job that began inside the run's execution may have got anywhere.
    const isResumed = isFirst && cursor.startedAt !== undefined && !services.dispatcher;
    const [ended, hasBegun] = isResumed ? await Promise.all([job.result(), job.lock.isOwn()]) : [];
    if (ended && !hasBegun) return job.next('release');
    const [cancelled, blocked, isOrphaned] = await Promise.all([
      !hasBegun && job.isCancelled(),
      job.isPreview || blocker !== undefined ? undefined : takeLocks(services, job),
      isFirst && hasLostItsRun(services, job),
      isFirst && isStart && job.publish([job.started()]),
    ]);
    if (isOrphaned) throw stopped();
    if (cancelled) return job.fail(cancellation(), 'cancelled');
    if (blocker !== undefined) {
      await job.publish([job.event('blocked', 'NOTE', { message: `Cancelled, because ${blocker} did not finish.` })]);
      return job.end(emptyResult(job.stack, { status: 'cancelled' }));
    }
    if (job.isPreview && rulesOf(run.command).previewsInWave) return job.next('wave');
    return blocked ? waitFor(job, blocked) : job.next('plan');
  });
}

/** Takes the locks that the job needs, or gives the one that is in its way. */
function takeLocks(services: LockServices, job: StackJob): Promise<Blocked | undefined> {
  const claimant = { runId: job.runId, requester: job.run.requester, operation: job.run.command };
  return takeInOrder(job, (lock) => lock.take(claimant, services.clock.now(), (id) => services.statusOf(id)));
}

async function waitFor(job: StackJob, { stack, holder }: Blocked): Promise<StackCursor> {
  const held = `${stack} is locked by ${describeHolder(holder)}.`;
  // `--lock-timeout` is about other runs. Another job of this one lets go when it is done.
  const timeoutMs = holder.cdkwave?.runId === job.runId ? LONGEST_TIMEOUT_MS : job.run.options.lockTimeoutMs;
  const left = timeoutMs - job.elapsedMs;
  if (left <= 0) {
    const stop = holder.cdkwave ? `, or stop that run with "cdkwave cancel ${holder.cdkwave.runId}"` : '';
    throw new CdkwaveError('LOCK_TIMEOUT', `${held} Try again later or with a longer --lock-timeout${stop}.`);
  }
  await job.publish([job.event(`${holder.timestamp}`, 'LOCK_WAITING', { message: held })]);
  return job.next('lock', Math.min(left, LONGEST_WAIT_MS, Math.max(1000, job.elapsedMs / 5)));
}

/** Stopping a run does not stop its Lambda, which may go on to start this execution after the others were stopped. */
async function hasLostItsRun(services: LockServices, { run }: StackJob): Promise<boolean> {
  if (run.execution === undefined || run.execution === services.execution.Id) return false;
  return (await services.statusOf(run.execution)) === 'ended';
}

/**
 * The name of a stack that this one has to come after, and that did not succeed. The dispatcher starts no such stack,
 * but a run that began before there was one starts them all.
 */
async function blockerOf(job: StackJob): Promise<string | undefined> {
  const { command, after, stacks } = job.run;
  const rules = rulesOf(command);
  const before = after[job.cursor.stack] ?? [];
  const results = await Promise.all(before.map((stack) => job.result(stack)));
  const index = results.findIndex((result) => rules.isBlockedBy?.(result) ?? result?.status !== 'succeeded');
  return stacks[before[index] ?? -1]?.name;
}
