import { DescribeSecurityGroupRulesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { make, type Row, TAGS } from '../../support/conformance';

const vpc = async () => (await make('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })).Ref;
const inVpc = async (type: string, VpcId: string, more = {}) =>
  (await make(`AWS::EC2::${type}`, { VpcId, ...more })).Ref;
const subnet = (VpcId: string) => inVpc('Subnet', VpcId, { CidrBlock: '10.0.1.0/24' });
const group = (VpcId: string) => inVpc('SecurityGroup', VpcId, { GroupDescription: 'Test' });
const gateway = async () => (await make('AWS::EC2::InternetGateway')).Ref;
const instance = async () => ({
  ImageId: 'ami-0abcdef1234567890',
  InstanceType: 't3.micro',
  SubnetId: await subnet(await vpc()),
});

const tagsOnly = (create: object) => ({
  create: { ...create, Tags: TAGS.create },
  update: { Tags: TAGS.update },
  remove: { Tags: undefined },
});
const port = (number: number) => ({ IpProtocol: 'tcp', FromPort: number, ToPort: number });
const range = (number: number) => ({ ...port(number), CidrIp: '10.0.0.0/16' });

async function egressPorts(id: string) {
  const command = new DescribeSecurityGroupRulesCommand({ Filters: [{ Name: 'group-id', Values: [id] }] });
  const { SecurityGroupRules = [] } = await new EC2Client().send(command);
  return SecurityGroupRules.filter(({ IsEgress }) => IsEgress).map(({ FromPort }) => FromPort);
}

const READ_AFRESH = 'Other resources change it, so it is read when it is needed.';
const REQUIRED = 'Every property is required.';
const KEEPS_DESCRIPTION = 'The emulator cannot clear a description.';
const REGIONAL = 'Only a regional gateway has it.';

export const rows: Row[] = [
  {
    type: 'AWS::EC2::VPC',
    lacks: {
      CidrBlockAssociations: READ_AFRESH,
      Ipv6CidrBlocks: READ_AFRESH,
      VpcEncryptionControl: 'A VPC that has one goes to Cloud Control.',
    },
    setUp: () => ({
      create: { CidrBlock: '10.0.0.0/16', EnableDnsSupport: false, InstanceTenancy: 'default', Tags: TAGS.create },
      update: { EnableDnsSupport: true, EnableDnsHostnames: true, Tags: TAGS.update },
      remove: { EnableDnsSupport: true, EnableDnsHostnames: false, Tags: undefined },
    }),
  },
  {
    type: 'AWS::EC2::Subnet',
    lacks: {
      Ipv6CidrBlocks: READ_AFRESH,
      OutpostArn: 'It is not on an Outpost.',
      NetworkAclAssociationId: 'The emulator links no subnet to an ACL.',
      BlockPublicAccessStates: 'The emulator does not report it.',
    },
    setUp: async () => ({
      create: {
        VpcId: await vpc(),
        CidrBlock: '10.0.1.0/24',
        AvailabilityZone: 'us-east-1b',
        MapPublicIpOnLaunch: true,
        Tags: TAGS.create,
      },
      update: {
        PrivateDnsNameOptionsOnLaunch: { HostnameType: 'resource-name', EnableResourceNameDnsARecord: true },
        Tags: TAGS.update,
      },
      remove: { MapPublicIpOnLaunch: false, PrivateDnsNameOptionsOnLaunch: undefined, Tags: undefined },
    }),
  },
  { type: 'AWS::EC2::RouteTable', setUp: async () => tagsOnly({ VpcId: await vpc() }) },
  { type: 'AWS::EC2::InternetGateway', setUp: () => tagsOnly({}) },
  {
    type: 'AWS::EC2::Route',
    skip: { remove: REQUIRED },
    setUp: async () => ({
      create: {
        RouteTableId: await inVpc('RouteTable', await vpc()),
        DestinationCidrBlock: '0.0.0.0/0',
        GatewayId: await gateway(),
      },
      update: { GatewayId: await gateway() },
    }),
  },
  {
    type: 'AWS::EC2::SubnetRouteTableAssociation',
    skip: { update: 'Every change replaces it.', remove: REQUIRED },
    async setUp() {
      const VpcId = await vpc();
      return { create: { SubnetId: await subnet(VpcId), RouteTableId: await inVpc('RouteTable', VpcId) } };
    },
  },
  {
    type: 'AWS::EC2::VPCGatewayAttachment',
    skip: { remove: REQUIRED },
    setUp: async () => ({
      create: { VpcId: await vpc(), InternetGatewayId: await gateway() },
      update: { InternetGatewayId: await gateway() },
    }),
  },
  {
    type: 'AWS::EC2::EIP',
    setUp: async () => ({
      create: { Domain: 'vpc', Tags: TAGS.create },
      update: { InstanceId: (await make('AWS::EC2::Instance', await instance())).Ref, Tags: TAGS.update },
      remove: { InstanceId: undefined, Tags: undefined },
    }),
  },
  {
    type: 'AWS::EC2::NatGateway',
    lacks: {
      AutoProvisionZones: REGIONAL,
      AutoScalingIps: REGIONAL,
      RouteTableId: REGIONAL,
      EniId: 'The emulator gives it no interface.',
    },
    setUp: async () =>
      tagsOnly({ SubnetId: await subnet(await vpc()), AllocationId: (await make('AWS::EC2::EIP')).AllocationId }),
  },
  {
    type: 'AWS::EC2::SecurityGroup',
    setUp: async () => ({
      create: {
        GroupDescription: 'Test',
        VpcId: await vpc(),
        SecurityGroupIngress: [range(80), { ...range(22), Description: 'Old' }],
        SecurityGroupEgress: [range(443)],
        Tags: TAGS.create,
      },
      check: async ({ made }) => expect(await egressPorts(made.physicalId)).toEqual([443]),
      update: { SecurityGroupIngress: [range(8080), { ...range(22), Description: 'New' }], Tags: TAGS.update },
      remove: { SecurityGroupIngress: undefined, SecurityGroupEgress: undefined, Tags: undefined },
    }),
  },
  {
    type: 'AWS::EC2::SecurityGroupIngress',
    skip: { remove: KEEPS_DESCRIPTION },
    async setUp() {
      const GroupId = await group(await vpc());
      return {
        create: { GroupId, ...port(80), SourceSecurityGroupId: GroupId, Description: 'Old' },
        update: { Description: 'New' },
      };
    },
  },
  {
    type: 'AWS::EC2::SecurityGroupEgress',
    skip: { revert: KEEPS_DESCRIPTION, remove: KEEPS_DESCRIPTION },
    async setUp() {
      const GroupId = await group(await vpc());
      return {
        create: { GroupId, ...range(443) },
        check: async () => expect(await egressPorts(GroupId)).toEqual([443]),
        update: { Description: 'New' },
      };
    },
  },
  {
    type: 'AWS::EC2::Instance',
    async setUp() {
      const profile = async () => {
        const AssumeRolePolicyDocument = {
          Version: '2012-10-17',
          Statement: [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'ec2.amazonaws.com' } }],
        };
        const role = await make('AWS::IAM::Role', { AssumeRolePolicyDocument });
        return (await make('AWS::IAM::InstanceProfile', { Roles: [role.Ref] })).Ref;
      };
      return {
        create: { ...(await instance()), IamInstanceProfile: await profile(), Tags: TAGS.create },
        update: { IamInstanceProfile: await profile(), Tags: TAGS.update },
        remove: { IamInstanceProfile: undefined, Tags: undefined },
      };
    },
  },
];
