import { StackJob } from '../apply/stack-job';
import { announce, showDecision } from '../approval/announce';
import { decisionOn, hasExpired, record } from '../approval/decisions';
import type { ControlServices } from '../approval/services';
import { type Decision, type Question, question, reasonFor } from '../contract/approval';
import { crashKeys, KeptCrashing, TRIES_OF_A_TASK } from '../contract/crashes';
import { approvalKeys } from '../contract/keys';
import type { StackCursor } from '../contract/tasks';
import { readCrash } from '../store/crashes';
import { getJson } from '../store/objects';
import { openJob, stackTask } from './stack-task';

/** The `ask` task. The machine then waits, with nothing running, until the token comes back or times out. */
export async function askTask(services: ControlServices, cursor: StackCursor, token: string): Promise<object> {
  const { runs, tokens } = services;
  try {
    const [job, asked] = await Promise.all([openJob(services, cursor), questionAt(services, cursor)]);
    // Whoever decides writes the decision and then reads the token. This does the reverse, so one sees the other.
    await runs.put(approvalKeys.token(asked), token);
    const { stack: stackName, planHash, expiresAt, askedAt: timestamp } = asked;
    const fields = { stackName, timestamp, question: asked.question, planHash, expiresAt, message: reasonFor(asked) };
    await job.publish([job.event(asked.question, 'APPROVAL_REQUESTED', fields)]);
    if (await outcomeOf(services, job, asked)) await tokens.send(token);
    else await announce(services, job, asked);
    return {};
  } catch (error) {
    // Step Functions fails the task when we throw, but the emulator would go on waiting.
    await tokens.fail(token).catch(() => undefined);
    throw error;
  }
}

/** The `answer` task: the wait has ended, for whatever reason. Only a stored decision lets the run go on. */
export function answerTask(services: ControlServices, cursor: StackCursor): Promise<StackCursor> {
  return stackTask(services, cursor, async (job) => {
    const asked = await questionAt(services, cursor);
    const decided = await outcomeOf(services, job, asked);
    if (decided) {
      await showDecision(services, asked, decided);
      return job.next('wave');
    }
    // A question that we may not put would be waited for in silence, until it expires.
    const crash = await readCrash(services.runs, crashKeys.note(job.runId, 'ask', cursor.stack));
    const isLasting = crash?.turn === cursor.turn && crash.tries >= TRIES_OF_A_TASK;
    if (isLasting && crash.failure.code === 'ACCESS_DENIED') throw new KeptCrashing('ask');
    if (cursor.woken) {
      const message = 'The task token was sent with no decision. That approves nothing, so the question stays open.';
      await job.publish([job.event(`token ${cursor.turn}`, 'WARNING', { stackName: asked.stack, message })]);
    }
    return { ...job.next('ask'), question: asked.question };
  });
}

async function questionAt({ runs }: ControlServices, { runId, question: id = '' }: StackCursor): Promise<Question> {
  return question.parse(await getJson(runs, approvalKeys.question({ runId, question: id }), question));
}

async function outcomeOf(services: ControlServices, job: StackJob, asked: Question): Promise<Decision | undefined> {
  const [decided, cancelled] = await Promise.all([decisionOn(services.runs, asked), job.isCancelled()]);
  if (decided) return decided;
  if (cancelled) return record(services, asked, { verdict: 'cancelled' });
  return hasExpired(asked, services.clock) ? record(services, asked, { verdict: 'expired' }) : undefined;
}
