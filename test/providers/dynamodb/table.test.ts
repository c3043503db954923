import * as sdk from '@aws-sdk/client-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { table } from '../../../lambdas/providers/dynamodb/table';
import { Driven } from '../../support/provider';
import { callsOf, refusal } from '../../support/mocked-calls';
import { writesOf } from '../writes';

const dynamodb = mockClient(sdk.DynamoDBClient);
beforeEach(() => void dynamodb.reset().resolves({}));

const key = (AttributeName: string) => [{ AttributeName, KeyType: 'HASH' }];
const attribute = (AttributeName: string, AttributeType = 'S') => ({ AttributeName, AttributeType });
const index = (name: string) => ({
  IndexName: `by-${name}`,
  KeySchema: key(name),
  Projection: { ProjectionType: 'ALL' },
});
const units = (count: number) => ({ ReadCapacityUnits: count, WriteCapacityUnits: count });
const plain = { KeySchema: key('id'), AttributeDefinitions: ['id', 'a', 'b', 'c'].map((name) => attribute(name)) };
const active = (more = {}): any => ({
  Table: { ...plain, TableName: 't', TableArn: 'arn', TableStatus: 'ACTIVE', ...more },
});
const StreamArn = 'arn:aws:kinesis:us-east-1:000000000000:stream/changes';
const onDemand = { BillingModeSummary: { BillingMode: 'PAY_PER_REQUEST' } };

function existing(properties: object, live = {}) {
  dynamodb.on(sdk.DescribeTableCommand).resolves(active(live));
  return Object.assign(new Driven(table, { ...plain, ...properties }), { made: { physicalId: 't', attributes: {} } });
}

test('a new table is waited for, even while it is not found, and so are its backups', async () => {
  dynamodb.on(sdk.CreateTableCommand).resolves({ TableDescription: { TableName: 't' } });
  dynamodb
    .on(sdk.DescribeTableCommand)
    .rejectsOnce(refusal('ResourceNotFoundException'))
    .resolvesOnce(active({ TableStatus: 'CREATING' }))
    .resolves(active());
  dynamodb
    .on(sdk.UpdateContinuousBackupsCommand)
    .rejectsOnce(refusal('ContinuousBackupsUnavailableException'))
    .resolves({});
  await new Driven(table, {
    ...plain,
    PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
  }).create();
  expect(callsOf(dynamodb)).toEqual([
    'CreateTable',
    ...Array(3).fill('DescribeTable'),
    ...Array(2).fill('UpdateContinuousBackups'),
    'DescribeTable',
  ]);
});

test.each([
  ['with its checkpoints', true],
  ['when every checkpoint is lost', false],
])('indexes change one at a time, each after the last is active, %s', async (_, remembers) => {
  const thing = existing({ GlobalSecondaryIndexes: [index('a')] });
  let indexes: any[] = [{ ...index('a'), IndexStatus: 'ACTIVE' }];
  dynamodb.on(sdk.DescribeTableCommand).callsFake(() => active({ GlobalSecondaryIndexes: structuredClone(indexes) }));
  dynamodb.on(sdk.UpdateTableCommand).callsFake(({ GlobalSecondaryIndexUpdates: [{ Create }] }) => {
    if (indexes.some(({ IndexStatus }) => IndexStatus !== 'ACTIVE')) throw new Error('An index is still changing');
    if (Create) indexes.push({ ...Create, IndexStatus: 'CREATING' });
    else indexes[0].IndexStatus = 'DELETING';
  });
  const request = {
    ...thing.request({ ...plain, GlobalSecondaryIndexes: [index('b'), index('c')] }),
    previous: thing.request().properties,
    previousTags: {},
  };
  const reasons: string[] = [];
  let step = await table.update(thing.context, request);
  while (step.status === 'pending' && reasons.length < 9) {
    reasons.push(step.reason);
    indexes = indexes.filter((one) => one.IndexStatus !== 'DELETING').map((one) => ({ ...one, IndexStatus: 'ACTIVE' }));
    step = await table.update(thing.context, { ...request, checkpoint: remembers ? step.checkpoint : undefined });
  }
  expect(reasons).toEqual(['Index by-a is DELETING', 'Index by-b is CREATING', 'Index by-c is CREATING']);
  expect(writesOf(dynamodb)).toHaveLength(3);
});

