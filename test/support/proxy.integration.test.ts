import { IAM } from '@aws-sdk/client-iam';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { useEmulator } from './emulator';
import { AwsProxy, delay, dropAnswer, fail, rewrite } from './proxy';

useEmulator();

let proxy: AwsProxy;
beforeAll(async () => {
  proxy = await AwsProxy.start(Number(new URL(process.env.AWS_ENDPOINT_URL!).port));
});
afterEach(() => proxy.reset());
afterAll(() => proxy.close());

const via = () => ({ endpoint: proxy.url, maxAttempts: 1 });
const put = (Name: string) => new SSM(via()).putParameter({ Name, Value: 'one', Type: 'String' });
const exists = async (Name: string) => (await new SSM().getParameters({ Names: [Name] })).Parameters!.length === 1;

test('calls pass through, and are recorded by service and action', async () => {
  const s3 = new S3(via());
  const object = { Bucket: 'bucket', Key: 'a~b/c d' };
  await s3.createBucket({ Bucket: 'bucket' });
  await s3.putObject({ ...object, Body: 'text' });
  expect(await (await s3.getObject(object)).Body!.transformToString()).toBe('text');
  expect((await s3.headObject(object)).ContentLength).toBe(4);
  await s3.listObjectsV2({ Bucket: 'bucket' });
  await s3.deleteObject(object);
  await new IAM(via()).listRoles();
  await put('recorded');
  expect(proxy.calls.map(({ service, action }) => `${service}:${action}`).join(' ')).toBe(
    's3:CreateBucket s3:PutObject s3:GetObject s3:HeadObject s3:ListObjectsV2 s3:DeleteObject iam:ListRoles ssm:PutParameter',
  );
  expect(proxy.matching({ body: 'text' })).toMatchObject([
    { path: '/bucket/a~b/c d', region: 'us-east-1', status: 200 },
  ]);
});

test.each([
  ['JSON', () => put('refused')],
  ['query', () => new IAM(via()).listRoles()],
  ['REST JSON', () => new Lambda(via()).listFunctions()],
  ['S3', () => new S3(via()).listBuckets()],
])('an error is understood by a %s client, as often as was asked', async (_, call) => {
  proxy.on({}, fail('Throttling', 400, 'a < b'), 1);
  await expect(call()).rejects.toMatchObject({ name: 'Throttling', message: 'a < b' });
  await expect(call()).resolves.toBeDefined();
});

test('a dropped answer leaves the call done', async () => {
  proxy.on({ action: 'PutParameter' }, dropAnswer);
  await expect(put('dropped')).rejects.toThrow('socket hang up');
  expect(await exists('dropped')).toBe(true);
});

test.each([
  ['before', false],
  ['after', true],
] as const)('a call held %s the emulator acts goes on when released', async (when, done) => {
  const held = proxy.hold({ service: 'ssm', body: when }, when);
  const call = put(when);
  await held.caught;
  expect(await exists(when)).toBe(done);
  held.release();
  expect((await call).Version).toBe(1);
});

test('rules stack, so an answer can be both delayed and rewritten', async () => {
  await put('rewritten');
  const delayed = proxy.on({}, delay(1));
  proxy.on(
    { action: /^Get/ },
    rewrite((body) => body.replace('"one"', '"another"')),
  );
  expect((await new SSM(via()).getParameter({ Name: 'rewritten' })).Parameter!.Value).toBe('another');
  expect(delayed.calls).toHaveLength(1);
});
