import type { Turn } from '../commands';
import { adoptedBy } from '../learn';
import { SHARED } from '../templates';
import type { Deed, World } from '../world';

/** Promise 2: no call changes what another stack or a stranger owns, and no thing gets a second owner. */
export function* nothingForeign(_: World, { deeds }: Pick<Turn, 'deeds'>) {
  for (const { stack, action, thing, owner, policyOwner } of deeds) {
    if (!action.endsWith('policy')) {
      if (owner !== stack) yield `foreign ${action}: ${stack} hit ${thing.id}, which belongs to ${owner}`;
    } else if (policyOwner && policyOwner !== stack) {
      yield `foreign policy: ${stack} did "${action}" on ${thing.id}, whose policy belongs to ${policyOwner}`;
    } else if (!policyOwner && owner !== stack && thing.id !== SHARED) {
      yield `foreign holder: ${stack} put a policy on ${thing.id}, which belongs to ${owner}`;
    }
  }
}

/** A run also finishes the postponed clean-up of a stack that it was not asked about. */
export function foreignElsewhere(world: World, turns: Turn[]) {
  const isElsewhere = ({ runId, stack }: Deed) =>
    runId === turns[0]?.runId && turns.every((turn) => turn.stack !== stack);
  return nothingForeign(world, { deeds: world.deeds.filter(isElsewhere) });
}

/** The second half, which has to be judged before the truth learns of an import. */
export function* oneOwner(world: World, turn: Turn) {
  const life = adoptedBy(world, turn);
  if (!life || life.owner === turn.stack || life.owner === 'a stranger' || life.reported) return;
  const { books, misled } = world.stacks[life.owner];
  const isHeld = [...books.rows().values()].some(({ physicalId }) => physicalId === life.thing.id);
  if (isHeld && !misled && books.journal() !== 'open')
    yield `two owners: ${turn.stack} imported ${life.thing.id}, which ${life.owner} holds`;
}

/** Of two imports that race, at most one gets the thing. */
export function* oneImporter(world: World, turns: Turn[]) {
  const importers = turns.filter((turn) => adoptedBy(world, turn));
  if (importers.length > 1) yield `two owners: ${importers.map(({ stack }) => stack).join(' and ')} imported one thing`;
}
