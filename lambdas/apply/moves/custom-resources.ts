import type { Operation } from '../../contract/journal';
import type { Sealer } from '../../contract/sealing';
import type { ResourceRecord } from '../../contract/state';
import { equivalent } from '../../plan/compare';
import { isInDoubt } from '../../plan/records';

// The CDK gives each stack its own copy of a handler, so a custom resource that moves often gets another ServiceToken.
// That is refused at any other time.

function isMoving(before: ResourceRecord, after: ResourceRecord): boolean {
  return before.cdkwave?.justMoved === true || after.cdkwave?.justMoved === true;
}

/** The record that an update starts from. For a resource that is moving, it names the new handler already. */
export function withNewHandler(before: ResourceRecord, after: ResourceRecord): ResourceRecord {
  const { ServiceToken } = after.properties;
  if (!isMoving(before, after) || ServiceToken === undefined) return before;
  return { ...before, properties: { ...before.properties, ServiceToken } };
}

/** Then no handler is sent anything. One that answered with another id would have the resource deleted. */
export function onlyChangesHandler({ before, after }: Operation, sealer: Sealer): boolean {
  if (!before || !after || !isMoving(before, after) || isInDoubt(before)) return false;
  return equivalent(withNewHandler(before, after).properties, after.properties, sealer);
}
