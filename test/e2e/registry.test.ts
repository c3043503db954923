import { APIGateway } from '@aws-sdk/client-api-gateway';
import { S3 } from '@aws-sdk/client-s3';
import { bucket, getAtt, ref, resource, stackOf } from '../support/apps';
import { cli, useControlPlane } from '../support/control-plane';

useControlPlane();

async function run(command: string, app: string, ...flags: string[]) {
  const { code, stdout, stderr } = await cli([command, '--app', app, ...flags]);
  const outputs = Object.fromEntries([...stdout.matchAll(/^ +\w+\.(\w+) = (.*)$/gm)].map(([, ...pair]) => pair));
  return { code, outputs, said: stdout + stderr };
}

const outputsFor = (...ids: string[]) => ({ Outputs: Object.fromEntries(ids.map((id) => [id, { Value: ref(id) }])) });

test('what the registry can change is updated in place, and a retained replacement is spelled out', async () => {
  const database = resource('AWS::RDS::DBInstance', {
    Engine: 'postgres',
    DBInstanceClass: 'db.t4g.micro',
    AllocatedStorage: '20',
    MasterUsername: 'owner',
    ManageMasterUserPassword: true,
  });
  const app = (files: object, db: object, RepositoryName = 'one') => {
    const resources = {
      Files: bucket({ VersioningConfiguration: { Status: 'Enabled' }, ...files }),
      Db: database(db),
      Images: resource('AWS::ECR::Repository')({ RepositoryName }, { UpdateReplacePolicy: 'Retain' }),
    };
    return stackOf('Data', resources, outputsFor('Files', 'Db'));
  };
  const { outputs } = await run('deploy', app({}, { Port: '5432' }));

  const locked = { ObjectLockEnabled: true };
  const updated = await run('deploy', app(locked, { Port: '5433' }, 'two'), '--allow-unaddressed');
  expect(updated).toMatchObject({ code: 0, outputs });
  expect(updated.said).toContain('The plan replaces Images, so the app is pointed at a new, empty one');
  expect(await new S3().getObjectLockConfiguration({ Bucket: outputs.Files })).toMatchObject({
    ObjectLockConfiguration: { ObjectLockEnabled: 'Enabled' },
  });

  const restored = await run('deploy', app(locked, { Port: '5433', DBSnapshotIdentifier: 'earlier' }, 'two'));
  expect(restored).toMatchObject({ code: 1, said: expect.stringContaining('--force-stateful-recreation') });
});

test("a method gets its model's name and its validator's id, and a type without handlers is refused", async () => {
  const part = (type: string) => resource(`AWS::ApiGateway::${type}`, { RestApiId: ref('Api') });
  const resources = {
    Api: resource('AWS::ApiGateway::RestApi')({ Name: 'books' }),
    Model: part('Model')({ Name: 'Book', ContentType: 'application/json', Schema: {} }),
    Validator: part('RequestValidator')({ ValidateRequestBody: true }),
    Post: part('Method')({
      ResourceId: getAtt('Api', 'RootResourceId'),
      HttpMethod: 'POST',
      AuthorizationType: 'NONE',
      RequestValidatorId: ref('Validator'),
      RequestModels: { 'application/json': ref('Model') },
    }),
  };
  const { outputs } = await run('deploy', stackOf('Books', resources, outputsFor('Api', 'Validator')));
  expect(outputs.Validator).toMatch(/^[\w-]+$/);
  const [api, restApiId] = [new APIGateway(), outputs.Api];
  const [root] = (await api.getResources({ restApiId })).items!;
  expect(await api.getMethod({ restApiId, resourceId: root!.id, httpMethod: 'POST' })).toMatchObject({
    requestModels: { 'application/json': 'Book' },
  });

  const Files = resource('AWS::FSx::FileSystem')({ FileSystemType: 'LUSTRE', SubnetIds: ['subnet-1'] });
  expect(await run('deploy', stackOf('Lustre', { Files }))).toMatchObject({
    code: 1,
    said: expect.stringContaining('Cloud Control cannot create and delete this type'),
  });
});
