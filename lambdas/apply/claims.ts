import { isSameStack } from '../contract/accounts';
import { NESTED_STACK } from '../contract/address';
import { CdkwaveError } from '../contract/errors';
import type { JsonObject } from '../contract/json';
import type { StackRef } from '../contract/keys';
import { inParallel } from '../contract/parallel';
import { placeFlags, withPlace } from '../contract/stack-words';
import { physicalIdOf, type ResourceRecord } from '../contract/state';
import { identityOf } from '../plan/compare';
import { isCustomResource, isGlobalType } from '../providers/type-facts';
import { type Claimant, ClaimStore } from '../store/claims';
import type { Call } from './call';
import { digestOf } from './identity';
import type { JournalHome } from './journal';
import { findByName } from './names';
import { readWorkingState, recordsHeldIn } from './other-stacks';
import { slotsBehind } from './slots';
import type { WorkingState } from './working-state';

/** Something that only one stack may have. */
export interface Claim {
  digest: string;
  /** Absent where the resource is found by its name or its id. */
  slot?: string;
}

/** Another stack that has taken a claim, and whether it still uses it. */
export interface Rival {
  stack: StackRef;
  /** The run that took the claim, if that has not finished. */
  openRun?: string;
  /** One of its records lists the claim. */
  holds: boolean;
}

/**
 * Settles between our own stacks who has a name, where AWS does not: SQS answers a second create with success, and IAM
 * lets a second policy of one name overwrite the first. A claim is taken before the intent, and listed in the record.
 * It needs no clean-up to be safe, because it counts only while its run is open or a record lists it.
 */
export class Claims {
  private readonly store: ClaimStore;

  constructor(
    private readonly working: WorkingState,
    private readonly home: JournalHome,
  ) {
    this.store = new ClaimStore(home.state);
  }

  /** The claims for a record's slots. Or else for the name that the user chose, and then for the slots behind that name. */
  async of(call: Call, record: ResourceRecord): Promise<Claim[]> {
    const { provider } = call;
    const type = record.resourceType;
    // This type's create refuses a taken name, and its tag tells afterwards whose the resource is.
    if (provider.takenError !== undefined && record.cdkwave?.token !== undefined) return [];
    if (!provider.slots && !identityOf(type, record.properties, provider)) return [];
    const { properties } = await call.existing(record, 'recorded');
    if (provider.slots) return provider.slots(properties).map((slot) => ({ slot, digest: this.digest(type, slot) }));
    const name = identityOf(type, properties as JsonObject, provider);
    const places = [`${type} named ${JSON.stringify(name)}`, ...slotsBehind(call, type, properties as JsonObject)];
    return places.map((place) => ({ digest: this.digest(type, place) }));
  }

  /** The claim that an import takes for a resource's id. */
  ofId(call: Call, record: ResourceRecord): Claim {
    const { resourceType: type, properties } = record;
    const within = call.provider.naming ? null : (identityOf(type, properties, call.provider) ?? null);
    return { digest: this.digest(type, `${type} ${physicalIdOf(record)} ${JSON.stringify(within)}`) };
  }

  /** All that an import claims. A custom resource's id is its handler's to give, and may be another's too. */
  async ofImport(call: Call, record: ResourceRecord): Promise<Claim[]> {
    if (record.resourceType === NESTED_STACK || isCustomResource(record.resourceType)) return [];
    return [...(call.provider.slots ? [] : [this.ofId(call, record)]), ...(await this.of(call, record))];
  }

  /** The other stack that took a claim last, if one did. */
  async rivalFor({ digest }: Claim): Promise<Rival | undefined> {
    return this.rivalOf(digest, await this.store.read(digest));
  }

  /** Whether this stack took a claim last. */
  async isOurs({ digest }: Claim): Promise<boolean> {
    const claimant = await this.store.read(digest);
    return claimant !== undefined && isSameStack(claimant.stack, this.working.stack);
  }

  /** The other stack that has this resource through `import --resource`. It costs one listing for a whole wave. */
  async importerOf(call: Call, record: ResourceRecord): Promise<StackRef | undefined> {
    const rival = await this.lastImporterOf(call, record);
    return rival?.holds || rival?.openRun ? rival.stack : undefined;
  }

  /** The same, also if that stack has since let go of the resource and left it in AWS. */
  async lastImporterOf(call: Call, record: ResourceRecord): Promise<Rival | undefined> {
    const claim = this.ofId(call, record);
    return (await this.store.isMarked(claim.digest)) ? this.rivalFor(claim) : undefined;
  }

  /**
   * Takes the claims of what is about to be written. It takes one from another stack only if AWS has nothing there, so
   * one that the record had `before`, and that is in use, is safe as it is.
   */
  async takeToMake(call: Call, record: ResourceRecord, claims: Claim[], before?: ResourceRecord): Promise<void> {
    for (const claim of claims) {
      if (before?.cdkwave?.claims?.includes(claim.digest) && (await isInUse(call, record, claim))) continue;
      await this.take(claim, async (rival) => {
        if (rival.openRun !== undefined || (await isInUse(call, record, claim))) throw takenBy(rival, claim.slot);
      });
    }
  }

  /** Takes the claims of what is being imported, unless another stack uses one. */
  async takeToImport(claims: Claim[]): Promise<void> {
    for (const claim of claims) await this.take(claim, refuseIfUsed);
  }

