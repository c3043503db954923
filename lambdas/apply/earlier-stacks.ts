import type { RunEvent } from '../contract/events';
import type { EarlierEvents } from './role-changes';
import type { StackJob } from './stack-job';

/** Reads, when first asked, the events of the stacks that had to commit before this one began. */
export function earlierEventsOf(job: StackJob): EarlierEvents {
  const { run, cursor } = job;
  const earlier = new Set(run.after[cursor.stack]);
  for (const stack of earlier) for (const before of run.after[stack] ?? []) earlier.add(before);

  let reading: Promise<RunEvent[][]> | undefined;
  return async (since) => {
    if (job.startedAt <= since) return [];
    // They only tell whether to be patient, which is no reason to fail an operation.
    reading ??= Promise.all([...earlier].map((stack) => job.events(stack).catch(() => [])));
    return (await reading).flat();
  };
}
