import type { JsonObject } from '../contract/json';
import type { Sealer } from '../contract/sealing';
import type { ResourceRecord } from '../contract/state';
import { storedAlike } from './compare';
import type { Step } from './plan';

/** The record that a step leads to. Given the `existing` one, it keeps its identity and the fields we do not know. */
export function desiredRecord(step: Step, properties: JsonObject, existing?: ResourceRecord): ResourceRecord {
  const { type, path, dependencies, deletionPolicy, updateReplacePolicy } = step.resource;
  return {
    ...existing,
    resourceType: type,
    properties,
    dependencies: dependencies.length > 0 ? dependencies : undefined,
    deletionPolicy,
    updateReplacePolicy,
    provisionedBy: step.route,
    cdkwave: {
      ...existing?.cdkwave,
      path,
      // It tells a swap that has been made from one that is asked for.
      ...(step.movedFrom !== undefined && { movedFrom: step.movedFrom }),
      ...(step.afterMoveTo !== undefined && { afterMoveTo: step.afterMoveTo }),
      stackTags: step.stackTags,
      attempted: undefined,
      suspect: undefined,
      spliced: undefined,
    },
  };
}

/** Whether a resource needs an update even with the same properties. */
export function isInDoubt(record: ResourceRecord): boolean {
  return record.cdkwave?.attempted !== undefined || record.cdkwave?.suspect === true;
}

export function needsRewriting(record: ResourceRecord, desired: ResourceRecord, sealer: Sealer): boolean {
  return !storedAlike(record, desired, sealer);
}
