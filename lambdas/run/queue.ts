import type { Services } from '../apply/services';
import type { StackJob } from '../apply/stack-job';
import { decisionOn } from '../approval/decisions';
import type { StackCursor } from '../contract/tasks';
import { RunProgress } from './progress';

// A stack that waits for a decision leaves its place among `--stack-concurrency` to another, and once it is approved it
// needs a place again. The dispatcher gives it the next that is free.

const LONGEST_WAIT_MS = 30_000;

/** Tells the dispatcher if the task's answer begins or ends the wait for a decision, and gives the answer to send. */
export async function aroundQuestion({ runs }: Services, job: StackJob, next: StackCursor): Promise<StackCursor> {
  const { cursor, run, runId } = job;
  if (!cursor.pass || run.stacks.length === 1 || (next.next === 'ask') === (cursor.next === 'ask')) return next;
  if (next.next === 'ask') return job.signal('asking').then(() => next);
  const isLimited = (run.options.stackConcurrency ?? Infinity) < run.stacks.length && next.next === 'wave';
  const decided = isLimited ? await decisionOn(runs, { runId, question: cursor.question ?? '' }) : undefined;
  const mustQueue = decided?.verdict === 'approved';
  await job.signal(mustQueue ? 'ready' : 'working');
  return mustQueue ? { ...job.next('lock', 1000), queuedAt: cursor.turn } : next;
}

/** The `lock` task of a stack that has been approved, and has its lock already. */
export async function waitForPlace({ runs }: Services, job: StackJob, queuedAt: number): Promise<StackCursor> {
  const { cursor, pass } = job;
  const [{ jobs }, isCancelled] = await Promise.all([RunProgress.read(runs, job.runId), job.isCancelled()]);
  const own = jobs.find((each) => each.stack === cursor.stack && each.pass === pass);
  if (isCancelled || own?.resumedAt === queuedAt) return job.next('wave');
  return { ...job.next('lock', Math.min(LONGEST_WAIT_MS, 1000 * (cursor.turn - queuedAt))), queuedAt };
}
