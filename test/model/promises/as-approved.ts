import type { ResourceChange } from '../../../lambdas/contract/changes';
import { CUSTOM } from '../../support/simulation/handler';
import type { Turn } from '../commands';
import type { Deed, World } from '../world';

const addressIn = ({ stack, logicalId }: Pick<ResourceChange, 'stack' | 'logicalId'>) =>
  [...stack.split('~').slice(1), logicalId].join('~');

/** Promise 4: all that a protected stack's run, or a release with one question, did or forgot was shown in a question that had been approved by then. */
export function* asApproved(world: World, turn: Turn) {
  const { stack, runId, before, after, deeds } = turn;
  if (stack !== 'P' && !turn.command.askOnce) return;
  const isOurs = (change: { stack: string }) => change.stack.split('~')[0] === stack;
  const shownBy = (approvals: number) =>
    world.approved
      .slice(0, approvals)
      .filter((question) => question.runId === runId)
      .flatMap(({ changes }) => changes.resources.filter(isOurs));

  for (const deed of deeds.filter(({ settling }) => !settling)) {
    const shown = shownBy(deed.approvals);
    if (!isShown(world, turn, deed, shown) && !revertsWhatMoved(world, turn, deed))
      yield `unapproved ${deed.action}: ${deed.thing.id}, after the approver saw ${listed(shown)}`;
  }
  const shown = shownBy(world.approved.length);
  const moved = world.approved
    .flatMap((question) => (question.runId === runId && question.changes.moves) || [])
    .flatMap(({ from }) => (isOurs(from) ? addressIn(from) : []));
  for (const address of before.journal === 'open' ? [] : before.rows.keys()) {
    if (
      address !== 'Child' &&
      !moved.includes(address) &&
      !after.rows.has(address) &&
      !shown.some((change) => addressIn(change) === address)
    )
      yield `unapproved loss: ${address} left the stack, after the approver saw ${listed(shown)}`;
  }
}

function isShown(world: World, turn: Turn, { action, thing }: Deed, shown: ResourceChange[]) {
  const { books } = world.stacks[turn.stack];
  if (action.endsWith('policy')) {
    const policies = books.intents(turn.writes).filter(({ before, after }) => (after ?? before)?.properties.On);
    return policies.some(({ address }) => shown.some((change) => addressIn(change) === address));
  }
  const recorded = [...turn.before.rows, ...turn.after.rows].filter(([, row]) => row.physicalId === thing.id);
  const journalled = books.intents(turn.writes).filter(({ before }) => before?.physicalId === thing.id);
  const addresses = [
    books.addressOf(thing),
    ...recorded.map(([address]) => address),
    ...journalled.map(({ address }) => address),
  ];
  const changes = shown.filter((change) => addresses.includes(addressIn(change)));
  const isReplaced = changes.some(({ impact }) => impact?.endsWith('replaced'));
  // A handler may replace its resource in any update, and a rollback undoes what its own run made.
  const isFree = thing.type === CUSTOM || (action !== 'make' && !turn.before.things.has(thing));
  if (isFree || action === 'change') return changes.length > 0;
  // An update of what a stranger has deleted makes it again.
  const isGone = (address: string) =>
    ![...turn.before.things.keys()].some(({ id }) => id === turn.before.rows.get(address)?.physicalId);
  if (action === 'make')
    return isReplaced || changes.map(addressIn).some(isGone) || changes.some((change) => change.action === 'create');
  return isReplaced || changes.some(({ impact }) => impact === 'will be destroyed');
}

/** A stack that fails takes back what it gave away, and reverts the update that was shown at the thing's new place. */
function revertsWhatMoved(world: World, { stack, runId, before, result }: Turn, { action, thing, approvals }: Deed) {
  if (action !== 'change' || !result?.rollback) return false;
  const shown = world.approved.slice(0, approvals).filter((question) => question.runId === runId);
  const isAt = (place: { stack: string; logicalId: string }) => (change: ResourceChange) =>
    change.stack === place.stack && change.logicalId === place.logicalId;
  return shown
    .flatMap(({ changes }) => changes.moves ?? [])
    .filter(
      ({ from }) => from.stack.split('~')[0] === stack && before.rows.get(addressIn(from))?.physicalId === thing.id,
    )
    .some(({ to }) => shown.some(({ changes }) => changes.resources.some(isAt(to))));
}

function listed(changes: ResourceChange[]) {
  const lines = changes.map((change) => [change.action, addressIn(change), change.impact ?? []].flat().join(' '));
  return lines.join(', ') || 'nothing';
}
