import { isSameStack } from '../contract/accounts';
import { NESTED_STACK } from '../contract/address';
import { own, sameValue, stringsIn } from '../contract/json';
import type { StackRef } from '../contract/keys';
import { physicalIdOf, type ResourceRecord, routeOf } from '../contract/state';
import { OPERATION_TAG } from '../providers/provider';
import { isCustomResource } from '../providers/registry';
import { isGlobalType } from '../providers/type-facts';
import { type Access, Call } from './call';
import { Claims, isInUse, stackLabel } from './claims';
import { hasReusableId, identityNow, isNamedIn, isProvedAnother, isSameResource, wasEdited } from './identity';
import type { JournalHome } from './journal';
import { type Held, resourcesOfOthers } from './other-stacks';
import type { WorkingState } from './working-state';

/** Why a resource must not be touched. */
export interface Objection {
  /** Completes "It was left alone: …". */
  reason: string;
  /** Nothing shows that it is another's. It only lacks the tag, which some services drop early in a delete. */
  unproven?: boolean;
  /** It is the stack's own, but it acts on another of the stack's resources that no longer is. */
  tied?: boolean;
  /** The address of the resource that is another's, where that is not the one that was asked about. */
  culprit?: string;
  /** Only these of its slots are another's. Absent when all of it is. */
  slots?: string[];
}

/** `gone` is found only where proving ownership took a read. Otherwise a resource that is gone is still `ours`. */
export type Verdict = 'ours' | 'gone' | Objection;

export function isObjection(verdict: Verdict): verdict is Objection {
  return typeof verdict === 'object';
}

/** What this run made so recently is not looked at: its tags may not even be readable yet. */
const JUST_MADE_MS = 5 * 60_000;
const UNPROVEN = 'nothing proves that it is the one that cdkwave made';
const REMADE = 'what has its name now is not the one that this stack made';

/**
 * The one rule of ownership: is this still the thing that this stack made, or was told to adopt?
 *
 * 1. Not if another stack has imported it, or holds the id that an edited record names, or one that has moved away.
 * 2. It is, with no call to its service, if no later resource can have its id.
 * 3. Otherwise its birthmark or its tag must match. With neither to go by, the claims of our other stacks decide.
 * 4. A setting on another resource, such as a policy, is ours only while that resource is.
 *
 * A record with none of this proof, as cdkd writes them, is believed unless one of our other stacks says otherwise.
 */
export class Ownership {
  readonly claims: Claims;
  private others?: Promise<Held[]>;
  private readonly attempts = new WeakMap<Call, Map<string, Promise<Verdict>>>();
  private readonly referred = new WeakMap<ResourceRecord, Promise<Verdict>>();

  constructor(
    private readonly working: WorkingState,
    private readonly home: JournalHome,
    private readonly access: Access,
  ) {
    this.claims = new Claims(working, home);
  }

  /** What every other stack holds. That means reading all their records, so it is for rare cases only. */
  heldByOthers(): Promise<Held[]> {
    this.others ??= resourcesOfOthers(this.home, this.working.stack);
    this.others.catch(() => (this.others = undefined));
    return this.others;
  }

  /** The other stack whose state has this resource, or one in the same slot. It reads every record. */
  async otherOwnerOf(call: Call, record: ResourceRecord): Promise<StackRef | undefined> {
    const type = record.resourceType;
    const slotsOf = async (each: ResourceRecord): Promise<string[]> =>
      call.provider.slots?.((await call.existing(each, 'recorded')).properties) ?? [];
    const slots = await slotsOf(record);
    const { stackId, logicalId } = record.cdkwave?.origin ?? call.origin;
    // A custom resource's id may be another's too, and its properties change. Where it was made does not.
    const hasMovedTo = (theirs: ResourceRecord): boolean =>
      physicalIdOf(theirs) === physicalIdOf(record) && sameValue(theirs.cdkwave?.origin, { stackId, logicalId });
    for (const { stack, record: theirs } of await this.heldByOthers()) {
      if (theirs.resourceType !== type || (stack.region !== this.working.stack.region && !isGlobalType(type))) continue;
      if (slots.length > 0 && routeOf(theirs) === 'sdk') {
        await this.access.vault.load(theirs);
        if ((await slotsOf(theirs)).some((slot) => slots.includes(slot))) return stack;
      } else if (isSameResource(call.provider, record, theirs) || hasMovedTo(theirs)) return stack;
    }
    return undefined;
  }

