import { addressIn, scopeOf } from '../../contract/address';
import { groupBy } from '../../contract/groups';
import { type Json, own } from '../../contract/json';
import { nameOf, type Place } from '../../contract/moves';
import { outputsOf } from '../../contract/state';
import { expected, type Substitute } from './expected';
import { underRenamed } from './followers';
import type { Deployed, Inventory, Item, StackView, Wanted } from './inventory';
import type { Claims, Pairs } from './pairs';
import { hasHole, type Leaves, leavesOf, leavesUnder } from './patterns';
import type { Round } from './round';

// Twins are resources with equal properties. Each function here settles those that something else tells apart, and says
// whether there were any. `twins` has the records that each could be.

/** Something of the app that may read a twin, with the values that it has in state. */
interface Referrer {
  view: StackView;
  expression: Json;
  recorded: Leaves;
}

/** A resource or an output that reads a twin has the old one's value in the same place. */
export async function settleByReferrers(round: Round, twins: Claims): Promise<boolean> {
  const { pairs } = round;
  const referrerOf = (next: Wanted): Referrer[] => {
    const old = pairs.recordOf(next);
    return old ? [{ view: next.view, expression: next.resource.properties, recorded: pairs.leavesOf(old) }] : [];
  };
  const before = pairs.moved.size;
  let referrers = [...[...pairs.inventory.wanted.values()].flatMap(referrerOf), ...outputsIn(pairs.inventory)];
  while (referrers.length > 0) {
    const claims: Claims = new Map();
    for (const referrer of referrers.filter(({ view }) => !view.isBroken)) {
      for (const [next, olds] of await twinsReadBy(round, twins, referrer))
        claims.set(next, claims.get(next)?.filter((old) => olds.includes(old)) ?? olds);
    }
    referrers = pairs.settle(claims).flatMap(referrerOf);
  }
  return pairs.moved.size > before;
}

function outputsIn({ views, known }: Inventory): Referrer[] {
  return views.flatMap((view) =>
    Object.entries(view.compiled.scopes).flatMap(([scope, { outputs }]) => {
      const facts = view.state.facts.get(scope);
      const recorded = facts && outputsOf(facts);
      return Object.entries(outputs).map(([name, { value }]) => ({
        view,
        expression: value,
        recorded: leavesOf(own(recorded, name) ?? null, known.sealer),
      }));
    }),
  );
}

async function twinsReadBy(
  round: Round,
  twins: Claims,
  { view, expression, recorded }: Referrer,
): Promise<[Wanted, Deployed[]][]> {
  const { pairs, holes } = round;
  const read = new Map<string, { next: Wanted; values: Map<string, Deployed[]> }>();
  const substitute: Substitute = async (next, attribute) => {
    if (!twins.has(next) || pairs.moved.has(next)) return round.substitute(next, attribute);
    const values = await round.valuesOf(await round.fitsOf(next), attribute);
    const mark = holes.mark(`twin ${nameOf(next)} ${attribute}`, (text) => values.has(text));
    read.set(mark, { next, values });
    return mark;
  };
  const pattern = leavesOf(await expected(pairs.inventory, view, expression, substitute), pairs.inventory.known.sealer);

  // The referrer may have changed in other ways, so an item of a list counts only if all of it is as it was.
  const isInPlace = (path: string): boolean => {
    const [, list, rest] = /^(.*)\n\d+(\n\..*)?$/s.exec(path) ?? [];
    if (list === undefined) return true;
    // A list of bare values may be sorted by logical id.
    if (rest === undefined) return !pattern.has(`${list}\n1`) && !recorded.has(`${list}\n1`);
    return leavesUnder(pattern, path.slice(0, -rest.length)).every(([each, text]) =>
      holes.fill(text, recorded.get(each)),
    );
  };
  return [...pattern]
    .filter(([path, text]) => read.size > 0 && hasHole(text) && isInPlace(path))
    .flatMap(([path, text]) => holes.fill(text, recorded.get(path)) ?? [])
    .flatMap(([mark, value]): [Wanted, Deployed[]][] => {
      const twin = read.get(mark);
      return twin ? [[twin.next, twin.values.get(value) ?? []]] : [];
    });
}

