import { CdkwaveError } from '../contract/errors';
import type { Operation } from '../contract/journal';
import { annotated, type ResourceRecord } from '../contract/state';
import { isCustomResource } from '../providers/registry';
import type { Call } from './call';
import type { Ledger } from './ledger';
import type { Objection, Ownership } from './ownership';
import type { Draft } from './runner';

// Where the rule of ownership meets operations. Every operation of every command passes through here.

/** What an operation may not do, or else the slots of others that it gives up and must leave as they are. */
type Finding = { objection: Objection } | { objection?: undefined; foreignSlots?: string[] };

/** Before an operation's intent is written. Gives what may be done in its place, and throws if it must fail. */
export async function admit(
  { ledger, ownership }: { ledger: Ledger; ownership: Ownership },
  call: Call,
  address: string,
  draft: Draft,
): Promise<Draft> {
  const { kind, before, after, rollback, deleteFirst } = draft;
  if (!['create', 'adopt', 'update', 'delete'].includes(kind)) return draft;
  const found = await examine(ownership, call, address, draft);
  const isRevert = rollback === true && kind === 'update' && before !== undefined && after !== undefined;

  if (found.objection) {
    if (isRevert) return leavingAlone(ledger, address, draft, after, found.objection.reason);
    if (kind !== 'delete' || deleteFirst || !before) throw notOwned(ledger, address, found.objection.reason);
    return { ...draft, kind: 'retain', report: ledger.wording.notOurs({ address, record: before }, found.objection) };
  }
  // Some services would make it again on an update, but without the tag that proves it ours.
  if (isRevert && (await ownership.verdict(call, address, before)) === 'gone')
    return leavingAlone(ledger, address, draft, after, 'it no longer exists');
  if (!after || (kind === 'update' && !call.provider.slots)) return { ...draft, ...found };

  const claims = await ownership.claims.of(call, after);
  await ownership.claims.takeToMake(call, after, claims, kind === 'update' ? before : undefined);
  const digests = claims.length > 0 ? claims.map(({ digest }) => digest) : undefined;
  return { ...draft, ...found, after: annotated(after, { claims: digests }) };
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
  { kind, before, after, rollback }: Draft,
): Promise<Finding> {
  const { slots } = call.provider;
  const slotsOf = async (record: ResourceRecord | undefined): Promise<string[]> =>
    record ? (await ownership.claims.of(call, record)).flatMap(({ slot }) => slot ?? []) : [];
  const objection = before && kind !== 'create' ? await ownership.objection(call, address, before) : undefined;
  const foreignSlots = objection && slots && (objection.slots ?? (await slotsOf(before)));

  // An update may move away from what is another's, and a delete may clear the slots that are still ours.
  const avoidsIt = foreignSlots
    ? after
      ? !(await slotsOf(after)).some((slot) => foreignSlots.includes(slot))
      : objection.slots !== undefined
    : objection?.tied === true && after !== undefined && isCustomResource(after.resourceType);
  if (objection && !avoidsIt) return { objection };

  // Nothing new is tied to what is another's. A rollback only puts back a tie that was there, unless that writes to it.
  const writesToIt = slots !== undefined || isCustomResource(after?.resourceType ?? '');
  const [foreign] = after && (writesToIt || !rollback) ? await ownership.foreignAmongReferred(address, after) : [];
  return foreign ? { objection: foreign } : { foreignSlots };
}

/** A rollback cannot revert what is no longer ours. It restores the record, marked so that the next deploy looks. */
function leavingAlone(ledger: Ledger, address: string, draft: Draft, after: ResourceRecord, reason: string): Draft {
  const report = ledger.wording.notReverted({ address, record: after }, reason);
  return { ...draft, kind: 'record', after: annotated(after, { suspect: true }), report };
}

export function notOwned({ wording }: Ledger, address: string, reason: string): CdkwaveError {
  return new CdkwaveError('NOT_OWNED', wording.notOwned(address, reason));
}
