import { appendFileSync, statSync } from 'node:fs';
import { oneLine } from '../../lambdas/contract/approval';
import { destructiveLines, SUPERSEDED, supersededLines } from '../../lambdas/contract/change-text';
import type { Changes } from '../../lambdas/contract/changes';
import { messageOf } from '../../lambdas/contract/errors';
import type { RunEvent } from '../../lambdas/contract/events';
import type { Host } from '../host';
import { changeLines } from '../render/changes';
import { driftLines } from '../render/drift';
import { describeEvent } from '../render/events';
import { failureLines } from '../render/failure';
import { duration, shown } from '../render/format';
import { loadRun, type RunRecord, type RunSource, type StackRecord } from '../report/load';
import {
  changesOf,
  firstCause,
  type Outcome,
  runOutcome,
  SIGNS,
  stackOutcome,
  tally,
  titleOf,
} from '../report/outcome';
import { type Item, questionItems, releaseLists, stagesOf } from '../report/release';
import { flatten, type Text } from '../text';

/** GitHub drops a step's whole summary when it is larger. */
export const SUMMARY_LIMIT_BYTES = 1024 * 1024;
const LONGEST_LINE = 2000;
/** So that one long list leaves room for those after it. */
const LONGEST_BLOCK = 60_000;
const CUT = '\nThe rest does not fit in a job summary. `cdkwave report` shows it all.\n\n';

/** Adds a run that has ended to the summary of a GitHub Actions step. It never fails the command. */
export async function appendJobSummary(file: string, plane: RunSource, runId: string, host: Host): Promise<void> {
  try {
    const run = await loadRun(plane, runId);
    const used = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    const text = jobSummary(run, SUMMARY_LIMIT_BYTES - used);
    if (text === '') throw new Error("this step's summary is full");
    appendFileSync(file, text);
  } catch (error) {
    host.warn(`The job summary was not written to ${file} (${messageOf(error)}). The run is not affected.`);
  }
}

/** Markdown of at most `room` bytes. What matters most comes first, and only whole blocks are left out. */
export function jobSummary(run: RunRecord, room: number): string {
  let left = room - Buffer.byteLength(CUT);
  let text = '';
  for (const block of blocksOf(run).filter(Boolean)) {
    const piece = `\n${block}\n`;
    left -= Buffer.byteLength(piece);
    if (left < 0) return text && text + CUT;
    text += piece;
  }
  return text;
}

function blocksOf(run: RunRecord): string[] {
  const { runId, stacks, result, start, end } = run;
  const scrub = result?.scrub;
  const cause = firstCause(run);
  const signed = ({ tone, words }: Outcome): string => `${SIGNS[tone]} ${words}`;
  const stages = stagesOf(run).map(({ name, outcome, stacks: own }) => {
    const names = own.map((stack) => inline(stack.name)).join(', ');
    return `| ${name} | ${signed(outcome)} | ${names} |`;
  });
  const itemLines = (items: Item[]): string[] =>
    items.map(({ about, outcome, text }) => oneLine(`${about}: ${outcome ? `${signed(outcome)}. ` : ''}${text}`));
  const rows = stacks.map((stack) => {
    const cells = [inline(stack.name), inline(stack.region), signed(stackOutcome(stack, run)), tally(stack)];
    return `| ${cells.join(' | ')} |`;
  });
  const linesOf = (pick: (changes: Changes) => string[]): string[] =>
    stacks.map(changesOf).flatMap((changes) => (changes ? pick(changes).map(oneLine) : []));
  const leftovers = (result?.stacks ?? [])
    .flatMap((stack) => stack.leftovers)
    .map(({ stack, resourceType, path, message }) => oneLine(`${stack}: ${resourceType} ${path}: ${message}`));
  const outputs = (result?.stacks ?? []).flatMap(({ stack, outputs: values, changes }) =>
    changes ? [] : Object.entries(values).map(([name, value]) => `${stack}.${name} = ${shown(value)}`),
  );
  return [
    `## ${inline(titleOf(run))}: ${signed(runOutcome(run))}`,
    `Run \`${runId}\` took ${duration(end - start)}, with exit code ${result?.exitCode}.`,
    section('First cause', cause ? failureLines(cause.failure, cause.stack) : []),
    stages.length > 0 ? ['| Stage | Outcome | Stacks |', '| --- | --- | --- |', ...stages].join('\n') : '',
    rows.length > 0
      ? ['| Stack | Region | Outcome | Resources |', '| --- | --- | --- | --- |', ...rows].join('\n')
      : '',
    section('Approvals', itemLines(questionItems(run))),
    ...releaseLists(run).map(([title, items]) => section(title, itemLines(items))),
    section('Destructive changes in the plan', linesOf(destructiveLines)),
    section(SUPERSEDED, linesOf(supersededLines)),
    section('Left in AWS', leftovers),
    section('Outputs', outputs),
    section('Findings', scrub ? [...scrub.stacks.flatMap(({ lines }) => lines), ...scrub.summary] : []),
    ...stacks.map((stack) => details(stack, run)),
  ];
}

function details({ name, region, result, events }: StackRecord, run: RunRecord): string {
  const { changes, drift, failures = [] } = result ?? {};
  const lines = [
    ...failures.flatMap((failure) => failureLines(failure, name)),
    ...events.filter(isWorthListing).map((event) => oneLine(flatten(describeEvent(event)))),
    ...(drift
      ? driftLines(name, drift, run.result?.options?.driftAction ?? 'report')
      : changes
        ? changeLines(name, changes, { recursive: true })
        : []),
  ];
  if (lines.length === 0) return '';
  const what = drift ? 'drift' : changes ? 'changes' : 'what was done';
  const summary = `<summary>${inline(name)} (${inline(region)}): ${what}</summary>`;
  return `<details${changes && run.stacks.length === 1 ? ' open' : ''}>${summary}\n\n${fenced(lines)}\n\n</details>`;
}

function isWorthListing({ eventType }: RunEvent): boolean {
  return /^(RESOURCE_(?!STARTED|LEFT)|ROLLBACK_|APPROVAL_DECIDED|BAKE_|WARNING|NOTE)/.test(eventType);
}

function section(title: string, lines: Text[]): string {
  return lines.length > 0 ? `### ${title}\n\n${fenced(lines)}` : '';
}

/** Free text goes only here: in a code block nothing is markup, a link or a mention. */
function fenced(lines: Text[]): string {
  let body = '';
  for (const [place, text] of lines.entries()) {
    if (body.length > LONGEST_BLOCK) {
      body += `… and ${lines.length - place} more lines, which "cdkwave report" shows\n`;
      break;
    }
    const line = flatten(text);
    body += line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…\n` : `${line}\n`;
  }
  const fence = '`'.repeat((body.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2) + 1);
  return `${fence}text\n${body}${fence}`;
}

/** A name in a heading, a cell or a tag. */
function inline(name: string): string {
  return name.replace(/[^A-Za-z0-9 -]/gu, (character) => `&#${character.codePointAt(0)};`);
}
