import { randomUUID } from 'node:crypto';
import { type UploadedAnswer, type Question, question, REFUSALS, type Authority } from '../lambdas/contract/approval';
import { CdkwaveError } from '../lambdas/contract/errors';
import { approvalKeys } from '../lambdas/contract/keys';
import { getJson } from '../lambdas/store/readers';
import type { ControlPlane } from './control-plane';
import { inParallel } from '../lambdas/contract/parallel';

/** The questions with no decision yet, or with `decided` those that have one, of one run or of all. Oldest first. */
export async function questionsOf(
  { runs }: ControlPlane,
  runId?: string,
  { decided = false } = {},
): Promise<Question[]> {
  const [folder, decisions] = [approvalKeys.questions(runId), approvalKeys.decisions(runId)];
  const [asked, answered] = await Promise.all([runs.list(folder), runs.list(decisions).then((keys) => new Set(keys))]);
  const keys = asked.filter((key) => answered.has(decisions + key.slice(folder.length)) === decided);
  const found = await inParallel(keys, (key) => getJson(runs, key, question));
  return found.flatMap((each) => each ?? []).sort((a, b) => a.askedAt.localeCompare(b.askedAt));
}

/** Leaves an answer where only someone of this authority can, and has the control plane judge it. Throws its refusal. */
export async function cast(
  plane: ControlPlane,
  authority: Authority,
  { runId, question, planHash }: Pick<Question, 'runId' | 'question' | 'planHash'>,
  answer: Pick<UploadedAnswer, 'decision' | 'reason' | 'channel'>,
): Promise<void> {
  const uploaded: UploadedAnswer = { runId, question, planHash, by: (await plane.aws.identity()).arn, ...answer };
  const id = randomUUID();
  await plane.runs.put(approvalKeys.answer(authority, uploaded, id), JSON.stringify(uploaded));
  const { outcome } = await plane.decide({ runId, question, standing: authority, ballot: id });
  if (outcome !== 'RECORDED') throw new CdkwaveError(outcome, REFUSALS[outcome]);
}
