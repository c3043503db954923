import { cleanUp } from '../../apply/clean-up';
import { commit } from '../../apply/commit';
import { FINISHED, type WaveContext, type WaveEnd } from '../../apply/context';
import { hasWorkToUndo } from '../../apply/result';
import { rollBack } from '../../apply/rollback';
import { deferredScopes } from '../../plan/deferred';
import type { CommandPhases, CommandRules } from '../command';
import { leftoverVerdict } from '../verdict';
import { baselinePhase } from './baseline';
import { forwardPhase } from './forward';
import { deployGates } from './gates';
import { planApp } from './plan';
import { planTurns, takeRevision } from './turn';
import { foreseeUnusableIds } from './unusable-ids';

export const rules: CommandRules = {
  readsApp: true,
  leaves: 'a record',
  // What a deploy leaves over harms no stack that comes after it.
  isBlockedBy: (earlier) => earlier?.status !== 'succeeded' && earlier?.status !== 'partial',
  verdict({ allowUnaddressed }, stacks) {
    const remedy = 'Follow the warning for each, or pass --allow-unaddressed to exit 0 in this case.';
    return allowUnaddressed ? { exitCode: 0 } : leftoverVerdict(stacks, { remedy });
  },
};

export const phases: CommandPhases = {
  async plan(context) {
    const planned = await planApp(context, 'refuse');
    await foreseeUnusableIds(context, planned);
    return planned;
  },
  gates: deployGates,
  planTurns,
  apply,
  canBeCancelled: ({ phase }) => phase === 'forward',
};

/** Create and update → commit → delete what is replaced or removed. A failure before the commit is rolled back. */
async function apply(context: WaveContext): Promise<WaveEnd> {
  const { plan, working } = context;
  if (working.phase === 'forward') {
    const end = await createAndUpdate(context);
    if (end.status !== 'finished') return end;
    if (!working.hasFailed) await commit(context, { refuseChangedExports: true });
  }
  if (working.phase === 'committed') return cleanUp(context, { alongside: baselinePhase(context) });
  const rollsBack = working.phase === 'rollback' || (plan.options.rollback && hasWorkToUndo(working, plan.runId));
  return rollsBack ? rollBack(context, { runs: [plan.runId], revertFailed: true }) : FINISHED;
}

async function createAndUpdate(context: WaveContext): Promise<WaveEnd> {
  const { plan, working } = context;
  await Promise.all([context.checkCancel(), takeRevision(context)]);
  const phase = forwardPhase(context);
  const walked = await context.walk(phase, () => working.hasFailed);
  if (walked.status === 'finished' && !working.hasFailed && working.operations.size > 0) await context.checkCancel();

  const held = working.hasFailed ? [] : walked.held.flatMap((node) => phase.closed?.get(node) ?? []);
  // Planning comes before asking, because a question names the hash of the plan as it then is.
  const due = deferredScopes(plan).filter((scope) => held.includes(scope));
  if (due.length > 0) return { status: 'due', scopes: due };
  if (walked.status === 'paused') return walked;
  return held[0] === undefined ? FINISHED : { status: 'asking', scope: held[0] };
}
