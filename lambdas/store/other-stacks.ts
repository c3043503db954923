import { topLevelOf } from '../contract/address';
import type { StackRef } from '../contract/keys';
import { inParallel } from '../contract/parallel';
import type { ResourceRecord } from '../contract/state';
import type { StateBucket } from './state-bucket';

/** A resource in the state of another top-level stack. */
export interface Held {
  stack: StackRef;
  record: ResourceRecord;
}

/** The resources in every other stack's records, in all regions. Throws if one of those cannot be read. */
export async function resourcesOfOthers(bucket: StateBucket, own: StackRef): Promise<Held[]> {
  const others = (await bucket.stacks()).filter(
    ({ name, region }) => region !== own.region || topLevelOf(name) !== own.name,
  );
  const held = await inParallel(others, async ({ name, region }) => {
    const resources = (await bucket.record({ name, region }))?.record.resources ?? {};
    return Object.values(resources).map((record) => ({ stack: { name: topLevelOf(name), region }, record }));
  });
  return held.flat();
}
