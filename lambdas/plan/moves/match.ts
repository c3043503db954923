import { childrenOfMoved, ridersOfMoved, rowsOfMoved } from './followers';
import type { Deployed, Inventory, Wanted } from './inventory';
import { type Claims, type Pair, Pairs } from './pairs';
import { Round } from './round';
import { settleByDependencies, settleByHomes, settleByPaths, settleByReferrers } from './twins';

export interface Matched {
  pairs: Pair[];
  /** The new resources that could be one of several records, or that share one with another. */
  twins: Claims;
}

/** The resources that are compared with each other. Any other moves only if it follows one that does. */
export interface Among {
  fresh: (next: Wanted) => boolean;
  gone: (old: Deployed) => boolean;
}

export const ALL: Among = { fresh: () => true, gone: () => true };

/** Adds to the `named` pairs each new resource that can be only one record, until no more can be told. */
export async function match(inventory: Inventory, named: Pair[], among: Among): Promise<Matched> {
  const pairs = new Pairs(inventory, named);
  for (;;) {
    const fresh = pairs.fresh().filter(among.fresh);
    const round = new Round(pairs, fresh, pairs.gone().filter(among.gone));
    const all = await Promise.all(fresh.map(async (next) => ({ next, ...(await round.fitsOf(next)) })));
    const claimsOf = (fits: typeof all): Claims =>
      new Map(fits.filter(({ olds }) => olds.length > 0).map(({ next, olds }) => [next, olds]));
    const twins = claimsOf(all);
    const settles = (claims: Claims): boolean => pairs.settle(claims).length > 0;
    const isFurther =
      settles(twins) ||
      settles(claimsOf(all.filter(({ isExact }) => isExact))) ||
      (twins.size > 0 && (await settleByReferrers(round, twins))) ||
      settles(childrenOfMoved(pairs)) ||
      settles(await ridersOfMoved(round)) ||
      (twins.size > 0 &&
        (settleByDependencies(pairs, twins) || settleByPaths(pairs, twins) || settleByHomes(pairs, twins)));
    if (isFurther) continue;
    const possible = new Pairs(inventory, withFreeDestinations(inventory, [...pairs.moved]));
    return { pairs: [...possible.moved, ...rowsOfMoved(possible)], twins };
  }
}

/** An address holds one record, so a resource can move only to one that is empty, or that another move empties. */
export function withFreeDestinations(inventory: Inventory, pairs: Pair[]): Pair[] {
  const leaving = new Set(pairs.map(([, old]) => old));
  const free = pairs.filter(([next]) => [inventory.deployedAt(next)].every((old) => !old || leaving.has(old)));
  return free.length === pairs.length ? pairs : withFreeDestinations(inventory, free);
}