  /** The other stack that has a resource which this one lists too, in a record that was restored, copied or edited. */
  async trueOwnerOf(call: Call, record: ResourceRecord): Promise<StackRef | undefined> {
    const isDoubted = this.mayBeACopy(record) || (await this.claims.hasMovedAway(record));
    const owner = isDoubted
      ? await this.otherOwnerOf(call, record)
      : call.provider.sharedIds || call.provider.slots
        ? undefined
        : await this.claims.importerOf(call, record);
    return owner && !(await this.holdsOnlyNamesake(owner, call, record)) ? owner : undefined;
  }

  /** Whether a resource is still the stack's own. The answer is kept for the length of one `Call`. */
  verdict(call: Call, address: string, record: ResourceRecord): Promise<Verdict> {
    const known = this.attempts.get(call) ?? new Map<string, Promise<Verdict>>();
    const key = `${address} ${physicalIdOf(record)}`;
    const verdict = known.get(key) ?? this.judge(call, address, record);
    this.attempts.set(call, known.set(key, verdict));
    return verdict;
  }

  async objection(call: Call, address: string, record: ResourceRecord): Promise<Objection | undefined> {
    const verdict = await this.verdict(call, address, record);
    return isObjection(verdict) ? verdict : undefined;
  }

  /** The resources of this stack that a record names by id or ARN, and that are no longer ours. */
  async foreignAmongReferred(
    address: string,
    record: ResourceRecord,
    matters: (id: string) => boolean = () => true,
  ): Promise<{ id: string; culprit: string; reason: string }[]> {
    const named = new Set(stringsIn(record.properties));
    const { state, owned } = this.working;
    // A live record comes last, so that it stands for its id.
    const all = [
      ...[...owned.pendingDeletes.values()].map((each) => [each.address, each.record] as const),
      ...state.resources,
    ];
    const referred = new Map(
      all
        .filter(([at, other]) => at !== address && other.resourceType !== NESTED_STACK && isNamedIn(named, other))
        .filter(([, other]) => matters(physicalIdOf(other) ?? ''))
        .map((entry) => [`${entry[1].resourceType} ${physicalIdOf(entry[1])}`, entry]),
    );
    const found = [...referred.values()].map(async ([at, other]) => {
      const verdict = await this.ofReferred(at, other);
      if (!isObjection(verdict)) return [];
      const name = other.cdkwave?.path ?? at;
      return [{ id: physicalIdOf(other) ?? '', culprit: at, reason: `it is tied to ${name}, and ${verdict.reason}` }];
    });
    return (await Promise.all(found)).flat();
  }

  private async judge(call: Call, address: string, record: ResourceRecord): Promise<Verdict> {
    const itself = await this.ofItself(call, address, record);
    if (isObjection(itself)) return itself;
    if (call.provider.slots) return this.ofSlots(call, address, record);
    // A handler may do anything to what it is given: the CDK's own empties a bucket.
    const actsOn = (id: string): boolean =>
      isCustomResource(record.resourceType) || (physicalIdOf(record)?.split(/[:|/]/).includes(id) ?? false);
    const [holder] = await this.foreignAmongReferred(address, record, actsOn);
    return holder ? { reason: holder.reason, culprit: holder.culprit, tied: true } : itself;
  }

  private async ofItself(call: Call, address: string, record: ResourceRecord): Promise<Verdict> {
    if (this.isJustMade(address, record)) return 'ours';
    const owner = await this.trueOwnerOf(call, record);
    if (owner) return belongsTo(owner);
    const hasProof = (record.cdkwave?.token ?? record.cdkwave?.birthmark) !== undefined;
    if (!hasReusableId(call.provider, record) && !(hasProof && wasEdited(this.working.stack, record))) return 'ours';

    const now = await identityNow(call, record);
    if (!now) return 'gone';
    const { birthmark, token } = record.cdkwave ?? {};
    if (birthmark !== undefined && birthmark === now.birthmark) return 'ours';
    const tag = now.tags && own(await now.tags(), OPERATION_TAG);
    if (token !== undefined && tag === token) return 'ours';
    const isAnother = birthmark !== undefined && now.birthmark !== undefined;
    if (isAnother || (token !== undefined && tag !== undefined)) return this.remade(call, record);
    if (token !== undefined && now.tags) return { reason: UNPROVEN, unproven: true };
    // With a tag that we do not know, one of our stacks made it: this one's source, if it was imported, or a rival.
    // An import has no claim on a name that its template does not give, so then only the others' records can tell.
    const mustLook =
      tag !== undefined || (record.cdkwave?.imported && (await this.claims.of(call, record)).length === 0);
    const other = (await this.claimantOf(call, record)) ?? (mustLook && (await this.otherOwnerOf(call, record)));
    return other ? belongsTo(other) : 'ours';
  }

