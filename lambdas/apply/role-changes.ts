import { addressIn, scopeOf } from '../contract/address';
import type { RunEvent } from '../contract/events';
import { stringsIn } from '../contract/json';
import { physicalIdOf, type ResourceRecord } from '../contract/state';
import { entitiesOf, isIamType, leadsToRole, onlyRelabels, servedBy } from '../providers/iam-facts';
import type { Tracked, WorkingState } from './working-state';

/** A change to a role, its policies or a profile, which services take some seconds to notice. */
export interface RoleChange {
  at: number;
  /** The construct path of the resource that changed. */
  path: string;
}

/** A change, with the lower-case names of the IAM entities that it affects. */
type NamedChange = RoleChange & { names: string[] };

/** The events of the stacks that this run deployed before this one. There are none if all are older than `since`. */
export type EarlierEvents = (since: number) => Promise<RunEvent[]>;

const ARNS = /arn:[^\s"',\\]+/g;

/** Tells from the journal whether a resource depends on a role that this run has just changed. */
export class RoleChanges {
  constructor(
    private readonly working: WorkingState,
    private readonly earlierEvents: EarlierEvents,
  ) {}

  /** The last change after `since` to any role that the record leads to, however indirectly. */
  async latest(address: string, record: ResourceRecord, since: number): Promise<RoleChange | undefined> {
    const isRecent = ({ at }: RoleChange): boolean => at > since;
    const others = [...this.working.operations.values()].filter(({ operation }) => operation.address !== address);
    const ours = others.flatMap((tracked) => this.changeBy(tracked) ?? []).filter(isRecent);
    const theirs = (await this.earlierEvents(since)).flatMap((event) => changeIn(event) ?? []).filter(isRecent);
    if (ours.length + theirs.length === 0) return undefined;

    const { words, leavesStack } = this.reachOf(address, record);
    const isNamed = ({ names }: NamedChange): boolean => names.some((name) => words.has(name));
    // Another stack's function does not show which role it has, so any change there may be to that one.
    const changes = [...ours.filter(isNamed), ...theirs.filter((change) => leavesStack || isNamed(change))];
    return changes.sort((a, b) => b.at - a.at)[0];
  }

  private changeBy({ operation, status, startedAt, doneAt = startedAt }: Tracked): NamedChange | undefined {
    const { kind, resourceType, address, path, before, after } = operation;
    if (!isIamType(resourceType) || status === 'failed') return undefined;
    if (kind !== 'create' && kind !== 'adopt' && kind !== 'update') return undefined;
    if (kind === 'update' && onlyRelabels(before, after)) return undefined;
    // Only the record that a create has led to has its id.
    const records = [before, after, this.working.state.resources.get(address)];
    const names = records.flatMap((record) => (record ? entitiesOf(record) : []));
    return { at: doneAt, path, names: names.map((name) => name.toLowerCase()) };
  }

  /**
   * Every name and ARN in a record, and in the records that it refers to or depends on, and so on. Between nested stacks
   * no dependency is recorded, so a reference is also known by its value.
   */
  private reachOf(address: string, record: ResourceRecord): { words: Set<string>; leavesStack: boolean } {
    const { resources } = this.working.state;
    const byId = new Map<string, string[]>();
    for (const [at, each] of resources) for (const id of idsOf(each)) byId.set(id, [...(byId.get(id) ?? []), at]);

    const words = new Set<string>();
    let leavesStack = false;
    const reached = new Map([[address, record]]);
    for (const [at, { properties, dependencies = [], physicalId }] of reached) {
      const texts = stringsIn(properties);
      const found = [...texts, ...(typeof physicalId === 'string' && at !== address ? [physicalId] : [])].flatMap(
        wordsIn,
      );
      for (const word of found) words.add(word);
      leavesStack ||= texts
        .flatMap((text) => text.match(ARNS) ?? [])
        .some((arn) => leadsToRole(arn) && !wordsIn(arn).some((word) => byId.has(word)));
      const next = [
        ...dependencies.map((logicalId) => addressIn(scopeOf(at), logicalId)),
        ...found.flatMap((word) => byId.get(word) ?? []),
      ];
      for (const other of next) {
        const its = resources.get(other);
        if (its && !reached.has(other)) reached.set(other, its);
      }
    }
    return { words, leavesStack };
  }
}

/** The values by which other records can refer to this one. */
function idsOf(record: ResourceRecord): string[] {
  const ids = [physicalIdOf(record), record.cdkwave?.ref, record.attributes?.Arn, servedBy(record)];
  return [...new Set(ids.flatMap((id) => (typeof id === 'string' ? [id.toLowerCase()] : [])))];
}

/** A text, the ARNs in it, and the parts of those that may be names. IAM ignores case. */
function wordsIn(text: string): string[] {
  const lower = text.toLowerCase();
  const arns = lower.match(ARNS) ?? [];
  return [lower, ...arns, ...arns.flatMap((arn) => arn.split(/[:/]/).slice(5))];
}

function changeIn({
  eventType,
  operation,
  resourceType = '',
  physicalId,
  path,
  timestamp,
}: RunEvent): NamedChange | undefined {
  if (eventType !== 'RESOURCE_SUCCEEDED' || operation === 'DELETE' || !isIamType(resourceType)) return undefined;
  return { at: Date.parse(timestamp), path: path ?? resourceType, names: physicalId ? [physicalId.toLowerCase()] : [] };
}
