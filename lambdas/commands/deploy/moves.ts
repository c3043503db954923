import { Call } from '../../apply/call';
import { Journal } from '../../apply/journal';
import { catalogOf, loadStack } from '../../apply/load';
import type { Changes } from '../../contract/changes';
import { CdkwaveError } from '../../contract/errors';
import { warning } from '../../contract/journal';
import { mapValues, own } from '../../contract/json';
import { type Finding, findingOf, type FoundMove, type Move, nameOf, parkedAt, wantsMoves } from '../../contract/moves';
import { physicalIdOf, type StackState } from '../../contract/state';
import { Attributes } from '../../plan/attributes';
import { type Arrival, type Moving, stateAfter } from '../../plan/moved-state';
import { findMoves } from '../../plan/moves/find';
import type { Knowledge, StackView } from '../../plan/moves/inventory';
import { UNKNOWN_PARAMETER } from '../../plan/parameter-writes';
import type { Plan } from '../../plan/plan';
import { type CompiledStack, UNKNOWN } from '../../template/compiled';
import type { PlanContext, Planned } from '../command';
import type { CompiledTree } from './compile';
import { parametersFor } from './inputs';

// Moves in one stack's plan. With several stacks in the run they are found beforehand, in `survey.ts`.

const NO_FINDING: Finding = { moves: [], possibleMoves: [], warnings: [] };

/** A stack as finding sees it. For a mere hint nothing is read from AWS, and what is not recorded equals anything. */
export function viewOf(context: PlanContext, compiled: CompiledStack): StackView {
  const { job, working, access, stackId } = context;
  const mayRead = wantsMoves(job.run.options);
  const attributes = new Attributes({
    env: access.env,
    catalog: catalogOf(access),
    strict: !mayRead,
    read: async (address, record) => (mayRead ? Call.read(access, stackId, address, record) : undefined),
    guessed: () => undefined,
  });
  return {
    stack: job.stack.name,
    region: job.stack.region,
    account: job.stack.account,
    state: working.state,
    compiled,
    valueOf: (reference, record) =>
      attributes.valueOf(reference, record, '').catch((error: unknown) => (mayRead ? Promise.reject(error) : UNKNOWN)),
    parameter: mayRead ? parametersFor({ job, access }) : async () => UNKNOWN_PARAMETER,
  };
}

export function typeKnowledgeOf({ access, services }: PlanContext): Knowledge {
  return { catalog: catalogOf(access), sealer: services.vault };
}

/** Whether the stack has to be compiled as it stands, to find the moves that its plan is to make. */
export function findsOwnMoves({ job: { run } }: PlanContext, moves: Move[] | 'as asked' = []): boolean {
  return moves === 'as asked' ? run.stacks.length === 1 && wantsMoves(run.options) : moves.length > 0;
}

export function surveyedFor({ job }: PlanContext): Finding | undefined {
  return findingOf(job.run, job.cursor.stack);
}

/** Undefined if the templates have problems, which the plan then reports. */
export async function findIn(
  context: PlanContext,
  { compiled, problems }: CompiledTree,
  moves: Move[] | 'as asked' = [],
): Promise<Finding | undefined> {
  if (problems.length > 0) return undefined;
  const view = viewOf(context, compiled);
  const asked = moves === 'as asked' ? context.job.run.options : { settled: moves };
  return (await findMoves([view], asked, typeKnowledgeOf(context))).get(view) ?? NO_FINDING;
}

/** There is something to hint at only without `--refactor`, if a plan takes a resource away and makes one of its type. */
export function mayHideMoves({ job }: PlanContext, { resources }: Changes): boolean {
  if (job.run.options.refactor) return false;
  const gains = resources.filter(({ action, impact }) => action === 'create' || impact === 'will be replaced');
  const losses = resources.filter(({ action, impact }) => action === 'delete' || impact === 'will be replaced');
  return losses.some((loss) => gains.some((gain) => gain !== loss && gain.resourceType === loss.resourceType));
}

export interface StillMoving extends Moving {
  moves: FoundMove[];
}

