// An AWS that accepts every write, and whose reads show a resource as it was before the update.
import { Clients } from '../../../lambdas/aws/clients';
import { toTable } from '../../../lambdas/providers/dynamodb/global-table-schema';
import type { Provider } from '../../../lambdas/providers/provider';
import { pick } from '../../../lambdas/providers/shared/properties';
import { tagsIn } from '../../../lambdas/providers/shared/tags';
import { refusal } from '../../support/mocked-calls';
import { env, finish, now } from '../../support/provider';
import { sendingInvalidRequests } from '../../support/requests/record';

export interface Write {
  service: string;
  operation: string;
  input: any;
}

/** By operation: the answer, given the previous properties and the writes so far. Any other answer is empty. */
type Answers = Record<string, (previous: any, writes: Write[]) => object>;

const camel = (value: any): any =>
  typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(
        Object.entries(value).map(([key, each]) => [key[0]!.toLowerCase() + key.slice(1), camel(each)]),
      )
    : value;
const last = (writes: Write[], pattern: RegExp) => writes.findLast(({ operation }) => pattern.test(operation));
const listed = (items: any[] = []) => items.map(({ Id }) => ({ Id }));
const asTable = (properties: any) => (properties.Replicas ? toTable(properties) : properties);
const ruleOf = (rule: any, IsEgress: boolean) => ({
  ...rule,
  SecurityGroupRuleId: 'sgr-1',
  CidrIpv4: rule.CidrIp,
  IsEgress,
});

