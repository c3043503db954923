import { DescribeNetworkInterfacesCommand, type EC2Client, type NetworkInterface } from '@aws-sdk/client-ec2';
import { CdkwaveError, isNamed, messageOf } from '../../contract/errors';
import { done, pending, type Pending, type Step } from '../provider';
import { deleteIfGivenUp, isLambdaInterface } from '../shared/lambda-interfaces';
import type { Patience } from '../shared/patience';
import { unlessMissing, where } from './api';

/** Something that keeps a resource from being deleted. */
export interface Blocker {
  name: string;
  /** It is known to go by itself, so only the operation's timeout ends the wait for it. */
  leaving?: boolean;
}

/** Lambda may keep a deleted function's interfaces for three quarters of an hour. */
export const LAMBDA_RELEASE_MS = 60 * 60_000;

/** Load balancers and tasks let go of an interface in less than this. */
const PATIENCE_MS = 10 * 60_000;
const DELAY_MS = 5000;

/** Waits for blockers to go, and fails with their names if they last. */
export function waitForBlockers(blockers: Blocker[], message: string, patience: Patience): Pending {
  const names = blockers.map(({ name }) => name).join(', ');
  const reason = `${message.replace(/\.$/, '')}${names && `. In the way: ${names}`}`;
  // The time starts again once those that are leaving have left.
  if (blockers.length > 0 && blockers.every(({ leaving }) => leaving)) return pending(reason, DELAY_MS);
  if (!patience.hasWaited(PATIENCE_MS)) return patience.wait(reason, DELAY_MS);
  throw new CdkwaveError('RESOURCE_FAILED', `${reason}. Remove what still uses it, and run again.`);
}

/** Sends a delete or a detach, and looks for blockers only once EC2 has refused it. */
export async function deleteOrWait(
  patience: Patience,
  call: Promise<unknown>,
  blockers: () => Promise<Blocker[]>,
): Promise<Step<undefined>> {
  try {
    await unlessMissing(call);
    return done();
  } catch (error) {
    if (!isNamed(error, 'DependencyViolation')) throw error;
    return waitForBlockers(await blockers(), messageOf(error), patience);
  }
}

export async function interfacesWhere(ec2: EC2Client, filter: Record<string, string>): Promise<NetworkInterface[]> {
  return (await ec2.send(new DescribeNetworkInterfacesCommand(where(filter)))).NetworkInterfaces ?? [];
}

export function nameOfInterface({ NetworkInterfaceId, Description, Attachment }: NetworkInterface): string {
  const user = Description || Attachment?.InstanceId;
  return `${NetworkInterfaceId}${user ? ` (${user})` : ''}`;
}

/** The interfaces in a subnet or a security group. One that Lambda has released is deleted here, if it was given up. */
export async function blockingInterfaces(ec2: EC2Client, filter: Record<string, string>): Promise<Blocker[]> {
  const blockers: Blocker[] = [];
  for (const each of await interfacesWhere(ec2, filter)) {
    const leaving = isLambdaInterface(each) && (each.Status !== 'available' || (await deleteIfGivenUp(ec2, each)));
    blockers.push({ name: nameOfInterface(each), leaving });
  }
  return blockers;
}
