import { placeOf } from '../../contract/accounts';
import { CdkwaveError, type Problem } from '../../contract/errors';
import { groupBy } from '../../contract/groups';
import { type Finding, type FoundMove, type Move, nameOf } from '../../contract/moves';
import type { RunOptions } from '../../contract/request';
import { physicalIdOf } from '../../contract/state';
import { isUnder } from './constructs';
import { type Named, textOf } from './flags';
import { Inventory, type Item, type Knowledge, type StackView } from './inventory';
import { ALL, type Among, match, withFreeDestinations } from './match';
import { namedMoves } from './named';
import { type Pair, Pairs } from './pairs';
import { doubtsAbout, successorsOf } from './standing';
import { changedHints, changeOf, choicesAmong, type Hint, renameHints, twinHints } from './wording';

interface Options extends Pick<RunOptions, 'refactor' | 'moves'> {
  /** Moves that need no finding. One whose ends are not both there is left out. */
  settled?: Move[];
}

/**
 * Compares what the stacks would delete with what they would create. Gives each stack the moves that the options ask
 * for, and hints at the rest. Throws if a `--move` is wrong, or if a move that is asked for could be one of several.
 */
export async function findMoves(
  views: StackView[],
  { refactor = false, moves: flags = [], settled = [] }: Options,
  known: Knowledge,
): Promise<Map<StackView, Finding>> {
  const inventories = [...groupBy(views, placeOf).values()].map((each) => new Inventory(each, known));
  const { named, pairs: namedPairs, problems, skipped, stuck } = namedMoves(inventories, flags);
  if (problems.length > 0) throw refusal('A --move cannot be applied, so nothing was changed.', problems);

  const findings = new Map<StackView, Finding>();
  const findingFor = (view: StackView): Finding => {
    const finding = findings.get(view) ?? { moves: [], possibleMoves: [], warnings: [] };
    findings.set(view, finding);
    return finding;
  };
  for (const { named: each, pair } of stuck) {
    const [finding, { warning, refusal: message }] = [findingFor(pair[1].view), doubtsAbout(each, pair)];
    finding.warnings.push(warning);
    (finding.frozen ??= {})[pair[1].address] = message;
  }
  const isStuck = new Set(stuck.map(({ pair: [, old] }) => nameOf(old)));
  for (const each of [...named, ...skipped.map((skip) => skip.named)])
    for (const next of successorsOf(each))
      if (!isStuck.has(nameOf(next))) (findingFor(next.view).successors ??= {})[next.address] = each.to;

  const endsOf = ([next, old]: Pair): Finding[] => [...new Set([old.view, next.view])].map(findingFor);
  const choices: Problem[] = [];
  for (const inventory of inventories) {
    const among = refactor ? ALL : inside(named.filter((each) => each.inventory === inventory));
    const asked = await match(inventory, namedPairs.get(inventory) ?? pairsAt(inventory, settled), among);
    choices.push(...choicesAmong(inventory, asked.twins));
    for (const pair of asked.pairs) for (const { moves } of endsOf(pair)) moves.push(moveOf(inventory, pair));

    const all = refactor ? asked : await match(inventory, asked.pairs, ALL);
    const applied = new Set(asked.pairs.map(([next]) => next));
    const possible = all.pairs.filter(([next]) => !applied.has(next));
    for (const pair of possible) for (const { possibleMoves } of endsOf(pair)) possibleMoves.push(changeOf(pair));

    const left = new Pairs(inventory, all.pairs);
    const twins = new Set<Item>([...all.twins.keys(), ...[...new Set(all.twins.values())].flat()]);
    const isAlone = (item: Item): boolean => !twins.has(item);
    const hints: Hint[] = [
      ...skipped
        .filter((each) => each.named.inventory === inventory)
        .map(({ named: { flag, news }, why }) => ({
          stacks: [news[0]?.stack ?? ''],
          text: `${textOf(flag)} ${why}. It is ignored, and can be dropped.`,
        })),
      ...renameHints(inventory, possible),
      ...twinHints(inventory, all.twins),
      ...changedHints(inventory, left.gone().filter(isAlone), left.fresh().filter(isAlone), refactor),
    ];
    for (const { stacks, text } of hints)
      for (const view of inventory.views) if (stacks.includes(view.stack)) findingFor(view).warnings.push(text);
  }
  if (choices.length > 0) {
    const message =
      'Several resources have equal properties, and nothing tells which became which, so nothing was changed. Add one of these flags for each resource that moves. If some are not to move, pass --no-refactor as well.';
    throw refusal(message, choices);
  }
  return findings;
}

/** Without `--refactor`, only what lies in a named construct is compared. */
function inside(named: Named[]): Among {
  return {
    fresh: ({ construct }) => named.some(({ to }) => isUnder(construct, to)),
    gone: (old) => named.some(({ from }) => isUnder(old.construct, from)),
  };
}

function pairsAt(inventory: Inventory, moves: Move[]): Pair[] {
  const pairs = moves.flatMap(({ from, to }): Pair[] => {
    const [old, next] = [inventory.deployedAt(from), inventory.wantedAt(to)];
    return old && next?.type === old.type ? [[next, old]] : [];
  });
  return withFreeDestinations(inventory, pairs);
}

function moveOf(inventory: Inventory, [next, old]: Pair): FoundMove {
  return {
    from: { stack: old.stack, address: old.address },
    to: { stack: next.stack, address: next.address },
    physicalId: physicalIdOf(old.record),
    displaces: inventory.deployedAt(next) ? true : undefined,
    change: changeOf([next, old]),
  };
}

function refusal(message: string, problems: Problem[]): CdkwaveError {
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  return new CdkwaveError('PLAN_REFUSED', message, { problems: [...distinct.values()] });
}
