import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { App, CustomResource, Duration, NestedStack, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { LambdaRestApi } from 'aws-cdk-lib/aws-apigateway';
import { AttributeType, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Instance, InstanceType, MachineImage, Vpc } from 'aws-cdk-lib/aws-ec2';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Code, Function as Lambda, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { DatabaseInstance, DatabaseInstanceEngine } from 'aws-cdk-lib/aws-rds';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { Provider } from 'aws-cdk-lib/custom-resources';
import { Construct } from 'constructs';
import { addressIn, CDK_METADATA, NESTED_STACK } from '../../../lambdas/contract/address';
import { environmentOf } from '../../../lambdas/contract/environment';
import type { RunOptions } from '../../../lambdas/contract/request';
import type { ResourceRecord, StackState } from '../../../lambdas/contract/state';
import { evaluate } from '../../../lambdas/plan/evaluate';
import { findMoves } from '../../../lambdas/plan/moves/find';
import type { StackView } from '../../../lambdas/plan/moves/inventory';
import { compileStack } from '../../../lambdas/template/compile';
import type { CompiledStack, Reference } from '../../../lambdas/template/compiled';
import { flags, REFACTOR } from './support';

// What the CDK really synthesizes, against records with made-up ids, so that any type can be tried.

type Build = (scope: Stack) => unknown;

const context = {
  'aws:cdk:enable-path-metadata': true,
  'aws:cdk:enable-asset-metadata': true,
  '@aws-cdk/aws-iam:minimizePolicies': true,
  '@aws-cdk/aws-ec2:restrictDefaultSecurityGroup': true,
};
const sealer = { seal: (text: string) => text, open: (text: string) => text };
const parameter = async () => ({ type: 'String' as const, value: '99' });
const valueOf = async ({ attribute }: Reference, record: ResourceRecord) => {
  const id = record.physicalId as string;
  return attribute === undefined ? id : `arn:aws:any:us-east-1:111111111111:${attribute}:${id}:1`;
};

async function compiled(build: Build): Promise<CompiledStack> {
  const app = new App({ context, treeMetadata: false, stackTraces: false });
  build(new Stack(app, 'App'));
  const { directory } = app.synth({ skipValidation: true });
  const templates: Record<string, any> = {};
  const read = (scope: string, file: string) => {
    templates[scope] = JSON.parse(readFileSync(join(directory, file), 'utf8'));
    for (const [id, { Type, Metadata }] of Object.entries<any>(templates[scope].Resources))
      if (Type === NESTED_STACK) read(addressIn(scope, id), Metadata['aws:asset:path']);
  };
  read('', 'App.template.json');
  rmSync(directory, { recursive: true });
  const env = environmentOf('111111111111', 'us-east-1');
  const given = { paths: {}, parameters: {}, previousParameters: {}, notificationArns: [] };
  const { stack, problems } = await compileStack(
    { ...given, stackName: 'App', env, templates, sealer, stackIdOf: (scope) => `stack/${scope}` },
    { parameter, availabilityZones: async () => ['a', 'b'] } as never,
  );
  expect(problems).toEqual([]);
  return {
    ...stack,
    resources: Object.fromEntries(Object.entries(stack.resources).filter(([, r]) => r.type !== CDK_METADATA)),
  };
}

async function deployed({ resources, scopes }: CompiledStack, hasPaths: boolean): Promise<StackState> {
  const ids = new Map(Object.keys(resources).map((address, place) => [address, `id-${place}-z`]));
  const evaluator = {
    sealer,
    parameter,
    valueOf: (read: Reference): Promise<any> =>
      scopes[read.address] && read.attribute
        ? evaluate(scopes[read.address]!.outputs[read.attribute.slice('Outputs.'.length)]!.value, '', evaluator)
        : valueOf(read, { physicalId: ids.get(read.address) } as ResourceRecord),
  };
  const records = Object.entries(resources).map(async ([address, { type, path, properties, ...rest }]) => {
    const record = { ...rest, resourceType: type, physicalId: ids.get(address), cdkwave: hasPaths ? { path } : {} };
    return [address, { ...record, properties: await evaluate(properties, '', evaluator) }] as const;
  });
  return { resources: new Map(await Promise.all(records)), orphans: [], facts: new Map() };
}

/** What is found, and the types of what a deploy would still delete or create. */
async function between(before: Build, after: Build, options: Partial<RunOptions> = REFACTOR, hasPaths = true) {
  const [state, app] = [await deployed(await compiled(before), hasPaths), await compiled(after)];
  const view: StackView = { stack: 'App', region: 'us-east-1', state, compiled: app, valueOf, parameter };
  const found = await findMoves([view], options, { sealer, catalog: { traits: () => ({}) } });
  const { moves = [], warnings = [] } = found.get(view) ?? {};
  const [from, to] = [moves.map((move) => move.from.address), moves.map((move) => move.to.address)];
  return {
    moves: moves.map(({ change }) => `${change.from.path} > ${change.to.path}`.replace(/App\/|\/Resource\b/g, '')),
    deleted: [...state.resources]
      .filter(([at]) => !app.resources[at] && !from.includes(at))
      .map(([, r]) => r.resourceType),
    created: Object.entries(app.resources)
      .filter(([at]) => !state.resources.has(at) && !to.includes(at))
      .map(([, r]) => r.type),
    warnings,
  };
}

const NOTHING_ELSE = { deleted: [], created: [], warnings: [] };
const table = (scope: Construct, id: string, more: object = {}) =>
  new Table(scope, id, { partitionKey: { name: 'id', type: AttributeType.STRING }, ...more });
const bucket = (scope: Construct, id: string, more: object = {}) =>
  new Bucket(scope, id, { autoDeleteObjects: true, removalPolicy: RemovalPolicy.DESTROY, ...more });
const lambda = (scope: Construct, id: string, code = 'one', more: object = {}) =>
  new Lambda(scope, id, {
    runtime: Runtime.NODEJS_22_X,
    handler: 'index.handler',
    code: Code.fromInline(code),
    ...more,
  });

function worker(scope: Construct, id: string, { queueId = 'Jobs', code = 'one' } = {}) {
  const jobs = new Queue(scope, queueId, { enforceSSL: true });
  const fn = lambda(scope, id, code, { environment: { JOBS: jobs.queueUrl } });
  fn.addEventSource(new SqsEventSource(jobs));
  fn.grantInvoke(new ServicePrincipal('sns.amazonaws.com'));
  fn.addAlias('live');
  return fn;
}

function database(scope: Construct, id: string) {
  const vpc = new Vpc(scope, `${id}Net`);
  const db = new DatabaseInstance(scope, id, { vpc, engine: DatabaseInstanceEngine.POSTGRES });
  db.connections.allowDefaultPortFrom(lambda(scope, `${id}Client`, 'client', { vpc }));
}

function everything(scope: Construct) {
  const fn = worker(scope, 'Worker');
  table(scope, 'Table').grantReadWriteData(fn);
  bucket(scope, 'Bucket').grantRead(lambda(scope, 'Other', 'two'));
}

describe('a renamed construct moves with all of its children', () => {
  test.each<[string, (scope: Stack, id: string) => unknown]>([
    ['a table that a function reads', (scope, id) => table(scope, id).grantReadData(worker(scope, 'Worker'))],
    ['a bucket that empties itself', bucket],
    ['a function', worker],
    ['a queue with a policy and a reader', (scope, id) => worker(scope, 'Worker', { queueId: id })],
    ['a database, its network and its client', database],
    [
      'a custom resource and its provider',
      (scope, id) => {
        const { serviceToken } = new Provider(scope, `${id}Provider`, {
          onEventHandler: lambda(scope, `${id}Handler`),
        });
        return new CustomResource(scope, id, { serviceToken });
      },
    ],
    ['a nested stack', (scope, id) => everything(new NestedStack(scope, id))],
    [
      'a construct with two equal queues',
      (scope, id) => {
        const parent = new Construct(scope, id);
        return [table(parent, 'Table'), new Queue(parent, 'A'), new Queue(parent, 'B')];
      },
    ],
  ])('%s', async (_, build) => {
    const found = await between(
      (scope) => build(scope, 'Old'),
      (scope) => build(scope, 'New'),
    );
    expect(found).toMatchObject(NOTHING_ELSE);
    const named = found.moves.filter((move) => /^Old[\w/]* /.test(move));
    expect(named.length).toBeGreaterThan(0);
    for (const [from, to] of named.map((move) => move.split(' > ')))
      expect(to!.replace(/[0-9A-F]{8}/, '')).toBe(from!.replaceAll('Old', 'New').replace(/[0-9A-F]{8}/, ''));
  });

  test.each<[string, Build, Build]>([
    ['into a new parent', everything, (scope) => everything(new Construct(scope, 'Parent'))],
    ['into a nested stack', everything, (scope) => everything(new NestedStack(scope, 'Parent'))],
  ])('%s', async (_, before, after) => {
    const { deleted, created, moves } = await between(before, after);
    expect([deleted, created.filter((type) => type !== NESTED_STACK)]).toEqual([[], []]);
    expect(moves).toEqual(expect.arrayContaining(['Other/ServiceRole > Parent/Other/ServiceRole']));
  });

  test('even from records that have no paths', async () => {
    const build = (id: string) => (scope: Stack) => [everything(new Construct(scope, id)), database(scope, `${id}Db`)];
    expect(await between(build('Old'), build('New'), REFACTOR, false)).toMatchObject(NOTHING_ELSE);
  });

  test('a bucket takes its cleaner along when another stays behind with the handler', async () => {
    const build = (isNested: boolean) => (scope: Stack) => [
      bucket(scope, 'Stays', { versioned: true }),
      bucket(isNested ? new NestedStack(scope, 'Inner') : scope, 'Goes'),
    ];
    expect((await between(build(false), build(true))).deleted).toEqual([]);
    expect((await between(build(false), build(true), flags('App/Goes=App/Inner/Goes'), false)).deleted).toEqual([]);
  });

  test('a function that changes too needs --move, and gets a new version', async () => {
    const [before, after]: Build[] = [
      (scope) => worker(scope, 'Old'),
      (scope) => worker(scope, 'New', { code: 'two' }),
    ];
    expect((await between(before!, after!)).deleted).toContain('AWS::Lambda::Function');
    const versions = ['AWS::Lambda::Version'];
    expect(await between(before!, after!, flags('App/Old=App/New'))).toMatchObject({
      deleted: versions,
      created: versions,
    });
  });

  test('an API gets a new deployment, and all else moves', async () => {
    const api = (id: string) => (scope: Stack) => new LambdaRestApi(scope, id, { handler: lambda(scope, 'Handler') });
    const deployments = ['AWS::ApiGateway::Deployment'];
    expect(await between(api('Old'), api('New'))).toMatchObject({ deleted: deployments, created: deployments });
  });
});

test('logical ids that the CDK changes on purpose are no moves, and get no hint', async () => {
  const build = (n: number) => (scope: Stack) => {
    const handler = lambda(scope, 'Handler', `code ${n}`);
    const pinned = lambda(scope, 'Pinned');
    pinned.invalidateVersionBasedOn(`${n}`);
    new LambdaRestApi(scope, 'Api', { handler: handler.currentVersion.lambda }).latestDeployment!.addToLogicalId(n);
    pinned.addAlias('live');
    new Instance(scope, 'Box', {
      vpc: new Vpc(scope, 'Net', { natGateways: 0 }),
      instanceType: new InstanceType('t3.nano'),
      machineImage: MachineImage.latestAmazonLinux2023(),
      userDataCausesReplacement: true,
    }).addUserData(`echo ${n}`);
  };
  const { moves, created, warnings } = await between(build(1), build(2));
  expect([moves, warnings]).toEqual([[], []]);
  expect(created.sort()).toEqual([
    'AWS::ApiGateway::Deployment',
    'AWS::EC2::Instance',
    'AWS::Lambda::Version',
    'AWS::Lambda::Version',
  ]);
  expect((await between(build(1), build(2), {})).warnings).toEqual([]);
});

test('a table whose name is made of its path is not moved, which would replace it', async () => {
  const build = (id: string) => (scope: Stack) => table(scope, id, { tableName: id });
  expect((await between(build('Old'), build('New'))).moves).toEqual([]);
});

test('the hint names the construct once, and the data in it', async () => {
  const build = (id: string) => (scope: Stack) => {
    const parent = new Construct(scope, id);
    return [
      bucket(parent, 'Files'),
      table(parent, 'Orders'),
      lambda(parent, 'Fn', 'one', { timeout: Duration.minutes(1) }),
    ];
  };
  expect((await between(build('Old'), build('New'), {})).warnings).toEqual([
    'App/Old (6 resources) looks renamed to App/New. As planned, the data in App/Old/Files (AWS::S3::Bucket) is deleted, the data in App/Old/Orders (AWS::DynamoDB::Table) is left outside the stack, and the app starts with none. Pass --refactor to move it instead.',
  ]);
});

test('two equal functions get one flag for each choice, which needs no quotes and settles the rest', async () => {
  const build =
    (...ids: string[]) =>
    (scope: Stack) =>
      ids.map((id) => lambda(scope, id));
  const [before, after] = [build('A', "it's B"), build('C', 'D')];
  const lines: string[] = await between(before, after).catch(({ problems }) =>
    problems.map((each: any) => each.message),
  );
  expect(lines.slice(0, 2)).toEqual(['--move App/A=App/C', '--move App/A=App/D']);
  for (const line of lines) {
    expect(line).toMatch(/^--move [\w/.]+=[\w/.]+$/);
    expect(await between(before, after, { ...REFACTOR, ...flags(line.slice('--move '.length)) })).toMatchObject(
      NOTHING_ELSE,
    );
  }
});
