import { Journal } from '../apply/journal';
import type { Ledger } from '../apply/ledger';
import { resultOf } from '../apply/report';
import { newStackId } from '../apply/stack-id';
import { securityOf, withGates } from '../approval/gating';
import { addressIn } from '../contract/address';
import { CdkwaveError, toFailure } from '../contract/errors';
import type { NewEntry } from '../contract/journal';
import { runKeys } from '../contract/keys';
import { stackUpload } from '../contract/request';
import type { StackCursor } from '../contract/tasks';
import { noWork, type Plan } from '../plan/plan';
import { lossesOf, snapshotProblems } from '../plan/removals';
import { planDestroy, planOrphan } from '../plan/teardown';
import { exportConflict, ExportsIndex } from '../store/exports-index';
import { putOnce } from '../store/objects';
import { type Preparation, type Prepared, prepareDeploy } from './prepare-deploy';
import type { ResourceServices } from './services';
import { type StackJob, stackTask } from './stack-job';
import { accessTo, catalogOf, loadKeys, loadStanding } from './standing';
import { readUpload } from './upload';

/** The `plan` task: works out what the command comes to, and opens the journal if there is anything to do. */
export function planTask(services: ResourceServices, cursor: StackCursor): Promise<StackCursor> {
  return stackTask(services, cursor, async (job) => {
    const { stack, run, runId } = job;
    const deploying = run.command === 'deploy' || run.command === 'diff';
    const [journal, upload] = await Promise.all([
      Journal.read(services, stack),
      deploying ? readUpload(services.runs, runKeys.upload(runId, cursor.stack), stackUpload) : undefined,
    ]);
    // The lock is checked after the journal is read, so that the journal's first write fails if the lock has moved since.
    const [{ tree, ledger }, held, ended] = await Promise.all([
      loadStanding(services, stack, journal.entries),
      job.isPreview || job.lock.held(),
      job.result(),
      job.isPreview || refuseIfSuperseded(services, job),
    ]);
    if (!held || ended) return job.next('release');
    if (ledger.run && !job.isPreview) return job.next('wave');
    await loadKeys(services, ledger, journal, upload);

    const notes: NewEntry[] = [];
    if (ledger.run)
      notes.push(
        note(
          'WARNING',
          `Run ${ledger.run.runId} has not finished with ${stack.name}. This is compared with what it has done so far.`,
        ),
      );
    const access = accessTo(services, stack);
    const index = new ExportsIndex(services.state, stack);
    const stackId = ledger.state.facts.get('')?.cdkwave?.stackId ?? newStackId(access.env, stack.name, runId);
    const preparation: Preparation = {
      services,
      job,
      ledger,
      access,
      index,
      stackId,
      append: (entry) => void notes.push(entry),
    };
    const ownEvents = ledger.events.length;
    const tell = (): Promise<void> => {
      for (const entry of notes) ledger.apply({ ...entry, at: services.clock.now() });
      return job.publish(ledger.events.slice(ownEvents));
    };

    let prepared: Prepared;
    try {
      prepared = upload
        ? await prepareDeploy(preparation, upload)
        : prepareWithoutApp(preparation, tree.exists || journal.entries.length > 0);
    } catch (error) {
      await tell();
      throw error;
    }
    const options = { ...run.options, orphan: addressesNamed(job) };
    let plan: Plan = { ...prepared.work, runId, command: run.command, options, stack, env: access.env, stackId };
    const refusal = run.command === 'diff' ? undefined : await refusalOf(preparation, prepared);
    const idle = prepared.idle && journal.entries.length === 0;
    if (run.command === 'diff' && options.failOn === 'broadening') {
      plan.changes.security = await securityOf(preparation, prepared, plan);
    }
    if (job.isPreview || refusal || idle) {
      await Promise.all([tell(), job.isPreview && run.stacks.length > 1 && store(services, job, plan)]);
      const result = {
        ...resultOf(plan, ledger, job.elapsedMs),
        leftovers: [],
        rollback: undefined,
        changes: job.isPreview ? plan.changes : undefined,
      };
      const failures = refusal ? [toFailure(refusal)] : [];
      return job.end({
        ...result,
        status: refusal ? 'failed' : 'succeeded',
        failures,
        committed: !job.isPreview && !refusal,
      });
    }

    if (!prepared.idle) plan = await withGates(preparation, prepared, plan);
    const { keys, objects } = services.state;
    await Promise.all([
      store(services, job, plan),
      job.publish([job.event('', 'PLAN_READY', { total: operationsIn(plan, ledger) })]),
      ...[...prepared.templates].map(([hash, template]) =>
        putOnce(objects, keys.template(stack, hash), JSON.stringify(template)),
      ),
    ]);
    journal.append({
      type: 'opened',
      runId,
      command: run.command,
      startedAt: run.startedAt,
      stackId,
      stack: cursor.stack,
    });
    for (const entry of notes) journal.append(entry);
    await journal.signOff();
    return job.next('wave');
  });
}

