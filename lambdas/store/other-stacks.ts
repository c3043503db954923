import { topLevelOf } from '../contract/address';
import type { StackRef } from '../contract/keys';
import { inParallel } from '../contract/parallel';
import type { ResourceRecord } from '../contract/state';
import type { StateBucket } from './state-bucket';

/** The resources in the records of a region's other stacks. Throws if one of those cannot be read. */
export async function resourcesOfOthers(bucket: StateBucket, { name, region }: StackRef): Promise<ResourceRecord[]> {
  const others = (await bucket.stacks()).filter((other) => other.region === region && topLevelOf(other.name) !== name);
  const records = await inParallel(others, (other) => bucket.record(other));
  return records.flatMap((found) => Object.values(found?.record.resources ?? {}));
}
