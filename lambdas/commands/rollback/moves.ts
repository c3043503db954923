import type { MoveOperation } from '../../apply/moves/records';
import { logicalIdOf, recordName, scopeOf } from '../../contract/address';
import type { MoveChange } from '../../contract/changes';
import type { Undoable } from '../../contract/journal';
import type { Place } from '../../contract/moves';
import type { ResourceRecord } from '../../contract/state';

/** The moves that a rollback undoes, as its preview shows them. */
export class MovesBack {
  readonly moves: MoveChange[] = [];
  readonly warnings: string[] = [];
  private readonly remaining: Map<string, MoveOperation[]>;

  constructor(
    private readonly stack: string,
    undoables: Undoable[],
  ) {
    const all = undoables.flatMap(({ operation }) => (operation.kind === 'move' ? [operation] : []));
    this.remaining = new Map(all.map(({ token }) => [token, all.filter((each) => each.token === token)]));
  }

  /** Undoes in `resources` this move and those that were made at once with it, unless that has been done. */
  undo({ token }: MoveOperation, resources: Map<string, ResourceRecord>): undefined {
    const held = (this.remaining.get(token) ?? []).flatMap((operation) => {
      const record = operation.after ? resources.get(operation.address) : operation.before;
      return record ? [{ operation, record }] : [];
    });
    this.remaining.delete(token);
    for (const { operation } of held) if (operation.after) resources.delete(operation.address);
    for (const { operation, record } of held) {
      const { move, after, label, path, resourceType } = operation;
      if (move.from.stack === this.stack) resources.set(move.from.address, record);
      const [from, to] = [endOf(move.to, after && path), endOf(move.from, operation.before.cdkwave?.path)];
      if (label || !after) this.moves.push({ resourceType, from, to });
      if (!after) this.warnings.push(`${path} is taken back from ${move.to.stack}, and what that changed is reverted.`);
    }
    return undefined;
  }
}

function endOf({ stack, address }: Place, path?: string): MoveChange['from'] {
  const [name, logicalId] = [recordName(stack, scopeOf(address)), logicalIdOf(address)];
  return { stack: name, logicalId, path: path ?? logicalId };
}