  /** Whether what another stack lists under this id is an earlier or a later resource. AWS then says which is there now. */
  private async holdsOnlyNamesake(other: StackRef, call: Call, record: ResourceRecord): Promise<boolean> {
    if (!hasReusableId(call.provider, record) || this.mayBeACopy(record)) return false;
    const listed = (await this.heldByOthers()).filter(
      ({ stack, record: theirs }) => isSameStack(stack, other) && isSameResource(call.provider, record, theirs),
    );
    // With no other proof, the claim tells: this stack could take it from the other only once the name was free.
    const [name] = await this.claims.of(call, record);
    const taken = name && (await this.claims.isOurs(name)) ? name.digest : '';
    const isAnother = (theirs: ResourceRecord): boolean =>
      isProvedAnother(record, theirs) || [record, theirs].every(({ cdkwave }) => cdkwave?.claims?.includes(taken));
    return listed.length > 0 && listed.every(({ record: theirs }) => isAnother(theirs));
  }

  private async ofSlots(call: Call, address: string, record: ResourceRecord): Promise<Verdict> {
    const [claims, holders] = await Promise.all([
      this.claims.of(call, record),
      this.foreignAmongReferred(address, record),
    ]);
    const reasons = await Promise.all(
      claims.map(async (claim) => {
        const holder = holders.find(({ id }) => claim.slot?.includes(id));
        if (holder) return holder.reason;
        const rival = await this.claims.rivalFor(claim);
        const isTheirs = rival && (rival.holds || rival.openRun !== undefined || (await isInUse(call, record, claim)));
        return isTheirs ? belongsTo(rival.stack).reason : undefined;
      }),
    );
    const reason = reasons.find((each) => each !== undefined);
    if (reason === undefined) return 'ours';
    const slots = claims.flatMap(({ slot }, index) => (slot !== undefined && reasons[index] ? [slot] : []));
    return {
      reason,
      culprit: holders.find((each) => each.reason === reason)?.culprit,
      slots: slots.length < claims.length ? slots : undefined,
    };
  }

  /** The verdict on a resource that another refers to. Many may refer to it, so the answer is kept for the wave. */
  private ofReferred(address: string, record: ResourceRecord): Promise<Verdict> {
    const ask = async (): Promise<Verdict> => {
      const call = Call.reading(this.access, this.working.run?.stackId ?? '', address, record);
      const mayBeOthers = hasReusableId(call.provider, record) || (await this.claims.hasMovedAway(record));
      return mayBeOthers ? this.ofItself(call, address, record) : 'ours';
    };
    const verdict = this.referred.get(record) ?? ask();
    this.referred.set(record, verdict);
    verdict.catch(() => this.referred.delete(record));
    return verdict;
  }

  private async remade(call: Call, record: ResourceRecord): Promise<Objection> {
    const claimant = await this.claimantOf(call, record).catch(() => undefined);
    return claimant ? belongsTo(claimant) : { reason: REMADE };
  }

  /** The other stack that has claimed this name. It could do so only once the name was free, so the resource is its own. */
  private async claimantOf(call: Call, record: ResourceRecord): Promise<StackRef | undefined> {
    // An earlier release took no claim for a slot behind a name, so another's may be older than the resource.
    const claims = (await this.claims.of(call, record)).filter(
      ({ digest }, place) => place === 0 || record.cdkwave?.claims?.includes(digest),
    );
    const rivals = await Promise.all(claims.map((claim) => this.claims.rivalFor(claim)));
    return rivals.find((rival) => rival !== undefined)?.stack;
  }

  private isJustMade(address: string, { cdkwave }: ResourceRecord): boolean {
    const { run, operations, settlingSince } = this.working;
    const made = operations.get(`${run?.runId} apply ${address}`);
    if (made?.operation.kind !== 'create' || settlingSince !== undefined) return false;
    return made.operation.token === cdkwave?.token && this.home.clock.now() - made.startedAt < JUST_MADE_MS;
  }

  /** Whether the record was edited, or copied from another stack. With no `madeAs`, only the stack's id can show that. */
  private mayBeACopy(record: ResourceRecord): boolean {
    const { stack, state } = this.working;
    if (record.cdkwave?.madeAs !== undefined) return wasEdited(stack, record);
    const stackId = state.facts.get('')?.cdkwave?.stackId;
    return stackId !== undefined && !(stackId.includes(`:${stack.region}:`) && stackId.includes(`/${stack.name}/`));
  }
}

function belongsTo(stack: StackRef): Objection {
  return { reason: `it now belongs to ${stackLabel(stack)}` };
}
