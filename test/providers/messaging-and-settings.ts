import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { rule } from '../../lambdas/providers/events/rule';
import { logGroup } from '../../lambdas/providers/logs/log-group';
import { secret } from '../../lambdas/providers/secretsmanager/secret';
import { topic } from '../../lambdas/providers/sns/topic';
import { queue } from '../../lambdas/providers/sqs/queue';
import { parameter } from '../../lambdas/providers/ssm/parameter';
import { Driven } from '../support/provider';

const sqs = () => new SQS({ useQueueUrlAsEndpoint: false });
export const sns = () => new SNS();
export const make = (provider: any, properties: any = {}) => new Driven(provider, properties).create();
export const idOf = async (provider: any, properties?: any) => (await make(provider, properties)).made.physicalId;
export const without = (properties: any, name: string) =>
  Object.fromEntries(Object.entries(properties).filter(([key]) => key !== name)) as any;
export const arn = (service: string, resource: string) => `arn:aws:${service}:us-east-1:000000000000:${resource}`;
export const ROLE = 'arn:aws:iam::000000000000:role/helper';

export const queueAttributes = async (QueueUrl: string): Promise<any> =>
  (await sqs().getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes ?? {};
export const topicAttributes = async (TopicArn: string) => (await sns().getTopicAttributes({ TopicArn })).Attributes!;
export const endpointsOf = async (TopicArn: string) =>
  (await sns().listSubscriptionsByTopic({ TopicArn })).Subscriptions!.map(({ Endpoint }) => Endpoint);
export const valueOf = async (SecretId: string) =>
  (await new SecretsManager().getSecretValue({ SecretId })).SecretString!;
export const targetsOf = async (Rule: string, EventBusName?: string) =>
  (await new EventBridge().listTargetsByRule({ Rule, EventBusName })).Targets;

/** `optional` has, for each property: a first value, a second, and what AWS shows for the second and for none. */
export const NAMED: Record<string, any> = {
  parameter: {
    provider: parameter,
    required: { Type: 'String', Value: 'abc' },
    optional: {
      Description: ['one', 'two', 'two', undefined],
      AllowedPattern: ['^.+$', '^[a-z]+$', '^[a-z]+$', undefined],
    },
    attributes: (name: string) => ({ Type: 'String', Value: 'abc', Arn: arn('ssm', `parameter/${name}`) }),
    live: async (name: string) =>
      (await new SSM().describeParameters({ ParameterFilters: [{ Key: 'Name', Values: [name] }] })).Parameters![0],
  },
  queue: {
    provider: queue,
    required: { FifoQueue: true },
    optional: {
      ContentBasedDeduplication: [false, true, 'true', 'false'],
      FifoThroughputLimit: ['perQueue', 'perMessageGroupId', 'perMessageGroupId', 'perQueue'],
      DeduplicationScope: ['queue', 'messageGroup', 'messageGroup', 'queue'],
      DelaySeconds: [1, 2, '2', '0'],
      KmsDataKeyReusePeriodSeconds: [60, 120, '120', '300'],
      KmsMasterKeyId: ['alias/one', 'alias/two', 'alias/two', undefined],
      MaximumMessageSize: [1024, 2048, '2048', '1048576'],
      MessageRetentionPeriod: [60, 120, '120', '345600'],
      ReceiveMessageWaitTimeSeconds: [1, 2, '2', '0'],
      RedriveAllowPolicy: [
        { redrivePermission: 'allowAll' },
        { redrivePermission: 'denyAll' },
        '{"redrivePermission":"denyAll"}',
        undefined,
      ],
      SqsManagedSseEnabled: [false, false, 'false', 'true'],
      VisibilityTimeout: [5, 0, '0', '30'],
    },
    attributes: (name: string, url: string) => ({ Arn: arn('sqs', name), QueueName: name, QueueUrl: url }),
    live: (url: string) => queueAttributes(url).catch(() => undefined),
  },
  topic: {
    provider: topic,
    required: { FifoTopic: true },
    optional: {
      ArchivePolicy: [
        { MessageRetentionPeriod: 1 },
        { MessageRetentionPeriod: 2 },
        '{"MessageRetentionPeriod":2}',
        '{}',
      ],
      ContentBasedDeduplication: [false, true, 'true', 'false'],
      DisplayName: ['one', 'two', 'two', undefined],
      FifoThroughputScope: ['Topic', 'MessageGroup', 'MessageGroup', 'Topic'],
      KmsMasterKeyId: ['alias/one', 'alias/two', 'alias/two', undefined],
      MaximumMessageSize: [1024, 2048, '2048', '262144'],
      SignatureVersion: ['2', '2', '2', '1'],
      TracingConfig: ['PassThrough', 'Active', 'Active', 'PassThrough'],
    },
    attributes: (name: string) => ({ TopicArn: arn('sns', name), TopicName: name }),
    live: (id: string) => topicAttributes(id).catch(() => undefined),
  },
  'log group': {
    provider: logGroup,
    required: {},
    optional: { RetentionInDays: [7, 14, 14, undefined] },
    attributes: (name: string) => ({
      Arn: arn('logs', `log-group:${name}:*`),
      LogGroupArn: arn('logs', `log-group:${name}`),
    }),
    live: async (name: string) => {
      const [group] = (await new CloudWatchLogs().describeLogGroups({ logGroupNamePrefix: name })).logGroups!;
      return group && { RetentionInDays: group.retentionInDays };
    },
  },
  secret: {
    provider: secret,
    required: {},
    optional: {
      Description: ['one', 'two', 'two', undefined],
      KmsKeyId: ['alias/one', 'alias/two', 'alias/two', undefined],
    },
    attributes: (name: string) => ({ Id: expect.stringContaining(arn('secretsmanager', `secret:${name}-`)) }),
    live: (SecretId: string) => new SecretsManager().describeSecret({ SecretId }).catch(() => undefined),
  },
  rule: {
    provider: rule,
    required: { ScheduleExpression: 'rate(1 day)' },
    // The emulator keeps a Description or RoleArn that PutRule leaves out, unlike AWS: rule.test.ts removes those.
    optional: {
      Description: ['one', 'two', 'two'],
      EventPattern: [{ source: ['one'] }, { source: ['two'] }, '{"source":["two"]}', undefined],
      RoleArn: [ROLE, `${ROLE}2`, `${ROLE}2`],
      State: ['ENABLED', 'DISABLED', 'DISABLED', 'ENABLED'],
    },
    attributes: (name: string) => ({ Arn: arn('events', `rule/${name}`), RuleName: name }),
    live: (id: string) => new EventBridge().describeRule({ Name: id.split('/')[1] }).catch(() => undefined),
  },
};

export const SUBSCRIPTION_SETTINGS = {
  FilterPolicy: { order: { size: ['big'] } },
  FilterPolicyScope: 'MessageBody',
  RawMessageDelivery: true,
  RedrivePolicy: { deadLetterTargetArn: arn('sqs', 'dead') },
  DeliveryPolicy: { healthyRetryPolicy: { numRetries: 5 } },
};
