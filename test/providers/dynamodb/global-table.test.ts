import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { globalTable } from '../../../lambdas/providers/dynamodb/global-table';
import { Providers } from '../../../lambdas/providers/registry';
import { inputsOf } from '../../support/mocked-calls';
import { contextFor, Driven } from '../../support/provider';
import { existing, writesOf } from '../writes';

const dynamodb = mockClient(DynamoDBClient);
beforeEach(() => dynamodb.reset());
const here = { Region: 'us-east-1' };
const plain = {
  KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
  BillingMode: 'PAY_PER_REQUEST',
  Replicas: [here],
};

test.each([
  ['one replica', {}, 'sdk'],
  ['two replicas', { Replicas: [here, { Region: 'eu-west-1' }] }, 'cc-api'],
  ['auto scaling', { WriteProvisionedThroughputSettings: {} }, 'cc-api'],
])('a global table with %s takes its route', async (_, more, route) => {
  const family: any = { refusals: async () => [] };
  const catalog = new Providers([globalTable], { cloudControl: family, customResources: family }).catalog(contextFor());
  const question: any = { type: globalTable.type, properties: { ...plain, ...more }, recorded: 'sdk' };
  expect(await catalog.route(question)).toEqual({ route, problems: [] });
});

test.each([
  [{ Region: 'eu-west-1' }, "must be in the stack's region"],
  [{ ...here, GlobalSecondaryIndexes: [{ IndexName: 'typo' }] }, 'index typo'],
])('the replica %j is refused', async (replica, why) => {
  await expect(new Driven(globalTable, { ...plain, Replicas: [replica] }).create()).rejects.toThrow(why);
  expect(writesOf(dynamodb)).toEqual([]);
});

test("a table is made with its replica's key, and its replica's tags over the stack's", async () => {
  dynamodb.on(CreateTableCommand).resolves({ TableDescription: { TableName: 't' } });
  const thing = new Driven(globalTable, {
    ...plain,
    SSESpecification: { SSEEnabled: true, SSEType: 'KMS' },
    Replicas: [{ ...here, SSESpecification: { KMSMasterKeyId: 'key' }, Tags: [{ Key: 'b', Value: 'own' }] }],
  });
  await globalTable.create(thing.context, { ...thing.request(), tags: { a: 'stack', b: 'stack' } });
  expect(inputsOf(dynamodb, CreateTableCommand)).toMatchObject([
    { SSESpecification: { Enabled: true, KMSMasterKeyId: 'key' }, Tags: [{ Value: 'stack' }, { Value: 'own' }] },
  ]);
});

test('a record with several replicas is not half deleted', async () => {
  const thing = existing(globalTable, 't', plain);
  const request = { ...thing.request(), properties: { ...plain, Replicas: [here, { Region: 'eu-west-1' }] } };
  await expect(globalTable.delete(thing.context, request as never)).rejects.toThrow('several replicas');
});
