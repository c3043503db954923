import { setTimeout } from 'node:timers/promises';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { IAM } from '@aws-sdk/client-iam';
import { KMS } from '@aws-sdk/client-kms';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SSM } from '@aws-sdk/client-ssm';
import { assembly, parameter, queue, ref, stackOf } from '../support/apps';
import { cli, type CliOptions, useControlPlane } from '../support/control-plane';
import { type Effect, fail, rewrite } from '../support/proxy';
import { valueOf } from '../support/services';
import { APPROVER, CHANNEL, FakeSlack, signed, SLACK_SECRET } from '../support/slack';

// One account in which IAM is enforced. Each test goes on from the one before.

const slack = new FakeSlack();
let slackApi: Awaited<ReturnType<FakeSlack['listen']>>;
beforeAll(async () => (slackApi = await slack.listen()));
afterAll(() => slackApi.close());

const SLACK = ['--slack-secret', 'slack', '--slack-channel', CHANNEL, '--slack-approvers', APPROVER];
const plane = useControlPlane({
  proxy: true,
  enforceIam: true,
  flags: () => [...SLACK, '--slack-api-url', slackApi.url],
});
const throughProxy = (): CliOptions => ({ as: 'root', env: { AWS_ENDPOINT_URL: plane.proxy.url } });

async function doctor(options: CliOptions, ...flags: string[]) {
  const { code, stdout } = await cli(['doctor', '--json', ...flags], options);
  const { exitCode, checks } = JSON.parse(stdout);
  expect(exitCode).toBe(code);
  const notOk = checks.filter(({ status }: any) => status !== 'ok');
  return {
    code,
    ...Object.fromEntries(
      notOk.map(({ name, status, message, remedy }: any) => [name, `${status}: ${message} ${remedy}`]),
    ),
  };
}

async function until<T>(read: () => Promise<T | undefined | false>) {
  for (let tries = 0; tries < 500; tries++) {
    const value = await read().catch(() => undefined);
    if (value) return value;
    await setTimeout(200);
  }
  throw new Error('It never came.');
}

const withPassword = (name: string) =>
  stackOf(
    'Sealed',
    { Copy: parameter(name, ref('Password')) },
    { Parameters: { Password: { Type: 'String', NoEcho: true } } },
  );

describe('doctor', () => {
  // The emulator works its limit out from this machine's memory.
  const grown = () => plane.proxy.on({ path: 'account-settings' }, limitedTo(1000));

  test('finds the secret that Slack lacks, then nothing, and only reads', async () => {
    grown();
    expect(await doctor(throughProxy())).toEqual({
      code: 1,
      slack: expect.stringMatching(/^failed: The secret slack is not in.*Create it/),
    });
    await new SecretsManager().createSecret({ Name: 'slack', SecretString: SLACK_SECRET });
    expect(
      (await cli(['deploy', '--app', withPassword('/first'), '--parameters', 'Password=correct-horse'])).code,
    ).toBe(0);

    plane.proxy.reset();
    grown();
    expect(await doctor(throughProxy())).toEqual({ code: 0 });
    const others = plane.proxy.matching(
      ({ method, action }) => method !== 'GET' && !/^(Get|Describe|List)/.test(action),
    );
    const sent = others.map(({ action, body }) => action + (body.includes('"DryRun":true') ? ', as a dry run' : ''));
    expect(new Set(sent)).toEqual(new Set(['AssumeRole', 'Decrypt, as a dry run']));
    expect(slack.messages.size).toBe(0);
  });

  test('says what a deployer could not check, in words, and does not call that ok', async () => {
    const { code, stdout } = await cli(['doctor']);
    expect([code, stdout.match(/^could not check.*/gm)]).toEqual([
      2,
      [
        expect.stringMatching(/sealed-values .*kms:Decrypt/),
        expect.stringMatching(/slack .*secretsmanager:GetSecretValue on/),
      ],
    ]);
  });
});

