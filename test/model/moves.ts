import { POLICY } from '../support/simulation/cloud';
import type { Row } from './books';
import { addressOf, type Edit, type Place, type Stack } from './steps';
import type { Life, World } from './world';

/** A deployed thing that the app now has at another place. */
export interface WantedMove {
  life: Life;
  from: { stack: Stack; at: Place };
  to: { stack: Stack; at: Place };
}

export const nameOf = ({ stack, at }: WantedMove['to']) => `${stack}.${addressOf(at)}`;

const rowAt = (world: World, { stack, at }: WantedMove['to']) => world.stacks[stack].books.rows().get(addressOf(at));

export function moveInApp(world: World, { stack, at, to, as }: Edit & { do: 'move' }) {
  if (!world.stacks[stack].design.move(at, world.stacks[to].design, as)) return;
  const [from, next] = [
    { stack, at },
    { stack: to, at: as },
  ];
  const earlier = world.wantedMoves.find((move) => nameOf(move.to) === nameOf(from));
  const life = world.lifeOf(rowAt(world, from)?.physicalId);
  if (earlier) earlier.to = next;
  else if (life?.owner === stack) world.wantedMoves.push({ life, from, to: next });
}

/** Forgets the moves that have been made, or that other steps have overtaken. */
export function openMoves(world: World) {
  world.wantedMoves = world.wantedMoves.filter(
    ({ life, from, to }) =>
      !life.endedBy &&
      nameOf(from) !== nameOf(to) &&
      rowAt(world, from)?.physicalId === life.thing.id &&
      world.stacks[to.stack].design.declarations().has(to.at) &&
      !world.wantedMoves.some((other) => other.life !== life && nameOf(other.to) === nameOf(to)),
  );
  return world.wantedMoves;
}

/** A run that may move things lets any of its stacks end up with any of theirs. */
export function allowMoves(world: World, stacks: Stack[]) {
  for (const life of world.lives.values()) {
    if (!stacks.some((stack) => life.owner === stack || life.movedBy?.has(stack))) continue;
    life.movedBy = new Set([...(life.movedBy ?? []), ...stacks]);
    if (!life.endedBy && stacks.includes(life.owner as Stack))
      life.parties = [...new Set([...(life.parties ?? []), ...stacks])];
  }
  // A row that a stranger has made untrue may go to any of them.
  if (stacks.some((stack) => world.stacks[stack].disturbed))
    for (const stack of stacks) world.stacks[stack].disturbed = true;
}

/** The stacks whose records have a thing. A row with the token or the birthmark of an earlier thing of that id does not. */
export function listersOf(world: World, { thing, parties = [] }: Life) {
  const isOfAnother = ({ token, birthmark }: Row['cdkwave'] = {}) =>
    [...world.lives.keys()].some(
      (other) =>
        other !== thing &&
        other.id === thing.id &&
        ((token && other.madeBy === token) || (birthmark && `born-${other.birth}` === birthmark)),
    );
  const lists = (stack: Stack) =>
    [...world.stacks[stack].books.rows().values()].some(
      ({ physicalId, resourceType, cdkwave }) =>
        physicalId === thing.id && resourceType !== POLICY && !isOfAnother(cdkwave),
    );
  const listers = parties.filter(lists);
  // With neither of those, a restored record may list an earlier thing that its stack had under this id.
  const isBehind = (stack: Stack) =>
    world.stacks[stack].misled &&
    [...world.lives.values()].some((life) => life.endedBy && life.owner === stack && life.thing.id === thing.id);
  // The record of a stopped run is not written when a thing leaves it. Only its journal says so.
  const current = listers.filter((stack) => !isBehind(stack) && world.stacks[stack].books.journal() !== 'open');
  return current.length > 0 ? current : listers;
}

/** Such a thing is the stack's that lists it. Once no journal is left that could undo a move, it is that one's alone. */
export function learnOwners(world: World) {
  for (const life of world.living().filter(({ parties }) => parties)) {
    const listers = listersOf(world, life);
    const holders = life.parties!.filter((stack) => world.stacks[stack].books.name(life.thing));
    const [owner] = [listers, holders].find((stacks) => stacks.length === 1) ?? [];
    if (owner && owner !== life.owner) {
      // What a stranger has done to the thing or to its record goes with it.
      const [from, to] = [world.stacks[life.owner as Stack], world.stacks[owner]];
      to.disturbed ||= from.disturbed;
      to.misled ||= from.misled;
      to.planted ||= from.planted;
      from.baseline = to.baseline = undefined;
      life.owner = owner;
    }
    if (listers.length < 2 && life.parties!.every((stack) => world.stacks[stack].books.journal() === 'none'))
      life.parties = undefined;
  }
}
