import type { Failure } from '../contract/errors';
import { runKeys } from '../contract/keys';
import type { Objects } from '../store/objects';

export const CANCELLED = { code: 'RUN_CANCELLED', message: 'The scrub was cancelled.' };

export function isCancelled({ failure }: { failure?: Failure }): boolean {
  return failure?.code === CANCELLED.code;
}

/** Whether `cdkwave cancel` has been run for a scrub. */
export class Cancellation {
  /** What the last check found. */
  isSeen = false;

  constructor(
    private readonly runs: Objects,
    private readonly runId: string,
  ) {}

  async check(): Promise<boolean> {
    if (!this.isSeen && (await this.runs.get(runKeys.cancel(this.runId)))) this.isSeen = true;
    return this.isSeen;
  }
}
