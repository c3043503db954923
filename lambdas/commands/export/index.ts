import { Call } from '../../apply/call';
import { FINISHED, type WaveContext, type WaveEnd } from '../../apply/context';
import { OutcomeUnknown } from '../../aws/aws';
import { faultOf } from '../../aws/faults';
import { addressIn } from '../../contract/address';
import { CdkwaveError, type Failure, messageOf, toFailure } from '../../contract/errors';
import { warning } from '../../contract/journal';
import { inParallel } from '../../contract/parallel';
import type { Handover } from '../../plan/handover';
import type { CommandPhases, CommandRules } from '../command';
import { markOf, waysOn } from '../handover-mark';
import { planExport } from './plan';
import { StepFailed, Steps } from './steps';

// `export`: hands a stack to CloudFormation, and then forgets it.

const FIRST_POLL_MS = 200;
const LONGEST_POLL_MS = 5000;
/** How long a wave polls before it leaves the waiting to the machine. */
const POLLING_MS = 20_000;
/** How long one step may take. A custom resource alone has an hour. */
const PATIENCE_MS = 3 * 60 * 60_000;
const UNANSWERED = 'A call to AWS got no clear answer, so the export looked again at how far it had come.';
const MOST_UNANSWERED = 10;

export const rules: CommandRules = {
  leaves: 'no record',
  result(result, _, { operations }) {
    const imported = [...operations.values()].filter(({ operation }) => operation.label === 'IMPORT').length;
    return { ...result, counts: { ...result.counts, imported }, outputs: {} };
  },
};

export const phases: CommandPhases = {
  plan: planExport,
  apply,
  canBeCancelled: ({ state, phase }) => phase === 'forward' && !markOf(state),
};

/** Have CloudFormation accept the imports → mark the record → take the steps → forget the stack. */
async function apply(context: WaveContext): Promise<WaveEnd> {
  const { plan, working, journal, clock } = context;
  if (!plan.handover || working.state.resources.size === 0) return FINISHED;
  if (clock.now() < working.quietAt) return { status: 'paused', resumeAt: working.quietAt };
  const steps = new Steps(context, plan.handover);
  const later = (): WaveEnd => ({ status: 'paused', resumeAt: clock.now() + LONGEST_POLL_MS });
  await context.checkCancel();
  try {
    if (await takeSteps(context, steps)) forget(context, plan.handover);
    else if (!working.hasFailed) return later();
  } catch (error) {
    if (journal.broken) throw journal.broken.error;
    if (mayTryAgain(context, error)) return later();
    journal.append({ type: 'stopped', failure: await failureOf(context, plan.handover, error) });
  }
  // A draft that stays holds nothing, and a later export uses it again.
  if (working.hasFailed && !markOf(working.state)) await steps.discardDrafts().catch(() => undefined);
  return FINISHED;
}

/** True once CloudFormation has everything. */
async function takeSteps(context: WaveContext, steps: Steps): Promise<boolean> {
  const { plan, working, clock } = context;
  const start = clock.now();
  while (!working.hasFailed && clock.now() - start < POLLING_MS) {
    if (await steps.advance()) return true;
    if (sinceLastStep(context) > PATIENCE_MS)
      throw new StepFailed(plan.stack.name, 'a step is still going on after three hours');
    await clock.sleep(Math.min(LONGEST_POLL_MS, Math.max(FIRST_POLL_MS, sinceLastStep(context) / 4)));
  }
  return false;
}

/** Notes a call that got no clear answer. False for a refusal, and once there have been too many. */
function mayTryAgain({ working, journal }: WaveContext, error: unknown): boolean {
  if (!(error instanceof OutcomeUnknown) && faultOf(error) === 'refused') return false;
  const earlier = working.events.filter(({ message }) => message === UNANSWERED).length;
  if (earlier < MOST_UNANSWERED) journal.append(warning(UNANSWERED, `unanswered ${earlier}`));
  return earlier < MOST_UNANSWERED;
}

/** The time since this run's last step, or since it was let begin. */
function sinceLastStep({ working, clock }: WaveContext): number {
  const last = working.events.findLast(({ eventType }) => eventType === 'NOTE' || eventType === 'APPROVAL_DECIDED');
  return clock.now() - (last ? Date.parse(last.timestamp) : (working.run?.at ?? clock.now()));
}

/** Drops every record in one write of the journal. */
function forget({ plan, working, journal }: WaveContext, { stacks }: Handover): void {
  const { runId, stackId } = plan;
  const imported = new Set(
    stacks.flatMap(({ scope, imports }) => imports.map((each) => addressIn(scope, each.logicalId))),
  );
  journal.append({ type: 'reserving' });
  journal.append({ type: 'committed', facts: {}, failures: [] });
  for (const [address, before] of Array.from(working.state.resources)) {
    const id = `${runId} export ${address}`;
    const subject = { id, runId, stackId, address, path: before.cdkwave?.path ?? address, token: '' };
    const label = imported.has(address) ? 'IMPORT' : 'CREATE';
    const { resourceType } = before;
    journal.append({
      type: 'intent',
      operation: { ...subject, resourceType, kind: 'record', before, label, final: true },
    });
    journal.append({ type: 'done', id });
  }
}

/** What went wrong, and how the stack stands. CloudFormation's reasons may quote any of the stack's secrets. */
async function failureOf(context: WaveContext, { stacks }: Handover, error: unknown): Promise<Failure> {
  const { plan, working, access } = context;
  const records = [...working.state.resources];
  const [address = '', record = { resourceType: '', properties: {} }] = records[0] ?? [];
  const call = Call.reading(access, plan.stackId, address, record);
  const values = [...records.map(([, { properties }]) => properties), ...stacks.map(({ parameters }) => parameters)];
  await inParallel(values, (each) => call.resolve(each, 'recorded'));
  const cause = `${call.redacted(messageOf(error)).replace(/\.$/, '')}.`;
  const problems = error instanceof CdkwaveError ? error.problems : [];
  if (!markOf(working.state)) return toFailure(new CdkwaveError('EXPORT_REFUSED', cause, { problems }));

  const missing = stacks.flatMap(({ deletedFirst }) => deletedFirst);
  const loss =
    missing.length > 0 ? `Until then these may be missing: ${missing.join(', ')}.` : 'No resource was deleted.';
  const message = `${cause} The export has not finished: remove the cause first. ${waysOn(working)} ${loss}`;
  return toFailure(new CdkwaveError('MIGRATION_FAILED', message, { problems }));
}
