import { type CrashNote, crashNote } from '../contract/crashes';
import type { Failure } from '../contract/errors';
import { getJson, type Objects } from './objects';

// Neither function throws. They serve runs in which something is already broken, and that may be this very bucket.

export function readCrash(runs: Objects, key: string): Promise<CrashNote | undefined> {
  return getJson(runs, key, crashNote).catch(() => undefined);
}

export async function noteCrash(runs: Objects, key: string, failure: Failure, turn?: number): Promise<void> {
  const earlier = await readCrash(runs, key);
  const note: CrashNote = { failure, turn, tries: earlier && earlier.turn === turn ? earlier.tries + 1 : 1 };
  await runs.put(key, JSON.stringify(note)).catch(() => undefined);
}
