import { APIGateway } from '@aws-sdk/client-api-gateway';
import { CloudWatchLogsClient, DescribeLogGroupsCommand } from '@aws-sdk/client-cloudwatch-logs';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { IAMClient, ListRolesCommand } from '@aws-sdk/client-iam';
import { Lambda, LambdaClient, ListFunctionsCommand } from '@aws-sdk/client-lambda';
import { ListSubscriptionsCommand, SNSClient } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { getAtt, ref, resource, stackOf } from '../support/apps';
import { useControlPlane } from '../support/control-plane';
import { driftIn, failingAtTheEnd, makeUnkind, synthesized } from '../support/examples';
import { bucketsNamed, parametersUnder, queuesNamed, recordOf, run, topicsNamed, valueOf } from '../support/services';

// These run side by side on an unkind AWS, because each spends much of its time waiting.

const plane = useControlPlane({ proxy: true });
let unkind: Awaited<ReturnType<typeof makeUnkind>>;
let appsOf: (name: string) => string[];

beforeAll(async () => {
  const variants = {
    shop: ['EUR', 'USD', 'XXX'].map((currency) => ({ currency })),
    orders: [{}, { retentionDays: 7 }],
  };
  [appsOf, unkind] = await Promise.all([synthesized(variants), makeUnkind(plane)]);
});

async function whatIsLeft(prefix = 'Shop') {
  const lower = prefix.toLowerCase();
  const lists = await Promise.all([
    parametersUnder(`/${lower}`),
    queuesNamed(prefix),
    topicsNamed(prefix),
    bucketsNamed(lower),
    new DynamoDB().listTables().then(({ TableNames = [] }) => TableNames),
    new SNSClient()
      .send(new ListSubscriptionsCommand())
      .then(({ Subscriptions = [] }) => Subscriptions.map(({ TopicArn }) => TopicArn)),
    new IAMClient().send(new ListRolesCommand()).then(({ Roles = [] }) => Roles.map(({ RoleName }) => RoleName)),
    new LambdaClient()
      .send(new ListFunctionsCommand())
      .then(({ Functions = [] }) => Functions.map(({ FunctionName }) => FunctionName)),
    new CloudWatchLogsClient()
      .send(new DescribeLogGroupsCommand({ logGroupNamePrefix: prefix }))
      .then(({ logGroups = [] }) => logGroups.map(({ logGroupName }) => logGroupName)),
  ]);
  return lists.flat().filter((name) => name!.toLowerCase().includes(lower));
}

test.concurrent(
  'three stacks, with a nested stack and a custom resource, are deployed, updated, rolled back and destroyed',
  async () => {
    const [euros, dollars, refused] = appsOf('shop');
    const checkout = ({ stacks }: any) => stacks.find(({ stack }: any) => stack === 'ShopCheckout');

    expect((await run('diff', '--app', euros)).code).toBe(0);
    const first = await run('deploy', '--all', '--app', euros);
    expect([first.code, first.stacks[0].stack, checkout(first).outputs, await valueOf('/shop/sales-topic')]).toEqual([
      0,
      'ShopData',
      { ExchangeRate: '1.00' },
      ...(await topicsNamed('Shop')),
    ]);
    expect([(await whatIsLeft()).length, await driftIn(unkind, 'ShopData', 'ShopCheckout', 'ShopReports')]).toEqual([
      10,
      { code: 0, unclean: [] },
    ]);

    const diff = await plane.cli(['diff', '--recursive', '--app', dollars]);
    expect(diff.stdout).toMatch(/ShopCheckout~Settings[^]*"EUR" -> "USD"/);
    expect([checkout(await run('deploy', '--all', '--app', dollars)).outputs, await valueOf('/shop/currency')]).toEqual(
      [{ ExchangeRate: '1.10' }, 'USD'],
    );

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
      (await plane.cli(['state', 'list', '--json'])).stdout.includes('Shop'),
    ]).toEqual([[], undefined, false]);
    const fired = [...unkind.fired.keys()];
    expect(fired).toEqual(
      expect.arrayContaining(['role lambda', 'lag s3', 'slow lambda', 'conflict ssm', 'throttle sns']),
    );
    expect(fired).not.toContain('role handler');
  },
  600_000,
);

