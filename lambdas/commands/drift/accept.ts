import type { Call } from '../../apply/call';
import type { ReadBack } from '../../apply/read-back/check';
import type { Intent } from '../../apply/task';
import { isObject, type Json, type JsonObject, own, stringsIn, valueAt } from '../../contract/json';
import { type Difference, withValue } from '../../contract/likeness';
import { MASK } from '../../contract/sealing';
import { annotated, type ResourceRecord } from '../../contract/state';
import { isCodeHash } from '../../providers/lambda/code-hash';
import type { Tags } from '../../providers/provider';
import { tagsIn } from '../../providers/shared/tags';
import { holdsSecret } from '../../secrets/live-values';

/** State takes AWS's values, so the next deploy applies the template's again. A place that holds a secret is left. */
export function accepting(call: Call, record: ResourceRecord, { live, differences }: ReadBack): Intent {
  if (!live) return { kind: 'record', before: record };
  const observedProperties = differences
    .filter(isSecret)
    .reduce((all, { path, before }) => withValue(all, path, before), live);
  const accepted = differences.filter((each) => !isSecret(each));
  const declared = accepted.filter(({ path }) => valueAt(record.properties, path.slice(0, 1)) !== undefined);
  const tags = call.provider.tagProperty;
  const retagged = tags === undefined ? record : withLiveTags(record, tags, live, accepted);
  const { stackTags } = retagged.cdkwave ?? {};
  const properties = declared
    .filter((each) => each.path[0] !== tags && !isCodeHash(each))
    .reduce((all, { path, after }) => withValue(all, path, after), retagged.properties);
  // The hash of other code is no property. Like a failed update, it makes the next deploy send the template's code.
  const code = declared.find(isCodeHash);
  const attempted = code
    ? { properties: withValue(properties, code.path, code.after), stackTags }
    : record.cdkwave?.attempted;
  return {
    kind: 'record',
    before: record,
    after: annotated({ ...retagged, properties, observedProperties }, { observed: true, attempted }),
  };
}

function isSecret({ before, after }: Difference): boolean {
  return holdsSecret(before) && stringsIn(after).includes(MASK);
}

/**
 * The record with those of its own tags, and of its stack's, that have drifted as AWS has them. A tag that someone has
 * added goes only into the baseline, because a deploy leaves such tags alone.
 */
function withLiveTags(
  record: ResourceRecord,
  property: string,
  live: JsonObject,
  accepted: Difference[],
): ResourceRecord {
  const drifted = accepted.filter(({ path }) => path[0] === property).map(({ path }) => path[1]);
  if (drifted.length === 0) return record;
  const held = tagsIn(own(live, property));
  /** None if the tag has been removed. */
  const valuesOf = <T extends Json>(key: string, recorded: T): (T | string)[] => {
    const hasDrifted = drifted.some((each) => each === undefined || each === key);
    return hasDrifted ? [own(held, key) ?? []].flat() : [recorded];
  };
  const asMap = <T extends Json>(tags: Record<string, T>): Record<string, T | string> =>
    Object.fromEntries(Object.entries(tags).flatMap(([key, value]) => valuesOf(key, value).map((each) => [key, each])));
  const asList = (tags: JsonObject[]): JsonObject[] =>
    tags.flatMap((tag) => valuesOf(tag.Key as string, tag.Value ?? '').map((Value) => ({ ...tag, Value })));

  const declared = own(record.properties, property);
  const next = Array.isArray(declared)
    ? asList(declared.filter(isObject))
    : isObject(declared)
      ? asMap(declared)
      : declared;
  const stackTags: Tags | undefined = record.cdkwave?.stackTags && asMap(record.cdkwave.stackTags);
  return annotated({ ...record, properties: withValue(record.properties, [property], next) }, { stackTags });
}
