import type { Leftover } from '../../../lambdas/contract/results';
import type { Turn } from '../commands';
import { KINDS } from '../kinds';
import { STACKS } from '../steps';
import { SHARED } from '../templates';
import type { World } from '../world';

/** Refusing everything would keep the first four promises. So what a run holds against the user must be true as well. */
export function* noFalseAlarm(world: World, turn: Turn) {
  const { command, stack, before } = turn;
  const isQuiet = STACKS.every((each) => !world.stacks[each].misled && world.stacks[each].books.journal() !== 'open');
  if (!isQuiet || before.journal === 'open' || command.meanwhile || !turn.isAlone || turn.isMoving || command.mishap)
    return;
  for (const alarm of [disowned, nameTaken, drifted]) yield* alarm(world, turn);

  const damage = turn.result?.failures.find(({ code }) => code.startsWith('STATE_'));
  if (damage && !world.indexTampered && !world.stacks[stack].disturbed) yield `falsely damaged: ${damage.message}`;
}

/** Nobody else has had anything to do with the stack's things, so they are all still its own. */
function* disowned(world: World, { stack, result, before }: Turn) {
  const hasGivenAway = world.deeds.some(
    (deed) => deed.stack === stack && world.lives.get(deed.thing)!.owner !== stack && deed.thing.id !== SHARED,
  );
  if (world.stacks[stack].disturbed || hasGivenAway || world.stacks[stack].loosePolicies) return;
  // A stopped run may not have written down a delete. Whoever settles it then finds another stack's thing of that name.
  const isOfStoppedRun = ({ physicalId }: Leftover) =>
    before.handedOn.some((each) => each.physicalId === physicalId) && world.lifeOf(physicalId)?.owner !== stack;
  const leftovers = (result?.leftovers ?? []).filter((each) => !isOfStoppedRun(each));
  const said = [
    ...(result?.failures ?? []).filter(({ code }) => code === 'NOT_OWNED'),
    ...leftovers.filter(({ reason }) => /belongs to|not the one|nothing proves/.test(reason)),
  ];
  const isImporter = [...world.lives.values()].some(({ imported, owner }) => imported && owner === stack);
  if (said.length > 0 && !isImporter) yield `falsely disowned: ${said[0]!.message}`;
}

function* nameTaken(world: World, { command, result, declarations, deeds }: Turn) {
  for (const { code, logicalId, message } of command.do === 'deploy' ? (result?.failures ?? []) : []) {
    const declared = [...declarations].find(([place]) => place === logicalId)?.[1];
    if (code !== 'NAME_TAKEN' || !declared) continue;
    const isPolicy = declared.kind === 'policy';
    const id = isPolicy ? (declared.on ? undefined : SHARED) : declared.id;
    const isWantedTwice = [...declarations.values()].filter((each) => each.id === id).length > 1;
    const isTaken = isPolicy ? world.cloud.policies.has(SHARED) : world.cloud.things.has(id!);
    if (id && !isTaken && !isWantedTwice && !deeds.some(({ thing }) => thing.id === id))
      yield `falsely taken: nothing has ${id}. ${message}`;
  }
}

function* drifted(world: World, { stack, result, before }: Turn) {
  const isUntouched = !world.stacks[stack].disturbed && world.secretVersion === 1 && before.journal === 'none';
  for (const { status, physicalId, path, differences, resourceType } of isUntouched ? (result?.drift ?? []) : []) {
    const life = world.lifeOf(physicalId);
    const isPlain = life?.owner === stack && !life.imported && resourceType !== KINDS.policy.type;
    if (isPlain && status !== 'clean' && status !== 'unsupported')
      yield `false drift: ${path} is ${status}: ${JSON.stringify(differences)}`;
  }
}
