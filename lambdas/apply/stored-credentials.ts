import { NESTED_STACK } from '../contract/address';
import { isObject, type Json, mapStrings, own } from '../contract/json';
import { hasReference } from '../contract/references';
import { FORMAT, isFromCdkd, physicalIdOf, type ResourceRecord, type StackState } from '../contract/state';
import { credentialsAmong } from '../providers/cloud-control/traits';
import { isCustomResource } from '../providers/registry';
import type { Vault } from '../store/vault';
import { replaceAll } from './redaction';

/** No generated credential is shorter, and a shorter text could match by chance. */
const SHORTEST = 12;

/**
 * cdkd stores a generated credential as it is, and so does whatever read it. Sealing each copy as soon as state is
 * loaded keeps it out of plans, journals and output, and out of the record once that is next written.
 */
export async function sealStoredCredentials(state: StackState, vault: Vault, cdkdStackId: string): Promise<void> {
  const records = [...state.resources.values(), ...state.orphans.map((orphan) => orphan.state)];
  const credentials = records.flatMap(credentialsIn);
  if (credentials.length === 0) return;
  await vault.prepare();
  const references = new Map(credentials.map((plaintext) => [plaintext, vault.seal(plaintext)]));
  const sealed = <T extends Json>(value: T): T => mapStrings(value, (text) => replaceAll(text, references));
  const sealedRecord = (record: ResourceRecord): ResourceRecord => ({
    ...record,
    properties: sealed(record.properties),
    attributes: record.attributes && sealed(record.attributes),
    observedProperties: isObject(record.observedProperties)
      ? sealed(record.observedProperties)
      : record.observedProperties,
  });

  for (const [address, record] of state.resources) state.resources.set(address, sealedRecord(record));
  state.orphans = state.orphans.map((orphan) => ({ ...orphan, state: sealedRecord(orphan.state) }));
  for (const [scope, facts] of state.facts) {
    // Sealed outputs are listed under our own key, whose absence is what marks a stack's id as cdkd's.
    const cdkwave = facts.cdkwave ?? { format: FORMAT, ...(scope === '' && { stackId: cdkdStackId }) };
    state.facts.set(scope, { ...facts, outputs: sealed(facts.outputs), cdkwave });
  }
}

function credentialsIn(record: ResourceRecord): string[] {
  const { resourceType: type, attributes = {} } = record;
  if (!isFromCdkd(record) || type === NESTED_STACK || isCustomResource(type)) return [];
  return credentialsAmong(type, Object.keys(attributes))
    .map((name) => own(attributes, name))
    .filter((value) => typeof value === 'string')
    .filter((text) => text.length >= SHORTEST && !hasReference(text) && !physicalIdOf(record)?.includes(text));
}
