import { addressIn, logicalIdOf, NESTED_STACK, scopeOf } from '../contract/address';
import type { Changes, ResourceChange } from '../contract/changes';
import type { NewEntry, PendingDelete, Undoable } from '../contract/journal';
import { own, sameValue } from '../contract/json';
import { physicalIdOf, type ResourceRecord, type StackState } from '../contract/state';
import type { Catalog } from '../providers/catalog';
import { earlierReaders } from './earlier-readers';
import { stateAfter } from './moved-state';
import type { Plan, Step } from './plan';
import { changeFor, policyOf, snapshotNotes } from './removals';
import { isSuperseded } from './superseded';

// What a run does that comparing its template with its records does not show. Diffs and questions get it from here.

export interface Current {
  state: StackState;
  pendingDeletes: PendingDelete[];
  undoables: Undoable[];
  catalog: Pick<Catalog, 'traits'>;
}

/** A plan's changes, with all that follows from earlier runs and from the command itself. */
export function disclosed(plan: Plan, unmoved: Current): Changes {
  const current = { ...unmoved, state: stateAfter(plan.stack.name, unmoved.state, plan) };
  const unmatched = [...current.pendingDeletes];
  // A plan lists what earlier runs left after the live resources, which may have the same address.
  const resources = [...plan.changes.resources, ...reappliedIn(plan, current)]
    .toReversed()
    .map((change) => {
      const address = addressOf(plan, change);
      const place = change.action === 'delete' ? unmatched.findLastIndex((each) => each.address === address) : -1;
      const [pendingDelete] = place < 0 ? [] : unmatched.splice(place, 1);
      const notes = [...(change.notes ?? []), ...notesOn(plan, current, change, pendingDelete)];
      const record = pendingDelete?.record ?? current.state.resources.get(address);
      const superseded = isSuperseded(change, record, plan.changes.resources);
      return { ...change, ...(notes.length > 0 && { notes }), ...(superseded && { superseded }) };
    })
    .toReversed();
  const effects = effectsOf(plan, current);
  return { ...plan.changes, resources, ...(effects.length > 0 && { effects }) };
}

/** Puts what planning has guessed and warned of, and `more`, into the plan's changes and into each of its questions. */
export function withWarnings(plan: Plan, entries: NewEntry[], more: string[] = []): Plan {
  const said = entries.flatMap((entry) => {
    if (entry.type === 'guess') return [`${entry.text} (${entry.key.replace(' ', ' reads ')})`];
    return entry.type === 'message' && entry.level === 'WARNING' ? [entry.text] : [];
  });
  const all = [...new Set([...(plan.changes.warnings ?? []), ...said, ...more])];
  const warnings = all.length > 0 ? all : undefined;
  const gates = plan.gates?.map((gate) => ({ ...gate, changes: { ...gate.changes, warnings } }));
  return { ...plan, changes: { ...plan.changes, warnings }, gates };
}

export function addressOf({ stack }: Pick<Plan, 'stack'>, change: ResourceChange): string {
  return addressIn(change.stack.slice(stack.name.length + 1), change.logicalId);
}