test.concurrent(
  'examples/orders is deployed, rolled back, updated and destroyed',
  async () => {
    const [fourDays, sevenDays] = appsOf('orders');
    const first = await run('deploy', '--app', fourDays);
    expect([first.code, first.stacks[0].failures, (await whatIsLeft('Orders')).length]).toEqual([0, [], 9]);
    const { QueueUrl } = first.stacks[0].outputs;
    const daysKept = async () => {
      const { Attributes } = await new SQS({ useQueueUrlAsEndpoint: false }).getQueueAttributes({
        QueueUrl,
        AttributeNames: ['All'],
      });
      return Number(Attributes!.MessageRetentionPeriod) / 86_400;
    };

    const failed = await run('deploy', '--app', failingAtTheEnd(sevenDays, 'Orders'));
    expect([failed.code, failed.stacks[0], await daysKept()]).toMatchObject([
      1,
      { rollback: 'completed', failures: [{ logicalId: 'Last' }] },
      4,
    ]);
    expect([(await run('deploy', '--app', sevenDays)).code, await daysKept()]).toEqual([0, 7]);
    expect(await driftIn(unkind, 'Orders')).toEqual({ code: 0, unclean: [] });

    expect([(await run('destroy', '--yes', '--app', sevenDays)).code, await whatIsLeft('Orders')]).toEqual([0, []]);
    expect([...unkind.fired.keys()]).toEqual(
      expect.arrayContaining([
        'role lambda',
        'lag sqs',
        'lag dynamodb',
        'slow dynamodb',
        'conflict s3',
        'throttle dynamodb',
      ]),
    );
  },
  600_000,
);

test.concurrent(
  "a REST API's policy, a function in a VPC and a Cloud Control type outlast their new role, and only one of each is made",
  async () => {
    const Statement = [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'lambda.amazonaws.com' } }];
    const role = resource('AWS::IAM::Role', { AssumeRolePolicyDocument: { Statement } });
    const app = stackOf('Private', {
      Vpc: resource('AWS::EC2::VPC')({ CidrBlock: '10.0.0.0/16' }),
      Subnet: resource('AWS::EC2::Subnet')({ VpcId: ref('Vpc'), CidrBlock: '10.0.0.0/24' }),
      Group: resource('AWS::EC2::SecurityGroup')({ VpcId: ref('Vpc'), GroupDescription: 'The function' }),
      Runner: role({}, { DependsOn: ['Subnet', 'Group'] }),
      Fn: resource('AWS::Lambda::Function')({
        FunctionName: 'private',
        Role: getAtt('Runner', 'Arn'),
        Runtime: 'nodejs24.x',
        Handler: 'index.handler',
        Code: { ZipFile: 'exports.handler = async () => {};' },
        VpcConfig: { SubnetIds: [ref('Subnet')], SecurityGroupIds: [ref('Group')] },
      }),
      TaskRole: role(),
      Task: resource('AWS::ECS::TaskDefinition')({
        TaskRoleArn: getAtt('TaskRole', 'Arn'),
        ContainerDefinitions: [{ Name: 'web', Image: 'nginx', Memory: 128 }],
      }),
      Caller: role(),
      Api: resource('AWS::ApiGateway::RestApi')({
        Name: 'private',
        Policy: {
          Statement: [
            {
              Effect: 'Allow',
              Action: 'execute-api:Invoke',
              Resource: '*',
              Principal: { AWS: getAtt('Caller', 'Arn') },
            },
          ],
        },
      }),
    });
    const { code, stacks } = await run('deploy', '--app', app);
    expect([code, stacks[0].failures, stacks[0].leftovers]).toEqual([0, [], []]);
    expect([...unkind.fired.keys()]).toEqual(
      expect.arrayContaining(['role apigateway', 'role vpc function', 'role cloudcontrolapi']),
    );
    const { Configuration } = await new Lambda({ endpoint: plane.proxy.url }).getFunction({ FunctionName: 'private' });
    expect([Configuration!.State, (await new APIGateway().getRestApis({})).items!.length]).toEqual(['Active', 1]);
  },
  600_000,
);
