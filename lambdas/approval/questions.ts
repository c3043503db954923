import type { Journal } from '../apply/journal';
import type { Ledger } from '../apply/ledger';
import { type Decision, decision, describeDecision, type Question, questionId } from '../contract/approval';
import { DEFAULT_APPROVAL_TIMEOUT_SECONDS, LONGEST_APPROVAL_TIMEOUT_SECONDS } from '../contract/control-plane';
import { CdkwaveError, type ErrorCode, toFailure } from '../contract/errors';
import { approvalKeys } from '../contract/keys';
import type { StackCursor } from '../contract/tasks';
import { askerOf, hashOf } from '../plan/gates';
import type { Plan } from '../plan/plan';
import type { Services } from '../run/services';
import type { StackJob } from '../run/stack-job';
import { getJson, putOnce } from '../store/objects';

// A wave's side of a question: putting it, and taking its decision into the journal.

const CODES: Record<Exclude<Decision['verdict'], 'approved'>, ErrorCode> = {
  rejected: 'APPROVAL_REJECTED',
  expired: 'APPROVAL_EXPIRED',
  cancelled: 'RUN_CANCELLED',
};

/** Writes the question of a held gate, unless it stands already, and sends the machine to wait on it. */
export async function putQuestion(services: Services, job: StackJob, plan: Plan, scope: string): Promise<StackCursor> {
  const { runs, clock, settings, execution } = services;
  const place = plan.gates?.findIndex((each) => each.scope === scope) ?? -1;
  const gate = plan.gates?.[place];
  if (!gate) throw new Error('A gate held that the plan does not have.');
  const expiresAt = Math.min(
    clock.now() + (settings.approvalTimeoutSeconds ?? DEFAULT_APPROVAL_TIMEOUT_SECONDS) * 1000,
    // However many questions a run asks, it must have time left to roll back.
    Date.parse(job.run.startedAt) + LONGEST_APPROVAL_TIMEOUT_SECONDS * 1000,
  );
  const question: Question = {
    runId: job.runId,
    question: questionId(job.cursor.stack, place),
    stack: askerOf(plan, gate),
    region: plan.stack.region,
    command: plan.command,
    requester: job.run.requester,
    via: plan.options.approvalVia,
    planHash: hashOf(plan),
    execution: execution.Id,
    askedAt: new Date(clock.now()).toISOString(),
    expiresAt: new Date(expiresAt).toISOString(),
    ...gate,
  };
  await putOnce(runs, approvalKeys.question(question), JSON.stringify(question));
  return { ...job.next('ask'), question: question.question };
}

/** Enters each decision that the journal does not have yet. Anything but an approval of this very plan stops the run. */
export async function takeDecisions(
  { runs }: Services,
  job: StackJob,
  { plan, ledger, journal }: { plan: Plan; ledger: Ledger; journal: Journal },
): Promise<void> {
  const open = [...(plan.gates ?? []).entries()].filter(([, { scope }]) => !ledger.approved.has(scope));
  if (open.length === 0) return;
  const stored = await runs.list(approvalKeys.decisions(job.runId));
  for (const [place, gate] of open) {
    const key = approvalKeys.decision({ runId: job.runId, question: questionId(job.cursor.stack, place) });
    const found = stored.includes(key) ? await getJson(runs, key, decision) : undefined;
    if (!found) continue;
    const error = stopFor(found, hashOf(plan), askerOf(plan, gate));
    journal.append({ type: 'decided', scope: gate.scope, decision: found, passes: !error });
    if (error) journal.append({ type: 'stopped', failure: toFailure(error) });
  }
}

function stopFor(found: Decision, planHash: string, stack: string): CdkwaveError | undefined {
  if (found.planHash !== planHash) {
    return new CdkwaveError('WRONG_PLAN', `The decision on ${stack} is for another plan. Run the command again.`);
  }
  if (found.verdict === 'approved') return undefined;
  return new CdkwaveError(CODES[found.verdict], describeDecision(found));
}
