import { enclosing, NESTED_STACK } from '../contract/address';
import type { Entry } from '../contract/journal';
import type { StackRef } from '../contract/keys';

/**
 * The nested stacks that a journal names. A nested stack's record is written before its parent's, so it may exist
 * though no stored row leads to it.
 */
export function scopesIn({ name }: StackRef, entries: Entry[]): string[] {
  const around = (address: string, resourceType: string): string[] => [
    ...(resourceType === NESTED_STACK ? [address] : []),
    ...enclosing(address),
  ];
  const scopes = entries.flatMap((entry) => {
    if (entry.type === 'committed') return Object.keys(entry.facts);
    if (entry.type === 'intent') return around(entry.operation.address, entry.operation.resourceType);
    return (entry.type === 'moving' ? entry.shift.operations : []).flatMap(({ move, resourceType }) =>
      [move.from, move.to].flatMap(({ stack, address }) => (stack === name ? around(address, resourceType) : [])),
    );
  });
  return [...new Set(scopes)];
}
