import { isObject, type Json, type JsonObject, mapStrings, own, sameValue, stringsIn } from '../contract/json';
import { masked, type Sealer } from '../contract/sealing';
import type { ResourceRecord, Route } from '../contract/state';
import { type Catalog, namingPropertiesOf, sharesName, specOf, type Traits } from '../providers/catalog';
import { apartFromSplices, sentProperties } from '../secrets/heal';
import { secretsHeldBy } from '../secrets/positions';
import { UNKNOWN } from '../template/compiled';
import { opened as openedText } from '../template/secret-text';

export interface Difference {
  /** Top-level properties. */
  changed: string[];
  /** Those of them that need a new resource. */
  replacing: string[];
  /** Those that need one if their unknown value turns out to be new. */
  perhapsReplacing: string[];
  /** Those that need one if AWS declines to make their change in place. */
  conditional: string[];
}

export function withoutReplacement(changed: string[]): Difference {
  return { changed, replacing: [], perhapsReplacing: [], conditional: [] };
}

export function isUnknown(value: Json | undefined): boolean {
  return stringsIn(value).some((text) => text.includes(UNKNOWN));
}

/** Whether two values mean the same. Sealing one value twice gives two references, so they are opened first. */
export function equivalent(a: Json | undefined, b: Json | undefined, sealer: Sealer): boolean {
  return sameValue(a, b) || sameValue(opened(a, sealer), opened(b, sealer));
}

/** Whether storing `b` in place of `a` would change nothing: they mean the same, and hide the same. */
export function storedAlike(a: unknown, b: unknown, sealer: Sealer): boolean {
  const [left, right] = [(a ?? null) as Json, (b ?? null) as Json];
  return equivalent(left, right, sealer) && sameValue(masked(left), masked(right));
}

export function compare(record: ResourceRecord, desired: JsonObject, traits: Traits, sealer: Sealer): Difference {
  const before = sentProperties(record);
  const changed = [...new Set([...Object.keys(before), ...Object.keys(desired)])].filter(
    (name) => !equivalent(own(before, name), own(desired, name), sealer),
  );
  if (changed.length === 0) return withoutReplacement(changed);
  noticeResolved(before, desired, sealer);

  // A value that an earlier release spliced is sent again, and is never a reason for a new resource.
  const [was, will] = [opened(apartFromSplices(record, desired, sealer), sealer), opened(desired, sealer)];
  const causes = replacingPaths(record.resourceType, was, will, traits);
  const doubts = changedPaths(traits.conditionallyCreateOnly ?? [], was, will);
  const named = (paths: string[][], but: string[] = []): string[] =>
    changed.filter((name) => !but.includes(name) && paths.some(([first]) => first === name));
  const isKnown = (path: string[]): boolean => !isUnknown(valuesAt(will, path));
  const replacing = named(causes.filter(isKnown));
  const conditional = named(doubts.filter(isKnown), replacing);
  const perhapsReplacing = named([...causes, ...doubts], [...replacing, ...conditional]);
  return { changed, replacing, perhapsReplacing, conditional };
}

/** Compares by the rules that hold today for this route. The registry is asked only if a property has changed. */
export async function compareNow(
  record: ResourceRecord,
  desired: JsonObject,
  route: Route,
  { catalog, sealer }: { catalog: Catalog; sealer: Sealer },
): Promise<Difference> {
  const difference = compare(record, desired, catalog.traits(record.resourceType, route), sealer);
  if (difference.changed.length === 0) return difference;
  return compare(record, desired, await catalog.currentTraits(record.resourceType, route), sealer);
}

/** Where the template has a secret, cdkd's record may have its value. That must not be copied anywhere else. */
export function noticeResolved(recorded: JsonObject, desired: JsonObject, sealer: Sealer): void {
  const secrets = mapStrings(desired, (text) => (text.includes(UNKNOWN) ? '' : text));
  for (const value of secretsHeldBy(recorded, secrets).values) sealer.notice?.(value);
}

/** The paths at which a change from `was` to `will` needs a new resource. */
export function replacingPaths(type: string, was: JsonObject, will: JsonObject, traits: Traits): string[][] {
  return [
    ...changedPaths(traits.createOnly ?? specOf(type)?.createOnly ?? [], was, will),
    ...(traits.replaces?.(was, will) ?? []).map((name) => [name]),
  ];
}

function changedPaths(paths: string[][], was: JsonObject, will: JsonObject): string[][] {
  return paths.filter((path) => !sameValue(valuesAt(was, path), valuesAt(will, path)));
}

/** What a path finds, in each item of any list on the way. An unknown value stands for everything below it. */
function valuesAt(value: Json | undefined, path: string[]): Json[] {
  const [key, ...rest] = path.filter((each) => each !== '*');
  if (value === undefined || value === null) return [];
  if (key === undefined || value === UNKNOWN) return [value];
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, path));
  return isObject(value) ? valuesAt(own(value, key), rest) : [];
}

function opened<T extends Json | undefined>(value: T, sealer: Sealer): T {
  return value === undefined ? value : (mapStrings(value, (text) => openedText(text, sealer)) as T);
}

/** The properties that name a resource, if the template gives them all: two resources cannot share their values. */
export function identityOf(type: string, properties: JsonObject, traits: Traits): JsonObject | undefined {
  if (traits.slots || sharesName(type)) return undefined;
  const { required, parts } = namingPropertiesOf(type, traits);
  if (required.length === 0 || required.some((name) => own(properties, name) === undefined)) return undefined;
  const identity = Object.fromEntries([...required, ...parts].map((name) => [name, own(properties, name) ?? null]));
  return isUnknown(identity) ? undefined : identity;
}
