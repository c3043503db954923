import * as EC2 from '@aws-sdk/client-ec2';
import { mockClient } from 'aws-sdk-client-mock';
import { eip } from '../../../lambdas/providers/ec2/eip';
import { gatewayAttachment } from '../../../lambdas/providers/ec2/gateway-attachment';
import { natGateway } from '../../../lambdas/providers/ec2/nat-gateway';
import { route } from '../../../lambdas/providers/ec2/route';
import { securityGroup } from '../../../lambdas/providers/ec2/security-group';
import { securityGroupIngress } from '../../../lambdas/providers/ec2/security-group-rule';
import { subnet } from '../../../lambdas/providers/ec2/subnet';
import { vpc } from '../../../lambdas/providers/ec2/vpc';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';
import { existing } from '../writes';

const ec2 = mockClient(EC2.EC2Client);
beforeEach(() => void ec2.reset().resolves({}));

const count = (command: unknown) => inputsOf(ec2, command).length;
const blocked = refusal('DependencyViolation', 'It has dependencies.');

describe('a new VPC', () => {
  test('is made once, and set up when EC2 shows it as available', async () => {
    ec2.on(EC2.CreateVpcCommand).resolves({ Vpc: { VpcId: 'vpc-1' } });
    ec2
      .on(EC2.DescribeVpcsCommand)
      .rejectsOnce(refusal('InvalidVpcID.NotFound'))
      .resolvesOnce({ Vpcs: [] })
      .resolvesOnce({ Vpcs: [{ State: 'pending' }] })
      .resolves({ Vpcs: [{ VpcId: 'vpc-1', State: 'available' }] });
    await new Driven(vpc, { CidrBlock: '10.0.0.0/16', EnableDnsHostnames: true, EnableDnsSupport: true }).create();
    expect(callsOf(ec2).slice(0, 6)).toEqual(['CreateVpc', ...Array(4).fill('DescribeVpcs'), 'ModifyVpcAttribute']);
    expect(inputsOf(ec2, EC2.ModifyVpcAttributeCommand)).toEqual([
      { VpcId: 'vpc-1', EnableDnsHostnames: { Value: true } },
    ]);
  });

  test.each([
    [{ InstanceTenancy: 'dedicated' }, {}, []],
    [{}, { InstanceTenancy: 'default' }, []],
    [{}, { InstanceTenancy: 'dedicated' }, ['InstanceTenancy']],
  ])('going from %j to %j is replaced for %j', (before: any, after: any, causes) => {
    expect(vpc.replaces!(before, after)).toEqual(causes);
  });
});

describe.each([
  ['a subnet', subnet, EC2.DeleteSubnetCommand, 'subnet-id'],
  ['a security group', securityGroup, EC2.DeleteSecurityGroupCommand, 'group-id'],
])('the delete of %s', (_, provider, Delete: any, Name) => {
  const thing = () =>
    existing(provider, 'id-1', provider === subnet ? { VpcId: 'vpc-1' } : { GroupDescription: 'Test' });

  test("outwaits Lambda's interfaces, and deletes one that it has released and its function gave up", async () => {
    ec2.on(Delete).callsFake(async () => (count(EC2.DeleteNetworkInterfaceCommand) > 0 ? {} : Promise.reject(blocked)));
    ec2.on(EC2.DescribeNetworkInterfacesCommand).callsFake(() => ({
      NetworkInterfaces: [
        {
          NetworkInterfaceId: 'eni-1',
          InterfaceType: 'lambda',
          Status: count(Delete) < 100 ? 'in-use' : 'available',
          TagSet: [{ Key: 'cdkwave:given-up-by', Value: 'fn' }],
        },
      ],
    }));
    await thing().delete();
    expect(count(Delete)).toBe(101);
    expect(inputsOf(ec2, EC2.DescribeNetworkInterfacesCommand)[0]).toEqual({ Filters: [{ Name, Values: ['id-1'] }] });
    expect(inputsOf(ec2, EC2.DeleteNetworkInterfaceCommand)).toEqual([{ NetworkInterfaceId: 'eni-1' }]);
  });

  test.each(['By hand', 'AWS Lambda VPC ENI-theirs'])(
    'fails with the name of an interface "%s" that stays, and leaves it alone',
    async (Description) => {
      ec2.on(Delete).rejects(blocked);
      ec2
        .on(EC2.DescribeNetworkInterfacesCommand)
        .resolves({ NetworkInterfaces: [{ NetworkInterfaceId: 'eni-2', Description, Status: 'available' }] });
      await expect(thing().delete()).rejects.toThrow(`It has dependencies. In the way: eni-2 (${Description}).`);
      expect(count(EC2.DeleteNetworkInterfaceCommand)).toBe(0);
    },
  );
});