/** The moves that are still to be made, and what they bring from other stacks. Time has passed since they were found. */
export async function stillMoving(context: PlanContext, found: FoundMove[]): Promise<StillMoving> {
  const { services, job, working } = context;
  const { name } = job.stack;
  const sources = [...new Set(found.map(({ from }) => from.stack))].filter((source) => source !== name);
  // Loading a stack seals the credentials that cdkd stored in it, which the plan would otherwise copy.
  const read = async (source: string): Promise<[string, StackState]> => {
    const stack = { ...job.stack, name: source };
    const { entries } = await Journal.read(services, stack);
    return [source, (await loadStack(services, stack, entries)).working.state];
  };
  const states = new Map([[name, working.state], ...(await Promise.all(sources.map(read)))]);
  const heldAt = (stack: string, address: string, { physicalId }: FoundMove): Arrival | undefined => {
    const state = states.get(stack);
    const record = state?.resources.get(address);
    return record && physicalIdOf(record) === physicalId ? { record, facts: state?.facts.get(address) } : undefined;
  };

  const arrivals: Moving['arrivals'] = {};
  const moves = found.filter((move) => {
    const { from, to } = move;
    const held = heldAt(from.stack, from.address, move) ?? heldAt(from.stack, parkedAt(from.address), move);
    // The other stack has taken it already.
    if (to.stack !== name) return held !== undefined;
    if (!held && heldAt(name, to.address, move)) return false;
    if (!held || (!move.displaces && working.state.resources.has(to.address))) {
      throw new CdkwaveError(
        'RUN_SUPERSEDED',
        `${nameOf(from)} was to move to ${nameOf(to)}, and another run has changed one of them since. Run the command again.`,
      );
    }
    if (from.stack !== name) arrivals[to.address] = held;
    return true;
  });
  await services.vault.load(arrivals);
  return { moves, arrivals };
}

/** A plan that was made against the state after the moves, with those moves. */
export function withMoves(stack: string, planned: Planned, { moves, arrivals }: StillMoving): Planned {
  if (moves.length === 0) return planned;
  const { work } = planned;
  const steps = { ...work.steps };
  for (const { from, to, displaces } of moves) {
    const step = own(steps, to.address);
    if (step && displaces && to.stack === stack) steps[to.address] = { ...step, movedFrom: nameOf(from) };
  }
  return {
    ...planned,
    idle: planned.idle && moves.every(({ to }) => to.stack !== stack),
    work: {
      ...work,
      steps,
      moves: moves.map(({ from, to }) => ({ from, to })),
      arrivals,
      changes: { ...work.changes, moves: moves.map(({ change }) => change) },
    },
  };
}

/** Marks what takes the old name of a `--move`, and refuses to change what a `--move` may mean and cannot move. */
export function withStandingFlags(planned: Planned, { frozen = {}, successors = {} }: Finding): Planned {
  const steps = mapValues(planned.work.steps, (step, address) =>
    Object.hasOwn(successors, address) ? { ...step, afterMoveTo: successors[address] } : step,
  );
  const refusals = Object.entries(frozen).flatMap(([address, message]) => {
    const step = own(steps, address);
    return step?.action === 'update' ? [{ where: step.resource.path, message }] : [];
  });
  return { ...planned, refusals: [...(planned.refusals ?? []), ...refusals], work: { ...planned.work, steps } };
}

/** Says what looks like a move in the run's warnings, and in each refusal that the move would lift. */
export function withHints({ append }: PlanContext, planned: Planned, { possibleMoves, warnings }: Finding): Planned {
  for (const text of warnings) append(warning(text));
  if (possibleMoves.length === 0) return planned;
  const paths = new Set(possibleMoves.flatMap(({ from, to }) => [from.path, to.path]));
  const refusals = planned.refusals?.map(({ where, message }) =>
    paths.has(where) && !message.includes('--refactor')
      ? { where, message: `${message} It looks like a rename: --refactor would move it, and keep its data.` }
      : { where, message },
  );
  return { ...planned, refusals, work: { ...planned.work, changes: { ...planned.work.changes, possibleMoves } } };
}

/** The stack at a nested stack's turn, without what waits in it to be taken by another stack. */
export function stateAtTurn({ working: { state } }: PlanContext, { stack, moves = [], steps }: Plan): StackState {
  const waiting = moves.filter(({ from, to }) => to.stack !== stack.name && !Object.hasOwn(steps, from.address));
  const parked = moves.map(({ from, to }) => ({ from: { ...from, address: parkedAt(from.address) }, to }));
  const leaving = [...waiting, ...parked].filter(
    ({ from, to }) => from.stack === stack.name && to.stack !== stack.name,
  );
  return stateAfter(stack.name, state, { moves: leaving });
}
