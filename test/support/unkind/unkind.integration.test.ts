import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { CloudControl } from '@aws-sdk/client-cloudcontrol';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { Route53 } from '@aws-sdk/client-route-53';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { zipInlineCode } from '../../../lambdas/providers/lambda/inline-code';
import { useEmulator } from '../emulator';
import { AwsProxy } from '../proxy';
import { UnkindAws, type UnkindOptions } from '.';
import type { Kind } from './tools';

useEmulator();

let proxy: AwsProxy;
let [time, end] = [0, () => undefined as void];
beforeAll(async () => {
  proxy = await AwsProxy.start(Number(new URL(process.env.AWS_ENDPOINT_URL!).port));
});
afterEach(() => (end(), proxy.reset()));
afterAll(() => proxy.close());

/** Time stands still until a test moves it. */
function only(kind: Kind, options: UnkindOptions = {}) {
  end();
  const unkind = new UnkindAws({ now: () => time, ...options });
  end = unkind.standAt(proxy, [kind]);
  return unkind;
}

const via = () => ({ endpoint: proxy.url, maxAttempts: 1, useQueueUrlAsEndpoint: false });
const outcomeOf = (call: Promise<unknown>) =>
  call.then(
    () => 'ok',
    ({ name }) => name,
  );
const makeRole = async (RoleName: string) =>
  (await new IAM(via()).createRole({ RoleName, AssumeRolePolicyDocument: '{"Statement":[]}' })).Role!.Arn!;
const makeFunction = (FunctionName: string, Role: string) =>
  new Lambda(via()).createFunction({
    FunctionName,
    Role,
    Runtime: 'nodejs24.x',
    Handler: 'index.handler',
    Code: { ZipFile: zipInlineCode('exports.handler = async () => {};', 'nodejs24.x') },
  });

describe('a new role', () => {
  test('is refused until its time has passed, and an old one is not', async () => {
    const old = await makeRole('old');
    const unkind = only('role');
    const role = await makeRole('new-one');
    await expect(makeFunction('early', role)).rejects.toThrow('cannot be assumed by Lambda');
    time += 1999;
    expect([await outcomeOf(makeFunction('early', role)), await outcomeOf(makeFunction('other', old))]).toEqual([
      'InvalidParameterValueException',
      'ok',
    ]);
    time += 1;
    expect([await outcomeOf(makeFunction('early', role)), [...unkind.fired]]).toEqual(['ok', [['role lambda', 2]]]);
  });

  test('is refused once to a caller that comes late', async () => {
    only('role');
    const role = await makeRole('late');
    time += 5000;
    expect([await outcomeOf(makeFunction('late', role)), await outcomeOf(makeFunction('late', role))]).toEqual([
      'InvalidParameterValueException',
      'ok',
    ]);
  });

  test('fails a Cloud Control request, and the same client token goes on giving that failure', async () => {
    only('role');
    const DesiredState = JSON.stringify({ Role: await makeRole('for-a-handler') });
    const cloudControl = new CloudControl(via());
    const create = () => cloudControl.createResource({ TypeName: 'AWS::Glue::Job', DesiredState, ClientToken: 'one' });
    const { RequestToken } = (await create()).ProgressEvent!;
    time += 60_000;
    const { ProgressEvent } = await cloudControl.getResourceRequestStatus({ RequestToken });
    expect(ProgressEvent).toMatchObject({ OperationStatus: 'FAILED', ErrorCode: 'InvalidRequest' });
    expect((await create()).ProgressEvent).toEqual(ProgressEvent);
  });

  test("policy makes a custom resource's handler answer FAILED, with no word of access", async () => {
    const role = await makeRole('handler');
    only('role');
    await makeFunction('handler', role);
    const PolicyDocument = JSON.stringify({ Statement: [{ Effect: 'Allow', Action: 's3:GetObject', Resource: '*' }] });
    await new IAM(via()).putRolePolicy({ RoleName: 'handler', PolicyName: 'p', PolicyDocument });
    const answers: unknown[] = [];
    const server = createServer(
      (request, response) => void json(request).then((body) => (answers.push(body), response.end())),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const Payload = JSON.stringify({
      RequestId: 'r',
      ResponseURL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    });
    const invoke = () => new Lambda(via()).invoke({ FunctionName: 'handler', InvocationType: 'DryRun', Payload });
    try {
      await invoke();
      time += 2000;
      await invoke();
    } finally {
      server.close().closeAllConnections();
    }
    expect(answers).toMatchObject([
      { Status: 'FAILED', RequestId: 'r', Reason: expect.stringContaining('exit status 1') },
    ]);
  });
});

test('what was just made is not found, and what was just changed reads as it did', async () => {
  only('lag');
  const [ec2, sqs] = [new EC2(via()), new SQS(via())];
  const VpcIds = [(await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc!.VpcId!];
  const { QueueUrl } = await sqs.createQueue({ QueueName: 'lagging', Attributes: { DelaySeconds: '1' } });
  const delay = async () =>
    (await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] })).Attributes!.DelaySeconds;
  expect([await outcomeOf(ec2.describeVpcs({ VpcIds })), await outcomeOf(delay())]).toEqual([
    'InvalidVpcID.NotFound',
    'QueueDoesNotExist',
  ]);
  time += 700;
  expect([await outcomeOf(ec2.describeVpcs({ VpcIds })), await delay()]).toEqual(['ok', '1']);
  await sqs.setQueueAttributes({ QueueUrl, Attributes: { DelaySeconds: '2' } });
  expect(await delay()).toBe('1');
  time += 700;
  expect(await delay()).toBe('2');
});

