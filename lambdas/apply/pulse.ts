import type { Clock } from '../contract/clock';
import type { RunEvent } from '../contract/events';
import type { Journal } from './journal';
import type { Ledger } from './ledger';

const BEAT_MS = 400;
const BEATS_PER_LOOK = 5;

export interface PulseOptions {
  clock: Clock;
  journal: Journal;
  ledger: Ledger;
  publish(events: RunEvent[]): Promise<void>;
  /** Looks for a cancellation. */
  look(): Promise<void>;
}

/** What a wave does beside its work: stores results that no intent has carried along, and tells the feed. */
export class Pulse {
  private readonly stopped = new AbortController();
  private readonly beating: Promise<void>;

  constructor(private readonly options: PulseOptions) {
    this.beating = this.beat();
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    await this.beating;
  }

  async publish(): Promise<void> {
    const { journal, ledger } = this.options;
    const upTo = ledger.events.length;
    await this.options.publish(ledger.events.slice(journal.published, upTo));
    journal.published = upTo;
  }

  private async beat(): Promise<void> {
    const { clock, journal } = this.options;
    for (let beats = 1; ; beats++) {
      await clock.sleep(BEAT_MS, this.stopped.signal);
      if (this.stopped.signal.aborted || journal.broken) return;
      // A failure here is met again: the journal stays broken, and the other two are tried on the next beat.
      await Promise.allSettled([journal.flush(), this.publish(), beats % BEATS_PER_LOOK === 0 && this.options.look()]);
    }
  }
}
