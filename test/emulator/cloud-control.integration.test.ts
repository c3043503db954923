import { AppSync } from '@aws-sdk/client-appsync';
import { CloudControl, type ProgressEvent } from '@aws-sdk/client-cloudcontrol';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { RDS } from '@aws-sdk/client-rds';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { emulatorAt } from '../../cli/pretended/emulator';
import { useEmulator } from '../support/emulator';

useEmulator();

const BOARD = 'AWS::CloudWatch::Dashboard';
const DATABASE = 'AWS::RDS::DBInstance';
const BALANCER = 'AWS::ElasticLoadBalancingV2::LoadBalancer';
const board = (DashboardName: string) => ({ DashboardName, DashboardBody: '{"widgets":[]}' });

async function ended(answer: Promise<{ ProgressEvent?: ProgressEvent }>) {
  let event = (await answer).ProgressEvent!;
  while (event.OperationStatus === 'IN_PROGRESS')
    event = (await new CloudControl().getResourceRequestStatus({ RequestToken: event.RequestToken })).ProgressEvent!;
  return event;
}
const create = (TypeName: string, state: object, ClientToken?: string) =>
  new CloudControl().createResource({ TypeName, DesiredState: JSON.stringify(state), ClientToken });
const patch = (TypeName: string, Identifier: string, ...operations: object[]) =>
  new CloudControl().updateResource({ TypeName, Identifier, PatchDocument: JSON.stringify(operations) });
const remove = (TypeName: string, Identifier?: string) =>
  ended(new CloudControl().deleteResource({ TypeName, Identifier }));
const read = async (TypeName: string, Identifier?: string, client = new CloudControl()) =>
  JSON.parse((await client.getResource({ TypeName, Identifier })).ResourceDescription!.Properties!);
const named = (name: string) => expect.objectContaining({ name });

test('a request is in progress first, and its client token makes it happen once', async () => {
  const first = create(BOARD, board('once'), 'token');
  expect((await first).ProgressEvent!.OperationStatus).toBe('IN_PROGRESS');
  const event = await ended(first);
  expect(event).toMatchObject({ OperationStatus: 'SUCCESS', Identifier: 'once' });
  expect((await create(BOARD, board('once'), 'token')).ProgressEvent).toEqual(event);
  await expect(create(BOARD, board('other'), 'token')).rejects.toEqual(named('ClientTokenConflictException'));
});

test('what was made by hand is read, and is not made again', async () => {
  await new CloudWatch().putDashboard({ DashboardName: 'theirs', DashboardBody: '{"widgets": [], "start": "-P1D"}' });
  expect(await ended(create(BOARD, board('theirs')))).toMatchObject({ ErrorCode: 'AlreadyExists' });
  expect((await read(BOARD, 'theirs')).DashboardBody).toContain('-P1D');

  await new ElasticLoadBalancingV2().createLoadBalancer({ Name: 'theirs' });
  expect(await ended(create(BALANCER, { Name: 'theirs' }))).toMatchObject({ ErrorCode: 'AlreadyExists' });
});

test('what was deleted by hand is not found, and not listed', async () => {
  await Promise.all(['gone', 'kept'].map((name) => ended(create(BOARD, board(name)))));
  await new CloudWatch().deleteDashboards({ DashboardNames: ['gone'] });
  const listed = (await new CloudControl().listResources({ TypeName: BOARD })).ResourceDescriptions!;
  expect(listed.map(({ Identifier }) => Identifier).filter((name) => name !== 'once')).toEqual(['kept']);
  await expect(read(BOARD, 'gone')).rejects.toEqual(named('ResourceNotFoundException'));
  expect(await remove(BOARD, 'gone')).toMatchObject({ ErrorCode: 'NotFound' });
});

test('a patch may not change what is create-only or read-only, and a write-only value is never shown', async () => {
  await ended(create(DATABASE, { DBInstanceIdentifier: 'db', MasterUsername: 'me', MasterUserPassword: 'hunter2222' }));
  expect(JSON.stringify(await read(DATABASE, 'db'))).not.toContain('hunter2222');
  const replace = (path: string, value: unknown) => patch(DATABASE, 'db', { op: 'replace', path, value });
  await expect(replace('/MasterUsername', 'you')).rejects.toEqual(named('NotUpdatableException'));
  await expect(replace('/DBInstanceArn', 'arn')).rejects.toEqual(named('ValidationException'));
  await expect(replace('/MasterUserPassword', 'absent')).rejects.toEqual(named('ValidationException'));

  const restored = await ended(patch(DATABASE, 'db', { op: 'add', path: '/DBSnapshotIdentifier', value: 'monday' }));
  expect(restored.ErrorCode).toBe('NotUpdatable');

  await ended(patch(DATABASE, 'db', { op: 'add', path: '/DBInstanceClass', value: 'db.m7g.large' }));
  const { DBInstances } = await new RDS().describeDBInstances({ DBInstanceIdentifier: 'db' });
  expect(DBInstances).toMatchObject([{ DBInstanceClass: 'db.m7g.large' }]);
});

