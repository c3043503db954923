import { logicalIdOf, scopeOf } from '../contract/address';
import type { Operation, PendingDelete, Resource, Undoable } from '../contract/journal';
import { type JsonObject, own, sameValue, stringsIn } from '../contract/json';
import type { StackRef } from '../contract/keys';
import {
  annotated,
  type OrphanRecord,
  physicalIdOf,
  type ResourceRecord,
  type StackFacts,
  type StackState,
} from '../contract/state';
import { isCustomResource } from '../providers/registry';
import { signed } from './identity';

// The keys of pending deletes: the resource that an operation replaced, the one that it created, and an orphan.
export const predecessorKey = (operationId: string): string => `${operationId} old`;
export const createdKey = (operationId: string): string => `${operationId} new`;
export const orphanKey = ({ logicalId, state }: OrphanRecord): string => `orphan ${logicalId} ${physicalIdOf(state)}`;

/**
 * Everything that a stack is responsible for, and what each finished operation does to it. Every change sets a value
 * that the operation carries, so replaying a journal over a state that already shows some of it gives the same result.
 */
export class OwnedResources {
  readonly pendingDeletes = new Map<string, PendingDelete>();
  /** The finished operations that a rollback would have to undo, oldest first. */
  readonly undoables = new Map<string, Undoable>();

  constructor(
    private readonly stack: StackRef,
    readonly state: StackState,
  ) {}

  succeed(operation: Operation, resource: Resource | undefined, at: number): void {
    const { id, address, kind, before, after, undoes } = operation;
    const { resources } = this.state;
    if (operation.discard !== undefined) this.drop(operation.discard);
    else if (kind === 'delete' || kind === 'retain' || (kind === 'record' && !after)) resources.delete(address);
    if (after) resources.set(address, withResource(this.stack, after, resource));

    const replaced = replacedBy(operation, resource?.physicalId);
    if (replaced && operation.rollback) this.keep(createdKey(id), 'leftover', operation, replaced);
    else if (replaced)
      this.keep(predecessorKey(id), 'predecessor', operation, {
        ...replaced,
        updateReplacePolicy: after?.updateReplacePolicy,
      });
    const undone = this.undoables.get(undoes ?? '')?.operation;
    if (kind === 'restore' && undone) {
      this.drop(predecessorKey(undone.id));
      this.keep(createdKey(undone.id), 'leftover', undone, before, { since: operation.runId });
    }
    if (kind === 'retain' && operation.orphan) {
      const orphan = { logicalId: address, orphanedAt: at, state: before };
      this.drop(orphanKey(orphan));
      this.state.orphans.push(orphan);
    }
    if (operation.deleteFirst && before) this.suspectDependentsOf(address, before);
    // Whatever marked a record as suspect has looked at its dependents too.
    if (kind === 'create' && operation.gone && !operation.gone.cdkwave?.suspect)
      this.suspectDependentsOf(address, operation.gone);
    if (kind === 'create' && operation.readers) this.suspectReadersOfNamesake(address, operation.readers);

    // What is imported is not what an earlier run made at that address, even under the same name.
    for (const [key, earlier] of operation.label === 'IMPORT' ? this.undoables : [])
      if (earlier.operation.address === address) this.undoables.delete(key);
    if (undoes !== undefined) this.undoables.delete(undoes);
    else if (canBeUndone(operation)) this.undoables.set(id, { operation, physicalId: resource?.physicalId });
  }

  fail(operation: Operation, resource: Resource | undefined, uncertain: boolean): void {
    const { id, address, kind, before, after } = operation;
    if (kind === 'create' && resource) {
      this.keep(createdKey(id), 'leftover', operation, withResource(this.stack, after, resource), { unfinished: true });
      // The old record may have the same id, and would pass for the owner of what is half made.
      if (operation.gone) this.state.resources.delete(address);
    }
    if (kind === 'update' && uncertain) {
      const attempted = attemptedBy(before, after);
      // A revert of a failed update that fails too leaves the first attempt as the one to be mended.
      const kept = operation.rollback ? (before.cdkwave?.attempted ?? attempted) : attempted;
      this.state.resources.set(address, annotated(before, { attempted: kept }));
      if (canBeUndone(operation)) this.undoables.set(id, { operation, failed: true });
    }
  }

  observe(address: string, observedProperties: JsonObject, seen: string | undefined): void {
    const record = this.state.resources.get(address);
    if (!record) return;
    const birthmark = record.cdkwave?.birthmark ?? seen;
    this.state.resources.set(address, annotated({ ...record, observedProperties }, { observed: true, birthmark }));
  }

