import { groupBy } from '../../contract/groups';
import { NESTED_STACK, scopeOf } from '../../contract/address';
import { nameOf, type Place } from '../../contract/moves';
import { isCustomResource, renewalOf, seatOf } from '../../providers/catalog';
import { lineageOf } from './constructs';
import { expected, NOTHING } from './expected';
import type { Deployed, Item, Wanted } from './inventory';
import { type Claims, mayFollow, type Pair, type Pairs } from './pairs';
import type { Round } from './round';

// What moves because something else does, though its own properties may have changed.

/** The children of a construct whose own resource has moved, such as a bucket's policy, by their paths inside it. */
export function childrenOfMoved(pairs: Pairs): Claims {
  const renames = new Map([...pairs.moved].map(([next, old]) => [next.construct, old.construct]));
  const claims = underRenamed(pairs.fresh(), pairs.gone(), renames);
  return new Map([...claims].map(([next, olds]) => [next, olds.filter((old) => mayFollow(next, old))]));
}

/** For each resource in a renamed construct, the records of its type that had its place there. `renames` gives old paths. */
export function underRenamed(fresh: Wanted[], gone: Deployed[], renames: Map<string, string>): Claims {
  const byPath = groupBy(gone, ({ type, construct }) => `${type} ${construct}`);
  return new Map(
    fresh.flatMap((next) => {
      const renamed = lineageOf(next.construct).find((construct) => renames.has(construct));
      if (renamed === undefined) return [];
      const olds = byPath.get(`${next.type} ${renames.get(renamed)}${next.construct.slice(renamed.length)}`);
      return olds ? [[next, olds.filter((old) => nameOf(old) !== nameOf(next))]] : [];
    }),
  );
}

/**
 * What sits on a moved resource and cannot be made again beside its predecessor: a policy, a version, or a custom
 * resource, whose handler would clear up the resource that lives on.
 */
export async function ridersOfMoved(round: Round): Promise<Claims> {
  const { pairs } = round;
  const gone = groupBy(pairs.gone(), ({ type }) => type);
  const claims: Claims = new Map();
  for (const next of pairs.fresh().filter(({ type, view }) => gone.has(type) && !view.isBroken)) {
    const isVersion = renewalOf(next.type) === 'with a change';
    const seat = seatOf(next.type);
    if (!isVersion && !seat && !isCustomResource(next.type)) continue;
    const isCompared = (property: string): boolean => seat?.includes(property) ?? property !== 'ServiceToken';
    const read = await readBy(pairs, next, isCompared);
    if (!read.every((each) => pairs.recordOf(each))) continue;
    if (!(isVersion ? await areMerelyMoved(round, read) : read.some((each) => pairs.moved.has(each)))) continue;
    const pattern = round.names.loosened(next, await round.patternOf(next));
    const olds = (gone.get(next.type) ?? []).filter((old) => nameOf(old) !== nameOf(next));
    claims.set(
      next,
      olds.filter((old) => round.isAlike(pattern, old, isCompared)),
    );
  }
  return claims;
}

/** Whether a version's subject is unchanged, and a move of it or of something that it reads explains the new logical id. */
async function areMerelyMoved(round: Round, subjects: Wanted[]): Promise<boolean> {
  const { pairs } = round;
  for (const subject of subjects) {
    const old = pairs.recordOf(subject);
    const read = await readBy(pairs, subject, () => true);
    if (!old || ![subject, ...read].some((each) => pairs.moved.has(each))) return false;
    if (!round.isAlike(await round.patternOf(subject), old, (property) => property !== 'Tags')) return false;
  }
  return subjects.length > 0;
}

async function readBy(
  { inventory }: Pairs,
  { view, resource }: Wanted,
  isCompared: (property: string) => boolean,
): Promise<Wanted[]> {
  const read = new Set<Wanted>();
  const values = Object.entries(resource.properties).flatMap(([name, value]) => (isCompared(name) ? [value] : []));
  await expected(inventory, view, values, async (next) => (read.add(next), NOTHING));
  return [...read];
}

/** A nested stack's row moves when all that it holds moves to one new nested stack. */
export function rowsOfMoved(pairs: Pairs): Pair[] {
  const { inventory } = pairs;
  const rowAround = ({ stack, address }: Place): Place => ({ stack, address: scopeOf(address) });
  const destinations = new Map<Item, Wanted>([...pairs.moved].map(([next, old]) => [old, next]));
  const held = groupBy(inventory.deployed.values(), (old) => nameOf(rowAround(old)));
  const innermostFirst = [...inventory.deployed.values()]
    .filter((old) => old.type === NESTED_STACK && !inventory.wantedAt(old))
    .sort((a, b) => b.address.split('~').length - a.address.split('~').length);
  const rows = new Map<Wanted, Deployed>();
  for (const row of innermostFirst) {
    const [next, ...others] = (held.get(nameOf(row)) ?? []).map((old) => {
      const destination = destinations.get(old);
      return destination && inventory.wantedAt(rowAround(destination));
    });
    if (!next || others.some((other) => other !== next) || inventory.deployedAt(next) || rows.has(next)) continue;
    rows.set(next, row);
    destinations.set(row, next);
  }
  return [...rows];
}
