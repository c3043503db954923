import { cleanUp } from '../apply/clean-up';
import { commit } from '../apply/commit';
import { FINISHED, type WaveContext, type WaveEnd } from '../apply/context';
import { catalogOf } from '../apply/load';
import { reserveExports } from '../apply/reserve-exports';
import { CdkwaveError } from '../contract/errors';
import { lossesOf, snapshotProblems } from '../plan/removals';
import { planDestroy } from '../plan/teardown';
import type { CommandPhases, CommandRules, PlanContext, Planned } from './command';
import { refuseMissingRecords, refuseToMakeAgain } from './missing-records';

export const rules: CommandRules = { readersFirst: true, leaves: 'no record' };

export const phases: CommandPhases = { plan, apply, canBeCancelled: () => true };

async function plan(context: PlanContext): Promise<Planned> {
  const { job, working, access, exists, append } = context;
  const { stack } = job;
  const { state, owned } = working;
  refuseMissingRecords(working);
  // With its record lost, "nothing to destroy" would be untrue.
  if (!exists) await refuseToMakeAgain(context, ['']);
  if (job.requested.terminationProtection || state.facts.get('')?.cdkwave?.terminationProtection) {
    throw new CdkwaveError(
      'TERMINATION_PROTECTED',
      `${stack.name} has termination protection. Set terminationProtection to false in the app, deploy, and then destroy it.`,
    );
  }
  if (!exists) {
    const text = `${stack.name} is not deployed in ${stack.region}, so there is nothing to destroy.`;
    append({ type: 'message', key: 'unknown', level: 'NOTE', text });
  }
  const pendingDeletes = [...owned.pendingDeletes.values()];
  const work = planDestroy(stack.name, state, pendingDeletes);
  const refusals = snapshotProblems(lossesOf(state, work.removals, pendingDeletes), catalogOf(access), job.run.options);
  return { work, refusals, idle: !exists };
}

/** Commit → delete. Nothing can undo a delete, so the commit comes first, and a cancellation only stops further ones. */
async function apply(context: WaveContext): Promise<WaveEnd> {
  const { working } = context;
  if (working.phase === 'forward') {
    await Promise.all([context.checkCancel(), reserveExports(context)]);
    if (!working.hasFailed) await commit(context);
  }
  return working.phase === 'committed' ? cleanUp(context, { stopping: () => working.hasFailed }) : FINISHED;
}
