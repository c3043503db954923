import { EC2 } from '@aws-sdk/client-ec2';
import { make, providerOf } from '../../support/conformance';
import { useEmulator } from '../../support/emulator';
import { Driven } from '../../support/provider';

useEmulator();

let VpcId: string;
beforeAll(async () => void (VpcId = (await make('AWS::EC2::VPC', { CidrBlock: '10.0.0.0/16' })).Ref));

const made = (type: string, properties: any) => new Driven(providerOf(`AWS::EC2::${type}`), properties).create();
const idOf = async (type: string, properties: any = { VpcId }) => (await made(type, properties)).made.physicalId;
const slotsOf = (thing: Driven) => thing.provider.slots!(thing.request().properties);
const to = (port: number) => ({ IpProtocol: 'tcp', FromPort: port, ToPort: port, CidrIp: '10.0.0.0/8' });
const group = (more = {}) => made('SecurityGroup', { VpcId, GroupDescription: 'Test', ...more });

async function portsOf({ made: { physicalId } }: Driven, egress: boolean) {
  const answer = await new EC2().describeSecurityGroupRules({ Filters: [{ Name: 'group-id', Values: [physicalId] }] });
  return answer.SecurityGroupRules!.filter(({ IsEgress }) => IsEgress === egress).map(({ FromPort }) => FromPort);
}

describe("a security group's default egress rule", () => {
  test('comes back when its last egress rule is removed', async () => {
    const thing = await group({ SecurityGroupEgress: [to(443)] });
    await thing.update({ ...thing.properties, SecurityGroupEgress: [] });
    expect(await portsOf(thing, true)).toEqual([-1]);
  });

  test('stays away while a rule of its own limits it', async () => {
    const thing = await group({ SecurityGroupEgress: [to(443)] });
    await made('SecurityGroupEgress', { GroupId: thing.made.physicalId, ...to(53) });
    await thing.update({ ...thing.properties, SecurityGroupEgress: [] });
    expect(await portsOf(thing, true)).toEqual([53]);
  });

  test('survives a further rule if the template declares it', async () => {
    const thing = await group({ SecurityGroupEgress: [{ IpProtocol: '-1', CidrIp: '0.0.0.0/0' }] });
    await made('SecurityGroupEgress', { GroupId: thing.made.physicalId, ...to(53) });
    expect(await portsOf(thing, true)).toEqual([-1, 53]);
  });
});

test('a rule that moves into its group survives the delete of its resource, and goes when the group drops it', async () => {
  const thing = await group();
  const rule = await made('SecurityGroupIngress', { GroupId: thing.made.physicalId, ...to(80) });
  await thing.update({ ...thing.properties, SecurityGroupIngress: [to(80)] });
  await rule.delete();
  expect(await portsOf(thing, false)).toEqual([80]);
  await thing.update({ ...thing.properties, SecurityGroupIngress: [] });
  expect(await portsOf(thing, false)).toEqual([]);
});

test('a group shows a rule that was added by hand, not one that is a resource, and an update removes neither', async () => {
  const thing = await group({ SecurityGroupIngress: [to(80)] });
  const GroupId = thing.made.physicalId;
  await made('SecurityGroupIngress', { GroupId, ...to(81) });
  await new EC2().authorizeSecurityGroupIngress({ GroupId, ...to(22) });
  expect((await thing.read())!.properties.SecurityGroupIngress).toEqual([to(80), to(22)]);
  await thing.update({ ...thing.properties, SecurityGroupIngress: [] });
  expect(await portsOf(thing, false)).toEqual([81, 22]);
});

test('a group with no rules shows one that was added by hand, and only then any', async () => {
  const thing = await group();
  expect(Object.keys((await thing.read())!.properties).filter((key) => key.endsWith('gress'))).toEqual([]);
  await new EC2().authorizeSecurityGroupIngress({ GroupId: thing.made.physicalId, ...to(22) });
  expect((await thing.read())!.properties.SecurityGroupIngress).toEqual([to(22)]);
});

test('a route survives the delete of a predecessor with its destination', async () => {
  const key = { RouteTableId: await idOf('RouteTable'), DestinationCidrBlock: '0.0.0.0/0' };
  const old = await made('Route', { ...key, GatewayId: await idOf('InternetGateway', {}) });
  const GatewayId = await idOf('InternetGateway', {});
  await old.delete(slotsOf(await made('Route', { ...key, GatewayId })));
  const { RouteTables } = await new EC2().describeRouteTables({ RouteTableIds: [key.RouteTableId] });
  expect(RouteTables![0]!.Routes!.filter((each) => each.GatewayId !== 'local')).toMatchObject([{ GatewayId }]);
});

test('a subnet moves to another table, moves back in a rollback, and is then let go', async () => {
  const SubnetId = await idOf('Subnet', { VpcId, CidrBlock: '10.0.1.0/24' });
  const tables = async () => {
    const answer = await new EC2().describeRouteTables({
      Filters: [{ Name: 'association.subnet-id', Values: [SubnetId] }],
    });
    return answer.RouteTables!.map(({ RouteTableId }) => RouteTableId);
  };
  const [first, second] = [await idOf('RouteTable'), await idOf('RouteTable')];
  const old = await made('SubnetRouteTableAssociation', { SubnetId, RouteTableId: first });
  const recorded = old.made;
  const successor = await made('SubnetRouteTableAssociation', { SubnetId, RouteTableId: second });
  expect(await tables()).toEqual([second]);
  await successor.delete(slotsOf(old));
  await old.update(old.properties);
  expect(await tables()).toEqual([first]);
  await Object.assign(old, { made: recorded }).delete();
  expect(await tables()).toEqual([]);
});
