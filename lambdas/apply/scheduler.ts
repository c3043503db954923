import type { Clock } from '../contract/clock';
import { followersIn, type Graph, remainingPaths } from '../plan/graph';

export interface Waiting {
  resumeAt: number;
  /** When the node began. */
  since: number;
}
/** `held` is a gate that waits for a decision, or for a plan. It is tried again by a later walk. */
export type Outcome = 'done' | 'failed' | 'held' | Waiting;

export interface WalkOptions {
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
  { status: 'finished'; unreached: string[]; held: string[] } | { status: 'paused'; resumeAt: number; held: string[] };

const LANE_WIDTH = 40;
/** A wave sleeps through a wait that ends this soon, if its node began this recently. The machine sleeps for the rest. */
const SHORT_WAIT_MS = 5000;
const YOUNG_WAIT_MS = 60_000;
const LONGEST_POLL_MS = 60_000;

/** Whether the machine, and not the wave, is to sleep through a wait. */
export function isLongWait({ resumeAt, since }: Waiting, now: number): boolean {
  return resumeAt - now > SHORT_WAIT_MS || now - since > YOUNG_WAIT_MS;
}

/**
 * The least time between two polls of an operation of this age, and so the most by which it is seen late. A young one's
 * poll is one call. An older one's is a turn of the machine, of which a run has only so many.
 */
export function pollDelay(ageMs: number): number {
  return Math.min(LONGEST_POLL_MS, ageMs / (ageMs < YOUNG_WAIT_MS ? 30 : 15));
}

/**
 * Starts each node the moment that those before it are done, longest remaining path first. Returns when nothing is
 * left to do, when only long waits are, or at the deadline, and never while a step is running.
 */
export function walk(options: WalkOptions): Promise<Walked> {
  return new Walker(options).run();
}

class Walker {
  private readonly followers: Map<string, string[]>;
  private readonly paths: Map<string, number>;
  /** How many of the nodes before each one are not done yet. */
  private readonly blockers: Map<string, number>;
  private readonly begun = new Set<string>();
  private readonly waiting = new Map<string, Waiting>();
  /** The lane of each node that has a step running. */
  private readonly running = new Map<string, string | undefined>();
  private ready: string[];
  private readonly held: string[] = [];
  private crash?: { error: unknown };
  private wake = new AbortController();

  constructor(private readonly options: WalkOptions) {
    const { graph } = options;
    this.followers = followersIn(graph);
    this.paths = remainingPaths(graph, (node) => options.weightOf(node));
    this.blockers = new Map([...graph].map(([node, after]) => [node, after.length]));
    const recorded = [...graph.keys()].map((node) => [node, options.recorded(node)] as const);
    for (const [node, outcome] of recorded) if (outcome) this.begun.add(node);
    this.ready = [...graph.keys()].filter((node) => this.isReady(node));
    for (const [node, outcome] of recorded) if (outcome) this.note(node, outcome);
  }

  async run(): Promise<Walked> {
    const { clock, deadline } = this.options;
    for (;;) {
      const now = clock.now();
      const mayStart = !this.crash && now < deadline;
      if (this.options.stopping()) this.dropWhatHasNotBegun();
      if (mayStart) this.startWhatIsDue(now);
      const end = this.running.size === 0 ? this.endAt(now, mayStart) : undefined;
      if (end) return end;
      // A wait that is due but has no room starts when a step ends, which wakes this loop.
      const upcoming = mayStart
        ? [...this.waiting.values()].map(({ resumeAt }) => resumeAt).filter((at) => at > now)
        : [];
      this.wake = new AbortController();
      await clock.sleep(Math.min(now + 60_000, ...upcoming) - now, this.wake.signal);
    }
  }

  /** That includes a node that is waiting for its time to begin. */
  private dropWhatHasNotBegun(): void {
    this.ready = [];
    for (const node of this.waiting.keys()) {
      if (this.options.recorded(node)) continue;
      this.waiting.delete(node);
      this.begun.delete(node);
    }
  }

  private startWhatIsDue(now: number): void {
    for (const [node, { resumeAt }] of this.waiting) if (resumeAt <= now) this.start(node);
    const longestFirst = (a: string, b: string): number => (this.paths.get(b) ?? 0) - (this.paths.get(a) ?? 0);
    this.ready = this.ready.sort(longestFirst).filter((node) => !this.start(node));
  }

  /** False if there is no room for it. */
  private start(node: string): boolean {
    const { running, options } = this;
    const lane = options.laneOf(node);
    if (running.size >= options.concurrency) return false;
    if (lane !== undefined && [...running.values()].filter((each) => each === lane).length >= LANE_WIDTH) return false;
    this.begun.add(node);
    this.waiting.delete(node);
    running.set(node, lane);
    void options
      .advance(node)
      .then(
        (outcome) => this.note(node, outcome),
        (error: unknown) => (this.crash ??= { error }),
      )
      .then(() => {
        running.delete(node);
        // Without a reason, each abort would build an error.
        this.wake.abort('a step has ended');
      });
    return true;
  }

  private note(node: string, outcome: Outcome): void {
    if (typeof outcome === 'object') this.waiting.set(node, outcome);
    if (outcome === 'held') this.held.push(node);
    if (outcome !== 'done') return;
    for (const next of this.followers.get(node) ?? []) {
      this.blockers.set(next, (this.blockers.get(next) ?? 0) - 1);
      if (this.isReady(next)) this.ready.push(next);
    }
  }

  private isReady(node: string): boolean {
    return this.blockers.get(node) === 0 && !this.begun.has(node);
  }

  /** With no step running: how the walk ends, or undefined if a short wait is worth sleeping through. */
  private endAt(now: number, mayStart: boolean): Walked | undefined {
    const { crash, ready, held, begun } = this;
    const waits = [...this.waiting.values()];
    if (crash) throw crash.error;
    if (waits.length + ready.length === 0)
      return { status: 'finished', unreached: [...this.blockers.keys()].filter((node) => !begun.has(node)), held };
    if (mayStart && !waits.every((wait) => isLongWait(wait, now))) return undefined;
    return {
      status: 'paused',
      held,
      resumeAt: ready.length > 0 ? now : Math.min(...waits.map(({ resumeAt }) => resumeAt)),
    };
  }
}
