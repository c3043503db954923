import { type Answer, LONGEST_REASON, type Question, subjectOf } from '../../lambdas/contract/approval';
import type { ControlPlaneInfo } from '../../lambdas/contract/control-plane';
import { CdkwaveError, isNamed } from '../../lambdas/contract/errors';
import { inParallel } from '../../lambdas/contract/parallel';
import { cast, questionsOf } from '../approvals';
import type { Session } from '../configuration';
import { ControlPlane } from '../control-plane';
import { checkRunId, listed } from '../names';
import { usage } from '../options';

export interface DecideOptions {
  stack?: string;
  stackRegion?: string;
  plan?: string;
  reason?: string;
}

/** The questions that can still be answered, of one run or of all. */
export async function approvals(
  session: Session,
  runId?: string,
): Promise<{ open: Question[]; info: ControlPlaneInfo }> {
  if (runId !== undefined) checkRunId(runId);
  const plane = await ControlPlane.find(session);
  const unexpired = (await questionsOf(plane, runId)).filter(({ expiresAt }) => Date.parse(expiresAt) > Date.now());
  // An execution that was stopped has left its question behind.
  const executions = await inParallel(unexpired, (each) => plane.execution(each.runId));
  const open = unexpired.filter((_, place) => (executions[place]?.status ?? 'RUNNING') === 'RUNNING');
  return { open, info: plane.info };
}

/** Approves or rejects a run's question, and gives that question. */
export async function decide(
  session: Session,
  decision: Answer['decision'],
  runId: string,
  options: DecideOptions,
): Promise<Question> {
  checkRunId(runId);
  const { reason, plan } = options;
  if (reason !== undefined && reason.length > LONGEST_REASON) {
    throw usage(`--reason takes at most ${LONGEST_REASON} characters.`);
  }
  if (plan !== undefined && !/^[0-9a-f]{12,64}$/.test(plan)) {
    throw usage('--plan takes the hash that "cdkwave approvals RUN" shows, or its first 12 digits or more.');
  }
  const plane = await ControlPlane.find(session, { starting: true });
  const asked = await chosen(plane, runId, options);
  const named = { ...asked, planHash: plan === undefined || asked.planHash.startsWith(plan) ? asked.planHash : plan };
  const answer = { decision, reason, channel: 'cli' } as const;
  // Only IAM knows whether the caller is an approver, so that is tried first.
  await cast(plane, 'approver', named, answer).catch((error: unknown) => {
    if (!isNamed(error, 'AccessDenied')) throw error;
    return cast(plane, 'self', named, answer);
  });
  return asked;
}

/** The open question that the flags pick. If none is open, the last decided one, so that the control plane can say why it is too late. */
async function chosen(
  plane: ControlPlane,
  runId: string,
  { stack, stackRegion, plan }: DecideOptions,
): Promise<Question> {
  const fits = (each: Question): boolean =>
    (stack ?? each.stack) === each.stack && (stackRegion ?? each.region) === each.region;
  const all = await questionsOf(plane, runId);
  const whole = all.find((each) => each.release && !fits(each));
  if (whole) {
    throw usage(
      `Run ${runId} asks one question about ${subjectOf(whole)}. Leave out --stack and --stack-region to decide it.`,
    );
  }
  const fitting = all.filter(fits);
  const named = fitting.filter(({ planHash }) => plan !== undefined && planHash.startsWith(plan));
  const open = named.length > 0 ? named : fitting;
  if (open.length > 1) {
    const names = listed(open.map(subjectOf));
    throw usage(`Run ${runId} has several open questions: ${names}. Choose one with --stack or --stack-region.`);
  }
  const found = open[0] ?? (await questionsOf(plane, runId, { decided: true })).findLast(fits);
  if (found) return found;
  throw new CdkwaveError(
    'NO_SUCH_QUESTION',
    `Run ${runId} has asked nothing${stack ? ` about ${stack}` : ''}. "cdkwave approvals" lists the open questions.`,
  );
}
