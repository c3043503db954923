import { Journal } from '../apply/journal';
import type { Ledger } from '../apply/ledger';
import { changedNothing, resultOf } from '../apply/report';
import { securityOf, withGates } from '../approval/gating';
import { CdkwaveError, toFailure } from '../contract/errors';
import type { NewEntry } from '../contract/journal';
import { runKeys } from '../contract/keys';
import { readsApp, stackUpload } from '../contract/request';
import type { StackCursor } from '../contract/tasks';
import { disclosed, withWarnings } from '../plan/disclose';
import type { Plan } from '../plan/plan';
import { prepareImport } from '../import/prepare';
import { exportConflict, ExportsIndex } from '../store/exports-index';
import { putOnce } from '../store/objects';
import { reportingTask } from './ending';
import { type Preparation, type Prepared, prepareDeploy } from './prepare-deploy';
import { addressesNamed, type FromState, prepareWithoutApp } from './prepare-from-state';
import type { ResourceServices } from './services';
import type { StackJob } from './stack-job';
import { accessTo, catalogOf, loadKeys, loadStanding, stackIdOf } from './standing';
import { readUpload } from './upload';

/** The `plan` task: works out what the command comes to, and opens the journal if there is anything to do. */
export function planTask(services: ResourceServices, cursor: StackCursor): Promise<StackCursor> {
  return reportingTask(services, cursor, async (job) => {
    const { stack, run, runId } = job;
    const [journal, upload] = await Promise.all([
      Journal.read(services, stack),
      readsApp(run.command) ? readUpload(services.runs, runKeys.upload(runId, cursor.stack), stackUpload) : undefined,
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
    if (ledger.run) {
      const text = `Run ${ledger.run.runId} has not finished with ${stack.name}. This is compared with what it has done so far.`;
      notes.push({ type: 'message', key: 'open', level: 'WARNING', text });
    }
    const access = accessTo(services, stack);
    const index = new ExportsIndex(services.state, stack);
    const preparation: Preparation = {
      services,
      job,
      ledger,
      access,
      index,
      stackId: stackIdOf(access, ledger, runId),
      append: (entry) => void notes.push(entry),
    };
    const ownEvents = ledger.events.length;
    const tell = (): Promise<void> => {
      for (const entry of notes) ledger.apply({ ...entry, at: services.clock.now() });
      return job.publish(ledger.events.slice(ownEvents));
    };

    let prepared: FromState;
    try {
      prepared = upload
        ? await (run.command === 'import' ? prepareImport : prepareDeploy)(preparation, upload)
        : await prepareWithoutApp(preparation, tree.exists || journal.entries.length > 0);
    } catch (error) {
      await tell();
      throw error;
    }
    const { stackId = preparation.stackId } = prepared;
    const options = { ...run.options, orphan: addressesNamed(job) };
    let plan: Plan = { ...prepared.work, runId, command: run.command, options, stack, env: access.env, stackId };
    const { undoables, discards } = ledger.holdings;
    const holding = { state: ledger.state, discards: [...discards.values()], undoables: [...undoables.values()] };
    plan.changes = disclosed(plan, { ...holding, catalog: catalogOf(access) });
    const refusal = run.command === 'diff' ? undefined : await refusalOf(preparation, prepared);
    const idle = prepared.idle && journal.entries.length === 0;
    if (run.command === 'diff' && options.failOn === 'broadening') {
      plan.changes.security = await securityOf(preparation, prepared, plan);
    }
    if (job.isPreview || refusal || idle) {
      plan = withWarnings(plan, notes);
      await Promise.all([tell(), job.isPreview && run.stacks.length > 1 && store(services, job, plan)]);
      const result = {
        ...resultOf(plan, ledger, job.elapsedMs),
        leftovers: [],
        rollback: undefined,
        ...(job.isPreview && { warnings: undefined }),
        changes: job.isPreview ? plan.changes : undefined,
      };
      const failures = refusal ? [toFailure(refusal)] : [];
      return job.end({
        ...result,
        status: refusal ? 'failed' : 'succeeded',
        failures,
        committed: !job.isPreview && !refusal,
        unchanged: refusal && (job.isPreview || changedNothing(plan, journal.entries)),
      });
    }

    if (!prepared.failure) plan = await withGates(preparation, prepared, plan);
    plan = withWarnings(plan, notes, run.command === 'deploy' ? prepared.warnings : []);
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
    if (prepared.failure) journal.append({ type: 'stopped', failure: prepared.failure });
    await journal.signOff();
    return job.next('wave');
  });
}

async function refusalOf(
  { job, index }: Preparation,
  { work, refusals, idle }: Prepared,
): Promise<CdkwaveError | undefined> {
  if (refusals.length > 0)
    return new CdkwaveError('PLAN_REFUSED', `The plan for ${job.stack.name} was refused.`, {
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
      `Run ${later.runId} started after this one, and has already changed ${stack.name}. Run the command again if it should still apply.`,
    );
  }
}

function operationsIn({ command, steps, removals }: Plan, { holdings }: Ledger): number {
  if (command === 'rollback') return holdings.undoables.size;
  if (command === 'drift') return 0;
  const counts = Object.values(steps).map(({ action, replacement }) =>
    replacement === 'certain' ? 2 : action === 'none' ? 0 : 1,
  );
  return counts.reduce((sum: number, count) => sum + count, removals.length + holdings.discards.size);
}

async function store({ runs }: ResourceServices, job: StackJob, plan: Plan): Promise<void> {
  await putOnce(runs, runKeys.plan(job.runId, job.cursor.stack), JSON.stringify(plan));
}
