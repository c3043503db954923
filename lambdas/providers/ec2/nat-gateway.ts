import {
  type AvailabilityMode,
  type ConnectivityType,
  CreateNatGatewayCommand,
  DeleteNatGatewayCommand,
  DescribeNatGatewaysCommand,
  type EC2Client,
  type Filter,
  type NatGateway,
  type NatGatewayAddress,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { type Made, pending, type Pending } from '../provider';
import { present } from '../shared/errors';
import { idLike, prefixed } from '../shared/ids';
import { pick, toJson } from '../shared/properties';
import { oneOf, partial, tagList, text } from '../shared/schema';
import { runSubsteps } from '../shared/steps';
import { mustExist, unlessMissing } from './api';
import { tagged } from './tagged';

const schema = partial({
  AllocationId: text,
  AvailabilityMode: oneOf<AvailabilityMode>(),
  ConnectivityType: oneOf<ConnectivityType>(),
  PrivateIpAddress: text,
  SubnetId: text,
  VpcId: text,
  Tags: tagList,
});

const POLL_MS = 5000;

export const natGateway = tagged<z.infer<typeof schema>, NatGateway>({
  type: 'AWS::EC2::NatGateway',
  schema,
  resourceType: 'natgateway',
  isId: idLike(prefixed('nat'), 'NatGatewayId'),
  attributesOf: (NatGatewayId) => ({ NatGatewayId }),
  describe,
  isGone,
  madeOf,

  async create(ec2, { properties: { Tags: _tags, ...settings }, token }, TagSpecifications) {
    const command = new CreateNatGatewayCommand({ ...settings, ClientToken: token, TagSpecifications });
    return madeOf(present((await ec2.send(command)).NatGateway, 'NAT gateway'));
  },

  configure: (ec2, { id, isNew, wait }) => [isNew && wait !== 'none' && (() => available(ec2, id))],

  delete: (ec2, NatGatewayId, { now, checkpoint }) =>
    runSubsteps(now, {}, checkpoint, [
      () => unlessMissing(ec2.send(new DeleteNatGatewayCommand({ NatGatewayId }))),
      async () => {
        const [live] = (await unlessMissing(describe(ec2, [NatGatewayId]))) ?? [];
        return live && !isGone(live) && pending('The NAT gateway is being deleted', POLL_MS);
      },
    ]),

  read: (_ec2, live, declared) => ({
    ...pick(live, 'SubnetId', 'VpcId', 'ConnectivityType', 'AvailabilityMode'),
    // The primary address is fixed for the gateway's life, but is not listed until it has been set up.
    AllocationId: primaryOf(live)?.AllocationId ?? declared.AllocationId,
    PrivateIpAddress: primaryOf(live)?.PrivateIp ?? declared.PrivateIpAddress,
  }),
});

async function describe(
  ec2: EC2Client,
  NatGatewayIds?: string[],
  Filter?: Filter[],
): Promise<NatGateway[] | undefined> {
  return (await ec2.send(new DescribeNatGatewaysCommand({ NatGatewayIds, Filter }))).NatGateways;
}

function isGone({ State }: NatGateway): boolean {
  return State === 'deleted' || State === 'failed';
}

function primaryOf({ NatGatewayAddresses }: NatGateway): NatGatewayAddress | undefined {
  return NatGatewayAddresses?.find(({ IsPrimary }) => IsPrimary);
}

function madeOf(live: NatGateway): Made {
  const attributes = pick(live, 'NatGatewayId', 'AutoProvisionZones', 'AutoScalingIps', 'RouteTableId');
  return {
    physicalId: present(live.NatGatewayId, 'NAT gateway id'),
    attributes: toJson({ ...attributes, EniId: primaryOf(live)?.NetworkInterfaceId }),
  };
}

async function available(ec2: EC2Client, id: string): Promise<Pending | undefined> {
  const { State, FailureMessage = 'no reason was given' } = mustExist((await describe(ec2, [id]))?.[0], id);
  if (State === 'available') return undefined;
  if (State === 'pending') return pending('The NAT gateway is pending', POLL_MS);
  throw new CdkwaveError('RESOURCE_FAILED', `The NAT gateway ${id} is ${State}: ${FailureMessage}`);
}