test('a table and a function take time, and the function takes no change meanwhile', async () => {
  only('slow');
  const [dynamodb, lambda] = [new DynamoDB(via()), new Lambda(via())];
  await dynamodb.createTable({
    TableName: 'slow',
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
  });
  await makeFunction('slow', await makeRole('slow'));
  const look = async () => [
    (await dynamodb.describeTable({ TableName: 'slow' })).Table!.TableStatus,
    await outcomeOf(lambda.updateFunctionConfiguration({ FunctionName: 'slow', Timeout: 5 })),
  ];
  expect(await look()).toEqual(['CREATING', 'ResourceConflictException']);
  time += 1000;
  expect(await look()).toEqual(['ACTIVE', 'ok']);
});

test("a bucket's first change conflicts, and so does one that comes while another is under way", async () => {
  only('conflict');
  const s3 = new S3(via());
  await s3.createBucket({ Bucket: 'contested' });
  const change = () =>
    outcomeOf(s3.putBucketVersioning({ Bucket: 'contested', VersioningConfiguration: { Status: 'Enabled' } }));
  expect([await change(), await change()]).toEqual(['OperationAborted', 'ok']);
  const held = proxy.hold({ service: 's3' }, 'before', 1);
  const first = change();
  await held.caught;
  const second = await change();
  held.release();
  expect([await first, second]).toEqual(['ok', 'OperationAborted']);
});

describe('throttling', () => {
  test('follows from the seed', async () => {
    const pattern = async (seed: string) => {
      only('throttle', { seed, throttleRate: 0.4 });
      const [ssm, outcomes] = [new SSM(via()), [] as string[]];
      for (let i = 0; i < 16; i++) outcomes.push(await outcomeOf(ssm.describeParameters()));
      return outcomes;
    };
    const outcomes = await pattern('a');
    expect(new Set(outcomes.slice(1))).toEqual(new Set(['ok', 'ThrottlingException']));
    expect(await pattern('a')).toEqual(outcomes);
    expect(await pattern('b')).not.toEqual(outcomes);
  });

  test("is in each service's own form, and spares the control plane's buckets", async () => {
    only('throttle');
    const calls = [
      () => new S3(via()).createBucket({ Bucket: 'cdkwave-state' }),
      () => new S3(via()).createBucket({ Bucket: 'theirs' }),
      () => new EC2(via()).describeVpcs(),
      () => new Route53(via()).listHostedZones(),
    ];
    const outcomes = [];
    for (const call of calls) outcomes.push(await outcomeOf(call()));
    expect(outcomes).toEqual(['ok', 'SlowDown', 'RequestLimitExceeded', 'Throttling']);
  });
});