describe('a policy of the organization that denies one of our calls', () => {
  const denying =
    (action: string): Effect =>
    (call, forward) =>
      fail(
        'AccessDenied',
        403,
        `User: arn:aws:sts::000000000000:assumed-role/a/b is not authorized to perform: ${action} on resource: "arn:aws:s3:::${call.path.slice(1)}" with an explicit deny in a service control policy`,
      )(call, forward);
  const scaleWaits = (scale: number) =>
    fetch(`${plane.url}/_ministack/config`, {
      method: 'POST',
      body: JSON.stringify({ 'stepfunctions._SFN_WAIT_SCALE': scale }),
    });
  beforeAll(() => scaleWaits(0));
  afterAll(() => scaleWaits(1));
  const template = (name: string) => ({ template: { Resources: { A: parameter(`/${name}`, 'a') } } });

  test("is each stack's failure, with the action and the resource, and the log that it names has them too", async () => {
    plane.proxy.on({ action: 'PutObject', path: 'Locked/us-east-1/lock.json' }, denying('s3:PutObject'));
    plane.proxy.on({ action: 'PutObject', path: '/claims/', body: 'Claiming' }, denying('s3:PutObject'));
    plane.proxy.on({ action: 'PutParameter', body: 'Theirs' }, fail('AccessDeniedException'));
    const app = assembly({
      Claiming: { template: { Resources: { A: queue({ QueueName: 'claimed' }) } } },
      Theirs: template('Theirs'),
      Locked: template('Locked'),
      Planned: template('Planned'),
      Spared: template('Spared'),
    });
    await new S3().putObject({ Bucket: plane.info.stateBucket, Key: 'cdkd/Planned/us-east-1/state.json', Body: '{}' });
    plane.proxy.on({ action: 'GetObject', path: 'Planned/us-east-1/state.json' }, denying('s3:GetObject'));
    const { code, stdout } = await cli(['deploy', '--all', '--json', '--app', app]);
    await new S3().deleteObject({ Bucket: plane.info.stateBucket, Key: 'cdkd/Planned/us-east-1/state.json' });
    const failures = Object.fromEntries(JSON.parse(stdout).stacks.map(({ stack, failures }: any) => [stack, failures]));
    const denied = (action: string, file: string) => [
      {
        code: 'ACCESS_DENIED',
        action,
        resource: `arn:aws:s3:::${plane.info.stateBucket}/cdkd/${file}`,
        message: expect.stringContaining('service control policy'),
      },
    ];
    expect([code, failures]).toMatchObject([
      1,
      {
        Locked: denied('s3:PutObject', 'Locked/us-east-1/lock.json'),
        Planned: denied('s3:GetObject', 'Planned/us-east-1/state.json'),
        Claiming: [{ code: 'ACCESS_DENIED', action: 's3:PutObject', logicalId: 'A' }],
        Theirs: [{ code: 'RESOURCE_FAILED' }],
        Spared: [],
      },
    ]);
    const [, logGroupName] = /aws logs tail (\S+)/.exec(failures.Locked[0].message)!;
    const { events } = await new CloudWatchLogs().filterLogEvents({ logGroupName });
    expect(JSON.stringify(events)).toMatch(/Task crashed.*s3:PutObject.*lock\.json/);
  });

  test('reaches the user even when the run can write nothing at all', async () => {
    plane.proxy.on({ action: 'PutObject' }, denying('s3:PutObject'));
    const { code, stderr } = await cli(['deploy', '--app', assembly({ Mute: template('Mute') })]);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/ACCESS_DENIED.*s3:PutObject on arn:aws:s3:::\S+result\.json.*aws logs tail/),
    ]);
  });

  test('is told by scrub', async () => {
    plane.proxy.on({ action: 'PutObject', path: '/scrub/plan.json' }, denying('s3:PutObject'));
    const { code, stdout } = await cli(['scrub', '--all', '--from-state', '--json']);
    expect([code, JSON.parse(stdout).failure]).toMatchObject([2, { code: 'ACCESS_DENIED', action: 's3:PutObject' }]);
  });

  test("is told for the CLI's own call, even where AWS's message names nothing", async () => {
    plane.proxy.on({ action: 'ListObjectsV2' }, fail('AccessDenied', 403, 'Access Denied'));
    const { error } = JSON.parse((await cli(['state', 'list', '--json'], throughProxy())).stdout);
    expect(error).toMatchObject({
      code: 'ACCESS_DENIED',
      action: 's3:ListBucket',
      resource: `s3://${plane.info.stateBucket}/cdkd/`,
    });
  });
});

const limitedTo = (limit: number) =>
  rewrite(() =>
    JSON.stringify({ AccountLimit: { ConcurrentExecutions: limit, UnreservedConcurrentExecutions: limit } }),
  );

test('upgraded in an account that runs 10 Lambdas at once, it keeps a click that comes while none can run', async () => {
  plane.proxy.on({ path: 'account-settings' }, limitedTo(10));
  const { stderr } = await cli(['bootstrap'], throughProxy());
  const { hostname, pathname } = new URL(/Set the Slack app's request URL to (\S+),/.exec(stderr)![1]!);
  const asking = ['--require-approval', 'any-change', '--approval-via', 'slack'];
  const deploying = cli(['deploy', '--app', stackOf('Asking', { A: parameter('/asking', 'a') }), ...asking]);
  await until(async () => slack.messages.size > 0);

  const FunctionName = 'cdkwave-slack';
  await new Lambda().putFunctionConcurrency({ FunctionName, ReservedConcurrentExecutions: 0 });
  const { body, headers } = signed(slack.click('approve'), Date.now());
  const onEmulator = `${plane.url}/_aws/execute-api/${hostname.split('.')[0]}${pathname}`;
  const answer = await fetch(onEmulator, {
    method: 'POST',
    body,
    headers: { ...headers, 'content-type': 'application/x-www-form-urlencoded' },
  });
  const decisions = await new S3().listObjectsV2({ Bucket: plane.info.runsBucket, Prefix: 'decisions/' });
  expect([answer.status, decisions.KeyCount]).toEqual([200, 0]);

  await new Lambda().deleteFunctionConcurrency({ FunctionName });
  expect(await deploying).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(`Approved in Slack by ${APPROVER}`),
  });
});

