import { NESTED_STACK } from '../../contract/address';
import type { DriftFinding } from '../../contract/drift';
import { isObject, type JsonObject, own, stringsIn, valueAt } from '../../contract/json';
import { alike, covers, type Difference, differences, withValue } from '../../contract/likeness';
import { MASK, masked } from '../../contract/sealing';
import { isFromCdkd, labelsOf, physicalIdOf, type ResourceRecord } from '../../contract/state';
import { unusableId } from '../../plan/attributes';
import { isCodeHash, isHashOfDeclared, withNextHash, withoutUnknownHash } from '../../providers/lambda/code-hash';
import { isCustomResource } from '../../providers/registry';
import { attachmentListsOf } from '../../providers/shared/iam-attachments';
import type { Call } from '../call';
import type { WaveContext } from '../context';
import { hasSoundId } from '../identity';
import { attachmentDifferences, withoutNewStrays, withoutOthersAttachments } from './attachments';
import { comparable, observe } from './observe';
import { wasRestored } from './restored';

/** One resource as AWS has it, beside its record. Nothing in it is secret. */
export interface ReadBack {
  finding: DriftFinding;
  /** Present when it was read. Its tags are a map. */
  live?: JsonObject;
  birthmark?: string;
  differences: Difference[];
}

/** `plan` is absent in a drift report, and has no `runId` in the dry run of an import. */
type CheckContext = Pick<WaveContext, 'services' | 'working' | 'ownership'> & {
  plan?: { stackId: string; runId?: string };
};

/** What AWS has, and how that differs from the record. */
type Sighting = { properties: JsonObject; birthmark?: string } & ReturnType<typeof compare>;

/** A nested stack's row stands for nothing in AWS but the resources inside it. */
export function canDrift({ resourceType }: ResourceRecord): boolean {
  return resourceType !== NESTED_STACK;
}

/** What was observed when the resource was last deployed. cdkd observes in other shapes, so its baselines are not used. */
export function baselineOf({ observedProperties, cdkwave }: ResourceRecord): JsonObject | undefined {
  return cdkwave?.observed && isObject(observedProperties) ? observedProperties : undefined;
}

/** Reads one resource and compares it with its baseline, or if it has none, with its declared properties. Never throws. */
export async function checkDrift(
  call: Call,
  context: CheckContext,
  address: string,
  record: ResourceRecord,
  justMade = false,
): Promise<ReadBack> {
  const { stack, state } = context.working;
  const { resourceType, cdkwave } = record;
  const readBack = (status: DriftFinding['status'], more: Partial<DriftFinding> = {}): ReadBack => ({
    differences: [],
    finding: {
      ...labelsOf(stack.name, address, record),
      physicalId: physicalIdOf(record),
      status,
      differences: [],
      notCompared: [],
      ...more,
    },
  });
  if (isCustomResource(resourceType)) return readBack('unsupported', { reason: 'a custom resource cannot be read' });
  if (cdkwave?.pretended)
    return readBack('unsupported', { reason: 'an earlier release recorded it without making it' });
  try {
    if (!(await hasSoundId(call, stack, record))) throw unusableId(address);
    // What is being imported has no history, and the resources that attach things to it are not in state yet.
    const isNew = justMade || !state.resources.has(address);
    const objection =
      isNew || wasJustChanged(context, address) ? undefined : await context.ownership.objection(call, address, record);
    if (objection) return readBack(objection.slots ? 'unreadable' : 'deleted', { reason: objection.reason });

    const declared = comparable(call, record.properties, cdkwave?.stackTags);
    const look = async (isRestored: boolean): Promise<Sighting | undefined> => {
      const seen = await observe(call, record, declared, { justMade, isRestored }, async (all) =>
        isNew ? withoutNewStrays(all, record) : withoutOthersAttachments(all, record, context),
      );
      return seen && { ...seen, ...compare(seen.properties, declared, record) };
    };
    let seen = await look(false);
    // Asking costs two reads of the bucket, and matters only if there is something to show.
    const differs = seen && !isNew && seen.found.length > 0;
    if (differs && (await wasRestored(context.services.state, context.working))) seen = await look(true);
    if (!seen) return readBack('deleted');
    const { properties: live, found, notCompared } = seen;
    const shown = found.map(({ path, before, after }) => ({
      name: path.join('.'),
      before: before && masked(before),
      after: after && masked(after),
    }));
    const origin = found.length > 0 && isFromCdkd(record) && { fromCdkd: true };
    return {
      ...readBack(found.length > 0 ? 'drifted' : 'clean', { differences: shown, notCompared, ...origin }),
      live,
      birthmark: seen.birthmark,
      differences: found,
    };
  } catch (error) {
    return readBack('unreadable', { reason: call.failure(error).message });
  }
}

/** Whether this run has changed the resource, and so has already checked that it is the stack's own. */
function wasJustChanged({ working, plan }: CheckContext, address: string): boolean {
  return [...working.operations.values()].some(
    ({ operation, status }) => status === 'done' && operation.runId === plan?.runId && operation.address === address,
  );
}

function compare(
  seen: JsonObject,
  wanted: JsonObject,
  record: ResourceRecord,
): { found: Difference[]; notCompared: string[] } {
  const observed = baselineOf(record);
  const lists = attachmentListsOf(record.resourceType);
  const butLists = (properties: JsonObject): JsonObject =>
    lists.reduce((all, list) => withValue(all, [list], undefined), properties);
  const [live, declared, baseline] = [
    butLists(withoutUnknownHash(seen, observed)),
    butLists(wanted),
    observed && butLists(observed),
  ];

  const notCompared = Object.keys(declared).filter(
    (key) => !alike(declared[key], undefined) && own(live, key) === undefined && own(baseline, key) === undefined,
  );
  // A baseline may have been read before a change had spread, so a value that is as declared is never drift.
  const isAsDeclared = ({ path, after }: Difference): boolean =>
    isCodeHash({ path })
      ? isHashOfDeclared(after, record)
      : valueAt(declared, path) !== undefined && alike(after, valueAt(declared, path));
  const found = baseline
    ? differences(baseline, live, false).filter((each) => !isAsDeclared(each))
    : differences(declared, live, true).filter(({ path: [key = ''] }) => !notCompared.includes(key));
  // Two values that are both hidden look alike, whatever they are.
  const isHidden = (from: JsonObject | undefined, key: string): boolean => stringsIn(own(from, key)).includes(MASK);
  const hidden = Object.keys(live).filter((key) => isHidden(live, key) && isHidden(baseline, key));
  return {
    found: [...found, ...attachmentDifferences(seen, record, observed)],
    notCompared: [...notCompared, ...hidden],
  };
}

/** The baseline after a deploy. What the deploy did not touch keeps its old one, so that drift there is not adopted. */
export function nextBaseline(
  live: JsonObject,
  record: ResourceRecord,
  before: ResourceRecord | undefined,
  tagProperty: string | undefined,
): JsonObject {
  const baseline = before && baselineOf(before);
  const untouched = Object.entries(baseline ?? {}).filter(([key]) => {
    const declared = own(record.properties, key);
    return (
      key !== tagProperty &&
      declared !== undefined &&
      alike(declared, own(before?.properties, key)) &&
      !covers(own(live, key), declared)
    );
  });
  const next = { ...withoutNewStrays(live, record, baseline), ...Object.fromEntries(untouched) };
  return withNextHash(next, live, record, before && { record: before, baseline });
}
