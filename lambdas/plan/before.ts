import { addressIn, enclosing, isWithin, NESTED_STACK, scopeOf } from '../contract/address';
import { own } from '../contract/json';
import type { CompiledResource } from '../template/compiled';

/**
 * The resources that are done when a reader's turn comes: all that it or a nested stack around it depends on, at any
 * distance. `reader` is the address of a resource, or of an output, which comes after everything in its template.
 */
export function resourcesBefore(reader: string, resources: Record<string, CompiledResource>): string[] {
  const inside = (scope: string): string[] => Object.keys(resources).filter((address) => isWithin(address, scope));
  const dependenciesOf = (address: string): string[] =>
    (own(resources, address)?.dependencies ?? []).map((logicalId) => addressIn(scopeOf(address), logicalId));

  const isOutput = !Object.hasOwn(resources, reader);
  const before = new Set([
    ...[reader, ...enclosing(reader)].flatMap(dependenciesOf),
    ...(isOutput ? inside(scopeOf(reader)) : []),
  ]);
  for (const address of before) {
    for (const next of dependenciesOf(address)) before.add(next);
    if (own(resources, address)?.type === NESTED_STACK) for (const next of inside(address)) before.add(next);
  }
  return [...before].filter((address) => Object.hasOwn(resources, address));
}