const ANSWERS: Record<string, Answers> = {
  acm: { DescribeCertificate: () => ({ Certificate: {} }) },
  apigateway: {
    GetAccount: (p) => ({ cloudwatchRoleArn: p.CloudWatchRoleArn, throttleSettings: { burstLimit: 1, rateLimit: 1 } }),
    GetAuthorizer: (p) => ({ ...camel(p), id: 'id' }),
    GetMethod(_, writes) {
      if (writes.at(-1)?.operation === 'DeleteMethod') throw refusal('NotFoundException');
      return {};
    },
    GetRestApi: (p) => ({ ...camel(p), apiKeySource: p.ApiKeySourceType, policy: p.Policy && '{}' }),
    GetStage: (p) => ({
      ...camel(p),
      accessLogSettings: camel(p.AccessLogSetting),
      canarySettings: camel(p.CanarySetting),
      methodSettings: p.MethodSettings && { 'ResourcePath/HttpMethod': camel(p.MethodSettings[0]) },
    }),
  },
  apigatewayv2: {
    GetAuthorizer: (p) => ({ ...p, AuthorizerId: 'id' }),
    GetRoute: (p, writes) => ({ ...p, RouteId: 'id', ...(last(writes, /^Delete/) && { RequestParameters: {} }) }),
  },
  appsync: {
    GetSchemaCreationStatus: () => ({ status: 'SUCCESS' }),
    ListApiKeys: () => ({ apiKeys: [{ id: 'id' }] }),
  },
  cloudfront: { GetDistribution: () => ({ Distribution: { DistributionConfig: { CallerReference: 'x' } } }) },
  cognitoidentityprovider: {
    DescribeUserPool: (p) => ({ UserPool: { ...p, Name: 'UserPoolName' } }),
    DescribeUserPoolClient: () => ({ UserPoolClient: { ClientName: 'ClientName' } }),
  },
  cloudwatchlogs: {
    DescribeLogGroups: (p) => ({ logGroups: [{ logGroupName: 'id', logGroupClass: p.LogGroupClass }] }),
    DescribeResourcePolicies: () => ({ resourcePolicies: [{}] }),
  },
  dynamodb: {
    DescribeTable(properties) {
      const p = asTable(properties);
      const Table = {
        ...p,
        TableName: 'id',
        TableArn: 'table',
        LatestStreamArn: 'stream',
        TableStatus: 'ACTIVE',
        BillingModeSummary: { BillingMode: p.BillingMode },
        TableClassSummary: { TableClass: p.TableClass },
        GlobalSecondaryIndexes: p.GlobalSecondaryIndexes?.map((index: any) => ({ ...index, IndexStatus: 'ACTIVE' })),
        SSEDescription: p.SSESpecification && { Status: 'ENABLED', KMSMasterKeyArn: p.SSESpecification.KMSMasterKeyId },
        StreamSpecification: p.StreamSpecification && { ...p.StreamSpecification, StreamEnabled: true },
      };
      return { Table };
    },
    DescribeTimeToLive: ({ TimeToLiveSpecification: ttl }) => ({
      TimeToLiveDescription: ttl && { ...ttl, TimeToLiveStatus: 'ENABLED' },
    }),
    DescribeKinesisStreamingDestination(p, writes) {
      const sent = last(writes, /Kinesis/);
      const live = sent ? sent.operation[0] !== 'D' && sent.input : asTable(p).KinesisStreamSpecification;
      return { KinesisDataStreamDestinations: live ? [{ ...live, DestinationStatus: 'ACTIVE' }] : [] };
    },
  },
  ec2: {
    AssociateRouteTable: () => ({ AssociationId: 'id' }),
    DescribeAddresses: (p) => ({ Addresses: [{ ...p, PublicIp: 'ip', AllocationId: 'id', AssociationId: 'x' }] }),
    DescribeIamInstanceProfileAssociations: (p, writes) => ({
      IamInstanceProfileAssociations: (p.IamInstanceProfile ?? last(writes, /Profile/)) && [
        { AssociationId: 'x', State: 'associated', IamInstanceProfile: { Arn: 'profile/web' } },
      ],
    }),
    DescribeInstances(_, writes) {
      const Name = last(writes, /^St(op|art)/)?.operation === 'StopInstances' ? 'stopped' : 'running';
      return { Reservations: [{ Instances: [{ InstanceId: 'id', VpcId: 'vpc', State: { Name } }] }] };
    },
    DescribeInternetGateways: () => ({
      InternetGateways: [{ InternetGatewayId: 'id', Attachments: [{ VpcId: 'VpcId', State: 'attached' }] }],
    }),
    DescribeNatGateways: () => ({ NatGateways: [{ NatGatewayId: 'id' }] }),
    DescribeNetworkAcls: (p) => ({ NetworkAcls: [{ Entries: [p] }] }),
    DescribeRouteTables: (p) => ({ RouteTables: [{ RouteTableId: 'id', Routes: [p] }] }),
    DescribeSecurityGroupRules: (p) => ({
      SecurityGroupRules: [
        ...(p.GroupId ? [p] : (p.SecurityGroupIngress ?? [])).map((rule: any) => ruleOf(rule, false)),
        ...(p.GroupId ? [p] : (p.SecurityGroupEgress ?? [])).map((rule: any) => ruleOf(rule, true)),
      ],
    }),
    DescribeSecurityGroups: () => ({ SecurityGroups: [{ GroupId: 'id' }] }),
    DescribeSubnets(p, writes) {
      const Ipv6CidrBlock = (last(writes, /SubnetCidrBlock/)?.input ?? p).Ipv6CidrBlock;
      const range = { Ipv6CidrBlock, AssociationId: 'x', Ipv6CidrBlockState: { State: 'associated' } };
      return { Subnets: [{ SubnetId: 'id', Ipv6CidrBlockAssociationSet: Ipv6CidrBlock && [range] }] };
    },
    DescribeVpcs: () => ({ Vpcs: [{ VpcId: 'id' }] }),
    GetDefaultCreditSpecification: () => ({ InstanceFamilyCreditSpecification: { CpuCredits: 'unlimited' } }),
  },
  eventbridge: { PutRule: () => ({ RuleArn: 'id' }) },
  iam: { GetPolicy: () => ({ Policy: { Arn: 'id' } }) },
  kms: { DescribeKey: (p) => ({ KeyMetadata: p }) },
  lambda: {
    GetEventSourceMapping: (p) => ({ ...p, State: 'Enabled' }),
    GetFunction: () => ({ Configuration: {} }),
    GetProvisionedConcurrencyConfig: (p) => ({
      RequestedProvisionedConcurrentExecutions: p.ProvisionedConcurrencyConfig && 20,
      Status: 'READY',
    }),
    UpdateAlias: () => ({ AliasArn: 'id' }),
    UpdateFunctionUrlConfig: () => ({ FunctionArn: 'id' }),
  },
  rds: { DescribeDBInstances: () => ({ DBInstances: [{ Endpoint: { Address: 'host' } }] }) },
  route53: {
    ChangeResourceRecordSets: () => ({ ChangeInfo: { Id: 'id' } }),
    GetHostedZone: (p) => p,
    ListQueryLoggingConfigs: (p) => ({
      QueryLoggingConfigs: p.QueryLoggingConfig && [{ ...p.QueryLoggingConfig, Id: 'id' }],
    }),
    ListResourceRecordSets: (p) => ({
      ResourceRecordSets: p.RecordSets?.map((each: any) => pick(each, 'Name', 'Type', 'SetIdentifier', 'AliasTarget')),
    }),
  },
  s3: {
    GetBucketAccelerateConfiguration: () => ({ Status: 'Enabled' }),
    GetBucketVersioning: () => ({ Status: 'Enabled' }),
    GetObjectLockConfiguration: (p) => p,
    ListBucketAnalyticsConfigurations: (p) => ({ AnalyticsConfigurationList: listed(p.AnalyticsConfigurations) }),
    ListBucketIntelligentTieringConfigurations: (p) => ({
      IntelligentTieringConfigurationList: listed(p.IntelligentTieringConfigurations),
    }),
    ListBucketInventoryConfigurations: (p) => ({ InventoryConfigurationList: listed(p.InventoryConfigurations) }),
    ListBucketMetricsConfigurations: (p) => ({ MetricsConfigurationList: listed(p.MetricsConfigurations) }),
  },
  secretsmanager: {
    DescribeSecret: (p, writes) => ({
      ARN: 'id',
      Type: p.Type,
      VersionIdsToStages: { first: ['AWSCURRENT'] },
      ReplicationStatus: (
        last(writes, /Replicat/)?.input.AddReplicaRegions ?? (last(writes, /Replicat/) ? [] : p.ReplicaRegions)
      )?.map((each: any) => ({ ...each, Status: 'InSync' })),
    }),
    GetSecretValue: () => ({ SecretString: '{}' }),
    GetRandomPassword: () => ({ RandomPassword: 'x' }),
  },
  sns: {
    ListSubscriptionsByTopic: (p) => ({
      Subscriptions: p.Subscription?.map((each: any) => ({ ...each, SubscriptionArn: 'arn:x' })),
    }),
  },
  ssm: { DescribeParameters: (p) => ({ Parameters: [{ Name: 'id', Tier: p.Tier }] }) },
};

