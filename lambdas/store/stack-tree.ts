import { isDeepStrictEqual } from 'node:util';
import { addressIn, enclosing, logicalIdOf, NESTED_STACK, recordName, scopeOf } from '../contract/address';
import type { StackRef } from '../contract/keys';
import {
  FORMAT,
  isFromCdkd,
  type ResourceRecord,
  routeOf,
  type StackFacts,
  stackFacts,
  type StackState,
  STATE_VERSION,
  type StateRecord,
} from '../contract/state';
import { conceal, reveal } from './masking';
import type { StateBucket, StoredRecord } from './state-bucket';

/** The state records of a top-level stack and of its nested stacks. Only the holder of its lock saves them. */
export class StackTree {
  private constructor(
    private readonly bucket: StateBucket,
    private readonly stack: StackRef,
    private readonly stored: Map<string, StoredRecord>,
  ) {}

  /** Follows nested stacks' rows. `scopes` are read too: a save that was cut short may have left one with no row. */
  static async load(bucket: StateBucket, stack: StackRef, scopes: string[] = []): Promise<StackTree> {
    const stored = new Map<string, StoredRecord>();
    const visited = new Set<string>();
    const visit = async (scope: string): Promise<void> => {
      if (visited.has(scope)) return;
      visited.add(scope);
      const found = await bucket.record({ ...stack, name: recordName(stack.name, scope) }, { hurried: true });
      if (!found) return;
      stored.set(scope, found);
      const rows = Object.entries(found.record.resources).filter(([, row]) => row.resourceType === NESTED_STACK);
      await Promise.all(rows.map(([logicalId]) => visit(addressIn(scope, logicalId))));
    };
    await Promise.all(['', ...scopes].map(visit));
    return new StackTree(bucket, stack, stored);
  }

  get exists(): boolean {
    return this.stored.has('');
  }

  /** A new copy on each call. */
  state(): StackState {
    const state: Required<StackState> = {
      resources: new Map(),
      orphans: [],
      facts: new Map(),
      withoutPolicies: new Set(),
      supersededByCdkd: [],
      missingScopes: this.missingScopes(),
    };
    for (const [scope, { record }] of [...this.stored].sort(([a], [b]) => a.localeCompare(b))) {
      state.facts.set(scope, factsOf(record));
      state.supersededByCdkd.push(...physicalIdsIn(record.supersededResources));
      for (const [logicalId, row] of Object.entries(record.resources)) {
        state.resources.set(addressIn(scope, logicalId), reveal(row));
        if (record.version < FIRST_VERSION_WITH_POLICIES && isFromCdkd(row))
          state.withoutPolicies.add(addressIn(scope, logicalId));
      }
      for (const orphan of record.orphans ?? []) {
        state.orphans.push({ ...orphan, logicalId: addressIn(scope, orphan.logicalId), state: reveal(orphan.state) });
      }
    }
    return state;
  }

  /**
   * Writes the records that differ, each on condition that it is as it was read, and deletes those of scopes that are
   * gone. Children go first, so that no record is ever out of reach. With no `state`, every record goes.
   */
  async save(state: StackState | undefined, now: number, beforeWrite: () => Promise<void>): Promise<void> {
    const records = state ? this.recordsOf(state) : new Map<string, StateRecord>();
    const scopes = [...new Set([...records.keys(), ...this.stored.keys()])];
    const depthOf = (scope: string): number => (scope === '' ? 0 : scope.split('~').length);
    for (let depth = Math.max(0, ...scopes.map(depthOf)); depth >= 0; depth--) {
      const level = scopes.filter((scope) => depthOf(scope) === depth);
      await Promise.all(level.map((scope) => this.write(scope, records.get(scope), now, beforeWrite)));
    }
  }

  /** cdkd keeps no record for a nested stack that it hands to Cloud Control. */
  private missingScopes(): string[] {
    return [...this.stored].flatMap(([scope, { record }]) =>
      Object.entries(record.resources)
        .filter(([, row]) => row.resourceType === NESTED_STACK && routeOf(row) === 'sdk')
        .map(([logicalId]) => addressIn(scope, logicalId))
        .filter((address) => !this.stored.has(address)),
    );
  }

