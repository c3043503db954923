import type * as z from 'zod';
import { emptyResult } from '../apply/result';
import type { Services } from '../apply/services';
import { type AcceptedRun, type StackJob, storedResult } from '../apply/stack-job';
import { crashKeys, gaveUp, TRIES_OF_A_TASK } from '../contract/crashes';
import { type Failure, toFailure } from '../contract/errors';
import { jobKeys, type JobRef } from '../contract/jobs';
import type { StackResult } from '../contract/results';
import type { StackCursor } from '../contract/tasks';
import { readCrash } from '../store/crashes';
import { getJson, putFirst } from '../store/objects';
import { resultAfter, RUN_AGAIN, stopped, subjectOf } from './ending';
import type { StartedJob } from './progress';
import { closingEvents } from './release';
import { jobOf } from './stack-task';

// The results that a run writes for jobs that did not write their own. All of it can be done twice.

export interface Run {
  runId: string;
  run: AcceptedRun;
}

/** The input of a job's first task. */
export function firstCursor(
  { runId, run }: Run,
  { stack, pass = 'apply', startedAt }: JobRef & { startedAt?: string },
): StackCursor {
  return { contract: run.contract, runId, stack, pass, startedAt, next: 'lock', waitSeconds: 0, turn: 0 };
}

/** How a job has ended whose execution has. With no result of its own, it gets one with `cause`. */
export async function endingOf(
  services: Services,
  of: Run,
  started: JobRef,
  cause?: Failure,
): Promise<z.infer<typeof storedResult>> {
  const key = jobKeys.result(of.runId, started);
  const job = jobOf(services, firstCursor(of, started), of.run);
  const ending =
    (await getJson(services.runs, key, storedResult)) ??
    (await putFirst(services.runs, key, await cutShort(services, job, cause), storedResult));
  // A stack whose preview fails gets no other pass.
  if (job.pass === 'preview' && ending.result.status !== 'succeeded')
    await endUnapplied(services, of, started.stack, ending.result);
  return ending;
}

export function endCancelled(
  services: Services,
  of: Run,
  stack: number,
  { because, failure }: NonNullable<StartedJob['cancelled']>,
): Promise<void> {
  const job = jobOf(services, firstCursor(of, { stack }), of.run);
  const result = emptyResult(job.stack, {
    status: 'cancelled',
    cancelledBecause: because,
    failures: failure ? [failure] : [],
  });
  return endUnapplied(services, of, stack, result, `Cancelled, because ${because}.`);
}

async function endUnapplied(
  services: Services,
  of: Run,
  stack: number,
  result: StackResult,
  message?: string,
): Promise<void> {
  const job = jobOf(services, firstCursor(of, { stack }), of.run);
  const events = [
    job.event('', 'RUN_STARTED', { command: of.run.command }),
    ...(message === undefined ? [] : [job.event('blocked', 'NOTE', { message })]),
    ...closingEvents(job, result),
  ];
  await Promise.all([job.end(result), job.publish(events)]);
}

/** The job's execution was stopped, or its `release` task kept crashing. */
async function cutShort(services: Services, job: StackJob, cause?: Failure): Promise<z.infer<typeof storedResult>> {
  const note = await readCrash(services.runs, crashKeys.note(job.runId, 'release', job.cursor.stack));
  const crashed =
    note && note.tries >= TRIES_OF_A_TASK && gaveUp(services.settings, 'release', note.failure, RUN_AGAIN);
  const failure = crashed || (cause ?? toFailure(stopped()));
  const result = await resultAfter(services, { ...subjectOf(job), elapsedMs: 0 }, failure);
  // With its execution its lock has gone, so another run may have rewritten the journal, which cannot prove `unchanged`.
  return { result: { ...result, unchanged: job.isPreview || undefined }, endedAt: services.clock.now() };
}
