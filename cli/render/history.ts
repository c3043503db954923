import { oneLine } from '../../lambdas/contract/approval';
import { describeCaller } from '../../lambdas/contract/callers';
import { identify } from '../../lambdas/contract/change-text';
import { groupBy } from '../../lambdas/contract/groups';
import type { Approver, Ending, HistoryEntry, KeptChange, RunChanges } from '../../lambdas/contract/history';
import { describeCommit, type Origin } from '../../lambdas/contract/origin';
import type { KeptRun } from '../../lambdas/store/readers';
import { bold, dim, green, printable, red, type Text, yellow } from '../text';
import { valueLines } from './changes';
import { counted, duration, table } from './format';

const LONGEST_CELL = 60;
export const WAITING = 'WAITING FOR APPROVAL';

const ENDINGS: Record<Ending, string> = {
  partial: 'left something over',
  'rolled back': 'rolled back',
  'rollback failed': 'rollback unfinished',
  'changes kept': 'changes kept',
  rejected: 'rejected',
  expired: 'not approved in time',
  cancelled: 'cancelled',
  interrupted: 'interrupted',
};

const ACTIONS: Record<KeptChange['action'], { mark: Text; done: string; verb: string }> = {
  create: { mark: green('[+]'), done: 'created', verb: 'create' },
  update: { mark: yellow('[~]'), done: 'updated', verb: 'update' },
  replace: { mark: yellow('[~]'), done: 'replaced', verb: 'replace' },
  delete: { mark: red('[-]'), done: 'deleted', verb: 'delete' },
  retain: { mark: yellow('[-]'), done: 'left in AWS', verb: 'let go' },
  import: { mark: green('[<]'), done: 'imported', verb: 'import' },
  export: { mark: yellow('[-]'), done: 'handed to CloudFormation', verb: 'hand over' },
  move: { mark: green('[>]'), done: 'moved', verb: 'move' },
  accept: { mark: yellow('[~]'), done: 'accepted as AWS has it', verb: 'accept' },
  record: { mark: yellow('[~]'), done: 'changed in state only', verb: 'change in state' },
};

/** How a run ended, such as `FAILED (rolled back)`. One that only moved resources for another stack has no result. */
export function describeOutcome({ result = '', ending, errorCode, waitingForApproval }: HistoryEntry): string {
  if (waitingForApproval === true) return WAITING;
  const why = ending ? ENDINGS[ending] : errorCode;
  return why === undefined ? result : `${result} (${why})`;
}

/** What happened to the resource, such as `updated, then rolled back`. */
export function describeChange({ action, outcome, rollback, movedFrom, movedTo }: KeptChange): string {
  const { done, verb } = ACTIONS[action];
  const end = movedFrom ?? movedTo;
  const what = end ? `${done} ${movedFrom ? 'from' : 'to'} ${end.stack}.${end.logicalId}` : done;
  const by = rollback ? ' in the rollback' : '';
  if (outcome === 'failed') return `failed to ${verb}${by}`;
  if (outcome === 'uncertain') return `failed to ${verb}${by}, perhaps half way`;
  return outcome === 'undone' ? `${what}, then rolled back` : `${what}${by}`;
}

/** What a run's changes come to, such as `2 created, 1 output`. Empty if that is not known. */
export function tallyOf({ changes, changed }: KeptRun): string {
  if (!changes) return changed === false ? 'none' : '';
  const { resources, outputs, effects } = changes;
  // The steps of a run's own rollback are counted with what they undid.
  const undoesItself = resources.some(({ rollback }) => !rollback);
  const words = resources.flatMap(({ action, outcome, rollback }): string[] => {
    if (outcome === 'undone') return ['rolled back'];
    if (outcome !== 'done') return ['failed'];
    return rollback && undoesItself ? [] : [action === 'accept' ? 'accepted' : ACTIONS[action].done];
  });
  return [
    ...[...groupBy(words, (word) => word)].map(([word, { length }]) => `${length} ${word}`),
    ...(outputs.length > 0 ? [counted(outputs.length, 'output')] : []),
    ...(effects.length > 0 && resources.length === 0 ? ["the stack's settings"] : []),
  ].join(', ');
}

