import type { Operation } from '../contract/journal';
import type { JsonObject } from '../contract/json';
import { annotated, type ResourceRecord, routeOf } from '../contract/state';
import { inListForm } from '../providers/type-facts';
import type { Call } from './call';
import type { WorkingState } from './working-state';

/** A record as its failed update wanted it, if one has failed. AWS may have any part of that. */
export function asAttempted(record: ResourceRecord): ResourceRecord | undefined {
  const attempted = record.cdkwave?.attempted;
  return attempted && annotated({ ...record, properties: attempted.properties }, { stackTags: attempted.stackTags });
}

/** For a resource that Cloud Control manages: the slots that it fills, which a direct provider could fill too. */
export function slotsBehind({ access }: Call, type: string, properties: JsonObject): string[] {
  const form = inListForm(type, properties);
  return access.providers.get(form.type, 'sdk').slots?.(form.properties) ?? [];
}

/**
 * Who holds the places that policies and subscriptions occupy. Two resources of a stack can share one, for instance
 * while a bucket policy's logical id changes, and then neither may clear it.
 */
export class Slots {
  private readonly known = new WeakMap<object, Promise<string[]>>();
  private readonly queues = new Map<string, Promise<unknown>>();

  constructor(private readonly working: WorkingState) {}

  async of(call: Call, records: (ResourceRecord | undefined)[]): Promise<string[]> {
    const lists = records.map(async (record) => {
      if (!record || !call.provider.slots) return [];
      const slots =
        this.known.get(record.properties) ??
        call.existing(record, 'recorded').then(({ properties }) => call.provider.slots?.(properties) ?? []);
      this.known.set(record.properties, slots);
      return slots.catch((error: unknown) => {
        this.known.delete(record.properties);
        throw error;
      });
    });
    return (await Promise.all(lists)).flat();
  }

  /** Every record of a type that this stack has, had until now, has tried to have, or is about to have. */
  ours(type: string): ResourceRecord[] {
    const { state, owned } = this.working;
    return [
      ...state.resources.values(),
      ...state.orphans.map((orphan) => orphan.state),
      ...[...owned.pendingDeletes.values()].map(({ record }) => record),
      ...this.working.open().flatMap(({ operation }) => operation.after ?? []),
    ]
      .filter((record) => record.resourceType === type)
      .flatMap((record) => [record, asAttempted(record) ?? []].flat());
  }

  /** The other records of an operation's type that are to stay. Those in `changing` have an operation under way. */
  neighbours({ id, address, resourceType, discard }: Operation): {
    steady: ResourceRecord[];
    changing: ResourceRecord[];
  } {
    const fits = (record: ResourceRecord): boolean => record.resourceType === resourceType && routeOf(record) === 'sdk';
    const others = this.working.open().flatMap(({ operation }) => (operation.id === id ? [] : [operation]));
    const busy = new Set(
      others.filter((each) => each.discard === undefined && !each.replaces).map((each) => each.address),
    );
    if (discard === undefined) busy.add(address);
    return {
      steady: [...this.working.state.resources]
        .filter(([at, record]) => !busy.has(at) && fits(record))
        .map(([, record]) => record),
      changing: others.flatMap(({ after }) => after ?? []).filter(fits),
    };
  }

  /** Runs `work` once earlier work on any of these slots has ended. */
  exclusively<T>(slots: string[], work: () => Promise<T>): Promise<T> {
    const result = Promise.allSettled(slots.flatMap((slot) => this.queues.get(slot) ?? [])).then(work);
    for (const slot of slots) this.queues.set(slot, result);
    return result;
  }
}
