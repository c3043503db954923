import { Call } from '../apply/call';
import { cleanUp } from '../apply/clean-up';
import { commit } from '../apply/commit';
import { FINISHED, type WaveContext, type WaveEnd } from '../apply/context';
import { catalogOf } from '../apply/load';
import { isProtected } from '../apply/protection';
import { freedBy, sourcesGivenUp } from '../apply/readers';
import { reserveExports } from '../apply/reserve-exports';
import { isSameStack, placeOf } from '../contract/accounts';
import type { Changes } from '../contract/changes';
import { CdkwaveError } from '../contract/errors';
import { warning } from '../contract/journal';
import { inParallel } from '../contract/parallel';
import { type ExportIntentions, physicalIdOf } from '../contract/state';
import { keeps, type Loss, lossesOf, snapshotProblems } from '../plan/removals';
import { planDestroy } from '../plan/teardown';
import { deletionProtectionOf } from '../providers/protection';
import { type Importer, isLive, isStillNeeded } from '../store/export-readers';
import type { CommandPhases, CommandRules, PlanContext, Planned } from './command';
import { withSkippedDeletes } from './deploy/unusable-ids';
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
  const { options } = job.run;
  const isTerminationProtected =
    job.requested.terminationProtection || state.facts.get('')?.cdkwave?.terminationProtection;
  if (isTerminationProtected && !options.removeProtection) {
    throw new CdkwaveError(
      'TERMINATION_PROTECTED',
      `${stack.name} has termination protection. Pass --remove-protection, or set terminationProtection to false in the app and deploy first.`,
    );
  }
  if (!exists) {
    append(warning(`${stack.name} is not deployed in ${placeOf(stack)}, so there is nothing to destroy.`, 'unknown'));
  }
  const pendingDeletes = [...owned.pendingDeletes.values()];
  const work = planDestroy(stack.name, state, pendingDeletes);
  const losses = lossesOf(state, work.removals, pendingDeletes);
  if (exists && isTerminationProtected)
    append(warning(`${stack.name} has termination protection, which --remove-protection overrides.`));
  if (options.removeProtection) await showProtection(context, losses, work.changes);
  work.exports = { ...work.exports, ...(await readersAndSources(context, work.exports.retires)) };
  const refusals = snapshotProblems(losses, catalogOf(access), options);
  return withSkippedDeletes(context, { work, refusals, idle: !exists });
}

/** The importers that do not hold a destroy back, and the stacks whose clean-up has been waiting for this one. */
async function readersAndSources(
  context: PlanContext,
  exports: string[],
): Promise<Pick<ExportIntentions, 'excused' | 'frees'>> {
  const { job, working, index } = context;
  const { run, stack } = job;
  const [importers, frees] = await Promise.all([
    run.stacks.length > 1 ? index.importersOf(exports) : [],
    freedBy(context, sourcesGivenUp(working.state.facts.values(), [])),
  ]);
  const records = importers.length > 0 ? await index.records() : [];
  // In a dry run, the readers before it are still there. One that has moved on cannot go first if it is now a producer.
  const isExcused = (importer: Importer): boolean =>
    run.stacks.some((each) => isSameStack(each, { ...stack, name: importer.stack })) &&
    (job.isPreview || (!isLive(importer) && !isStillNeeded(importer.stack, records)));
  return {
    excused: importers.filter(isExcused).map(({ exportName, stack: name }) => ({ exportName, stack: name })),
    frees,
  };
}

/** Adds to a plan's changes, which has one for each of these losses, what `--remove-protection` will do. */
async function showProtection({ access, stackId }: PlanContext, losses: Loss[], changes: Changes): Promise<void> {
  const mayHaveAny = ({ record, policy }: Loss): boolean =>
    !keeps(policy) && physicalIdOf(record) !== undefined && deletionProtectionOf(record.resourceType) !== undefined;
  if (!losses.some(mayHaveAny)) return;
  await inParallel([...losses.entries()], async ([index, loss]) => {
    const { address, record } = loss;
    const change = changes.resources[index];
    if (change && mayHaveAny(loss) && (await isProtected(Call.reading(access, stackId, address, record), record)))
      change.notes = [...(change.notes ?? []), 'loses its deletion protection first'];
  });
  const effect = 'Deletion protection is turned off on each resource that is destroyed, whoever turned it on.';
  changes.effects = [...(changes.effects ?? []), effect];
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
