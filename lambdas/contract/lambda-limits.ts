/** What the largest functions get where the account allows it. Memory buys processor time, and this is one whole core. */
export const FULL_MEMORY_MB = 1769;
export const LEAST_MEMORY_MB = 512;

const MOST_STACKS_AT_ONCE = 10;
/** A stack's wave holds one invocation for minutes, and the handler of a custom resource that it calls needs another. */
const PER_STACK = 2;
/** For a decision from the CLI or from Slack, and for the small tasks of the machines. */
const KEPT_FREE = 2;

/** From this concurrency on, the control plane is not held back. It is what Lambda leaves unreserved in a grown account. */
export const FULL_CONCURRENCY = 100;

/** How many of a run's stacks go side by side, in an account that allows this many invocations at once. */
export function stacksAtOnce(concurrency = FULL_CONCURRENCY): number {
  return Math.max(1, Math.min(MOST_STACKS_AT_ONCE, Math.floor((concurrency - KEPT_FREE) / PER_STACK)));
}