  private async write(
    scope: string,
    record: StateRecord | undefined,
    now: number,
    beforeWrite: () => Promise<void>,
  ): Promise<void> {
    const stored = this.stored.get(scope);
    if (record && isDeepStrictEqual(JSON.parse(JSON.stringify(record)), stored?.record)) return;
    await beforeWrite();
    if (record) {
      const key = this.bucket.keys.state({ ...this.stack, name: record.stackName });
      const body = JSON.stringify({ ...record, region: this.stack.region, lastModified: now }, null, 2);
      const etag = await this.bucket.objects.put(key, body, stored?.key === key ? stored.etag : null);
      this.stored.set(scope, { key, etag, record: JSON.parse(body) as StateRecord });
      if (stored && stored.key !== key) await this.bucket.objects.delete(stored.key, stored.etag);
    } else if (stored) {
      await this.bucket.objects.delete(stored.key, stored.etag);
      this.stored.delete(scope);
    }
  }

  private recordsOf(state: StackState): Map<string, StateRecord> {
    // A nested stack that failed half way has resources before it has a row. It gets a stand-in for as long as it does.
    const standIn = (scope: string): ResourceRecord => ({
      physicalId: recordName(this.stack.name, scope),
      resourceType: NESTED_STACK,
      properties: {},
    });
    const resources = new Map(
      [...state.resources].filter(
        ([address, row]) => !this.stored.has(address) || !isDeepStrictEqual(row, standIn(address)),
      ),
    );
    for (const scope of [...resources.keys()].flatMap(enclosing))
      if (!resources.has(scope)) resources.set(scope, standIn(scope));
    const nested = [...resources].filter(([, row]) => row.resourceType === NESTED_STACK).map(([address]) => address);
    // An empty record in the place of a missing one would hide that it is missing.
    const inUse = new Set([...state.facts.keys(), ...[...resources.keys()].map(scopeOf)]);
    const missing = this.missingScopes().filter((scope) => !inUse.has(scope));
    const kept = nested.filter((scope) => !missing.includes(scope));
    const records = new Map(['', ...kept].map((scope) => [scope, this.emptyRecord(scope, state.facts.get(scope))]));
    for (const [address, row] of resources) {
      const record = records.get(scopeOf(address));
      if (record) record.resources[logicalIdOf(address)] = conceal(row);
    }
    for (const orphan of state.orphans) {
      // The orphans of a nested stack that is gone move to the top, under their addresses.
      const home = records.get(scopeOf(orphan.logicalId));
      const record = home ?? records.get('');
      const logicalId = home ? logicalIdOf(orphan.logicalId) : orphan.logicalId;
      if (record) (record.orphans ??= []).push({ ...orphan, logicalId, state: conceal(orphan.state) });
    }
    return records;
  }

  private emptyRecord(scope: string, facts: StackFacts = NO_FACTS): StateRecord {
    const { name, region } = this.stack;
    const parent = {
      parentStack: recordName(name, scopeOf(scope)),
      parentLogicalId: logicalIdOf(scope),
      parentRegion: region,
    };
    const fresh = {
      version: STATE_VERSION,
      stackName: recordName(name, scope),
      region,
      ...(scope === '' ? {} : parent),
    };
    return { ...(this.stored.get(scope)?.record ?? fresh), resources: {}, orphans: undefined, ...conceal(facts) };
  }
}

const FIRST_VERSION_WITH_POLICIES = 5;

function physicalIdsIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return 'physicalId' in value && typeof value.physicalId === 'string'
    ? [value.physicalId]
    : Object.values(value).flatMap(physicalIdsIn);
}

const NO_FACTS: StackFacts = { outputs: {}, exportNames: [], cdkwave: { format: FORMAT } };

/** A record's outputs and the like, with each sealed value as its reference. */
export function factsOf(record: StateRecord): StackFacts {
  return reveal(stackFacts.parse(record));
}
