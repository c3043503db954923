import type { Call } from '../apply/call';
import type { WaveContext } from '../apply/context';
import { logicalIdOf, NESTED_STACK, recordName, scopeOf } from '../contract/address';
import type { DriftFinding } from '../contract/drift';
import { isObject, type JsonObject, own, stringsIn, valueAt } from '../contract/json';
import { masked } from '../contract/sealing';
import { physicalIdOf, type ResourceRecord } from '../contract/state';
import { usableId } from '../plan/attributes';
import { isCustomResource } from '../providers/registry';
import { alike, covers, type Difference, differences } from './likeness';
import { comparable, observe } from './observe';

/** One resource as AWS has it, beside its record. Nothing in it is secret. */
export interface Sighting {
  finding: DriftFinding;
  /** Present when it was read. Its tags are a map. */
  live?: JsonObject;
  birthmark?: string;
  differences: Difference[];
}

/** A nested stack's row stands for nothing in AWS but the resources inside it. */
export function isSurveyed({ resourceType }: ResourceRecord): boolean {
  return resourceType !== NESTED_STACK;
}

/** What was observed when the resource was last deployed. cdkd observes in other shapes, so its baselines are not used. */
export function baselineOf({ observedProperties, cdkwave }: ResourceRecord): JsonObject | undefined {
  return cdkwave?.observed && isObject(observedProperties) ? observedProperties : undefined;
}

/** Reads one resource and compares it with its baseline, or if it has none, with its declared properties. Never throws. */
export async function survey(
  call: Call,
  context: Pick<WaveContext, 'ledger' | 'ownership'>,
  address: string,
  record: ResourceRecord,
  justMade = false,
): Promise<Sighting> {
  const { stack, state } = context.ledger;
  const { resourceType, cdkwave } = record;
  const sighting = (status: DriftFinding['status'], more: Partial<DriftFinding> = {}): Sighting => ({
    differences: [],
    finding: {
      stack: recordName(stack.name, scopeOf(address)),
      logicalId: logicalIdOf(address),
      path: cdkwave?.path ?? logicalIdOf(address),
      resourceType,
      physicalId: physicalIdOf(record),
      status,
      differences: [],
      notCompared: [],
      ...more,
    },
  });
  if (isCustomResource(resourceType)) return sighting('unsupported', { reason: 'a custom resource cannot be read' });
  if (cdkwave?.pretended) return sighting('unsupported', { reason: 'the emulator only pretended to make it' });
  try {
    usableId(address, record);
    const declared = comparable(call, record.properties, cdkwave?.stackTags);
    const seen = await observe(call, record, declared, justMade);
    if (!seen) return sighting('deleted');
    const live = withoutAttachments(seen.properties, record, state.resources.values());

    const baseline = baselineOf(record);
    const notCompared = Object.keys(declared).filter(
      (key) => !alike(declared[key], undefined) && own(live, key) === undefined && own(baseline, key) === undefined,
    );
    // A baseline may have been read before a change had spread, so a value that is as declared is never drift.
    const isAsDeclared = ({ path, after }: Difference): boolean =>
      valueAt(declared, path) !== undefined && alike(after, valueAt(declared, path));
    const found = baseline
      ? differences(baseline, live, false).filter((each) => !isAsDeclared(each))
      : differences(declared, live, true).filter(({ path: [key = ''] }) => !notCompared.includes(key));
    const shown = found.map(({ path, before, after }) => ({
      name: path.join('.'),
      before: before && masked(before),
      after: after && masked(after),
    }));
    return {
      ...sighting(found.length > 0 ? 'drifted' : 'clean', { differences: shown, notCompared }),
      live,
      birthmark: seen.birthmark,
      differences: found,
    };
  } catch (error) {
    return sighting('unreadable', { reason: call.failure(error).message });
  }
}

/** The baseline after a deploy. What the deploy did not touch keeps its old one, so that drift there is not adopted. */
export function nextBaseline(
  live: JsonObject,
  record: ResourceRecord,
  before: ResourceRecord | undefined,
  tagProperty: string | undefined,
): JsonObject {
  const untouched = Object.entries((before && baselineOf(before)) ?? {}).filter(([key]) => {
    const declared = own(record.properties, key);
    return (
      key !== tagProperty &&
      declared !== undefined &&
      alike(declared, own(before?.properties, key)) &&
      !covers(own(live, key), declared)
    );
  });
  return { ...live, ...Object.fromEntries(untouched) };
}

/** A role or user also lists the managed policies that name it, which are those resources' business. */
export function withoutAttachments(
  live: JsonObject,
  record: ResourceRecord,
  others: Iterable<ResourceRecord>,
): JsonObject {
  if (!Array.isArray(live.ManagedPolicyArns)) return live;
  const declared = stringsIn(record.properties.ManagedPolicyArns);
  const attached = [...others]
    .filter(({ properties: { Roles = [], Users = [] } }) =>
      stringsIn([Roles, Users]).includes(physicalIdOf(record) ?? ''),
    )
    .map(physicalIdOf);
  return {
    ...live,
    ManagedPolicyArns: stringsIn(live.ManagedPolicyArns).filter(
      (arn) => declared.includes(arn) || !attached.includes(arn),
    ),
  };
}
