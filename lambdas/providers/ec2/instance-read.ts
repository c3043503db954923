import {
  DescribeInstanceAttributeCommand,
  DescribeInstanceCreditSpecificationsCommand,
  DescribeVolumesCommand,
  type EC2Client,
  type Instance,
  type InstanceAttribute,
  type InstanceAttributeName,
} from '@aws-sdk/client-ec2';
import { inDeclaredOrder } from '../shared/as-declared';
import { pick, unlessEmpty } from '../shared/properties';
import { isProfile } from './instance-profile';
import type { InstanceProperties } from './instance-schema';
import { isBurstable } from './instance-update';

/** Fixed at launch, or only instructions for it. */
const AT_LAUNCH = [
  'HibernationOptions',
  'Ipv6AddressCount',
  'Ipv6Addresses',
  'LaunchTemplate',
  'PropagateTagsToVolumeOnCreation',
] as const;

export async function readInstance(ec2: EC2Client, live: Instance, declared: InstanceProperties): Promise<object> {
  const { InstanceId = '', Placement = {}, SecurityGroups = [], IamInstanceProfile: profile } = live;
  const attribute = (Attribute: InstanceAttributeName): Promise<InstanceAttribute> =>
    ec2.send(new DescribeInstanceAttributeCommand({ InstanceId, Attribute }));
  const [protection, shutdown, userData, credits, devices] = await Promise.all([
    attribute('disableApiTermination'),
    attribute('instanceInitiatedShutdownBehavior'),
    // Data that a launch template or a person put there may hold secrets.
    declared.UserData === undefined ? undefined : attribute('userData'),
    declared.CreditSpecification && isBurstable(live.InstanceType)
      ? ec2.send(new DescribeInstanceCreditSpecificationsCommand({ InstanceIds: [InstanceId] }))
      : undefined,
    devicesOf(ec2, live, declared),
  ]);
  const [groupIds, groupNames] = [
    SecurityGroups.flatMap((each) => each.GroupId ?? []),
    SecurityGroups.flatMap((each) => each.GroupName ?? []),
  ];
  const isDeclaredProfile = isProfile(declared.IamInstanceProfile ?? '', profile?.Arn);
  return {
    ...pick(declared, ...AT_LAUNCH),
    ...pick(live, 'ImageId', 'InstanceType', 'SubnetId', 'PrivateIpAddress', 'EbsOptimized', 'SourceDestCheck'),
    ...pick(Placement, 'AvailabilityZone', 'Tenancy'),
    PlacementGroupName: Placement.GroupName || undefined,
    KeyName: live.KeyName || undefined,
    Monitoring: live.Monitoring?.State === 'enabled' || live.Monitoring?.State === 'pending',
    IamInstanceProfile: isDeclaredProfile ? declared.IamInstanceProfile : profile?.Arn?.split('/').at(-1),
    DisableApiTermination: protection.DisableApiTermination?.Value,
    InstanceInitiatedShutdownBehavior: shutdown.InstanceInitiatedShutdownBehavior?.Value,
    UserData: userData?.UserData?.Value ?? (declared.UserData === '' ? '' : undefined),
    SecurityGroups: declared.SecurityGroups && inDeclaredOrder(groupNames, declared.SecurityGroups),
    SecurityGroupIds:
      (declared.SecurityGroups ?? declared.NetworkInterfaces) && !declared.SecurityGroupIds
        ? undefined
        : inDeclaredOrder(groupIds, declared.SecurityGroupIds),
    CpuOptions: fieldsOf(declared.CpuOptions, live.CpuOptions),
    EnclaveOptions: fieldsOf(declared.EnclaveOptions, live.EnclaveOptions),
    MetadataOptions: fieldsOf(declared.MetadataOptions, live.MetadataOptions),
    CreditSpecification: fieldsOf(declared.CreditSpecification, {
      CPUCredits: credits?.InstanceCreditSpecifications?.[0]?.CpuCredits,
    }),
    BlockDeviceMappings: devices,
    NetworkInterfaces: declared.NetworkInterfaces?.map((each) => {
      const match = live.NetworkInterfaces?.find(({ Attachment }) => Attachment?.DeviceIndex === each.DeviceIndex);
      const groups = match?.Groups?.flatMap(({ GroupId }) => GroupId ?? []);
      return { ...each, GroupSet: each.GroupSet && inDeclaredOrder(groups, each.GroupSet) };
    }),
  };
}

/** The fields that the template sets. The others come from the image, the instance type or the account. */
function fieldsOf(declared: object | undefined, live: object = {}): object | undefined {
  return declared && Object.fromEntries(Object.entries(live).filter(([name]) => name in declared));
}

async function devicesOf(ec2: EC2Client, live: Instance, declared: InstanceProperties): Promise<object[] | undefined> {
  if (!declared.BlockDeviceMappings) return undefined;
  const attached = live.BlockDeviceMappings ?? [];
  const VolumeIds = unlessEmpty(attached.flatMap(({ Ebs }) => Ebs?.VolumeId ?? []));
  const { Volumes = [] } = VolumeIds ? await ec2.send(new DescribeVolumesCommand({ VolumeIds })) : {};
  return declared.BlockDeviceMappings.flatMap((device) => {
    const link = attached.find(({ DeviceName }) => DeviceName === device.DeviceName)?.Ebs;
    const volume = Volumes.find(({ VolumeId }) => VolumeId === link?.VolumeId);
    // EC2 lists no device but volumes, and those only once the instance has started.
    if (!device.Ebs || live.State?.Name === 'pending') return device;
    if (!volume) return [];
    const { Size: VolumeSize, VolumeType, Iops } = volume;
    const changeable = { VolumeSize, VolumeType, Iops, DeleteOnTermination: link?.DeleteOnTermination };
    return { ...device, Ebs: { ...device.Ebs, ...fieldsOf(device.Ebs, changeable) } };
  });
}
