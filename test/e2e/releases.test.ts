import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { zipSync } from 'fflate';
import { onTerminal } from '../cli/terminal';
import { assembly, parameter, ref, resource, topic } from '../support/apps';
import { cli, spawnCli, useControlPlane } from '../support/control-plane';
import { functionRole } from '../support/services';

const plane = useControlPlane({ enforceIam: true, flags: () => ['--protect', 'Prod*=any-change'] });

const valueOf = async (name: string) => (await new SSM().getParameters({ Names: [name] })).Parameters![0]?.Value;

test('--ask-once prompts once for a producer and its consumer, and without a terminal changes nothing', async () => {
  const Outputs = { Arn: { Value: ref('T'), Export: { Name: 'topic' } } };
  const app = assembly({
    Data: { template: { Resources: { T: topic() }, Outputs } },
    Api: { template: { Resources: { P: parameter('topic', { 'Fn::ImportValue': 'topic' }) } } },
  });
  const deploy = ['deploy', '--all', '--ask-once', '--app', app];
  const refused = await cli(deploy);
  expect([refused.code, refused.stdout.match(/APPROVAL_REQUIRED|2 stacks cancelled/g)]).toEqual([
    1,
    ['APPROVAL_REQUIRED', '2 stacks cancelled'],
  ]);

  const terminal = onTerminal(deploy);
  await terminal.shown(/Stack Data: 1 to create[^]*Stack Api: 1 to create.*\nThis release changes 2 of 2 .*\(y\/n\) $/);
  terminal.type('y\n');
  expect([(await terminal.finished).code, await valueOf('topic')]).toEqual([0, expect.stringMatching(/^arn:aws:sns/)]);
});

test('each stage is approved by the printed command, and the code that was previewed is what runs', async () => {
  const Code = { S3Bucket: 'cdk-hnb659fds-assets-000000000000-us-east-1', S3Key: 'code.zip' };
  const upload = (answer: string) => {
    const Body = zipSync({ 'index.js': new Uint8Array(Buffer.from(`exports.handler = async () => '${answer}';`)) });
    return new S3({ forcePathStyle: true }).putObject({ Bucket: Code.S3Bucket, Key: Code.S3Key, Body });
  };
  await upload('previewed');
  const settings = {
    FunctionName: 'pinned',
    Role: await functionRole('any'),
    Runtime: 'nodejs24.x',
    Handler: 'index.handler',
  };
  const app = (version: string) =>
    assembly({
      Prod: {
        template: {
          Resources: {
            F: resource('AWS::Lambda::Function')({ ...settings, Code }),
            [version]: resource('AWS::Lambda::Version')({ FunctionName: ref('F') }),
          },
        },
      },
      Dev: { template: { Resources: { P: parameter('dev', 'new') } } },
    });
  const summary = join(plane.home, 'summary.md');
  const flags = ['--stage', 'Dev', '--stage', 'Prod*', '--ask-once', '--approval-via', 'console'];
  const deploy = spawnCli(['deploy', ...flags, '--app', app('One')], {
    input: '',
    env: { GITHUB_STEP_SUMMARY: summary },
  });
  let said = '';
  deploy.stderr.on('data', (text) => (said += text));
  const printed = async (count: number) => {
    await deploy.printed(new RegExp(`(To reject:[^]*){${count}}`));
    return [...said.matchAll(/To approve: +cdkwave (approve \S+ --plan \w{12})\n/g)].at(-1)![1]!.split(' ');
  };

  const first = await printed(1);
  expect((await cli(first)).stdout).toMatch(/Stack Dev: 1 to create.*The deploy of stage 1 is approved/s);
  const second = await printed(2);
  await upload('swapped');
  expect((await cli(first, { as: 'approver' })).stderr).toContain('WRONG_PLAN');
  expect((await cli(second, { as: 'approver' })).code).toBe(0);
  expect((await deploy.finished).code).toBe(0);
  const { Payload } = await new Lambda().invoke({ FunctionName: 'pinned' });
  expect(Payload!.transformToString()).toBe('"previewed"');
  expect(readFileSync(summary, 'utf8')).toMatch(
    /Stage 2 \| ✓ succeeded \| Prod.*stage 2, plan \w+: ✓ approved.*user\/approver/s,
  );

  const { stdout } = await cli(['diff', 'Prod', '--app', app('Two')]);
  expect([stdout.includes('One (superseded)'), stdout.includes('Destructive')]).toEqual([true, false]);
});
