import { randomUUID } from 'node:crypto';
import { NESTED_STACK } from '../../contract/address';
import { CdkwaveError, toFailure } from '../../contract/errors';
import { type OperationOf, type Shift, type Undoable, warning } from '../../contract/journal';
import { sameValue } from '../../contract/json';
import { type Move, parkedAt, type Place } from '../../contract/moves';
import { annotated, physicalIdOf, type ResourceRecord } from '../../contract/state';
import { isInDoubt } from '../../plan/records';
import type { WaveContext } from '../context';
import { isUndone } from '../result';
import type { WorkingState } from '../working-state';
import { closePartner, transfer, type Partner, shiftWithin } from './transfer';
import { type Carried, isStillThe, type MoveOperation, operationOn, signedOver } from './records';
import { settledPartner } from './settled-partner';

// The last step of a rollback: moved resources go back to where they came from, the latest first. All else has been undone
// by then, at the addresses at which it was done.

/** One resource on its way back. `undoable` is what is still to be undone about it there. */
interface Return extends Carried {
  undoable?: Undoable;
}

/** Undoes the moves of one run. True if there were any, and there may then be more to undo. */
export async function putBack(context: WaveContext, runId: string): Promise<boolean> {
  const { working } = context;
  const undoables = [...working.owned.undoables.values()].filter(({ operation }) => operation.runId === runId);
  const moves = undoables.flatMap(({ operation }) => (operation.kind === 'move' ? [operation] : []));
  // A later rollback must find a resource where this one has failed to revert it.
  const isStuck = ({ operation: { kind, address, resourceType } }: Undoable): boolean =>
    kind !== 'move' && resourceType !== NESTED_STACK && moves.some((each) => each.after && each.address === address);
  if (moves.length === 0 || (!isUndone(working) && undoables.some(isStuck))) return false;

  for (const token of new Set(moves.map((each) => each.token).reverse())) {
    const together = moves.filter((each) => each.token === token);
    try {
      await undoShift(context, together);
    } catch (error) {
      if (!(error instanceof CdkwaveError) || error.code === 'ACCESS_DENIED') throw error;
      for (const each of together) reportFailure(context, each, error);
      break;
    }
  }
  return true;
}

async function undoShift(context: WaveContext, all: MoveOperation[]): Promise<void> {
  const { plan, working, services } = context;
  // Since a run was settled, a record may have been dropped with `state orphan`.
  const operations = all.filter(({ address, after }) => !after || working.state.resources.has(address));
  for (const each of all) if (!operations.includes(each)) giveUp(context, each);
  const name = operations
    .flatMap(({ move }) => [move.from.stack, move.to.stack])
    .find((each) => each !== plan.stack.name);
  const partner = name === undefined ? undefined : await settledPartner(context, name);
  const sideOf = ({ stack }: Place): WorkingState => (partner && stack === name ? partner.working : working);
  const vacated = operations.map(({ move }) => move.to);
  const returns = operations.flatMap((operation) => returnOf(context, operation, sideOf, vacated) ?? []);
  if (returns.length === 0) return partner && closePartner(services, partner);

  const token = randomUUID();
  const { runId, stackId } = plan;
  const shiftOn = (stack: string, other: string | undefined, labelled: Set<string | undefined>): Shift => ({
    id: token,
    partner: other,
    operations: returns.map((each) => {
      const label = labelled.has(each.undoes) ? 'MOVE' : undefined;
      return operationOn(stack, each, { runId, stackId, token, label, rollback: true });
    }),
    undoables: returns.flatMap(({ move, undoable }) => (undoable && move.to.stack === stack ? [undoable] : [])),
  });
  const shown = new Set(operations.flatMap(({ id, label }) => (label || partner ? [id] : [])));
  const own = shiftOn(plan.stack.name, name, shown);
  if (!partner) return shiftWithin(context, own);
  await services.vault.load(returns);
  const theirs = shiftOn(partner.working.stack.name, plan.stack.name, new Set());
  theirs.operations.push(...unparkings(context, partner, returns, token));
  await transfer(context, partner, { own, partner: theirs });
  if (returns.some(({ move }) => move.to.stack === plan.stack.name)) {
    const text = `What had moved to ${name} is back in ${plan.stack.name}. The rest of ${name} stays as it was deployed, its outputs included.`;
    context.journal.append(warning(text));
  }
}

