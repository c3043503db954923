import type { RunEvent } from '../contract/events';
import { FeedReader } from '../store/feed';
import type { EarlierEvents } from './role-changes';
import type { Services } from './services';
import type { StackJob } from './stack-job';

/** Reads, when first asked, the events of the stacks that had to end before this one began. */
export function earlierEventsOf({ runs, execution }: Services, { run, cursor, runId }: StackJob): EarlierEvents {
  const earlier = new Set(run.after[cursor.stack]);
  for (const stack of earlier) for (const before of run.after[stack] ?? []) earlier.add(before);
  const read = async (stack: number): Promise<RunEvent[]> => (await new FeedReader(runs, runId, stack).poll()).events;

  let reading: Promise<RunEvent[][]> | undefined;
  return async (since) => {
    if (Date.parse(execution.StartTime) <= since) return [];
    // They only tell whether to be patient, which is no reason to fail an operation.
    reading ??= Promise.all([...earlier].map((stack) => read(stack).catch(() => [])));
    return (await reading).flat();
  };
}
