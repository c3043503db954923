import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { zipSync } from 'fflate';
import { installEmulator } from '../../cli/local/install';
import { commandLineOf } from '../../cli/local/processes';
import { cli, useControlPlane } from '../support/control-plane';

// The command that starts the emulator has this in its environment.
process.env.USERS_OWN_SECRET = 'hunter2';
const plane = useControlPlane({ ownEmulator: true });

const status = async () => JSON.parse((await cli(['local', 'status', '--json'])).stdout);
const waveEndpoint = async () =>
  (await new Lambda().getFunctionConfiguration({ FunctionName: 'cdkwave-wave' })).Environment!.Variables!
    .AWS_ENDPOINT_URL;

async function invoke(Runtime: any, file: string, source: string) {
  const lambda = new Lambda();
  const FunctionName = file.replace('.', '-');
  const Code = { ZipFile: zipSync({ [file]: new Uint8Array(Buffer.from(source)) }) };
  const Role = 'arn:aws:iam::000000000000:role/test';
  await lambda.createFunction({
    FunctionName,
    Runtime,
    Code,
    Role,
    Handler: `${file.split('.')[0]}.handler`,
    Timeout: 60,
  });
  return JSON.parse((await lambda.invoke({ FunctionName, Payload: '{}' })).Payload!.transformToString());
}

test('status says where the control plane runs', async () => {
  expect(await status()).toEqual({
    status: 'running',
    url: plane.url,
    pid: expect.any(Number),
    emulatorVersion: '1.5.33',
    log: plane.logPath,
    enforceIam: false,
  });
});

test.each(['us-east-1', 'ap-southeast-2'])('%s has what a CDK app needs of "cdk bootstrap"', async (region) => {
  const Bucket = `cdk-hnb659fds-assets-000000000000-${region}`;
  expect((await new S3({ region }).getBucketVersioning({ Bucket })).Status).toBe('Enabled');
  const { Parameter } = await new SSM({ region }).getParameter({ Name: '/cdk-bootstrap/hnb659fds/version' });
  expect(Number(Parameter!.Value)).toBeGreaterThanOrEqual(30);
});

test("a Node handler finds the SDK, and none of the user's variables", async () => {
  const source = `exports.handler = async () => ({
    account: (await new (require('@aws-sdk/client-sts').STS)().getCallerIdentity()).Account, env: process.env })`;
  const answer = await invoke('nodejs24.x', 'index.js', source);
  expect(answer.account).toBe('000000000000');
  expect(JSON.stringify(answer.env)).not.toContain('hunter2');
});

test("a Python handler finds what Lambda's runtime provides", async () => {
  const source =
    "import boto3, urllib3, cfnresponse\ndef handler(e, c): return boto3.client('sts').get_caller_identity()['Account']";
  expect(await invoke('python3.12', 'index.py', source)).toBe('000000000000');
});

test('env switches off a profile, a session token and the endpoints of single services', async () => {
  const env = { AWS_PROFILE: 'production', AWS_SESSION_TOKEN: 'token', AWS_ENDPOINT_URL_STS: 'http://127.0.0.1:9' };
  const script = `${(await cli(['local', 'env'], { env })).stdout}echo "$AWS_ENDPOINT_URL \${AWS_PROFILE-}\${AWS_SESSION_TOKEN-}\${AWS_ENDPOINT_URL_STS-}"`;
  expect(execFileSync('/bin/sh', ['-c', script], { env }).toString().trim()).toBe(plane.url);

  const variables = JSON.parse((await cli(['local', 'env', '--json'], { env })).stdout);
  const program = "import boto3; print(boto3.client('sts').get_caller_identity()['Account'])";
  const printed = execFileSync(await installEmulator(() => undefined, process.env), ['-c', program], {
    env: { ...env, ...variables },
  });
  expect(printed.toString().trim()).toBe('000000000000');
});

