import { attributionOf } from '../apply/history/entry';
import { Journal } from '../apply/journal';
import { accessTo, catalogOf, loadKeys, loadStack, stackIdOf } from '../apply/load';
import { changedNothing, hasWorkToUndo } from '../apply/result';
import type { ResourceServices } from '../apply/services';
import { StackJob } from '../apply/stack-job';
import { previewFor } from '../approval/approved';
import { wholeStackGates, withGates } from '../approval/gating';
import { phasesOf, rulesOf } from '../commands';
import type { PlanContext, Planned } from '../commands/command';
import type { Gate } from '../contract/approval';
import { CdkwaveError, toFailure } from '../contract/errors';
import { type NewEntry, warning } from '../contract/journal';
import type { StackCursor } from '../contract/tasks';
import { disclosed, withWarnings } from '../plan/disclose';
import { countOperations } from '../plan/operation-count';
import { noWork, type Plan } from '../plan/plan';
import { guarded } from '../secrets/boundary';
import { exportConflict, ExportsIndex } from '../store/exports-index';
import { putOnce } from '../store/objects';
import { readStackUpload } from '../store/upload';
import { judged } from './ending';
import { partnersIn } from './partner-locks';
import { asPreview, underApproval } from './preview';
import { keepTemplates, revisePlan } from './revise';
import { signIn } from './sign-in';
import { openJob, stackTask } from './stack-task';

/** The stack as `plan` has loaded it. */
interface Planning extends PlanContext {
  journal: Journal;
}

/** The `plan` task: has the command work out what there is to do, and opens the journal if that is anything. */
export function planTask(services: ResourceServices, cursor: StackCursor): Promise<StackCursor> {
  return stackTask(services, cursor, async (job) => {
    const context = await loadForPlanning(services, job);
    if (typeof context === 'string') return job.next(context);
    if (cursor.due) {
      await revisePlan(context);
      return job.next('wave');
    }
    return planRun(context).catch(async (error: unknown) => {
      if (!(error instanceof CdkwaveError) || !hasToUndo(context)) throw error;
      const failed = { work: noWork(), total: 0, failure: toFailure(error) };
      await openRun(context, failed, assemble(context, failed));
      return job.next('wave');
    });
  });
}

async function planRun(context: Planning): Promise<StackCursor> {
  const { services, job } = context;
  const phases = phasesOf(job.run.command, job.pass);
  const planned = await phases.plan(context).catch(async (error: unknown) => {
    await publishNotes(context);
    throw error;
  });
  let plan = assemble(context, planned);
  const refusal = await refusalOf(context, planned);
  if (refusal && hasToUndo(context)) throw refusal;
  if (phases.describe) plan.changes = await phases.describe(context, planned, plan);
  const isIdle = planned.idle && context.journal.entries.length === 0;
  const gatesOf = async (): Promise<Gate[]> =>
    (await phases.gates?.(context, planned, plan)) ?? wholeStackGates(plan, services.settings);
  if (job.pass === 'preview' && !refusal) plan = await asPreview(context, plan, await gatesOf());
  if (job.isPreview || refusal || isIdle)
    return endWithoutRunning(context, withWarnings(plan, context.notes, planned.warnings), refusal);

  const partners = partnersIn(job, plan.changes);
  if (partners.some((name) => !job.partners.includes(name))) return { ...job.next('lock'), partners };

  if (!planned.failure) {
    plan = await withGates(
      plan,
      await gatesOf(),
      context.access.aws(),
      (text) => context.append(warning(text)),
      job.run,
    );
    plan = await underApproval(context, plan);
  }
  await openRun(context, planned, withWarnings(plan, context.notes, planned.warnings));
  return job.next('wave');
}

/** An earlier stack of the run has moved resources out of this one, and they must come back if this one is refused. */
function hasToUndo({ job, working }: Planning): boolean {
  return job.partners.length > 0 && job.run.options.rollback && hasWorkToUndo(working, job.runId);
}

