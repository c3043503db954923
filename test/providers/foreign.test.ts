import * as GatewayV2 from '@aws-sdk/client-apigatewayv2';
import * as EC2 from '@aws-sdk/client-ec2';
import * as Events from '@aws-sdk/client-eventbridge';
import * as IAM from '@aws-sdk/client-iam';
import * as Lambda from '@aws-sdk/client-lambda';
import * as Route53 from '@aws-sdk/client-route-53';
import * as S3 from '@aws-sdk/client-s3';
import { mockClient } from 'aws-sdk-client-mock';
import { directProviders } from '../../lambdas/providers';
import { withCleanup } from '../../lambdas/providers/shared/steps';
import { inputsOf, refusal } from '../support/mocked-calls';
import { allow, trust } from './life-cycle-tools';
import { existing, writesOf } from './writes';

// What someone else has added to one of our resources, or put in its place.

const gateway = mockClient(GatewayV2.ApiGatewayV2Client);
const ec2 = mockClient(EC2.EC2Client);
const events = mockClient(Events.EventBridgeClient);
const iam = mockClient(IAM.IAMClient);
const lambda = mockClient(Lambda.LambdaClient);
const route53 = mockClient(Route53.Route53Client);
const s3 = mockClient(S3.S3Client);
beforeEach(() => {
  for (const client of [gateway, ec2, events, iam, lambda, route53, s3]) client.reset().resolves({});
});

const ours = (type: string, id: string, properties: any) =>
  existing(
    directProviders.find((each) => each.type === `AWS::${type}`)!,
    id,
    properties,
  );

describe('a function in a VPC', () => {
  const outside = { Role: 'role', Code: { ImageUri: 'image' } };
  const inside = { ...outside, VpcConfig: { SubnetIds: ['subnet-1'] } };
  const marked = () => inputsOf(ec2, EC2.CreateTagsCommand).flatMap(({ Resources }) => Resources);
  beforeEach(() => {
    const uuid = '2f6d8f2c-0b6f-4c1a-9e7b-3a3a1c2b4d5e';
    const NetworkInterfaces = ['fn', `fn-${uuid}`, 'fn-2', `fn-2-${uuid}`].map((name, index) => ({
      NetworkInterfaceId: `eni-${index}`,
      Description: `AWS Lambda VPC ENI-${name}`,
    }));
    ec2.on(EC2.DescribeNetworkInterfacesCommand).resolves({ NetworkInterfaces });
    lambda.on(Lambda.GetFunctionCommand).resolves({ Configuration: {} });
  });

  test("gives up its own interfaces when it is deleted, and not a similarly named function's", async () => {
    await ours('Lambda::Function', 'fn', inside).delete();
    expect(marked()).toEqual(['eni-0', 'eni-1']);
  });

  test('gives them up when it leaves the VPC, and one that was never in it asks EC2 nothing', async () => {
    await ours('Lambda::Function', 'fn', outside).delete();
    expect(ec2.calls()).toEqual([]);
    await ours('Lambda::Function', 'fn', inside).update(outside);
    expect(marked()).toEqual(['eni-0', 'eni-1']);
  });
});

describe("a rule with someone else's target", () => {
  const job = { Id: 'job', Arn: 'arn:job' };
  const rule = () => ours('Events::Rule', 'arn:aws:events:us-east-1:1:rule/nightly', { Targets: [job] });
  beforeEach(
    () =>
      void events.on(Events.ListTargetsByRuleCommand).resolves({ Targets: [job, { Id: 'audit', Arn: 'arn:theirs' }] }),
  );

  test('is not deleted, and loses no target', async () => {
    await expect(rule().delete()).rejects.toThrow('it still has: target audit (arn:theirs).');
    expect(writesOf(events)).toEqual([]);
  });

  test('does not overwrite it, and changes nothing else first', async () => {
    const update = rule().update({ Description: 'new', Targets: [job, { Id: 'audit', Arn: 'arn:ours' }] });
    await expect(update).rejects.toMatchObject({ code: 'NAME_TAKEN' });
    expect(writesOf(events)).toEqual([]);
  });
});

