import {
  type Address,
  AllocateAddressCommand,
  AssociateAddressCommand,
  DescribeAddressesCommand,
  DescribeNatGatewaysCommand,
  DisassociateAddressCommand,
  type DomainType,
  type EC2Client,
  type Filter,
  ReleaseAddressCommand,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { isNamed, messageOf } from '../../contract/errors';
import type { JsonObject } from '../../contract/json';
import { done, type Made } from '../provider';
import { present } from '../shared/errors';
import { idLike } from '../shared/ids';
import { Patience } from '../shared/patience';
import { changed, pick, toJson } from '../shared/properties';
import { oneOf, partial, tagList, text } from '../shared/schema';
import { unlessMissing } from './api';
import { type Blocker, waitForBlockers } from './blockers';
import { tagged } from './tagged';

const schema = partial({
  Domain: oneOf<DomainType>(),
  InstanceId: text,
  NetworkBorderGroup: text,
  PublicIpv4Pool: text,
  Tags: tagList,
});

export const eip = tagged<z.infer<typeof schema>, Address>({
  type: 'AWS::EC2::EIP',
  schema,
  resourceType: 'elastic-ip',
  isId: idLike(/^([\d.]+\|)?eipalloc-\w+$/, 'AllocationId'),
  transient: ['IncorrectInstanceState', { name: 'InvalidInstanceID', message: /not in a valid state/i }],
  idIn: (physicalId) => physicalId.slice(physicalId.indexOf('|') + 1),
  describe,
  madeOf,
  replaces: (previous, properties) => ['PublicIpv4Pool'].filter((name) => changed({ previous, properties }, name)),

  attributesOf(physicalId): JsonObject {
    const [PublicIp = '', AllocationId] = physicalId.split('|');
    return AllocationId === undefined ? {} : { PublicIp, AllocationId, Ref: PublicIp };
  },

  async create(ec2, { properties }, TagSpecifications) {
    const input = { ...pick(properties, 'Domain', 'NetworkBorderGroup', 'PublicIpv4Pool'), TagSpecifications };
    return madeOf(await ec2.send(new AllocateAddressCommand(input)));
  },

  configure: (ec2, { id: AllocationId, previous, properties: { InstanceId } }) => [
    previous.InstanceId !== InstanceId &&
      (async () =>
        InstanceId
          ? ec2.send(new AssociateAddressCommand({ AllocationId, InstanceId, AllowReassociation: true }))
          : takeFrom(ec2, await get(ec2, AllocationId), previous.InstanceId)),
  ],

  async delete(ec2, AllocationId, { properties, now, checkpoint }) {
    const patience = new Patience(now, checkpoint);
    const live = await get(ec2, AllocationId);
    if (!live) return done();
    // In a default VPC, a release would take the address from whatever has it.
    if (live.AssociationId && !(await takeFrom(ec2, live, properties.InstanceId))) {
      return waitForBlockers([await userOf(ec2, live)], `The address ${live.PublicIp} is in use`, patience);
    }
    try {
      const { NetworkBorderGroup } = live;
      await unlessMissing(ec2.send(new ReleaseAddressCommand({ AllocationId, NetworkBorderGroup })));
      return done();
    } catch (error) {
      // EC2 answers AuthFailure for an address that a NAT gateway released a moment ago.
      if (!isNamed(error, 'InvalidIPAddress.InUse', 'AuthFailure')) throw error;
      return waitForBlockers([], messageOf(error), patience);
    }
  },

  read: (_ec2, live, declared) => ({
    ...pick(live, 'NetworkBorderGroup', 'PublicIpv4Pool'),
    // EC2 answers `vpc` to a request for `standard`.
    Domain: declared.Domain ?? live.Domain,
    // Where the template names no instance, an AWS::EC2::EIPAssociation may have attached the address.
    InstanceId: declared.InstanceId && (live.InstanceId || undefined),
  }),
});

async function describe(ec2: EC2Client, AllocationIds?: string[], Filters?: Filter[]): Promise<Address[] | undefined> {
  return (await ec2.send(new DescribeAddressesCommand({ AllocationIds, Filters }))).Addresses;
}

async function get(ec2: EC2Client, AllocationId: string): Promise<Address | undefined> {
  return (await unlessMissing(describe(ec2, [AllocationId])))?.[0];
}

function madeOf({ PublicIp, AllocationId }: Pick<Address, 'PublicIp' | 'AllocationId'>): Made {
  const physicalId = `${present(PublicIp, 'address')}|${present(AllocationId, 'allocation id')}`;
  return { physicalId, ref: PublicIp, attributes: toJson({ PublicIp, AllocationId }) };
}

/** Takes the address from that instance, if that is what has it. */
async function takeFrom(ec2: EC2Client, live: Address | undefined, instance: string | undefined): Promise<boolean> {
  if (!instance || live?.InstanceId !== instance) return false;
  await unlessMissing(ec2.send(new DisassociateAddressCommand({ AssociationId: live.AssociationId })));
  return true;
}

async function userOf(ec2: EC2Client, { AllocationId, InstanceId, NetworkInterfaceId }: Address): Promise<Blocker> {
  if (InstanceId) return { name: InstanceId };
  const command = new DescribeNatGatewaysCommand({
    Filter: [{ Name: 'state', Values: ['pending', 'available', 'deleting'] }],
  });
  const gateway = (await ec2.send(command)).NatGateways?.find(({ NatGatewayAddresses }) =>
    NatGatewayAddresses?.some((each) => each.AllocationId === AllocationId),
  );
  const name = gateway?.NatGatewayId ?? NetworkInterfaceId ?? 'its association';
  return { name, leaving: gateway?.State === 'deleting' };
}
