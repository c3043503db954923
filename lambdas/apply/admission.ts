import { CdkwaveError } from '../contract/errors';
import type { Operation } from '../contract/journal';
import { annotated, type ResourceRecord } from '../contract/state';
import { isCustomResource } from '../providers/registry';
import type { Call } from './call';
import type { Objection, Ownership } from './ownership';
import { asAttempted } from './slots';
import type { Intent } from './task';
import type { WorkingState } from './working-state';

// Checks that an operation touches only what the stack owns (see ownership.ts). Every operation passes through here.

/** Why an operation may not go ahead. Or, if it may, the slots that are now another's and that it must not clear. */
type Finding = { objection: Objection } | { objection?: undefined; foreignSlots?: string[] };

/** Called before an intent is written. Gives that intent or a harmless one in its place, or throws if it must fail. */
export async function admit(
  { working, ownership }: { working: WorkingState; ownership: Ownership },
  call: Call,
  address: string,
  intent: Intent,
): Promise<Intent> {
  if (intent.kind !== 'create' && intent.kind !== 'adopt' && intent.kind !== 'update' && intent.kind !== 'delete')
    return intent;
  const found = await examine(ownership, call, address, intent);
  const isRevert = intent.kind === 'update' && intent.rollback === true;

  if (found.objection) {
    if (isRevert) return leavingAlone(working, address, intent, found.objection.reason);
    if (intent.kind !== 'delete' || intent.deleteFirst) throw notOwned(working, address, found.objection);
    const report = working.reports.notOurs({ address, record: intent.before }, found.objection);
    return { ...intent, kind: 'retain', deleteFirst: undefined, report };
  }
  // Some services would make it again on an update, but without the tag that proves it ours.
  if (isRevert && (await ownership.verdict(call, address, intent.before)) === 'gone')
    return leavingAlone(working, address, intent, 'it no longer exists');
  if (intent.kind === 'delete' || (intent.kind === 'update' && !call.provider.slots)) return { ...intent, ...found };

  const { kind, before, after } = intent;
  const claims = await ownership.claims.of(call, after);
  await ownership.claims.takeToMake(call, after, claims, kind === 'update' ? before : undefined);
  const digests = claims.length > 0 ? claims.map(({ digest }) => digest) : undefined;
  return { ...intent, ...found, after: annotated(after, { claims: digests }) };
}

/**
 * Before an operation is taken up again, after a wait or a crash: the world may have changed since its intent. While it
 * is only being polled, a missing tag is the work of its own delete.
 */
export async function objectionToResuming(
  ownership: Ownership,
  call: Call,
  operation: Operation,
  onlyPolling: boolean,
): Promise<Objection | undefined> {
  // A create may have happened, and has to be finished or found. Only a slot's would write over something.
  if (operation.kind === 'create' && !call.provider.slots) return undefined;
  const found = await examine(ownership, call, operation.address, operation);
  if (found.objection) return found.objection.unproven && onlyPolling ? undefined : found.objection;
  const lost = found.foreignSlots?.find((slot) => !operation.foreignSlots?.includes(slot));
  return lost === undefined ? undefined : { reason: "one of its places is no longer this stack's" };
}

async function examine(
  ownership: Ownership,
  call: Call,
  address: string,
  { before, after, rollback }: Intent,
): Promise<Finding> {
  const { slots } = call.provider;
  const slotsOf = async (record: ResourceRecord | undefined): Promise<string[]> =>
    record ? (await ownership.claims.of(call, record)).flatMap(({ slot }) => slot ?? []) : [];
  const objection = before && (await ownership.objection(call, address, before));
  const foreignSlots = objection && slots && (objection.slots ?? (await slotsOf(before)));

  // An update may move away from what is another's, and a delete may clear the slots that are still ours.
  const avoidsIt = foreignSlots
    ? after
      ? !(await slotsOf(after)).some((slot) => foreignSlots.includes(slot))
      : objection.slots !== undefined
    : objection?.tied === true && after !== undefined && isCustomResource(after.resourceType);
  if (objection && !avoidsIt) return { objection };

  // A record may not come to refer to a resource that is no longer ours. A rollback may restore such a reference, unless
  // that would write to the resource.
  const writesToIt = slots !== undefined || isCustomResource(after?.resourceType ?? '');
  const [foreign] = after && (writesToIt || !rollback) ? await ownership.foreignAmongReferred(address, after) : [];
  if (foreign) return { objection: foreign };
  const lost = before && slots ? await lostSinceAttempt(ownership, call, address, before) : [];
  return { foreignSlots: lost.length > 0 ? [...(foreignSlots ?? []), ...lost] : foreignSlots };
}

/** The further slots that a failed update had claimed, and that another has come to have since. */
async function lostSinceAttempt(
  ownership: Ownership,
  call: Call,
  address: string,
  record: ResourceRecord,
): Promise<string[]> {
  const attempted = asAttempted(record);
  if (!attempted) return [];
  const { claims } = ownership;
  const [had, tried, holders] = await Promise.all([
    claims.of(call, record),
    claims.of(call, attempted),
    ownership.foreignAmongReferred(address, attempted),
  ]);
  const lost: string[] = [];
  for (const claim of tried.filter(({ digest }) => !had.some((each) => each.digest === digest))) {
    const { slot = '' } = claim;
    if (holders.some(({ id }) => slot.includes(id)) || (await claims.rivalFor(claim))) lost.push(slot);
  }
  return lost;
}

/** A rollback cannot revert what is no longer ours. It restores the record, marked so that the next deploy looks. */
function leavingAlone(working: WorkingState, address: string, intent: Intent<'update'>, reason: string): Intent {
  const { after } = intent;
  const report = working.reports.notReverted({ address, record: after }, reason);
  return { ...intent, kind: 'record', after: annotated(after, { suspect: true }), report };
}

export function notOwned({ reports }: WorkingState, address: string, { culprit, reason }: Objection): CdkwaveError {
  return new CdkwaveError('NOT_OWNED', reports.notOwned(culprit ?? address, reason));
}