function prepareWithoutApp({ job, ledger, access, append }: Preparation, known: boolean): Prepared {
  const { stack, run } = job;
  const { state, holdings } = ledger;
  const discards = [...holdings.discards.values()];
  const nothing = { work: noWork(), refusals: [], idle: false, templates: new Map() };
  if (run.command === 'destroy') {
    if (job.requested.terminationProtection || state.facts.get('')?.cdkwave?.terminationProtection) {
      throw new CdkwaveError(
        'TERMINATION_PROTECTED',
        `${stack.name} has termination protection. Set terminationProtection to false in the app, deploy, and then destroy it.`,
      );
    }
    if (!known)
      append(note('NOTE', `${stack.name} is not deployed in ${stack.region}, so there is nothing to destroy.`));
    const work = planDestroy(stack.name, state, discards);
    return {
      ...nothing,
      work,
      idle: !known,
      refusals: snapshotProblems(lossesOf(state, work.removals, discards), catalogOf(access)),
    };
  }
  if (!known)
    throw new CdkwaveError(
      'NOT_FOUND',
      `${stack.name} has no state in ${stack.region}. "cdkwave state list" shows the stacks that have.`,
    );
  if (run.command === 'orphan')
    return { ...nothing, work: planOrphan(stack.name, state, discards, addressesNamed(job)) };

  if (holdings.undoables.size + discards.length + ledger.events.length === 0) {
    throw new CdkwaveError(
      'NOT_FOUND',
      `Nothing to roll back: no failed or interrupted run has left changes in ${stack.name}.`,
    );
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
  return nothing;
}

/** `state orphan Parent~Child` names the nested stack itself, or with `--resource` something inside it. */
function addressesNamed({ requested, run }: StackJob): string[] {
  const scope = requested.name.split('~').slice(1).join('~');
  return scope !== '' && run.options.orphan.length === 0
    ? [scope]
    : run.options.orphan.map((logicalId) => addressIn(scope, logicalId));
}

async function refusalOf(
  { job, index }: Preparation,
  { work, refusals, idle }: Prepared,
): Promise<CdkwaveError | undefined> {
  if (refusals.length > 0)
    return new CdkwaveError('PLAN_REFUSED', `The plan for ${job.stack.name} was refused. Nothing was changed.`, {
      problems: refusals,
    });
  // A dry run of several stacks cannot tell which readers the ones before it would have taken away.
  const retires = job.isPreview && job.run.stacks.length > 1 ? [] : work.exports.retires;
  const conflicts =
    idle || work.exports.exports.length + retires.length === 0
      ? []
      : await index.conflicts({ ...work.exports, retires });
  return conflicts.length > 0 ? exportConflict(job.stack, conflicts) : undefined;
}

async function refuseIfSuperseded({ state }: ResourceServices, { stack, run }: StackJob): Promise<void> {
  const later = (await state.history(stack)).find(
    ({ committed, result, startedAt }) =>
      (committed ?? result === 'SUCCEEDED') && Date.parse(startedAt) > Date.parse(run.startedAt),
  );
  if (later) {
    throw new CdkwaveError(
      'RUN_SUPERSEDED',
      `Run ${later.runId} started after this one, and has already changed ${stack.name}. Nothing was changed. Run the command again if it should still apply.`,
    );
  }
}

function operationsIn({ command, steps, removals }: Plan, { holdings }: Ledger): number {
  if (command === 'rollback') return holdings.undoables.size;
  const counts = Object.values(steps).map(({ action, replacement }) =>
    replacement === 'certain' ? 2 : action === 'none' ? 0 : 1,
  );
  return counts.reduce((sum: number, count) => sum + count, removals.length + holdings.discards.size);
}

async function store({ runs }: ResourceServices, job: StackJob, plan: Plan): Promise<void> {
  await putOnce(runs, runKeys.plan(job.runId, job.cursor.stack), JSON.stringify(plan));
}

function note(level: 'NOTE' | 'WARNING', text: string): NewEntry {
  return { type: 'message', key: text, level, text };
}
