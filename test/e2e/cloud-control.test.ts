import { CloudControl } from '@aws-sdk/client-cloudcontrol';
import { S3 } from '@aws-sdk/client-s3';
import { bucket, resource, stackOf } from '../support/apps';
import { cli, useControlPlane } from '../support/control-plane';

const plane = useControlPlane();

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
