import { enclosing, NESTED_STACK } from '../contract/address';
import type { Operation, Undoable } from '../contract/journal';
import { annotated, physicalIdOf, type ResourceRecord } from '../contract/state';
import { policyOf, rollbackPolicyOf } from '../plan/removals';
import { rollbackOrder, type Undoing } from '../plan/rollback-order';
import type { Call } from './call';
import type { Phase, WaveContext } from './context';
import { checkSlots, draftCreation } from './creation';
import { asDeletion, draftDeletion, taskFor } from './deletion';
import { leftoverKey, predecessorKey, replacedBy } from './holdings';
import type { Draft, Task } from './runner';
import type { Waiting } from './scheduler';

/** The runs whose work a rollback has to undo, latest first. An automatic one undoes only its own run. */
export function runsToUndo({ plan, ledger }: WaveContext): string[] {
  if (plan.command !== 'rollback') return [plan.runId];
  const { undoables, discards } = ledger.holdings;
  const earlier = [
    ...[...undoables.values()].map(({ operation }) => operation),
    ...[...discards.values()].filter(({ kind }) => kind === 'leftover'),
  ];
  // Only the order of undoable operations matters. A run that left nothing but leftovers can go first.
  return [...new Set(earlier.map(({ runId }) => runId))].reverse();
}

/**
 * Undoes one run, from the journal alone. What it changed is put back in the order in which the old template would be
 * deployed. What it made is deleted, dependents first, once nothing that was changed to use it does so any more.
 */
export function rollbackPhase(context: WaveContext, runId: string): Phase {
  const { plan, ledger } = context;
  const tasks = new Map<string, Task>();
  const undoing: Undoing[] = [];
  const add = (node: string, task: Task, record: ResourceRecord, restores?: ResourceRecord): void => {
    if (!tasks.has(node)) undoing.push({ node, address: task.address, from: record, restores });
    tasks.set(node, task);
  };
  const addLeftover = (key: string, address: string, record: ResourceRecord): void => {
    const failsAs = asDeletion({ address, record, key }, true);
    add(
      `${plan.runId} discard ${key}`,
      taskFor(address, record, failsAs, (call) => draftDiscard(context, call, key)),
      record,
    );
  };

  const undoables = [...ledger.holdings.undoables.values()]
    .filter(({ operation }) => operation.runId === runId)
    .reverse();
  // What a failed create made is the last thing that happened at its address, so it goes first.
  for (const { key, kind, address, record, ...discard } of ledger.holdings.discards.values()) {
    if (kind === 'leftover' && discard.runId === runId) addLeftover(key, address, record);
  }
  for (const undoable of undoables) {
    const { operation } = undoable;
    const { id, address, before, after = before } = operation;
    if (!after) continue;
    const record =
      operation.kind === 'create' || operation.kind === 'adopt'
        ? (ledger.state.resources.get(address) ?? after)
        : after;
    const failsAs = { label: inverseLabel(operation), before: record, rollback: true };
    add(
      `${plan.runId} undo ${id}`,
      taskFor(address, record, failsAs, (call, token) => draftUndo(context, call, undoable, token)),
      after,
      operation.deleteFirst || operation.kind === 'adopt' ? undefined : (operation.replaces ?? before),
    );
    if (replacedBy(operation, undoable.physicalId)) addLeftover(leftoverKey(id), address, record);
  }
  const rowOf = (scope: string): string[] =>
    plan.steps[scope]?.resource.dependencies ?? ledger.state.resources.get(scope)?.dependencies ?? [];
  return { tasks, graph: rollbackOrder(undoing, ledger.state.resources, rowOf) };
}

function inverseLabel({ label, replaces, deleteFirst }: Operation): Operation['label'] {
  if (deleteFirst) return 'CREATE';
  return label === 'CREATE' || (label === 'REPLACE' && !replaces) ? 'DELETE' : label;
}

function isNamed({ plan }: WaveContext, address: string): boolean {
  return [address, ...enclosing(address)].some((each) => plan.options.orphan.includes(each));
}

async function draftDiscard(context: WaveContext, call: Call, key: string): Promise<Draft | undefined> {
  const discard = context.ledger.holdings.discards.get(key);
  if (!discard) return undefined;
  if (!isNamed(context, discard.address)) return draftDeletion(context, call, discard, policyOf(discard), true);
  return { ...asDeletion(discard, true), kind: 'retain', report: context.ledger.wording.retained(discard, '--orphan') };
}

async function draftUndo(
  context: WaveContext,
  call: Call,
  { operation, physicalId, failed }: Undoable,
  token: string,
): Promise<Draft | Waiting | undefined> {
  const { plan, ledger, journal } = context;
  const { id, address, kind, before, path } = operation;
  const current = ledger.state.resources.get(address);
  const base = { rollback: true, undoes: id, label: inverseLabel(operation) };
  const passOver: Draft = { kind: 'none', rollback: true, undoes: id };
  const warn = (text: string): void => journal.append({ type: 'message', key: `undo ${id}`, level: 'WARNING', text });

  if (operation.deleteFirst && before) {
    if (current || isNamed(context, address)) return passOver;
    warn(
      `${path} was deleted to make way for its replacement, so it is created again without its data. The next deploy restores the resources that were attached to it.`,
    );
    const draft = await draftCreation(
      context,
      call,
      address,
      { ...before, physicalId: undefined, attributes: undefined },
      token,
    );
    return 'resumeAt' in draft ? draft : { ...draft, ...base };
  }
  // Since a run was settled, its record may have been repaired by hand or dropped with `state orphan`.
  const expected = physicalId ?? (operation.after && physicalIdOf(operation.after));
  if (!current || (current.resourceType !== NESTED_STACK && physicalIdOf(current) !== expected)) return passOver;

  const replaced = replacedBy(operation, physicalId);
  const wasCreated = !replaced && (kind === 'create' || kind === 'adopt' || !before);
  if (isNamed(context, address) && current.resourceType !== NESTED_STACK) {
    const report = ledger.wording.retained({ address, record: current }, '--orphan');
    return wasCreated ? { ...base, kind: 'retain', before: current, report } : passOver;
  }
  if (wasCreated) {
    // What was adopted was there before this run, and may hold data.
    const draft = await draftDeletion(
      context,
      call,
      { address, record: current },
      kind === 'adopt' ? 'Retain' : rollbackPolicyOf(current),
      true,
    );
    return draft && { ...draft, ...base };
  }
  if (replaced) {
    return ledger.holdings.discards.has(predecessorKey(id))
      ? { ...base, kind: 'restore', before: current, after: replaced }
      : passOver;
  }
  if (!before) return passOver;
  if (kind === 'record') return { ...base, kind: 'record', before: current, after: before };
  if (failed && plan.command === 'rollback' && !plan.options.revertFailed) {
    warn(
      `The failed update of ${path} may be partly applied. The next deploy mends it; so does "cdkwave rollback --revert-failed".`,
    );
    return undefined;
  }
  await checkSlots(context, call, before);
  return { ...base, kind: 'update', before: current, after: annotated(before, { attempted: undefined }) };
}