/** Takes a provider through an update, and gives the writes that got through. `beforeWrite` may throw to refuse one. */
export async function updating(provider: Provider<any>, from: any, to: any, beforeWrite?: (write: Write) => void) {
  const writes: Write[] = [];
  async function send({ schema: [, namespace, operation], input }: any) {
    const call = { service: namespace.replace('com.amazonaws.', ''), operation, input };
    if (!/^(Get|List|Describe|Head)/.test(operation)) {
      beforeWrite?.(call);
      writes.push(call);
    }
    return ANSWERS[call.service]?.[operation]?.(from, writes) ?? {};
  }
  const create = (type: any) => Object.assign(Object.create(type.prototype), { config: {}, send });
  const context = { env, now, aws: new Clients({ callTimeoutMs: 1000, create }).in(env.region) };
  const request = {
    type: provider.type,
    logicalId: 'Thing',
    stackId: 'arn:aws:cloudformation:us-east-1:000000000000:stack/Test/id',
    token: 'token',
    physicalId: 'id',
    attributes: {},
    keep: new Set<string>(),
    previous: provider.schema.parse(from),
    previousTags: tagsIn(from[provider.tagProperty ?? '']),
    properties: provider.schema.parse(to),
    tags: tagsIn(to[provider.tagProperty ?? '']),
  };
  // A sample's values are made up. Its requests must still have the right fields, of the right types.
  await sendingInvalidRequests(
    () => finish((checkpoint) => provider.update(context, { ...request, checkpoint })),
    ['min', 'max', 'pattern', 'enum', 'union'],
  );
  return writes;
}
