import { appendFileSync, statSync } from 'node:fs';
import { placeOf } from '../../lambdas/contract/accounts';
import { oneLine } from '../../lambdas/contract/approval';
import { destructiveLines, SUPERSEDED, supersededLines } from '../../lambdas/contract/change-text';
import type { Changes } from '../../lambdas/contract/changes';
import { withoutCdkdTexts } from '../../lambdas/contract/drift';
import { itemsOf } from '../../lambdas/contract/drift-items';
import { messageOf } from '../../lambdas/contract/errors';
import type { RunEvent } from '../../lambdas/contract/events';
import { withAccountNamed } from '../../lambdas/contract/release';
import type { RunResult } from '../../lambdas/contract/results';
import { withAccount } from '../../lambdas/contract/stack-words';
import type { Host } from '../host';
import { changeLines, securityLines } from '../render/changes';
import { driftLines } from '../render/drift';
import { describeEvent } from '../render/events';
import { failureLines } from '../render/failure';
import { duration, shown } from '../render/format';
import { collapsed, fenced, inline, markdownTable } from '../render/markdown';
import { loadRun, type RunRecord, type RunSource, type StackRecord } from '../report/load';
import {
  causeTitle,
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
/** So that one long list leaves room for those after it. */
const LONGEST_BLOCK = 60_000;
const CUT = '\nThe rest does not fit in a job summary. `cdkwave report` shows it all.\n\n';

/**
 * Adds a run that has ended to the summary of a GitHub Actions step. It never fails the command. `result` is this
 * command's own, which unlike the stored one names the app's lines.
 */
export async function appendJobSummary(file: string, plane: RunSource, result: RunResult, host: Host): Promise<void> {
  try {
    const run = { ...(await loadRun(plane, result.runId)), result };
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
    const names = own.map((stack) => inline(withAccount(stack.name, stack))).join(', ');
    return [name, signed(outcome), names];
  });
  const itemLines = (items: Item[]): string[] =>
    items.map(({ about, outcome, text }) => oneLine(`${about}: ${outcome ? `${signed(outcome)}. ` : ''}${text}`));
  const rows = stacks.map((stack) => [
    inline(stack.name),
    inline(placeOf(stack)),
    signed(stackOutcome(stack, run)),
    tally(stack),
  ]);
  const plans = stacks.flatMap((stack) => {
    const changes = changesOf(stack);
    return changes ? [withAccountNamed(changes, stack.account)] : [];
  });
  const linesOf = (pick: (changes: Changes) => string[]): string[] =>
    plans.flatMap((changes) => pick(changes).map(oneLine));
  const leftovers = (result?.stacks ?? [])
    .flatMap(({ account, leftovers: own }) =>
      own.map((each) => ({ ...each, stack: withAccount(each.stack, { account }) })),
    )
    .map(({ stack, resourceType, path, message }) => oneLine(`${stack}: ${resourceType} ${path}: ${message}`));
  const outputs = (result?.stacks ?? []).flatMap(({ stack, account, outputs: values, changes }) =>
    changes
      ? []
      : Object.entries(values).map(([name, value]) => `${withAccount(stack, { account })}.${name} = ${shown(value)}`),
  );
  return [
    `## ${inline(titleOf(run))}: ${signed(runOutcome(run))}`,
    `Run \`${runId}\` took ${duration(end - start)}, with exit code ${result?.exitCode}.`,
    cause ? section(causeTitle(cause), failureLines(cause.failure, cause.stack)) : '',
    markdownTable(['Stage', 'Outcome', 'Stacks'], stages),
    markdownTable(['Stack', 'Region', 'Outcome', 'Resources'], rows),
    section('Approvals', itemLines(questionItems(run))),
    ...releaseLists(run).map(([title, items]) => section(title, itemLines(items))),
    section('Destructive changes in the plan', linesOf(destructiveLines)),
    section('IAM and security group changes', plans.flatMap(({ security = [] }) => security).flatMap(securityLines)),
    section(SUPERSEDED, linesOf(supersededLines)),
    section('Left in AWS', leftovers),
    section('Outputs', outputs),
    section('Findings', scrub ? [...scrub.stacks.flatMap(({ lines }) => lines), ...scrub.summary] : []),
    section(
      'Drift',
      (result?.driftSweep?.stacks ?? []).flatMap(itemsOf).map(({ subject, text }) => oneLine(`${subject}: ${text}`)),
    ),
    ...stacks.map((stack) => details(stack, run)),
  ];
}

function details({ name, result, events, ...place }: StackRecord, run: RunRecord): string {
  const { changes, drift, failures = [] } = result ?? {};
  const lines = [
    ...failures.flatMap((failure) => failureLines(failure, name)),
    ...events.filter(isWorthListing).map((event) => oneLine(flatten(describeEvent(event)))),
    ...(drift
      ? driftLines(name, drift.map(withoutCdkdTexts), run.result?.options?.driftAction ?? 'report')
      : changes
        ? changeLines(name, changes, { recursive: true })
        : []),
  ];
  if (lines.length === 0) return '';
  const what = drift ? 'drift' : changes ? 'changes' : 'what was done';
  return collapsed(
    `${inline(name)} (${inline(placeOf(place))}): ${what}`,
    block(lines),
    changes !== undefined && run.stacks.length === 1,
  );
}

function isWorthListing({ eventType }: RunEvent): boolean {
  return /^(RESOURCE_(?!STARTED|LEFT)|ROLLBACK_|APPROVAL_DECIDED|BAKE_|WARNING|NOTE)/.test(eventType);
}

function section(title: string, lines: Text[]): string {
  return lines.length > 0 ? `### ${title}\n\n${block(lines)}` : '';
}

function block(lines: Text[]): string {
  return fenced(lines, LONGEST_BLOCK, 'which "cdkwave report" shows').text;
}
