import { type Json, valueAt } from '../../contract/json';
import { type Context, type Pending, pending } from '../provider';

/** Release 0.1 stored a count of tries, which were at least this far apart. */
const MS_PER_STORED_TRY = 2000;

/**
 * How long a step has been waiting for one thing. The time at which it began is kept in the checkpoint, so the wait
 * lasts as long however often the engine polls, and whichever Lambda does. Without a checkpoint it begins now.
 */
export class Patience {
  /** What a step returns, alone or inside a larger checkpoint, so that this wait goes on. */
  readonly checkpoint: { since: number };

  constructor(
    private readonly now: Context['now'],
    checkpoint: Json | undefined,
  ) {
    const since = valueAt(checkpoint, ['since']);
    const tries = typeof checkpoint === 'number' ? checkpoint : 0;
    this.checkpoint = { since: typeof since === 'number' ? since : now() - tries * MS_PER_STORED_TRY };
  }

  hasWaited(ms: number): boolean {
    return this.now() - this.checkpoint.since >= ms;
  }

  /** Asks to be called again, with the time still running. */
  wait(reason: string, delayMs: number): Pending {
    return pending(reason, delayMs, this.checkpoint);
  }
}