/**
 * Plans a stack that has no lock and no journal, and ends it if there is nothing to do. That needs no lock, because
 * nothing is written that another run could miss. Anything else is left for the `plan` task to find again.
 */
export async function endIfUnchanged(bare: ResourceServices, cursor: StackCursor): Promise<StackCursor | undefined> {
  const services = { ...bare, ...guarded(bare, bare.vault) };
  const job = await openJob(services, cursor);
  try {
    const context = await loadForPlanning(services, job, { needsLock: false });
    if (typeof context === 'string') return undefined;
    const planned = await phasesOf(job.run.command).plan(context);
    if (!planned.idle || context.journal.entries.length > 0 || (await refusalOf(context, planned))) return undefined;
    const [next] = await Promise.all([
      endWithoutRunning(context, withWarnings(assemble(context, planned), context.notes)),
      job.publish([job.started()]),
    ]);
    return next;
  } catch (error) {
    if (error instanceof CdkwaveError) return undefined;
    throw error;
  }
}

/** Gives the task to go to instead, if the lock is lost, the stack has ended, or a journal is open and no turn is due. */
export async function loadForPlanning(
  services: ResourceServices,
  job: StackJob,
  { needsLock = !job.isPreview } = {},
): Promise<Planning | 'release' | 'wave'> {
  const { stack, run, runId, cursor } = job;
  // A later turn goes by the stored plan, and a clean-up by the stack's record.
  const isFresh = !cursor.due && job.pass !== 'clean-up';
  const [journal, upload] = await Promise.all([
    Journal.read(services, stack),
    rulesOf(run.command).readsApp && isFresh
      ? previewFor(job).then((preview) => preview?.upload ?? readStackUpload(services.runs, job, cursor.stack))
      : undefined,
    signIn(services, job),
  ]);
  // A job that has moved to an execution of its own comes here again, and must finish what it has begun.
  const hasBegun = journal.entries.some((entry) => entry.type === 'opened' && entry.runId === runId);
  // The lock is checked after the journal is read, so that the journal's first write fails if the lock has moved since.
  const [{ tree, working }, held, ended] = await Promise.all([
    loadStack(services, stack, journal.entries),
    !needsLock || job.lock.held(),
    job.result(),
    job.isPreview || !isFresh || hasBegun || refuseIfSuperseded(services, job),
  ]);
  // A wave stores the result before it closes the journal, and a job that starts over may find it died in between.
  const isClosing = working.closing && working.run?.runId === runId && !job.isPreview;
  if (!held || (ended && !isClosing)) return 'release';
  if (working.run && !job.isPreview && !cursor.due) return 'wave';
  await loadKeys(services, working, journal, upload);

  const notes: NewEntry[] = [];
  if (working.run && job.isPreview) {
    const text = `Run ${working.run.runId} has not finished with ${stack.name}. This is compared with what it has done so far.`;
    notes.push(warning(text, 'open'));
  }
  const access = accessTo(services, stack);
  return {
    services,
    job,
    working,
    access,
    journal,
    upload,
    notes,
    index: new ExportsIndex(services.state, stack),
    stackId: stackIdOf(access, working, runId),
    exists: tree.exists || journal.entries.length > 0,
    append: (entry) => void notes.push(entry),
    async lastRun() {
      const last = (await services.state.history(stack)).find(hasCommitted);
      return last && { committed: last.committed, leaves: rulesOf(last.command).leaves };
    },
  };
}

/** cdkd's runs do not say whether they committed, so their success stands for it. */
function hasCommitted({ committed, result }: { committed?: boolean; result?: string }): boolean {
  return committed ?? result === 'SUCCEEDED';
}

async function refuseIfSuperseded({ state }: ResourceServices, { stack, run }: StackJob): Promise<void> {
  const later = (await state.history(stack)).find(
    (each) => hasCommitted(each) && Date.parse(each.startedAt) > Date.parse(run.startedAt),
  );
  if (later) {
    throw new CdkwaveError(
      'RUN_SUPERSEDED',
      `Run ${later.runId} started after this one, and has already changed ${stack.name}. Run the command again if it should still apply.`,
    );
  }
}