test.each([
  ['changes', { Policy: { Statement: [{ Sid: 'new' }] } }, ['new', 'theirs']],
  ['goes', {}, ['theirs']],
])("a bus keeps someone else's statement when its own policy %s", async (_, after, kept) => {
  events.on(Events.DescribeEventBusCommand).resolves({ Policy: '{"Statement":[{"Sid":"old"},{},{"Sid":"theirs"}]}' });
  await ours('Events::EventBus', 'b', { Name: 'b', Policy: { Statement: [{ Sid: 'old' }, {}] } }).update({
    Name: 'b',
    ...after,
  });
  const written = writesOf(events).map(([name, { Policy }]) => [name, JSON.parse(Policy).Statement]);
  expect(written).toEqual([['PutPermission', kept.map((Sid) => ({ Sid }))]]);
});

test.each([
  ['change', ['new'], ['new', 'theirs']],
  ['go', undefined, ['theirs']],
])("a bucket keeps someone else's notifications when its own %s", async (_, after, kept) => {
  const Event = 's3:ObjectCreated:*' as const;
  const to = (queues?: string[]) =>
    queues ? { NotificationConfiguration: { QueueConfigurations: queues.map((Queue) => ({ Queue, Event })) } } : {};
  s3.on(S3.GetBucketNotificationConfigurationCommand).resolves({
    EventBridgeConfiguration: {},
    QueueConfigurations: ['old', 'theirs'].map((QueueArn) => ({ QueueArn, Events: [Event] })),
  });
  await ours('S3::Bucket', 'b', to(['old'])).update(to(after) as any);
  expect(inputsOf(s3, S3.PutBucketNotificationConfigurationCommand)[0].NotificationConfiguration).toEqual({
    EventBridgeConfiguration: {},
    QueueConfigurations: kept.map((QueueArn) => ({ QueueArn, Events: [Event] })),
  });
});

test.each([
  ['IAM::Role', { AssumeRolePolicyDocument: trust('ec2.amazonaws.com') }],
  ['IAM::User', {}],
])("an %s does not overwrite someone else's inline policy, but repeats its own write", async (type, base) => {
  const adding = (Action: string) =>
    ours(type, 'holder', base).update({ ...base, Policies: [{ PolicyName: 'p', PolicyDocument: allow(Action) }] });
  iam.resolves({ PolicyDocument: JSON.stringify(allow('s3:*')) } as any);
  await expect(adding('sqs:*')).rejects.toMatchObject({ code: 'NAME_TAKEN' });
  expect(writesOf(iam)).toEqual([]);
  await adding('s3:*');
  expect(writesOf(iam)).toHaveLength(1);
});

test.each([
  ['IAM::User', {}, IAM.DeleteUserCommand, 'group theirs, inline policy extra, access key AKIA1'],
  ['IAM::ManagedPolicy', { PolicyDocument: {} }, IAM.DeletePolicyCommand, 'role theirs'],
  ['IAM::InstanceProfile', { Roles: [] }, IAM.DeleteInstanceProfileCommand, 'role theirs'],
])('an %s that others still use names them, and detaches none', async (type, properties, Delete: any, names) => {
  const Roles = [{ RoleName: 'theirs' }];
  iam.resolves({
    Groups: [{ GroupName: 'theirs' }],
    PolicyNames: ['extra'],
    AccessKeyMetadata: [{ AccessKeyId: 'AKIA1' }],
    PolicyRoles: Roles,
    InstanceProfile: { Roles },
  } as any);
  iam.on(Delete).rejects(refusal('DeleteConflictException'));
  const id = type === 'IAM::ManagedPolicy' ? 'arn:aws:iam::000000000000:policy/app' : 'app';
  await expect(ours(type, id, properties).delete()).rejects.toThrow(`it still has: ${names}.`);
  expect(new Set(writesOf(iam).map(([name]) => `${name}Command`))).toEqual(new Set([Delete.name]));
});

