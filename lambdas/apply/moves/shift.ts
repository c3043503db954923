import type { Shift } from '../../contract/journal';
import type { OwnedResources } from '../owned-resources';

/** What a shift does to one stack. All its resources leave before any arrives, so two can swap addresses. */
export function applyShift(stack: string, { state, undoables }: OwnedResources, shift: Shift): void {
  for (const { move, undoes } of shift.operations) {
    const { from, to } = move;
    if (from.stack !== stack || (to.stack === stack && to.address === from.address)) continue;
    state.resources.delete(from.address);
    state.facts.delete(from.address);
    // A resource that is put back takes its failed update with it, in `shift.undoables`.
    const { runId } = undoables.get(undoes ?? '')?.operation ?? {};
    for (const [id, { operation, failed }] of undoables)
      if (failed && operation.runId === runId && operation.address === from.address) undoables.delete(id);
  }
  for (const operation of shift.operations) {
    const { id, address, after, facts, undoes, rollback, final } = operation;
    if (after) state.resources.set(address, after);
    if (after && facts?.[address]) state.facts.set(address, facts[address]);
    if (undoes !== undefined) undoables.delete(undoes);
    else if (!rollback && !final) undoables.set(id, { operation });
  }
  for (const undoable of shift.undoables ?? []) undoables.set(undoable.operation.id, undoable);
}
