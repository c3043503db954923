import type { Call } from '../../apply/call';
import { isSameResource } from '../../apply/identity';
import type { Ownership } from '../../apply/ownership';
import { own } from '../../contract/json';
import type { StackRef } from '../../contract/keys';
import type { ResourceRecord } from '../../contract/state';
import { kindOf } from '../../providers/type-facts';

// An id is typed by a person, and AWS takes several for one resource: a role's name in any case, or a queue's URL under
// any of its hosts. The ARN that a read gives is the same for all of them.

/** Whether a resource that is being imported is the one that another record of its region names. */
export function isRecordedAs(call: Call, imported: ResourceRecord, other: ResourceRecord): boolean {
  return isSameResource(call.provider, imported, other) || hasSameArn(call, imported, other);
}

/** The other stack that has a resource which is being imported. It reads every record. */
export async function otherOwnerOf(
  ownership: Ownership,
  call: Call,
  imported: ResourceRecord,
): Promise<StackRef | undefined> {
  return (
    (await ownership.otherOwnerOf(call, imported)) ??
    (await ownership.heldByOthers()).find(({ record }) => hasSameArn(call, imported, record))?.stack
  );
}

/** Only for a type with names of its own: any other may give the ARN of what it is a part of. */
function hasSameArn({ provider }: Call, a: ResourceRecord, b: ResourceRecord): boolean {
  const arn = own(a.attributes, 'Arn');
  if (!provider.naming?.property || typeof arn !== 'string' || !arn.startsWith('arn:')) return false;
  return kindOf(a.resourceType) === kindOf(b.resourceType) && arn === own(b.attributes, 'Arn');
}
