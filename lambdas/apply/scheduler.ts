import type { Clock } from '../contract/clock';
import { followersIn, type Graph, remainingPaths } from '../plan/graph';

export interface Waiting {
  resumeAt: number;
  /** When the node began. */
  since: number;
}
/** `held` is a gate that waits for a decision. It is tried again by a later walk. */
export type Outcome = 'done' | 'failed' | 'held' | Waiting;

export interface Walk {
  graph: Graph;
  clock: Clock;
  concurrency: number;
  /** No step starts after this. */
  deadline: number;
  /** Where a node stands from earlier waves, or undefined if it has not begun. */
  recorded(node: string): Outcome | undefined;
  /** Takes a node as far as it goes without waiting. */
  advance(node: string): Promise<Outcome>;
  weightOf(node: string): number;
  /** Nodes of one lane share a part of the concurrency, so that a throttled service cannot take all of it. */
  laneOf(node: string): string | undefined;
  /** Once true, nothing begins, and what has begun is finished. */
  stopping(): boolean;
}

/** `unreached` are the nodes that never began, because of a failure or a `held` gate before them, or a stop. */
export type Walked =
  { status: 'finished'; unreached: string[]; held?: string } | { status: 'paused'; resumeAt: number };

const LANE_WIDTH = 40;
/** A wave sleeps through a wait that is both this short and this young. The machine takes over the others. */
const SHORT_WAIT_MS = 5000;
const YOUNG_WAIT_MS = 10_000;

/**
 * Starts each node the moment that those before it are done, longest remaining path first. Returns when nothing is
 * left to do, when only long waits are, or at the deadline, and never while a step is running.
 */
export async function walk(options: Walk): Promise<Walked> {
  const { graph, clock } = options;
  const followers = followersIn(graph);
  const paths = remainingPaths(graph, (node) => options.weightOf(node));
  const blockers = new Map([...graph].map(([node, after]) => [node, after.length]));
  const begun = new Set<string>();
  const waiting = new Map<string, Waiting>();
  const running = new Map<string, string | undefined>();
  let ready: string[] = [];
  let held: string | undefined;
  let crash: { error: unknown } | undefined;
  let wake = new AbortController();

  const settle = (node: string, outcome: Outcome): void => {
    if (typeof outcome === 'object') waiting.set(node, outcome);
    if (outcome === 'held') held ??= node;
    if (outcome !== 'done') return;
    for (const next of followers.get(node) ?? []) {
      blockers.set(next, (blockers.get(next) ?? 0) - 1);
      if (blockers.get(next) === 0 && !begun.has(next)) ready.push(next);
    }
  };
  const start = (node: string): boolean => {
    const lane = options.laneOf(node);
    if (running.size >= options.concurrency) return false;
    if (lane !== undefined && [...running.values()].filter((each) => each === lane).length >= LANE_WIDTH) return false;
    begun.add(node);
    waiting.delete(node);
    running.set(node, lane);
    void options
      .advance(node)
      .then(
        (outcome) => settle(node, outcome),
        (error: unknown) => (crash ??= { error }),
      )
      .then(() => {
        running.delete(node);
        wake.abort();
      });
    return true;
  };

  const recorded = [...graph.keys()].map((node) => [node, options.recorded(node)] as const);
  for (const [node, outcome] of recorded) if (outcome) begun.add(node);
  ready = [...blockers].filter(([node, count]) => count === 0 && !begun.has(node)).map(([node]) => node);
  for (const [node, outcome] of recorded) if (outcome) settle(node, outcome);

  for (;;) {
    const now = clock.now();
    const mayStart = !crash && now < options.deadline;
    if (options.stopping()) ready = [];
    if (mayStart) {
      for (const [node, { resumeAt }] of waiting) if (resumeAt <= now) start(node);
      ready = ready.sort((a, b) => (paths.get(b) ?? 0) - (paths.get(a) ?? 0)).filter((node) => !start(node));
    }
    const waits = [...waiting.values()];
    if (running.size === 0) {
      if (crash) throw crash.error;
      if (waits.length + ready.length === 0) {
        return { status: 'finished', unreached: [...graph.keys()].filter((node) => !begun.has(node)), held };
      }
      const isLong = ({ resumeAt, since }: Waiting): boolean =>
        resumeAt - now > SHORT_WAIT_MS || now - since > YOUNG_WAIT_MS;
      if (!mayStart || waits.every(isLong)) {
        return {
          status: 'paused',
          resumeAt: ready.length > 0 ? now : Math.min(...waits.map(({ resumeAt }) => resumeAt)),
        };
      }
    }
    // A wait that is due but has no room starts when a step ends, which wakes this loop.
    const upcoming = mayStart ? waits.map(({ resumeAt }) => resumeAt).filter((at) => at > now) : [];
    wake = new AbortController();
    await clock.sleep(Math.min(now + 60_000, ...upcoming) - now, wake.signal);
  }
}
