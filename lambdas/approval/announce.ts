import * as z from 'zod';
import type { StackJob } from '../apply/stack-job';
import { commandFor, type Decision, type Question, question, questionRef } from '../contract/approval';
import { approvalKeys } from '../contract/keys';
import { RELEASE_PLACE } from '../contract/release';
import type { StackResult } from '../contract/results';
import { causeOf } from '../notices/channels';
import { getJson } from '../store/objects';
import { decisionOn } from './decisions';
import { slackMessage, topicNotice } from './messages';
import type { Asker, ControlServices } from './services';

// Telling people about a question. A channel that is down never fails a run.

/** Where a question has been announced so far. */
const announced = questionRef.extend({
  topic: z.boolean().optional(),
  slack: z.object({ channel: z.string(), ts: z.string() }).optional(),
});

/** Tells each channel that has not been told. One that fails is tried again the next time the question is put. */
export async function announce(
  { runs, channels, settings }: ControlServices,
  asker: Asker,
  asked: Question,
): Promise<void> {
  if (asked.via === 'terminal' && !asked.protected) return;
  const key = approvalKeys.notice(asked);
  const earlier = await getJson(runs, key, announced);
  const warnings = new Map<string, string>();
  const warn = (channel: string, cause: string): undefined => {
    const elsewhere = `The question can still be answered in the console, or with "${commandFor('approve', asked)}".`;
    warnings.set(channel, `${cause} ${elsewhere}`);
  };
  const toSlack = asked.via === 'slack' || asked.protected;
  if (asked.via === 'slack' && !channels.slack) warn('slack', 'Slack is not set up on this control plane.');
  const [topic, slack] = await Promise.all([
    earlier?.topic ??
      channels.topic?.publish(topicNotice(asked, settings)).then(
        () => true,
        (error: unknown) => warn('topic', `The notice did not reach the SNS topic (${causeOf(error)}).`),
      ),
    earlier?.slack ??
      (toSlack ? channels.slack : undefined)
        ?.post(slackMessage(asked))
        .catch((error: unknown) => warn('slack', `The question did not reach Slack (${causeOf(error)}).`)),
  ]);
  await Promise.all([
    runs.put(key, JSON.stringify({ runId: asked.runId, question: asked.question, topic, slack })),
    asker.publish(
      [...warnings].map(([channel, message]) =>
        asker.event(`${asked.question} ${channel}`, 'WARNING', { stackName: asked.stack, message }),
      ),
    ),
  ]);
}

/** Replaces the buttons in Slack with the decision, wherever it was made. */
export async function showDecision(
  { runs, channels: { slack } }: ControlServices,
  asked: Question,
  decided: Decision | undefined,
  endings?: StackResult[],
): Promise<void> {
  const posted = slack && (await getJson(runs, approvalKeys.notice(asked), announced))?.slack;
  if (posted) await slack.update(posted, slackMessage(asked, decided, endings)).catch(() => undefined);
}

/** Adds how the stack's run ended to each of its messages in Slack. */
export async function showEnding(services: ControlServices, job: StackJob, ending: StackResult): Promise<void> {
  if (!job.isPreview) await showEndings(services, job.runId, job.cursor.stack, () => [ending]);
}

/** Adds how its stacks ended to the message of each question about a release. */
export function showReleaseEnding(services: ControlServices, runId: string, results: StackResult[]): Promise<void> {
  return showEndings(services, runId, RELEASE_PLACE, ({ release }) =>
    results.filter(({ stack, region }) =>
      release?.stacks.some((each) => each.stack === stack && each.region === region),
    ),
  );
}

async function showEndings(
  services: ControlServices,
  runId: string,
  place: number,
  endingsOf: (asked: Question) => StackResult[],
): Promise<void> {
  const { runs, channels } = services;
  if (!channels.slack) return;
  for (const key of await runs.list(`${approvalKeys.questions(runId)}${place}-`)) {
    const asked = await getJson(runs, key, question);
    if (asked) await showDecision(services, asked, await decisionOn(runs, asked), endingsOf(asked));
  }
}
