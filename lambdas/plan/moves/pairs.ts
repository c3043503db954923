import { groupBy } from '../../contract/groups';
import { scopeOf } from '../../contract/address';
import { nameOf } from '../../contract/moves';
import { sentProperties } from '../../secrets/heal';
import { renewalOf } from '../../providers/catalog';
import { saltOf, withoutSalt } from './constructs';
import { type Deployed, idOf, type Inventory, type Wanted } from './inventory';
import { type Leaves, leavesOf } from './patterns';

export type Pair = [next: Wanted, old: Deployed];

/** For some of the app's resources, the records that each could be. */
export type Claims = Map<Wanted, Deployed[]>;

/** Which record each new resource of the app is, as far as that has been settled. */
export class Pairs {
  readonly moved = new Map<Wanted, Deployed>();
  private readonly taken = new Set<Deployed>();
  private readonly leaves = new Map<Deployed, Leaves>();

  constructor(
    readonly inventory: Inventory,
    pairs: Iterable<Pair>,
  ) {
    for (const pair of pairs) this.add(...pair);
  }

  add(next: Wanted, old: Deployed): void {
    this.moved.set(next, old);
    this.taken.add(old);
  }

  /** Pairs each resource that claims one record, which no other claims. Returns those resources. */
  settle(claims: Claims): Wanted[] {
    const counts = new Map<Deployed, number>();
    // Twins share one list, which may be long.
    for (const [olds, sharers] of groupBy(claims.values(), (each) => each))
      for (const old of olds) counts.set(old, (counts.get(old) ?? 0) + sharers.length);
    return [...claims].flatMap(([next, [old, other]]) => {
      if (!old || other || counts.get(old) !== 1 || this.taken.has(old)) return [];
      this.add(next, old);
      return [next];
    });
  }

  /** The record that a resource of the app has: the one that moves to it, or the one that stays at its address. */
  recordOf(next: Wanted): Deployed | undefined {
    return this.moved.get(next) ?? (this.inventory.fresh.has(next) ? undefined : this.stayingAt(next));
  }

  stayingAt(next: Wanted): Deployed | undefined {
    const old = this.inventory.deployedAt(next);
    return old && !this.taken.has(old) ? old : undefined;
  }

  fresh(): Wanted[] {
    return [...this.inventory.fresh].filter((next) => !this.moved.has(next));
  }

  gone(): Deployed[] {
    return [...this.inventory.gone].filter((old) => !this.taken.has(old));
  }

  leavesOf(old: Deployed): Leaves {
    const leaves = this.leaves.get(old) ?? leavesOf(sentProperties(old.record), this.inventory.known.sealer);
    this.leaves.set(old, leaves);
    return leaves;
  }
}

/** Whether the CDK has given a resource another logical id in order to have it made anew, or it is merely replaced. */
export function isRenewal(next: Wanted, old: Deployed): boolean {
  if (nameOf(next) === nameOf(old)) return true;
  if (saltOf(idOf(next)) === saltOf(idOf(old))) return false;
  const isBeside = next.stack === old.stack && scopeOf(next.address) === scopeOf(old.address);
  return isBeside && (next.construct === old.construct || withoutSalt(idOf(next)) === withoutSalt(idOf(old)));
}

/** Whether a resource may move with the construct around it, whatever its properties are. */
export function mayFollow(next: Wanted, old: Deployed): boolean {
  return renewalOf(next.type) === undefined && saltOf(idOf(next)) === saltOf(idOf(old));
}