  /** Records the outputs and the like. Nothing before a commit can be rolled back any more. */
  commit(facts: Record<string, StackFacts>): void {
    this.undoables.clear();
    for (const [scope, next] of Object.entries(facts)) {
      // An earlier field stays unless this commit sets it, but for those that describe one commit alone.
      const ended = { changedAt: undefined, droppedExports: undefined, postponed: undefined };
      const cdkwave = next.cdkwave && { ...this.state.facts.get(scope)?.cdkwave, ...ended, ...next.cdkwave };
      this.state.facts.set(scope, { ...next, cdkwave });
    }
  }

  private keep(
    key: string,
    kind: PendingDelete['kind'],
    by: Operation,
    record: ResourceRecord,
    more?: Pick<PendingDelete, 'since' | 'unfinished'>,
  ): void {
    const adopted = (kind === 'leftover' && by.kind === 'adopt') || undefined;
    this.pendingDeletes.set(key, { key, kind, runId: by.runId, address: by.address, record, adopted, ...more });
  }

  private drop(key: string): void {
    if (!this.pendingDeletes.delete(key))
      this.state.orphans = this.state.orphans.filter((orphan) => orphanKey(orphan) !== key);
  }

  /**
   * Deleting a resource may take its dependents with it, so they are marked to be applied again. In another nested stack
   * no dependency is recorded, and a dependent is known by the id or ARN in its properties.
   */
  private suspectDependentsOf(address: string, deleted: ResourceRecord): void {
    const ids = idsOf(deleted);
    for (const [other, record] of this.state.resources) {
      const depends =
        scopeOf(other) === scopeOf(address)
          ? record.dependencies?.includes(logicalIdOf(address))
          : mentions(record, ids);
      if (depends) this.state.resources.set(other, annotated(record, { suspect: true }));
    }
  }

  /** A record that has a new resource's id already was applied to an earlier resource with that id. */
  private suspectReadersOfNamesake(address: string, readers: string[]): void {
    const { resources } = this.state;
    const created = resources.get(address);
    if (!created) return;
    const ids = idsOf(created);
    for (const reader of readers) {
      const record = resources.get(reader);
      if (record && mentions(record, ids)) resources.set(reader, annotated(record, { suspect: true }));
    }
  }
}

/** The texts by which another resource's properties may name this one. */
function idsOf(record: ResourceRecord): Set<string | undefined> {
  const arns = stringsIn(record.attributes).filter((text) => text.startsWith('arn:'));
  return new Set([physicalIdOf(record), record.cdkwave?.ref, ...arns]);
}

function mentions({ properties }: ResourceRecord, ids: Set<string | undefined>): boolean {
  return stringsIn(properties).some((text) => ids.has(text));
}

/**
 * The record that an operation displaced, if any. A custom resource does that by answering an update with a new id.
 * Any other type whose id changes in an update, such as a DNS record's with its type, has moved and left nothing.
 */
export function replacedBy(
  { kind, resourceType, before, replaces }: Operation,
  physicalId: string | undefined,
): ResourceRecord | undefined {
  const hasNewId = kind === 'update' && physicalId !== undefined && physicalId !== before?.physicalId;
  return hasNewId && isCustomResource(resourceType) ? before : replaces;
}

/** What a failed update may have applied. Where it wanted no change, an earlier failed update's value may still stand. */
function attemptedBy(
  before: ResourceRecord,
  after: ResourceRecord,
): { properties: JsonObject; stackTags?: Record<string, string> } {
  const earlier = before.cdkwave?.attempted;
  const stackTags = after.cdkwave?.stackTags;
  if (!earlier) return { properties: after.properties, stackTags };
  const isUnchanged = (name: string): boolean => sameValue(own(before.properties, name), own(after.properties, name));
  return {
    properties: Object.fromEntries([
      ...Object.entries(earlier.properties).filter(([name]) => isUnchanged(name)),
      ...Object.entries(after.properties).filter(([name]) => !isUnchanged(name)),
    ]),
    stackTags: sameValue(stackTags, before.cdkwave?.stackTags) ? earlier.stackTags : stackTags,
  };
}

function canBeUndone({ after, rollback, final, deleteFirst }: Operation): boolean {
  return !rollback && !final && (deleteFirst === true || after !== undefined);
}

function withResource(stack: StackRef, record: ResourceRecord, resource: Resource | undefined): ResourceRecord {
  if (!resource) return record;
  const { physicalId, attributes, ref, pretended, birthmark } = resource;
  const next = annotated({ ...record, physicalId, attributes }, { ref, pretended, birthmark });
  return physicalId === record.physicalId ? next : signed(stack, next);
}
