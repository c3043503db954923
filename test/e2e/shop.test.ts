import { join } from 'node:path';
import { CloudWatchLogsClient, DescribeLogGroupsCommand } from '@aws-sdk/client-cloudwatch-logs';
import { IAMClient, ListRolesCommand } from '@aws-sdk/client-iam';
import { LambdaClient, ListFunctionsCommand } from '@aws-sdk/client-lambda';
import { ListSubscriptionsCommand, SNSClient } from '@aws-sdk/client-sns';
import { scratchFolder } from '../support/apps';
import { ROOT, useControlPlane } from '../support/control-plane';
import { bucketsNamed, parametersUnder, queuesNamed, recordOf, run, topicsNamed, valueOf } from '../support/services';

const plane = useControlPlane();

async function synth(currency: string) {
  const output = scratchFolder();
  const { code, stderr } = await plane.cli(['synth', '--quiet', '--output', output, '-c', `currency=${currency}`], {
    cwd: join(ROOT, 'examples', 'shop'),
  });
  if (code !== 0) throw new Error(stderr);
  return output;
}

async function whatIsLeft() {
  const lists = await Promise.all([
    parametersUnder('/shop'),
    queuesNamed('Shop'),
    topicsNamed('Shop'),
    bucketsNamed('shop'),
    new SNSClient()
      .send(new ListSubscriptionsCommand())
      .then(({ Subscriptions = [] }) => Subscriptions.map(({ TopicArn }) => TopicArn)),
    new IAMClient().send(new ListRolesCommand()).then(({ Roles = [] }) => Roles.map(({ RoleName }) => RoleName)),
    new LambdaClient()
      .send(new ListFunctionsCommand())
      .then(({ Functions = [] }) => Functions.map(({ FunctionName }) => FunctionName)),
    new CloudWatchLogsClient()
      .send(new DescribeLogGroupsCommand({ logGroupNamePrefix: 'Shop' }))
      .then(({ logGroups = [] }) => logGroups.map(({ logGroupName }) => logGroupName)),
  ]);
  return lists.flat().filter((name) => /shop/i.test(name!));
}

test('three stacks, with a nested stack and a custom resource, are deployed, updated, rolled back and destroyed', async () => {
  const [euros, dollars, refused] = [await synth('EUR'), await synth('USD'), await synth('XXX')];
  const checkout = ({ stacks }: any) => stacks.find(({ stack }: any) => stack === 'ShopCheckout');

  expect((await run('diff', '--app', euros)).code).toBe(0);
  const first = await run('deploy', '--all', '--app', euros);
  expect([first.code, first.stacks[0].stack, checkout(first).outputs, await valueOf('/shop/sales-topic')]).toEqual([
    0,
    'ShopData',
    { ExchangeRate: '1.00' },
    ...(await topicsNamed('Shop')),
  ]);
  expect([(await whatIsLeft()).length, (await run('drift', '--all')).code]).toEqual([10, 0]);

  const diff = await plane.cli(['diff', '--recursive', '--app', dollars]);
  expect(diff.stdout).toMatch(/ShopCheckout~Settings[^]*"EUR" -> "USD"/);
  expect([checkout(await run('deploy', '--all', '--app', dollars)).outputs, await valueOf('/shop/currency')]).toEqual([
    { ExchangeRate: '1.10' },
    'USD',
  ]);

  const before = await run('state', 'show', 'ShopCheckout', '--show-nested');
  const failed = await run('deploy', '--all', '--app', refused);
  expect([failed.code, checkout(failed)]).toMatchObject([
    1,
    { rollback: 'completed', failures: [{ message: expect.stringContaining('no rate for XXX') }] },
  ]);
  expect([await valueOf('/shop/currency'), await run('state', 'show', 'ShopCheckout', '--show-nested')]).toEqual([
    'USD',
    before,
  ]);
  expect(before.children).toHaveLength(1);

  expect((await run('destroy', '--all', '--yes', '--app', dollars)).code).toBe(0);
  expect([
    await whatIsLeft(),
    await recordOf(plane, 'ShopData'),
    (await plane.cli(['state', 'list', '--json'])).stdout.trim(),
  ]).toEqual([[], undefined, '[]']);
});