/** Who asked, approved, and from where, as pairs of a label and text. Any of the text may be anyone's. */
export function factsOf({ requester, requesterId, approvers = [], origin = {} }: HistoryEntry): [string, string][] {
  const facts: [string, string | undefined][] = [
    ['Requested by', requester && describeCaller({ arn: requester, userId: requesterId })],
    ...approvers.map((each): [string, string] => ['Approved by', describeApprover(each)]),
    ['Commit', describeCommit(origin)],
    ['CI job', origin.ciUrl],
    ['Message', origin.message],
  ];
  return facts.flatMap(([label, text]) => (text ? [[label, text]] : []));
}

function describeApprover({ by, userId, channel }: Approver): string {
  return channel === 'slack' ? `${by} in Slack` : describeCaller({ arn: by, userId });
}

/** A requester in a table: the end of the ARN, or the id that IAM proved if the ARN cannot be that caller's. */
export function shortCaller(arn: string | null | undefined, userId: string | undefined): string {
  if (!arn) return '';
  return describeCaller({ arn, userId }).startsWith(`${arn} (`) ? (arn.split(':').at(-1) ?? '') : (userId ?? '');
}

/** A commit in a table. `*` stands for uncommitted changes, as in a shell's prompt. */
export function shortCommit({ commit = '', dirty, branch = '' }: Origin = {}): string {
  return clipped(`${commit.slice(0, 7)}${dirty ? '*' : ''} ${branch}`.trim());
}

export function clipped(text = ''): string {
  const characters = Array.from(oneLine(printable(text)));
  return characters.length > LONGEST_CELL ? `${characters.slice(0, LONGEST_CELL - 1).join('')}…` : characters.join('');
}

/** A table less those of the `optional` columns that are empty in every row. */
export function sparseTable(header: string[], rows: string[][], optional: string[]): Text[] {
  const isShown = (_: string, column: number): boolean =>
    !optional.includes(header[column] ?? '') || rows.some((row) => row[column]);
  return table(
    header.filter(isShown),
    rows.map((row) => row.filter(isShown)),
  );
}

export function historyTable(runs: KeptRun[]): Text[] {
  const optional = ['CHANGES', 'BY', 'COMMIT', 'MESSAGE'];
  const rows = runs.map((run) => {
    const { runId, command = '', action = command, startedAt, finishedAt, requester, requesterId, origin } = run;
    const took = finishedAt ? duration(Date.parse(finishedAt) - Date.parse(startedAt)) : '';
    const from = [clipped(shortCaller(requester, requesterId)), shortCommit(origin), clipped(origin?.message)];
    return [runId, action, describeOutcome(run), startedAt, took, tallyOf(run), ...from];
  });
  return sparseTable(['RUN', 'COMMAND', 'RESULT', 'STARTED', 'TOOK', ...optional], rows, optional);
}

/** A run's heading, and who asked for it. */
export function runHeading(run: HistoryEntry): Text[] {
  const { runId, command = 'run', action = command, startedAt, result } = run;
  const paint = result === 'SUCCEEDED' ? green : result === 'FAILED' ? red : yellow;
  return [
    [bold(`${startedAt}  ${action}`), '  ', result ? [paint(describeOutcome(run)), '  '] : '', dim(`run ${runId}`)],
    ...factsOf(run).map(([label, text]): Text => ['  ', dim(`${label}:`.padEnd(14)), oneLine(printable(text))]),
  ];
}

/** With `everyValue`, what a resource was created with, and what it had when it was deleted, is shown too. */
export function keptChangeLines(top: string, { resources, outputs, effects }: RunChanges, everyValue = false): Text[] {
  const linesOf = (change: KeptChange): Text[] => {
    const { stack, action, physicalId, outcome, reason, properties } = change;
    const paint = outcome === 'done' ? bold : outcome === 'undone' ? yellow : red;
    const name = `${stack === top ? '' : `${stack}: `}${identify(change)}`;
    const isWhole = ['create', 'delete', 'import'].includes(action);
    return [
      ['  ', ACTIONS[action].mark, ` ${name} `, paint(describeChange(change)), reason ? ` (${oneLine(reason)})` : ''],
      ...(everyValue && physicalId ? [dim(`      Physical id: ${physicalId}`)] : []),
      ...(everyValue || !isWhole ? properties.flatMap((each) => valueLines(each)) : []),
    ];
  };
  return [
    ...effects.map((text): Text => ['  ', yellow('[!]'), ' ', oneLine(text)]),
    ...resources.flatMap(linesOf),
    ...(outputs.length > 0 ? ['  Outputs:', ...outputs.flatMap((output) => valueLines(output))] : []),
  ];
}
