import { AppSync } from '@aws-sdk/client-appsync';
import { CloudControl } from '@aws-sdk/client-cloudcontrol';
import { CloudWatch } from '@aws-sdk/client-cloudwatch';
import { ECS } from '@aws-sdk/client-ecs';
import { Kinesis } from '@aws-sdk/client-kinesis';
import { RDS } from '@aws-sdk/client-rds';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { bucket, getAtt, parameter, ref, resource, stackOf } from '../support/apps';
import { cli, useControlPlane } from '../support/control-plane';
import { run, valueOf } from '../support/services';
import { everythingWritten, leaksIn } from '../support/written';

const plane = useControlPlane({ proxy: true, enforceIam: true });

async function exits(code: number, command: string, app: string, ...flags: string[]) {
  const result = await cli([command, '--app', app, ...flags]);
  const output = result.stderr + result.stdout;
  if (result.code !== code) throw new Error(`cdkwave ${command} exited ${result.code}:\n${output}`);
  return output;
}

const at = (path: string) => ({ Metadata: { 'aws:cdk:path': path } });

/** The properties of what Cloud Control has made. */
async function documents(TypeName: string) {
  const { ResourceDescriptions = [] } = await new CloudControl().listResources({ TypeName });
  return ResourceDescriptions.map(({ Properties }) => JSON.parse(Properties!));
}

const bucketsNamed = async (name: string) =>
  (await new S3().listBuckets()).Buckets!.filter(({ Name }) => Name === name);

async function recordOf(stack: string, logicalId: string) {
  const { stateBucket: Bucket, statePrefix } = plane.info;
  const { Body } = await new S3().getObject({ Bucket, Key: `${statePrefix}/${stack}/us-east-1/state.json` });
  return JSON.parse(await Body!.transformToString()).resources[logicalId];
}

/** The client would speak HTTP/2. */
const kinesis = () => new Kinesis({ requestHandler: new NodeHttpHandler() });

function backend(updated: boolean) {
  const ApiId = getAtt('Api', 'ApiId');
  const password = ['{{resolve:secretsmanager:', ref('Credentials'), ':SecretString:password::}}'];
  const Resources = {
    Api: resource('AWS::AppSync::GraphQLApi')({ Name: 'notes', AuthenticationType: 'API_KEY', XrayEnabled: updated }),
    Schema: resource('AWS::AppSync::GraphQLSchema')({
      ApiId,
      Definition: `type Query { note: String ${updated ? 'title: String' : ''} }`,
    }),
    Key: resource('AWS::AppSync::ApiKey')({ ApiId }),
    Source: resource('AWS::AppSync::DataSource')({ ApiId, Name: 'none', Type: 'NONE' }),
    Resolver: resource('AWS::AppSync::Resolver')(
      {
        ApiId,
        TypeName: 'Query',
        FieldName: 'note',
        DataSourceName: getAtt('Source', 'Name'),
        Runtime: { Name: 'APPSYNC_JS', RuntimeVersion: '1.0.0' },
        Code: `export const request = () => ({ payload: {} }); export const response = () => '${updated ? 'new' : 'old'}';`,
      },
      { DependsOn: 'Schema' },
    ),
    Stream: resource('AWS::Kinesis::Stream')({ ShardCount: updated ? 2 : 1, RetentionPeriodHours: updated ? 48 : 24 }),
    Board: resource('AWS::CloudWatch::Dashboard')({
      DashboardBody: JSON.stringify({ start: updated ? '-P1D' : '-PT1H', widgets: [] }),
    }),
    Task: resource('AWS::ECS::TaskDefinition')({
      Family: 'notes',
      ContainerDefinitions: [{ Name: 'web', Image: updated ? 'web:2' : 'web:1' }],
    }),
    Credentials: resource('AWS::SecretsManager::Secret')({
      GenerateSecretString: { SecretStringTemplate: '{}', GenerateStringKey: 'password', ExcludePunctuation: true },
    }),
    Database: resource('AWS::RDS::DBInstance')(
      {
        Engine: 'postgres',
        DBInstanceClass: 'db.t4g.micro',
        AllocatedStorage: updated ? '30' : '20',
        MasterUsername: 'notes',
        MasterUserPassword: { 'Fn::Join': ['', password] },
      },
      { DeletionPolicy: 'Delete' },
    ),
  };
  const Outputs = Object.fromEntries(
    Object.entries({
      ApiId,
      Stream: ref('Stream'),
      Board: ref('Board'),
      Secret: ref('Credentials'),
      Host: getAtt('Database', 'Endpoint.Address'),
    }).map(([name, Value]) => [name, { Value }]),
  );
  return stackOf('Backend', Resources, { Outputs });
}