/** The command's work as a plan, whose changes also show what follows from earlier runs. */
function assemble({ job, working, access, stackId }: Planning, planned: Planned): Plan {
  const { runId, run, stack } = job;
  const plan: Plan = {
    ...planned.work,
    runId,
    command: job.command,
    options: { ...run.options, orphan: job.namedAddresses, ...planned.options },
    stack,
    env: access.env,
    stackId: planned.stackId ?? stackId,
  };
  const changes = disclosed(plan, {
    state: working.state,
    pendingDeletes: [...working.owned.pendingDeletes.values()],
    undoables: [...working.owned.undoables.values()],
    catalog: catalogOf(access),
  });
  return { ...plan, changes };
}

async function refusalOf(
  { job, index }: PlanContext,
  { work, refusals = [], idle }: Planned,
): Promise<CdkwaveError | undefined> {
  if (refusals.length > 0)
    return new CdkwaveError('PLAN_REFUSED', `The plan for ${job.stack.name} was refused.`, {
      problems: refusals,
    });
  const { exports, retires } = work.exports;
  const conflicts = idle || exports.length + retires.length === 0 ? [] : await index.conflicts(work.exports);
  return conflicts.length > 0 ? exportConflict(job.stack, conflicts) : undefined;
}

/** Ends the stack with no journal: it is a preview, or its plan was refused or has nothing to do. */
async function endWithoutRunning(context: Planning, plan: Plan, refusal?: CdkwaveError): Promise<StackCursor> {
  const { job, working, journal } = context;
  // The previews of later stacks read this one's plan, and so does a release's question.
  const isRead = job.pass === 'preview' || (job.isPreview && job.run.stacks.length > 1);
  // The release's question shows a preview's warnings, and the stack's turn gives them again.
  const isQuiet = job.pass === 'preview' && !refusal;
  await Promise.all([isQuiet || publishNotes(context), isRead && storePlan(context, plan)]);
  return job.end({
    ...judged(plan, working, job.elapsedMs),
    ...(job.isPreview && { warnings: undefined, changes: plan.changes }),
    leftovers: [],
    rollback: undefined,
    status: refusal ? 'failed' : 'succeeded',
    failures: refusal ? [toFailure(refusal)] : [],
    committed: !job.isPreview && !refusal,
    unchanged: refusal && (job.isPreview || changedNothing(plan, journal.entries)),
  });
}

/** Stores the plan and its templates, and only then opens the journal, which the waves go by. */
async function openRun(
  context: Planning,
  { templates = new Map(), total, failure }: Planned,
  plan: Plan,
): Promise<void> {
  const { job, working, journal, notes } = context;
  const count = total === undefined ? countOperations(plan, working.owned.pendingDeletes.size) : { total };
  const viaCloudControl = plan.changes.resources.filter((each) => each.provisionedBy === 'cc-api').length;
  await Promise.all([
    storePlan(context, plan),
    job.publish([job.event('', 'PLAN_READY', { ...count, viaCloudControl })]),
    keepTemplates(context, templates),
  ]);
  const { runId, command, stackId } = plan;
  journal.append({
    type: 'opened',
    runId,
    command,
    startedAt: job.run.startedAt,
    stackId,
    stack: job.cursor.stack,
    asked: attributionOf(job),
  });
  for (const entry of notes) journal.append(entry);
  if (failure) journal.append({ type: 'stopped', failure });
  await journal.signOff();
}

/** With no journal to carry them, the notes go straight to the working state and the run's events. */
function publishNotes({ services, job, working, notes }: Planning): Promise<void> {
  const earlier = working.events.length;
  for (const entry of notes) working.apply({ ...entry, at: services.clock.now() });
  return job.publish(working.events.slice(earlier));
}

async function storePlan({ services, job }: Planning, plan: Plan): Promise<void> {
  await putOnce(services.runs, job.planKey, JSON.stringify(plan));
}
