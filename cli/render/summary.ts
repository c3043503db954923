import { isDrift } from '../../lambdas/contract/drift';
import type { Leftover, RunResult, StackResult } from '../../lambdas/contract/results';
import { placeFlags, withAccount, withPlace } from '../../lambdas/contract/stack-words';
import { bold, dim, green, red, type Text, yellow } from '../text';
import { changeLines, warningLines } from './changes';
import { type CommandTraits, traitsOf } from './command-traits';
import { driftLines } from './drift';
import { failureLines, handlerLogLines } from './failure';
import { counted, duration, shown } from './format';

const LEFTOVER_ROW: Record<Leftover['kind'], string> = {
  skipped: 'skipped',
  predecessor: 'partial',
  retained: 'retained',
};
const COUNT_LINES: Record<CommandTraits['counts'], (result: StackResult) => Text[]> = {
  changed: changedLines,
  imported: ({ counts }) => [`  Imported: ${counts.imported ?? 0}`],
  none: () => [],
};

/** After these, nothing need change before the next deploy. */
const STOPPED_ON_PURPOSE = ['RUN_CANCELLED', 'APPROVAL_REJECTED', 'APPROVAL_EXPIRED'];
/** These may not happen again. Any other cause is in the app or in the account, and stays until it is removed. */
const MAY_PASS = ['RESOURCE_TIMEOUT', 'OUTCOME_UNKNOWN', 'PLAN_EXCEEDED', 'RUN_ABORTED', 'LOCK_TIMEOUT', 'INTERNAL'];

/**
 * A run's result. It opens with the first real cause. `flags` go on the end of each command that it suggests, and `home`
 * is the control plane's account.
 */
export function summary(result: RunResult, flags = '', home?: string): Text[] {
  const { failure, stacks } = result;
  // A PartialFailureError only sums up what the stacks report, so it is never the cause.
  const sumsUp = failure?.code === 'PartialFailureError';
  const begun = stacks.filter(({ status }) => status !== 'cancelled');
  const flagsFor = (stack: StackResult): string => `${placeFlags(placeAmong(stack, stacks, home))}${flags}`;
  const blocks: Text[][] = [
    // A run that fails before it has stacks has started none.
    failure && !sumsUp ? [...failureLines(failure), ...(stacks.length === 0 ? ['Nothing was changed.'] : [])] : [],
    unapprovedLines(stacks),
    ...begun.map((stack) => [
      ...(stack.account !== undefined && stack.failures.length > 0
        ? [bold(`In ${withPlace(stack.stack, stack)}:`)]
        : []),
      ...stack.failures.flatMap((each) => failureLines(each, stack.stack)),
      ...rollbackLines(stack, result, flagsFor(stack)),
      ...(stack.unchanged ? [`Nothing was changed in ${withAccount(stack.stack, stack)}.`] : []),
    ]),
    ...begun.map((stack) => stackLines(stack, result, flagsFor(stack))),
    cancelledLines(stacks.filter((stack) => !begun.includes(stack))),
    failure && sumsUp ? failureLines(failure) : [],
  ];
  return blocks.filter((block) => block.length > 0).flatMap((block, place) => (place === 0 ? block : ['', ...block]));
}

/** The last line of progress, which is all that is seen of a result that was sent to a file. */
export function closingLine({ runId, exitCode, failure, stacks, options, startedAt, finishedAt }: RunResult): Text {
  const took = duration(Date.parse(finishedAt) - Date.parse(startedAt));
  if (exitCode === 0) return green(`Run ${runId} finished in ${took}.`);
  const begun = stacks.filter(({ status }) => status !== 'cancelled');
  const cause = [...begun, ...stacks].flatMap(({ failures }) => failures)[0] ?? failure;
  const hasDrift = stacks.some(({ drift = [] }) => drift.some(isDrift));
  const why = cause?.code ?? (hasDrift ? 'drift' : options?.failOn && `--fail-on ${options.failOn}`);
  return red(`Run ${runId} ended with exit code ${exitCode}${why ? ` (${why})` : ''} after ${took}.`);
}