  /** Refuses what `takeToImport` would, and takes nothing. */
  async checkToImport(claims: Claim[]): Promise<void> {
    for (const claim of claims) refuseIfUsed(await this.rivalFor(claim));
  }

  /** Takes the claims of resources that have moved here, from the stack that had them. */
  async takeOver(records: ResourceRecord[], from: string): Promise<void> {
    const { stack, run } = this.working;
    await inParallel([...new Set(records.flatMap(({ cdkwave }) => cdkwave?.claims ?? []))], async (digest) => {
      const claimant = await this.store.read(digest);
      if (claimant && isSameStack(claimant.stack, { ...stack, name: from }))
        await this.store.write(digest, stack, run?.runId ?? '', claimant);
    });
  }

  /** Notes what the stack has given to another, and what it has got back. An earlier record of it may yet be restored. */
  async noteMoves(left: ResourceRecord[], arrived: ResourceRecord[]): Promise<void> {
    await inParallel(left, (record) => this.store.mark(this.departureOf(record)));
    await inParallel(arrived, (record) => this.store.unmark(this.departureOf(record)));
  }

  hasMovedAway(record: ResourceRecord): Promise<boolean> {
    return this.store.isMarked(this.departureOf(record));
  }

  markImported({ digest }: Claim): Promise<void> {
    return this.store.mark(digest);
  }

  /** Removes the claims of a record that has been deleted or changed, but for those that the stack still lists. */
  async release(record: ResourceRecord): Promise<void> {
    const { claims = [] } = record.cdkwave ?? {};
    if (claims.length === 0) return;
    const { state, owned, stack } = this.working;
    const remaining = [
      ...state.resources.values(),
      ...[...owned.pendingDeletes.values()].map((pendingDelete) => pendingDelete.record),
      ...this.working.open().flatMap(({ operation }) => operation.after ?? []),
    ];
    for (const digest of claims) {
      if (remaining.some((other) => other.cdkwave?.claims?.includes(digest))) continue;
      const claimant = await this.store.read(digest);
      if (claimant && isSameStack(claimant.stack, stack)) await this.store.remove(digest, claimant);
    }
  }

  /** The stack's own claim is written again too, so that another stack that has just read it cannot take it over. */
  private async take({ digest }: Claim, refuse: (rival: Rival) => Promise<void> | void): Promise<void> {
    const { stack, run } = this.working;
    let claimant: Claimant | undefined;
    while (!(await this.store.write(digest, stack, run?.runId ?? '', claimant))) {
      claimant = await this.store.read(digest);
      const rival = await this.rivalOf(digest, claimant);
      if (rival) await refuse(rival);
    }
  }

  private async rivalOf(digest: string, claimant: Claimant | undefined): Promise<Rival | undefined> {
    if (!claimant || isSameStack(claimant.stack, this.working.stack)) return undefined;
    const theirs = await readWorkingState(this.home, claimant.stack);
    return {
      stack: claimant.stack,
      openRun: theirs.run?.runId === claimant.runId ? claimant.runId : undefined,
      holds: recordsHeldIn(theirs).some((record) => record.cdkwave?.claims?.includes(digest)),
    };
  }

  private departureOf(record: ResourceRecord): string {
    const { name, region } = this.working.stack;
    return digestOf('left', name, region, record.resourceType, physicalIdOf(record) ?? '');
  }

  private digest(type: string, what: string): string {
    return digestOf(isGlobalType(type) ? '' : this.working.stack.region, what);
  }
}

/** Whether AWS has anything in a claim's slot, or under its name. */
export async function isInUse(call: Call, record: ResourceRecord, { slot }: Claim): Promise<boolean> {
  if (slot === undefined) return (await findByName(call, record)) !== undefined;
  const { properties } = await call.existing(record, 'recorded');
  return (await call.provider.occupied?.(call.context, properties))?.includes(slot) ?? false;
}

export function stackLabel(stack: StackRef): string {
  return `the stack ${withPlace(stack.name, stack)}`;
}

export function takenBy({ stack, openRun }: Rival, slot?: string): CdkwaveError {
  const unfinished =
    openRun === undefined ? '' : ` Its run ${openRun} has not finished; if that was stopped, deploy that stack again.`;
  const takeOver = slot
    ? ''
    : ' Or, if it is to be this stack\'s, move it with "deploy --move", or forget it there with "state orphan --resource" and adopt it here with "cdkwave import".';
  return new CdkwaveError(
    'NAME_TAKEN',
    `${slot ?? 'Its name'} was taken by ${stackLabel(stack)}, so it was left alone. Choose another name.${takeOver}${unfinished}`,
  );
}

function refuseIfUsed(rival: Rival | undefined): void {
  if (rival && (rival.holds || rival.openRun !== undefined)) throw ownedBy(rival.stack);
}

export function ownedBy(stack: StackRef): CdkwaveError {
  return new CdkwaveError(
    'IMPORT_REFUSED',
    `It belongs to ${stackLabel(stack)}, and a resource has one owner. To move it, first run "cdkwave state orphan ${stack.name} ${placeFlags(stack)} --resource ID" with its logical id there, and remove it from that stack's app.`,
  );
}