test('a GraphQL API, a stream, a dashboard, a task and a database are real from deploy to destroy', async () => {
  const deploy = async (app: string) => {
    const { code, stacks, stderr } = await run('deploy', '--app', app);
    expect([code, stacks[0].failures, stacks[0].pretended, stacks[0].guesses]).toEqual([0, [], [], {}]);
    expect(stderr).not.toContain('pretend');
    return stacks[0].outputs;
  };
  await deploy(backend(false));
  const app = backend(true);
  const { ApiId: apiId, Stream: StreamName, Board: DashboardName, Secret: SecretId, Host } = await deploy(app);

  const resolver = await new AppSync().getResolver({ apiId, typeName: 'Query', fieldName: 'note' });
  expect(resolver.resolver!.code).toContain("'new'");
  expect((await new AppSync().getGraphqlApi({ apiId })).graphqlApi!.xrayEnabled).toBe(true);
  const { StreamDescriptionSummary: stream } = await kinesis().describeStreamSummary({ StreamName });
  expect(stream).toMatchObject({ OpenShardCount: 2, RetentionPeriodHours: 48 });
  expect((await new CloudWatch().getDashboard({ DashboardName })).DashboardBody).toContain('-P1D');
  const tasks = async () => (await new ECS().listTaskDefinitions({ status: 'ACTIVE' })).taskDefinitionArns;
  expect(await tasks()).toEqual([expect.stringMatching(/notes:2$/)]);
  const databases = async () => (await new RDS().describeDBInstances({})).DBInstances;
  expect(await databases()).toMatchObject([{ AllocatedStorage: 30, Endpoint: { Address: Host } }]);

  // RDS never shows a password, so it is taken from the request that made the database.
  const { password } = JSON.parse((await new SecretsManager().getSecretValue({ SecretId })).SecretString!);
  const [creation] = plane.proxy.matching({ action: 'CreateResource', body: 'AWS::RDS::DBInstance' });
  expect(JSON.parse(JSON.parse(creation.body).DesiredState).MasterUserPassword).toBe(password);

  expect((await run('diff', '--app', app)).stacks[0].changes.resources).toEqual([]);
  const drift = async () => {
    const findings: any[] = (await run('drift', 'Backend')).stacks[0].drift;
    return findings.filter(({ status }) => status !== 'clean').map(({ logicalId, status }) => `${logicalId} ${status}`);
  };
  expect(await drift()).toEqual([]);
  await kinesis().increaseStreamRetentionPeriod({ StreamName, RetentionPeriodHours: 72 });
  await new CloudWatch().deleteDashboards({ DashboardNames: [DashboardName] });
  expect((await drift()).sort()).toEqual(['Board deleted', 'Stream drifted']);
  expect(leaksIn(await everythingWritten(plane), [password])).toEqual([]);

  await exits(0, 'destroy', app, '--force');
  const left = [(await new AppSync().listGraphqlApis({})).graphqlApis, (await kinesis().listStreams({})).StreamNames];
  expect([...left, await tasks(), await databases()]).toEqual([[], [], [], []]);
});

test('what the emulator cannot make or change is named in the diff, before the deploy and after it', async () => {
  const app = (more: object) =>
    stackOf('Shop', {
      Store: resource('AWS::VerifiedPermissions::PolicyStore')(
        { ValidationSettings: { Mode: 'OFF' } },
        at('Shop/Store'),
      ),
      Stream: resource('AWS::Kinesis::Stream')({ ShardCount: 1, ...more }, at('Shop/Stream')),
      Reader: parameter('/shop/store', getAtt('Store', 'Arn')),
    });
  const notice = 'Shop/Store is only pretended';
  const diff = await run('diff', '--app', app({}));
  expect([diff.stacks[0].pretended, diff.stderr]).toEqual([['Shop/Store'], expect.stringContaining(notice)]);

  const { stderr, stacks } = await run('deploy', '--app', app({}));
  expect(stderr.split('creating')[0]).toContain(notice);
  expect(stderr).toMatch(/only pretended to make 1 resource:\s+Shop\/Store/);
  expect(stacks[0].pretended).toEqual(['Shop/Store']);
  expect(await valueOf('/shop/store')).toMatch(/^arn:aws:verifiedpermissions:.*pretended/);

  const updated = await run('deploy', '--app', app({ MaxRecordSizeInKiB: 2048 }));
  expect(updated.stderr.split('updating')[0]).toContain(
    'Shop/Stream: the emulator only pretends to change MaxRecordSizeInKiB',
  );
  expect(updated.stacks[0].pretended.sort()).toEqual(['Shop/Store', 'Shop/Stream']);
  const { drift } = (await run('drift', 'Shop')).stacks[0];
  expect(drift).toContainEqual(expect.objectContaining({ logicalId: 'Store', status: 'unsupported' }));
});

