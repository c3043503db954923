import { enclosing, logicalIdOf, NESTED_STACK, recordName, scopeOf } from '../contract/address';
import type { Changes, ResourceChange } from '../contract/changes';
import type { Problem } from '../contract/errors';
import type { PendingDelete } from '../contract/journal';
import type { RunOptions } from '../contract/request';
import { physicalIdOf, type Policy, type ResourceRecord, routeOf, type StackState } from '../contract/state';
import { type Catalog, specOf } from '../providers/catalog';
import type { Removal } from './plan';

export function keeps(policy: Policy | undefined): boolean {
  return policy === 'Retain' || policy === 'RetainExceptOnCreate';
}

/** The policy for something that a failed run created. */
export function rollbackPolicyOf({ deletionPolicy = 'Delete' }: ResourceRecord): Policy {
  return deletionPolicy === 'RetainExceptOnCreate' ? 'Delete' : deletionPolicy;
}

export function policyOf({ kind, record, adopted }: PendingDelete): Policy {
  if (adopted) return 'Retain';
  return kind === 'predecessor' ? (record.updateReplacePolicy ?? 'Delete') : rollbackPolicyOf(record);
}

/** A nested stack's row that only Cloud Control could delete, and that has no id to do it with. */
export function isUnreachableRow(record: ResourceRecord | undefined): boolean {
  return record?.resourceType === NESTED_STACK && routeOf(record) === 'cc-api' && physicalIdOf(record) === undefined;
}

/**
 * The recorded resources that are no longer wanted. Everything inside a retained nested stack is retained, and so is
 * one that holds data and whose record is too old to show its policy.
 */
export function removalsFrom(
  { resources, withoutPolicies }: StackState,
  isWanted: (address: string) => boolean,
): Removal[] {
  const goneAround = (address: string): (ResourceRecord | undefined)[] =>
    enclosing(address)
      .filter((scope) => !isWanted(scope))
      .map((scope) => resources.get(scope));
  const mayBeRetained = (address: string, { resourceType }: ResourceRecord): boolean =>
    withoutPolicies?.has(address) === true && specOf(resourceType)?.stateful === true;
  return [...resources]
    .filter(([address]) => !isWanted(address) && !goneAround(address).some(isUnreachableRow))
    .map(([address, record]) => ({
      address,
      dependencies: record.dependencies ?? [],
      policy:
        goneAround(address).some((row) => keeps(row?.deletionPolicy)) || mayBeRetained(address, record)
          ? 'Retain'
          : (record.deletionPolicy ?? 'Delete'),
    }));
}

/** Something that a run would delete or let go of. */
export interface Loss {
  address: string;
  record: ResourceRecord;
  policy: Policy;
}

export function lossesOf(state: StackState, removals: Removal[], pendingDeletes: PendingDelete[]): Loss[] {
  return [
    ...removals.flatMap(({ address, policy }) => {
      const record = state.resources.get(address);
      return record ? [{ address, record, policy }] : [];
    }),
    ...pendingDeletes.map((pendingDelete) => ({ ...pendingDelete, policy: policyOf(pendingDelete) })),
  ];
}

export function changeFor(stack: string, { address, record, policy }: Loss): ResourceChange {
  return {
    stack: recordName(stack, scopeOf(address)),
    logicalId: logicalIdOf(address),
    path: record.cdkwave?.path ?? logicalIdOf(address),
    resourceType: record.resourceType,
    action: 'delete',
    impact: keeps(policy) ? 'will be orphaned' : 'will be destroyed',
    properties: [],
  };
}

export function orphansIn(stack: string, { orphans }: StackState): Changes['orphans'] {
  return orphans.map(({ logicalId: address, state }) => ({
    stack: recordName(stack, scopeOf(address)),
    logicalId: logicalIdOf(address),
    resourceType: state.resourceType,
    physicalId: physicalIdOf(state) ?? '',
  }));
}

type SnapshotOptions = Pick<RunOptions, 'skipFinalSnapshot'>;

export function takesSnapshot(policy: Policy | undefined, { skipFinalSnapshot }: SnapshotOptions): boolean {
  return policy === 'Snapshot' && !skipFinalSnapshot;
}

/** What a plan says of a resource that goes under this policy. */
export function snapshotNotes(policy: Policy | undefined, options: SnapshotOptions): string[] {
  return policy === 'Snapshot' && options.skipFinalSnapshot ? ['loses its data: its final snapshot is skipped'] : [];
}

/** A snapshot that cannot be taken is skipped only on request. */
export function snapshotProblems(losses: Loss[], catalog: Catalog, options: SnapshotOptions): Problem[] {
  return losses
    .filter(
      ({ record, policy }) =>
        takesSnapshot(policy, options) && !catalog.traits(record.resourceType, routeOf(record)).snapshot,
    )
    .map(({ address, record }) => ({
      where: record.cdkwave?.path ?? address,
      message: `Its policy is Snapshot, and cdkwave cannot take a snapshot of an ${record.resourceType}. Back it up yourself, and pass --skip-final-snapshot, or deploy it with the policy Delete or Retain first.`,
    }));
}
