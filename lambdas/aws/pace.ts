import type { Clock } from '../contract/clock';

const FIRST_GAP_MS = 50;
const LONGEST_GAP_MS = 5000;

/** Spaces a service's reads, or its writes. There is no gap until it throttles, and the gap closes again as calls succeed. */
export class Pace {
  private gapMs = 0;
  private lastStart = 0;
  private slowedAt = -Infinity;
  private successes = 0;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly clock: Clock) {}

  /** Waits for this call's turn, and returns the time at which it came. */
  turn(): Promise<number> {
    const mine = this.queue.then(async () => {
      const wait = this.lastStart + this.gapMs - this.clock.now();
      if (wait > 0) await this.clock.sleep(wait);
      this.lastStart = this.clock.now();
      return this.lastStart;
    });
    this.queue = mine;
    return mine;
  }

  succeeded(): void {
    this.successes++;
    this.gapMs = this.gapMs < 5 ? 0 : this.gapMs * 0.97;
  }

  /** Calls that were already on their way at the last slowdown say nothing about the new pace. */
  throttled(startedAt: number): void {
    if (startedAt <= this.slowedAt) return;
    this.slowedAt = this.clock.now();
    // If calls have got through since the last slowdown, this pace is close to the limit.
    const factor = this.successes > 0 ? 1.15 : 1.5;
    this.successes = 0;
    this.gapMs = Math.min(LONGEST_GAP_MS, Math.max(FIRST_GAP_MS, this.gapMs * factor));
  }
}
