import {
  AssociateSubnetCidrBlockCommand,
  CreateSubnetCommand,
  DeleteSubnetCommand,
  DescribeNetworkAclsCommand,
  DescribeSubnetsCommand,
  DisassociateSubnetCidrBlockCommand,
  type EC2Client,
  type Filter,
  type HostnameType,
  ModifySubnetAttributeCommand,
  type ModifySubnetAttributeRequest,
  type Subnet,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { type Made, pending, type Pending } from '../provider';
import { present } from '../shared/errors';
import { idLike, prefixed } from '../shared/ids';
import { Patience } from '../shared/patience';
import { pick, toJson } from '../shared/properties';
import { flag, number, oneOf, partial, tagList, text } from '../shared/schema';
import type { Substep } from '../shared/steps';
import { mustExist, POLL_MS, where } from './api';
import { blockingInterfaces, deleteOrWait, LAMBDA_RELEASE_MS } from './blockers';
import { rangeAs } from './cidr';
import { type Change, setting, tagged } from './tagged';

const schema = partial({
  VpcId: text,
  AvailabilityZone: text,
  AvailabilityZoneId: text,
  OutpostArn: text,
  CidrBlock: text,
  Ipv4IpamPoolId: text,
  Ipv4NetmaskLength: number,
  Ipv6CidrBlock: text,
  MapPublicIpOnLaunch: flag,
  AssignIpv6AddressOnCreation: flag,
  EnableDns64: flag,
  PrivateDnsNameOptionsOnLaunch: partial({
    HostnameType: oneOf<HostnameType>(),
    EnableResourceNameDnsARecord: flag,
    EnableResourceNameDnsAAAARecord: flag,
  }),
  Tags: tagList,
}).required({ VpcId: true });
type Properties = z.infer<typeof schema>;

const PLACE = ['VpcId', 'AvailabilityZone', 'AvailabilityZoneId', 'OutpostArn'] as const;
const FROM_POOL = ['Ipv4IpamPoolId', 'Ipv4NetmaskLength'] as const;

export const subnet = tagged<Properties, Subnet>({
  type: 'AWS::EC2::Subnet',
  schema,
  resourceType: 'subnet',
  isId: idLike(prefixed('subnet'), 'SubnetId'),
  timeoutMs: LAMBDA_RELEASE_MS,
  volatile: ['Ipv6CidrBlocks'],
  attributesOf: (SubnetId) => ({ SubnetId }),
  describe,
  madeOf,
  unrecorded: (live) => ({ Ipv6CidrBlocks: ipv6RangesOf(live) }),

  async extraAttributes(ec2, { SubnetId, VpcId }) {
    const filter = where({ 'vpc-id': VpcId, 'association.subnet-id': SubnetId });
    const { NetworkAcls = [] } = await ec2.send(new DescribeNetworkAclsCommand(filter));
    const link = NetworkAcls.flatMap((acl) => acl.Associations ?? []).find((each) => each.SubnetId === SubnetId);
    return { NetworkAclAssociationId: link?.NetworkAclAssociationId };
  },

  async create(ec2, { properties }, TagSpecifications) {
    const input = { ...pick(properties, ...PLACE, ...FROM_POOL, 'CidrBlock', 'Ipv6CidrBlock'), TagSpecifications };
    return madeOf(present((await ec2.send(new CreateSubnetCommand(input))).Subnet, 'subnet'));
  },

  configure(ec2, change) {
    const { id, isNew, previous, properties } = change;
    const renumbered = !isNew && previous.Ipv6CidrBlock !== properties.Ipv6CidrBlock;
    if (!renumbered) return [isNew && (() => available(ec2, id)), ...settings(ec2, change)];
    // EC2 keeps an IPv6 range for as long as a setting needs it, so those are off while the range changes.
    const { PrivateDnsNameOptionsOnLaunch: names } = previous;
    const withoutIpv6 = {
      ...previous,
      VpcId: properties.VpcId,
      AssignIpv6AddressOnCreation: false,
      EnableDns64: false,
      PrivateDnsNameOptionsOnLaunch: { ...names, EnableResourceNameDnsAAAARecord: false },
    };
    return [
      ...settings(ec2, { ...change, properties: withoutIpv6 }),
      () => renumber(ec2, change),
      ...settings(ec2, { ...change, previous: withoutIpv6 }),
    ];
  },

  delete: (ec2, SubnetId, { now, checkpoint }) =>
    deleteOrWait(new Patience(now, checkpoint), ec2.send(new DeleteSubnetCommand({ SubnetId })), () =>
      blockingInterfaces(ec2, { 'subnet-id': SubnetId }),
    ),

  read(_ec2, live, declared) {
    const names = live.PrivateDnsNameOptionsOnLaunch ?? {};
    const shownNames = Object.entries(names).filter(
      ([name, value]) => name in (declared.PrivateDnsNameOptionsOnLaunch ?? {}) || (value && value !== 'ip-name'),
    );
    const [ipv6] = ipv6RangesOf(live);
    return {
      ...pick(declared, ...FROM_POOL),
      ...pick(live, ...PLACE, 'MapPublicIpOnLaunch', 'AssignIpv6AddressOnCreation', 'EnableDns64'),
      CidrBlock: rangeAs(declared.CidrBlock, live.CidrBlock),
      // Where the template gives none, a range may be an AWS::EC2::SubnetCidrBlock.
      Ipv6CidrBlock: declared.Ipv6CidrBlock && rangeAs(declared.Ipv6CidrBlock, ipv6),
      PrivateDnsNameOptionsOnLaunch:
        (declared.PrivateDnsNameOptionsOnLaunch ?? shownNames[0]) && Object.fromEntries(shownNames),
    };
  },
});

async function describe(ec2: EC2Client, SubnetIds?: string[], Filters?: Filter[]): Promise<Subnet[] | undefined> {
  return (await ec2.send(new DescribeSubnetsCommand({ SubnetIds, Filters }))).Subnets;
}

function madeOf(live: Subnet): Made {
  const attributes = pick(live, ...PLACE, 'SubnetId', 'CidrBlock', 'BlockPublicAccessStates');
  return { physicalId: present(live.SubnetId, 'subnet id'), attributes: toJson(attributes) };
}

function ipv6RangesOf({ Ipv6CidrBlockAssociationSet: all = [] }: Subnet): string[] {
  return all.flatMap((each) => (each.Ipv6CidrBlockState?.State === 'associated' ? (each.Ipv6CidrBlock ?? []) : []));
}

async function available(ec2: EC2Client, id: string): Promise<Pending | false> {
  const live = mustExist((await describe(ec2, [id]))?.[0], id);
  const associating = live.Ipv6CidrBlockAssociationSet?.some(
    (each) => each.Ipv6CidrBlockState?.State === 'associating',
  );
  return (live.State === 'pending' || associating === true) && pending('The subnet is pending', POLL_MS);
}

/** ModifySubnetAttribute takes one setting a call. */
function settings(ec2: EC2Client, change: Change<Properties>): Substep[] {
  const modify = (input: Partial<ModifySubnetAttributeRequest>): Promise<unknown> =>
    ec2.send(new ModifySubnetAttributeCommand({ ...input, SubnetId: change.id }));
  const toggle = (name: string, valueIn: (each: Partial<Properties>) => boolean | undefined): Substep =>
    setting(change, valueIn, false, (Value) => modify({ [name]: { Value } }));
  return [
    ...(['MapPublicIpOnLaunch', 'AssignIpv6AddressOnCreation', 'EnableDns64'] as const).map((name) =>
      toggle(name, (each) => each[name]),
    ),
    ...(['EnableResourceNameDnsARecord', 'EnableResourceNameDnsAAAARecord'] as const).map((name) =>
      toggle(`${name}OnLaunch`, (each) => each.PrivateDnsNameOptionsOnLaunch?.[name]),
    ),
    setting<Properties, HostnameType>(
      change,
      (each) => each.PrivateDnsNameOptionsOnLaunch?.HostnameType,
      'ip-name',
      (PrivateDnsHostnameTypeOnLaunch) => modify({ PrivateDnsHostnameTypeOnLaunch }),
    ),
  ];
}

/** Takes one step towards the wanted IPv6 range. A subnet has one at most, so the old one goes first. */
async function renumber(ec2: EC2Client, { id, previous, properties }: Change<Properties>): Promise<Pending | false> {
  const { Ipv6CidrBlockAssociationSet: all = [] } = mustExist((await describe(ec2, [id]))?.[0], id);
  const waiting = pending("The subnet's IPv6 range is changing", POLL_MS);
  if (all.some((each) => each.Ipv6CidrBlockState?.State?.endsWith('associating'))) return waiting;
  const holding = (range: string | undefined): string | undefined =>
    range &&
    all.find((each) => each.Ipv6CidrBlockState?.State === 'associated' && rangeAs(range, each.Ipv6CidrBlock) === range)
      ?.AssociationId;
  const { Ipv6CidrBlock } = properties;
  if (holding(Ipv6CidrBlock)) return false;
  const AssociationId = holding(previous.Ipv6CidrBlock);
  if (AssociationId) await ec2.send(new DisassociateSubnetCidrBlockCommand({ AssociationId }));
  else if (Ipv6CidrBlock) await ec2.send(new AssociateSubnetCidrBlockCommand({ SubnetId: id, Ipv6CidrBlock }));
  else return false;
  return waiting;
}
