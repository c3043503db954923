import { GetBucketPolicyCommand, ListObjectsV2Command, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { assembly, bucket, parameter, queue, ref, resource, stackOf, topic } from '../support/apps';
import { useControlPlane } from '../support/control-plane';
import { rewrite } from '../support/proxy';
import {
  executionOf,
  historyOf,
  largestPayload,
  parametersUnder,
  queuesNamed,
  recordOf,
  run,
  topicsNamed,
  valueOf,
} from '../support/services';

const plane = useControlPlane({ proxy: true, enforceIam: true });
const deploy = (app: string, ...flags: string[]) => run('deploy', '--app', app, ...flags);

test('500 resources deploy with no payload over 8 KB and under 300 history events', async () => {
  const resources = Array.from({ length: 500 }, (_, i) => [
    `R${i}`,
    i % 2 ? parameter(`/big/${i}`, ref(`R${i - 1}`)) : queue({}, i % 10 ? { DependsOn: `R${i - 1}` } : {}),
  ]);
  const { code, runId } = await deploy(stackOf('Big', Object.fromEntries(resources)));
  expect([code, (await queuesNamed('Big-')).length, (await parametersUnder('/big')).length]).toEqual([0, 250, 250]);

  const events = await historyOf(executionOf(plane, runId));
  expect(events.length).toBeLessThan(300);
  expect(largestPayload(events)).toBeGreaterThan(0);
  expect(largestPayload(events)).toBeLessThan(8192);
});

test('a slow resource holds back only its dependents, and its wait goes on through a Wait state', async () => {
  const creating = plane.proxy.on(
    { service: 'dynamodb', action: 'DescribeTable' },
    // A table's key is polled so seldom that the wave does not wait for it.
    rewrite((body) => JSON.stringify({ Table: { ...JSON.parse(body).Table, SSEDescription: { Status: 'UPDATING' } } })),
  );
  const table = resource('AWS::DynamoDB::Table')({
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
  });
  const app = stackOf('Slow', {
    Table: table,
    After: parameter('/slow/after', ref('Table')),
    First: parameter('/slow/first', 'x'),
    Second: parameter('/slow/second', ref('First')),
  });
  const { runId } = await deploy(app, '--detach');

  const waves = () => plane.proxy.matching({ action: 'GetObject', path: `${runId}/plans/` }).length;
  await plane.proxy.on(
    () => waves() >= 2,
    (_, forward) => forward(),
    1,
  ).caught;
  expect([await valueOf('/slow/second'), await valueOf('/slow/after')]).toEqual(['/slow/first', undefined]);

  creating.remove();
  expect([(await run('attach', runId)).code, await valueOf('/slow/after')]).toEqual([
    0,
    expect.stringMatching(/^Slow-Table-/),
  ]);
  expect((await historyOf(executionOf(plane, runId, 0))).map(({ type }) => type)).toContain('WaitStateEntered');
  expect(plane.proxy.matching({ action: 'CreateTable' })).toHaveLength(1);
});

test('a queue with a fixed name that needs replacing is refused at plan time, and a replaced topic reaches its reader', async () => {
  const app = (Queue: object, TopicName: string) =>
    stackOf('Swap', { Queue, Topic: topic({ TopicName }), Arn: parameter('/swap/arn', ref('Topic')) });
  await deploy(app(queue({ QueueName: 'swap' }), 'swap-one'));

  const refused = await deploy(
    app(queue({ QueueName: 'swap', FifoQueue: true }), 'swap-two'),
    '--force-stateful-recreation',
  );
  expect([refused.code, refused.stacks[0].failures[0].code]).toEqual([1, 'PLAN_REFUSED']);
  expect([await queuesNamed('swap'), await topicsNamed('swap')]).toEqual([
    [expect.any(String)],
    [expect.stringMatching(/swap-one$/)],
  ]);

  expect((await deploy(app(queue({ QueueName: 'swap' }), 'swap-two'))).code).toBe(0);
  expect(await topicsNamed('swap')).toEqual([await valueOf('/swap/arn')]);
  expect(await valueOf('/swap/arn')).toMatch(/swap-two$/);
});

test('SSM-typed parameters and all three kinds of reference resolve, and an unrelated update keeps a generated password', async () => {
  const ssm = new SSMClient();
  await ssm.send(new PutParameterCommand({ Name: '/in/plain', Type: 'String', Value: 'plain-value' }));
  await ssm.send(new PutParameterCommand({ Name: '/in/secure', Type: 'SecureString', Value: 'secure-value' }));
  const app = (Description: string) =>
    stackOf(
      'Refs',
      {
        Secret: resource('AWS::SecretsManager::Secret')({
          Description,
          GenerateSecretString: { SecretStringTemplate: '{}', GenerateStringKey: 'password' },
        }),
        Password: parameter('/refs/password', {
          'Fn::Join': ['', ['{{resolve:secretsmanager:', ref('Secret'), ':SecretString:password::}}']],
        }),
        Mixed: parameter('/refs/mixed', {
          'Fn::Sub': '${Typed} {{resolve:ssm:/in/plain}} {{resolve:ssm-secure:/in/secure}} {{resolve:ssm:/in/secure}}',
        }),
      },
      {
        Parameters: { Typed: { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/in/plain' } },
        Outputs: { Arn: { Value: ref('Secret') } },
      },
    );
  const { Arn } = (await deploy(app('one'))).stacks[0].outputs;
  const password = async () =>
    JSON.parse((await new SecretsManagerClient().send(new GetSecretValueCommand({ SecretId: Arn }))).SecretString!)
      .password;
  const first = await password();
  expect([Arn, await valueOf('/refs/password'), await valueOf('/refs/mixed')]).toEqual([
    expect.stringMatching(/^arn:.*:secret:Refs/),
    first,
    'plain-value plain-value secure-value secure-value',
  ]);
  expect((await recordOf(plane, 'Refs')).resources.Mixed.properties.Value).toBe(
    'plain-value plain-value {{resolve:ssm-secure:/in/secure}} {{resolve:ssm:/in/secure}}',
  );

  expect((await deploy(app('two'))).stacks[0].counts).toMatchObject({ updated: 1, unchanged: 2 });
  expect(await password()).toBe(first);
});

test('a bucket policy outlives a change of its logical id, and a bucket that is not empty is never emptied', async () => {
  const Statement = (Sid: string) => [
    { Sid, Effect: 'Deny', Principal: '*', Action: 's3:DeleteBucketWebsite', Resource: 'arn:aws:s3:::kept-data' },
  ];
  const policy = (Sid: string) =>
    resource('AWS::S3::BucketPolicy')({ Bucket: ref('Bucket'), PolicyDocument: { Statement: Statement(Sid) } });
  const app = (id: string) => stackOf('Kept', { Bucket: bucket({ BucketName: 'kept-data' }), [id]: policy(id) });
  const s3 = new S3Client();
  await deploy(app('Old'));
  await deploy(app('New'));
  expect(JSON.parse((await s3.send(new GetBucketPolicyCommand({ Bucket: 'kept-data' }))).Policy!).Statement).toEqual(
    Statement('New'),
  );

  await s3.send(new PutObjectCommand({ Bucket: 'kept-data', Key: 'precious', Body: 'x' }));
  const { code, stdout } = await plane.cli(['state', 'destroy', 'Kept', '--yes']);
  expect([code, stdout]).toEqual([2, expect.stringContaining('Skipped (not deleted): 1')]);
  expect((await s3.send(new ListObjectsV2Command({ Bucket: 'kept-data' }))).KeyCount).toBe(1);
});

test('"deploy --all" of 100 small stacks, in two regions, stays within the limits of Step Functions', async () => {
  const stacks = Array.from({ length: 100 }, (_, i) => [
    `Small${i}`,
    {
      template: { Resources: { P: parameter(`/small/${i}`, `${i}`) } },
      region: i === 99 ? 'eu-west-1' : undefined,
      dependencies: i >= 90 ? [`Small${i - 90}`] : [],
    },
  ]);
  const { code, runId } = await deploy(assembly(Object.fromEntries(stacks)), '--all');
  expect([code, (await parametersUnder('/small')).length, await valueOf('/small/99', 'eu-west-1')]).toEqual([
    0,
    99,
    '99',
  ]);
  const events = await historyOf(executionOf(plane, runId));
  expect(events.length).toBeLessThan(2500);
  expect(largestPayload(events)).toBeLessThan(8192);
});
