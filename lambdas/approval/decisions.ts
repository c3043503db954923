import {
  type Answer,
  answer,
  type Authority,
  type DecideCall,
  type Decision,
  decision,
  type Question,
  question,
  type QuestionRef,
  type Receipt,
  uploadedAnswer,
} from '../contract/approval';
import type { Clock } from '../contract/clock';
import { parseJson } from '../contract/json';
import { approvalKeys, runKeys } from '../contract/keys';
import type { ExecutionStatus } from '../store/lock';
import { getJson, type Objects, putFirst } from '../store/objects';

/** The `stack` machine's task tokens. Sending one that is spent, or has timed out, does nothing. */
export interface Tokens {
  send(token: string): Promise<void>;
  fail(token: string): Promise<void>;
}

/** What it takes to record a decision. */
export interface DecisionServices {
  runs: Objects;
  clock: Clock;
  tokens: Tokens;
  statusOf(execution: string): Promise<ExecutionStatus>;
}

/** What is known about an answer from the channel that it came through. */
export interface Provenance {
  standing: Authority;
  channel: NonNullable<Decision['channel']>;
  identity: NonNullable<Decision['identity']>;
  receipt: string;
}

/** Checks an answer, makes it the question's decision, and wakes the run. Every channel ends here. */
export async function decide(services: DecisionServices, given: Answer, provenance: Provenance): Promise<Receipt> {
  const { runs, clock } = services;
  const [asked, earlier] = await Promise.all([
    getJson(runs, approvalKeys.question(given), question),
    decisionOn(runs, given),
  ]);
  if (!asked) return { outcome: 'NO_SUCH_QUESTION' };
  if (asked.protected && provenance.standing !== 'approver') return { outcome: 'NOT_AN_APPROVER' };
  if (asked.planHash !== given.planHash) return { outcome: 'WRONG_PLAN' };
  if (!earlier && (await services.statusOf(asked.execution)) === 'ended') return { outcome: 'QUESTION_CLOSED' };

  const verdict = given.decision === 'approve' ? 'approved' : 'rejected';
  const { by = 'someone who gave no name', reason } = given;
  const stored =
    earlier ??
    (await record(
      services,
      asked,
      hasExpired(asked, clock) ? { verdict: 'expired' } : { verdict, by, reason, ...provenance },
    ));
  // Also for a refused answer: whoever recorded the decision may have died before they could do this.
  await wake(services, asked);
  if (stored.receipt === provenance.receipt) return { outcome: 'RECORDED' };
  return { outcome: stored.by === undefined ? 'QUESTION_CLOSED' : 'ALREADY_DECIDED' };
}

/** The `approve` machine's task. IAM lets only approvers start that machine, but does not tell us which one did. */
export async function approveTask(
  services: DecisionServices & { execution: { Id: string } },
  input: unknown,
): Promise<Receipt> {
  const given = answer.safeParse(input).data;
  if (!given) return { outcome: 'ANSWER_INVALID' };
  return decide(services, given, {
    standing: 'approver',
    channel: 'console',
    identity: 'claimed',
    receipt: services.execution.Id,
  });
}

/** The CLI has uploaded an answer, or a run's cancel flag, and asks us to look. */
export async function decideTask(services: DecisionServices, call: DecideCall): Promise<Receipt> {
  if ('cancelled' in call) return closeCancelled(services, call.cancelled);
  const key = approvalKeys.answer(call.standing, call, call.ballot);
  const given = uploadedAnswer.safeParse(readable((await services.runs.get(key))?.body)).data;
  if (given?.runId !== call.runId || given.question !== call.question) return { outcome: 'ANSWER_INVALID' };
  return decide(services, given, {
    standing: call.standing,
    channel: given.channel,
    identity: 'claimed',
    receipt: key,
  });
}

async function closeCancelled(services: DecisionServices, runId: string): Promise<Receipt> {
  const { runs } = services;
  if (!(await runs.get(runKeys.cancel(runId)))) return { outcome: 'ANSWER_INVALID' };
  const close = async (key: string): Promise<void> => {
    const asked = await getJson(runs, key, question);
    if (asked) await record(services, asked, { verdict: 'cancelled' }).then(() => wake(services, asked));
  };
  await Promise.all((await runs.list(approvalKeys.questions(runId))).map(close));
  return { outcome: 'RECORDED' };
}

export function decisionOn(runs: Objects, ref: QuestionRef): Promise<Decision | undefined> {
  return getJson(runs, approvalKeys.decision(ref), decision);
}

export function hasExpired({ expiresAt }: Question, clock: Clock): boolean {
  return clock.now() >= Date.parse(expiresAt);
}

/** Stores a decision, unless the question has one already. Returns whichever is stored. */
export async function record(
  { runs, clock }: Pick<DecisionServices, 'runs' | 'clock'>,
  asked: Question,
  fields: Omit<Decision, keyof QuestionRef | 'planHash' | 'at'>,
): Promise<Decision> {
  const { runId, question, planHash } = asked;
  const made = { runId, question, planHash, at: new Date(clock.now()).toISOString(), ...fields };
  return putFirst(runs, approvalKeys.decision(asked), made, decision);
}

/** With no token stored yet there is nothing to do: `ask` looks for a decision after it has stored one. */
async function wake({ runs, tokens }: DecisionServices, ref: QuestionRef): Promise<void> {
  const stored = await runs.get(approvalKeys.token(ref));
  if (stored) await tokens.send(stored.body);
}

/** Undefined for anything that is not JSON. */
export function readable(text: string | null | undefined): unknown {
  try {
    return parseJson(text ?? '');
  } catch {
    return undefined;
  }
}
