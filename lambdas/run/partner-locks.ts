import type { StackJob } from '../apply/stack-job';
import { topLevelOf } from '../contract/address';
import type { Changes } from '../contract/changes';
import type { Lock, StackLock } from '../store/lock';

// A job that moves resources between stacks holds the locks of those stacks as well as its own.

/** A lock that is in a job's way. */
export interface Blocked {
  stack: string;
  holder: Lock;
}

/** The other stacks that these changes move resources to or from. */
export function partnersIn({ stack }: StackJob, { moves = [] }: Changes): string[] {
  const names = moves.flatMap(({ from, to }) => [topLevelOf(from.stack), topLevelOf(to.stack)]);
  return [...new Set(names)].filter((name) => name !== stack.name);
}

/**
 * Takes a job's locks in the order of their stacks' names, or gives the one that is in its way. It never waits while it
 * holds a later one, so no two jobs can wait for each other.
 */
export async function takeInOrder(
  job: StackJob,
  take: (lock: StackLock) => Promise<Lock | undefined>,
): Promise<Blocked | undefined> {
  const names = [job.stack.name, ...job.partners].sort();
  for (const [place, stack] of names.entries()) {
    const holder = await take(job.lockOf({ ...job.stack, name: stack }));
    if (!holder) continue;
    await releaseLocks(job, names.slice(place + 1));
    return { stack, holder };
  }
  return undefined;
}

/** Frees those of these stacks' locks that the job holds. */
export async function releaseLocks(job: StackJob, names: string[]): Promise<void> {
  const releasing = names.map(async (name) => {
    const lock = job.lockOf({ ...job.stack, name });
    const etag = await lock.held();
    if (etag) await lock.release(etag);
  });
  await Promise.all(releasing);
}
