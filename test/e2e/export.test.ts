import { CloudFormation, waitUntilStackUpdateComplete } from '@aws-sdk/client-cloudformation';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { assembly, getAtt, nested, parameter, queue, ref, resource } from '../support/apps';
import { useControlPlane } from '../support/control-plane';
import { queuesNamed, recordOf, run, valueOf } from '../support/services';
import { everythingWritten, leaksIn } from '../support/written';

const plane = useControlPlane({ enforceIam: true });

/** As in every template that the CDK writes. */
const Parameters = {
  BootstrapVersion: { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/cdk-bootstrap/hnb659fds/version' },
};

async function succeeds(...args: string[]) {
  const result = await run(...args);
  expect({ code: result.code, failures: result.stacks?.flatMap(({ failures }: any) => failures) ?? result }).toEqual({
    code: 0,
    failures: [],
  });
  return result;
}

const changesIn = async (...args: string[]) =>
  (await succeeds('diff', ...args)).stacks.flatMap(({ changes }: any) => changes.resources);

test('a table keeps its name and its items as it is renamed, moved to another stack, exported and imported again', async () => {
  const [dynamo, client] = [new DynamoDB(), new CloudFormation()];
  const table = resource('AWS::DynamoDB::Table', {
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
    BillingMode: 'PAY_PER_REQUEST',
  });
  const inShop = (id: string) =>
    assembly({
      Shop: { template: { Parameters, Resources: { [id]: table(), Name: parameter('/shop/table', ref(id)) } } },
    });
  const data = (more = {}) => ({
    Parameters,
    Resources: { Baskets: table(more) },
    Outputs: { Name: { Value: ref('Baskets'), Export: { Name: 'baskets' } } },
  });
  const apart = (Data: object, more = {}) =>
    assembly({
      Data: { template: Data },
      Shop: {
        template: {
          Parameters,
          Resources: { Name: parameter('/shop/table', { 'Fn::ImportValue': 'baskets' }), ...more },
        },
        dependencies: ['Data'],
      },
    });

  await succeeds('deploy', '--app', inShop('Carts'));
  const TableName = await valueOf('/shop/table');
  const Item = { id: { S: 'first' }, holds: { S: 'a teapot' } };
  await dynamo.putItem({ TableName, Item });
  const expectIntact = async () =>
    expect([(await dynamo.listTables()).TableNames, (await dynamo.scan({ TableName })).Items]).toEqual([
      [TableName],
      [Item],
    ]);

  await succeeds('deploy', '--refactor', '--app', inShop('Baskets'));
  await succeeds('deploy', '--all', '--refactor', '--app', apart(data()));
  expect((await recordOf(plane, 'Data')).resources.Baskets.physicalId).toBe(TableName);
  await expectIntact();

  expect((await run('export', 'Data')).error.code).toBe('CONFIRMATION_REQUIRED');
  await succeeds('export', 'Data', '--yes');
  const { StackResources } = await client.describeStackResources({ StackName: 'Data' });
  expect([await recordOf(plane, 'Data'), StackResources]).toMatchObject([
    undefined,
    [{ PhysicalResourceId: TableName }],
  ]);
  await expectIntact();

  // The stack that stays with us reads the export from CloudFormation.
  const Second = parameter('/shop/second', { 'Fn::ImportValue': 'baskets' });
  const { stacks } = await succeeds('deploy', 'Shop', '--exclusively', '--app', apart(data(), { Second }));
  expect([stacks[0].counts, await valueOf('/shop/second')]).toMatchObject([{ created: 1, updated: 0 }, TableName]);

  // CloudFormation has the app's own template, which names no table, and changes the table in place.
  expect(JSON.parse((await client.getTemplate({ StackName: 'Data' })).TemplateBody!)).toEqual(data());
  const changed = data({ DeletionProtectionEnabled: true });
  await client.updateStack({ StackName: 'Data', TemplateBody: JSON.stringify(changed) });
  await waitUntilStackUpdateComplete({ client, minDelay: 0.1, maxDelay: 0.3, maxWaitTime: 30 }, { StackName: 'Data' });
  expect((await dynamo.describeTable({ TableName })).Table?.DeletionProtectionEnabled).toBe(true);
  await expectIntact();

  const app = apart(changed, { Second });
  await succeeds('import', 'Data', '--app', app, '--migrate-from-cloudformation', '--yes');
  await expect(client.describeStacks({ StackName: 'Data' })).rejects.toThrow('does not exist');
  expect(await changesIn('--all', '--app', app)).toEqual([]);
  await expectIntact();
});

test('a stack with a nested stack, secrets and what cannot be imported goes to CloudFormation and comes back', async () => {
  const [WORD, PASSED, STORED] = ['word-canary-31415', 'passed-canary-27182', 'stored-canary-16180'];
  await new SecretsManager().createSecret({ Name: 'mixed', SecretString: STORED });
  const of = (type: string, properties = {}, rest = {}) => resource(`AWS::${type}`)(properties, rest);
  const statement = (more: object) => ({ Statement: [{ Effect: 'Allow', ...more }] });
  const Resources = {
    Queue: queue(),
    Role: of('IAM::Role', {
      AssumeRolePolicyDocument: statement({ Action: 'sts:AssumeRole', Principal: { Service: 'lambda.amazonaws.com' } }),
    }),
    Grant: of('IAM::Policy', {
      PolicyName: 'send',
      Roles: [ref('Role')],
      PolicyDocument: statement({ Action: 'sqs:SendMessage', Resource: getAtt('Child', 'Outputs.Arn') }),
    }),
    Vpc: of('EC2::VPC', { CidrBlock: '10.0.0.0/16' }),
    Address: of('EC2::EIP'),
    Spare: of('EC2::EIP'),
    Gateway: of('EC2::InternetGateway'),
    Attachment: of('EC2::VPCGatewayAttachment', { VpcId: ref('Vpc'), InternetGatewayId: ref('Gateway') }),
    Routes: of('EC2::RouteTable', { VpcId: ref('Vpc') }),
    Route: of(
      'EC2::Route',
      { RouteTableId: ref('Routes'), DestinationCidrBlock: '0.0.0.0/0', GatewayId: ref('Gateway') },
      { DependsOn: 'Attachment' },
    ),
    Acl: of('EC2::NetworkAcl', { VpcId: ref('Vpc') }),
    Entry: of('EC2::NetworkAclEntry', {
      NetworkAclId: ref('Acl'),
      RuleNumber: 100,
      Protocol: -1,
      RuleAction: 'allow',
      CidrBlock: '10.1.0.0/16',
    }),
    Child: nested('child.json', { Word: ref('Word'), Passed: PASSED }),
  };
  const child = {
    Parameters: { Word: { Type: 'String' }, Passed: { Type: 'String', NoEcho: true } },
    Resources: {
      Inner: queue(),
      Note: parameter('/mixed/note', { 'Fn::Sub': '${Word} ${Passed} {{resolve:secretsmanager:mixed}}' }),
    },
    Outputs: { Arn: { Value: getAtt('Inner', 'Arn') } },
  };
  const template = { Parameters: { ...Parameters, Word: { Type: 'String', NoEcho: true } }, Resources };
  const app = ['--app', assembly({ Mixed: { template, tags: { team: 'shop' } } }, { 'child.json': child })];
  const word = ['--parameters', `Word=${WORD}`];
  await succeeds('deploy', ...app, ...word);
  const { Role, Acl } = (await recordOf(plane, 'Mixed')).resources;
  const seen = async () => ({
    queues: (await queuesNamed('Mixed')).sort(),
    note: await valueOf('/mixed/note'),
    grants: (await new IAM().listRolePolicies({ RoleName: Role.physicalId })).PolicyNames,
    entries: (await new EC2().describeNetworkAcls({ NetworkAclIds: [Acl.physicalId] })).NetworkAcls![0]!.Entries,
  });
  const before = await seen();
  expect(before).toMatchObject({ note: `${WORD} ${PASSED} ${STORED}`, grants: ['send'], queues: { length: 2 } });

  const dry = await plane.cli(['export', 'Mixed', '--dry-run']);
  expect(dry.stdout).toMatch(
    /(?=[^]*Grant\n.*with no gap)(?=[^]*Entry.*\n.*is missing until)(?=[^]*13 to import, 2 to make again)/,
  );
  const exported = await plane.cli(['export', 'Mixed', '--yes']);
  expect([exported.code, exported.stdout]).toEqual([0, expect.stringContaining('handed to CloudFormation')]);
  expect([await seen(), await recordOf(plane, 'Mixed~Child')]).toEqual([before, undefined]);

  const client = new CloudFormation();
  const written = (await everythingWritten(plane)).set('terminal', JSON.stringify([dry, exported]));
  for (const StackName of ['Mixed', 'Mixed-Child'])
    written.set(
      StackName,
      JSON.stringify([await client.getTemplate({ StackName }), await client.describeStacks({ StackName })]),
    );
  expect(leaksIn(written, [WORD, PASSED, STORED])).toEqual([]);

  await succeeds('import', 'Mixed', ...app, ...word, '--migrate-from-cloudformation', '--yes');
  expect([await seen(), await changesIn(...app)]).toEqual([before, []]);
});
