import {
  type Instance,
  ModifyInstanceAttributeCommand,
  RunInstancesCommand,
  type RunInstancesRequest,
  TerminateInstancesCommand,
} from '@aws-sdk/client-ec2';
import { isObject, type Json, sameValue } from '../../contract/json';
import { type Made, OPERATION_TAG, pending } from '../provider';
import { present } from '../shared/errors';
import { idLike, prefixed } from '../shared/ids';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { runSubsteps } from '../shared/steps';
import { unlessMissing } from './api';
import { PROFILE_NOT_READY, profileOf, setProfile } from './instance-profile';
import { readInstance } from './instance-read';
import { type InstanceProperties, instanceSchema } from './instance-schema';
import { describeInstances, isEnding, running, STATE_POLL_MS } from './instance-state';
import { updateSubsteps } from './instance-update';
import { tagged, tagSpecifications } from './tagged';

export const instance = tagged<InstanceProperties, Instance>({
  type: 'AWS::EC2::Instance',
  schema: instanceSchema,
  resourceType: 'instance',
  isId: idLike(prefixed('i'), 'InstanceId'),
  transient: [...PROFILE_NOT_READY, 'IncorrectInstanceState'],
  // An instance keeps its private address while it is stopped, and loses its public one.
  volatile: ['PublicIp', 'PublicDnsName', 'State'],
  attributesOf: (InstanceId) => ({ InstanceId }),
  describe: describeInstances,
  isGone: isEnding,
  madeOf,
  read: readInstance,

  replaces: (previous, properties) => [
    ...(changed({ previous, properties }, 'Tenancy') ? ['Tenancy'] : []),
    // With no type of its own it has the launch template's, or EC2's default, and only a launch applies those.
    ...(previous.InstanceType !== undefined && properties.InstanceType === undefined ? ['InstanceType'] : []),
    ...(sameValue(fixedPartOf(previous.BlockDeviceMappings), fixedPartOf(properties.BlockDeviceMappings))
      ? []
      : ['BlockDeviceMappings']),
  ],

  async create(ec2, { properties, tags, token }, ownTags = []) {
    const { [OPERATION_TAG]: _operation, ...shared } = tags;
    const volumeTags = properties.PropagateTagsToVolumeOnCreation ? tagSpecifications('volume', shared) : undefined;
    const TagSpecifications = unlessEmpty([...ownTags, ...(volumeTags ?? [])]);
    const command = new RunInstancesCommand({ ...launchOf(properties), ClientToken: token, TagSpecifications });
    return madeOf(present((await ec2.send(command)).Instances?.[0], 'instance'));
  },

  configure(ec2, change) {
    const { id: InstanceId, isNew, properties, wait } = change;
    if (!isNew) return updateSubsteps(ec2, change);
    return [
      wait !== 'none' && (() => running(ec2, InstanceId)),
      properties.SourceDestCheck === false &&
        (() => ec2.send(new ModifyInstanceAttributeCommand({ InstanceId, SourceDestCheck: { Value: false } }))),
      Boolean(properties.IamInstanceProfile) && ((patience) => setProfile(ec2, change, patience)),
    ];
  },

  delete: (ec2, id, { now, checkpoint }) =>
    runSubsteps(now, {}, checkpoint, [
      () => unlessMissing(ec2.send(new TerminateInstancesCommand({ InstanceIds: [id] }))),
      async () => {
        const [live] = (await unlessMissing(describeInstances(ec2, [id]))) ?? [];
        return live && live.State?.Name !== 'terminated' && pending('The instance is shutting down', STATE_POLL_MS);
      },
    ]),
});

/** EC2 gives an empty string for what it has not assigned, and that must never reach a template. */
function madeOf(live: Instance): Made {
  const { InstanceId, VpcId, State, PrivateDnsName, PublicDnsName, Placement } = live;
  const addresses = { PrivateIp: live.PrivateIpAddress, PublicIp: live.PublicIpAddress, PrivateDnsName, PublicDnsName };
  const all = { InstanceId, VpcId, ...addresses, AvailabilityZone: Placement?.AvailabilityZone };
  return {
    physicalId: present(InstanceId, 'instance id'),
    attributes: toJson({
      ...Object.fromEntries(Object.entries(all).filter(([, value]) => value)),
      State: State && { Code: String(State.Code), Name: State.Name },
    }),
  };
}

/** Devices without the one field that can be changed in place. */
function fixedPartOf(devices: Json = []): Json {
  if (!Array.isArray(devices)) return devices;
  return devices.map((device) =>
    isObject(device) && isObject(device.Ebs)
      ? { ...device, Ebs: { ...device.Ebs, DeleteOnTermination: null } }
      : device,
  );
}

function launchOf(properties: InstanceProperties): RunInstancesRequest {
  const { AvailabilityZone, PlacementGroupName: GroupName, Tenancy, Monitoring, IamInstanceProfile } = properties;
  const CpuCredits = properties.CreditSpecification?.CPUCredits;
  return {
    ...pick(properties, 'ImageId', 'InstanceType', 'KeyName', 'LaunchTemplate', 'UserData', 'EbsOptimized'),
    ...pick(properties, 'SubnetId', 'PrivateIpAddress', 'Ipv6AddressCount', 'Ipv6Addresses'),
    ...pick(properties, 'SecurityGroupIds', 'SecurityGroups', 'DisableApiTermination'),
    ...pick(properties, 'InstanceInitiatedShutdownBehavior', 'CpuOptions', 'EnclaveOptions'),
    ...pick(properties, 'HibernationOptions', 'MetadataOptions'),
    MinCount: 1,
    MaxCount: 1,
    Placement: { AvailabilityZone, GroupName, Tenancy },
    Monitoring: Monitoring === undefined ? undefined : { Enabled: Monitoring },
    IamInstanceProfile: IamInstanceProfile ? profileOf(IamInstanceProfile) : undefined,
    CreditSpecification: CpuCredits ? { CpuCredits } : undefined,
    BlockDeviceMappings: properties.BlockDeviceMappings?.map((each) => ({ ...each, NoDevice: each.NoDevice && '' })),
    NetworkInterfaces: properties.NetworkInterfaces?.map(({ GroupSet, ...each }) => ({ ...each, Groups: GroupSet })),
  };
}
