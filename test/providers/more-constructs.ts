import { Duration, RemovalPolicy, SecretValue, type Stack } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import * as dynamodb from 'aws-cdk-lib/aws-dynamodb';
import * as ecr from 'aws-cdk-lib/aws-ecr';
import * as events from 'aws-cdk-lib/aws-events';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as kms from 'aws-cdk-lib/aws-kms';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { SqsDestination } from 'aws-cdk-lib/aws-lambda-destinations';
import type * as s3 from 'aws-cdk-lib/aws-s3';
import * as scheduler from 'aws-cdk-lib/aws-scheduler';
import { LambdaInvoke } from 'aws-cdk-lib/aws-scheduler-targets';
import * as secrets from 'aws-cdk-lib/aws-secretsmanager';
import * as sqs from 'aws-cdk-lib/aws-sqs';

export function addIdentities(stack: Stack) {
  const user = new iam.User(stack, 'Person', {
    path: '/a/',
    password: SecretValue.ssmSecure('p'),
    passwordResetRequired: true,
  });
  const statements = [new iam.PolicyStatement({ actions: ['s3:GetObject'], resources: ['*'] })];
  user.addManagedPolicy(new iam.ManagedPolicy(stack, 'Managed', { statements, description: 'd' }));
  new iam.CfnUserToGroupAddition(stack, 'Member', { groupName: 'team', users: [user.userName] });
  new iam.AccessKey(stack, 'AccessKey', { user, serial: 2, status: iam.AccessKeyStatus.INACTIVE });
  new iam.InstanceProfile(stack, 'Profile', { path: '/a/' });
  new kms.Key(stack, 'Rotating', {
    alias: 'rotating',
    multiRegion: true,
    rotationPeriod: Duration.days(90),
    pendingWindow: Duration.days(7),
  });
  new secrets.Secret(stack, 'Login').attach({
    asSecretAttachmentTarget: () => ({ targetId: 'db', targetType: secrets.AttachmentTargetType.RDS_DB_INSTANCE }),
  });
}

export function addStores(stack: Stack, key: kms.Key) {
  new ecr.Repository(stack, 'Kept', {
    encryptionKey: key,
    emptyOnDelete: true,
    removalPolicy: RemovalPolicy.DESTROY,
    imageScanOnPush: true,
    imageTagMutability: ecr.TagMutability.IMMUTABLE_WITH_EXCLUSION,
    imageTagMutabilityExclusionFilters: [ecr.ImageTagMutabilityExclusionFilter.wildcard('dev-*')],
    lifecycleRules: [{ maxImageCount: 5 }],
  });
  const partitionKey = { name: 'id', type: dynamodb.AttributeType.STRING };
  const limits = { maxReadRequestUnits: 5, maxWriteRequestUnits: 5 };
  new dynamodb.TableV2(stack, 'Global', {
    partitionKey,
    billing: dynamodb.Billing.onDemand(limits),
    globalSecondaryIndexes: [{ indexName: 'global', partitionKey, ...limits }],
    encryption: dynamodb.TableEncryptionV2.awsManagedKey(),
    dynamoStream: dynamodb.StreamViewType.NEW_IMAGE,
    timeToLiveAttribute: 'expires',
    tableClass: dynamodb.TableClass.STANDARD_INFREQUENT_ACCESS,
    deletionProtection: true,
    contributorInsightsSpecification: { enabled: true },
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    warmThroughput: { readUnitsPerSecond: 13000 },
  });
}

export function addTriggers(stack: Stack, key: kms.Key, bucket: s3.Bucket) {
  const deadLetterQueue = new sqs.Queue(stack, 'Dead');
  const code = lambda.Code.fromBucketV2(bucket, 'code.zip');
  const runtime = lambda.Runtime.NODEJS_22_X;
  const fn = new lambda.Function(stack, 'Released', {
    code,
    runtime,
    handler: 'index.handler',
    layers: [new lambda.LayerVersion(stack, 'Shared', { code, compatibleRuntimes: [runtime], license: 'MIT' })],
    currentVersionOptions: { description: 'd', provisionedConcurrentExecutions: 1 },
  });
  fn.addAlias('live', {
    additionalVersions: [
      { version: lambda.Version.fromVersionAttributes(stack, 'Old', { lambda: fn, version: '1' }), weight: 0.1 },
    ],
    onFailure: new SqsDestination(deadLetterQueue),
    retryAttempts: 0,
    maxEventAge: Duration.minutes(5),
  }).addFunctionUrl({
    invokeMode: lambda.InvokeMode.RESPONSE_STREAM,
    cors: { allowedOrigins: ['*'], maxAge: Duration.minutes(1) },
  });
  new events.EventBus(stack, 'Bus', {
    description: 'd',
    kmsKey: key,
    deadLetterQueue,
    logConfig: { level: events.Level.INFO },
  });
  new scheduler.Schedule(stack, 'Nightly', {
    schedule: scheduler.ScheduleExpression.rate(Duration.days(1)),
    target: new LambdaInvoke(fn, {
      deadLetterQueue,
      retryAttempts: 1,
      input: scheduler.ScheduleTargetInput.fromText('x'),
    }),
    timeWindow: scheduler.TimeWindow.flexible(Duration.minutes(5)),
    start: new Date('2040-01-01'),
    key,
  });
  const breach = {
    threshold: 1,
    evaluationPeriods: 2,
    datapointsToAlarm: 1,
    treatMissingData: cloudwatch.TreatMissingData.IGNORE,
  };
  fn.metricDuration({ statistic: 'p99' }).createAlarm(stack, 'Slow', breach);
  new cloudwatch.MathExpression({ expression: 'e * 2', usingMetrics: { e: fn.metricErrors() } }).createAlarm(
    stack,
    'Errors',
    breach,
  );
}
