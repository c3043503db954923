import type { Needle } from '../known';
import { nameOf } from '../services';

/** A plaintext in a file that is kept beside a stack's records. */
export interface Leak {
  bucket: 'state' | 'runs';
  key: string;
  /** The earlier S3 versions that hold it. Absent when the current one does. */
  versions?: string[];
  found: Needle[];
  /**
   * - `mask`, `delete`: any real run does that. Nothing is ever restored or deployed from such a file.
   * - `purge`: it is history that someone may want back, so only `--purge-history` deletes it.
   * - `wait`: scrub must leave it, and `why` says until when.
   */
  remedy: 'mask' | 'delete' | 'purge' | 'wait';
  why?: string;
}

/** The batch has to end before its Lambda does. */
export class OutOfTime extends Error {
  override readonly name = 'OutOfTime';
}

/** Why a stack's kept files were not all read, with the remedy. */
export function whyUnread(error: unknown): string {
  return error instanceof OutOfTime
    ? 'There were too many to read in one run. Scrub this stack by itself.'
    : `One of them could not be read (${nameOf(error)}). Remove the cause, then scrub again.`;
}

/** What the searches of one stack's kept files share. */
export interface Search {
  /** The secrets that a file holds. Throws `OutOfTime`. */
  find(body: string | undefined): Needle[];
}
