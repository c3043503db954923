import { cleanUp } from '../../apply/clean-up';
import { commit } from '../../apply/commit';
import { FINISHED, type WaveContext, type WaveEnd } from '../../apply/context';
import { applyMoves } from '../../apply/moves/apply';
import { hasWorkToUndo } from '../../apply/result';
import { rollBack } from '../../apply/rollback';
import type { WorkingState } from '../../apply/working-state';
import { recordName } from '../../contract/address';
import type { Problem } from '../../contract/errors';
import type { RunOptions } from '../../contract/request';
import type { StackResult } from '../../contract/results';
import { deferredScopes, isPreviewed } from '../../plan/deferred';
import { bake, bakingOf } from '../bake';
import { withBakeChecked } from '../bake/check';
import type { CommandPhases, CommandRules, PlanContext, Planned, Verdict } from '../command';
import { leftoverVerdict } from '../verdict';
import { baselinePhase } from './baseline';
import { forwardPhase } from './forward';
import { deployGates, describePreview } from './gates';
import { withVersionKept } from './keep-version';
import { planApp } from './plan';
import { surveyMoves } from './survey';
import { planTurns, takeRevision } from './turn';
import { foreseeUnusableIds, withSkippedDeletes } from './unusable-ids';

export const rules: CommandRules = {
  readsApp: true,
  looksBeforeLocking: true,
  leaves: 'a record',
  // What a deploy leaves over harms no stack that comes after it.
  isBlockedBy: (earlier) => earlier?.status !== 'succeeded' && earlier?.status !== 'partial',
  verdict,
};

export const phases: CommandPhases = {
  survey: surveyMoves,
  plan: async (context) => checked(context, await planApp(context, 'refuse')),
  describe: describePreview,
  gates: deployGates,
  planTurns,
  apply,
  canBeCancelled,
};

export function canBeCancelled({ phase }: WorkingState): boolean {
  return phase === 'forward';
}

export function verdict({ allowUnaddressed }: RunOptions, stacks: StackResult[]): Verdict {
  const remedy = 'Follow the warning for each, or pass --allow-unaddressed to exit 0 in this case.';
  return allowUnaddressed ? { exitCode: 0 } : leftoverVerdict(stacks, { remedy });
}

/** What a deploy checks that a diff does not. */
export async function checked(context: PlanContext, planned: Planned): Promise<Planned> {
  await foreseeUnusableIds(context, planned);
  const refusals = [...(planned.refusals ?? []), ...foreseenStrictFailures(context, planned)];
  return withBakeChecked(context, await withSkippedDeletes(context, { ...planned, refusals }));
}

/** Under `--strict-getatt`, an output that reads what no stack has fails the deploy at its very end. Its dry run says so. */
function foreseenStrictFailures({ job }: PlanContext, { work }: Planned): Problem[] {
  const { dryRun, strictGetatt } = job.run.options;
  if (!dryRun || !strictGetatt) return [];
  const decided = Object.entries(work.scopes).filter(([scope]) => !isPreviewed(scope, work.scopes));
  return decided.flatMap(([scope, { outputs }]) =>
    Object.entries(outputs).flatMap(([name, { unresolved }]) =>
      unresolved === undefined
        ? []
        : [
            {
              where: `${recordName(job.stack.name, scope)}/Outputs/${name}`,
              message: `--strict-getatt fails the deploy, because it cannot be resolved. ${unresolved}`,
            },
          ],
    ),
  );
}

/** Create and update → bake → commit → delete what is replaced or removed. A failure before the commit is rolled back. */
export async function apply(context: WaveContext): Promise<WaveEnd> {
  const { plan, working } = context;
  if (working.phase === 'forward') {
    const made = bakingOf(context) ? FINISHED : await createAndUpdate(context);
    const end = made.status === 'finished' ? await bake(context) : made;
    if (end.status !== 'finished') return end;
    if (!working.hasFailed)
      await commit({ ...context, plan: await withVersionKept(context) }, { refuseChangedExports: true });
  }
  if (working.phase === 'committed') return cleanUp(context, { alongside: baselinePhase(context) });
  const rollsBack = working.phase === 'rollback' || (plan.options.rollback && hasWorkToUndo(working, plan.runId));
  return rollsBack ? rollBack(context, { runs: [plan.runId], revertFailed: true }) : FINISHED;
}

async function createAndUpdate(context: WaveContext): Promise<WaveEnd> {
  const { plan, working } = context;
  await Promise.all([context.checkCancel(), takeRevision(context)]);
  await applyMoves(context);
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
