import type { RunOptions } from '../../lambdas/contract/request';
import type { StackResult } from '../../lambdas/contract/results';
import type { Ending, SimulatedStack } from '../support/simulation';
import type { Row } from './books';
import type { Declarations } from './design';
import { KINDS } from './kinds';
import { faultsOf, latencies } from './mishaps';
import { allowMoves, nameOf, openMoves, type WantedMove } from './moves';
import { NO_ECHO } from './secrets';
import { addressOf, type Command, type Stack, STACKS } from './steps';
import { ACTS } from './stranger';
import { isExporting, synthesize } from './templates';
import { ALARM, type Deed, type Snapshot, type World } from './world';

/** One stack's part in a run: what it was asked, what it really did, and what it said. */
export interface Turn {
  command: Command;
  stack: Stack;
  runId: string;
  declarations: Declarations;
  exporting: boolean;
  before: Snapshot;
  after: Snapshot;
  deeds: Deed[];
  /** Absent when the run was stopped before it could tell. */
  result?: StackResult;
  ending: Ending;
  /** The dry run that came first. */
  rehearsal?: { result?: StackResult; deeds: Deed[]; after: Snapshot };
  /** The id that `import` was given. */
  importId?: string;
  /** How many writes the state bucket had seen before. */
  writes: number;
  /** The moves that the run was asked to make, and what each thing's row was. */
  moves: (WantedMove & { row: Row })[];
  /** When the alarm that it watches fired. */
  firedAt?: number;
  /** A thing of the stack may have moved to or from another, in this run or in one that is not over. */
  isMoving: boolean;
  /** It is the only stack of its run. */
  isAlone: boolean;
}

export const BAKE_MS = 90_000;

/** Of one run. An ordinary one makes a hundred or two. */
const MOST_CALLS = 5000;

const DRIFT_ACTIONS = { drift: 'report', accept: 'accept', revert: 'revert', refresh: 'refresh' } as const;

function requestOf(world: World, command: Command, importId: string | undefined) {
  const { do: verb, at, noRollback, recreate, stack } = command;
  const options: Partial<RunOptions> = { approvalVia: 'slack', yes: true, forceStatefulRecreation: true };
  if (verb === 'deploy') options.rollback = !noRollback;
  if (verb === 'deploy' && recreate && world.stacks[stack].books.rows().has(addressOf(recreate)))
    options.recreateViaSdkProvider = [addressOf(recreate)];
  if (command.askOnce) Object.assign(options, { askOnce: true, yes: false, requireApproval: 'any-change' });
  if (command.singly) options.stackConcurrency = 1;
  if (command.bake) Object.assign(options, { bakeMs: BAKE_MS, alarms: [ALARM] });
  if (command.refactor === 'found') options.refactor = true;
  if (command.refactor === 'named')
    options.moves = world.wantedMoves.map(({ from, to }) => ({ from: nameOf(from), to: nameOf(to) }));
  if (verb === 'rollback') options.revertFailed = true;
  if (verb === 'orphan') options.orphan = at ? [addressOf(at)] : [];
  if (verb === 'import') options.importIds = { [addressOf(at!)]: importId! };
  if (!(verb in DRIFT_ACTIONS)) return { name: verb as Parameters<World['run']>[0], options };
  const driftAction = DRIFT_ACTIONS[verb as keyof typeof DRIFT_ACTIONS];
  return { name: 'drift' as const, options: { ...options, driftAction } };
}

/** An id of the right type: the one that `from` has at that place, or else the resource's name, or else nobody's. */
function importIdOf(world: World, { stack, at, from }: Command) {
  const declared = at && world.stacks[stack].design.declarations().get(at);
  if (!declared || ['policy', 'custom'].includes(KINDS[declared.kind].family)) return undefined;
  const theirs = from && world.stacks[from].books.rows().get(addressOf(at));
  const isAlike = theirs?.resourceType === KINDS[declared.kind].type;
  return declared.id ?? (isAlike ? theirs.physicalId : 'nothing');
}

/** The cloud has one name space, so unlike AWS it would find an id under any type. An import's stacks must agree on it. */
function takesId(world: World, { stack, at }: Command, other: Stack) {
  const [ours, theirs] = [stack, other].map((each) => world.stacks[each].design.declarations().get(at!)?.kind);
  return theirs === undefined || theirs === ours;
}

/** The version that `revert` is to bring back. Without `--to`, the model knows which that is only after plain deploys. */
function versionFor(world: World, { stack, back }: Command) {
  const { versions, isAsLastDeployed, disturbed } = world.stacks[stack];
  const textOf = ({ declarations, exporting }: (typeof versions)[number]) =>
    JSON.stringify(synthesize(stack, { declarations, exports: exporting, sealed: '' }));
  const place = versions.findLastIndex((each) => textOf(each) !== textOf(versions.at(-1)!));
  // A deploy of the same template is a change too, if what it imports has another value.
  const imports = versions.length > 0 && textOf(versions.at(-1)!).includes('Fn::ImportValue');
  const isKnown =
    !imports && isAsLastDeployed && !disturbed && versions.slice(place + 1).every(({ isPlain }) => isPlain);
  const version = versions[place];
  const first = version && versions.slice(0, place).findLastIndex((each) => textOf(each) !== textOf(version)) + 1;
  return version && { ...version, revertTo: back === 'last' && isKnown ? undefined : versions[first!]!.runId };
}

