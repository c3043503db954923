import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { table } from '../../../lambdas/providers/dynamodb/table';
import { Driven } from '../../support/provider';
import { allow, expectDeletable, live, tags } from '../life-cycle-tools';

const dynamodb = new DynamoDB({});

describe('a table', () => {
  const key = (AttributeName: string) => [{ AttributeName, KeyType: 'HASH' }];
  const attributes = (...names: string[]) => names.map((AttributeName) => ({ AttributeName, AttributeType: 'S' }));
  const index = (name: string, more = {}) => ({
    IndexName: `by-${name}`,
    KeySchema: key(name),
    Projection: { ProjectionType: 'ALL' },
    ...more,
  });
  const plain = { KeySchema: key('id'), AttributeDefinitions: attributes('id'), BillingMode: 'PAY_PER_REQUEST' };
  const described = async ({ name }: Driven) => (await dynamodb.describeTable({ TableName: name })).Table!;
  const rich = {
    ...plain,
    AttributeDefinitions: attributes('id', 'a'),
    GlobalSecondaryIndexes: [index('a', { ContributorInsightsSpecification: { Enabled: true } })],
    OnDemandThroughput: { MaxReadRequestUnits: 50 },
    StreamSpecification: { StreamViewType: 'KEYS_ONLY' },
    SSESpecification: { SSEEnabled: true },
    TableClass: 'STANDARD_INFREQUENT_ACCESS',
    DeletionProtectionEnabled: true,
    TimeToLiveSpecification: { Enabled: true, AttributeName: 'expires' },
    PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
    ContributorInsightsSpecification: { Enabled: true },
    KinesisStreamSpecification: { StreamArn: 'arn:aws:kinesis:us-east-1:000000000000:stream/changes' },
    ResourcePolicy: {
      PolicyDocument: allow('dynamodb:GetItem', { Principal: { AWS: '000000000000' }, Resource: '*' }),
    },
    Tags: tags({ team: 'a' }),
  };

  test('is made with every setting, refuses deletion while protected, and resets what is removed', async () => {
    const thing = new Driven(table, rich);
    expect(await thing.find()).toBeUndefined();
    await thing.create();
    const { TableArn, LatestStreamArn } = await described(thing);
    expect(thing.made.attributes).toEqual({ Arn: TableArn, TableName: thing.name, StreamArn: LatestStreamArn });
    expect(await (await thing.find())!.tags!()).toEqual({ team: 'a' });
    expect(await live(thing)).toMatchObject(rich);
    await expect(thing.delete()).rejects.toThrow(/deletion protection.*--no-deletion-protection-enabled/);

    await thing.update(plain);
    expect(await live(thing)).toEqual({
      ...(await live(await new Driven(table, plain).create())),
      TableName: thing.name,
    });
    expect((await dynamodb.describeTimeToLive({ TableName: thing.name })).TimeToLiveDescription).toMatchObject({
      TimeToLiveStatus: 'DISABLED',
    });
    await expectDeletable(thing);
  });

  test('gains every setting in place, and takes the same update twice', async () => {
    const thing = await new Driven(table, plain).create();
    await thing.update(rich);
    thing.properties = plain;
    await thing.update(rich);
    expect(await live(thing)).toMatchObject(rich);
    expect(thing.made.attributes.StreamArn).toBe((await described(thing)).LatestStreamArn);
  });

  test('swaps indexes, billing and its stream in one update', async () => {
    const units = (count: number) => ({
      ProvisionedThroughput: { ReadCapacityUnits: count, WriteCapacityUnits: count },
    });
    const thing = await new Driven(table, {
      ...plain,
      AttributeDefinitions: attributes('id', 'a', 'b'),
      GlobalSecondaryIndexes: [index('a'), index('b')],
      StreamSpecification: { StreamViewType: 'KEYS_ONLY' },
    }).create();
    await thing.update({
      KeySchema: key('id'),
      AttributeDefinitions: attributes('id', 'b', 'c', 'd'),
      ...units(2),
      GlobalSecondaryIndexes: [index('b', units(3)), index('c', units(4)), index('d', units(5))],
      StreamSpecification: { StreamViewType: 'NEW_IMAGE' },
    });
    expect(await described(thing)).toMatchObject({
      ...units(2),
      GlobalSecondaryIndexes: [index('b', units(3)), index('c', units(4)), index('d', units(5))],
      StreamSpecification: { StreamEnabled: true, StreamViewType: 'NEW_IMAGE' },
    });
  });

  test.each([
    [
      "an index's projection",
      { GlobalSecondaryIndexes: [index('a', { Projection: { ProjectionType: 'KEYS_ONLY' } })] },
    ],
    [
      "the type of an index's key",
      { AttributeDefinitions: [...attributes('id'), { AttributeName: 'a', AttributeType: 'N' }] },
    ],
    ['the attribute of its time to live', { TimeToLiveSpecification: { Enabled: true, AttributeName: 'other' } }],
  ])('refuses to change %s, before it changes anything', async (_, change) => {
    const thing = await new Driven(table, rich).create();
    await expect(thing.update({ ...rich, ...change, DeletionProtectionEnabled: false })).rejects.toMatchObject({
      code: 'ResourceUpdateNotSupportedError',
    });
    expect((await described(thing)).DeletionProtectionEnabled).toBe(true);
  });
});
