import { CdkwaveError } from '../contract/errors';
import type { Operation } from '../contract/journal';
import { annotated, type ResourceRecord } from '../contract/state';
import type { Call } from './call';
import type { Ledger } from './ledger';
import { isObjection, type Objection, type Ownership } from './ownership';
import type { Draft } from './runner';

/**
 * Holds an operation to the rule of ownership before its intent is written. Every operation of every command passes
 * through here. Gives what may be done in its place, and throws if it must fail.
 */
export async function admit(
  { ledger, ownership }: { ledger: Ledger; ownership: Ownership },
  call: Call,
  address: string,
  draft: Draft,
): Promise<Draft> {
  const { kind, before, after, rollback } = draft;
  if (!['create', 'adopt', 'update', 'delete'].includes(kind)) return draft;
  const verdict = before && kind !== 'create' ? await ownership.verdict(call, address, before) : 'ours';

  if (before && isObjection(verdict)) {
    const isDelete = kind === 'delete';
    if (isDelete && !verdict.slots && !draft.deleteFirst) {
      return { ...draft, kind: 'retain', report: ledger.wording.notOurs({ address, record: before }, verdict) };
    }
    const stays = after ? await staysIn(ownership, call, before, after, verdict) : draft.deleteFirst;
    if (stays && rollback && after) return leavingAlone(ledger, address, draft, after, verdict.reason);
    if (stays) throw notOwned(ledger, address, verdict.reason);
    const foreignSlots = verdict.slots ?? (await ownership.claims.of(call, before)).flatMap(({ slot }) => slot ?? []);
    draft = { ...draft, foreignSlots };
  }
  if (!after) return draft;
  // An update of what is gone would, in some services, make it again without the tag that proves it ours.
  if (verdict === 'gone' && rollback) return leavingAlone(ledger, address, draft, after, 'it no longer exists');

  const [foreign] = rollback && !call.provider.slots ? [] : await ownership.foreignAmongReferred(address, after);
  if (foreign) throw notOwned(ledger, address, foreign.reason);
  if (kind === 'update' && !call.provider.slots) return draft;
  const claims = await ownership.claims.of(call, after);
  await ownership.claims.takeToMake(call, after, claims);
  const digests = claims.length > 0 ? claims.map(({ digest }) => digest) : undefined;
  return { ...draft, after: annotated(after, { claims: digests }) };
}

/**
 * The same rule for an operation that is taken up again, after a wait or a crash: the world may have changed since its
 * intent. While an operation is only being polled, a missing tag is the work of its own delete.
 */
export async function objectionToResuming(
  ownership: Ownership,
  call: Call,
  { kind, address, before, after, foreignSlots = [] }: Operation,
  onlyPolling: boolean,
): Promise<Objection | undefined> {
  if (kind === 'create') {
    const [foreign] = after && call.provider.slots ? await ownership.foreignAmongReferred(address, after) : [];
    return foreign;
  }
  const objection = before && (await ownership.objection(call, address, before));
  if (!objection || (objection.unproven && onlyPolling)) return undefined;
  const slots = objection.slots ?? (await ownership.claims.of(call, before)).flatMap(({ slot }) => slot ?? []);
  return slots.length > 0 && slots.every((slot) => foreignSlots.includes(slot)) ? undefined : objection;
}

/** Whether an update would write to what is another's. One that only moves out of another's slots does not. */
async function staysIn(
  { claims }: Ownership,
  call: Call,
  before: ResourceRecord,
  after: ResourceRecord,
  { slots }: Objection,
): Promise<boolean> {
  if (!call.provider.slots) return true;
  const foreign = slots ?? (await claims.of(call, before)).map(({ slot }) => slot);
  return (await claims.of(call, after)).some(({ slot }) => foreign.includes(slot));
}

/** A rollback cannot revert what is no longer ours. It restores the record, marked so that the next deploy looks. */
function leavingAlone(ledger: Ledger, address: string, draft: Draft, after: ResourceRecord, reason: string): Draft {
  const report = ledger.wording.notReverted({ address, record: after }, reason);
  return { ...draft, kind: 'record', after: annotated(after, { suspect: true }), report };
}

export function notOwned({ wording }: Ledger, address: string, reason: string): CdkwaveError {
  return new CdkwaveError('NOT_OWNED', wording.notOwned(address, reason));
}
