import { type JsonObject, own } from '../../contract/json';
import { alike, type Difference, withValue } from '../../contract/likeness';
import type { ResourceRecord } from '../../contract/state';
import { attachedBy, attachmentListsOf, itemsBesides, itemsOf } from '../../providers/shared/iam-attachments';
import type { WaveContext } from '../context';

// The policies and groups of a role, user or group. Each is declared by the holder itself, belongs to another resource
// of any stack, or is a stray. A stray is drift until a baseline has it.

/** What AWS has, less what other resources attach. Other stacks are read only if this one cannot account for it all. */
export async function withoutOthersAttachments(
  live: JsonObject,
  record: ResourceRecord,
  { working, ownership }: Pick<WaveContext, 'working' | 'ownership'>,
): Promise<JsonObject> {
  const lists = attachmentListsOf(record.resourceType);
  const hasStrays = (properties: JsonObject): boolean =>
    lists.some((list) => itemsBesides(itemsOf(properties, list), itemsOf(record.properties, list)).length > 0);
  if (!hasStrays(live)) return live;
  const narrowed = withoutAttachments(live, record, [
    ...working.state.resources.values(),
    ...working.state.orphans.map(({ state }) => state),
    ...[...working.owned.pendingDeletes.values()].map((pendingDelete) => pendingDelete.record),
  ]);
  if (!hasStrays(narrowed)) return narrowed;
  const others = (await ownership.heldByOthers()).map((held) => held.record);
  return withoutAttachments(narrowed, record, others);
}

/** What AWS has, less what these resources attach and the holder does not declare too. */
export function withoutAttachments(live: JsonObject, record: ResourceRecord, others: ResourceRecord[]): JsonObject {
  return attachmentListsOf(record.resourceType).reduce((all, list) => {
    const attached = others.flatMap((other) => attachedBy(other, record, list));
    const theirs = itemsBesides(attached, itemsOf(record.properties, list));
    return theirs.length === 0 ? all : withValue(all, [list], itemsBesides(itemsOf(all, list), theirs));
  }, live);
}

/** What AWS has, less the strays that this baseline does not have. */
export function withoutNewStrays(live: JsonObject, record: ResourceRecord, baseline?: JsonObject): JsonObject {
  return attachmentListsOf(record.resourceType).reduce((all, list) => {
    const items = itemsOf(all, list);
    const added = itemsBesides(items, itemsOf(record.properties, list)).filter(
      (stray) => !itemsOf(baseline, list).some((known) => alike(known, stray)),
    );
    return added.length === 0 ? all : withValue(all, [list], itemsBesides(items, added));
  }, live);
}

/**
 * A stray that has gone is no drift: an earlier baseline may hold what another stack had attached. `before` has no
 * strays at all, because a revert removes the accepted ones too, and its question must show that.
 */
export function attachmentDifferences(
  live: JsonObject,
  record: ResourceRecord,
  baseline: JsonObject | undefined,
): Difference[] {
  const accepted = withoutNewStrays(live, record, baseline);
  const [seen, observed] = [live, baseline ?? record.properties].map((each) => withoutNewStrays(each, record));
  return attachmentListsOf(record.resourceType).flatMap((list) => {
    const before = own(record.properties, list);
    const isAsExpected = [before, own(observed, list)].some((expected) => alike(own(seen, list), expected));
    return isAsExpected && alike(own(accepted, list), own(live, list))
      ? []
      : [{ path: [list], before, after: own(live, list) }];
  });
}
