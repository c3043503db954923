import { CloudControl } from '@aws-sdk/client-cloudcontrol';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { IAM } from '@aws-sdk/client-iam';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { assembly, parameter, queue, ref, resource, stackOf } from '../support/apps';
import { useControlPlane } from '../support/control-plane';
import { queuesNamed, recordOf, run, valueOf } from '../support/services';

const plane = useControlPlane();
const ISSUER = 'AWS::IAM::OIDCProvider';
const sqs = () => new SQS({ useQueueUrlAsEndpoint: false });
const allow = (Action: string) => ({ Statement: [{ Effect: 'Allow', Principal: '*', Action, Resource: '*' }] });
const store = (name: string, record: object) =>
  new S3().putObject({
    Bucket: plane.info.stateBucket,
    Key: `${plane.info.statePrefix}/${name}/us-east-1/state.json`,
    Body: JSON.stringify(record),
  });

test("a destroy leaves another stack's queue, policy and identity provider, and a stranger's parameter, that have taken its names", async () => {
  const jobs = (Action: string) => ({
    Queue: queue({ QueueName: 'shared-jobs' }),
    Policy: resource('AWS::SQS::QueuePolicy')({ Queues: [ref('Queue')], PolicyDocument: allow(Action) }),
    // Cloud Control knows it by an ARN, which ends in what the template chooses.
    Issuer: resource(ISSUER)({ Url: 'https://issuer.example.com', ClientIdList: [Action] }),
  });
  await run(
    'deploy',
    '--app',
    stackOf('First', { ...jobs('sqs:SendMessage'), Note: parameter('/first/note', 'ours') }),
  );
  const [QueueUrl] = await queuesNamed('shared-jobs');
  await sqs().deleteQueue({ QueueUrl });
  const issuer = { TypeName: ISSUER, Identifier: (await recordOf(plane, 'First')).resources.Issuer.physicalId };
  await new CloudControl().deleteResource(issuer);
  await new SSM().deleteParameter({ Name: '/first/note' });
  await new SSM().putParameter({ Name: '/first/note', Type: 'String', Value: 'theirs' });
  expect((await run('deploy', '--app', stackOf('Second', jobs('sqs:ReceiveMessage')))).code).toBe(0);

  const { code, stdout, stderr } = await plane.cli(['state', 'destroy', 'First', '--yes']);
  expect([code, stdout + stderr]).toEqual([2, expect.stringContaining('it now belongs to the stack Second')]);
  const { Attributes } = await sqs().getQueueAttributes({ QueueUrl, AttributeNames: ['Policy'] });
  expect([Attributes?.Policy, await valueOf('/first/note')]).toEqual([
    expect.stringContaining('ReceiveMessage'),
    'theirs',
  ]);
  expect((await new CloudControl().getResource(issuer)).ResourceDescription?.Properties).toContain('ReceiveMessage');
  expect([(await run('state', 'destroy', 'Second', '--yes')).code, await queuesNamed('shared-jobs')]).toEqual([0, []]);
});

test("another stack's table can be neither imported nor destroyed through a copy of its record", async () => {
  const Table = resource('AWS::DynamoDB::Table')({
    TableName: 'carts',
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
  });
  await run('deploy', '--app', stackOf('Carts', { Table }));
  const imported = await plane.cli(['import', '--app', stackOf('Thief', { Table }), '--resource', 'Table=carts']);
  expect([imported.code, imported.stdout + imported.stderr]).toEqual([
    1,
    expect.stringContaining('belongs to the stack Carts'),
  ]);

  await store('Copy', await recordOf(plane, 'Carts'));
  expect((await run('state', 'destroy', 'Copy', '--yes')).code).toBe(1);
  expect((await new DynamoDB().listTables({})).TableNames).toContain('carts');
  await new S3().deleteObject({
    Bucket: plane.info.stateBucket,
    Key: `${plane.info.statePrefix}/Copy/us-east-1/state.json`,
  });
});

test("another stack's resource is not imported by its ARN, or as a type that stands for the same", async () => {
  const table = {
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
  };
  const code = { Runtime: 'nodejs20.x', Handler: 'index.handler', Code: { ZipFile: 'exports.handler = () => {};' } };
  const owned = {
    Table: resource('AWS::DynamoDB::Table')(table),
    Key: resource('AWS::KMS::Key')(),
    Function: resource('AWS::Lambda::Function')({ Role: 'arn:aws:iam::000000000000:role/any', ...code }),
  };
  await run('deploy', '--app', stackOf('Owner', { ...owned, Global: owned.Table }));
  const { resources } = await recordOf(plane, 'Owner');
  const Global = resource('AWS::DynamoDB::GlobalTable')({ ...table, Replicas: [{ Region: 'us-east-1' }] });
  const ids = [
    ...Object.keys(owned).map((name) => `${name}=${resources[name].attributes.Arn}`),
    `Global=${resources.Global.physicalId}`,
  ];
  const app = stackOf('Rival', { ...owned, Global });
  const { stacks } = await run('import', '--app', app, ...ids.flatMap((id) => ['--resource', id]));
  expect(stacks[0].failures).toMatchObject(ids.map(() => ({ message: expect.stringContaining('the stack Owner') })));
});