function notesOn(
  plan: Plan,
  current: Current,
  change: ResourceChange,
  pendingDelete: PendingDelete | undefined,
): string[] {
  const address = addressOf(plan, change);
  const record = pendingDelete?.record ?? current.state.resources.get(address);
  if (change.action === 'import') {
    const id = own(plan.adoption?.ids, address);
    return id === undefined ? [] : [`adopts ${id}`];
  }
  if (change.action === 'delete') {
    const id = record && physicalIdOf(record);
    const hasNoId = record && id === undefined && record.resourceType !== NESTED_STACK;
    if (hasNoId) return change.impact === 'will be destroyed' ? ['is skipped: its record has no physical id'] : [];
    const origin = pendingDelete?.kind === 'predecessor' ? 'an earlier run replaced' : 'a failed run left';
    const policy = pendingDelete
      ? policyOf(pendingDelete)
      : plan.removals.find((each) => each.address === address)?.policy;
    return [...(pendingDelete ? [`is ${id}, which ${origin}`] : []), ...snapshotNotes(policy, plan.options)];
  }
  const step = own(plan.steps, address);
  if (!step) return [];
  const { attempted, suspect } = record?.cdkwave ?? {};
  const orphan = step.action === 'create' || step.replacement ? adoptedBy(step, address, current) : undefined;
  return [
    ...(attempted ? ['is mended: AWS may hold values that its record does not show, as after a failed update'] : []),
    ...(suspect ? ['is applied again, and created again if it is gone'] : []),
    ...(step.deleteFirst ? ['is deleted first, and then created again'] : []),
    ...(step.replacement ? snapshotNotes(step.resource.updateReplacePolicy, plan.options) : []),
    ...(orphan ? [`adopts ${physicalIdOf(orphan)}, which an earlier run left, if that still has its name`] : []),
  ];
}

/** A create whose chosen name belongs to something that an earlier run left takes that over, and makes nothing. */
function adoptedBy({ resource, route }: Step, address: string, current: Current): ResourceRecord | undefined {
  const property = current.catalog.traits(resource.type, route).naming?.property ?? '';
  const name = own(resource.properties, property);
  if (name === undefined) return undefined;
  const left = [
    ...current.state.orphans.map(({ logicalId, state }) => ({ address: logicalId, record: state })),
    ...current.pendingDeletes,
  ].filter(({ record }) => record.resourceType === resource.type);
  return left.find(({ address: at, record }) =>
    typeof name === 'string'
      ? sameValue(name, own(record.properties, property)) || name === physicalIdOf(record)
      : at === address,
  )?.record;
}

/** What depends on a resource may go with it, so it is sent again when that is made anew, though it has not changed. */
function reappliedIn(plan: Plan, { state }: Current): ResourceChange[] {
  const shown = new Set(plan.changes.resources.map((change) => addressOf(plan, change)));
  const newlyRead = new Map(
    [...earlierReaders(plan)].flatMap(([created, readers]) => readers.map((reader) => [reader, created] as const)),
  );
  return Object.entries(plan.steps).flatMap(([address, { action }]) => {
    const record = state.resources.get(address);
    const deleted = record?.dependencies
      ?.map((logicalId) => addressIn(scopeOf(address), logicalId))
      .find((each) => own(plan.steps, each)?.deleteFirst);
    const cause = deleted ?? newlyRead.get(address);
    if (!record || cause === undefined || action !== 'none' || shown.has(address)) return [];
    const notes = [
      deleted === undefined
        ? `is applied again if it has the id of ${logicalIdOf(cause)}, which is created`
        : `is applied again, because ${logicalIdOf(cause)} is deleted first`,
    ];
    return [
      {
        ...changeFor(plan.stack.name, { address, record, policy: 'Delete' }),
        action: 'update',
        impact: undefined,
        notes,
      },
    ];
  });
}

function effectsOf({ runId, scopes, adoption }: Plan, { state: { facts }, undoables }: Current): string[] {
  const [was, will] = [facts.get(''), scopes['']?.facts].map((each) => each?.cdkwave?.terminationProtection ?? false);
  // Another stack of this very run may have written here, to take a resource over.
  const unfinished = [...new Set(undoables.map(({ operation }) => operation.runId))].filter((each) => each !== runId);
  const commits = Object.hasOwn(scopes, '') && adoption?.whole !== false;
  return [
    ...(commits && was !== will ? [`Termination protection is turned ${will ? 'on' : 'off'}.`] : []),
    ...(commits && unfinished.length > 0
      ? [`What run ${unfinished.join(', ')} left in place can no longer be rolled back.`]
      : []),
    ...(adoption?.retire ?? []).map(
      (name) => `The CloudFormation stack ${name} is deleted, once it retains all of its resources.`,
    ),
  ];
}
