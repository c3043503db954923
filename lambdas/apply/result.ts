import { enclosing, recordName, scopeOf } from '../contract/address';
import type { Entry, Operation } from '../contract/journal';
import type { StackRef } from '../contract/keys';
import type { NestedCounts, StackResult } from '../contract/results';
import type { Plan } from '../plan/plan';
import { shownOutputs } from '../secrets/withheld';
import { stackEvent } from './events';
import { withPostponed } from './postponed-result';
import type { WorkingState } from './working-state';

/** A stack's result before anything is known of it. */
export function emptyResult({ name, region, account }: StackRef, fields: Partial<StackResult>): StackResult {
  const counts = { created: 0, updated: 0, deleted: 0, unchanged: 0 };
  return {
    stack: name,
    region,
    account,
    status: 'failed',
    failures: [],
    committed: false,
    counts,
    leftovers: [],
    guesses: {},
    pretended: [],
    outputs: {},
    durationMs: 0,
    ...fields,
  };
}

/** How a run has ended for one stack. */
export function resultOf(plan: Plan, working: WorkingState, durationMs: number): StackResult {
  const leftovers = [...working.leftovers.values()];
  const { failures, phase, state } = working;
  const guesses: Record<string, number> = {};
  for (const scope of working.guesses.values()) {
    const name = recordName(plan.stack.name, scope);
    guesses[name] = (Object.hasOwn(guesses, name) ? (guesses[name] ?? 0) : 0) + 1;
  }
  const facts = state.facts.get('');
  const result = emptyResult(plan.stack, {
    status: failures.length > 0 ? 'failed' : hasLeftovers(working) ? 'partial' : 'succeeded',
    failures,
    rollback: rollbackOf(plan, working),
    committed: phase === 'committed',
    ...countsOf(plan, working),
    leftovers,
    guesses,
    warnings: warningsOf(working),
    pretended: [...state.resources]
      .filter(([, record]) => record.cdkwave?.pretended)
      .map(([address, record]) => record.cdkwave?.path ?? address),
    outputs: facts ? shownOutputs(facts, plan.expected.outputs) : {},
    durationMs,
  });
  return withPostponed(result, plan, working);
}

/** Whether something that should be gone may still exist. What a policy retains does not count. */
export function hasLeftovers({ leftovers }: WorkingState): boolean {
  return [...leftovers.values()].some(({ kind }) => kind !== 'retained');
}

/** Whether every step of the rollback that began did what it was meant to. */
export function isUndone({ operations }: WorkingState): boolean {
  return [...operations.values()].every(
    ({ operation, status }) =>
      !operation.rollback || (status === 'done' && !(operation.kind === 'none' && operation.report)),
  );
}

export function hasWorkToUndo({ owned }: WorkingState, runId: string): boolean {
  return [...[...owned.undoables.values()].map(({ operation }) => operation), ...owned.pendingDeletes.values()].some(
    (each) => each.runId === runId,
  );
}

/** The key of the note that one run leaves in the journal when it has settled another. */
export function settledKey(settled: string, by: string): string {
  return `settled ${settled} by ${by}`;
}

/**
 * Whether the journal proves that a run changed neither AWS nor a record. It is written ahead of every change, so the
 * proof is that it holds no sign of one. This alone lets a summary say that nothing was changed.
 */
export function changedNothing({ runId }: Pick<Plan, 'runId'>, entries: Entry[]): boolean {
  const isOurs = entries.some((entry) => entry.type === 'opened' && entry.runId === runId);
  return !entries.some((entry) => {
    if (entry.type === 'interrupted') return entry.by === runId;
    if (entry.type === 'message') return entry.key.startsWith('settled ') && entry.key.endsWith(` by ${runId}`);
    // Another stack of the run may have taken a resource from this one, before this one's turn.
    if (entry.type === 'moving') return isOurs || entry.shift.operations.some((each) => each.runId === runId);
    if (entry.type === 'undoable') return entry.undoable.operation.runId === runId;
    if (entry.type === 'intent') return isOurs && entry.operation.kind !== 'none';
    // CloudFormation's stack is retired with no operation in the journal.
    if (entry.type === 'stopped') return isOurs && entry.failure.code === 'MIGRATION_FAILED';
    return isOurs && (entry.type === 'committed' || entry.type === 'observed');
  });
}

