import { withCleanUp } from '../apply/postponed-result';
import type { Services } from '../apply/services';
import { StackJob } from '../apply/stack-job';
import { showEnding } from '../approval/announce';
import type { ControlServices } from '../approval/services';
import { crashKeys, gaveUp } from '../contract/crashes';
import { CdkwaveError, type Failure } from '../contract/errors';
import type { RunEvent } from '../contract/events';
import type { StackResult } from '../contract/results';
import type { Ended, StackCursor } from '../contract/tasks';
import { readCrash } from '../store/crashes';
import { FeedReader } from '../store/feed';
import { recordRun } from '../store/history';
import type { Stored } from '../store/objects';
import { expireIfDue } from '../store/old-versions';
import { resultAfter, RUN_AGAIN, subjectOf } from './ending';
import { releaseLocks } from './partner-locks';
import { openJob } from './stack-task';

/** The `release` task: every way through the `stack` machine ends here. */
export async function releaseTask(services: ControlServices, cursor: StackCursor): Promise<Ended> {
  const job = await openJob(services, cursor);
  const result = await release(services, job);
  await Promise.all([job.signal('ended'), showEnding(services, job, result)]);
  return { succeeded: result.status === 'succeeded' || result.status === 'partial' };
}

/** Sees that the job has a result, adds the run to the stack's history, and frees its lock. */
export async function release(services: Services, job: StackJob): Promise<StackResult> {
  const { cursor } = job;
  const history = job.isPreview ? undefined : services.state.objects.get(services.state.keys.history(job.stack));
  const [stored, etag, feed] = await Promise.all([
    job.result(),
    job.isPreview ? undefined : job.lock.held(),
    job.isPreview ? undefined : new FeedReader(services.runs, job.runId, cursor.stack).poll(),
    history,
  ]);
  const result = stored ?? (await resultAfter(services, subjectOf(job), await crash(services, cursor)));
  const whole = job.pass === 'clean-up' ? withCleanUp(await job.result(cursor.stack, 'apply'), result) : result;
  const last = job.pass === 'preview' ? [] : closingEvents(job, whole);
  const earlier = feed?.events.filter(({ id }) => !last.some((event) => event.id === id)) ?? [];
  await Promise.all([
    stored ?? job.end(result),
    job.publish(last),
    etag && remember(services, job, whole, [...earlier, ...last], history),
    etag && expireIfDue(services.state, job.stack, result, history),
  ]);
  await Promise.all([etag && job.lock.release(etag), releaseLocks(job, job.partners)]);
  return result;
}

/** Why the stack has no result: the task that the cursor names kept crashing. */
async function crash({ runs, settings }: Services, { runId, stack, next, turn }: StackCursor): Promise<Failure> {
  // The cursor has one name for both halves of a question, and only the second one ends here.
  const task = next === 'ask' ? 'answer' : next;
  const note = await readCrash(runs, crashKeys.note(runId, task, stack));
  return gaveUp(settings, task, note?.turn === turn ? note.failure : undefined, RUN_AGAIN);
}

export function closingEvents(
  job: StackJob,
  { status, rollback, counts, leftovers, failures, durationMs }: StackResult,
): RunEvent[] {
  const skipped = leftovers.filter(({ kind }) => kind !== 'retained').length;
  const outcome = (good: boolean): string => (good ? 'SUCCEEDED' : 'FAILED');
  const finished = {
    result: outcome(status === 'succeeded'),
    durationMs,
    counts: { ...counts, ...(skipped > 0 && { skipped }) },
    error: failures[0],
  };
  return [
    ...(rollback && rollback !== 'kept'
      ? [job.event('', 'ROLLBACK_FINISHED', { result: outcome(rollback === 'completed') })]
      : []),
    job.event('', 'RUN_FINISHED', finished),
  ];
}

/** A damaged history is left as it is, and must not keep the stack locked. */
async function remember(
  { state, clock }: Services,
  job: StackJob,
  { status, committed }: StackResult,
  events: RunEvent[],
  history: Promise<Stored | undefined> | undefined,
): Promise<void> {
  const [command, startedAt] = [job.command, job.run.startedAt];
  const result = status === 'succeeded' ? 'SUCCEEDED' : 'FAILED';
  const run = {
    runId: job.runId,
    command,
    startedAt,
    finishedAt: new Date(clock.now()).toISOString(),
    result,
    committed,
  };
  await recordRun(state, job.stack, run, events, history).catch((error: unknown) => {
    if (!(error instanceof CdkwaveError)) throw error;
    const message = `This run is missing from the stack's history. ${error.message}`;
    return job.publish([job.event('history', 'WARNING', { message })]);
  });
}
