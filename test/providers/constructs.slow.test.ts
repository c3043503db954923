import { App, Duration, Size, Stack, Tags } from 'aws-cdk-lib';
import * as dynamodb from 'aws-cdk-lib/aws-dynamodb';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as ecr from 'aws-cdk-lib/aws-ecr';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as kinesis from 'aws-cdk-lib/aws-kinesis';
import * as kms from 'aws-cdk-lib/aws-kms';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import * as sources from 'aws-cdk-lib/aws-lambda-event-sources';
import * as s3 from 'aws-cdk-lib/aws-s3';
import * as secrets from 'aws-cdk-lib/aws-secretsmanager';
import * as sqs from 'aws-cdk-lib/aws-sqs';
import { directProviders } from '../../lambdas/providers';
import { addIdentities, addStores, addTriggers } from './more-constructs';

const days = (count: number) => Duration.days(count);

function addBuckets(stack: Stack, key: kms.Key) {
  const other = new s3.Bucket(stack, 'Other', {
    versioned: true,
    websiteRedirect: { hostName: 'example.com', protocol: s3.RedirectProtocol.HTTPS },
  });
  const storageClass = s3.StorageClass.GLACIER;
  return new s3.Bucket(stack, 'Bucket', {
    bucketName: 'rich',
    encryptionKey: key,
    bucketKeyEnabled: true,
    blockedEncryptionTypes: [s3.BlockedEncryptionType.SSE_C],
    enforceSSL: true,
    versioned: true,
    blockPublicAccess: s3.BlockPublicAccess.BLOCK_ALL,
    accessControl: s3.BucketAccessControl.LOG_DELIVERY_WRITE,
    objectOwnership: s3.ObjectOwnership.OBJECT_WRITER,
    objectLockDefaultRetention: s3.ObjectLockRetention.governance(days(1)),
    transferAcceleration: true,
    transitionDefaultMinimumObjectSize: s3.TransitionDefaultMinimumObjectSize.VARIES_BY_STORAGE_CLASS,
    lifecycleRules: [
      {
        id: 'aged',
        prefix: 'a/',
        tagFilters: { a: 'b' },
        objectSizeGreaterThan: 1,
        objectSizeLessThan: 9,
        expiration: days(99),
        transitions: [{ storageClass, transitionAfter: days(9) }],
        noncurrentVersionExpiration: days(99),
        noncurrentVersionsToRetain: 1,
        noncurrentVersionTransitions: [{ storageClass, transitionAfter: days(9), noncurrentVersionsToRetain: 1 }],
      },
      {
        expirationDate: new Date('2040-01-01'),
        transitions: [{ storageClass, transitionDate: new Date('2039-01-01') }],
      },
      { expiredObjectDeleteMarker: true, abortIncompleteMultipartUploadAfter: days(1) },
    ],
    cors: [
      {
        id: 'c',
        allowedMethods: [s3.HttpMethods.GET],
        allowedOrigins: ['*'],
        allowedHeaders: ['*'],
        exposedHeaders: ['a'],
        maxAge: 1,
      },
    ],
    websiteIndexDocument: 'index.html',
    websiteErrorDocument: 'error.html',
    websiteRoutingRules: [
      {
        hostName: 'h',
        httpRedirectCode: '301',
        replaceKey: s3.ReplaceKey.with('k'),
        condition: { keyPrefixEquals: 'p', httpErrorCodeReturnedEquals: '404' },
      },
    ],
    serverAccessLogsBucket: other,
    serverAccessLogsPrefix: 'logs/',
    targetObjectKeyFormat: s3.TargetObjectKeyFormat.partitionedPrefix(s3.PartitionDateSource.EVENT_TIME),
    metrics: [{ id: 'm', prefix: 'a/', tagFilters: { a: 'b' } }],
    inventories: [
      { destination: { bucket: other, bucketOwner: '1', prefix: 'i' }, objectsPrefix: 'a/', optionalFields: ['Size'] },
    ],
    intelligentTieringConfigurations: [
      { name: 't', prefix: 'a/', tags: [{ key: 'a', value: 'b' }], archiveAccessTierTime: days(90) },
    ],
    replicationRules: [
      {
        id: 'r',
        destination: other,
        priority: 1,
        kmsKey: key,
        storageClass,
        sseKmsEncryptedObjects: true,
        replicaModifications: true,
        replicationTimeControl: s3.ReplicationTimeValue.FIFTEEN_MINUTES,
        metrics: s3.ReplicationTimeValue.FIFTEEN_MINUTES,
        filter: { prefix: 'a/', tags: [{ key: 'a', value: 'b' }] },
      },
    ],
  });
}

