import { type Json, type JsonObject, own, sameValue, valueAt } from '../../contract/json';
import { alike, type Difference, withValue } from '../../contract/likeness';
import type { ResourceRecord } from '../../contract/state';
import { inlineCodeHash } from './inline-code';

// AWS does not give a function's code back, only its hash. No template has that, so it is compared with the baseline's.

const HASH = ['Code', 'CodeSha256'];

export function isCodeHash({ path }: Pick<Difference, 'path'>): boolean {
  return sameValue(path, HASH);
}

/** What AWS has, less a hash that there is nothing to compare with. */
export function withoutUnknownHash(live: JsonObject, baseline: JsonObject | undefined): JsonObject {
  if (valueAt(live, HASH) === undefined || valueAt(baseline, HASH) !== undefined) return live;
  const rest = withValue(live, HASH, undefined);
  return alike(rest.Code, undefined) ? withValue(rest, ['Code'], undefined) : rest;
}

/** Whether this is the hash of the recorded inline code. Another tool's archive of the same code has another. */
export function isHashOfDeclared(hash: Json | undefined, { properties }: ResourceRecord): boolean {
  const [source, runtime] = [valueAt(properties, ['Code', 'ZipFile']), properties.Runtime];
  return (
    typeof source === 'string' &&
    typeof runtime === 'string' &&
    hash !== undefined &&
    hash === inlineCodeHash(source, runtime)
  );
}

/** The baseline after a deploy. It takes AWS's hash only if that deploy sent the code, or if it had none. */
export function withNextHash(
  next: JsonObject,
  live: JsonObject,
  record: ResourceRecord,
  before: { record: ResourceRecord; baseline: JsonObject | undefined } | undefined,
): JsonObject {
  if (valueAt(live, HASH) === undefined) return next;
  const isInline = valueAt(record.properties, ['Code', 'ZipFile']) !== undefined;
  const causes = ['Code', 'Architectures', ...(isInline ? ['Runtime'] : [])];
  const wasSent = [before?.record.properties, before?.record.cdkwave?.attempted?.properties].some(
    (earlier) => earlier && causes.some((name) => !sameValue(own(earlier, name), own(record.properties, name))),
  );
  return withValue(next, HASH, (wasSent ? undefined : valueAt(before?.baseline, HASH)) ?? valueAt(live, HASH));
}