test('a VPC that cannot be deleted names its contents, but not its defaults', async () => {
  ec2.on(EC2.DeleteVpcCommand).rejects(blocked);
  ec2.on(EC2.DescribeSubnetsCommand).resolves({ Subnets: [{ SubnetId: 'subnet-9' }] });
  ec2.on(EC2.DescribeSecurityGroupsCommand).resolves({ SecurityGroups: [{ GroupId: 'sg-0', GroupName: 'default' }] });
  await expect(existing(vpc, 'vpc-1', {}).delete()).rejects.toThrow('In the way: subnet-9. Remove');
});

test("a subnet's IPv6 range is changed with the settings that need it turned off", async () => {
  let ranges: any[] = [
    { AssociationId: 'old', Ipv6CidrBlock: '2001:db8:1::/64', Ipv6CidrBlockState: { State: 'associated' } },
  ];
  const [old] = ranges;
  ec2
    .on(EC2.DescribeSubnetsCommand)
    .callsFake(() => ({ Subnets: [{ SubnetId: 'subnet-1', Ipv6CidrBlockAssociationSet: ranges }] }));
  ec2.on(EC2.DisassociateSubnetCidrBlockCommand).callsFake(() => (ranges = []));
  ec2.on(EC2.AssociateSubnetCidrBlockCommand).callsFake(({ Ipv6CidrBlock }) => (ranges = [{ ...old, Ipv6CidrBlock }]));
  const common = { VpcId: 'vpc-1', AssignIpv6AddressOnCreation: true };
  await existing(subnet, 'subnet-1', { ...common, Ipv6CidrBlock: old.Ipv6CidrBlock }).update({
    ...common,
    Ipv6CidrBlock: '2001:db8:2:0:0:0:0:0/64',
  });
  expect(callsOf(ec2).filter((name) => !name.startsWith('Describe'))).toEqual([
    'ModifySubnetAttribute',
    'DisassociateSubnetCidrBlock',
    'AssociateSubnetCidrBlock',
    'ModifySubnetAttribute',
  ]);
  expect(
    inputsOf(ec2, EC2.ModifySubnetAttributeCommand).map((input) => input.AssignIpv6AddressOnCreation.Value),
  ).toEqual([false, true]);
});

describe("a gateway's detach", () => {
  const thing = () => existing(gatewayAttachment, 'igw-1|vpc-1', { VpcId: 'vpc-1', InternetGatewayId: 'igw-1' });

  test('waits for mapped addresses to go', async () => {
    ec2.on(EC2.DetachInternetGatewayCommand).rejectsOnce(blocked).rejectsOnce(blocked).resolves({});
    await thing().delete();
    expect(count(EC2.DetachInternetGatewayCommand)).toBe(3);
  });

  test('names the addresses that stay', async () => {
    ec2.on(EC2.DetachInternetGatewayCommand).rejects(blocked);
    ec2.on(EC2.DescribeNetworkInterfacesCommand).resolves({
      NetworkInterfaces: [
        { NetworkInterfaceId: 'eni-0' },
        { NetworkInterfaceId: 'eni-1', Association: { PublicIp: '192.0.2.1' }, Attachment: { InstanceId: 'i-1' } },
      ],
    });
    await expect(thing().delete()).rejects.toThrow('In the way: 192.0.2.1 on eni-1 (i-1).');
  });
});

