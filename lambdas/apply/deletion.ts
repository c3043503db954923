import { enclosing, NESTED_STACK } from '../contract/address';
import type { Discard } from '../contract/journal';
import { physicalIdOf, type Policy, type ResourceRecord, routeOf } from '../contract/state';
import { isUnreachableRow, keeps } from '../plan/removals';
import type { Call } from './call';
import type { WaveContext } from './context';
import type { Subject } from './leftovers';
import { hasSoundId, isSameResource } from './identity';
import type { Draft, Task } from './runner';

const NO_ID = 'state record has no physical id';
const BAD_ID = 'state record has a malformed physical id';

/** A live record, or a discard. */
export interface Target extends Subject {
  key?: Discard['key'];
  runId?: Discard['runId'];
  since?: Discard['since'];
}

/** A task about `record`. It need not be the record that the task finds when it begins. */
export function taskFor(address: string, record: ResourceRecord, failsAs: Task['failsAs'], begin: Task['begin']): Task {
  return {
    address,
    resourceType: record.resourceType,
    path: record.cdkwave?.path ?? address,
    route: routeOf(record),
    failsAs,
    begin,
  };
}

export function asDeletion({ record, key }: Target, rollback = false): Task['failsAs'] {
  return { label: 'DELETE', before: record, discard: key, rollback };
}

/** Decides what getting rid of a resource comes to. This is the only way to a delete of something that was recorded. */
export async function draftDeletion(
  context: WaveContext,
  call: Call,
  target: Target,
  policy: Policy,
  rollback = false,
): Promise<Draft | undefined> {
  const { ledger } = context;
  const { address, record, key } = target;
  const base = asDeletion(target, rollback);
  if (record.resourceType === NESTED_STACK) {
    if (isUnreachableRow(record) && !keeps(policy))
      return { ...base, kind: 'none', discard: undefined, report: ledger.wording.unreachableRow(target, NO_ID) };
    const isEmpty = ![...ledger.state.resources.keys()].some((other) => enclosing(other).includes(address));
    return isEmpty ? { ...base, kind: 'record' } : undefined;
  }
  const physicalId = physicalIdOf(record);
  const { slots, sharedIds } = call.provider;
  const holders = [...ledger.state.resources].filter(
    ([at, other]) => (key !== undefined || at !== address) && isSameResource(call.provider, record, other),
  );
  const doomed = (at: string): boolean =>
    ledger.phase === 'committed' &&
    context.plan.removals.some((removal) => removal.address === at && !keeps(removal.policy));
  // A handler that answers with the id of an earlier resource at this address has taken that one over.
  const live = key === undefined ? undefined : ledger.state.resources.get(address);
  const isTakenOver = live?.resourceType === record.resourceType && physicalIdOf(live) === physicalId;
  if (sharedIds && !slots && isTakenOver && !doomed(address)) return { ...base, kind: 'record' };
  const fromEarlierRun = target.kind === 'leftover' && (target.since ?? target.runId) !== ledger.run?.runId;
  if (physicalId !== undefined && !slots && !sharedIds) {
    // No record names an earlier run's leftover, so another stack may have imported it since.
    const held =
      holders.some(([at]) => !doomed(at)) ||
      (fromEarlierRun && (await context.ownership.otherOwnerOf(call, record)) !== undefined);
    if (held && !fromEarlierRun) return { ...base, kind: 'record' };
    if (held) return { ...base, kind: 'retain', report: ledger.wording.givenUp(target, 'a state record may own it') };
  }
  if (keeps(policy) || (rollback && policy === 'Snapshot' && !call.provider.snapshot)) {
    const setting = target.kind === 'predecessor' ? 'UpdateReplacePolicy' : 'DeletionPolicy';
    const reason = keeps(policy) ? `${setting}: ${policy}` : 'no snapshot of it can be taken';
    return {
      ...base,
      kind: 'retain',
      orphan: rollback || target.kind === 'leftover',
      report: ledger.wording.retained(target, reason),
    };
  }
  if (!(await hasSoundId(call, ledger.stack, record))) {
    const report = ledger.wording.undeleted(target, physicalId === undefined ? NO_ID : BAD_ID, rollback);
    return key === undefined ? { ...base, kind: 'none', report } : { ...base, kind: 'retain', report };
  }
  return { ...base, kind: 'delete', snapshot: policy === 'Snapshot' };
}