describe('a DNS record', () => {
  const key = { Name: 'a.example', Type: 'A' as const };
  const values = (...all: string[]) => ({ ResourceRecords: all.map((Value) => ({ Value })) });
  function deleting(declared: object, live: object) {
    route53.resolves({ ResourceRecordSets: [{ ...key, ...live }], ChangeInfo: { Id: 'C1' } } as any);
    return ours('Route53::RecordSet', 'Z1|a.example|A', { HostedZoneId: 'Z1', ...key, ...declared }).delete();
  }

  test('with none of our values is left', async () => {
    await expect(deleting({ ResourceRecords: ['192.0.2.1'] }, values('192.0.2.9'))).rejects.toThrow('left alone');
    expect(writesOf(route53)).toEqual([]);
  });

  test.each([
    [{ ResourceRecords: ['2001:DB8:0:0::1'] }, values('2001:db8::1', '2001:db8::2')],
    [
      { AliasTarget: { DNSName: 'LB.example', HostedZoneId: 'Z2' } },
      { AliasTarget: { DNSName: 'dualstack.lb.example.', HostedZoneId: 'Z2', EvaluateTargetHealth: false } },
    ],
  ])('%j is recognised however Route 53 spells it', async (declared, live) => {
    await deleting(declared, live);
    expect(writesOf(route53)).toHaveLength(1);
  });
});

test.each([
  [{ NatGatewayId: 'nat-ours' }, 'deleted'],
  [{ NetworkInterfaceId: 'eni-gone', State: 'blackhole' }, 'deleted'],
  [{ NatGatewayId: 'nat-theirs' }, 'left alone'],
])('a route that now has %j is %s', async (target: any, outcome) => {
  const DestinationCidrBlock = '0.0.0.0/0';
  ec2.on(EC2.DescribeRouteTablesCommand).resolves({ RouteTables: [{ Routes: [{ DestinationCidrBlock, ...target }] }] });
  const route = ours('EC2::Route', 'id', { RouteTableId: 'rtb-1', DestinationCidrBlock, NatGatewayId: 'nat-ours' });
  expect(await route.delete().then(() => 'deleted', String)).toContain(outcome);
  expect(writesOf(ec2)).toHaveLength(outcome === 'deleted' ? 1 : 0);
});

test.each([
  ['sgr-ours', [], 1],
  ['sgr-restored', [{ Key: 'cdkwave:standalone' }], 1],
  ['sgr-theirs', [], 0],
])('the ingress rule %s with the tags %j is revoked %i times', async (SecurityGroupRuleId, Tags, times) => {
  const live = { SecurityGroupRuleId, Tags, IsEgress: false, IpProtocol: '-1', CidrIpv4: '10.0.0.0/8' };
  ec2.on(EC2.DescribeSecurityGroupRulesCommand).resolves({ SecurityGroupRules: [live] });
  const rule = ours('EC2::SecurityGroupIngress', 'sg-1|-1|-1|-1', {
    GroupId: 'sg-1',
    IpProtocol: '-1',
    CidrIp: '10.0.0.0/8',
  });
  rule.made.attributes.Id = 'sgr-ours';
  await rule.delete();
  expect(writesOf(ec2)).toHaveLength(times);
});

describe('a repeated create that has found what it made', () => {
  test('hands over a zone that it then cannot read', async () => {
    const zone = ours('Route53::HostedZone', '', { Name: 'a.example' });
    const HostedZones = [{ Id: '/hostedzone/Z1', Name: 'a.example.', CallerReference: zone.token }];
    route53.on(Route53.CreateHostedZoneCommand).rejects(refusal('HostedZoneAlreadyExists'));
    route53.on(Route53.ListHostedZonesByNameCommand).resolves({ HostedZones });
    route53.on(Route53.GetHostedZoneCommand).rejects(refusal('AccessDenied'));

    await expect(zone.create()).rejects.toMatchObject({ name: 'FailedAfterMaking', made: { physicalId: 'Z1' } });
  });

  test.each([refusal('Throttling'), new Error('The answer was lost')])('is sent again after "%s"', async (error) => {
    const create = withCleanup(async (exists) => {
      exists({ physicalId: 'id', attributes: {} });
      throw error;
    });
    await expect(create).rejects.toBe(error);
  });

  test('hands over a route that it then cannot set', async () => {
    gateway.on(GatewayV2.GetRoutesCommand).resolves({ Items: [{ RouteId: 'r1', RouteKey: 'GET /' }] });
    gateway.on(GatewayV2.UpdateRouteCommand).rejects(refusal('BadRequestException'));
    const route = ours('ApiGatewayV2::Route', '', { ApiId: 'api', RouteKey: 'GET /', Target: 'nowhere' });
    await expect(route.create()).rejects.toMatchObject({ name: 'FailedAfterMaking', made: { physicalId: 'r1' } });
  });
});