/** The run's warnings, less those about guessed attributes, which the result counts in `guesses`. */
function warningsOf({ stack, events, guesses }: WorkingState): string[] | undefined {
  const guessed = new Set([...guesses.keys()].map((key) => stackEvent(stack, key, 0, 'WARNING').id));
  const texts = events.flatMap(({ id, eventType, message = '' }) =>
    eventType === 'WARNING' && !guessed.has(id) ? [message] : [],
  );
  return texts.length > 0 ? [...new Set(texts)] : undefined;
}

function rollbackOf(plan: Plan, working: WorkingState): StackResult['rollback'] {
  const { phase, failures, closing } = working;
  if (phase === 'committed') return undefined;
  if (phase === 'forward')
    return hasWorkToUndo(working, plan.runId) && (failures.length > 0 || !closing) ? 'kept' : undefined;
  return closing && isUndone(working) ? 'completed' : 'failed';
}

/** Counts the run's lasting changes, or with `ofRollback` those that its rollback made. */
export function countsOf(
  plan: Plan,
  working: WorkingState,
  ofRollback = false,
): Pick<StackResult, 'counts' | 'nestedCounts'> {
  const begun = [...working.operations.values()].filter(({ operation }) => operation.runId === plan.runId);
  const finished = begun.filter(({ status }) => status === 'done').map(({ operation }) => operation);
  const undone = new Set(finished.map(({ undoes }) => undoes));
  const lasting = finished.filter(
    ({ id, label, rollback = false }) => label && !undone.has(id) && rollback === ofRollback,
  );
  const moved = lasting.filter(({ label }) => label === 'MOVE');
  const changes = lasting.filter(({ label }) => label !== 'MOVE');
  const replacements = [plan.runId, ...finished.flatMap(({ kind, undoes = [] }) => (kind === 'restore' ? undoes : []))];
  const isOwn = ({ address }: Operation): boolean => scopeOf(address) === '';
  const own = changes.filter(isOwn);
  const { created, updated, deleted } = tallyOf(own, replacements);
  const nested = tallyOf(
    changes.filter((each) => !isOwn(each)),
    replacements,
  );

  // A nested stack's row is written last, so a run that ended inside one has no operation for it.
  const counted = new Set(own.map(({ address }) => address));
  const entered = new Set(changes.flatMap(({ address }) => enclosing(address).slice(-1)));
  const rows = [...entered].filter((address) => !counted.has(address));
  const newRows = rows.filter((address) => plan.steps[address]?.action === 'create').length;

  const touched = new Set([...rows, ...begun.flatMap(({ operation }) => (operation.label ? [operation.address] : []))]);
  const counts = {
    created: created + newRows,
    updated: updated + rows.length - newRows,
    deleted,
    unchanged: Object.entries(plan.steps).filter(
      ([address, { action }]) => scopeOf(address) === '' && action !== 'create' && !touched.has(address),
    ).length,
    ...(moved.length > 0 && { moved: moved.length }),
  };
  return { counts, nestedCounts: Object.values(nested).some((count) => count > 0) ? nested : undefined };
}

/** `replacements` are the ids of the run, and of the operations whose replacements it has undone. */
function tallyOf(changes: Operation[], replacements: string[]): NestedCounts {
  const labelled = (...labels: Operation['label'][]): Operation[] =>
    changes.filter(({ label }) => labels.includes(label));
  // The delete that is one half of a replacement, or of undoing one, is counted with it as an update.
  const replaced = new Set(labelled('REPLACE').map(({ address }) => address));
  // A pending delete's key begins with the id of the operation that made it, and that with the id of its run.
  const isHalf = ({ address, deleteFirst, discard }: Operation): boolean =>
    discard === undefined
      ? deleteFirst === true && replaced.has(address)
      : replacements.some((id) => discard.startsWith(`${id} `));
  return {
    created: labelled('CREATE').length,
    updated: labelled('UPDATE', 'REPLACE').filter(({ report }) => !report).length,
    deleted: labelled('DELETE').filter((each) => !each.report && each.kind !== 'retain' && !isHalf(each)).length,
  };
}
