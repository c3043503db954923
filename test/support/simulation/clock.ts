import { setImmediate } from 'node:timers/promises';
import type { Clock } from '../../../lambdas/contract/clock';

/** Time that passes only when everything is waiting for it, so that hours take no time and every run is the same. */
export class VirtualClock implements Clock {
  private time = Date.parse('2027-01-01T00:00:00Z');
  private timers: { at: number; wake: () => void }[] = [];

  now() {
    return this.time;
  }

  sleep(ms: number, signal?: AbortSignal) {
    return new Promise<void>((wake) => {
      if (signal?.aborted) return wake();
      const abort = () => ((this.timers = this.timers.filter((each) => each !== timer)), wake());
      const timer = {
        at: this.time + Math.max(0, ms),
        wake: () => (signal?.removeEventListener('abort', abort), wake()),
      };
      this.timers.push(timer);
      signal?.addEventListener('abort', abort, { once: true });
    });
  }

  /** Lets time pass until `work` has ended. */
  async until<T>(work: Promise<T>): Promise<T> {
    let ended = false;
    const giveUpAt = this.time + 30 * 86_400_000;
    const watched = work.finally(() => (ended = true));
    watched.catch(() => undefined);
    for (await setImmediate(); !ended; await setImmediate()) {
      if (this.timers.length === 0) throw new Error('Everything is waiting, and not for time.');
      this.time = Math.min(...this.timers.map(({ at }) => at));
      if (this.time > giveUpAt) throw new Error('It is still going after 30 days.');
      const due = this.timers.filter(({ at }) => at <= this.time);
      this.timers = this.timers.filter(({ at }) => at > this.time);
      for (const { wake } of due) wake();
    }
    return watched;
  }
}
