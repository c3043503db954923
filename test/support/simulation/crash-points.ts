let turns = 0;

/** How many of the calls that are a fault's turn CI tries it at. */
const MOST_TRIES = 6;

/**
 * The calls at which to try the next of a file's `faults`. Every fault at every call takes too long for CI, so there the
 * faults take turns, and each is tried at a few calls that are spread over the run. `SEED` chooses others.
 */
export function takingTurns<T>(calls: T[], faults: number): T[] {
  if (process.env.EVERY_CRASH_POINT) return calls;
  const turn = turns++ + Number(process.env.SEED ?? 0);
  const own = calls.filter((_, at) => (at + turn) % faults === 0);
  const stride = Math.ceil(own.length / MOST_TRIES);
  return own.filter((_, nth) => (nth + Math.floor(turn / faults)) % stride === 0);
}
