import {
  AssociateIamInstanceProfileCommand,
  DescribeIamInstanceProfileAssociationsCommand,
  DisassociateIamInstanceProfileCommand,
  type EC2Client,
  type IamInstanceProfileSpecification,
  ReplaceIamInstanceProfileAssociationCommand,
} from '@aws-sdk/client-ec2';
import { type Pending, pending } from '../provider';
import type { ErrorMatch } from '../shared/errors';
import type { Patience } from '../shared/patience';
import { POLL_MS, where } from './api';
import type { InstanceProperties } from './instance-schema';
import type { Change } from './tagged';

/** A profile that is too new for EC2 to know, and an association that EC2 did not show a moment ago. */
export const PROFILE_NOT_READY: ErrorMatch[] = [
  { name: 'InvalidParameterValue', message: /iam instance profile|has no associated iam roles/i },
  { name: 'IncorrectState', message: /association/i },
];

/** An association takes seconds. One that began before EC2 knew the profile may never finish. */
const STUCK_MS = 2 * 60_000;

export function profileOf(nameOrArn: string): IamInstanceProfileSpecification {
  return nameOrArn.startsWith('arn:') ? { Arn: nameOrArn } : { Name: nameOrArn };
}

/** IAM ignores case in a profile's name, and EC2 answers with IAM's spelling. */
export function isProfile(nameOrArn: string, arn = ''): boolean {
  const [wanted, live] = [nameOrArn.toLowerCase(), arn.toLowerCase()];
  return live === wanted || live.endsWith(`/${wanted}`);
}

/**
 * Takes one step towards the declared profile, and is pending until EC2 shows it attached. That is checked after a launch
 * too, which succeeds without the profile if that is only seconds old.
 */
export async function setProfile(
  ec2: EC2Client,
  { id: InstanceId, properties: { IamInstanceProfile: wanted }, wait }: Change<InstanceProperties>,
  patience: Patience,
): Promise<Pending | undefined> {
  const command = new DescribeIamInstanceProfileAssociationsCommand(where({ 'instance-id': InstanceId }));
  const { IamInstanceProfileAssociations: all = [] } = await ec2.send(command);
  const active = all.filter(({ State }) => State?.startsWith('associat'));
  const ours = active.find(({ IamInstanceProfile }) => wanted && isProfile(wanted, IamInstanceProfile?.Arn));
  const { AssociationId } = ours ?? active[0] ?? {};
  const detach = (): Promise<unknown> => ec2.send(new DisassociateIamInstanceProfileCommand({ AssociationId }));
  if (!wanted) {
    if (AssociationId) await detach();
    return undefined;
  }
  if (ours && (ours.State === 'associated' || wait === 'none')) return undefined;

  const reason = `The instance has yet to get its profile ${wanted}`;
  if (ours && !patience.hasWaited(STUCK_MS)) return patience.wait(reason, POLL_MS);
  const IamInstanceProfile = profileOf(wanted);
  if (ours) await detach();
  else if (!AssociationId) await ec2.send(new AssociateIamInstanceProfileCommand({ InstanceId, IamInstanceProfile }));
  else await ec2.send(new ReplaceIamInstanceProfileAssociationCommand({ AssociationId, IamInstanceProfile }));
  return pending(reason, POLL_MS);
}