/** Undefined if the resource cannot go back. Its move is then given up. */
function returnOf(
  context: WaveContext,
  operation: MoveOperation,
  sideOf: (place: Place) => WorkingState,
  vacated: Place[],
): Return | undefined {
  const { plan } = context;
  const { id, before, after } = operation;
  const move = { from: operation.move.to, to: operation.move.from };
  const [holder, home] = [sideOf(move.from), sideOf(move.to)];
  const current = holder.state.resources.get(move.from.address);
  if (!current || (!after && !isStillThe(current, before)))
    return giveUp(context, operation, `${move.from.stack} has replaced it or let go of it`);
  if (home.state.resources.has(move.to.address) && !vacated.some((place) => sameValue(place, move.to)))
    return giveUp(context, operation, `${move.to.stack} has another resource at ${move.to.address} by now`);
  if (home !== holder && after && !home.state.facts.has('') && !home.run)
    return giveUp(context, operation, `${move.to.stack} no longer exists`);

  const base = { id: `${plan.runId} undo ${id}`, undoes: id, move, before: current };
  const facts = operation.facts?.[move.from.address];
  const { origin, justMoved, path } = before.cdkwave ?? {};
  const signed = { ...signedOver(current, plan.stack.region, move), dependencies: before.dependencies };
  if (after) {
    const undoable = failedUpdateOf(holder, operation, move);
    return { ...base, facts, after: annotated(signed, { origin, justMoved, path }), undoable };
  }
  // The other stack has been deployed with it, so what that changed is reverted here.
  if (isAsItWas(current, before)) return { ...base, facts, after: before };
  const changed = annotated(signed, { path, justMoved: current.cdkwave?.origin && true });
  return { ...base, facts, after: changed, undoable: asUpdate(operation, changed) };
}

function isAsItWas(current: ResourceRecord, before: ResourceRecord): boolean {
  if (current.resourceType === NESTED_STACK) return true;
  const hasItsTags = sameValue(current.cdkwave?.stackTags, before.cdkwave?.stackTags);
  return hasItsTags && !isInDoubt(current) && sameValue(current.properties, before.properties);
}

function asUpdate(
  { id, runId, stackId, address, resourceType, path, before }: MoveOperation,
  after: ResourceRecord,
): Undoable {
  const subject = { id: `${id} update`, runId, stackId, address, resourceType, path, token: randomUUID() };
  return { operation: { ...subject, kind: 'update', label: 'UPDATE', before, after }, physicalId: physicalIdOf(after) };
}

/** An update that failed half way is reverted only on request, and that must still be possible once the resource is back. */
function failedUpdateOf({ owned }: WorkingState, moved: MoveOperation, { from, to }: Move): Undoable | undefined {
  const found = [...owned.undoables.values()].find(
    ({ operation, failed }) => failed && operation.runId === moved.runId && operation.address === from.address,
  );
  if (found?.operation.kind !== 'update') return undefined;
  return { ...found, operation: { ...found.operation, address: to.address, before: moved.before } };
}

/** A resource of the other stack that made room for one that now comes back gets its own address again. */
function unparkings(
  { plan }: WaveContext,
  { working, stackId }: Partner,
  returns: Return[],
  token: string,
): MoveOperation[] {
  const { name } = working.stack;
  return returns.flatMap(({ id, move: { from: to } }): MoveOperation[] => {
    const from = { ...to, address: parkedAt(to.address) };
    const before = to.stack === name ? working.state.resources.get(from.address) : undefined;
    if (!before) return [];
    const carried = { id: `${id} unpark`, move: { from, to }, before, after: before };
    return [operationOn(name, carried, { runId: plan.runId, stackId, token, rollback: true })];
  });
}

function giveUp(context: WaveContext, operation: MoveOperation, reason?: string): undefined {
  const { journal } = context;
  const { id, path, move } = operation;
  const passedOver = { ...subjectOf(context, operation), undoes: id };
  journal.append({ type: 'intent', operation: passedOver });
  journal.append({ type: 'done', id: passedOver.id });
  if (reason) journal.append(warning(`${path} is not put back into ${move.from.stack}: ${reason}.`, `undo ${id}`));
  return undefined;
}

function reportFailure(context: WaveContext, operation: MoveOperation, error: CdkwaveError): void {
  const { path, resourceType } = operation;
  const attempt = { ...subjectOf(context, operation), label: 'MOVE' as const };
  if (context.working.operations.has(attempt.id)) return;
  context.journal.append({ type: 'intent', operation: attempt });
  context.journal.append({ type: 'failed', id: attempt.id, failure: { ...toFailure(error), path, resourceType } });
}

function subjectOf({ plan }: WaveContext, { id, address, resourceType, path }: MoveOperation): OperationOf<'none'> {
  const { runId, stackId } = plan;
  const token = randomUUID();
  return {
    kind: 'none',
    id: `${runId} undo ${id}`,
    runId,
    stackId,
    address,
    resourceType,
    path,
    token,
    rollback: true,
  };
}