test('a failure that a pretended value caused says so', async () => {
  const app = stackOf('Blame', {
    Store: resource('AWS::VerifiedPermissions::PolicyStore')(
      { ValidationSettings: { Mode: 'OFF' } },
      at('Blame/Store'),
    ),
    Listener: resource('AWS::ElasticLoadBalancingV2::Listener')({
      LoadBalancerArn: getAtt('Store', 'Arn'),
      DefaultActions: [],
    }),
  });
  const { code, stacks } = await run('deploy', '--app', app);
  expect([code, stacks[0].pretended]).toEqual([1, []]);
  expect(stacks[0].failures[0].message).toMatch(
    /value of Blame\/Store, which the emulator only pretended.*not a fault in the app/,
  );
});

test('a property that the direct provider lacks leads to Cloud Control, and the route sticks', async () => {
  const app = (properties: object) => stackOf('Route', { Files: bucket({ BucketName: 'route-files', ...properties }) });
  await exits(0, 'deploy', app({ AbacStatus: 'Enabled' }));
  expect(await documents('AWS::S3::Bucket')).toMatchObject([{ BucketName: 'route-files', AbacStatus: 'Enabled' }]);

  await exits(0, 'deploy', app({}));
  expect(await recordOf('Route', 'Files')).toMatchObject({ provisionedBy: 'cc-api', physicalId: 'route-files' });
  expect(await documents('AWS::S3::Bucket')).toEqual([expect.not.objectContaining({ AbacStatus: 'Enabled' })]);
  expect(await bucketsNamed('route-files')).toHaveLength(1);
  await exits(0, 'destroy', app({}), '--force');
  expect(await bucketsNamed('route-files')).toEqual([]);
});

test('the recreate flags move a resource from one route to the other, once data loss is accepted', async () => {
  const app = stackOf('Move', { Files: bucket({ BucketName: 'move-files' }) });
  const whereItIs = async () => ({
    route: (await recordOf('Move', 'Files')).provisionedBy,
    buckets: (await bucketsNamed('move-files')).length,
    cloudControl: (await documents('AWS::S3::Bucket')).filter(({ BucketName }) => BucketName === 'move-files').length,
  });
  await exits(0, 'deploy', app);

  expect(await exits(1, 'deploy', app, '--recreate-via-cc-api', 'Files')).toContain('--force-stateful-recreation');
  expect(await whereItIs()).toEqual({ route: 'sdk', buckets: 1, cloudControl: 0 });

  await exits(0, 'deploy', app, '--recreate-via-cc-api', 'Files', '--force-stateful-recreation');
  expect(await whereItIs()).toEqual({ route: 'cc-api', buckets: 1, cloudControl: 1 });

  const output = await exits(0, 'deploy', app, '--recreate-via-sdk-provider', 'Files', '--force-stateful-recreation');
  expect(await whereItIs()).toEqual({ route: 'sdk', buckets: 1, cloudControl: 0 });
  expect(output).not.toContain('pretended');
});

test('an unknown type or property is refused with its construct path, before anything is made', async () => {
  const app = stackOf('Typo', {
    Fine: bucket({ BucketName: 'typo-files' }),
    Thing: resource('AWS::Nope::Thing')({}, at('Typo/Thing')),
    Key: resource('AWS::KMS::Key')({ Colour: 'red' }, at('Typo/Key')),
  });
  const output = await exits(1, 'deploy', app);
  expect(output).toMatch(/Typo\/Thing.*AWS::Nope::Thing does not exist/);
  expect(output).toMatch(/Typo\/Key.*no property Colour/);
  expect(await bucketsNamed('typo-files')).toEqual([]);
});
