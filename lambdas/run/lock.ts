import { emptyResult } from '../apply/result';
import { cancellation, type StackJob } from '../apply/stack-job';
import type { ControlServices } from '../approval/services';
import { rulesOf } from '../commands';
import { CdkwaveError } from '../contract/errors';
import type { StackCursor } from '../contract/tasks';
import { describeHolder } from '../store/lock';
import { stackTask } from './stack-task';

const LONGEST_WAIT_MS = 60_000;

/** The `lock` task: decides whether the stack may go ahead, and waits its turn. */
export function lockTask(services: ControlServices, cursor: StackCursor): Promise<StackCursor> {
  return stackTask(services, cursor, async (job) => {
    const { run, runId } = job;
    const blocker = cursor.turn === 0 ? await blockerOf(job) : undefined;
    const claimant = { runId, requester: run.requester, operation: run.command };
    const [cancelled, holder] = await Promise.all([
      job.isCancelled(),
      job.isPreview || blocker !== undefined
        ? undefined
        : job.lock.take(claimant, services.clock.now(), (execution) => services.statusOf(execution)),
      cursor.turn === 0 && job.publish([job.event('', 'RUN_STARTED', { command: run.command })]),
    ]);
    if (cancelled) return job.fail(cancellation(), 'cancelled');
    if (blocker !== undefined) {
      await job.publish([job.event('blocked', 'NOTE', { message: `Cancelled, because ${blocker} did not finish.` })]);
      return job.end(emptyResult(job.stack, { status: 'cancelled' }));
    }
    if (job.isPreview && rulesOf(run.command).previewsInWave) return job.next('wave');
    if (!holder) return job.next('plan');
    const held = `${job.stack.name} is locked by ${describeHolder(holder)}.`;
    const left = run.options.lockTimeoutMs - job.elapsedMs;
    if (left <= 0) {
      const stop = holder.cdkwave ? `, or stop that run with "cdkwave cancel ${holder.cdkwave.runId}"` : '';
      throw new CdkwaveError('LOCK_TIMEOUT', `${held} Try again later or with a longer --lock-timeout${stop}.`);
    }
    await job.publish([job.event(`${holder.timestamp}`, 'LOCK_WAITING', { message: held })]);
    return job.next('lock', Math.min(left, LONGEST_WAIT_MS, Math.max(1000, job.elapsedMs / 5)));
  });
}

/** The name of a stack that this one has to come after, and that did not succeed. */
async function blockerOf(job: StackJob): Promise<string | undefined> {
  const { command, after, stacks } = job.run;
  const rules = rulesOf(command);
  const before = after[job.cursor.stack] ?? [];
  const results = await Promise.all(before.map((stack) => job.result(stack)));
  const index = results.findIndex((result) => rules.isBlockedBy?.(result) ?? result?.status !== 'succeeded');
  return stacks[before[index] ?? -1]?.name;
}
