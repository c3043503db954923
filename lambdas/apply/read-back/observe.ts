import { isObject, type JsonObject, mapStrings, own, stringsIn, valueAt } from '../../contract/json';
import { differences, withValue } from '../../contract/likeness';
import { MASK, type Sealer } from '../../contract/sealing';
import { physicalIdOf, type ResourceRecord } from '../../contract/state';
import { OPERATION_TAG } from '../../providers/provider';
import { tagsIn } from '../../providers/shared/tags';
import { holdsSecret, maskByPosition } from '../../secrets/live-values';
import type { Vault } from '../../store/vault';
import { holdsSealed, isSealed } from '../../template/reference-syntax';
import { opened } from '../../template/secret-text';
import { type Call, hasFailedUpdate } from '../call';

/** What AWS has for a record, with nothing secret left in it. Undefined when it is gone. */
export async function observe(
  call: Call,
  record: ResourceRecord,
  declared: JsonObject,
  /** `isRestored`: the record is older than the resource's last deploy, whose secrets it may not name. */
  { justMade, isRestored }: { justMade: boolean; isRestored: boolean },
  /** Leaves out what is not this resource's business. It sees the values unmasked, and must keep none of them. */
  narrow: (properties: JsonObject) => Promise<JsonObject> = async (properties) => properties,
): Promise<{ properties: JsonObject; birthmark?: string } | undefined> {
  const live = await call.provider.read(call.context, { ...(await call.existing(record, 'recorded')), justMade });
  if (!live) return undefined;
  const seen = comparable(call, await narrow(live.properties));
  const resolved = await call.resolve(declared, 'recorded');
  const foundAll = call.learnFrom(seen, declared, resolved);
  const earlier =
    record.cdkwave?.observed && isObject(record.observedProperties) ? record.observedProperties : undefined;
  const filledIn = earlier ? filledPlaceholders(earlier, declared) : [];
  // A baseline with no trace of a secret shows that AWS gives none back, as with a database's password.
  const neverRepeats = earlier && !holdsSecret(earlier) && !stringsIn(earlier).includes(MASK) && filledIn.length === 0;
  const { properties: tried = {}, stackTags } = record.cdkwave?.attempted ?? {};
  const attempted = comparable(call, tried, stackTags);
  const placed = maskByPosition(seen, declared, resolved) as JsonObject;
  const properties = await call.withoutSecrets(await sealAttempted(placed, declared, attempted, call.access.vault), {
    physicalId: physicalIdOf(record) ?? '',
    declared,
    holdsUnknown: (!foundAll && !justMade && !neverRepeats) || hasFailedUpdate(record) || isRestored,
    earlier,
    open: [...stringsIn(earlier).filter((text) => !filledIn.includes(text)), ...stringsIn(attempted)],
  });
  return { properties: sealedAsIn(earlier, properties, call.access.vault), birthmark: live.birthmark };
}

/** Seals what stands where a failed update had a secret, however short it is, unless the record has it in the open. */
async function sealAttempted(
  live: JsonObject,
  declared: JsonObject,
  attempted: JsonObject,
  vault: Vault,
): Promise<JsonObject> {
  const places = differences(declared, attempted, false).filter(({ after }) => holdsSecret(after));
  if (places.length === 0) return live;
  await vault.prepare();
  const open = new Set([MASK, ...stringsIn([declared, attempted])]);
  return places.reduce((all, { path }) => {
    const value = valueAt(all, path);
    if (value === undefined) return all;
    return withValue(
      all,
      path,
      mapStrings(value, (text) => (open.has(text) ? text : vault.seal(text))),
    );
  }, live);
}

/** The texts that stand where `declared` has a `${placeholder}`. An earlier release may have let a secret into them. */
function filledPlaceholders(baseline: JsonObject, declared: JsonObject): string[] {
  return differences(declared, baseline, true)
    .filter(({ before }) => stringsIn(before).some((text) => text.includes('${')))
    .flatMap(({ after }) => stringsIn(after));
}

/** Sealing a text twice gives two results, which would read as drift. So what the baseline has sealed is used again. */
function sealedAsIn(baseline: JsonObject | undefined, properties: JsonObject, sealer: Sealer): JsonObject {
  const seals = new Map(
    stringsIn(baseline)
      .filter(holdsSealed)
      .map((text) => [opened(text, sealer), text]),
  );
  const open = new Set(stringsIn(baseline));
  return mapStrings(properties, (text) =>
    open.has(text) ? text : (seals.get(isSealed(text) ? sealer.open(text) : text) ?? text),
  );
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
