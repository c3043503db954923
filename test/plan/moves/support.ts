import type { Changes } from '../../../lambdas/contract/changes';
import type { RunOptions } from '../../../lambdas/contract/request';
import type { Ending, SimulatedStack, Simulation } from '../../support/simulation';

export type App = SimulatedStack | SimulatedStack[];

export const REFACTOR = { refactor: true };

/** `--move` flags, each as `OLD=NEW`. */
export const flags = (...pairs: string[]) => ({
  moves: pairs.map((pair) => ({ from: pair.split('=')[0]!, to: pair.split('=')[1]! })),
});

const linesOf = (moves: Changes['moves'] = []) =>
  moves.map(({ from, to }) => `${from.stack}.${from.logicalId} > ${to.stack}.${to.logicalId}`);

export const problemsOf = ({ failure, stacks }: Ending) =>
  [failure ?? [], ...stacks.map(({ failures }) => failures)]
    .flat()
    .flatMap(({ message, problems }) => problems?.map(({ where, message }) => `${where}: ${message}`) ?? [message]);

/** A diff of all stacks as sorted lines. A move between two stacks is there once. */
export async function diffOf(sim: Simulation, app: App, options: Partial<RunOptions> = REFACTOR) {
  const ending = await sim.run('diff', app, options);
  const all = ending.stacks.flatMap(({ changes }) => changes ?? []);
  const sorted = (lines: string[]) => [...new Set(lines)].sort();
  return {
    moves: sorted(all.flatMap(({ moves }) => linesOf(moves))),
    possible: sorted(all.flatMap(({ possibleMoves }) => linesOf(possibleMoves))),
    others: sorted(all.flatMap(({ resources }) => resources.map((r) => `${r.action} ${r.stack}.${r.logicalId}`))),
    warnings: sorted(all.flatMap(({ warnings = [] }) => warnings)),
    problems: sorted(problemsOf(ending)),
    ending,
  };
}
