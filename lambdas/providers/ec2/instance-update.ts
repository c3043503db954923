import {
  DescribeImagesCommand,
  DescribeSecurityGroupsCommand,
  type EC2Client,
  GetDefaultCreditSpecificationCommand,
  GetInstanceMetadataDefaultsCommand,
  ModifyInstanceAttributeCommand,
  type ModifyInstanceAttributeRequest,
  ModifyInstanceCreditSpecificationCommand,
  ModifyInstanceMetadataOptionsCommand,
  MonitorInstancesCommand,
  type UnlimitedSupportedInstanceFamily,
  UnmonitorInstancesCommand,
} from '@aws-sdk/client-ec2';
import { CdkwaveError } from '../../contract/errors';
import { present } from '../shared/errors';
import { changed, changesOf } from '../shared/properties';
import type { Substep } from '../shared/steps';
import { where } from './api';
import { setProfile } from './instance-profile';
import type { InstanceProperties } from './instance-schema';
import { getInstance, running, start, stopped } from './instance-state';
import type { Change } from './tagged';

type InstanceChange = Change<InstanceProperties>;
type Metadata = NonNullable<InstanceProperties['MetadataOptions']>;

/**
 * An instance that had to be stopped is always started afterwards. Whether it ran before cannot be known to a step
 * that is repeated, nor to the revert of a failed update, and leaving it stopped would be an outage.
 */
export function updateSubsteps(ec2: EC2Client, change: InstanceChange): Substep[] {
  const { id, properties, wait } = change;
  const when = (name: keyof InstanceProperties, substep: Substep): Substep => changed(change, name) && substep;
  const modify = (input: Partial<ModifyInstanceAttributeRequest>): Promise<unknown> =>
    ec2.send(new ModifyInstanceAttributeCommand({ ...input, InstanceId: id }));
  const { DisableApiTermination = false, EbsOptimized = false, SourceDestCheck = true, UserData = '' } = properties;
  const { InstanceInitiatedShutdownBehavior: onShutdown = 'stop', InstanceType, Monitoring } = properties;
  const restarts = changed(change, 'InstanceType', 'UserData', 'EbsOptimized');
  return [
    when('DisableApiTermination', () => modify({ DisableApiTermination: { Value: DisableApiTermination } })),
    when('SourceDestCheck', () => modify({ SourceDestCheck: { Value: SourceDestCheck } })),
    when('InstanceInitiatedShutdownBehavior', () =>
      modify({ InstanceInitiatedShutdownBehavior: { Value: onShutdown } }),
    ),
    when('SecurityGroupIds', async () => modify({ Groups: await groupsFor(ec2, change) })),
    when('BlockDeviceMappings', () => modify({ BlockDeviceMappings: deviceSettings(change) })),
    when('Monitoring', () =>
      Monitoring
        ? ec2.send(new MonitorInstancesCommand({ InstanceIds: [id] }))
        : ec2.send(new UnmonitorInstancesCommand({ InstanceIds: [id] })),
    ),
    when('MetadataOptions', () => setMetadata(ec2, change)),
    restarts && (() => stopped(ec2, id)),
    when('InstanceType', () => modify({ InstanceType: { Value: InstanceType } })),
    when('EbsOptimized', () => modify({ EbsOptimized: { Value: EbsOptimized } })),
    when('UserData', () => modify({ UserData: { Value: Buffer.from(UserData, 'base64') } })),
    when('CreditSpecification', () => setCredits(ec2, change)),
    restarts && (() => start(ec2, id)),
    // A profile can be replaced only on an instance that runs.
    restarts && (wait !== 'none' || changed(change, 'IamInstanceProfile')) && (() => running(ec2, id)),
    when('IamInstanceProfile', (patience) => setProfile(ec2, change, patience)),
  ];
}

export function isBurstable(instanceType: string | undefined): boolean {
  return /^t[2-9]/.test(instanceType ?? '');
}

async function groupsFor(ec2: EC2Client, { id, properties }: InstanceChange): Promise<string[]> {
  if (properties.SecurityGroupIds?.length) return properties.SecurityGroupIds;
  const filter = where({ 'vpc-id': present((await getInstance(ec2, id)).VpcId, 'VPC id'), 'group-name': 'default' });
  const { SecurityGroups } = await ec2.send(new DescribeSecurityGroupsCommand(filter));
  return [present(SecurityGroups?.[0]?.GroupId, 'default security group')];
}

/** Any other change to a device has made this a replacement. */
function deviceSettings({ properties }: InstanceChange): ModifyInstanceAttributeRequest['BlockDeviceMappings'] {
  return properties.BlockDeviceMappings?.flatMap(({ DeviceName, Ebs }) =>
    Ebs ? { DeviceName, Ebs: { DeleteOnTermination: Ebs.DeleteOnTermination ?? true } } : [],
  );
}

async function setMetadata(ec2: EC2Client, { id, previous, properties }: InstanceChange): Promise<void> {
  const options = { previous: previous.MetadataOptions ?? {}, properties: properties.MetadataOptions ?? {} };
  const isReset = Object.keys(options.previous).some((name) => !(name in options.properties));
  const changes = isReset ? changesOf(options, await metadataDefaults(ec2, id)) : options.properties;
  if (Object.keys(changes).length === 0) return;
  await ec2.send(new ModifyInstanceMetadataOptionsCommand({ ...changes, InstanceId: id }));
}

/** What a launch would give: the account's choice, or else the image's, which may demand tokens. */
async function metadataDefaults(ec2: EC2Client, id: string): Promise<Required<Metadata>> {
  const { ImageId } = await getInstance(ec2, id);
  const [{ AccountLevel: account = {} }, { Images = [] }] = await Promise.all([
    ec2.send(new GetInstanceMetadataDefaultsCommand({})),
    ec2.send(new DescribeImagesCommand({ ...where({ 'image-id': ImageId }), IncludeDeprecated: true })),
  ]);
  // An image that is gone cannot say that tokens are optional.
  const demandsTokens = Images.every(({ ImdsSupport }) => ImdsSupport === 'v2.0');
  const hops = account.HttpPutResponseHopLimit ?? -1;
  return {
    HttpEndpoint: account.HttpEndpoint ?? 'enabled',
    HttpProtocolIpv6: 'disabled',
    HttpPutResponseHopLimit: hops > 0 ? hops : demandsTokens ? 2 : 1,
    HttpTokens: account.HttpTokens ?? (demandsTokens ? 'required' : 'optional'),
    InstanceMetadataTags: account.InstanceMetadataTags ?? 'disabled',
  };
}

async function setCredits(ec2: EC2Client, { id, properties }: InstanceChange): Promise<void> {
  let CpuCredits = properties.CreditSpecification?.CPUCredits;
  if (CpuCredits === undefined) {
    const type = properties.InstanceType ?? (await getInstance(ec2, id)).InstanceType;
    if (!isBurstable(type)) return;
    const InstanceFamily = type?.split('.')[0] as UnlimitedSupportedInstanceFamily;
    const answer = await ec2.send(new GetDefaultCreditSpecificationCommand({ InstanceFamily }));
    CpuCredits = answer.InstanceFamilyCreditSpecification?.CpuCredits;
  }
  const input = { InstanceCreditSpecifications: [{ InstanceId: id, CpuCredits }] };
  const answer = await ec2.send(new ModifyInstanceCreditSpecificationCommand(input));
  const [refused] = answer.UnsuccessfulInstanceCreditSpecifications ?? [];
  if (refused) throw new CdkwaveError('RESOURCE_FAILED', `EC2 refused CreditSpecification: ${refused.Error?.Message}`);
}