test('starting twice at once keeps the emulator and its data, and applies a changed --via once', async () => {
  const { pid } = await status();
  await new S3().putObject({ Bucket: plane.info.stateBucket, Key: 'kept', Body: 'kept' });
  const starts = await Promise.all([1, 2].map(() => cli(['local', 'start', '--via', 'http://127.0.0.1:9'])));
  expect(starts.map(({ stderr }) => /was updated|already running/.exec(stderr)?.[0] ?? stderr).sort()).toEqual([
    'already running',
    'was updated',
  ]);
  expect([await status(), await waveEndpoint()]).toMatchObject([
    { pid, via: 'http://127.0.0.1:9' },
    'http://127.0.0.1:9',
  ]);
  expect((await new S3().headObject({ Bucket: plane.info.stateBucket, Key: 'kept' })).ContentLength).toBe(4);

  await cli(['local', 'start']);
  expect([(await status()).via, await waveEndpoint()]).toEqual([undefined, undefined]);
});

test('another port is refused while it runs', async () => {
  expect(await cli(['local', 'start', '--port', '9'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Run "cdkwave local stop" first'),
  });
});

test('IAM cannot be turned on while it runs', async () => {
  expect(await cli(['local', 'start', '--enforce-iam'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already running without --enforce-iam. Run "cdkwave local stop" first'),
  });
  expect((await cli(['local', 'status'])).stdout).toMatch(/IAM +not enforced/);
});

test('an emulator that an earlier release started is kept, with a warning', async () => {
  const file = join(plane.home, 'local', 'instance.json');
  const record = readFileSync(file, 'utf8');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(record), launcher: undefined, enforceIam: undefined }));
  const [started, shown] = await Promise.all([cli(['local', 'start']), cli(['local', 'status'])]);
  writeFileSync(file, record);
  const remedy = expect.stringMatching(/Another release of cdkwave started.*[Rr]un "cdkwave local stop"/);
  expect([started, shown]).toMatchObject([
    { code: 0, stderr: remedy },
    { code: 0, stdout: remedy },
  ]);
});

test('a port in use is one clear message', async () => {
  const { port } = new URL(plane.url);
  const { code, stderr } = await cli(['local', 'start', '--port', port], {
    env: { CDKWAVE_HOME: join(plane.home, 'second') },
  });
  expect([code, stderr.trim().split('\n')]).toEqual([
    1,
    [expect.stringContaining(`Port ${port} is in use. Choose another`)],
  ]);
  expect((await status()).status).toBe('running');
});

test("a record and a lock whose process id is now someone else's are ignored, and that process lives", async () => {
  const other = spawn(process.execPath, ['-e', 'process.stdin.resume()'], { detached: true });
  const env = { CDKWAVE_HOME: join(plane.home, 'stale') };
  const record = JSON.parse(readFileSync(join(plane.home, 'local', 'instance.json'), 'utf8'));
  mkdirSync(join(env.CDKWAVE_HOME, 'local'), { recursive: true });
  writeFileSync(join(env.CDKWAVE_HOME, 'local', 'instance.json'), JSON.stringify({ ...record, pid: other.pid }));
  writeFileSync(join(env.CDKWAVE_HOME, 'local', 'busy.lock'), `${other.pid}\ncdkwave local start`);
  try {
    expect(await cli(['local', 'env'], { env })).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining('Run "cdkwave local start"'),
    });
    expect(await cli(['local', 'stop'], { env })).toMatchObject({ code: 0, stderr: 'The emulator is not running.\n' });
    expect(commandLineOf(other.pid!)).toContain('process.stdin.resume()');
  } finally {
    other.kill();
  }
});

test('stop ends the emulator and its workers', async () => {
  const { pid } = await status();
  const worker = await invoke(
    'nodejs24.x',
    'busy.js',
    'setInterval(() => {}, 1000); exports.handler = async () => process.pid',
  );
  expect(commandLineOf(worker)).toBeDefined();

  expect((await cli(['local', 'stop'])).code).toBe(0);
  for (let tries = 0; tries < 200 && commandLineOf(worker); tries++) await setTimeout(25);
  expect([commandLineOf(pid), commandLineOf(worker)]).toEqual([undefined, undefined]);
  expect(await cli(['local', 'status', '--json'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('"stopped"'),
  });
});
