import { FINISHED, type WaveContext, type WaveEnd } from '../../apply/context';
import { catalogOf } from '../../apply/load';
import { countsOf, hasLeftovers, isUndone } from '../../apply/result';
import { rollBack } from '../../apply/rollback';
import { WorkingState } from '../../apply/working-state';
import { rollbackGates } from '../../approval/gating';
import type { Gate } from '../../contract/approval';
import { CdkwaveError, toFailure } from '../../contract/errors';
import type { StackResult } from '../../contract/results';
import { placeFlags } from '../../contract/stack-words';
import { noWork, type Plan } from '../../plan/plan';
import type { CommandPhases, CommandRules, PlanContext, Planned } from '../command';
import { noState, refuseMissingRecords } from '../missing-records';
import { orphanedAddresses } from '../named-resources';
import { leftoverVerdict } from '../verdict';
import { changesOfRollback } from './preview';

export const rules: CommandRules = {
  result,
  verdict(_options, stacks) {
    const remedy = stacks.some(({ rollback }) => rollback === 'failed')
      ? 'Remove the cause and run "cdkwave rollback" again, or pass --orphan with the logical id to give one up.'
      : undefined;
    return leftoverVerdict(stacks, { cause: 'The rollback did not finish.', remedy });
  },
};

export const phases: CommandPhases = { plan, gates, apply };

async function gates({ services }: PlanContext, _planned: Planned, made: Plan): Promise<Gate[]> {
  return rollbackGates(made, services.settings);
}

async function plan({ job, working, access, exists }: PlanContext): Promise<Planned> {
  const { stack } = job;
  const { state, owned } = working;
  const pendingDeletes = [...owned.pendingDeletes.values()];
  refuseMissingRecords(working);
  if (!exists) throw noState(stack);
  if (owned.undoables.size === 0 && !pendingDeletes.some(({ kind }) => kind === 'leftover')) {
    const error = new CdkwaveError(
      'NOT_FOUND',
      `Nothing to roll back: no failed or interrupted run has left changes in ${stack.name} that can be undone. A destroy cannot be, nor a deploy that has committed: run that command again to finish it. To go back to the version before the last deploy, run "cdkwave revert ${stack.name} ${placeFlags(stack)}".`,
    );
    if (working.events.length + working.leftovers.size === 0) throw error;
    return { work: noWork(), total: 0, failure: toFailure(error) };
  }
  const touched = [...[...owned.undoables.values()].map(({ operation }) => operation), ...pendingDeletes].map(
    ({ address }) => address,
  );
  const orphan = orphanedAddresses({ job, working });
  const unknown = orphan.filter(
    (named) => !touched.some((address) => address === named || address.startsWith(`${named}~`)),
  );
  if (unknown.length > 0) {
    throw new CdkwaveError(
      'NOT_FOUND',
      `The rollback has nothing to do with ${unknown.join(', ')}. --orphan takes one of: ${[...new Set(touched)].join(', ')}.`,
    );
  }
  const changes = changesOfRollback({
    stack: stack.name,
    resources: state.resources,
    undoables: [...owned.undoables.values()],
    pendingDeletes: owned.pendingDeletes,
    options: { ...job.run.options, orphan },
    catalog: catalogOf(access),
    sealer: access.vault,
  });
  return { work: { ...noWork(), changes }, total: owned.undoables.size, options: { orphan } };
}

/** Undoes every run that the journal holds unfinished work of. */
async function apply(context: WaveContext): Promise<WaveEnd> {
  const { plan, working, journal } = context;
  if (working.phase === 'forward') {
    if (working.hasFailed) return FINISHED;
    journal.append({ type: 'reserving' });
  }
  return rollBack(context, { runs: runsToUndo(working), revertFailed: plan.options.revertFailed });
}

/** Latest first. Only the order of undoable operations matters, so a run that left only pending deletes can go first. */
function runsToUndo({ owned: { undoables, pendingDeletes } }: WorkingState): string[] {
  const earlier = [
    ...[...undoables.values()].map(({ operation }) => operation),
    ...[...pendingDeletes.values()].filter(({ kind }) => kind === 'leftover'),
  ];
  return [...new Set(earlier.map(({ runId }) => runId))].reverse();
}

/** A rollback that began and could not finish has left something undone, which is not a failure of its own. */
function result(general: StackResult, plan: Plan, working: WorkingState): StackResult {
  const failedToBegin = working.hasFailed && working.phase === 'forward';
  const isPartial = !isUndone(working) || hasLeftovers(working);
  return {
    ...general,
    status: failedToBegin ? 'failed' : isPartial ? 'partial' : 'succeeded',
    rollback: general.rollback === 'completed' ? completion(working) : general.rollback,
    ...countsOf(plan, working, true),
  };
}

/** Every step worked, but it may have passed some over, or all of them. */
function completion({ owned, operations }: WorkingState): StackResult['rollback'] {
  if (owned.undoables.size > 0) return 'kept';
  return [...operations.values()].some(({ operation }) => operation.kind !== 'none') ? 'completed' : undefined;
}
