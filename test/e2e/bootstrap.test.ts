import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { SFN } from '@aws-sdk/client-sfn';
import { SSM } from '@aws-sdk/client-ssm';
import { cli } from '../support/control-plane';
import { useEmulator } from '../support/emulator';

// One account, from empty to upgraded. Each test goes on from the one before.
useEmulator();

const DEAD_END = 'http://127.0.0.1:9';
const CDK_HOME = mkdtempSync(join(tmpdir(), 'cdkwave-test-'));
afterAll(() => rmSync(CDK_HOME, { recursive: true }));

// The CLI is given an endpoint where nothing listens, so each of its calls, and the CDK's, works only through the proxy.
const proxy = createServer((incoming, outgoing) => {
  const { method, headers, url = '' } = incoming;
  if (!url.startsWith(DEAD_END)) return void outgoing.writeHead(400).end();
  const sent = request(process.env.AWS_ENDPOINT_URL + url.slice(DEAD_END.length), { method, headers }, (answer) => {
    answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers));
  });
  incoming.pipe(sent.on('error', () => outgoing.destroy()));
});
beforeAll(() => once(proxy.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => proxy.close().closeAllConnections());

function bootstrap(...args: string[]) {
  const http_proxy = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const exempt = { no_proxy: undefined, NO_PROXY: undefined, npm_config_http_proxy: undefined };
  return cli(['bootstrap', ...args], { env: { CDK_HOME, AWS_ENDPOINT_URL: DEAD_END, http_proxy, ...exempt } });
}
const stacks = async () => (await new CloudFormation().describeStacks({})).Stacks!.map(({ StackName }) => StackName!);
const info = async () =>
  JSON.parse((await new SSM().getParameter({ Name: '/cdkwave/control-plane' })).Parameter!.Value!);

test.each([
  ['--state-prefix', 'a/*', '--state-prefix must be'],
  ['--state-bucket', 'missing', 'The bucket missing does not exist'],
  ['--state-bucket', 'far-away', 'Pass --control-plane-region eu-west-1'],
])('%s %s is refused before anything is made', async (flag, value, message) => {
  if (value === 'far-away') {
    await new S3({ region: 'eu-west-1' }).createBucket({
      Bucket: value,
      CreateBucketConfiguration: { LocationConstraint: 'eu-west-1' },
    });
  }
  expect(await bootstrap(flag, value)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(await stacks()).toEqual([]);
});

test("after a failed install, it makes the CDK's bootstrap stack and a control plane over an existing bucket", async () => {
  const twin = { Type: 'AWS::SSM::Parameter', Properties: { Name: 'taken', Type: 'String', Value: 'a' } };
  await new SSM().putParameter({ Name: 'taken', Type: 'String', Value: 'a' });
  await new CloudFormation().createStack({
    StackName: 'cdkwave',
    TemplateBody: JSON.stringify({ Resources: { twin } }),
  });
  await new S3().createBucket({ Bucket: 'old-state' });
  const { code, stdout, stderr } = await bootstrap('--state-bucket', 'old-state', '--state-prefix', 'team');
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('old-state is not versioned') });
  expect(stderr).toContain('Deleting the empty stack that a failed install left');
  expect(stdout).toMatch(/is installed.*s3:\/\/old-state\/team\/.*cdkwave-deployer-us-east-1/s);
  expect((await stacks()).sort()).toEqual(['CDKToolkit', 'cdkwave']);
});

test('running it again keeps the earlier options', async () => {
  expect((await bootstrap()).stdout).toContain('is up to date');
  expect(await info()).toMatchObject({ stateBucket: 'old-state', statePrefix: 'team' });
});

test('moving state says what that means, and needs consent', async () => {
  const { code, stderr } = await bootstrap('--state-prefix', 'next');
  expect(code).toBe(1);
  expect(stderr).toMatch(/no longer from s3:\/\/old-state\/team\/.*makes its resources a second time.*pass --yes/s);
  expect((await info()).statePrefix).toBe('team');
});

test('an upgrade is refused while a run is open, and works once it has ended', async () => {
  const sfn = new SFN();
  const stateMachineArn = (await info()).runMachineArn;
  const definition = JSON.stringify({ StartAt: 'w', States: { w: { Type: 'Wait', Seconds: 600, End: true } } });
  await sfn.updateStateMachine({ stateMachineArn, definition });
  const { executionArn } = await sfn.startExecution({ stateMachineArn, name: 'slow-run' });

  const refused = await bootstrap('--state-prefix', 'next', '--yes');
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('while runs are open (slow-run)') });
  expect((await info()).statePrefix).toBe('team');

  await sfn.stopExecution({ executionArn });
  expect((await bootstrap('--state-prefix', 'next', '--yes')).stdout).toContain('was updated');
  expect(await info()).toMatchObject({ stateBucket: 'old-state', statePrefix: 'next' });
});