function addTables(stack: Stack, key: kms.Key) {
  const text = (name: string) => ({ name, type: dynamodb.AttributeType.STRING });
  const capacity = {
    maxReadRequestUnits: 5,
    maxWriteRequestUnits: 5,
    warmThroughput: { readUnitsPerSecond: 13000, writeUnitsPerSecond: 5000 },
    contributorInsightsSpecification: { enabled: true, mode: dynamodb.ContributorInsightsMode.THROTTLED_KEYS },
  };
  const table = new dynamodb.Table(stack, 'Table', {
    ...capacity,
    tableName: 'rich',
    partitionKey: text('id'),
    sortKey: text('at'),
    billingMode: dynamodb.BillingMode.PAY_PER_REQUEST,
    tableClass: dynamodb.TableClass.STANDARD_INFREQUENT_ACCESS,
    encryptionKey: key,
    stream: dynamodb.StreamViewType.NEW_IMAGE,
    timeToLiveAttribute: 'expires',
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true, recoveryPeriodInDays: 7 },
    deletionProtection: true,
    kinesisStream: new kinesis.Stream(stack, 'Changes'),
    kinesisPrecisionTimestamp: dynamodb.ApproximateCreationDateTimePrecision.MICROSECOND,
  });
  table.addToResourcePolicy(
    new iam.PolicyStatement({
      actions: ['dynamodb:GetItem'],
      principals: [new iam.AccountRootPrincipal()],
      resources: ['*'],
    }),
  );
  table.addGlobalSecondaryIndex({ ...capacity, indexName: 'global', partitionKey: text('a') });
  table.addLocalSecondaryIndex({
    indexName: 'local',
    sortKey: text('b'),
    projectionType: dynamodb.ProjectionType.INCLUDE,
    nonKeyAttributes: ['c'],
  });
  new dynamodb.Table(stack, 'Provisioned', { partitionKey: text('id') }).addGlobalSecondaryIndex({
    indexName: 'global',
    partitionKey: text('a'),
  });
  return table;
}

