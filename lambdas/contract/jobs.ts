import * as z from 'zod';
import { approvalKeys, runKeys } from './keys';

// A run takes each stack from `lock` to `release` once for every pass that the stack needs. Each time is a job.

/** `preview` is the look ahead of `--ask-once`. `clean-up` is a producer's last pass, once its readers have moved on. */
export const pass = z.enum(['preview', 'apply', 'clean-up']);
export type Pass = z.infer<typeof pass>;

export interface JobRef {
  /** The stack's place in its run. */
  stack: number;
  /** By default, `apply`. */
  pass?: Pass;
}

/** Unique in its run: `3`, `3-preview` or `3-clean-up`. */
export function jobName({ stack, pass = 'apply' }: JobRef): string {
  return pass === 'apply' ? `${stack}` : `${stack}-${pass}`;
}

/** The name of the job's `stack` execution, if it gets one. */
export function executionName(runId: string, job: JobRef): string {
  return `${runId}-${jobName(job)}`;
}

const ofPass = (key: string, job: JobRef): string => key.replace(/\d+\.json$/, `${jobName(job)}.json`);

/** Keys in the runs bucket. */
export const jobKeys = {
  plan: (runId: string, job: JobRef): string => ofPass(runKeys.plan(runId, job.stack), job),
  result: (runId: string, job: JobRef): string => ofPass(runKeys.stackResult(runId, job.stack), job),
  results: (runId: string): string => runKeys.stackResult(runId, 0).replace(/[^/]+$/, ''),
  /** The jobs that the dispatcher has started, and how they stand. */
  progress: (runId: string): string => `runs/${runId}/progress.json`,
  /** What `stack` executions have told the dispatcher. A key says it all, so one listing reads them. */
  signals: (runId: string): string => `runs/${runId}/signals/`,
  /** The task token on which the run waits. It only wakes the dispatcher, which believes nothing but the bucket. */
  alarm: (runId: string): string => approvalKeys.token({ runId, question: 'run' }),
  /** What became of a stage's one question. */
  answer: (runId: string, stage: number): string => `runs/${runId}/answers/${stage}.json`,
};
