import { predecessorKey, replacedBy } from '../../apply/owned-resources';
import { NESTED_STACK } from '../../contract/address';
import type { Changes, ResourceChange, ValueChange } from '../../contract/changes';
import type { PendingDelete, Undoable } from '../../contract/journal';
import type { JsonObject } from '../../contract/json';
import type { RunOptions } from '../../contract/request';
import type { Sealer } from '../../contract/sealing';
import { isFromCdkd, physicalIdOf, type Policy, type ResourceRecord, routeOf } from '../../contract/state';
import { valueChanges } from '../../plan/describe';
import { changeFor, keeps, policyOf, rollbackPolicyOf, snapshotNotes, takesSnapshot } from '../../plan/removals';
import { isOrphaned } from '../../plan/teardown';
import type { Catalog } from '../../providers/catalog';
import { MovesBack } from './moves';

export interface UndoInput {
  stack: string;
  resources: Map<string, ResourceRecord>;
  /** Oldest first. */
  undoables: Undoable[];
  pendingDeletes: Map<string, PendingDelete>;
  options: Pick<RunOptions, 'orphan' | 'revertFailed' | 'skipFinalSnapshot'>;
  catalog: Pick<Catalog, 'traits'>;
  sealer: Sealer;
}

/** What `cdkwave rollback` will do: the decisions of `rollback.ts`, played over a copy of the records. */
export function changesOfRollback(input: UndoInput): Changes {
  const preview = new RollbackPreview(input);
  const dropped = [...input.pendingDeletes.values()]
    .filter(({ kind }) => kind === 'leftover')
    .map((pendingDelete) => preview.removal(pendingDelete.address, pendingDelete.record, policyOf(pendingDelete)));
  const undone = input.undoables.toReversed().flatMap((undoable) => {
    const change = preview.undo(undoable);
    return change && undoable.operation.label ? [change] : [];
  });
  const { moves } = preview.back;
  const warnings = [...preview.warnings, ...preview.back.warnings];
  return { resources: [...undone, ...dropped], outputs: [], orphans: [], warnings, ...(moves.length > 0 && { moves }) };
}

class RollbackPreview {
  readonly warnings: string[] = [];
  readonly back: MovesBack;
  private readonly resources: Map<string, ResourceRecord>;

  constructor(private readonly input: UndoInput) {
    this.resources = new Map(input.resources);
    this.back = new MovesBack(input.stack, input.undoables);
  }

  undo({ operation, physicalId, failed }: Undoable): ResourceChange | undefined {
    if (operation.kind === 'move') return this.back.undo(operation, this.resources);
    const { id, address, kind, before, after, path } = operation;
    const current = this.resources.get(address);
    const leave = (why: string): undefined => void this.warnings.push(`${path} is left as it is, because ${why}.`);

    if (operation.deleteFirst && before) {
      if (this.isNamed(address)) return leave('of --orphan');
      if (current) return undefined;
      this.resources.set(address, { ...before, physicalId: undefined });
      return this.change(address, before, { action: 'create', notes: ['is created again, without its data'] });
    }
    if (!current) return undefined;
    const isRow = current.resourceType === NESTED_STACK;
    if (!isRow && physicalIdOf(current) !== (physicalId ?? (after && physicalIdOf(after))))
      return leave('its record now names another resource');

    const replaced = replacedBy(operation, physicalId);
    if (!replaced && (kind === 'create' || kind === 'adopt' || !before)) {
      this.resources.delete(address);
      return this.removal(address, current, kind === 'adopt' ? 'Retain' : rollbackPolicyOf(current));
    }
    if (this.isNamed(address) && !isRow) return leave('of --orphan');
    if (replaced) {
      if (!this.input.pendingDeletes.has(predecessorKey(id)))
        return leave('the resource that it replaced is no longer held');
      const policy = kind === 'adopt' ? 'Retain' : rollbackPolicyOf(current);
      const fate = this.isKept(current, policy) ? 'stays in AWS' : 'is deleted';
      const notes = [
        `goes back to ${physicalIdOf(replaced)}, and ${physicalIdOf(current)} ${fate}`,
        ...snapshotNotes(policy, this.input.options),
      ];
      return { ...this.revert(address, current, replaced), impact: 'will be replaced', notes };
    }
    if (failed && !this.input.options.revertFailed)
      return leave('its update failed half way, and only --revert-failed reverts that');
    return before && this.revert(address, current, before);
  }

  removal(address: string, record: ResourceRecord, policy: Policy): ResourceChange {
    const kept = this.isNamed(address) || this.isKept(record, policy);
    const change = changeFor(this.input.stack, { address, record, policy: kept ? 'Retain' : policy });
    const notes = kept ? [] : snapshotNotes(policy, this.input.options);
    return notes.length > 0 ? { ...change, notes } : change;
  }

  private revert(address: string, current: ResourceRecord, earlier: ResourceRecord): ResourceChange {
    this.resources.set(address, earlier);
    const settings = ({
      deletionPolicy = 'Delete',
      updateReplacePolicy = 'Delete',
      cdkwave,
    }: ResourceRecord): JsonObject => ({
      DeletionPolicy: deletionPolicy,
      UpdateReplacePolicy: updateReplacePolicy,
      StackTags: cdkwave?.stackTags ?? {},
    });
    const applied = current.cdkwave?.attempted?.properties ?? current.properties;
    // Described forwards and then turned round, because only the earlier side is searched for a secret's value.
    const properties = [
      ...valueChanges(earlier.properties, applied, this.input.sealer, isFromCdkd(earlier) ? 'unexplained' : 'none'),
      ...valueChanges(settings(earlier), settings(current), this.input.sealer),
    ].map(({ name, before, after }): ValueChange => ({ name, before: after, after: before }));
    return this.change(address, current, { action: 'update', properties });
  }

  private change(address: string, record: ResourceRecord, fields: Partial<ResourceChange>): ResourceChange {
    return { ...changeFor(this.input.stack, { address, record, policy: 'Delete' }), impact: undefined, ...fields };
  }

  /** A rollback keeps what it cannot take a snapshot of. */
  private isKept(record: ResourceRecord, policy: Policy): boolean {
    if (!takesSnapshot(policy, this.input.options)) return keeps(policy);
    return !this.input.catalog.traits(record.resourceType, routeOf(record)).snapshot;
  }

  private isNamed(address: string): boolean {
    const { orphan } = this.input.options;
    return orphan.length > 0 && isOrphaned(address, orphan);
  }
}
