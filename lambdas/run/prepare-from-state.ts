import { refuseMissingRecords, refuseToMakeAgain } from '../apply/missing-records';
import { changesOfRollback } from '../apply/rehearsal';
import { addressIn } from '../contract/address';
import { CdkwaveError, type Failure, toFailure } from '../contract/errors';
import { noWork } from '../plan/plan';
import { lossesOf, snapshotProblems } from '../plan/removals';
import { planDestroy, planOrphan } from '../plan/teardown';
import type { Preparation, Prepared } from './prepare-deploy';
import { noState, type StackJob } from './stack-job';
import { catalogOf } from './standing';

export interface FromState extends Prepared {
  /** The run is to fail with this, but first closes the journal, which has something to report. */
  failure?: Failure;
}

/** The work of the commands that need no app. `known` says whether the stack has a record or a journal. */
export async function prepareWithoutApp(preparation: Preparation, known: boolean): Promise<FromState> {
  const { services, job, ledger, access, append } = preparation;
  const { stack, run } = job;
  const { state, holdings } = ledger;
  const discards = [...holdings.discards.values()];
  const nothing = { work: noWork(), refusals: [], idle: false, templates: new Map() };
  if (run.command !== 'orphan') refuseMissingRecords(ledger);
  if (run.command === 'destroy') {
    // With its record lost, "nothing to destroy" would be untrue.
    if (!known) await refuseToMakeAgain(services.state, ledger, ['']);
    if (job.requested.terminationProtection || state.facts.get('')?.cdkwave?.terminationProtection) {
      throw new CdkwaveError(
        'TERMINATION_PROTECTED',
        `${stack.name} has termination protection. Set terminationProtection to false in the app, deploy, and then destroy it.`,
      );
    }
    if (!known)
      append({
        type: 'message',
        key: 'unknown',
        level: 'NOTE',
        text: `${stack.name} is not deployed in ${stack.region}, so there is nothing to destroy.`,
      });
    const work = planDestroy(stack.name, state, discards);
    return {
      ...nothing,
      work,
      idle: !known,
      refusals: snapshotProblems(lossesOf(state, work.removals, discards), catalogOf(access)),
    };
  }
  if (!known && !(run.command === 'orphan' && (await wasDeployed(preparation)))) throw noState(stack);
  if (run.command === 'drift') return nothing;
  if (run.command === 'orphan')
    return { ...nothing, work: planOrphan(stack.name, state, discards, addressesNamed(job)) };

  if (holdings.undoables.size === 0 && !discards.some(({ kind }) => kind === 'leftover')) {
    const error = new CdkwaveError(
      'NOT_FOUND',
      `Nothing to roll back: no failed or interrupted run has left changes in ${stack.name} that can be undone. A destroy cannot be, nor a deploy that has committed: run that command again to finish it, or deploy the earlier app.`,
    );
    if (ledger.events.length + ledger.leftovers.size === 0) throw error;
    return { ...nothing, failure: toFailure(error) };
  }
  const touched = [...[...holdings.undoables.values()].map(({ operation }) => operation), ...discards].map(
    ({ address }) => address,
  );
  const strangers = addressesNamed(job).filter(
    (named) => !touched.some((address) => address === named || address.startsWith(`${named}~`)),
  );
  if (strangers.length > 0) {
    throw new CdkwaveError(
      'NOT_FOUND',
      `The rollback has nothing to do with ${strangers.join(', ')}. --orphan takes one of: ${[...new Set(touched)].join(', ')}.`,
    );
  }
  const changes = changesOfRollback({
    stack: stack.name,
    resources: state.resources,
    undoables: [...holdings.undoables.values()],
    discards: holdings.discards,
    options: run.options,
    catalog: catalogOf(access),
    sealer: access.vault,
  });
  return { ...nothing, work: { ...nothing.work, changes } };
}

/** Whether the history says that the stack exists. If its record is lost, `state orphan` is the way to give it up. */
async function wasDeployed({ services, job }: Preparation): Promise<boolean> {
  const history = await services.state.history(job.stack);
  const last = history.find(({ committed, result }) => committed ?? result === 'SUCCEEDED');
  return last !== undefined && last.command !== 'destroy' && last.command !== 'orphan';
}

/** `state orphan Parent~Child` names the nested stack itself, or with `--resource` something inside it. */
export function addressesNamed({ requested, run }: StackJob): string[] {
  const scope = requested.name.split('~').slice(1).join('~');
  return scope !== '' && run.options.orphan.length === 0
    ? [scope]
    : run.options.orphan.map((logicalId) => addressIn(scope, logicalId));
}