test('a password that RDS manages is in a secret', async () => {
  const { Identifier } = await ended(create(DATABASE, { MasterUsername: 'me', ManageMasterUserPassword: true }));
  const SecretId = (await read(DATABASE, Identifier)).MasterUserSecret.SecretArn;
  expect(JSON.parse((await new SecretsManager().getSecretValue({ SecretId })).SecretString!).username).toBe('me');
});

test("a resolver's code is read from S3", async () => {
  await new S3().createBucket({ Bucket: 'assets' });
  await new S3().putObject({ Bucket: 'assets', Key: 'code/a.js', Body: 'export const request = 1;' });
  const { apiId } = (await new AppSync().createGraphqlApi({ name: 'api', authenticationType: 'API_KEY' })).graphqlApi!;
  const field = { typeName: 'Query', fieldName: 'note' };
  const state = { ApiId: apiId, TypeName: 'Query', FieldName: 'note', CodeS3Location: 's3://assets/code/a.js' };
  expect((await ended(create('AWS::AppSync::Resolver', state))).StatusMessage).toBeUndefined();
  expect((await new AppSync().getResolver({ apiId, ...field })).resolver!.code).toBe('export const request = 1;');
});

test('a protected load balancer is not deleted', async () => {
  const LoadBalancerAttributes = [{ Key: 'deletion_protection.enabled', Value: 'true' }];
  const { Identifier } = await ended(create(BALANCER, { LoadBalancerAttributes }));
  expect((await remove(BALANCER, Identifier)).StatusMessage).toContain('deletion protection');
});

test.each([
  ['AWS::Nope::Thing', {}, 'TypeNotFoundException'],
  ['AWS::AppSync::GraphQLSchema', { ApiId: 'api' }, 'UnsupportedActionException'],
  [BOARD, {}, 'ValidationException'],
  [BOARD, { ...board('odd'), Colour: 'red' }, 'ValidationException'],
])('a create of %s with %j is refused with %s', async (type, state, name) => {
  await expect(create(type, state)).rejects.toEqual(named(name));
});

test.each([
  ['AWS::ECS::TaskDefinition', { name: 'ContainerDefinitions', requiresReplacement: true }, null],
  [BALANCER, { name: 'StackTags' }, null],
  [DATABASE, { name: 'DeletionPolicy' }, null],
  [DATABASE, { name: 'Iops' }, { properties: ['Iops'] }],
])('an update of %s in %j is foretold as %j', async (resourceType, property, pretence) => {
  const change = { stack: 'Shop', logicalId: 'It', path: 'Shop/It', resourceType, properties: [property] };
  const { changes } = await emulatorAt(process.env.AWS_ENDPOINT_URL)!([{ ...change, action: 'update' }]);
  expect(changes).toEqual([pretence]);
});

test('a resource is in one account and region, until the emulator is reset', async () => {
  const STORE = 'AWS::VerifiedPermissions::PolicyStore';
  const { Identifier, RequestToken } = await ended(create(STORE, { ValidationSettings: { Mode: 'OFF' } }));
  const credentials = { accessKeyId: '111122223333', secretAccessKey: 'test' };
  for (const other of [new CloudControl({ region: 'eu-west-1' }), new CloudControl({ credentials })])
    await expect(read(STORE, Identifier, other)).rejects.toEqual(named('ResourceNotFoundException'));
  expect((await read(STORE, Identifier)).PolicyStoreId).toBe(Identifier);

  await fetch(`${process.env.AWS_ENDPOINT_URL}/_ministack/reset`, { method: 'POST' });
  await expect(read(STORE, Identifier)).rejects.toEqual(named('ResourceNotFoundException'));
  await expect(new CloudControl().getResourceRequestStatus({ RequestToken })).rejects.toEqual(
    named('RequestTokenNotFoundException'),
  );
});
