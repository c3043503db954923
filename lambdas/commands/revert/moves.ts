import { logicalIdOf, scopeOf } from '../../contract/address';
import type { Problem } from '../../contract/errors';
import { type JsonObject, own, valueAt } from '../../contract/json';
import type { Move, Place } from '../../contract/moves';
import type { StackState } from '../../contract/state';

interface Traced {
  /** Where it is now. */
  now: Place;
  /** Where it was, as far back as it has been followed. */
  was: Place;
}

/**
 * The moves that take a stack's resources back to where an earlier version has them. `since` has the moves that were made
 * after that version, latest first. A revert holds one stack, so it cannot undo a move between two.
 */
export function movesBack(
  stack: string,
  since: Move[][],
  { resources }: StackState,
  templates: Record<string, JsonObject>,
): { moves: Move[]; problems: Problem[] } {
  const isSame = (a: Place, b: Place): boolean => a.stack === b.stack && a.address === b.address;
  let all: Traced[] = [...resources.keys()].map((address) => ({ now: { stack, address }, was: { stack, address } }));
  for (const moves of since) {
    const left = moves.filter(({ to }) => to.stack !== stack && !all.some(({ was }) => isSame(was, to)));
    all = [...all, ...left.map(({ to }) => ({ now: to, was: to }))].map(({ now, was }) => ({
      now,
      was: moves.find(({ to }) => isSame(to, was))?.from ?? was,
    }));
  }
  const isWanted = ({ stack: owner, address }: Place): boolean =>
    owner === stack && valueAt(own(templates, scopeOf(address)), ['Resources', logicalIdOf(address)]) !== undefined;
  const remedy = 'Deploy the earlier app with --refactor, so that both stacks take part.';
  const problems = all.flatMap(({ now, was }): Problem[] => {
    if (now.stack === stack && was.stack !== stack) {
      const where = resources.get(now.address)?.cdkwave?.path ?? now.address;
      return [
        { where, message: `It has since been moved here from ${was.stack}, and a revert would remove it. ${remedy}` },
      ];
    }
    if (now.stack === stack || !isWanted(was)) return [];
    const message = `It has since been moved to ${now.stack}, and a revert would make a new one in its place. ${remedy}`;
    return [{ where: was.address, message }];
  });
  const moves = all
    .filter(({ now, was }) => now.stack === stack && isWanted(was) && !isSame(now, was))
    .map(({ now, was }) => ({ from: now, to: was }));
  return { moves, problems };
}
