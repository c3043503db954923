import { type Closing, handedOn, writeState } from '../apply/close';
import { followCourse, type Halt } from '../apply/course';
import { stackEvent } from '../apply/events';
import { Fenced, Journal } from '../apply/journal';
import type { Ledger } from '../apply/ledger';
import { Pulse } from '../apply/pulse';
import { changedNothing, resultOf, settledKey } from '../apply/report';
import { putQuestion, takeDecisions } from '../approval/questions';
import { CdkwaveError, toFailure } from '../contract/errors';
import type { NewEntry } from '../contract/journal';
import { runKeys } from '../contract/keys';
import type { StackCursor } from '../contract/tasks';
import type { Plan } from '../plan/plan';
import { ExportsIndex } from '../store/exports-index';
import { recordRun } from '../store/history';
import { update } from '../store/objects';
import { reportDrift } from './drift';
import { driverFor } from './driver';
import { reportingTask } from './ending';
import type { ResourceServices } from './services';
import { cancellation, type StackJob } from './stack-job';
import { stallsIn, unlessStalled } from './stalls';
import { loadKeys, loadStanding } from './standing';

/** The `wave` task: takes the journal's run as far as it can. A journal of another run is a dead one's, to be settled. */
export function waveTask(services: ResourceServices, cursor: StackCursor): Promise<StackCursor> {
  return reportingTask(services, cursor, async (job) => {
    try {
      if (job.isPreview) return await reportDrift(services, job);
      const [journal, plan] = await Promise.all([Journal.read(services, job.stack), job.plan()]);
      return await unlessStalled(stallsIn(journal.entries, job.runId), () => runWave(services, job, journal, plan));
    } catch (error) {
      if (error instanceof Fenced) return job.next('wave', 1000);
      throw error;
    }
  });
}

async function runWave(
  services: ResourceServices,
  job: StackJob,
  journal: Journal,
  stored: Plan | undefined,
): Promise<StackCursor> {
  const { clock } = services;
  const deadline = clock.now() + services.budgetMs;
  const opened = journal.entries.find((entry) => entry.type === 'opened');
  // With no open journal, this wave ran before and its answer was lost. `plan` finds out how far it got.
  if (!opened) return job.next('plan');
  const settling = opened.runId !== job.runId || opened.stack !== job.cursor.stack;
  const plan = settling ? undefined : stored;
  if (!settling && !plan) throw new CdkwaveError('INTERNAL', 'The run has lost its plan. Run the command again.');

  // The lock is checked after the journal is read, so that the first write fails if the lock has moved since.
  const claiming = job.lock.held().then(async (held) => {
    if (held && (settling || journal.quietAt > 0)) {
      journal.append({ type: 'interrupted', quietAt: journal.quietAt, by: settling ? job.runId : undefined });
      await journal.flush();
    }
    return held;
  });
  // State is read after a dead wave has been fenced, in case it was still writing.
  if (settling || journal.quietAt > 0) await claiming;
  let firstLook: Promise<boolean> | undefined = job.isCancelled();
  const [held, { tree, ledger }] = await Promise.all([
    claiming,
    loadStanding(services, job.stack, journal.entries),
    firstLook,
  ]);
  if (!held) return job.next('release');
  journal.onAppend = (entry) => ledger.apply(entry);
  if (plan) journal.append({ type: 'wave', turn: job.cursor.turn });
  await Promise.all([loadKeys(services, ledger, journal, plan), plan?.seals && services.vault.prepare()]);
  if (plan) await takeDecisions(services, job, { plan, ledger, journal });

  const checkCancel = async (): Promise<void> => {
    const stoppable = (): boolean =>
      !ledger.closing &&
      ledger.failures.length === 0 &&
      (plan?.command === 'destroy' || (plan?.command === 'deploy' && ledger.phase === 'forward'));
    const early = firstLook;
    firstLook = undefined;
    if (stoppable() && (await (early ?? job.isCancelled())) && stoppable())
      journal.append({ type: 'stopped', failure: toFailure(cancellation()) });
  };
  const index = new ExportsIndex(services.state, job.stack);
  // A dead run's events are not this run's. They go to the stack's history instead.
  const pulse = new Pulse({
    clock,
    journal,
    ledger,
    look: checkCancel,
    publish: (events) => job.publish(settling ? [] : events),
  });
  let halt: Halt;
  try {
    const driver = driverFor(services, job, { journal, ledger, deadline });
    halt = plan ? await followCourse({ ...driver.courseFor(plan), index, checkCancel }) : await driver.finishOpen();
  } catch (error) {
    // This ends the run, and its result is read from the stored journal.
    if (error instanceof CdkwaveError) await Promise.all([journal.flush(), pulse.publish()]);
    throw error;
  } finally {
    await pulse.stop();
  }

  if (plan && typeof halt === 'object') {
    await pulse.publish();
    await journal.signOff();
    if ('ask' in halt) return putQuestion(services, job, { plan, ledger }, halt.ask);
    await amend(services, job, halt.amended);
    return job.next('wave');
  }
  const resumeAt = typeof halt === 'number' ? halt : clock.now() < ledger.quietAt ? ledger.quietAt : undefined;
  if (resumeAt !== undefined) {
    if (settling)
      await job.publish([
        job.event('settling', 'NOTE', { message: `Run ${opened.runId} was interrupted. Settling what it left first.` }),
      ]);
    await pulse.publish();
    await journal.signOff();
    return job.next('wave', resumeAt - clock.now());
  }
  const closing = { ledger, journal, tree, index, now: clock.now() };
  if (!plan) return settle(services, job, closing);
  await Promise.all([writeState(closing), pulse.publish()]);
  await Promise.all([pulse.publish(), recordEarly(services, job, ledger)]);
  const result = resultOf(plan, ledger, job.elapsedMs);
  const unchanged = result.status === 'failed' ? changedNothing(plan, journal.entries) : undefined;
  const next = await job.end({ ...result, unchanged });
  await journal.replaceWith(handedOn(ledger));
  return next;
}

