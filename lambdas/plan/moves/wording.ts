import { recordName, scopeOf } from '../../contract/address';
import type { MoveChange } from '../../contract/changes';
import type { Problem } from '../../contract/errors';
import { groupBy } from '../../contract/groups';
import { nameOf } from '../../contract/moves';
import { renewalOf, specOf } from '../../providers/catalog';
import { listed } from '../deferred';
import { keeps } from '../removals';
import { isUnder } from './constructs';
import { type Deployed, idOf, type Inventory, type Item, type Wanted } from './inventory';
import type { Claims, Pair } from './pairs';
import { renamesBehind } from './twins';

/** A warning, and the stacks whose plans give it. */
export interface Hint {
  stacks: string[];
  text: string;
}

const MOST_HINTS = 10;
const MOST_CHOICES = 40;

export function changeOf([next, old]: Pair): MoveChange {
  const end = (item: Item): MoveChange['from'] => ({
    stack: recordName(item.stack, scopeOf(item.address)),
    logicalId: idOf(item),
    path: item.path ?? idOf(item),
  });
  return { resourceType: next.type, from: end(old), to: end(next) };
}

function labelOf(item: Item): string {
  return item.path === undefined ? nameOf(item) : item.construct;
}

function holdsData({ type }: Item): boolean {
  return specOf(type)?.stateful === true;
}

/** The outermost construct whose rename explains a pair. */
function renameOf(inventory: Inventory, [next, old]: Pair): { from: string; to: string } {
  const widest = renamesBehind(inventory, next, old).at(-1);
  const isByPath = widest && next.path !== undefined && old.path !== undefined && widest.from !== widest.to;
  return isByPath ? widest : { from: nameOf(old), to: nameOf(next) };
}

/** A flag that needs no quoting in any shell. */
function flagFor(inventory: Inventory, pair: Pair): string {
  const { from, to } = renameOf(inventory, pair);
  const isPlain = [from, to].every((text) => /^[\w/:.-]+$/.test(text));
  return `--move ${isPlain ? `${from}=${to}` : `${nameOf(pair[1])}=${nameOf(pair[0])}`}`;
}

function fateOf(olds: Deployed[]): string {
  const fates = groupBy(olds.filter(holdsData), ({ record: { deletionPolicy } }) =>
    keeps(deletionPolicy)
      ? 'is left outside the stack'
      : `is deleted${deletionPolicy === 'Snapshot' ? ' after a snapshot' : ''}`,
  );
  const losses = [...fates].map(
    ([fate, all]) => `the data in ${listed(all.map((old) => `${labelOf(old)} (${old.type})`))} ${fate}`,
  );
  return losses.length > 0 ? `${losses.join(', ')}, and the app starts with none` : 'it is made anew';
}

/** One for each construct that looks renamed, those that hold data first. */
export function renameHints(inventory: Inventory, pairs: Pair[]): Hint[] {
  // A version that follows another resource's move is no news of its own.
  const renames = pairs
    .filter(([next, old]) => !renewalOf(next.type) || next.construct !== old.construct)
    .map((pair) => ({ pair, ...renameOf(inventory, pair) }));
  const outermostFirst = [...groupBy(renames, ({ from, to }) => `${from} ${to}`).values()].sort(
    ([a], [b]) => (a?.from.length ?? 0) - (b?.from.length ?? 0),
  );
  const groups: { from: string; to: string; pairs: Pair[] }[] = [];
  for (const members of outermostFirst) {
    const { from = '', to = '' } = members[0] ?? {};
    const around = groups.find((group) => isUnder(from, group.from) && isUnder(to, group.to));
    if (around) around.pairs.push(...members.map(({ pair }) => pair));
    else groups.push({ from, to, pairs: members.map(({ pair }) => pair) });
  }
  const hasData = (group: { pairs: Pair[] }): number => Number(group.pairs.some(([, old]) => holdsData(old)));
  const hints = groups
    .sort((a, b) => hasData(b) - hasData(a))
    .map(({ from, to, pairs: members }) => {
      const stacks = stacksOf(members.flat());
      const what = members.length > 1 ? `${from} (${members.length} resources)` : from;
      const fate = fateOf(members.map(([, old]) => old));
      const text = `${what} looks ${stacks.length > 1 ? 'moved' : 'renamed'} to ${to}. As planned, ${fate}. Pass --refactor to move it instead.`;
      return { stacks, text };
    });
  return capped(hints, (count) => `${count} more constructs look renamed. "cdkwave diff --refactor" shows every move.`);
}