function stacksOf(command: Command, moves: WantedMove[]): Stack[] {
  const takesSeveral =
    ['deploy', 'diff', 'destroy', 'import'].includes(command.do) && !command.recreate && !command.back;
  const others = [command.and ?? [], command.all ? STACKS : [], moves.map(({ from, to }) => [from.stack, to.stack])];
  const isBusy = command.meanwhile !== undefined && !(command.meanwhile.do in ACTS);
  return [...new Set([command.stack, ...(takesSeveral && !isBusy ? others.flat(2) : [])])];
}

/** Runs a command to its end, as its user and as the approver. */
export async function perform(world: World, given: Command, whileAsking: () => Promise<void>): Promise<Turn[]> {
  const command = given.do === 'deploy' ? given : { ...given, refactor: undefined };
  const importId = command.do === 'import' ? importIdOf(world, command) : undefined;
  if (command.do === 'import' && importId === undefined) return [];
  const version = command.back && versionFor(world, command);
  if (command.back && !version) return [];
  const moves = (command.refactor ? openMoves(world) : []).map((move) => ({
    ...move,
    row: world.stacks[move.from.stack].books.rows().get(addressOf(move.from.at))!,
  }));
  const names = stacksOf(command, moves).filter((stack) => command.do !== 'import' || takesId(world, command, stack));
  if (command.refactor && command.do === 'deploy' && names.length > 1) allowMoves(world, names);
  const sealed = await world.seal(NO_ECHO);
  const parts = names.map((stack) => {
    const { design } = world.stacks[stack];
    const synthesis = version
      ? { declarations: version.declarations, exports: version.exporting, sealed }
      : { declarations: design.declarations(), exports: design.exports, sealed };
    const app = synthesize(stack, { ...synthesis, failing: command.failing && stack === command.stack });
    if (command.staged) app.stage = stack === command.stack ? 0 : 1;
    const { declarations } = synthesis;
    return { stack, app, declarations, exporting: isExporting(synthesis), before: world.snapshotOf(stack) };
  });
  const app = parts.map((part) => part.app);
  const { name: asked, options } = requestOf(world, command, importId);
  const name = version ? 'revert' : asked;
  if (version) options.revertTo = version.revertTo;
  const isMoving = (stack: Stack) => world.living().some(({ parties }) => parties?.includes(stack));
  const moving = names.filter(isMoving);
  const outcomeOf = ({ runId, ending }: { runId: string; ending: Ending }, stack: Stack) => ({
    result: ending.stacks?.find((each) => each.stack === stack),
    deeds: world.deeds.filter((deed) => deed.runId === runId && deed.stack === stack),
    after: world.snapshotOf(stack),
  });

  const isRehearsed = command.rehearsed && ['deploy', 'import'].includes(name) && names.length === 1;
  const rehearsal = isRehearsed
    ? outcomeOf(await attend(world, [name, app, { ...options, dryRun: true }]), command.stack)
    : undefined;
  const writes = world.state.written.length;

  const run = await attend(world, [name, app, options], command, whileAsking);
  return parts.map((part) => ({
    ...part,
    ...run,
    ...outcomeOf(run, part.stack),
    command,
    rehearsal,
    importId,
    writes,
    moves,
    isMoving: moving.includes(part.stack),
    isAlone: names.length === 1,
  }));
}

/** Starts a run, answers each of its questions, and waits for every Lambda and handler to end. */
async function attend(
  world: World,
  [name, app, options]: [name: Parameters<World['run']>[0], app: SimulatedStack[], options: Partial<RunOptions>],
  { mishap, rejected, jitter, bake }: Partial<Command> = {},
  whileAsking?: () => Promise<void>,
) {
  const { clock } = world;
  world.takesShortCuts = jitter === undefined || jitter % 3 > 0;
  const { runId, ending } = world.start(name, app, options);
  const faultAt = mishap && faultsOf(world, mishap);
  let calls = 0;
  let firedAt: number | undefined;
  world.faults.set(runId, (call) => {
    // Only a bake that is under way reads the alarm's history.
    if (bake === 'alarm' && firedAt === undefined && call.name.startsWith('aws DescribeAlarmHistory')) {
      world.alarms.set(ALARM, 'ALARM');
      firedAt = clock.now();
    }
    return ++calls > MOST_CALLS ? { die: 'before', abort: true } : faultAt?.(call);
  });
  world.latencyMs = jitter === undefined ? () => 10 : latencies(jitter);

  for (let answered = 0; ; answered++) {
    const question = await clock.until(Promise.race([world.question(runId, answered), ending.then(() => undefined)]));
    if (!question) break;
    await world.pass(1000);
    if (answered === 0) await whileAsking?.();
    if (!rejected) world.approved.push(question);
    await world.answer(question, rejected ? 'reject' : 'approve', 'approver');
  }
  await world.quiesce();
  if (firedAt !== undefined) world.alarms.set(ALARM, 'OK');
  await world.pass(1000);
  if (calls > MOST_CALLS) throw new Error(`It was stopped after ${MOST_CALLS} calls.`);
  return { runId, ending: await ending, firedAt };
}
