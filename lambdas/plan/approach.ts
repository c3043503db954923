import { NESTED_STACK } from '../contract/address';
import { messageOf } from '../contract/errors';
import type { JsonObject } from '../contract/json';
import type { Sealer } from '../contract/sealing';
import { type ResourceRecord, type Route, routeOf } from '../contract/state';
import type { Catalog, Traits } from '../providers/catalog';
import { compare, compareNow, type Difference, withoutReplacement } from './compare';

export interface Subject {
  type: string;
  properties: JsonObject;
  record: ResourceRecord | undefined;
  /** By `--recreate-via-*`. */
  forced: Route | undefined;
}

/** How a resource gets from its record to its next properties. */
export interface Approach {
  route: Route;
  /** With the registry's facts, if it is to be made or changed through Cloud Control. */
  traits: Traits;
  difference: Difference;
  /** It exists, and a new one is certain to take its place. */
  replaces: boolean;
  problems: string[];
  warnings: string[];
}

interface Knowledge {
  catalog: Catalog;
  sealer: Sealer;
}

/** The registry is asked only about what is made or changed through Cloud Control, and about what would be replaced. */
export async function approachTo(subject: Subject, known: Knowledge): Promise<Approach> {
  const { type, properties, record, forced } = subject;
  const { catalog } = known;
  const recorded = record?.resourceType === type ? routeOf(record) : undefined;
  const isAnew = recorded === undefined || forced !== undefined;
  const warnings: string[] = [];
  let difference = await differenceBy(recorded ?? 'sdk', subject, known);
  const replaces = (): boolean => record !== undefined && (isAnew || difference.replacing.length > 0);
  if (type === NESTED_STACK || (!isAnew && difference.changed.length === 0)) {
    const route = recorded ?? 'sdk';
    return { route, traits: catalog.traits(type, route), difference, replaces: replaces(), problems: [], warnings };
  }

  const relaxed = isAnew || recorded !== 'sdk' ? [] : await relaxedAmong(difference, subject, known, warnings);
  const anew = isAnew || difference.replacing.length > relaxed.length;
  const { route, problems } = await catalog.route({ type, properties, recorded, forced, anew, relaxed });
  // An update that changes its route is held to the rules of the new one.
  if (!anew && route !== recorded) difference = await differenceBy(route, subject, known);
  const traits = problems.length > 0 ? catalog.traits(type, route) : await catalog.currentTraits(type, route);
  return { route, traits, difference, replaces: replaces(), problems, warnings };
}

async function differenceBy(
  route: Route,
  { type, properties, record }: Subject,
  known: Knowledge,
): Promise<Difference> {
  if (!record) return withoutReplacement(Object.keys(properties));
  if (record.resourceType === type) return compareNow(record, properties, route, known);
  return compare(record, properties, known.catalog.traits(type, route), known.sealer);
}

/**
 * The properties for which this release's table would have a direct provider replace a resource, if the registry now
 * says of them all that they can change in place. A stack of direct providers' types does not need the registry, so
 * one that cannot be read only gives a warning.
 */
async function relaxedAmong(
  { replacing }: Difference,
  { type, properties, record }: Subject,
  { catalog, sealer }: Knowledge,
  warnings: string[],
): Promise<string[]> {
  if (!record || replacing.length === 0) return [];
  const registered = await catalog.registered(type).catch((error: unknown) => {
    warnings.push(`is replaced by the rules of this release, which AWS may have relaxed. ${messageOf(error)}`);
    return undefined;
  });
  if (!registered) return [];
  const now = compare(record, properties, { ...catalog.traits(type, 'sdk'), ...registered }, sealer);
  return now.replacing.length === 0 ? replacing : [];
}
