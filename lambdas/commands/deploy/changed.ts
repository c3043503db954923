import type { WaveContext } from '../../apply/context';
import type { WorkingState } from '../../apply/working-state';
import { NESTED_STACK } from '../../contract/address';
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
export function hasApplied({ plan, working }: WaveContext): boolean {
  const isChange = [...working.operations.values()].some(
    ({ operation: { label, resourceType } }) => label === 'CREATE' || (label && resourceType !== NESTED_STACK),
  );
  return isChange || Boolean(plan.moves?.length);
}

/** The other runs whose changes are in AWS and were never committed: they were stopped, or failed and were kept. */
export function unfinishedRuns({ owned }: WorkingState, runId: string): string[] {
  const runs = [...owned.undoables.values()].map(({ operation }) => operation.runId);
  return [...new Set(runs)].filter((each) => each !== runId);
}
