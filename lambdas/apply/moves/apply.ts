import { isSameStack } from '../../contract/accounts';
import { randomUUID } from 'node:crypto';
import { CdkwaveError, toFailure } from '../../contract/errors';
import { own, sameValue } from '../../contract/json';
import { isBetweenStacks, type Move, parkedAt } from '../../contract/moves';
import type { ResourceRecord } from '../../contract/state';
import { type Arrival, stateAfter } from '../../plan/moved-state';
import type { WaveContext } from '../context';
import { refuseUnlessSourceOwns } from './source-owns';
import { type Carried, isStillThe, moveId, operationOn, rememberingOrigin, signedOver } from './records';
import { settledPartner } from './settled-partner';
import { type Partner, shiftWithin, transfer } from './transfer';

/**
 * Gives resources the addresses that the rest of the plan goes by, or else stops the run. The stack that receives a
 * resource takes it, whether it runs before the stack that has it or after.
 */
export async function applyMoves(context: WaveContext): Promise<void> {
  const { plan, working, journal } = context;
  const isDue = ({ to }: Move): boolean => !working.operations.has(moveId(plan.runId, to));
  const incoming = (plan.moves ?? []).filter(({ to }) => to.stack === plan.stack.name);
  const arrivals = incoming.filter(isBetweenStacks).filter(isDue);
  if (working.hasFailed) return;
  try {
    moveWithin(context, [...incoming.filter((move) => !isBetweenStacks(move)), ...parkings(context)].filter(isDue));
    for (const source of new Set(arrivals.map(({ from }) => from.stack))) {
      const moves = arrivals.filter(({ from }) => from.stack === source);
      await take(context, await settledPartner(context, source), moves);
    }
  } catch (error) {
    if (!(error instanceof CdkwaveError) || error.code === 'ACCESS_DENIED') throw error;
    journal.append({ type: 'stopped', failure: toFailure(error) });
  }
}

/** A resource that a later stack is to take makes room, if another one is to have its address. */
function parkings({ plan }: WaveContext): Move[] {
  const { moves = [], steps, stack } = plan;
  const isWanted = (address: string): boolean =>
    Object.hasOwn(steps, address) || moves.some(({ to }) => to.stack === stack.name && to.address === address);
  return moves
    .filter((move) => move.from.stack === stack.name && isBetweenStacks(move) && isWanted(move.from.address))
    .map(({ from }) => ({ from, to: { ...from, address: parkedAt(from.address) } }));
}

function moveWithin(context: WaveContext, moves: Move[]): void {
  if (moves.length === 0) return;
  const { plan, working } = context;
  const { state } = working;
  const { runId, stackId, stack } = plan;
  const token = randomUUID();
  const next = stateAfter(stack.name, state, { moves, arrivals: {} });
  if (next.resources.size !== state.resources.size) throw outOfDate(`Another resource of ${stack.name} is in the way`);

  const moved = moves.map((move) => {
    const [before, record] = [state.resources.get(move.from.address), next.resources.get(move.to.address)];
    if (!before || !record) throw outOfDate(`${stack.name} no longer has ${move.from.address}`);
    const after = rememberingOrigin(record, stackId, move.from);
    const carried = { ...subjectOf(context, move), before, after, facts: state.facts.get(move.from.address) };
    const label = move.to.address === parkedAt(move.from.address) && !plan.moves?.includes(move) ? undefined : 'MOVE';
    return operationOn(stack.name, carried, { runId, stackId, token, label });
  });
  // What depends on a moved resource stays where it is, and only learns its new logical id.
  const dependents = [...state.resources].flatMap(([address, before]) => {
    const after = moves.some(({ from }) => from.address === address) ? undefined : next.resources.get(address);
    if (!after || sameValue(before.dependencies, after.dependencies)) return [];
    const place = { stack: stack.name, address };
    const carried = { id: `${runId} relink ${token} ${address}`, move: { from: place, to: place }, before, after };
    return [operationOn(stack.name, carried, { runId, stackId, token })];
  });
  shiftWithin(context, { id: token, operations: [...moved, ...dependents] });
}

async function take(context: WaveContext, source: Partner, planned: Move[]): Promise<void> {
  const { plan, working, services } = context;
  const { runId, stack } = plan;
  const found = planned.map((move) => locate(context, source, move));
  const moves = found.map(({ move }) => move);
  const arrivals: Record<string, Arrival> = Object.fromEntries(found.map((each) => [each.move.to.address, each]));
  const { resources } = stateAfter(stack.name, working.state, { moves, arrivals });
  const carried = found.map(({ move, record: before, facts }): Carried => {
    const record = signedOver(resources.get(move.to.address) ?? before, stack.region, move);
    const after = rememberingOrigin(record, source.stackId, move.from);
    return { ...subjectOf(context, move), before, after, facts };
  });
  await services.vault.load(carried);
  await refuseUnlessSourceOwns(context, source, carried);

  const token = randomUUID();
  const { name } = source.working.stack;
  // A source whose turn is still to come can undo the move too, so that its failure puts the resource back.
  const final = !(await isStillToRun(context, name));
  const [ours, theirs] = [
    { runId, token, stackId: plan.stackId, label: 'MOVE' as const },
    { runId, token, stackId: source.stackId, final },
  ];
  await transfer(context, source, {
    own: { id: token, partner: name, operations: carried.map((each) => operationOn(stack.name, each, ours)) },
    partner: { id: token, partner: stack.name, operations: carried.map((each) => operationOn(name, each, theirs)) },
  });
}

function subjectOf({ plan }: WaveContext, move: Move): Pick<Carried, 'id' | 'move' | 'path'> {
  return { id: moveId(plan.runId, move.to), move, path: own(plan.steps, move.to.address)?.resource.path };
}

/** Finds in the other stack the very resource that the plan showed. */
function locate({ plan, working }: WaveContext, source: Partner, { from, to }: Move): Arrival & { move: Move } {
  const { resources, facts } = source.working.state;
  const shown: ResourceRecord | undefined = own(plan.arrivals, to.address)?.record;
  if (working.state.resources.has(to.address)) throw outOfDate(`${to.stack} has another resource at ${to.address}`);
  for (const address of [parkedAt(from.address), from.address]) {
    const record = resources.get(address);
    if (shown && isStillThe(record, shown))
      return { move: { from: { ...from, address }, to }, record, facts: facts.get(address) };
  }
  throw outOfDate(`${from.stack} no longer has the resource that it had at ${from.address}`);
}

async function isStillToRun({ job }: WaveContext, name: string): Promise<boolean> {
  const place = job.run.stacks.findIndex((each) => isSameStack(each, { ...job.stack, name }));
  return place >= 0 && !(await job.result(place));
}

function outOfDate(what: string): CdkwaveError {
  return new CdkwaveError('PLAN_EXCEEDED', `${what}, so the move that was planned cannot be made. Deploy again.`);
}
