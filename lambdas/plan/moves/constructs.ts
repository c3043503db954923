import { createHash } from 'node:crypto';
import type { Place } from '../../contract/moves';

// Construct paths, and what the CDK makes of them.

/** The CDK puts the row of a nested stack `A/B` beside it, at `A/B.NestedStack/B.NestedStackResource`. */
const NESTED_ROW = /\.NestedStack\/[^/]+\.NestedStackResource$/;

/** The construct that a path stands for: `App/Table` for `App/Table/Resource`. */
export function constructOf(path: string): string {
  return path.replace(NESTED_ROW, '').replace(/(?<=\/[^/]+?)(\/(Resource|Default))+$/, '');
}

/** A resource that has no path, as in a hand-written template, counts as a construct named by its logical id. */
export function constructAt({ stack, address }: Place, path: string | undefined): string {
  return path?.includes('/') ? constructOf(path) : [stack, ...address.split('~')].join('/');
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

/** The long hash that the CDK appends to a logical id so that a change makes a new resource. */
const SALT = /[0-9a-f]{16,}$/;

export function saltOf(logicalId: string): string | undefined {
  return SALT.exec(logicalId)?.[0].slice(-16);
}

export function withoutSalt(logicalId: string): string {
  return logicalId.replace(SALT, '');
}
