import type { WaveContext } from '../../apply/context';
import type { WorkingState } from '../../apply/working-state';
import { NESTED_STACK } from '../../contract/address';
import { sameValue } from '../../contract/json';
import { isBetweenStacks, type Move } from '../../contract/moves';
import { outputsOf } from '../../contract/state';
import { equivalent } from '../../plan/compare';
import { evaluateOutputs } from '../../plan/evaluate';

// Whether a deploy that is about to commit changes its stack. One that only brings a record up to date does not.

export async function changesStack(context: WaveContext): Promise<boolean> {
  const { plan, working, evaluator, access } = context;
  if (hasApplied(context) || plan.removals.length > 0 || unfinishedRuns(working, plan.runId).length > 0) return true;
  if (plan.changes.outputs.length === 0) return false;
  // The plan also shows an output whose value it could not know.
  const { values } = await evaluateOutputs('', plan.scopes['']?.outputs ?? {}, evaluator);
  return !equivalent(values, outputsOf(working.state.facts.get('') ?? { outputs: {} }), access.vault);
}

/** Whether this run has made, changed or moved a resource. A nested stack's row only follows what is inside. */
export function hasApplied(context: WaveContext): boolean {
  const isChange = [...context.working.operations.values()].some(
    ({ operation: { label, resourceType } }) => label === 'CREATE' || (label && resourceType !== NESTED_STACK),
  );
  return isChange || movesOf(context).length > 0;
}

/** This run's moves. The plan lacks those that another stack made before this one was planned. */
export function movesOf({ plan, working }: WaveContext): Move[] {
  const planned = plan.moves ?? [];
  const taken = [...working.owned.undoables.values()]
    .flatMap(({ operation }) => (operation.kind === 'move' && operation.runId === plan.runId ? operation.move : []))
    .filter((move) => isBetweenStacks(move) && !planned.some(({ to }) => sameValue(to, move.to)));
  return [...planned, ...taken];
}

/** The other runs whose changes are in AWS and were never committed: they were stopped, or failed and were kept. */
export function unfinishedRuns({ owned }: WorkingState, runId: string): string[] {
  const runs = [...owned.undoables.values()].map(({ operation }) => operation.runId);
  return [...new Set(runs)].filter((each) => each !== runId);
}

/** The moves that those runs made, latest first. Those in one list were made at once. */
export function unfinishedMoves({ owned }: WorkingState, runId: string): Move[][] {
  const byToken = new Map<string, Move[]>();
  for (const { operation } of owned.undoables.values()) {
    if (operation.kind === 'move' && operation.runId !== runId)
      byToken.set(operation.token, [...(byToken.get(operation.token) ?? []), operation.move]);
  }
  return [...byToken.values()].reverse();
}