/** The emulator's Lambda takes any size. So a template that asks for too much is swapped for one that fails. */
async function allowOnly512Mb() {
  await new SSM().putParameter({ Name: 'taken', Type: 'String', Value: 'a' });
  const refusal =
    "Resource handler returned message: 'MemorySize' value failed to satisfy constraint: Member must have value less than or equal to 512 (Service: Lambda, Status Code: 400)";
  plane.proxy.on(
    { action: 'DescribeStackEvents' },
    rewrite((body) => body.replace(/(?<=<ResourceStatusReason>)[^<]*/g, refusal)),
  );
  plane.proxy.on({ action: 'CreateStack' }, async ({ body }, forward) => {
    const [, Bucket, Key] = new URL(new URLSearchParams(body).get('TemplateURL')!).pathname.split('/');
    const { Resources } = JSON.parse(await (await new S3().getObject({ Bucket, Key })).Body!.transformToString());
    if (Object.values<any>(Resources).every(({ Properties }) => !(Properties?.MemorySize > 512))) return forward();
    const TemplateBody = JSON.stringify({ Resources: { Twin: parameter('taken', 'a') } });
    await new CloudFormation().createStack({ StackName: 'cdkwave', TemplateBody });
    return { status: 200, headers: {}, body: '<CreateStackResponse><CreateStackResult/></CreateStackResponse>' };
  });
}

describe('once the control plane is removed, and its key is pending deletion', () => {
  test('doctor names the old bucket, and the key that its values need', async () => {
    for (const UserName of ['deployer', 'approver']) {
      const PolicyArn = `arn:aws:iam::000000000000:policy/cdkwave/cdkwave-${UserName}-us-east-1`;
      await new IAM().detachUserPolicy({ UserName, PolicyArn });
    }
    await new CloudFormation().deleteStack({ StackName: 'cdkwave' });
    await until(() =>
      new CloudFormation().describeStacks({ StackName: 'cdkwave' }).then(
        ({ Stacks }) => Stacks![0]!.StackStatus === 'DELETE_COMPLETE',
        () => true,
      ),
    );
    await new KMS().scheduleKeyDeletion({ KeyId: plane.info.keyArn });

    expect(await doctor({ as: 'root' }, '--state-bucket', plane.info.stateBucket)).toMatchObject({
      code: 1,
      'control-plane': expect.stringContaining(plane.info.stateBucket),
      'sealed-values': expect.stringContaining(`aws kms cancel-key-deletion --key-id ${plane.info.keyArn}`),
    });
  });

  test("bootstrap installs over that bucket, under a customer's key and a new account's limits", async () => {
    const { Arn } = (await new KMS().createKey({})).KeyMetadata!;
    await new KMS().createAlias({ AliasName: 'alias/state', TargetKeyId: Arn });
    const Rules = [
      { ApplyServerSideEncryptionByDefault: { SSEAlgorithm: 'aws:kms', KMSMasterKeyID: 'alias/state' } as const },
    ];
    await new S3().putBucketEncryption({
      Bucket: plane.info.stateBucket,
      ServerSideEncryptionConfiguration: { Rules },
    });
    plane.proxy.on({ path: 'account-settings' }, limitedTo(10));
    await allowOnly512Mb();

    const { code, stdout, stderr } = await cli(['bootstrap', '--state-bucket', plane.info.stateBucket], throughProxy());
    expect([code, stderr]).toEqual([
      0,
      expect.stringMatching(/pending deletion. It is now enabled.*allows a Lambda function 512 MB/s),
    ]);
    expect(stdout).toMatch(/Lambda memory +512 MB.*Stacks at once +4/s);
    const info = JSON.parse((await valueOf('/cdkwave/control-plane'))!);
    expect([info.stateKeys, info.keyArn === plane.info.keyArn]).toEqual([[Arn], false]);
  });

  test('a value that the earlier key sealed still opens', async () => {
    expect(await cli(['deploy', '--app', withPassword('/second')], { as: 'root' })).toMatchObject({ code: 0 });
    expect(await valueOf('/second')).toBe('correct-horse');
  });
});
