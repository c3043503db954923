import type { Clock } from '../contract/clock';
import { CdkwaveError } from '../contract/errors';
import type { RunEvent } from '../contract/events';
import type { Journal } from './journal';
import type { WorkingState } from './working-state';

const BEAT_MS = 400;
const BEATS_PER_CHECK = 5;

export interface HeartbeatOptions {
  clock: Clock;
  journal: Journal;
  working: WorkingState;
  publish(events: RunEvent[]): Promise<void>;
  checkCancel?(): Promise<void>;
}

/** What a wave does beside its work: it stores the journal, publishes events, and looks for a cancellation. */
export class Heartbeat {
  constructor(private readonly options: HeartbeatOptions) {}

  /** Beats for as long as `work` runs. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    const stop = new AbortController();
    const beating = this.beat(stop.signal);
    try {
      return await work();
    } catch (error) {
      // Such an error ends the run, whose result is then read from the stored journal.
      if (error instanceof CdkwaveError) await Promise.all([this.options.journal.flush(), this.publish()]);
      throw error;
    } finally {
      stop.abort();
      await beating;
    }
  }

  /** Ends a wave that leaves the journal open. */
  async signOff(): Promise<void> {
    await this.publish();
    await this.options.journal.signOff();
  }

  async publish(): Promise<void> {
    const { journal, working } = this.options;
    const upTo = working.events.length;
    await this.options.publish(working.events.slice(journal.published, upTo));
    journal.published = upTo;
  }

  private async beat(stopped: AbortSignal): Promise<void> {
    const { clock, journal } = this.options;
    for (let beats = 1; ; beats++) {
      await clock.sleep(BEAT_MS, stopped);
      if (stopped.aborted || journal.broken) return;
      // A failure here is met again: the journal stays broken, and the other two are tried on the next beat.
      await Promise.allSettled([
        // An entry that has only just come is likely to be stored by a write that is made anyway.
        clock.now() - journal.unstoredSince >= BEAT_MS && journal.flush(),
        this.publish(),
        beats % BEATS_PER_CHECK === 0 && this.options.checkCancel?.(),
      ]);
    }
  }
}
