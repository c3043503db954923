import { jobKeys, jobName, type JobRef } from '../contract/jobs';
import type { Objects } from './objects';

// How a `stack` execution tells the dispatcher that something has happened. It writes its signal and then reads the
// run's token. The run stores its token and then looks for signals, so one of the two always sees the other.

/** A job that is `asking` waits for a decision. Then it is `working` again, or `ready` to once it has a place. */
export type Signal = 'committed' | 'asking' | 'ready' | 'working' | 'ended';

export async function signal(
  { runs, wake }: { runs: Objects; wake?: (token: string) => Promise<void> },
  job: JobRef & { runId: string; turn: number },
  news: Signal,
): Promise<void> {
  await runs.put(`${jobKeys.signals(job.runId)}${jobName(job)}.${job.turn}.${news}.json`, '{}');
  const token = await runs.get(jobKeys.alarm(job.runId));
  if (token) await wake?.(token.body);
}

/** Every signal of the run, oldest first within each job. `job` is a job's name. */
export async function signalsOf(runs: Objects, runId: string): Promise<{ job: string; turn: number; news: string }[]> {
  const folder = jobKeys.signals(runId);
  return (await runs.list(folder))
    .map((key) => key.slice(folder.length).split('.'))
    .sort(([, a], [, b]) => Number(a) - Number(b))
    .map(([job = '', turn, news = '']) => ({ job, turn: Number(turn), news }));
}

/** Has the next signal send this token. */
export async function setAlarm(runs: Objects, runId: string, token: string): Promise<void> {
  await runs.put(jobKeys.alarm(runId), token);
}
