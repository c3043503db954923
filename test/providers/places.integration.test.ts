import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { Route53 } from '@aws-sdk/client-route-53';
import { make, providerOf } from '../support/conformance';
import { useEmulator } from '../support/emulator';
import { Driven } from '../support/provider';

// Types that fill places on something that others use too: each changes its own places, and no others.

useEmulator();

const made = (type: string, properties: any) => new Driven(providerOf(type), properties).create();
const slotsOf = ({ provider, properties }: Driven) => provider.slots!(provider.schema.parse(properties));

test("a group's members leave with an update or a delete, but for a stranger and one that is to be kept", async () => {
  const [iam, GroupName] = [new IAM(), 'staff'];
  const members = async () => (await iam.getGroup({ GroupName })).Users!.map(({ UserName }) => UserName!).sort();
  await iam.createGroup({ GroupName });
  for (const UserName of ['ann', 'bob', 'cat', 'stranger']) await iam.createUser({ UserName });
  await iam.addUserToGroup({ GroupName, UserName: 'stranger' });

  const addition = await made('AWS::IAM::UserToGroupAddition', { GroupName, Users: ['ann', 'bob'] });
  await addition.update({ GroupName, Users: ['bob', 'cat'] });
  expect(await members()).toEqual(['bob', 'cat', 'stranger']);
  await iam.removeUserFromGroup({ GroupName, UserName: 'bob' });
  expect((await addition.read())!.properties.Users).toEqual(['cat']);
  await addition.update({ GroupName, Users: ['bob', 'cat'] });
  await addition.delete(slotsOf(addition).slice(1));
  expect(await members()).toEqual(['cat', 'stranger']);
});

test('a propagation moves to another gateway, and its Ref with it', async () => {
  const ec2 = new EC2();
  const VpcId = (await make('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })).Ref;
  const RouteTableIds = [(await make('AWS::EC2::RouteTable', { VpcId })).Ref];
  const gateway = async () => (await ec2.createVpnGateway({ Type: 'ipsec.1' })).VpnGateway!.VpnGatewayId!;
  const [first, second] = [await gateway(), await gateway()];
  const propagation = await made('AWS::EC2::VPNGatewayRoutePropagation', { VpnGatewayId: first, RouteTableIds });
  await propagation.update({ VpnGatewayId: second, RouteTableIds });
  const { RouteTables } = await ec2.describeRouteTables({ RouteTableIds });
  expect([RouteTables![0]!.PropagatingVgws, propagation.made.physicalId]).toEqual([[{ GatewayId: second }], second]);
});

test('an ACL entry whose number has come to mean something else is not deleted', async () => {
  const ec2 = new EC2();
  const VpcId = (await make('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })).Ref;
  const { NetworkAclId } = (await ec2.createNetworkAcl({ VpcId })).NetworkAcl!;
  const rule = { NetworkAclId, RuleNumber: 5, Egress: false, Protocol: '-1', CidrBlock: '10.1.0.0/16' };
  const entry = await made('AWS::EC2::NetworkAclEntry', { ...rule, RuleAction: 'allow' });
  await ec2.replaceNetworkAclEntry({ ...rule, RuleAction: 'deny' });
  await expect(entry.delete()).rejects.toThrow("may be someone else's");
  expect((await entry.read())!.properties.RuleAction).toBe('deny');
});

describe('a record set group', () => {
  const GROUP = 'AWS::Route53::RecordSetGroup';
  const zone = async (Name: string) => (await make('AWS::Route53::HostedZone', { Name })).Ref;
  const record = (Name: string, value = '192.0.2.1') => ({ Name, Type: 'A', TTL: '60', ResourceRecords: [value] });
  const namesIn = async (HostedZoneId: string) =>
    (await new Route53().listResourceRecordSets({ HostedZoneId })).ResourceRecordSets!.flatMap(({ Type, Name }) =>
      Type === 'A' ? [Name] : [],
    );

  test('removes the records that it drops, and none at all if one of them is now a stranger', async () => {
    const HostedZoneId = await zone('one.example');
    const [a, b, c] = ['a', 'b', 'c'].map((name) => record(`${name}.one.example`));
    const group = await made(GROUP, { HostedZoneId, RecordSets: [a, b, c] });
    await group.update({ HostedZoneId, RecordSets: [b, c] });
    const stranger = await made('AWS::Route53::RecordSet', { HostedZoneId, ...record('c.one.example', '192.0.2.9') });
    expect(slotsOf(group)).toContain(slotsOf(stranger)[0]);
    await expect(group.delete()).rejects.toThrow("may be someone else's");
    expect(await namesIn(HostedZoneId)).toEqual(['b.one.example.', 'c.one.example.']);
    await group.delete(slotsOf(stranger));
    expect(await namesIn(HostedZoneId)).toEqual(['c.one.example.']);
  });

  test('refuses a record that names another zone', async () => {
    const [HostedZoneId, other] = [await zone('two.example'), await zone('three.example')];
    const RecordSets = [record('a.two.example'), { ...record('b.two.example'), HostedZoneId: other }];
    await expect(made(GROUP, { HostedZoneId, RecordSets })).rejects.toThrow('Put it in a group of its own');
    expect(await namesIn(HostedZoneId)).toEqual([]);
  });
});
