import { CdkwaveError, toFailure } from '../contract/errors';
import { withSurvey } from '../drift/changes';
import { confirmPhase, observePhase, previewPhase, reconcilePhase } from '../drift/phases';
import { adopt } from '../import/adopt';
import { retire } from '../import/retire';
import { exportsIn } from '../plan/deploy';
import { openGates } from '../plan/gates';
import type { Plan } from '../plan/plan';
import { isOrphaned } from '../plan/teardown';
import type { ExportsIndex } from '../store/exports-index';
import { cleanUpPhase, orphanPhase, reportUnreached } from './clean-up';
import { commit } from './commit';
import type { Phase, WaveContext } from './context';
import { forwardPhase } from './forward';
import { hasWorkToUndo, isUndone } from './report';
import { rollbackPhase, runsToUndo } from './rollback';
import type { Walked } from './scheduler';

export interface Course extends WaveContext {
  index: ExportsIndex;
  walk(phase: Phase, stopping?: () => boolean): Promise<Walked>;
  /** Stops the run if it has been cancelled and can still be stopped. */
  checkCancel(): Promise<void>;
}

/** When to go on, or the scope whose question comes first, or a plan to go on with, or nothing if only closing is left. */
export type Halt = number | { ask: string } | { amended: Plan } | undefined;

const STILL_NEEDED = 'a resource that depends on it is still there';

/**
 * Takes a run as far as one wave can. Where it stands is in the ledger, so every wave starts from the top.
 *
 *     deploy     reserve → forward → commit → clean up and observe, or after a failure → roll back
 *     destroy    reserve → commit → clean up
 *     rollback   roll back
 *     orphan     forget
 *     import     reserve → adopt → commit, if that was all of the stack → retire CloudFormation's stack
 *     drift      reconcile → confirm
 *
 * The top-level stack's gates stand before all of that, and a nested stack's inside `forward`. A drift that asks first
 * reads what it will ask about.
 */
export async function followCourse(course: Course): Promise<Halt> {
  const { plan, ledger, journal } = course;
  const failed = (): boolean => ledger.failures.length > 0;
  if (ledger.closing) return undefined;
  if (ledger.approved.get('') === false) return undefined;
  if (openGates(plan, ledger.events).some(([, { scope }]) => scope === '')) {
    if (failed()) return undefined;
    return plan.command === 'drift' && !plan.survey ? preview(course) : { ask: '' };
  }
  if (plan.command === 'orphan') return forget(course);
  if (plan.command === 'import') return bringIn(course);
  if (plan.command === 'drift') return reconcile(course);

  if (ledger.phase === 'forward' && plan.command !== 'rollback') {
    await Promise.all([course.checkCancel(), reserve(course)]);
    const phase = forwardPhase(course);
    const walked = await course.walk(phase, failed);
    if (walked.status === 'paused') return walked.resumeAt;
    if (!failed() && ledger.operations.size > 0) await course.checkCancel();
    const ask = phase.closed?.get(walked.held ?? '');
    if (!failed() && ask !== undefined) return { ask };
    if (!failed()) await commit(course, course.index);
  }
  if (ledger.phase === 'committed') return cleanUp(course);

  if (ledger.phase === 'forward') {
    const wanted = plan.command === 'rollback' ? !failed() : plan.options.rollback && hasWorkToUndo(ledger, plan.runId);
    if (!wanted) return undefined;
    if (plan.command === 'rollback') journal.append({ type: 'reserving' });
    journal.append({ type: 'rollingBack' });
  }
  return rollBack(course);
}

/** Marks the exports index before anything is applied. It is done again until something has begun. */
async function reserve({ plan, ledger, journal, index }: Course): Promise<void> {
  const { imports, exports } = plan.exports;
  const imported = [...ledger.state.facts.values()].some((facts) => facts.imports?.length);
  const involved = imported || Object.keys(imports).length + exports.length + exportsIn(ledger.state).length > 0;
  if (!involved || ledger.operations.size > 0 || ledger.failures.length > 0) return;
  if (!ledger.reserving) journal.append({ type: 'reserving' });
  await journal.flush();
  try {
    await index.reserve(plan.exports, () => journal.ensureLease());
  } catch (error) {
    if (!(error instanceof CdkwaveError)) throw error;
    journal.append({ type: 'stopped', failure: toFailure(error) });
  }
}

async function cleanUp(course: Course): Promise<number | undefined> {
  const { plan, ledger } = course;
  // A deploy that has committed only goes forward. A destroy has nothing else to it, so it can be stopped.
  const cancelled = (): boolean => plan.command === 'destroy' && ledger.failures.length > 0;
  const phase = cleanUpPhase(course);
  const observing = observePhase(course);
  const both = {
    graph: new Map([...phase.graph, ...observing.graph]),
    tasks: new Map([...phase.tasks, ...observing.tasks]),
  };
  const walked = await course.walk(both, cancelled);
  if (walked.status === 'paused') return walked.resumeAt;
  if (!cancelled()) reportUnreached(course, phase, walked.unreached, STILL_NEEDED);
  return undefined;
}

async function rollBack(course: Course): Promise<number | undefined> {
  // A handler may answer a revert with a new id. What that displaces is this run's own to delete, last of all.
  for (const runId of [...runsToUndo(course), course.plan.runId]) {
    const phase = rollbackPhase(course, runId);
    const walked = await course.walk(phase);
    if (walked.status === 'paused') return walked.resumeAt;
    reportUnreached(course, phase, walked.unreached, STILL_NEEDED);
    if (!isUndone(course.ledger)) break;
  }
  return undefined;
}

async function forget(course: Course): Promise<number | undefined> {
  const { plan, ledger, journal } = course;
  const planned = new Set(plan.removals.map(({ address }) => address));
  const unplanned = [...ledger.state.resources.keys()].filter(
    (address) => isOrphaned(address, plan.options.orphan) && !planned.has(address),
  );
  if (unplanned.length > 0) {
    const message = `${unplanned.join(', ')} came into state after the plan was made. Run the command again.`;
    journal.append({ type: 'stopped', failure: { code: 'PLAN_EXCEEDED', message } });
    return undefined;
  }
  if (!ledger.reserving) journal.append({ type: 'reserving' });
  if (ledger.phase === 'forward' && plan.options.orphan.length === 0) await commit(course, course.index);
  const walked = await course.walk(orphanPhase(course));
  return walked.status === 'paused' ? walked.resumeAt : undefined;
}

async function bringIn(course: Course): Promise<number | undefined> {
  const { plan, ledger } = course;
  const going = (): boolean => ledger.failures.length === 0;
  await reserve(course);
  if (going() && ledger.operations.size === 0) await adopt(course);
  if (going() && ledger.phase === 'forward' && plan.adoption?.whole) await commit(course, course.index);
  return going() ? retire(course) : undefined;
}

/** Masking what AWS gives back takes the secrets themselves, which the plan Lambda may not read. */
async function preview(course: Course): Promise<Halt> {
  const walked = await course.walk(previewPhase(course));
  return walked.status === 'paused' ? walked.resumeAt : { amended: withSurvey(course.plan, course.ledger.findings) };
}

async function reconcile(course: Course): Promise<number | undefined> {
  for (const phaseOf of course.plan.options.driftAction === 'refresh'
    ? [reconcilePhase]
    : [reconcilePhase, confirmPhase]) {
    const walked = await course.walk(phaseOf(course));
    if (walked.status === 'paused') return walked.resumeAt;
  }
  return undefined;
}