/** Stores a drift's plan with its survey. The first one stands, because a question may already name its hash. */
function amend({ runs }: ResourceServices, job: StackJob, plan: Plan): Promise<void> {
  return update(runs, runKeys.plan(job.runId, job.cursor.stack), (body = '{}') =>
    (JSON.parse(body) as Plan).survey ? undefined : JSON.stringify(plan),
  );
}

/**
 * `release` writes a run's history, but never runs if the execution is stopped, and the journal is about to go. So two
 * things are written now: what the run left in AWS, and that a record is gone on purpose.
 */
async function recordEarly({ state, clock }: ResourceServices, job: StackJob, ledger: Ledger): Promise<void> {
  const isEmptied = ledger.phase === 'committed' && ledger.state.resources.size === 0;
  if (ledger.leftovers.size === 0 && !isEmptied) return;
  const events = [...ledger.leftovers].map(([key, { stack, logicalId, path, resourceType, physicalId, message }]) =>
    job.event(key, 'RESOURCE_LEFT', { stackName: stack, logicalId, path, resourceType, physicalId, message }),
  );
  const { command, startedAt } = job.run;
  const run = {
    runId: job.runId,
    command,
    startedAt,
    finishedAt: new Date(clock.now()).toISOString(),
    committed: ledger.phase === 'committed',
  };
  await Promise.all([job.publish(events), recordRun(state, job.stack, run, [...ledger.events, ...events])]);
}

/** Closes a dead run's journal as it stands, undoing nothing. What it had to report passes to the next run that ends. */
async function settle({ state }: ResourceServices, job: StackJob, closing: Closing): Promise<StackCursor> {
  const { ledger, journal, now } = closing;
  const { runId = '', command, startedAt = '' } = ledger.run ?? {};
  if (await wasOpenedTooLate(state, ledger)) {
    await journal.replaceWith(handedOn(ledger));
    return job.next('plan');
  }
  await writeState(closing);
  const events = [
    stackEvent(job.stack, '', Date.parse(startedAt), 'RUN_STARTED', { command }),
    ...ledger.events,
    stackEvent(job.stack, '', now, 'RUN_FINISHED', {
      result: 'FAILED',
      message: `Interrupted, and settled by run ${job.runId}.`,
    }),
  ];
  const finishedAt = new Date(now).toISOString();
  await recordRun(
    state,
    job.stack,
    { runId, command, startedAt, finishedAt, result: 'FAILED', committed: ledger.phase === 'committed' },
    events,
  );
  const text = `Run ${runId} was interrupted. What it had done is now recorded in state.`;
  await journal.replaceWith([
    ...handedOn(ledger),
    ...[...ledger.leftovers]
      .filter(([key]) => !isRetried(ledger, key))
      .map(([key, leftover]): NewEntry => ({ type: 'leftover', key: `${runId} ${key}`, leftover })),
    { type: 'message', key: settledKey(runId, job.runId), level: 'NOTE', text },
  ]);
  return job.next('plan');
}

/** A `plan` task that ran twice can open the journal again after its run has ended. There is nothing to settle then. */
async function wasOpenedTooLate(state: ResourceServices['state'], ledger: Ledger): Promise<boolean> {
  if (ledger.operations.size + ledger.leftovers.size > 0 || ledger.reserving || ledger.phase !== 'forward')
    return false;
  return (await state.history(ledger.stack)).some(({ runId, result }) => runId === ledger.run?.runId && result);
}

/** A delete that failed and is still on the books is reported by the run that tries it next. */
function isRetried({ holdings, state, leftovers }: Ledger, key: string): boolean {
  return (
    leftovers.get(key)?.kind === 'skipped' &&
    (holdings.discards.has(key) || state.resources.has(key.replace(/^live /, '')))
  );
}