test.each<[string, object, object, object, object[]]>([
  [
    'capacity that auto scaling moved stays',
    { ProvisionedThroughput: units(5) },
    { ProvisionedThroughput: units(9) },
    { ProvisionedThroughput: units(5), DeletionProtectionEnabled: true },
    [{ DeletionProtectionEnabled: true }],
  ],
  [
    'a change that was never applied needs no reverting',
    {
      GlobalSecondaryIndexes: [index('a')],
      BillingMode: 'PAY_PER_REQUEST',
      SSESpecification: { SSEEnabled: true },
      StreamSpecification: { StreamViewType: 'KEYS_ONLY' },
    },
    { ProvisionedThroughput: units(5) },
    { ProvisionedThroughput: units(5) },
    [],
  ],
  ["someone else's index stays", {}, { GlobalSecondaryIndexes: [{ ...index('a'), IndexStatus: 'ACTIVE' }] }, {}, []],
  [
    'warm throughput only rises',
    {},
    { WarmThroughput: { ReadUnitsPerSecond: 20000, WriteUnitsPerSecond: 4000 } },
    { WarmThroughput: { ReadUnitsPerSecond: 15000, WriteUnitsPerSecond: 5000 } },
    [{ WarmThroughput: { WriteUnitsPerSecond: 5000 } }],
  ],
  [
    "an index's removed limit is lifted",
    { GlobalSecondaryIndexes: [{ ...index('a'), OnDemandThroughput: { MaxReadRequestUnits: 5 } }] },
    {
      ...onDemand,
      GlobalSecondaryIndexes: [
        { ...index('a'), IndexStatus: 'ACTIVE', OnDemandThroughput: { MaxReadRequestUnits: 5 } },
      ],
    },
    { GlobalSecondaryIndexes: [index('a')] },
    [
      {
        GlobalSecondaryIndexUpdates: [
          { Update: { IndexName: 'by-a', OnDemandThroughput: { MaxReadRequestUnits: -1, MaxWriteRequestUnits: -1 } } },
        ],
      },
    ],
  ],
])('%s', async (_, previous, live, desired, sent) => {
  await existing(previous, live).update({ ...plain, ...desired });
  expect(writesOf(dynamodb)).toEqual(sent.map((input) => ['UpdateTable', { TableName: 't', ...input }]));
});

test("a stream's policy is set on the stream", async () => {
  const StreamSpecification = { StreamViewType: 'KEYS_ONLY' };
  const live = { StreamSpecification: { ...StreamSpecification, StreamEnabled: true }, LatestStreamArn: 'stream' };
  await existing({ StreamSpecification }, live).update({
    ...plain,
    StreamSpecification: { ...StreamSpecification, ResourcePolicy: { PolicyDocument: {} } },
  });
  expect(writesOf(dynamodb)).toEqual([['PutResourcePolicy', { ResourceArn: 'stream', Policy: '{}' }]]);
});

test("failed states are errors with DynamoDB's reason", async () => {
  await expect(existing({}, { TableStatus: 'INACCESSIBLE_ENCRYPTION_CREDENTIALS' }).update(plain)).rejects.toThrow(
    'INACCESSIBLE_ENCRYPTION',
  );
  dynamodb.on(sdk.DescribeKinesisStreamingDestinationCommand).resolves({
    KinesisDataStreamDestinations: [
      { StreamArn, DestinationStatus: 'ENABLE_FAILED', DestinationStatusDescription: 'no such stream' },
    ],
  });
  await expect(existing({}).update({ ...plain, KinesisStreamSpecification: { StreamArn } })).rejects.toThrow(
    'no such stream',
  );
  dynamodb
    .on(sdk.DescribeContributorInsightsCommand)
    .resolves({ ContributorInsightsStatus: 'FAILED', FailureException: { ExceptionDescription: 'too many rules' } });
  await expect(existing({}).update({ ...plain, ContributorInsightsSpecification: { Enabled: true } })).rejects.toThrow(
    'too many rules',
  );
});

test('a delete waits until the table is free, and then until it is gone', async () => {
  const thing = existing({});
  dynamodb.on(sdk.DeleteTableCommand).rejectsOnce(refusal('ResourceInUseException')).resolves({});
  dynamodb
    .on(sdk.DescribeTableCommand)
    .resolvesOnce(active({ TableStatus: 'DELETING' }))
    .rejects(refusal('ResourceNotFoundException'));
  await thing.delete();
  expect([writesOf(dynamodb).length, dynamodb.commandCalls(sdk.DescribeTableCommand).length]).toEqual([2, 2]);
});

test.each<[string, object, string[]]>([
  [
    "the type of the table's key",
    { AttributeDefinitions: [attribute('id', 'N'), attribute('a'), attribute('b')] },
    ['AttributeDefinitions'],
  ],
  [
    "the type of a local index's key",
    { AttributeDefinitions: [attribute('id'), attribute('a', 'N'), attribute('b')] },
    ['AttributeDefinitions'],
  ],
  [
    'another attribute',
    { AttributeDefinitions: [attribute('c', 'N'), attribute('b'), attribute('a'), attribute('id')] },
    [],
  ],
  ['the set of local indexes', { LocalSecondaryIndexes: [index('a')] }, ['LocalSecondaryIndexes']],
  ['the order of local indexes', { LocalSecondaryIndexes: [index('b'), index('a')] }, []],
])('a change to %s replaces for the right reasons', (_, change, reasons) => {
  const before = { ...plain, BillingMode: 'PAY_PER_REQUEST', LocalSecondaryIndexes: [index('a'), index('b')] };
  expect(table.replaces!(before, { ...before, ...change })).toEqual(reasons);
});