describe('Inline policies of one role, which two types can make', () => {
  const RoleName = 'shared';
  const granting = (Action: string) => ({ Statement: [{ Effect: 'Allow', Action, Resource: '*' }] });
  const policy = (PolicyName: string, action: string) =>
    resource('AWS::IAM::Policy')({ PolicyName, Roles: [RoleName], PolicyDocument: granting(action) });
  const rolePolicy = (PolicyName: string, action: string) =>
    resource('AWS::IAM::RolePolicy')({ PolicyName, RoleName, PolicyDocument: granting(action) });
  const grantOf = async (PolicyName: string) =>
    decodeURIComponent((await new IAM().getRolePolicy({ RoleName, PolicyName })).PolicyDocument!);
  beforeAll(() =>
    new IAM().createRole({ RoleName, AssumeRolePolicyDocument: JSON.stringify(allow('sts:AssumeRole')) }),
  );

  test('of three stacks that want one name in one run, two are refused', async () => {
    const app = assembly({
      Sqs: { template: { Resources: { Grant: policy('grant', 'sqs:*') } } },
      Sns: { template: { Resources: { Grant: policy('grant', 'sns:*') } } },
      Ssm: { template: { Resources: { Grant: rolePolicy('grant', 'ssm:*') } } },
    });
    const { stacks } = await run('deploy', '--all', '--app', app);
    const winner = stacks.find(({ status }: any) => status === 'succeeded');
    const refusal = { code: 'NAME_TAKEN' };
    expect(stacks.flatMap(({ failures }: any) => failures)).toMatchObject([refusal, refusal]);
    expect(await grantOf('grant')).toContain(`${winner.stack.toLowerCase()}:*`);
  });

  test('one that exists is found before Cloud Control is asked to make it', async () => {
    const PolicyDocument = JSON.stringify(granting('sqs:*'));
    await new IAM().putRolePolicy({ RoleName, PolicyName: 'theirs', PolicyDocument });
    const { stacks } = await run('deploy', '--app', stackOf('Over', { Grant: rolePolicy('theirs', 'sns:*') }));
    const message = expect.stringContaining('cdkwave import Over --resource Grant=');
    expect(stacks[0].failures).toMatchObject([{ code: 'NAME_TAKEN', message }]);
    expect(await grantOf('theirs')).toContain('sqs:*');
  });

  test('a destroy leaves those that another stack has made under its names, through the other type', async () => {
    await run('deploy', '--app', stackOf('Early', { A: policy('a', 'sqs:*'), B: rolePolicy('b', 'sqs:*') }));
    for (const PolicyName of ['a', 'b']) await new IAM().deleteRolePolicy({ RoleName, PolicyName });
    const late = stackOf('Late', { A: rolePolicy('a', 'sns:*'), B: policy('b', 'sns:*') });
    expect((await run('deploy', '--app', late)).code).toBe(0);

    const { code, stacks } = await run('state', 'destroy', 'Early', '--yes');
    const left = { reason: expect.stringContaining('it now belongs to the stack Late') };
    expect([code, stacks[0].leftovers]).toMatchObject([2, [left, left]]);
    expect((await grantOf('a')) + (await grantOf('b'))).toMatch(/sns:.*sns:/s);
    expect((await run('state', 'destroy', 'Late', '--yes')).code).toBe(0);
    expect((await new IAM().listRolePolicies({ RoleName })).PolicyNames).not.toContainEqual(
      expect.stringMatching(/^[ab]$/),
    );
  });
});

test("a first deploy beside CloudFormation's stack is refused, and with the flag its migration is", async () => {
  const Resources = { Queue: queue() };
  await new CloudFormation().createStack({ StackName: 'Twin', TemplateBody: JSON.stringify({ Resources }) });
  const app = stackOf('Twin', Resources);
  expect((await run('deploy', '--app', app)).stacks[0].failures[0].code).toBe('CLOUDFORMATION_STACK_EXISTS');
  expect((await run('deploy', '--app', app, '--ignore-cloudformation-stack')).code).toBe(0);
  const migrated = await run('import', '--app', app, '--migrate-from-cloudformation', '--yes');
  expect([migrated.stacks[0].failures[0].code, (await queuesNamed('Twin')).length]).toEqual(['IMPORT_REFUSED', 2]);
});

test('a queue whose recorded id is garbage is skipped, and not called deleted', async () => {
  const Kept = parameter('/garbled/kept', 'kept');
  await run('deploy', '--app', stackOf('Garbled', { Kept, Queue: queue() }));
  const record = await recordOf(plane, 'Garbled');
  record.resources.Queue.physicalId = 'garbage';
  await store('Garbled', record);
  const { code, stacks } = await run('deploy', '--app', stackOf('Garbled', { Kept }));
  expect([code, stacks[0].leftovers, await queuesNamed('Garbled')]).toMatchObject([
    2,
    [{ kind: 'skipped' }],
    [expect.any(String)],
  ]);
});
