import {
  actionOf,
  type Answer,
  LONGEST_REASON,
  oneLine,
  type Question,
  reasonFor,
} from '../../lambdas/contract/approval';
import { CdkwaveError, isNamed } from '../../lambdas/contract/errors';
import { cast, questionsOf } from '../approvals';
import { ControlPlane } from '../control-plane';
import type { Host } from '../host';
import { checkRunId, listed } from '../names';
import { type GlobalOptions, sameTarget, usage } from '../options';
import { inParallel } from '../../lambdas/contract/parallel';
import { table } from '../render/format';
import { howToAnswer, questionLines } from '../render/questions';
import { bold } from '../text';

interface DecideOptions extends GlobalOptions {
  stack?: string;
  stackRegion?: string;
  plan?: string;
  reason?: string;
}

export async function approvals(runId: string | undefined, options: GlobalOptions, host: Host): Promise<void> {
  if (runId !== undefined) checkRunId(runId);
  const plane = await ControlPlane.find(options, host);
  const unexpired = (await questionsOf(plane, runId)).filter(({ expiresAt }) => Date.parse(expiresAt) > Date.now());
  // An execution that was stopped has left its question behind.
  const executions = await inParallel(unexpired, (each) => plane.execution(each.runId));
  const open = unexpired.filter((_, place) => (executions[place]?.status ?? 'RUNNING') === 'RUNNING');
  if (host.jsonMode) return host.json(open);
  if (open.length === 0) return host.say(`There are no open questions${runId ? ` in run ${runId}` : ''}.`);
  const flags = sameTarget(options);
  if (runId === undefined) {
    const cells = open.map((each) => [
      each.runId,
      `${each.stack} (${each.region})`,
      actionOf(each),
      `${each.level}${each.protected ? ', protected' : ''}`,
      each.requester.split(':').at(-1) ?? '',
      each.expiresAt,
    ]);
    host.out(...table(['RUN', 'STACK', 'COMMAND', 'LEVEL', 'BY', 'EXPIRES'], cells));
    return host.say(`For a plan: cdkwave approvals RUN${flags}`);
  }
  for (const each of open) {
    host.out(
      bold(`Stack ${each.stack} (${each.region}): ${actionOf(each)}, requested by ${oneLine(each.requester)}`),
      ...questionLines(each),
      reasonFor(each),
      `Plan ${each.planHash}, open until ${each.expiresAt}.`,
      ...howToAnswer(each, plane.info, flags),
    );
  }
}

export async function decide(
  decision: Answer['decision'],
  runId: string,
  options: DecideOptions,
  host: Host,
): Promise<void> {
  checkRunId(runId);
  const { reason, plan } = options;
  if (reason !== undefined && reason.length > LONGEST_REASON) {
    throw usage(`--reason takes at most ${LONGEST_REASON} characters.`);
  }
  if (plan !== undefined && !/^[0-9a-f]{12,64}$/.test(plan)) {
    throw usage('--plan takes the hash that "cdkwave approvals RUN" shows, or its first 12 digits or more.');
  }
  const plane = await ControlPlane.find(options, host, { starting: true });
  const asked = await chosen(plane, runId, options);
  const named = { ...asked, planHash: plan === undefined || asked.planHash.startsWith(plan) ? asked.planHash : plan };
  const answer = { decision, reason, channel: 'cli' } as const;
  // Only IAM knows which of the two the caller is.
  await cast(plane, 'approver', named, answer).catch((error: unknown) => {
    if (!isNamed(error, 'AccessDenied')) throw error;
    return cast(plane, 'self', named, answer);
  });

  const { stack, region, planHash } = asked;
  const verdict = decision === 'approve' ? 'approved' : 'rejected';
  if (host.jsonMode) return host.json({ runId, stack, region, planHash, verdict });
  host.out(
    ...questionLines(asked),
    `The ${actionOf(asked)} of ${stack} is ${verdict} (plan ${planHash.slice(0, 12)}).`,
    `To see the run: cdkwave attach ${runId}${sameTarget(options)}`,
  );
}

/** With nothing open it is the last one that was decided, so that the control plane can say why it is too late. */
async function chosen(plane: ControlPlane, runId: string, { stack, stackRegion }: DecideOptions): Promise<Question> {
  const fits = (each: Question): boolean =>
    (stack ?? each.stack) === each.stack && (stackRegion ?? each.region) === each.region;
  const open = (await questionsOf(plane, runId)).filter(fits);
  if (open.length > 1) {
    const names = listed(open.map((each) => `${each.stack} (${each.region})`));
    throw usage(`Run ${runId} has several open questions: ${names}. Choose one with --stack or --stack-region.`);
  }
  const found = open[0] ?? (await questionsOf(plane, runId, { decided: true })).findLast(fits);
  if (found) return found;
  throw new CdkwaveError(
    'NO_SUCH_QUESTION',
    `Run ${runId} has asked nothing${stack ? ` about ${stack}` : ''}. "cdkwave approvals" lists the open questions.`,
  );
}
