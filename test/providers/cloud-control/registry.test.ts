import { DescribeTypeCommand } from '@aws-sdk/client-cloudformation';
import { cloudControl } from '../../../lambdas/providers/cloud-control';
import { fromModel, identifierIn } from '../../../lambdas/providers/cloud-control/model';
import { RecentSchemas } from '../../../lambdas/providers/cloud-control/type-schema';
import { identify } from '../../../lambdas/providers/import-ids';
import { inputsOf } from '../../support/mocked-calls';
import { contextFor, env } from '../../support/provider';
import { BUS, useFake, WIDGET } from './types';

const world = useFake();
const POLICY = 'arn:aws:autoscaling:us-east-1:1:scalingPolicy:9:resource/ecs/service/c/s:policyName/p';
const ROUTE = { LocalGatewayRouteTableId: 'table', DestinationCidrBlock: '10.0.0.0/24' };

test.each([
  ['ApiGateway::Model', 'api|Book', 'Book'],
  ['ApiGateway::RequestValidator', 'api|abc123', 'abc123'],
  ['ApplicationAutoScaling::ScalingPolicy', `${POLICY}|ecs:service:DesiredCount`, POLICY],
  ['ApplicationAutoScaling::ScalableTarget', 'table/t|dynamodb:table:ReadCapacityUnits|dynamodb', undefined],
  ['AutoScaling::LifecycleHook', 'group|hook', 'hook'],
  ['AutoScaling::ScheduledAction', 'action|group', 'action'],
  ['Cognito::UserPoolUICustomizationAttachment', 'pool|client', 'UserPoolUICustomizationAttachment-pool-client'],
  ['DataZone::EnvironmentActions', 'domain|environment|action', 'domain|action'],
  ['DataZone::ProjectMembership', 'domain|member|USER_IDENTIFIER|project', undefined],
  ['DevOpsAgent::Trigger', 'space|trigger', 'trigger'],
  ['Lambda::Permission', 'function|statement', 'statement'],
  ['MediaPackageV2::ChannelPolicy', 'group|channel', 'group/channel'],
  ['EC2::VPCCidrBlock', 'vpc-cidr-assoc-1|vpc-1', 'vpc-cidr-assoc-1'],
  ['EKS::FargateProfile', 'cluster|profile', 'cluster/profile'],
  ['EKS::IdentityProviderConfig', 'name|cluster|oidc', 'cluster/oidc/name'],
  ['Glue::Table', '111111111111|database|table', 'table'],
  ['SES::ReceiptRule', 'rule|set', 'rule'],
  ['WAFv2::WebACL', 'name|id|REGIONAL', undefined],
])('Ref of %s follows from the id %s alone', (type, id, ref) => {
  expect(world.family.providerFor(`AWS::${type}`).attributesOf!(id, env).Ref).toBe(ref);
});

test.each([
  ['ApiGateway::Model', { RestApiId: 'api' }, 'Book', { physicalId: 'api|Book' }],
  ['EKS::FargateProfile', { ClusterName: 'cluster' }, 'cluster/profile', { physicalId: 'cluster|profile' }],
  ['EC2::LocalGatewayRoute', ROUTE, 'table|10.0.0.0/24', { physicalId: '10.0.0.0/24|table' }],
  ['EC2::LocalGatewayRoute', ROUTE, '10.0.0.0/24|table', { physicalId: '10.0.0.0/24|table' }],
  ['DataZone::EnvironmentActions', {}, 'domain|environment|action', { physicalId: 'domain|environment|action' }],
  ['Logs::MetricFilter', { LogGroupName: 'group' }, 'filter', { physicalId: 'group|filter', ref: 'filter' }],
])('an import of %s finds the identifier from what CloudFormation shows', async (name, properties, physicalId, ids) => {
  const type = `AWS::${name}`;
  const request: any = { type, properties, physicalId };
  expect(await identify(world.family.providerFor(type), 'cc-api', contextFor(), request)).toEqual(ids);
});

test("the registry's identifier and attributes count, where our table has others", () => {
  const schema: any = { identifier: ['Owner', 'Name'], readOnly: [['Owner'], ['Novelty']] };
  expect(identifierIn(BUS, { Name: 'bus', Owner: 'me' }, schema)).toBe('me|bus');
  expect(fromModel(BUS, 'me|bus', { Novelty: 1 }, schema).attributes).toEqual({ Name: 'bus', Owner: 'me', Novelty: 1 });
});

test('Ref of a GraphQL API is its ARN, whether the registry knows it by that or by its id', () => {
  const model = { ApiId: 'abc', Arn: 'arn:aws:appsync:us-east-1:1:apis/abc' };
  const refs = (['ApiId', 'Arn'] as const).map((name) => {
    const made = fromModel('AWS::AppSync::GraphQLApi', model[name], model, { identifier: [name] } as any);
    return made.ref ?? made.physicalId;
  });
  expect(refs).toEqual([model.Arn, model.Arn]);
});

test("a warm Lambda keeps the schemas of AWS's own types for a while, by region", async () => {
  const recent = new RecentSchemas();
  const asked = async (type: string, minutes: number, region = env.region) => {
    const before = inputsOf(world.fake.registry, DescribeTypeCommand).length;
    const context = { ...contextFor(), env: { ...env, region }, now: () => minutes * 60_000 };
    await cloudControl(recent).refusals(context, type, {});
    return inputsOf(world.fake.registry, DescribeTypeCommand).length > before;
  };
  expect([await asked(BUS, 0), await asked(BUS, 14), await asked(BUS, 14, 'eu-west-1')]).toEqual([true, false, true]);
  expect([await asked(BUS, 16), await asked(BUS, 17)]).toEqual([true, false]);
  for (const type of [WIDGET, 'AWS::Nope::Thing'])
    expect([await asked(type, 0), await asked(type, 1)]).toEqual([true, true]);
});
