import type { StackJob } from '../apply/stack-job';
import type { Decision } from '../contract/approval';
import { asksOnce } from '../contract/release';
import type { Plan } from '../plan/plan';
import type { Objects } from '../store/objects';
import { decisionOn } from './decisions';
import { stageQuestionId } from './stage';

// A stack's side of `--ask-once`, when its turn has come.

export interface Approval {
  preview: Plan;
  decision: Decision;
}

/** The preview that this job is to keep to, if it had one. */
export async function previewFor(job: StackJob): Promise<Plan | undefined> {
  return asksOnce(job.run.options) && job.pass === 'apply' ? job.plan(job.cursor.stack, 'preview') : undefined;
}

/** Undefined unless a question about its release was put, and approved. */
export async function approvalOf(runs: Objects, job: StackJob): Promise<Approval | undefined> {
  const preview = await previewFor(job);
  const ref = { runId: job.runId, question: stageQuestionId(job.requested.stage ?? 0) };
  const decision = preview && (await decisionOn(runs, ref));
  return preview && decision?.verdict === 'approved' ? { preview, decision } : undefined;
}
