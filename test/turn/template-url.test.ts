import { s3LocationOf } from '../../lambdas/aws/s3-text';
import { getAtt, ref } from '../support/apps';
import { custom, thing } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';
import { Account, after, fromS3, problemsOf } from './support';

let sim: Account;
beforeEach(() => void (sim = new Account()));

const URL = 'https://shared.s3.us-east-1.amazonaws.com/child.json';
const template = (Value: unknown, rest = {}) =>
  JSON.stringify({ Resources: { It: thing({ Value }) }, Outputs: { Id: { Value: ref('It') } }, ...rest });
const app = { resources: { B: fromS3(URL), Reader: thing({ Needs: [getAtt('B', 'Outputs.Id')] }) } };

test.each([
  ['https://s3.amazonaws.com/bucket/a/b.json', { bucket: 'bucket', key: 'a/b.json' }],
  ['https://s3.eu-west-1.amazonaws.com/bucket/a%20b', { bucket: 'bucket', key: 'a b', region: 'eu-west-1' }],
  [
    'https://my.s3.bucket.s3-us-gov-west-1.amazonaws.com/a',
    { bucket: 'my.s3.bucket', key: 'a', region: 'us-gov-west-1' },
  ],
  [
    'https://bucket.s3.cn-north-1.amazonaws.com.cn/a?versionId=7',
    { bucket: 'bucket', key: 'a', region: 'cn-north-1', versionId: '7' },
  ],
  ['s3://bucket/a', { bucket: 'bucket', key: 'a' }],
  ['https://bucket.s3.amazonaws.com.example.com/a', undefined],
  ['https://s3.amazonaws.com/bucket/', undefined],
  ['https://s3.amazonaws.com/bucket/%', undefined],
  ['child.json', undefined],
])('%s is %j', (url, location) => expect(s3LocationOf(url)).toEqual(location));

test('a template in S3 is deployed, kept, and read again by each deploy', async () => {
  for (const word of ['one', 'two']) {
    sim.objects.set('shared/child.json', template(word));
    await sim.deployed(app);
    expect(sim.liveValue('It')).toBe(word);
    const { templateHash } = sim.record('App~B').cdkwave;
    expect(sim.state.json(`cdkd/App/us-east-1/templates/${templateHash}.json`)).toEqual(JSON.parse(template(word)));
  }
  await sim.expectIdle(app);
});

test('a template in S3 may be YAML', async () => {
  const yaml =
    'Resources:\n  It: {Type: Test::Named::Thing, Properties: {Value: !Ref AWS::Region}}\nOutputs:\n  Id:\n    Value: !Ref It';
  sim.objects.set('shared/child.json', yaml);
  await sim.deployed(app);
  expect(sim.liveValue('It')).toBe('us-east-1');
});

test('the template that was planned is the one that is deployed', async () => {
  sim.objects.set('shared/child.json', template('planned'));
  const { asked, ended } = await sim.asking(app);
  sim.objects.set('shared/child.json', template('swapped'));
  await sim.answer(asked, 'approve');
  await sim.pass(60_000);
  await sim.answer(sim.open()[0]!, 'approve');
  expect([(await ended()).exitCode, sim.liveValue('It')]).toEqual([0, 'planned']);
});

test('one that a resource before it uploads is read at its turn, with the one that it nests', async () => {
  sim.cloud.handler.script = ({ ResourceProperties: { Value } }) => {
    sim.objects.set('shared/child.json', JSON.stringify({ Resources: { In: fromS3('s3://shared/inner.json') } }));
    sim.objects.set('shared/inner.json', template(Value));
  };
  const uploading = (Value: string) => ({
    resources: { Upload: custom({ Value }), B: fromS3(URL, undefined, after('Upload')) },
  });
  for (const word of ['one', 'two']) {
    await sim.deployed(uploading(word));
    expect(sim.liveValue('It', 'App~B~In')).toBe(word);
  }
  await sim.expectIdle(uploading('two'));
});

test('its NoEcho values are sealed in all that the control plane writes', async () => {
  const Parameters = {
    Own: { Type: 'String', NoEcho: true, Default: 'default-canary' },
    Given: { Type: 'String', NoEcho: true },
  };
  sim.objects.set('shared/child.json', template({ 'Fn::Sub': '${Own} ${Given}' }, { Parameters }));
  const passing = { resources: { B: fromS3(URL, { Given: 'given-canary' }) } };
  await sim.deployed(passing);
  expect(sim.liveValue('It')).toBe('default-canary given-canary');
  const written = [...sim.state.objects, ...sim.runs.objects].filter(([key]) => !key.startsWith('uploads/'));
  expect(written.filter(([, { body }]) => body.includes('canary'))).toEqual([]);
  await sim.expectIdle(passing);
});

test("one that the plan's role may not read is read with the CDK's lookup role", async () => {
  sim.objects.set('shared/child.json', template('one'));
  const assumed: string[] = [];
  const read = sim.cloud.sdk.GetObjectCommand!;
  sim.cloud.sdk.AssumeRoleCommand = ({ RoleArn }) => (assumed.push(RoleArn), { Credentials: {} });
  sim.cloud.sdk.GetObjectCommand = (...request) => {
    if (assumed.length === 0) throw refusal('AccessDenied', 'Access Denied', 403);
    return read(...request);
  };
  const Parameters = { BootstrapVersion: { Type: 'String', Default: '/cdk-bootstrap/ours/version' } };
  await sim.deployed({ ...app, template: { Parameters } });
  expect(assumed).toEqual(['arn:aws:iam::111111111111:role/cdk-ours-lookup-role-111111111111-us-east-1']);
});

test.each([
  ['is missing', URL, undefined, 'could not be read'],
  ['is broken YAML', URL, 'Resources:\n  canary: {', 'is not a JSON or YAML template'],
  ['is other JSON', URL, '{"canary":1}', 'is not a JSON or YAML template'],
  ['is too large', URL, template('x'.repeat(1_100_000)), 'larger than the limit'],
  ['is not in S3', 'https://example.com/child.json', undefined, 'does not name an object in S3'],
  ["is in cdkwave's bucket", 's3://runs/child.json', undefined, "cdkwave's own buckets"],
])('one that %s is refused, and not quoted', async (_, url, body, message) => {
  if (body) sim.objects.set('shared/child.json', body);
  const ending = await sim.deploy({ resources: { B: fromS3(url) } });
  expect(problemsOf(ending)).toEqual([expect.stringContaining(message)]);
  expect([ending.result.unchanged, JSON.stringify(ending).includes('canary')]).toEqual([true, false]);
});
