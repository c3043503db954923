import { logicalIdOf, recordName, scopeOf } from '../contract/address';
import { CdkwaveError } from '../contract/errors';
import { type Json, type JsonObject, own } from '../contract/json';
import { hasReference } from '../contract/references';
import { nameInApp } from '../contract/stack-words';
import { annotated, physicalIdOf, type ResourceRecord } from '../contract/state';
import { compare, identityOf } from '../plan/compare';
import { type Found, MOST_TAGS } from '../providers/provider';
import { namesBehindArn } from '../providers/type-facts';
import type { Call } from './call';
import { takenBy } from './claims';
import type { WaveContext } from './context';
import { carriesTagOf, findByName, generateName, nameTaken } from './names';
import { orphanKey } from './owned-resources';
import type { Ownership } from './ownership';
import type { Waiting } from './scheduler';
import { slotsBehind } from './slots';
import type { Intent } from './task';
import type { WorkingState } from './working-state';

/** Some services go on showing a resource for a minute after its delete. */
const VANISHING_MS = 90_000;

/**
 * Prepares a create: draws a name, or checks that the chosen one is free. That check comes before the intent because
 * several services answer a create with the resource that already has the name.
 */
export async function decideCreate(
  context: WaveContext,
  call: Call,
  address: string,
  wanted: ResourceRecord,
  token: string,
): Promise<Intent<'create' | 'adopt'> | Waiting> {
  const { naming, recovery, tagProperty, takenError } = call.provider;
  const request = await call.existing(wanted, 'wanted');
  const name = own(wanted.properties, naming?.property ?? '');
  const chosen = name !== undefined;
  const isNamed = chosen || identityOf(wanted.resourceType, wanted.properties, call.provider) !== undefined;
  const needsProof = isNamed || (!naming && namesBehindArn(wanted.resourceType, wanted.properties).length > 0);
  const tagged =
    tagProperty !== undefined && (recovery === 'tag' || (needsProof && Object.keys(request.tags).length < MOST_TAGS));
  const after = annotated(wanted, { token: tagged ? token : undefined });
  await checkSlots(context, call, after);
  if (!chosen) {
    // Cloud Control refuses a taken identifier by itself. So it is looked up only in case it is the stack's own, or if it
    // stands for a slot, which may be claimed only once it is seen to be free.
    const mustLook =
      isNamed &&
      (hasLeftAny(context.working, after.resourceType) ||
        slotsBehind(call, after.resourceType, request.properties as JsonObject).length > 0);
    const taken = mustLook && (await findByName(call, after));
    if (taken) return whenTaken(context, call, address, after, taken);
    const stack = recordName(context.plan.stack.name, scopeOf(address));
    return {
      kind: 'create',
      after,
      name: naming && generateName(naming, stack, logicalIdOf(address), request.properties),
    };
  }
  // A create that refuses a taken name is its own check, and after a lost answer the tag tells whose the resource is.
  if (tagged && takenError && !mayHaveHeld(context.working, after.resourceType, name)) return { kind: 'create', after };
  const found = await findByName(call, after);
  return found ? whenTaken(context, call, address, after, found) : { kind: 'create', after };
}

/** Whether an earlier run has left a resource of this type behind. */
function hasLeftAny({ state, owned }: WorkingState, type: string): boolean {
  return (
    state.orphans.some((orphan) => orphan.state.resourceType === type) ||
    [...owned.pendingDeletes.values()].some(({ kind, record }) => kind === 'leftover' && record.resourceType === type)
  );
}

/** Whether the name may belong to something that this stack has, had or left behind. It errs towards yes. */
function mayHaveHeld({ state, owned, operations }: WorkingState, type: string, name: Json): boolean {
  if (typeof name !== 'string' || hasReference(name)) return true;
  const records = [
    ...state.resources.values(),
    ...state.orphans.map((orphan) => orphan.state),
    ...[...owned.pendingDeletes.values()].map(({ record }) => record),
    ...[...operations.values()].flatMap(({ operation }) => operation.before ?? []),
  ];
  return records.some((record) => {
    const id = record.resourceType === type ? physicalIdOf(record) : undefined;
    return id !== undefined && (id.endsWith(name) || name.endsWith(id));
  });
}

/** Refuses to write over a policy or the like that someone else put there. */
export async function checkSlots({ slots }: WaveContext, call: Call, wanted: ResourceRecord): Promise<void> {
  if (!call.provider.occupied) return;
  const oursBefore = await slots.of(call, slots.ours(wanted.resourceType));
  if ((await slots.of(call, [wanted])).every((slot) => oursBefore.includes(slot))) return;
  const occupied = await call.provider.occupied(call.context, (await call.existing(wanted, 'wanted')).properties);
  const ours = [...oursBefore, ...(await slots.of(call, slots.ours(wanted.resourceType)))];
  const foreign = occupied.filter((slot) => !ours.includes(slot));
  if (foreign.length > 0) throw nameTaken(foreign.join(', '));
}

async function whenTaken(
  { job, working, clock, access, ownership }: WaveContext,
  call: Call,
  address: string,
  after: ResourceRecord,
  found: Found,
): Promise<Intent<'create' | 'adopt'> | Waiting> {
  const isIt = (record: ResourceRecord | undefined): boolean =>
    record?.resourceType === after.resourceType && physicalIdOf(record) === found.physicalId;

  const vanishing = [...working.operations.values()].find(
    ({ operation, doneAt = -Infinity }) =>
      operation.kind === 'delete' && clock.now() - doneAt < VANISHING_MS && isIt(operation.before),
  );
  if (vanishing) return { resumeAt: clock.now() + 2000, since: vanishing.startedAt };

  const left = [
    ...working.state.orphans.map((orphan) => ({ key: orphanKey(orphan), record: orphan.state })),
    ...working.owned.pendingDeletes.values(),
  ].find(({ record }) => isIt(record));
  if (left && (await isStillLeft(ownership, call, found, left.record))) {
    const { replacing } = compare(left.record, after.properties, call.provider, access.vault);
    if (replacing.length === 0) {
      const { token, birthmark, madeAs } = left.record.cdkwave ?? {};
      const identity = { physicalId: found.physicalId, attributes: left.record.attributes };
      return {
        kind: 'adopt',
        before: left.record,
        after: annotated({ ...after, ...identity }, { token, birthmark, madeAs }),
        discard: left.key,
      };
    }
    throw new CdkwaveError(
      'NAME_TAKEN',
      `An earlier run left ${found.physicalId} behind, and it cannot be used again because ${replacing.join(', ')} differs. Delete it by hand, or choose another name.`,
    );
  }
  const holder = [...working.state.resources].find(([, record]) => isIt(record))?.[0];
  if (holder === undefined) {
    const { physicalId } = found;
    const isReplacement = working.state.resources.has(address);
    throw nameTaken(physicalId, { stack: nameInApp(job.requested), address, physicalId, isReplacement });
  }
  const whose = holder === address ? 'the resource that it would replace' : holder;
  throw new CdkwaveError(
    'NAME_TAKEN',
    `Its name belongs to ${whose}, which exists until this deploy has committed. Choose another name.`,
  );
}

/** No record names what a run left behind, so another stack may have imported it, and may have let go of it since. */
async function isStillLeft(ownership: Ownership, call: Call, found: Found, record: ResourceRecord): Promise<boolean> {
  if ((await carriesTagOf(found, record)) === false) return false;
  const owner = await ownership.otherOwnerOf(call, record);
  if (owner) throw takenBy({ stack: owner, holds: true });
  return !(await ownership.claims.lastImporterOf(call, record));
}