function stacksOf(items: Item[]): string[] {
  return [...new Set(items.map(({ stack }) => stack))];
}

function capped(hints: Hint[], rest: (count: number) => string): Hint[] {
  const more = hints.slice(MOST_HINTS);
  if (more.length < 2) return hints;
  return [
    ...hints.slice(0, MOST_HINTS),
    { stacks: [...new Set(more.flatMap(({ stacks }) => stacks))], text: rest(more.length) },
  ];
}

/** The new resources and the records that could be each other, with those that hold data first. */
function twinGroups(twins: Claims): { news: Wanted[]; olds: Deployed[] }[] {
  const keys = new Map([...new Set(twins.values())].map((olds) => [olds, olds.map(nameOf).join()]));
  return [...groupBy(twins, ([, olds]) => keys.get(olds)).values()]
    .map((group) => ({ news: group.map(([next]) => next), olds: group[0]?.[1] ?? [] }))
    .sort((a, b) => Number(b.olds.some(holdsData)) - Number(a.olds.some(holdsData)));
}

export function twinHints(inventory: Inventory, twins: Claims): Hint[] {
  const groups = groupBy(twinGroups(twins), ({ news, olds }) =>
    news[0] && olds[0] ? flagFor(inventory, [news[0], olds[0]]) : '',
  );
  const hints = [...groups.values()].flatMap(([group]) => {
    if (!group) return [];
    const { news, olds } = group;
    const text = `${listed(olds.map(labelOf))} may have become ${listed(news.map(labelOf))}, which cannot be told apart. As planned, ${fateOf(olds)}. Pass --refactor, which prints the --move lines to choose from.`;
    return [{ stacks: stacksOf([...olds, ...news]), text }];
  });
  return capped(hints, (count) => `${count} more groups of resources look renamed.`);
}

/** The flags to choose from. Where there would be many, each record gets only those whose paths end most like its own. */
export function choicesAmong(inventory: Inventory, twins: Claims): Problem[] {
  const choices = new Map<string, string>();
  let unlisted = 0;
  for (const { news, olds } of twinGroups(twins)) {
    for (const old of olds) {
      if (choices.size >= MOST_CHOICES) unlisted++;
      else {
        const candidates = news.length * olds.length > MOST_CHOICES ? namesakesOf(old, news) : news;
        for (const next of candidates.slice(0, MOST_CHOICES)) choices.set(flagFor(inventory, [next, old]), old.type);
      }
    }
  }
  return [
    ...[...choices].map(([message, where]) => ({ where, message })),
    ...(unlisted > 0
      ? [
          {
            where: `${unlisted} more`,
            message: 'They are listed once these are chosen. One --move of a construct around them moves them all.',
          },
        ]
      : []),
  ];
}

function namesakesOf({ construct }: Deployed, news: Wanted[]): Wanted[] {
  const parts = construct.split('/');
  const tails = parts.map((_, dropped) => `/${parts.slice(dropped).join('/')}`);
  const tail = tails.find((each) => news.some((next) => next.construct.endsWith(each))) ?? '';
  return news.filter((next) => next.construct.endsWith(tail));
}

/** Data that would be left behind, beside a new resource that might be meant to have it. */
export function changedHints(inventory: Inventory, gone: Deployed[], fresh: Wanted[], isRefactor: boolean): Hint[] {
  const byType = groupBy(
    fresh.filter((next) => !inventory.deployedAt(next)),
    ({ type }) => type,
  );
  const hints = gone
    .filter((old) => holdsData(old) && !inventory.wantedAt(old))
    .flatMap((old) => {
      const [next, other] = byType.get(old.type) ?? [];
      if (!next && !isRefactor) return [];
      const text = next
        ? `${labelOf(old)} goes, and no new ${old.type} has the same properties. As planned, ${fateOf([old])}. If it is renamed and changed at once, pass --move ${nameOf(old)}=${other ? 'NEW' : nameOf(next)}.`
        : `${labelOf(old)} is not moved, because no stack of this run gains an ${old.type}. If it belongs to another stack now, deploy both together.`;
      return [{ stacks: [old.stack], text }];
    });
  return capped(hints, (count) => `${count} more resources that hold data have no new equal.`);
}