/** Where a stack is, for a command. The home account is named too if the run has that name in another. */
export function placeAmong(
  { stack, region, account }: Pick<StackResult, 'stack' | 'region' | 'account'>,
  all: Pick<StackResult, 'stack' | 'account'>[],
  home: string | undefined,
): Pick<StackResult, 'region' | 'account'> {
  const hasNamesake = all.some((other) => other.stack === stack && other.account !== account);
  return { region, account: account ?? (hasNamesake ? home : undefined) };
}

function rollbackLines(result: StackResult, { command, options }: RunResult, flags: string): Text[] {
  const { rollback, status, leftovers } = result;
  const stack = withAccount(result.stack, result);
  const { deploys, rollsBack } = traitsOf(command);
  const again = `cdkwave rollback ${result.stack} ${flags}`;
  if (rollback === 'failed') {
    return [
      `The rollback of ${stack} did not finish. Fix the cause and run "${again}"; add --orphan ID to leave a resource as it is.`,
    ];
  }
  if (rollsBack) return [];
  if (rollback === 'kept') {
    return [
      `The changes to ${stack} were kept${options?.rollback === false ? ' (--no-rollback)' : ''}. Fix the cause and deploy again, or undo them with "${again}".`,
    ];
  }
  const next = deploys && status === 'failed' ? ` ${whatNext(result, command)}` : '';
  const but = leftovers.some(({ kind }) => kind === 'skipped') ? ', but for what is listed as skipped' : '';
  return rollback === 'completed' ? [`The changes to ${stack} were rolled back${but}.${next}`] : [];
}

function whatNext({ failures: [cause] }: StackResult, command = 'deploy'): string {
  const { code = '' } = cause ?? {};
  if (STOPPED_ON_PURPOSE.includes(code)) return `Run the ${command} again when you are ready.`;
  if (code === 'ALARM_FIRED') return `Find out why the alarm fired before you ${command} again.`;
  if (MAY_PASS.includes(code)) return `The cause may not recur, so the same ${command} is worth another try.`;
  return `Fix the cause above before you ${command} again.`;
}

function stackLines(result: StackResult, { command, options }: RunResult, flags: string): Text[] {
  const { stack, changes, drift, warnings } = result;
  const traits = traitsOf(command);
  const title = bold(`Stack ${withPlace(stack, result)}`);
  const notExamined = [[title, ' was not examined']];
  if (traits.shows === 'drift') {
    if (!drift) return notExamined;
    const action = options?.driftAction ?? 'report';
    const remedies = action === 'report' && drift.some(isDrift) ? driftRemedies(`cdkwave drift ${stack}`, flags) : [];
    return [title, ...driftLines(stack, drift, action), ...remedies, ...warningLines(warnings)];
  }
  if (traits.shows === 'plan' || options?.dryRun) {
    // A dry run has no --recursive, and always shows the inside of nested stacks.
    const recursive = traits.shows !== 'plan' || options?.recursive === true;
    return changes ? [title, ...changeLines(stack, changes, { recursive }), ...guessLines(result)] : notExamined;
  }
  return [
    [title, ' ', outcomeOf(result, traits), ` in ${duration(result.durationMs)}`],
    // A stack that was refused has been counted no further than that.
    ...(result.unchanged ? [] : COUNT_LINES[traits.counts](result)),
    ...result.leftovers.flatMap(leftoverLines),
    ...banner(result, traits, options?.allowUnaddressed === true),
    ...guessLines(result),
    ...warningLines(warnings),
    ...pretendedLines(result),
    ...outputLines(result),
  ];
}

function driftRemedies(command: string, flags: string): Text[] {
  return [
    dim(`  To go back to what is recorded, on the left:  ${command} --revert ${flags}`),
    dim(`  To record what AWS has, on the right:         ${command} --accept ${flags}`),
  ];
}

function outcomeOf({ status, rollback }: StackResult, { done, rollsBack }: CommandTraits): Text {
  if (status === 'failed') return red('failed');
  if (rollsBack && rollback === undefined) return yellow('left as it is');
  if (rollsBack && (rollback !== 'completed' || status === 'partial')) return yellow('not fully rolled back');
  return status === 'partial' ? yellow(`${done} with leftovers`) : green(done);
}

