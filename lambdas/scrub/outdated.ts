import { isObject, type JsonObject, type JsonPath, mapStrings, sameValue } from '../contract/json';
import type { Sealer } from '../contract/sealing';
import type { ResourceRecord } from '../contract/state';
import { specOf } from '../providers/spec';
import { reveal } from '../store/masking';
import { sealLiterals } from '../template/secret-text';
import type { Walk } from './walk';

/**
 * A record held an earlier value of a secret where the app has its reference. Without the template that was deployed,
 * that looks the same whether the secret was rotated or the reference was edited, say from `AWSPREVIOUS` to
 * `AWSCURRENT`. So the record keeps the old value, sealed, as what AWS may still have, and the next deploy sends today's.
 */
export function markOutdated(walk: Walk, row: JsonObject, sealer: Sealer): void {
  const record = reveal(row as ResourceRecord);
  const createOnly = specOf(record.resourceType)?.createOnly ?? [];
  const isFixed = ([, ...path]: JsonPath): boolean =>
    createOnly.some((each) => each.every((key, index) => key === '*' || key === path[index]));
  for (const { at } of walk.outdated.filter((each) => isFixed(each.at))) {
    const detail = 'It cannot change in place, so AWS keeps that earlier value until the resource is replaced.';
    walk.note({ at, kind: 'earlier-version', repairable: true, detail });
  }
  const outdated = walk.outdated.filter(({ at }) => !isFixed(at));
  if (outdated.length === 0 || record.cdkwave?.attempted) return;

  const properties = mapStrings(record.properties, (text, path) => {
    const was = outdated.find(({ at }) => sameValue(at, ['properties', ...path]))?.text;
    const kept = was === undefined ? text : (sealLiterals(was, sealer) as string);
    return walk.conceal(kept, ['cdkwave', 'attempted', 'properties', ...path]);
  });
  const stackTags = record.cdkwave?.stackTags;
  row.cdkwave = {
    ...(isObject(row.cdkwave) && row.cdkwave),
    attempted: { properties, ...(stackTags && { stackTags }) },
  };
}
