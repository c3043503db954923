import type { ResourceChange } from '../contract/changes';
import { own, sameValue } from '../contract/json';
import type { ResourceRecord } from '../contract/state';
import { seriesPropertyOf } from '../providers/catalog';

/** Whether a resource goes only because the same plan makes its successor, as a new version of the same function is. */
export function isSuperseded(
  change: ResourceChange,
  record: ResourceRecord | undefined,
  all: ResourceChange[],
): boolean {
  const series = seriesPropertyOf(change.resourceType);
  if (series === undefined || change.impact === undefined || record?.resourceType !== change.resourceType) return false;
  if (change.action === 'update') return change.properties.every(({ name }) => name !== series);
  const whose = own(record.properties, series);
  const isSuccessor = ({ action, resourceType, properties, decidedLater }: ResourceChange): boolean =>
    action === 'create' &&
    !decidedLater &&
    resourceType === change.resourceType &&
    properties.some(({ name, after }) => name === series && sameValue(after, whose));
  return all.some(isSuccessor);
}
