import { NESTED_STACK, outputNameIn } from '../contract/address';
import { type Json, own } from '../contract/json';
import { referencesIn } from '../template/resolve';
import type { Plan } from './plan';

/**
 * For each resource that a plan creates, the deployed resources that read it. One that had been forgotten, as by
 * `state orphan`, may come back under its old id. Its readers then show no change, and yet what they had put on it,
 * such as a policy, went with the old one.
 */
export function earlierReaders({ steps, scopes }: Pick<Plan, 'steps' | 'scopes'>): Map<string, string[]> {
  const readIn = (expression: Json): string[] =>
    referencesIn(expression).flatMap(({ address, attribute = '' }) => {
      if (own(steps, address)?.resource.type !== NESTED_STACK) return address;
      return readIn(own(own(scopes, address)?.outputs, outputNameIn(attribute))?.value ?? null);
    });

  const readers = new Map<string, string[]>();
  for (const [reader, { action, resource }] of Object.entries(steps)) {
    if (action === 'create' || resource.type === NESTED_STACK) continue;
    for (const address of new Set(readIn(resource.properties)))
      if (own(steps, address)?.action === 'create') readers.set(address, [...(readers.get(address) ?? []), reader]);
  }
  return readers;
}
