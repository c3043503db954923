import { isDeepStrictEqual } from 'node:util';
import { POLICY } from '../../support/simulation/cloud';
import type { Turn } from '../commands';
import { listersOf, nameOf } from '../moves';
import { addressOf, type Stack } from '../steps';
import type { World } from '../world';

/** Promise 1 for a move: whatever becomes of the run, the thing lives on. If the run succeeds, it is at its new place. */
export function* movedWhole(world: World, turns: Turn[]) {
  const [first] = turns;
  if (first?.command.do !== 'deploy' || first.command.meanwhile) return;
  const isQuiet = ({ stack, before }: Turn) => !world.stacks[stack].disturbed && before.journal === 'none';
  for (const { life, from, to, row } of turns.every(isQuiet) && !first.command.recreate ? first.moves : []) {
    const [source, receiver] = [from, to].map(({ stack }) => turns.find((turn) => turn.stack === stack)!);
    const upload = world.runs.json(`uploads/${first.runId}/stacks/${turns.indexOf(receiver!)}.json`);
    const { Type, Properties } = upload.templates[to.at.startsWith('C') ? 'Child' : ''].Resources[to.at];
    const identityOf = ({ Name, Shape, LogGroupName }: any) => [Name, Shape, LogGroupName];
    const isSame = Type === row.resourceType && isDeepStrictEqual(identityOf(Properties), identityOf(row.properties));
    const isEvident =
      isDeepStrictEqual(Properties, row.properties) &&
      first.moves.length === 1 &&
      !source!.declarations.has(from.at) &&
      !receiver!.before.rows.has(addressOf(to.at)) &&
      turns.every((turn) =>
        [...turn.declarations.keys()].every(
          (at) => turn.before.rows.has(addressOf(at)) || (turn === receiver && at === to.at),
        ),
      );
    if (!isSame || (first.command.refactor === 'found' && !isEvident)) continue;
    const move = `${life.thing.id}, on its way from ${nameOf(from)} to ${nameOf(to)}`;
    if (life.endedBy) yield `deleted in a move: ${move}`;
    const isThere = receiver!.after.rows.get(addressOf(to.at))?.physicalId === life.thing.id;
    // An address holds one thing. If the new one has got another, the run must leave this one as it is, and say so.
    const isInTheWay =
      receiver!.before.rows.has(addressOf(to.at)) &&
      source!.result?.warnings?.some((text) => text.includes(`does not move ${nameOf(from)},`)) &&
      source!.deeds.every(({ thing, action }) => thing !== life.thing || action.endsWith('policy'));
    if (!isThere && !isInTheWay && turns.every(({ result }) => result?.status === 'succeeded'))
      yield `not moved: ${move}`;
  }
}

/** Promise 2 for a move: with no run open, one stack lists the thing, and no other has deleted it from under that one. */
export function* listedOnce(world: World) {
  const isAtRest = (stack: Stack) => world.stacks[stack].books.journal() !== 'open' && !world.stacks[stack].misled;
  for (const life of world.lives.values()) {
    if (!life.parties?.every(isAtRest) || life.reported) continue;
    const listers = listersOf(world, life);
    const isReused = [...world.lives.keys()].some((other) => other !== life.thing && other.id === life.thing.id);
    if (isReused) continue;
    if (!life.endedBy && listers.length > 1) yield `two owners: ${listers.join(' and ')} list ${life.thing.id}`;
    const bereft = listers.find((stack) => life.parties!.includes(life.endedBy as Stack) && stack !== life.endedBy);
    if (bereft) yield `deleted from under: ${life.endedBy} deleted ${life.thing.id}, which ${bereft} lists`;
  }
}

/** Promise 4 for a move: a thing leaves the protected stack only after its approver has seen that. */
export function* leftWithLeave(world: World, turns: Turn[]) {
  const source = turns.find(({ stack, command }) => stack === 'P' && command.refactor);
  if (source?.before.journal !== 'none') return;
  const shown = world.approved.flatMap(({ runId, changes }) => (runId === source.runId && changes.moves) || []);
  for (const [address, { physicalId, resourceType }] of source.before.rows) {
    const life = resourceType === POLICY ? undefined : world.lifeOf(physicalId);
    const isTaken = life?.owner === 'P' && listersOf(world, life).length > 0 && !listersOf(world, life).includes('P');
    const isShown = shown.some(({ from }) => `${from.stack}~${from.logicalId}` === `P~${address}`);
    if (isTaken && !isShown && !world.stacks.P.disturbed) yield `unapproved move: ${physicalId} has left P`;
  }
}
