import { BAKE_MS, type Turn } from '../commands';
import { STACKS } from '../steps';
import type { World } from '../world';

/** Promise 5 for a run as a whole: what its flags say of its order is so, and no stack pulls anything from under another. */
export function* asOneRelease(world: World, turns: Turn[]) {
  if (turns[0]?.command.do !== 'deploy') return;
  for (const claim of [staged, baked, askedOnce, stillImportable, cleanedUp]) yield* claim(world, turns);
}

/** What a stack did for this run, before any clean-up. */
const changesOf = ({ deeds }: Turn) =>
  deeds.filter(({ settling, action }) => !settling && ['make', 'change', 'put policy'].includes(action));

/** The same, less the policies, since a clean-up also puts again one whose place a removed policy shared. */
const bakedIn = (turn: Turn) => changesOf(turn).filter(({ action }) => action !== 'put policy');

/** Nobody and nothing disturbs the run, or has left anything unfinished before it. */
const isCalm = (world: World, turns: Turn[]) =>
  !turns[0]!.command.mishap &&
  !turns[0]!.command.meanwhile &&
  turns.every(({ before }) => before.journal === 'none') &&
  STACKS.every((stack) => !world.stacks[stack].disturbed && world.stacks[stack].books.journal() !== 'open');

function* staged(_: World, [first, ...later]: Turn[]) {
  const [early] = later.flatMap(changesOf).sort((a, b) => a.at - b.at);
  if (!first!.command.staged || !early) return;
  // Its clean-up may have waited for the later stage, and failed only then.
  if (!first!.result?.committed && first!.result?.failures[0]?.code !== 'RUN_ABORTED')
    yield `stage passed over: ${early.stack} changed ${early.thing.id}, though ${first!.stack} did not commit`;
  const bake = first!.command.bake ? BAKE_MS : 0;
  if (bakedIn(first!).some(({ at }) => at + bake > early.at))
    yield `stage too early: ${early.stack} changed ${early.thing.id} before ${first!.stack} was done`;
}

function* baked(_: World, turns: Turn[]) {
  for (const turn of turns.filter(({ command, result }) => command.bake && result?.committed)) {
    const { stack, firedAt, ending, isMoving } = turn;
    const last = bakedIn(turn).at(-1);
    if (!last || isMoving) continue;
    if (Date.parse(ending.finishedAt) < last.at + BAKE_MS) yield `not baked: ${stack} committed early`;
    if (firedAt !== undefined && firedAt > last.at && firedAt < last.at + BAKE_MS)
      yield `alarm ignored: ${stack} committed, though the alarm fired in its bake`;
  }
  const alarmed = turns.find(({ result }) => result?.failures.some(({ code }) => code === 'ALARM_FIRED'));
  if (alarmed && alarmed.firedAt === undefined) yield `false alarm: ${alarmed.stack} was rolled back for no alarm`;
}

function* askedOnce(world: World, turns: Turn[]) {
  const { command, runId } = turns[0]!;
  if (!command.askOnce) return;
  const questions = world.questions().filter((question) => question.runId === runId);
  if (questions.filter(({ release }) => release).length > (command.staged ? 2 : 1))
    yield 'asked too often: one stage had two questions';
  const again = questions.find(({ release }) => !release);
  if (again && isCalm(world, turns)) yield `asked again: ${again.stack}, about ${again.beyond?.join(', ')}`;
}

/** Only an import gives one stack the id of another's thing. That thing stays for as long as the reader's record has it. */
function* stillImportable(world: World, turns: Turn[]) {
  for (const { stack, thing, action, runId } of world.deeds) {
    if (runId !== turns[0]!.runId || action !== 'drop' || world.cloud.things.has(thing.id)) continue;
    const reader = STACKS.find((other) => {
      const { books, disturbed } = world.stacks[other];
      const reads = [...books.rows().values()].some(({ properties }) => properties.Value === thing.id);
      return other !== stack && reads && !disturbed && books.journal() === 'none' && !world.stacks[other].hasForgotten;
    });
    if (reader && !world.stacks[stack].disturbed && !world.stacks[stack].hasForgotten && !world.indexTampered)
      yield `pulled from under: ${stack} deleted ${thing.id}, which ${reader} still imports`;
  }
}

/** Once every stack has succeeded, none is waiting for another. */
function* cleanedUp(world: World, turns: Turn[]) {
  const isWhole = turns.every(({ result }) => result?.status === 'succeeded');
  for (const { stack, result, exporting } of isWhole && isCalm(world, turns) ? turns : []) {
    const readers = result!.postponed?.readers.map(({ name }) => name);
    // A stack may begin to import what the same run drops. It is waited for until its template gives that up.
    const hasMovedOn = ({ declarations }: Turn) =>
      exporting || ![...declarations.values()].some(({ value, extra }) => [value, extra].includes(`import ${stack}`));
    if (readers?.every((name) => turns.some((turn) => turn.stack === name && hasMovedOn(turn))))
      yield `never cleaned up: ${stack} waits for ${readers.join()}, though all succeeded`;
  }
}
