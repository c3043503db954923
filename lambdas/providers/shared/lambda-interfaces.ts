import {
  CreateTagsCommand,
  DeleteNetworkInterfaceCommand,
  DescribeNetworkInterfacesCommand,
  type EC2Client,
  type NetworkInterface,
} from '@aws-sdk/client-ec2';
import { ignoring } from './errors';
import { fromTagList } from './tags';

// A function's network interfaces outlive it. Lambda deletes them with the function's role, which is usually gone by
// then, so they would block their subnet and security group for good. The function's provider therefore marks its own
// as given up, and whatever they block may delete the marked ones, in any stack and any later run.

const DESCRIPTION = 'AWS Lambda VPC ENI';
const GIVEN_UP_TAG = 'cdkwave:given-up-by';
const NOT_FOUND = 'InvalidNetworkInterfaceID.NotFound';
const UUID_AT_END = /-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

export function isLambdaInterface({ InterfaceType, Description }: NetworkInterface): boolean {
  return InterfaceType === 'lambda' || (Description?.startsWith(DESCRIPTION) ?? false);
}

/** Marks the interfaces that Lambda made for this function. One that stays unmarked is named by the delete that it blocks. */
export async function giveUpInterfaces(ec2: EC2Client, functionName: string): Promise<void> {
  const ours = `${DESCRIPTION}-${functionName}`;
  const command = new DescribeNetworkInterfacesCommand({ Filters: [{ Name: 'description', Values: [`${ours}*`] }] });
  const { NetworkInterfaces = [] } = (await ignoring(['UnauthorizedOperation'], ec2.send(command))) ?? {};
  for (const { NetworkInterfaceId = '', Description = '' } of NetworkInterfaces) {
    if (Description !== ours && Description.replace(UUID_AT_END, '') !== ours) continue;
    const Tags = [{ Key: GIVEN_UP_TAG, Value: functionName }];
    const marking = ec2.send(new CreateTagsCommand({ Resources: [NetworkInterfaceId], Tags }));
    await ignoring(['UnauthorizedOperation', NOT_FOUND], marking);
  }
}

/** Deletes an interface that no function uses any more, if its own function has given it up. Says whether it had. */
export async function deleteIfGivenUp(
  ec2: EC2Client,
  { NetworkInterfaceId, TagSet }: NetworkInterface,
): Promise<boolean> {
  if (fromTagList(TagSet)[GIVEN_UP_TAG] === undefined) return false;
  const command = new DeleteNetworkInterfaceCommand({ NetworkInterfaceId });
  await ignoring(['InvalidNetworkInterface.InUse', 'InvalidParameterValue', NOT_FOUND], ec2.send(command));
  return true;
}
