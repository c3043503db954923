import { TooLarge } from './budget';

export const MAX_LOOKUPS = 5000;

type Outcome = { value: unknown } | { error: unknown };

/**
 * Lets synchronous code use asynchronous lookups. A pass over the templates starts every lookup that it meets and goes
 * on without the answers; once they are in, the pass is run again. So all that can run together do, and each runs once.
 */
export class LookupCache {
  private readonly outcomes = new Map<string, Outcome>();
  private readonly running = new Map<string, Promise<void>>();
  private started = 0;

  /** The answer, or `undefined` while it is out. Throws what the lookup threw. */
  get<T>(question: unknown[], lookup: () => Promise<T>): T | undefined {
    const key = JSON.stringify(question);
    const outcome = this.outcomes.get(key);
    if (outcome && 'error' in outcome) throw outcome.error;
    if (!outcome && !this.running.has(key)) {
      if (++this.started > MAX_LOOKUPS)
        throw new TooLarge(`templates look up more than ${MAX_LOOKUPS} values. Read fewer, or split the stack`);
      this.running.set(key, this.run(key, lookup));
    }
    return outcome?.value as T | undefined;
  }

  /** Repeats `pass` until it has had every answer that it asked for, and its result is final in other ways too. */
  async settle<T>(pass: () => T, isFinal: (result: T) => boolean): Promise<T> {
    for (;;) {
      const result = pass();
      if (isFinal(result) && this.running.size === 0) return result;
      await Promise.all(this.running.values());
      this.running.clear();
    }
  }

  private async run(key: string, lookup: () => Promise<unknown>): Promise<void> {
    const outcome = await Promise.resolve()
      .then(lookup)
      .then(
        (value) => ({ value }),
        (error: unknown) => ({ error }),
      );
    this.outcomes.set(key, outcome);
  }
}
