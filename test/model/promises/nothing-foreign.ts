import type { Turn } from '../commands';
import { adoptedBy } from '../learn';
import { SHARED } from '../templates';
import type { World } from '../world';

/** Promise 2: no call changes what another stack or a stranger owns, and no thing gets a second owner. */
export function* nothingForeign(world: World, turn: Turn) {
  const { stack, deeds } = turn;
  for (const { action, thing, owner, policyOwner } of deeds) {
    if (!action.endsWith('policy')) {
      if (owner !== stack) yield `foreign ${action}: ${stack} hit ${thing.id}, which belongs to ${owner}`;
    } else if (policyOwner && policyOwner !== stack) {
      yield `foreign policy: ${stack} did "${action}" on ${thing.id}, whose policy belongs to ${policyOwner}`;
    } else if (!policyOwner && owner !== stack && thing.id !== SHARED) {
      yield `foreign holder: ${stack} put a policy on ${thing.id}, which belongs to ${owner}`;
    }
  }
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
