import type { Command } from '../../lambdas/contract/request';
import type { Leftover, RunResult, StackResult } from '../../lambdas/contract/results';
import { bold, green, red, type Text, yellow } from '../text';
import { changeLines, warningLines } from './changes';
import { driftLines } from './drift';
import { failureLines } from './failure';
import { counted, duration, shown } from './format';

const DONE: Record<Command, string> = {
  deploy: 'deployed',
  diff: 'compared',
  destroy: 'destroyed',
  rollback: 'rolled back',
  orphan: 'updated in state only',
  import: 'imported',
  drift: 'checked',
};
const LEFTOVER_ROW: Record<Leftover['kind'], string> = {
  skipped: 'skipped',
  predecessor: 'partial',
  retained: 'retained',
};

/** A run's result. It opens with the first real cause. `flags` go on the end of each command that it suggests. */
export function summary(result: RunResult, flags = ''): Text[] {
  const { failure, stacks } = result;
  // That error only sums up what the stacks report, so it is never the cause.
  const sumsUp = failure?.code === 'PartialFailureError';
  const begun = stacks.filter(({ status }) => status !== 'cancelled');
  const blocks: Text[][] = [
    // A run that fails before it has stacks has started none.
    failure && !sumsUp ? [...failureLines(failure), ...(stacks.length === 0 ? ['Nothing was changed.'] : [])] : [],
    ...begun.map((stack) => [
      ...stack.failures.flatMap((each) => failureLines(each, stack.stack)),
      ...rollbackLines(stack, result, flags),
      ...(stack.unchanged ? [`Nothing was changed in ${stack.stack}.`] : []),
    ]),
    ...begun.map((stack) => stackLines(stack, result)),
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
  const why = cause?.code ?? (options?.failOn && `--fail-on ${options.failOn}`);
  return red(`Run ${runId} ended with exit code ${exitCode}${why ? ` (${why})` : ''} after ${took}.`);
}

function rollbackLines(
  { stack, region, rollback, status, leftovers }: StackResult,
  { command, options }: RunResult,
  flags: string,
): Text[] {
  const again = `cdkwave rollback ${stack} --stack-region ${region}${flags}`;
  if (rollback === 'failed') {
    return [
      `The rollback of ${stack} did not finish. Fix the cause and run "${again}"; add --orphan ID to leave a resource as it is.`,
    ];
  }
  if (rollback === 'kept' && command === 'rollback') return [];
  if (rollback === 'kept') {
    return [
      `The changes to ${stack} were kept${options?.rollback === false ? ' (--no-rollback)' : ''}. Fix the cause and deploy again, or undo them with "${again}".`,
    ];
  }
  const next = command === 'deploy' && status === 'failed' ? ' Deploy again when you are ready.' : '';
  const but = leftovers.some(({ kind }) => kind === 'skipped') ? ', but for what is listed as skipped' : '';
  return rollback === 'completed' && command !== 'rollback'
    ? [`The changes to ${stack} were rolled back${but}.${next}`]
    : [];
}

function stackLines(result: StackResult, { command = 'deploy', options }: RunResult): Text[] {
  const { stack, region, changes, durationMs, outputs, guesses, pretended, leftovers } = result;
  const title = bold(`Stack ${stack} (${region})`);
  const guessLines = Object.entries(guesses)
    .filter(([, count]) => count > 0)
    .map(([record, count]) =>
      yellow(
        `  ${record}: ${count} attribute resolution(s) fell back to the physical ID (potentially wrong values); re-run with --strict-getatt to fail on these`,
      ),
    );
  if (command === 'drift') {
    return result.drift
      ? [title, ...driftLines(stack, result.drift, options?.driftAction ?? 'report'), ...warningLines(result.warnings)]
      : [[title, ' was not examined']];
  }
  if (command === 'diff' || options?.dryRun) {
    const recursive = command !== 'diff' || options?.recursive === true;
    return changes
      ? [title, ...changeLines(stack, changes, { recursive }), ...guessLines]
      : [[title, ' was not examined']];
  }
  const outputLines = Object.entries(outputs).map(([name, value]) => `    ${stack}.${name} = ${shown(value)}`);
  return [
    [title, ' ', outcomeOf(result, command), ` in ${duration(durationMs)}`],
    ...(command === 'orphan'
      ? []
      : command === 'import'
        ? [`  Imported: ${result.counts.imported ?? 0}`]
        : countLines(result)),
    ...leftovers.flatMap(leftoverLines),
    ...banner(result, command, options?.allowUnaddressed === true),
    ...guessLines,
    ...warningLines(result.warnings),
    ...(pretended.length > 0
      ? [yellow(`  The emulator only pretended to make ${counted(pretended.length, 'resource')}:`)]
      : []),
    ...pretended.map((path) => `    ${path}`),
    ...(outputLines.length > 0 ? ['  Outputs:', ...outputLines] : []),
  ];
}

function outcomeOf({ status, rollback }: StackResult, command: Command): Text {
  if (status === 'failed') return red('failed');
  if (command === 'rollback' && rollback === undefined) return yellow('left as it is');
  if (command === 'rollback' && (rollback !== 'completed' || status === 'partial'))
    return yellow('not fully rolled back');
  return status === 'partial' ? yellow(`${DONE[command]} with leftovers`) : green(DONE[command]);
}

function countLines({ stack, counts, leftovers }: StackResult): Text[] {
  const row = (label: string, test: (leftover: Leftover) => boolean): Text[] => {
    const { length } = leftovers.filter(test);
    return length > 0 ? [yellow(`  ${label}: ${length}`)] : [];
  };
  return [
    `  Created: ${counts.created}`,
    `  Updated: ${counts.updated}`,
    ...row('  of which left an orphaned predecessor', (each) => each.kind === 'predecessor' && each.stack === stack),
    `  Deleted: ${counts.deleted}`,
    `  Unchanged: ${counts.unchanged}`,
    ...row('Skipped (not deleted)', ({ kind }) => kind === 'skipped'),
    ...row(
      'Left an orphaned predecessor in a nested stack',
      (each) => each.kind === 'predecessor' && each.stack !== stack,
    ),
    ...row('Retained', ({ kind }) => kind === 'retained'),
  ];
}

function leftoverLines({ kind, stack, logicalId, path, resourceType, reason, message }: Leftover): Text[] {
  return [
    [`  ${stack}: ${resourceType} ${path} ${logicalId} `, yellow(`${LEFTOVER_ROW[kind]} (${reason})`)],
    ['    ', kind === 'retained' ? '' : yellow('Warning: '), message],
  ];
}

function banner({ stack, status, leftovers }: StackResult, command: Command, allowed: boolean): Text[] {
  const { length } = leftovers.filter(({ kind }) => kind !== 'retained');
  if (status !== 'partial' || length === 0) return [];
  const closing = allowed
    ? 'The exit code ignores this, because of --allow-unaddressed.'
    : 'This counts as a partial failure (exit code 2).';
  const done = command === 'rollback' ? 'not fully rolled back, and' : `${DONE[command]}, but`;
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
    ...stacks.map(({ stack, region, failures: [why] }) => `  ${stack} (${region})${why ? `: ${why.message}` : ''}`),
  ];
}