function guessLines({ guesses }: StackResult): Text[] {
  return Object.entries(guesses)
    .filter(([, count]) => count > 0)
    .map(([record, count]) =>
      yellow(
        `  ${record}: ${count} attribute resolution(s) fell back to the physical ID (potentially wrong values); re-run with --strict-getatt to fail on these`,
      ),
    );
}

function pretendedLines({ pretended }: StackResult): Text[] {
  if (pretended.length === 0) return [];
  const heading = yellow(`  The emulator only pretended to make ${counted(pretended.length, 'resource')}:`);
  return [heading, ...pretended.map((path) => `    ${path}`)];
}

function outputLines({ stack, outputs }: StackResult): Text[] {
  const lines = Object.entries(outputs).map(([name, value]) => `    ${stack}.${name} = ${shown(value)}`);
  return lines.length > 0 ? ['  Outputs:', ...lines] : [];
}

function changedLines({ stack, counts, nestedCounts: nested, leftovers }: StackResult): Text[] {
  const row = (label: string, test: (leftover: Leftover) => boolean): Text[] => {
    const { length } = leftovers.filter(test);
    return length > 0 ? [yellow(`  ${label}: ${length}`)] : [];
  };
  return [
    `  Created: ${counts.created}`,
    `  Updated: ${counts.updated}`,
    ...row('  of which left an orphaned predecessor', (each) => each.kind === 'predecessor' && each.stack === stack),
    ...(counts.moved ? [`  Moved: ${counts.moved}`] : []),
    `  Deleted: ${counts.deleted}`,
    `  Unchanged: ${counts.unchanged}`,
    ...(nested
      ? [`  In nested stacks: ${nested.created} created, ${nested.updated} updated, ${nested.deleted} deleted`]
      : []),
    ...row('Skipped (not deleted)', ({ kind }) => kind === 'skipped'),
    ...row(
      'Left an orphaned predecessor in a nested stack',
      (each) => each.kind === 'predecessor' && each.stack !== stack,
    ),
    ...row('Retained', ({ kind }) => kind === 'retained'),
  ];
}

function leftoverLines({
  kind,
  stack,
  logicalId,
  path,
  resourceType,
  physicalId,
  reason,
  message,
  log,
}: Leftover): Text[] {
  const row = [`  ${stack}: ${resourceType} ${path} ${logicalId} `, yellow(`${LEFTOVER_ROW[kind]} (${reason})`)];
  // What was meant to stay needs no warning and no remedy, only the id to find it by.
  if (kind === 'retained') return [[...row, physicalId === undefined ? '' : `: ${physicalId}`]];
  return [row, ['    ', yellow('Warning: '), message], ...handlerLogLines(log, '    ')];
}

function banner({ stack, status, leftovers }: StackResult, traits: CommandTraits, allowed: boolean): Text[] {
  const { length } = leftovers.filter(({ kind }) => kind !== 'retained');
  if (status !== 'partial' || length === 0) return [];
  const closing = allowed
    ? 'The exit code ignores this, because of --allow-unaddressed.'
    : 'This counts as a partial failure (exit code 2).';
  const done = traits.rollsBack ? 'not fully rolled back, and' : `${traits.done}, but`;
  return [
    yellow(
      bold(
        `Stack ${stack} was ${done} ${length} resource(s) were left unaddressed and may still exist in AWS. ${closing}`,
      ),
    ),
  ];
}

function cancelledLines(stacks: StackResult[]): Text[] {
  if (stacks.length === 0) return [];
  return [
    yellow(`${counted(stacks.length, 'stack')} cancelled, with nothing changed:`),
    ...stacks.map((result) => `  ${withPlace(result.stack, result)}: ${whyCancelled(result)}`),
  ];
}

/** Every stack of a release that was not approved has the same failure, which is said once. */
function unapprovedLines(stacks: StackResult[]): Text[] {
  const causes = stacks.flatMap(({ status, failures }) => (status === 'cancelled' ? failures : []));
  const cause = causes.find(({ code }) => code !== 'RUN_CANCELLED');
  return cause ? failureLines(cause) : [];
}

export function whyCancelled({ cancelledBecause: because, failures: [failure] }: StackResult): string {
  if (because === undefined) return failure?.message ?? 'A stack that it depends on did not finish.';
  return `Cancelled, because ${because}.`;
}
