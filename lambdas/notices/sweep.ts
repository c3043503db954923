import type { Services } from '../apply/services';
import { oneLine } from '../contract/approval';
import { CdkwaveError } from '../contract/errors';
import { runKeys } from '../contract/keys';
import { isQuiet, runIdOf, type ScrubInput, type ScrubResult, scrubResult, scrubRunKeys } from '../contract/scrub';
import { getJson } from '../store/objects';
import { listing, literal, section, type SlackMessage } from './blocks';
import { causeOf, type Channels } from './channels';
import type { Notice } from './topic';

/** Two lists of this size fit an SNS message. */
const LIST_BYTES = 100_000;
const LONGEST_LINE = 2000;

/** The `notify` task: tells each channel what a sweep found. A second try goes only to those that were not told. */
export async function notifyTask(
  services: Pick<Services, 'runs' | 'execution' | 'settings'> & { channels: Channels },
  input: ScrubInput,
): Promise<{ told: string[] }> {
  const { runs, channels, settings } = services;
  const runId = runIdOf(services, input);
  const result = await getJson(runs, runKeys.result(runId), scrubResult);
  if (!result) throw new CdkwaveError('NOT_FOUND', 'The sweep has no result.');
  const title = `${headline(result)} (${settings.account}, ${settings.region})`;
  const { topic, slack } = channels;
  const senders = {
    topic: topic && (() => topic.publish(noticeOf(title, result))),
    slack: slack && (() => slack.post(messageOf(title, result))),
  };
  const told: string[] = [];
  const causes: string[] = [];
  for (const [channel, send] of Object.entries(senders)) {
    const key = scrubRunKeys.told(runId, channel);
    if (!send || (await runs.get(key))) continue;
    try {
      await send();
      await runs.put(key, '{}');
      told.push(channel);
    } catch (error) {
      causes.push(`${channel}: ${causeOf(error)}`);
    }
  }
  // A crash is logged by its name, and never by its message.
  if (causes.length > 0) throw Object.assign(new Error(), { name: `Not told (${causes.join('; ')})` });
  return { told };
}

function headline({ exitCode, scrub }: ScrubResult): string {
  if (exitCode === 0) return 'The cdkwave sweep found secrets in state, and removed them';
  return scrub.options?.dryRun ? 'The cdkwave sweep, a dry run, needs attention' : 'The cdkwave sweep needs attention';
}

function noticeOf(title: string, { runId, failure, scrub }: ScrubResult): Notice {
  const lines = scrub.stacks.filter((stack) => !isQuiet(stack)).flatMap((stack) => stack.lines);
  const paragraphs = [
    [`${title}.`],
    failure ? [clipped(`${failure.code}: ${failure.message}`)] : [],
    scrub.rotate.length > 0 ? ['Rotate these secrets, which were stored in plaintext:', ...fitting(scrub.rotate)] : [],
    fitting(lines),
    [`The whole report: cdkwave attach ${runId}`],
  ];
  const message = paragraphs.flatMap((each) => (each.length > 0 ? each.join('\n') : [])).join('\n\n');
  return { subject: title, message };
}

function messageOf(title: string, { runId, failure, scrub }: ScrubResult): SlackMessage {
  const stacks = scrub.stacks.filter((stack) => !isQuiet(stack));
  const lists: [string, string[]][] = [
    ['Rotate these secrets', scrub.rotate],
    ['Stacks', stacks.flatMap(({ lines }) => lines.slice(0, 1))],
    ['Findings', stacks.flatMap(({ stack, lines }) => lines.slice(1).map((line) => `${stack}: ${line.trim()}`))],
  ];
  return {
    text: title,
    blocks: [
      section(`*${title}*`),
      ...(failure ? [section(literal(`${failure.code}: ${failure.message}`, LONGEST_LINE))] : []),
      ...lists.filter(([, lines]) => lines.length > 0).map(([heading, lines]) => listing(heading, lines)),
      section(`The whole report: ${literal(`cdkwave attach ${runId}`)}`),
    ],
  };
}

function fitting(lines: string[]): string[] {
  let bytes = 0;
  const kept = lines.map(clipped).filter((line) => (bytes += Buffer.byteLength(line) + 1) <= LIST_BYTES);
  return kept.length < lines.length ? [...kept, `and ${lines.length - kept.length} more`] : kept;
}

function clipped(text: string): string {
  const line = oneLine(text);
  return line.length > LONGEST_LINE ? `${Buffer.from(line.slice(0, LONGEST_LINE)).toString()}…` : line;
}
