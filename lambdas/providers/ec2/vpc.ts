import {
  CreateVpcCommand,
  DeleteVpcCommand,
  DescribeInternetGatewaysCommand,
  DescribeNetworkAclsCommand,
  DescribeRouteTablesCommand,
  DescribeSecurityGroupsCommand,
  DescribeSubnetsCommand,
  DescribeVpcAttributeCommand,
  DescribeVpcsCommand,
  type EC2Client,
  type Filter,
  ModifyVpcAttributeCommand,
  ModifyVpcTenancyCommand,
  type Tenancy,
  type Vpc,
} from '@aws-sdk/client-ec2';
import * as z from 'zod';
import { sameValue } from '../../contract/json';
import { type Made, pending } from '../provider';
import { present } from '../shared/errors';
import { idLike, prefixed } from '../shared/ids';
import { Patience } from '../shared/patience';
import { pick, toJson } from '../shared/properties';
import { flag, number, oneOf, partial, tagList, text } from '../shared/schema';
import type { Substep } from '../shared/steps';
import { mustExist, POLL_MS, where } from './api';
import { type Blocker, deleteOrWait } from './blockers';
import { rangeAs } from './cidr';
import { setting, tagged } from './tagged';

const schema = partial({
  CidrBlock: text,
  Ipv4IpamPoolId: text,
  Ipv4NetmaskLength: number,
  InstanceTenancy: oneOf<Tenancy>(),
  EnableDnsSupport: flag,
  EnableDnsHostnames: flag,
  Tags: tagList,
});

export const vpc = tagged<z.infer<typeof schema>, Vpc>({
  type: 'AWS::EC2::VPC',
  schema,
  resourceType: 'vpc',
  isId: idLike(prefixed('vpc'), 'VpcId'),
  volatile: ['CidrBlockAssociations', 'Ipv6CidrBlocks'],
  attributesOf: (VpcId) => ({ VpcId }),
  describe,
  madeOf,

  // A tenancy can only be changed to the default one.
  replaces: ({ InstanceTenancy: was = 'default' }, { InstanceTenancy: wanted = 'default' }) =>
    wanted === 'default' || sameValue(was, wanted) ? [] : ['InstanceTenancy'],

  async extraAttributes(ec2, { VpcId }) {
    const [{ SecurityGroups = [] }, { NetworkAcls = [] }] = await Promise.all([
      ec2.send(new DescribeSecurityGroupsCommand(where({ 'vpc-id': VpcId, 'group-name': 'default' }))),
      ec2.send(new DescribeNetworkAclsCommand(where({ 'vpc-id': VpcId, default: 'true' }))),
    ]);
    return { DefaultSecurityGroup: SecurityGroups[0]?.GroupId, DefaultNetworkAcl: NetworkAcls[0]?.NetworkAclId };
  },

  unrecorded: ({ CidrBlockAssociationSet = [], Ipv6CidrBlockAssociationSet = [] }) => ({
    CidrBlockAssociations: CidrBlockAssociationSet.filter((each) => each.CidrBlockState?.State === 'associated').map(
      (each) => each.AssociationId,
    ),
    Ipv6CidrBlocks: Ipv6CidrBlockAssociationSet.filter((each) => each.Ipv6CidrBlockState?.State === 'associated').map(
      (each) => each.Ipv6CidrBlock,
    ),
  }),

  async create(ec2, { properties }, TagSpecifications) {
    const input = pick(properties, 'CidrBlock', 'Ipv4IpamPoolId', 'Ipv4NetmaskLength', 'InstanceTenancy');
    return madeOf(present((await ec2.send(new CreateVpcCommand({ ...input, TagSpecifications }))).Vpc, 'VPC'));
  },

  configure(ec2, change) {
    const { id: VpcId, isNew, previous, properties } = change;
    const toggle = (name: 'EnableDnsSupport' | 'EnableDnsHostnames', fallback: boolean): Substep =>
      setting(
        change,
        (each) => each[name],
        fallback,
        (Value) => ec2.send(new ModifyVpcAttributeCommand({ VpcId, [name]: { Value } })),
      );
    return [
      isNew &&
        (async () =>
          mustExist((await describe(ec2, [VpcId]))?.[0], VpcId).State === 'pending' &&
          pending('The VPC is pending', POLL_MS)),
      toggle('EnableDnsSupport', true),
      toggle('EnableDnsHostnames', false),
      (previous.InstanceTenancy ?? 'default') !== 'default' &&
        (properties.InstanceTenancy ?? 'default') === 'default' &&
        (() => ec2.send(new ModifyVpcTenancyCommand({ VpcId, InstanceTenancy: 'default' }))),
    ];
  },

  delete: (ec2, VpcId, { now, checkpoint }) =>
    deleteOrWait(new Patience(now, checkpoint), ec2.send(new DeleteVpcCommand({ VpcId })), () =>
      contentsOf(ec2, VpcId),
    ),

  async read(ec2, { VpcId, CidrBlock, InstanceTenancy }, declared) {
    const [support, hostnames] = await Promise.all([
      ec2.send(new DescribeVpcAttributeCommand({ VpcId, Attribute: 'enableDnsSupport' })),
      ec2.send(new DescribeVpcAttributeCommand({ VpcId, Attribute: 'enableDnsHostnames' })),
    ]);
    return {
      // These only chose the range, and cannot change.
      ...pick(declared, 'Ipv4IpamPoolId', 'Ipv4NetmaskLength'),
      CidrBlock: rangeAs(declared.CidrBlock, CidrBlock),
      InstanceTenancy,
      EnableDnsSupport: support.EnableDnsSupport?.Value,
      EnableDnsHostnames: hostnames.EnableDnsHostnames?.Value,
    };
  },
});

async function describe(ec2: EC2Client, VpcIds?: string[], Filters?: Filter[]): Promise<Vpc[] | undefined> {
  return (await ec2.send(new DescribeVpcsCommand({ VpcIds, Filters }))).Vpcs;
}

function madeOf({ VpcId, CidrBlock }: Vpc): Made {
  return { physicalId: present(VpcId, 'VPC id'), attributes: toJson({ VpcId, CidrBlock }) };
}

/** What is in a VPC besides what goes with it: its default security group and ACL, and its main route table. */
async function contentsOf(ec2: EC2Client, VpcId: string): Promise<Blocker[]> {
  const inside = where({ 'vpc-id': VpcId });
  const [{ Subnets = [] }, { SecurityGroups = [] }, { RouteTables = [] }, { NetworkAcls = [] }, gateways] =
    await Promise.all([
      ec2.send(new DescribeSubnetsCommand(inside)),
      ec2.send(new DescribeSecurityGroupsCommand(inside)),
      ec2.send(new DescribeRouteTablesCommand(inside)),
      ec2.send(new DescribeNetworkAclsCommand(inside)),
      ec2.send(new DescribeInternetGatewaysCommand(where({ 'attachment.vpc-id': VpcId }))),
    ]);
  return [
    ...Subnets.map((each) => each.SubnetId),
    ...SecurityGroups.filter((each) => each.GroupName !== 'default').map((each) => each.GroupId),
    ...RouteTables.filter((each) => !each.Associations?.some(({ Main }) => Main)).map((each) => each.RouteTableId),
    ...NetworkAcls.filter((each) => !each.IsDefault).map((each) => each.NetworkAclId),
    ...(gateways.InternetGateways ?? []).map((each) => each.InternetGatewayId),
  ].map((name = '') => ({ name }));
}
