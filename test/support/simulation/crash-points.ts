let turns = 0;

/**
 * The calls at which to try the next of a file's `faults`. Every fault at every call takes too long for CI, so there the
 * faults take turns, and each call meets one of them.
 */
export function takingTurns<T>(calls: T[], faults: number): T[] {
  const turn = turns++;
  return calls.filter((_, at) => process.env.EVERY_CRASH_POINT || (at + turn) % faults === 0);
}