describe("an address's release", () => {
  const thing = () => existing(eip, '192.0.2.1|eipalloc-1', {});
  const heldBy = (State: any, polls: number) => {
    ec2.on(EC2.DescribeAddressesCommand).callsFake(() => ({
      Addresses: [
        { AllocationId: 'eipalloc-1', AssociationId: count(EC2.DescribeAddressesCommand) < polls ? 'a-1' : undefined },
      ],
    }));
    ec2.on(EC2.DescribeNatGatewaysCommand).resolves({
      NatGateways: [{ NatGatewayId: 'nat-1', State, NatGatewayAddresses: [{ AllocationId: 'eipalloc-1' }] }],
    });
  };

  test('outwaits a NAT gateway that is being deleted', async () => {
    heldBy('deleting', 100);
    ec2.on(EC2.ReleaseAddressCommand).rejectsOnce(refusal('AuthFailure')).resolves({});
    await thing().delete();
    expect([count(EC2.DescribeAddressesCommand), count(EC2.ReleaseAddressCommand)]).toEqual([101, 2]);
  });

  test('is never sent while a NAT gateway stays', async () => {
    heldBy('available', Infinity);
    await expect(thing().delete()).rejects.toThrow('In the way: nat-1.');
    expect(count(EC2.ReleaseAddressCommand) + count(EC2.DisassociateAddressCommand)).toBe(0);
  });
});

describe('a NAT gateway', () => {
  const shownAs = (...states: any[]) => {
    ec2.on(EC2.CreateNatGatewayCommand).resolves({ NatGateway: { NatGatewayId: 'nat-1' } });
    ec2.on(EC2.DescribeNatGatewaysCommand).callsFake(() => ({
      NatGateways: [
        { NatGatewayId: 'nat-1', State: states.length > 1 ? states.shift() : states[0], FailureMessage: 'No gateway' },
      ],
    }));
    return new Driven(natGateway, { SubnetId: 'subnet-1' });
  };

  test('that fails to start says why', async () => {
    await expect(shownAs('pending', 'failed').create()).rejects.toThrow('nat-1 is failed: No gateway');
  });

  test('is not waited for with no wait, but its delete is', async () => {
    const thing = shownAs('pending', 'deleting', 'deleting', 'deleted');
    thing.context.wait = 'none';
    await thing.create();
    expect(count(EC2.DescribeNatGatewaysCommand)).toBe(1);
    expect(inputsOf(ec2, EC2.CreateNatGatewayCommand)[0].ClientToken).toBe(thing.token);
    await thing.delete();
    expect(count(EC2.DescribeNatGatewaysCommand)).toBe(4);
  });
});

test.each([
  [{ InstanceId: 'i-1' }, { InstanceId: 'i-1', NetworkInterfaceId: 'eni-1' }],
  [{ NetworkInterfaceId: 'eni-1' }, { InstanceId: 'i-1', NetworkInterfaceId: 'eni-1' }],
  [{ VpcEndpointId: 'vpce-1' }, { GatewayId: 'vpce-1' }],
])('a route to %j reads back as declared from %j', async (target: any, live) => {
  ec2
    .on(EC2.DescribeRouteTablesCommand)
    .resolves({ RouteTables: [{ Routes: [{ DestinationCidrBlock: '10.1.0.0/16', ...live }] }] });
  const declared = { RouteTableId: 'rtb-1', DestinationCidrBlock: '10.1.0.9/16', ...target };
  expect((await new Driven(route, declared).read())!.properties).toEqual(declared);
});

test("a rule's removed description is cleared, however its protocol is spelt", async () => {
  const live = { IpProtocol: 'tcp', FromPort: 80, ToPort: 80, CidrIpv4: '10.0.0.0/8' };
  ec2.on(EC2.DescribeSecurityGroupRulesCommand).resolves({
    SecurityGroupRules: [{ ...live, SecurityGroupRuleId: 'sgr-1', IsEgress: false, Description: 'Old' }],
  });
  const rule = { GroupId: 'sg-1', IpProtocol: 6, FromPort: '80', ToPort: 80, CidrIp: '10.0.0.0/8' };
  await new Driven(securityGroupIngress, { ...rule, Description: 'Old' }).update(rule);
  expect(inputsOf(ec2, EC2.ModifySecurityGroupRulesCommand)).toEqual([
    {
      GroupId: 'sg-1',
      SecurityGroupRules: [{ SecurityGroupRuleId: 'sgr-1', SecurityGroupRule: { ...live, Description: '' } }],
    },
  ]);
});