function addFunctions(stack: Stack, key: kms.Key, bucket: s3.Bucket, table: dynamodb.Table) {
  const managed = iam.ManagedPolicy.fromAwsManagedPolicyName('ReadOnlyAccess');
  const statements = [new iam.PolicyStatement({ actions: ['s3:GetObject'], resources: ['*'] })];
  const role = new iam.Role(stack, 'Role', {
    roleName: 'rich',
    path: '/app/',
    description: 'd',
    assumedBy: new iam.ServicePrincipal('lambda.amazonaws.com'),
    maxSessionDuration: Duration.hours(2),
    managedPolicies: [managed],
    permissionsBoundary: managed,
    inlinePolicies: { inline: new iam.PolicyDocument({ statements }) },
  });
  new iam.Policy(stack, 'Policy', {
    statements,
    users: [new iam.User(stack, 'User')],
    groups: [new iam.Group(stack, 'Group')],
  });
  const node = { runtime: lambda.Runtime.NODEJS_22_X, handler: 'index.handler' };
  const fn = new lambda.Function(stack, 'Function', {
    ...node,
    role,
    functionName: 'rich',
    description: 'd',
    code: lambda.Code.fromBucketV2(bucket, 'code.zip', { objectVersion: '1', sourceKMSKey: key }),
    architecture: lambda.Architecture.ARM_64,
    timeout: Duration.seconds(9),
    memorySize: 256,
    ephemeralStorageSize: Size.gibibytes(1),
    environment: { LEVEL: '1' },
    environmentEncryption: key,
    vpc: new ec2.Vpc(stack, 'Vpc'),
    ipv6AllowedForDualStack: true,
    deadLetterQueueEnabled: true,
    tracing: lambda.Tracing.ACTIVE,
    layers: [
      lambda.LayerVersion.fromLayerVersionArn(stack, 'Layer', 'arn:aws:lambda:us-east-1:111111111111:layer:l:1'),
    ],
    reservedConcurrentExecutions: 1,
    loggingFormat: lambda.LoggingFormat.JSON,
    applicationLogLevelV2: lambda.ApplicationLogLevel.INFO,
    systemLogLevelV2: lambda.SystemLogLevel.WARN,
    recursiveLoop: lambda.RecursiveLoop.ALLOW,
    runtimeManagementMode: lambda.RuntimeManagementMode.manual('arn:aws:lambda:us-east-1::runtime:1'),
    codeSigningConfig: lambda.CodeSigningConfig.fromCodeSigningConfigArn(
      stack,
      'Signing',
      'arn:aws:lambda:us-east-1:111111111111:code-signing-config:csc-0123456789abcdefg',
    ),
  });
  const code = lambda.Code.fromInline('code');
  new lambda.Function(stack, 'Snap', {
    ...node,
    code,
    runtime: lambda.Runtime.PYTHON_3_13,
    snapStart: lambda.SnapStartConf.ON_PUBLISHED_VERSIONS,
  }).addAlias('live');
  new lambda.Function(stack, 'Durable', {
    ...node,
    code,
    durableConfig: { executionTimeout: days(1), retentionPeriod: days(7) },
  });
  new lambda.Function(stack, 'Tenants', { ...node, code, tenancyConfig: lambda.TenancyConfig.PER_TENANT });
  new lambda.DockerImageFunction(stack, 'Image', {
    code: lambda.DockerImageCode.fromEcr(new ecr.Repository(stack, 'Images'), {
      cmd: ['a'],
      entrypoint: ['b'],
      workingDirectory: '/',
    }),
  });

  fn.addFunctionUrl({ authType: lambda.FunctionUrlAuthType.NONE });
  fn.addPermission('Narrow', {
    principal: new iam.AccountPrincipal('1'),
    sourceAccount: '111111111111',
    sourceArn: bucket.bucketArn,
    organizationId: 'o-0123456789',
    eventSourceToken: 't',
  });
  const queue = new sqs.Queue(stack, 'Queue');
  const filters = [lambda.FilterCriteria.filter({ body: lambda.FilterRule.exists() })];
  const batching = {
    batchSize: 5,
    maxBatchingWindow: Duration.seconds(1),
    reportBatchItemFailures: true,
    enabled: false,
    filters,
    filterEncryption: key,
  };
  fn.addEventSource(
    new sources.SqsEventSource(queue, {
      ...batching,
      maxConcurrency: 2,
      metricsConfig: { metrics: [lambda.MetricType.EVENT_COUNT] },
    }),
  );
  fn.addEventSource(
    new sources.DynamoEventSource(table, {
      ...batching,
      startingPosition: lambda.StartingPosition.LATEST,
      bisectBatchOnError: true,
      retryAttempts: 1,
      maxRecordAge: days(1),
      parallelizationFactor: 2,
      tumblingWindow: Duration.seconds(9),
      onFailure: new sources.SqsDlq(queue),
    }),
  );
  fn.addEventSource(
    new sources.SelfManagedKafkaEventSource({
      bootstrapServers: ['broker:9092'],
      topic: 'orders',
      consumerGroupId: 'g',
      secret: new secrets.Secret(stack, 'Secret'),
      startingPosition: lambda.StartingPosition.AT_TIMESTAMP,
      startingPositionTimestamp: 1,
      provisionedPollerConfig: { minimumPollers: 1, maximumPollers: 2 },
    }),
  );
}

/** Intrinsic functions become text, as they do when a template is planned. */
function resolved(value: any): unknown {
  if (Array.isArray(value)) return value.map(resolved);
  if (typeof value !== 'object' || value === null) return value;
  if (Object.keys(value).some((key) => key === 'Ref' || key.startsWith('Fn::'))) return 'unknown';
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolved(item)]));
}

let resources: { Type: string; Properties: unknown }[];
beforeAll(() => {
  const app = new App();
  const stack = new Stack(app, 'Rich');
  const key = new kms.Key(stack, 'Key');
  const bucket = addBuckets(stack, key);
  addFunctions(stack, key, bucket, addTables(stack, key));
  addIdentities(stack);
  addStores(stack, key);
  addTriggers(stack, key, bucket);
  Tags.of(stack).add('team', 'a');
  resources = Object.values(app.synth().getStackByName('Rich').template.Resources);
});

const COVERED = /::(S3|DynamoDB|IAM|Lambda|KMS|ECR|SecretsManager|Scheduler|CloudWatch)::|EventBus/;

test.each(directProviders.filter(({ type }) => COVERED.test(type)))(
  'the schema of $type knows all that richly configured constructs emit',
  ({ type, schema }) => {
    const emitted = resources.filter(({ Type }) => Type === type);
    expect(emitted).not.toEqual([]);
    expect(emitted.flatMap(({ Properties }) => schema.safeParse(resolved(Properties)).error?.issues ?? [])).toEqual([]);
  },
);