/** A twin depends on the same resources as its record, and the same ones depend on it. */
export function settleByDependencies(pairs: Pairs, twins: Claims): boolean {
  const { inventory } = pairs;
  const inApp = neighboursIn(inventory.wanted, ({ resource }) => resource.dependencies);
  const inState = neighboursIn(inventory.deployed, ({ record }) => record.dependencies);
  const records = new Set<Deployed>();
  const signature = <T>(neighbours: Neighbour<T>[] = [], recordOf: (item: T) => Deployed | undefined): string =>
    neighbours
      .flatMap(({ way, item }) => [recordOf(item)].flatMap((old) => (old ? `${way} ${nameOf(old)}` : [])))
      .sort()
      .join();
  const around = <T>(items: T[], graph: Map<T, Neighbour<T>[]>): T[] => [
    ...new Set(items.flatMap((each) => (graph.get(each) ?? []).map(({ item }) => item))),
  ];

  // Each pair that is settled may tell its neighbours apart, as along a chain of equal resources.
  const before = pairs.moved.size;
  let settled = [...inventory.wanted.values()].filter((next) => pairs.recordOf(next));
  while (settled.length > 0) {
    const olds = settled.flatMap((next) => pairs.recordOf(next) ?? []);
    for (const old of olds) records.add(old);
    const alike = groupBy(
      around(olds, inState).filter((old) => !records.has(old)),
      (old) => signature(inState.get(old), (each) => (records.has(each) ? each : undefined)),
    );
    const open = around(settled, inApp).filter((next) => twins.has(next) && !pairs.moved.has(next));
    const claims: Claims = new Map();
    for (const [text, group] of groupBy(open, (next) => signature(inApp.get(next), (each) => pairs.recordOf(each)))) {
      for (const [fits = [], sharers] of groupBy(group, (next) => twins.get(next))) {
        const both = (alike.get(text) ?? []).filter((old) => fits.includes(old));
        for (const next of sharers) claims.set(next, both);
      }
    }
    settled = pairs.settle(claims);
  }
  return pairs.moved.size > before;
}

interface Neighbour<T> {
  way: 'before' | 'after';
  item: T;
}

/** What each item depends on, and what depends on it. `items` are by `Stack.Address`. */
function neighboursIn<T extends Place>(
  items: Map<string, T>,
  dependenciesOf: (item: T) => string[] | undefined,
): Map<T, Neighbour<T>[]> {
  const graph = new Map([...items.values()].map((item): [T, Neighbour<T>[]] => [item, []]));
  for (const item of items.values()) {
    for (const logicalId of dependenciesOf(item) ?? []) {
      const other = items.get(nameOf({ stack: item.stack, address: addressIn(scopeOf(item.address), logicalId) }));
      if (!other) continue;
      graph.get(item)?.push({ way: 'after', item: other });
      graph.get(other)?.push({ way: 'before', item });
    }
  }
  return graph;
}

/** Where a settled resource shows that a construct around it was renamed, twins keep their places in that construct. */
export function settleByPaths(pairs: Pairs, twins: Claims): boolean {
  const shown = [...pairs.moved].flatMap(([next, old]) => renamesBehind(pairs.inventory, next, old));
  const agreed = [...groupBy(shown, ({ to }) => to).values()].flatMap(([first, ...rest]) =>
    first && rest.every(({ from }) => from === first.from) ? [[first.to, first.from] as const] : [],
  );
  const placed = underRenamed([...twins.keys()], pairs.gone(), new Map(agreed));
  const claims = [...placed].map(
    ([next, olds]) => [next, olds.filter((old) => twins.get(next)?.includes(old))] as const,
  );
  return pairs.settle(new Map(claims)).length > 0;
}

/**
 * The same rename in a development and a production stack makes twins. They stay in their stacks, or else in their
 * Stages, if each of those loses as many as it gains.
 */
export function settleByHomes(pairs: Pairs, twins: Claims): boolean {
  const settlesBy = (homeOf: (item: Item) => string): boolean => {
    const claims: Claims = new Map();
    for (const [olds = [], sharers] of groupBy([...twins.keys()], (next) => twins.get(next))) {
      const [lost, gained] = [groupBy(olds, homeOf), groupBy(sharers, homeOf)];
      const isEven = [...gained].every(([home, { length }]) => lost.get(home)?.length === length);
      if (!isEven || lost.size !== gained.size) continue;
      for (const next of sharers) claims.set(next, lost.get(homeOf(next)) ?? []);
    }
    return pairs.settle(claims).length > 0;
  };
  return settlesBy(({ stack }) => stack) || settlesBy(({ construct }) => construct.split('/')[0] ?? '');
}

/** The constructs whose rename would give a record this new path, innermost first. Only those that have left the app count. */
export function renamesBehind(inventory: Inventory, next: Wanted, old: Deployed): { from: string; to: string }[] {
  const [was, now] = [old.construct.split('/'), next.construct.split('/')];
  const renames = [{ from: old.construct, to: next.construct }];
  while (was.length > 2 && now.length > 2 && was.pop() === now.pop() && !inventory.isInApp(was.join('/')))
    renames.push({ from: was.join('/'), to: now.join('/') });
  return renames;
}
