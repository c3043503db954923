import { countsByFate } from '../../lambdas/contract/change-text';
import { type Changes, hasChanges } from '../../lambdas/contract/changes';
import { isDrift } from '../../lambdas/contract/drift';
import type { Failure } from '../../lambdas/contract/errors';
import { withAccount } from '../../lambdas/contract/stack-words';
import type { RunRecord, StackRecord } from './load';
import { approvalsIn } from './spans';

// How a run and its stacks stand, in the words that the page and the job summary share.

export type Tone = 'good' | 'warn' | 'bad' | 'open';
export interface Outcome {
  tone: Tone;
  words: string;
}

/** So that no outcome is told by its colour alone. */
export const SIGNS: Record<Tone, string> = { good: '✓', warn: '!', bad: '✕', open: '…' };

const ROLLBACKS = { completed: 'rolled back', failed: 'rollback unfinished', kept: 'changes kept' };

export function titleOf({ command = 'run', dryRun }: RunRecord): string {
  return `cdkwave ${command}${dryRun ? ' --dry-run' : ''}`;
}

/** `open` are the words for a run that is at work. A file outlives that moment, and the console does not. */
export function runOutcome(run: RunRecord, open = 'no result yet'): Outcome {
  const { state, result, stacks, questions } = run;
  if (state === 'aborted') return { tone: 'bad', words: 'aborted' };
  const isWaiting = [...stacks, { events: questions }].some(isAsking);
  if (!result) return { tone: 'open', words: isWaiting ? 'waiting for approval' : open };
  if (result.exitCode === 0) {
    const left = result.stacks.some(({ status }) => status === 'partial');
    return left ? { tone: 'warn', words: 'succeeded with leftovers' } : { tone: 'good', words: 'succeeded' };
  }
  const cause = firstCause(run)?.failure;
  if (cause?.code === 'PartialFailureError') return { tone: 'warn', words: 'partly failed' };
  if (cause) return { tone: 'bad', words: cause.code === 'RUN_CANCELLED' ? 'cancelled' : 'failed' };
  if (result.options?.failOn) return { tone: 'warn', words: `found changes (--fail-on ${result.options.failOn})` };
  const drifted =
    result.stacks.some(({ drift = [] }) => drift.some(isDrift)) ||
    result.driftSweep?.stacks.some(({ status }) => status === 'drifted');
  return { tone: 'warn', words: drifted ? 'found drift' : 'needs attention' };
}

export function stackOutcome(stack: StackRecord, { state, end }: RunRecord): Outcome {
  const { result, events } = stack;
  if (!result) {
    if (events.length === 0) return { tone: 'open', words: 'not started' };
    if (state !== 'running') return { tone: 'bad', words: 'aborted' };
    if (isAsking(stack)) return { tone: 'open', words: 'waiting for approval' };
    if (events.at(-1)?.eventType === 'LOCK_WAITING') return { tone: 'open', words: 'waiting for the lock' };
    const undoing = events.some(({ eventType }) => eventType === 'ROLLBACK_STARTED');
    const isBaking = events.some(
      ({ eventType, expiresAt = '' }) => eventType === 'BAKE_STARTED' && Date.parse(expiresAt) > end,
    );
    return { tone: 'open', words: undoing ? 'rolling back' : isBaking ? 'baking' : 'running' };
  }
  const { status, rollback, changes, drift = [] } = result;
  if (status === 'failed') return { tone: 'bad', words: rollback ? `failed, ${ROLLBACKS[rollback]}` : 'failed' };
  if (rollback === 'kept') return { tone: 'warn', words: 'some changes kept' };
  if (status === 'cancelled') return { tone: 'warn', words: 'cancelled' };

  if (drift.some(isDrift)) return { tone: 'warn', words: 'drifted' };
  if (drift.some((finding) => finding.status === 'unreadable')) return { tone: 'warn', words: 'not fully read' };
  if (status === 'partial') return { tone: 'warn', words: 'left something over' };
  if (changes && !result.drift) return { tone: 'good', words: hasChanges(changes) ? 'has changes' : 'no changes' };
  return { tone: 'good', words: 'succeeded' };
}

function isAsking({ events, result }: Pick<StackRecord, 'events' | 'result'>): boolean {
  return !result && approvalsIn(events).some(({ decision }) => !decision);
}

/** A stack's failures. Until it has ended, only its events tell them. */
export function failuresOf({ result, events }: StackRecord): Failure[] {
  return (
    result?.failures ??
    events.flatMap(({ error, path, resourceType }) =>
      error ? [{ path, resourceType, ...error, code: error.code ?? 'INTERNAL', message: error.message ?? '' }] : [],
    )
  );
}

export interface Cause {
  failure: Failure;
  stack?: string;
  account?: string;
}

/** A failure names its construct, which does not tell the account. */
export function causeTitle({ stack, account }: Cause): string {
  return stack === undefined || account === undefined
    ? 'First cause'
    : `First cause, in ${withAccount(stack, { account })}`;
}

export function firstCause({ result, stacks }: RunRecord): Cause | undefined {
  const failed = result
    ? result.stacks.toSorted((a, b) => Number(a.status === 'cancelled') - Number(b.status === 'cancelled'))
    : stacks.map((stack) => ({ stack: stack.name, account: stack.account, failures: failuresOf(stack) }));
  // What cancels a stack, such as a rejected release, is not that stack's doing.
  const [first] = failed.flatMap((each) =>
    each.failures.map((failure) => ({
      stack: 'status' in each && each.status === 'cancelled' ? undefined : each.stack,
      account: each.account,
      failure,
    })),
  );
  return first ?? (result?.failure && { failure: result.failure });
}

/** What was planned, with the security tables that were worked out for its questions. */
export function changesOf({ plan, result }: StackRecord): Changes | undefined {
  const { gates = [] } = plan ?? {};
  // An earlier release worked a rollback's changes out only for its question.
  const changes = [result?.changes ?? plan?.changes, gates[0]?.changes].find((each) => each && hasChanges(each));
  if (!changes) return result?.changes ?? plan?.changes;
  return { ...changes, security: changes.security ?? gates.flatMap((gate) => gate.changes.security ?? []) };
}

/** What a stack's run came to, or for a preview what it would come to. */
export function tally(stack: StackRecord): string {
  const { result } = stack;
  if (result?.drift) return `${result.drift.filter(isDrift).length} of ${result.drift.length} drifted`;
  const { created = 0, updated = 0, deleted = 0, imported = 0, moved = 0 } = result?.counts ?? {};
  const failedEarly = result?.status === 'failed' && created + updated + deleted + imported + moved === 0;
  if (!result || result.changes || failedEarly || result.status === 'cancelled') {
    return plannedTally(changesOf(stack));
  }
  const nested = Object.entries(result.nestedCounts ?? {}).map(
    ([what, count]) => [`${what} in nested stacks`, count] as const,
  );
  return listed([...Object.entries(result.counts), ...nested].map(([what, count]) => [count, what]));
}

/** Such as `2 to create, 1 to move`. */
export function plannedTally({ resources = [], moves = [] }: Partial<Changes> = {}): string {
  const counts = Object.entries(countsByFate(resources)).map(([fate, count]): [number, string] => [
    count,
    `to ${fate}`,
  ]);
  return listed([...counts, [moves.length, 'to move']]);
}

function listed(counts: [number, string][]): string {
  return counts
    .filter(([count]) => count > 0)
    .map(([count, what]) => `${count} ${what}`)
    .join(', ');
}
