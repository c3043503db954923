import type { Call } from '../apply/call';
import { type JsonObject, own } from '../contract/json';
import { physicalIdOf, type ResourceRecord } from '../contract/state';
import { tagsIn } from '../providers/mechanics';
import { OPERATION_TAG } from '../providers/provider';
import { maskByPosition } from './masking';

/** What AWS has for a record, with nothing secret left in it. Undefined when it is gone. */
export async function observe(
  call: Call,
  record: ResourceRecord,
  declared: JsonObject,
  justMade: boolean,
): Promise<{ properties: JsonObject; birthmark?: string } | undefined> {
  const live = await call.provider.read(call.context, { ...(await call.existing(record, 'recorded')), justMade });
  if (!live) return undefined;
  const positioned = maskByPosition(
    comparable(call, live.properties),
    declared,
    await call.resolve(declared, 'recorded'),
  );
  const properties = await call.withoutSecrets(positioned as JsonObject, physicalIdOf(record) ?? '');
  return { properties, birthmark: live.birthmark };
}

/** Properties with their tags as one map, less those that AWS and the engine put there. */
export function comparable(
  { provider: { tagProperty } }: Call,
  properties: JsonObject,
  stackTags: JsonObject = {},
): JsonObject {
  if (tagProperty === undefined) return properties;
  const tags = Object.entries({ ...stackTags, ...tagsIn(own(properties, tagProperty)) });
  return {
    ...properties,
    [tagProperty]: Object.fromEntries(tags.filter(([key]) => key !== OPERATION_TAG && !key.startsWith('aws:'))),
  };
}
