import { enclosing, NESTED_STACK } from '../contract/address';
import type { PendingDelete } from '../contract/journal';
import { physicalIdOf, type Policy } from '../contract/state';
import { isUnreachableRow, keeps, takesSnapshot } from '../plan/removals';
import { deletionProtectionOf } from '../providers/protection';
import type { Call } from './call';
import type { WaveContext } from './context';
import { hasSoundId, isSameResource } from './identity';
import type { Subject } from './leftover-reports';
import type { Intent } from './task';

const NO_ID = 'state record has no physical id';
const BAD_ID = 'state record has a malformed physical id';

/** A live record, or with `key` a pending delete or an orphan. */
export interface Target extends Subject {
  key?: PendingDelete['key'];
  runId?: PendingDelete['runId'];
  since?: PendingDelete['since'];
  unfinished?: PendingDelete['unfinished'];
}

export function asDeletion({ record, key }: Target, rollback = false): Omit<Intent<'retain'>, 'kind'> {
  return { label: 'DELETE', before: record, discard: key, rollback };
}

/** Decides what getting rid of a resource comes to. This is the only way to a delete of something that was recorded. */
export async function decideDelete(
  context: WaveContext,
  call: Call,
  target: Target,
  policy: Policy,
  rollback = false,
): Promise<Intent | undefined> {
  const { working, plan } = context;
  const snapshot = takesSnapshot(policy, plan.options);
  const { address, record, key } = target;
  const base = asDeletion(target, rollback);
  if (record.resourceType === NESTED_STACK) {
    if (isUnreachableRow(record) && !keeps(policy))
      return { ...base, kind: 'none', discard: undefined, report: working.reports.unreachableRow(target, NO_ID) };
    const isEmpty = ![...working.state.resources.keys()].some((other) => enclosing(other).includes(address));
    return isEmpty ? { ...base, kind: 'record' } : undefined;
  }
  const physicalId = physicalIdOf(record);
  const owner = await otherOwnerOf(context, call, target);
  if (owner === 'known') return { ...base, kind: 'record' };
  if (owner === 'possible')
    return { ...base, kind: 'retain', report: working.reports.givenUp(target, 'a state record may own it') };
  if (keeps(policy) || (rollback && snapshot && !call.provider.snapshot)) {
    const setting = target.kind === 'predecessor' ? 'UpdateReplacePolicy' : 'DeletionPolicy';
    const reason = keeps(policy) ? `${setting}: ${policy}` : 'no snapshot of it can be taken';
    return {
      ...base,
      kind: 'retain',
      orphan: rollback || target.kind === 'leftover',
      report: working.reports.retained(target, reason),
    };
  }
  if (!(await hasSoundId(call, working.stack, record))) {
    const report = working.reports.undeleted(target, physicalId === undefined ? NO_ID : BAD_ID, rollback);
    return key === undefined ? { ...base, kind: 'none', report } : { ...base, kind: 'retain', report };
  }
  const unprotect = plan.options.removeProtection && deletionProtectionOf(record.resourceType) !== undefined;
  return { ...base, kind: 'delete', snapshot, ...(unprotect && { unprotect }) };
}

/**
 * Whether another record that is to stay names the same resource, which must then not be deleted. For what an earlier
 * run left behind that is only `possible`, and is reported.
 */
async function otherOwnerOf(
  { working, plan, ownership }: WaveContext,
  call: Call,
  target: Target,
): Promise<'known' | 'possible' | undefined> {
  const { address, record, key } = target;
  const { slots, sharedIds } = call.provider;
  const physicalId = physicalIdOf(record);
  const stays = (at: string): boolean =>
    working.phase !== 'committed' || !plan.removals.some((removal) => removal.address === at && !keeps(removal.policy));
  if (slots) return undefined;
  if (sharedIds) {
    // A handler that answers with the id of an earlier resource at this address has taken that one over.
    const live = key === undefined ? undefined : working.state.resources.get(address);
    if (live?.resourceType !== record.resourceType || !stays(address)) return undefined;
    // Given a made-up id, a handler can only go by the properties, and those may now describe the live resource.
    return physicalIdOf(live) === physicalId ? 'known' : target.unfinished ? 'possible' : undefined;
  }
  if (physicalId === undefined) return undefined;
  const isInState = [...working.state.resources].some(
    ([at, other]) => (key !== undefined || at !== address) && isSameResource(call.provider, record, other) && stays(at),
  );
  const fromEarlierRun = target.kind === 'leftover' && (target.since ?? target.runId) !== working.run?.runId;
  if (!fromEarlierRun) return isInState ? 'known' : undefined;
  // No record has named it since that run, so another stack may have imported it, and may have retained it since.
  const isTaken =
    isInState || (await ownership.otherOwnerOf(call, record)) || (await ownership.claims.lastImporterOf(call, record));
  return isTaken ? 'possible' : undefined;
}
