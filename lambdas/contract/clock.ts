import { setTimeout } from 'node:timers/promises';

/** Time, as something that a test can replace. */
export interface Clock {
  now(): number;
  /** Returns early, and without an error, when `signal` is aborted. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) => setTimeout(Math.max(0, ms), undefined, { signal }).catch(() => undefined),
};
