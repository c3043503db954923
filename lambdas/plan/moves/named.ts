import { placeOf } from '../../contract/accounts';
import { NESTED_STACK } from '../../contract/address';
import type { Problem } from '../../contract/errors';
import { groupBy } from '../../contract/groups';
import { nameOf, parkedAt } from '../../contract/moves';
import { physicalIdOf } from '../../contract/state';
import { hashOf, isUnder } from './constructs';
import { type Flag, type Named, pathIn, placeIn, textOf } from './flags';
import { type Deployed, idOf, type Inventory, type Wanted } from './inventory';
import { withFreeDestinations } from './match';
import { mayFollow, type Pair } from './pairs';
import { howToFree, isSuccessor } from './standing';
import { type Side, wholePathsFor } from './whole-paths';

export interface NamedMoves {
  /** Those of the flags that are to be applied. */
  named: Named[];
  pairs: Map<Inventory, Pair[]>;
  problems: Problem[];
  /** The flags that have nothing left to do, with why. */
  skipped: { named: Named; why: string }[];
  /** What a flag may mean and cannot move, because the app has both ends and both are deployed. */
  stuck: { named: Named; pair: Pair }[];
}

const APPLIED = 'has been applied already';

/** Works out what the flags mean. Where two overlap, the one that names the inner construct holds. */
export function namedMoves(inventories: Inventory[], flags: Flag[]): NamedMoves {
  const result: NamedMoves = { named: [], pairs: new Map(), problems: [], skipped: [], stuck: [] };
  const refuse = (flag: Flag, message: string): void => void result.problems.push({ where: textOf(flag), message });
  const whole = flags.flatMap((flag) => withWholePaths(inventories, flag, refuse) ?? []);
  for (const flag of new Map(whole.map((each) => [textOf(each), each])).values()) {
    const all = inventories.map((inventory) => namedIn(inventory, flag));
    const found = all.filter(({ olds, news }) => olds.length > 0 && news.length > 0);
    const wanting = all.find(({ news }) => news.length > 0);
    const why = found.length === 0 && wanting && all.every(({ olds }) => olds.length === 0) && whyNeedless(wanting);
    if (why) result.skipped.push({ named: wanting, why });
    else if (found.length === 0) refuse(flag, whyNotFound(flag, all));
    for (const named of found) {
      const objection = objectionTo(named);
      if (objection) refuse(flag, objection);
      else if (isSwappedAlready(named)) result.skipped.push({ named, why: APPLIED });
      else result.named.push(named);
    }
  }

  for (const [inventory, group] of groupBy(result.named, (named) => named.inventory)) {
    const byFlag = pairsOf(group, refuse);
    const possible = new Set(withFreeDestinations(inventory, [...byFlag.values()].flat()));
    result.pairs.set(inventory, [...possible]);
    for (const [named, pairs] of byFlag) {
      const impossible = pairs.filter((pair) => !possible.has(pair));
      const [blocked] = impossible.find(([, old]) => !inventory.wantedAt(old)) ?? [];
      if (blocked) {
        const message = `${nameOf(blocked)} is deployed already, and an address holds one resource. Move that one away too, or give the construct another name. ${howToFree(blocked)}`;
        refuse(named.flag, message);
      }
      const stuck = impossible.filter((pair) => !isSuccessor(named, pair));
      result.stuck.push(...stuck.map((pair) => ({ named, pair })));
      if (pairs.length === 0 || impossible.length < pairs.length) continue;
      result.named = result.named.filter((each) => each !== named);
      if (stuck.length === 0) result.skipped.push({ named, why: APPLIED });
    }
  }
  return result;
}

/** Undefined, once it is refused, if a side could mean several constructs. */
function withWholePaths(
  inventories: Inventory[],
  flag: Flag,
  refuse: (flag: Flag, message: string) => void,
): Flag | undefined {
  const whole = (side: Side, typed: string): string | undefined => {
    const found = wholePathsFor(inventories, side, typed);
    if (found.length <= 1) return found[0] ?? typed;
    refuse(flag, `${typed} could mean ${found.join(' or ')}. Give its whole path.`);
    return undefined;
  };
  const [from, to] = [whole('deployed', flag.from), whole('wanted', flag.to)];
  return from === undefined || to === undefined ? undefined : { from, to };
}

function namedIn(inventory: Inventory, flag: Flag): Named {
  const [source, target] = [placeIn(flag.from), placeIn(flag.to)];
  const old =
    source && (inventory.deployedAt({ ...source, address: parkedAt(source.address) }) ?? inventory.deployedAt(source));
  const next = target && inventory.wantedAt(target);
  const [from, to] = [old?.construct ?? pathIn(flag.from), next?.construct ?? pathIn(flag.to)];
  const news = [...inventory.wanted.values()].filter(({ construct }) => isUnder(construct, to));
  // When a construct is wrapped in a child of its own, what stays outside that child is not meant.
  const stays = (each: Deployed): boolean => from !== to && isUnder(to, from) && inventory.wantedAt(each) !== undefined;
  const inside = [...inventory.deployed.values()].filter((each) => isUnder(each.construct, from));
  const byPath = groupBy(inside, ({ construct }) => construct);
  const pathless = pathlessRecords(inventory);
  const at = (rest: string): Deployed[] => byPath.get(from + rest) ?? pathless(from + rest);

  const [ownOlds, ownNews] = [old ? [old] : at(''), next ? [next] : news.filter(({ construct }) => construct === to)];
  const own: Pair | undefined =
    ownOlds.length === 1 && ownNews.length === 1 && ownOlds[0] && ownNews[0] && (old || !stays(ownOlds[0]))
      ? [ownNews[0], ownOlds[0]]
      : undefined;
  const children = news.flatMap((child): Pair[] => {
    const [was, other] = at(child.construct.slice(to.length)).filter(({ type }) => type === child.type);
    return was && !other && child !== own?.[0] && was !== own?.[1] && !stays(was) ? [[child, was]] : [];
  });
  const olds = [...new Set([...ownOlds, ...inside.filter((each) => !stays(each)), ...children.map(([, was]) => was)])];
  return { flag, inventory, from, to, olds, news, own, children };
}

