import { createHash } from 'node:crypto';
import { scopeOf } from './address';

// Construct paths, and what the CDK makes of them.

/** The CDK puts the row of a nested stack `A/B` beside it, at `A/B.NestedStack/B.NestedStackResource`. */
export const NESTED_ROW = /\.NestedStack\/[^/]+\.NestedStackResource$/;

export interface Addressed {
  address: string;
  /** Absent in a record from cdkd. A hand-written template's resource has its logical id here. */
  path?: string;
}

/** The construct that a path stands for: `App/Table` for `App/Table/Resource`. */
export function constructOf(path: string): string {
  const parts = path.replace(NESTED_ROW, '').split('/');
  while (parts.length > 2 && parts.at(-2) !== '' && ['Resource', 'Default'].includes(parts.at(-1) ?? '')) parts.pop();
  return parts.join('/');
}

/** A construct and those around it, innermost first. */
export function lineageOf(construct: string): string[] {
  const parts = construct.split('/');
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('/'));
}

export function isUnder(construct: string, parent: string): boolean {
  return construct === parent || construct.startsWith(`${parent}/`);
}

/** The hash with which the CDK ends an id that it makes of a path. */
export function hashOf(path: string): string {
  const parts = path.split('/').filter((part) => part !== 'Default');
  return createHash('md5').update(parts.join('/')).digest('hex').slice(0, 8).toUpperCase();
}

/**
 * A stack's own path, told from those of its resources. The CDK makes a logical id of the part of the path that lies
 * below the stack, so the id shows where that part begins. Undefined if no id was made that way.
 */
export function stackPathFrom(resources: Addressed[], stackName?: string): string | undefined {
  const cuts = resources
    .filter(({ address }) => scopeOf(address) === '')
    .flatMap(({ address, path = '' }) =>
      lineageOf(path)
        .slice(1)
        .reverse()
        .map((above) => ({ logicalId: address, above, below: path.slice(above.length + 1) })),
    );
  // A resource directly in its stack gets no hash. An id that the app has overridden can look the same, so this is last.
  const unhashed = (below: string): string => below.replace(/\/Default(?=\/|$)/g, '').replace(/[^A-Za-z0-9/]/g, '');
  const cut =
    cuts.find(({ logicalId, below }) => logicalId.includes(hashOf(below))) ??
    cuts.find(({ above }) => above.replaceAll('/', '-') === stackName) ??
    cuts.find(({ logicalId, below }) => unhashed(below) === logicalId);
  return cut?.above;
}
