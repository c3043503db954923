import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { SQS } from '@aws-sdk/client-sqs';
import { cli, ROOT } from '../support/control-plane';
import { freePort, newHome } from '../support/emulator';

let env: NodeJS.ProcessEnv;

afterEach(() => cli(['local', 'stop'], { env }));

test('The demo deploys the example, shows a row, a change, an approval and a scrub, and leaves a stack that can be destroyed', async () => {
  const port = await freePort();
  const home = newHome();
  // None of the user's own settings would work, so the demo can pass only by ignoring them.
  const users = { AWS_PROFILE: 'production', AWS_REGION: 'eu-west-1', CDKWAVE_APP: 'false' };
  env = { ...process.env, CDKWAVE_HOME: home, CDK_HOME: join(home, 'cdk'), CDKWAVE_DEMO_PORT: `${port}` };
  const demo = async () => {
    const options = { cwd: ROOT, env: { ...env, ...users } };
    return (await promisify(execFile)(process.execPath, ['--import', 'tsx', 'scripts/demo.ts'], options)).stdout;
  };

  const output = await demo();
  expect(output).toMatch(
    /The Lambda wrote this row: .*"teapot"[^]*MessageRetentionPeriod: 345600 -> 604800[^]*Updated: 1/,
  );
  expect(output).toMatch(
    /Destructive changes:[^]*AWS::Lambda::Function Recorder \w+ will be replaced[^]*is approved[^]*Orders \(us-east-1\) deployed[^]*What to try next/,
  );

  expect(output).toMatch(
    /hold the secret: 0[^]*hold the secret: 1[^]*Would scrub Billing[^]*Scrubbed Billing[^]*hold the secret: 0/,
  );

  const config = { endpoint: `http://127.0.0.1:${port}`, useQueueUrlAsEndpoint: false };
  const [dynamodb, sqs] = [new DynamoDB(config), new SQS(config)];
  const outputOf = (name: string) => new RegExp(`Orders\\.${name} = (.*)`).exec(output)![1];
  const { Items } = await dynamodb.scan({ TableName: outputOf('TableName') });
  expect(Items!.map(({ id }) => id!.S!)).toEqual([/order-[0-9a-f]{8}/.exec(output)![0]]);
  const { Attributes } = await sqs.getQueueAttributes({ QueueUrl: outputOf('QueueUrl'), AttributeNames: ['All'] });
  expect(Attributes!.MessageRetentionPeriod).toBe('604800');

  expect(await cli(['drift', '--local', 'Orders'], { env })).toMatchObject({ code: 0 });
  const destroyed = await cli(['destroy', '--local', '--yes', '--app', join(ROOT, 'examples/orders/cdk.out')], { env });
  expect(destroyed).toMatchObject({ code: 0 });
  expect([(await dynamodb.listTables()).TableNames, (await sqs.listQueues()).QueueUrls ?? []]).toEqual([[], []]);
}, 360_000);