/** cdkd records no path, but the CDK ends a logical id with a hash of the path inside its stack or nested stack. */
function pathlessRecords({ deployed }: Inventory): (construct: string) => Deployed[] {
  const byHash = groupBy(
    [...deployed.values()].filter(({ path }) => path === undefined),
    (old) => idOf(old).slice(-8),
  );
  return (construct) => {
    const parts = byHash.size > 0 ? construct.split('/') : [];
    const tails = parts.slice(1).map((_, dropped) => parts.slice(dropped + 1).join('/'));
    const found = tails.flatMap((tail) => [tail, `${tail}/Resource`]).flatMap((path) => byHash.get(hashOf(path)) ?? []);
    return found.filter(({ stack }) => construct.replaceAll('/', '-').startsWith(`${stack}-`));
  };
}

/** For a flag whose `OLD` is nowhere. A CI job may keep its flags, and may deploy to an empty account. */
function whyNeedless({ inventory, news }: Named): string | undefined {
  if (news.some((next) => inventory.deployedAt(next))) return APPLIED;
  return inventory.deployed.size === 0 ? 'has nothing to move, because nothing is deployed yet' : undefined;
}

function whyNotFound(flag: Flag, all: Named[]): string {
  const [holding, wanting] = [all.find(({ olds }) => olds.length > 0), all.find(({ news }) => news.length > 0)];
  if (holding && wanting) {
    const [here, there] = [holding, wanting].map(({ inventory }) => placeOf(inventory.views[0] ?? { region: '' }));
    return `A resource cannot move from ${here} to ${there}. Keep it in its account and region, or let it be made anew there.`;
  }
  const text = holding ? flag.to : flag.from;
  const stack = placeIn(text)?.stack ?? text.replace(/^\//, '').split('/')[0] ?? '';
  const isInRun = all.some(
    ({ inventory }) => inventory.isInApp(stack) || inventory.views.some((view) => view.stack === stack),
  );
  if (!isInRun && stack !== text) {
    return `${stack} is not a stack of this run. Name a resource as Stack.LogicalId, or by its whole construct path, and deploy both stacks of a move together. A stack that gives up everything must stay in the app for that deploy.`;
  }
  return holding
    ? `The app has no ${text}. "cdkwave diff" shows the new paths and logical ids.`
    : `${text} is not deployed. "cdkwave state resources" lists the logical ids.`;
}

function objectionTo({ flag, from, to, own, children }: Named): string | undefined {
  if (own ? nameOf(own[0]) === nameOf(own[1]) : from === to && children.every(([a, b]) => nameOf(a) === nameOf(b)))
    return 'Both sides name the same thing. Give its old name first, and then its new one.';
  if (own && own[0].type !== own[1].type)
    return `${flag.from} is an ${own[1].type}, and ${flag.to} an ${own[0].type}. A resource cannot change its type.`;
  if (own && own[1].type !== NESTED_STACK && physicalIdOf(own[1].record) === undefined)
    return `The record of ${flag.from} has no usable physical id. Repair its "physicalId" in state.json.`;
  if (own || children.length > 0) return undefined;
  return `Nothing in ${flag.from} has the same type and path in ${flag.to}. Name the resources one by one.`;
}

/** After a swap both names still exist. It is swapped back only if the properties say so. */
function isSwappedAlready({ inventory, own, children }: Named): boolean {
  const swapped = [...(own ? [own] : []), ...children].flatMap(([next, old]) => {
    const holder = inventory.deployedAt(next);
    if (holder?.record.cdkwave?.movedFrom !== nameOf(old)) return [];
    const [moved = 0, staying = 0] = [old, holder].map(
      (each) => inventory.spelledDifference(each, next).changed.length,
    );
    return [moved - staying];
  });
  return swapped.length > 0 && swapped.reduce((sum, each) => sum + each) >= 0;
}

/** A nested stack's row is left out: it follows what it holds. */
function pairsOf(group: Named[], refuse: (flag: Flag, message: string) => void): Map<Named, Pair[]> {
  const users = new Map<Wanted | Deployed, Named>();
  const byFlag = new Map(group.map((named): [Named, Pair[]] => [named, []]));
  const depthOf = ({ from }: Named): number => from.split('/').length;
  const use = (named: Named, pair: Pair, mayGiveWay: boolean): void => {
    const rival = users.get(pair[0]) ?? users.get(pair[1]);
    if (!rival) {
      for (const item of pair) users.set(item, named);
      if (pair[0].type !== NESTED_STACK) byFlag.get(named)?.push(pair);
    } else if (users.get(pair[0]) !== users.get(pair[1]) && !(mayGiveWay && depthOf(rival) !== depthOf(named))) {
      refuse(named.flag, `It contradicts ${textOf(rival.flag)}. Keep one of them.`);
    }
  };
  for (const named of group) if (named.own) use(named, named.own, false);
  for (const named of group.toSorted((a, b) => depthOf(b) - depthOf(a))) {
    for (const [next, old] of named.children)
      if (mayFollow(next, old) && nameOf(next) !== nameOf(old)) use(named, [next, old], true);
  }
  return byFlag;
}
