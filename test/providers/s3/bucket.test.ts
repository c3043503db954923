import * as sdk from '@aws-sdk/client-s3';
import { mockClient } from 'aws-sdk-client-mock';
import { environmentOf } from '../../../lambdas/contract/environment';
import { bucket } from '../../../lambdas/providers/s3/bucket';
import { bucketPolicy } from '../../../lambdas/providers/s3/bucket-policy';
import { Driven } from '../../support/provider';
import { refusal } from '../../support/mocked-calls';
import { writesOf } from '../writes';
import { listSettings, richSettings } from './rich-bucket';

const s3 = mockClient(sdk.S3Client);
beforeEach(() => void s3.reset().resolves({}));

async function existing(properties: any) {
  const thing = await new Driven(bucket, properties).create();
  s3.resetHistory();
  return thing;
}

test.each([403, 301])('a name that answers %i is taken, and nothing proves it ours', async (status) => {
  s3.on(sdk.HeadBucketCommand).rejects(Object.assign(refusal('Unknown'), { $metadata: { httpStatusCode: status } }));
  const found = await new Driven(bucket, {}).find();
  expect(await found!.tags!()).toEqual({});
});

test('a bucket is made in its region, with its tags in the same call', async () => {
  const Tags = [{ Key: 'team', Value: 'a' }];
  const thing = new Driven(bucket, { Tags });
  thing.context.env = environmentOf('000000000000', 'eu-central-1');
  await thing.create();
  expect(writesOf(s3)).toEqual([
    ['CreateBucket', { Bucket: thing.name, CreateBucketConfiguration: { LocationConstraint: 'eu-central-1', Tags } }],
  ]);
});

test.each([
  ['us-east-1', 'http://b.s3-website-us-east-1.amazonaws.com'],
  ['us-east-2', 'http://b.s3-website.us-east-2.amazonaws.com'],
  ['cn-north-1', 'http://b.s3-website.cn-north-1.amazonaws.com.cn'],
])('a website in %s is at %s', (region, url) => {
  expect(bucket.attributesOf!('b', environmentOf('0', region)).WebsiteURL).toBe(url);
});

test.each(['NoSuchBucket', 'OperationAborted'])('%s on a new bucket repeats only the refused call', async (name) => {
  s3.on(sdk.PutBucketCorsCommand).rejectsOnce(refusal(name)).resolves({});
  const { VersioningConfiguration, CorsConfiguration } = richSettings;
  await new Driven(bucket, { VersioningConfiguration, CorsConfiguration }).create();
  expect(writesOf(s3).map(([call]) => call)).toEqual([
    'CreateBucket',
    'PutBucketVersioning',
    'PutBucketCors',
    'PutBucketCors',
  ]);
});

test('settings are removed before those that they need', async () => {
  const { OwnershipControls, AccessControl, VersioningConfiguration, ReplicationConfiguration } = richSettings;
  const thing = await existing({ OwnershipControls, AccessControl, VersioningConfiguration, ReplicationConfiguration });
  s3.on(sdk.GetBucketVersioningCommand).resolves({ Status: 'Enabled' });
  await thing.update({
    AccessControl: 'Private',
    OwnershipControls: { Rules: [{ ObjectOwnership: 'BucketOwnerEnforced' }] },
  });
  expect(writesOf(s3).map(([call]) => call)).toEqual([
    'DeleteBucketReplication',
    'PutBucketVersioning',
    'PutBucketAcl',
    'PutBucketOwnershipControls',
  ]);
});

test('reverting settings that were never applied makes no lasting change', async () => {
  const thing = await existing({
    VersioningConfiguration: { Status: 'Enabled' },
    ObjectLockConfiguration: { Rule: { DefaultRetention: { Mode: 'COMPLIANCE', Days: 1 } } },
    ...listSettings,
  });
  s3.on(sdk.GetObjectLockConfigurationCommand).rejects(refusal('ObjectLockConfigurationNotFoundError'));
  await thing.update({});
  expect(writesOf(s3)).toEqual([]);
});

test('configurations with ids are sent in the shape of the API, read back, and removed one by one', async () => {
  const thing = await new Driven(bucket, listSettings).create();
  const sent = (kind: string) => writesOf(s3).flatMap(([, input]) => input[`${kind}Configuration`] ?? []);
  expect(sent('Metrics').map(({ Filter }) => Filter)).toEqual([
    undefined,
    { And: { Prefix: 'a/', Tags: listSettings.MetricsConfigurations[1]!.TagFilters } },
  ]);
  expect(sent('IntelligentTiering')[0].Filter).toEqual({ Tag: { Key: 'old', Value: 'yes' } });
  expect(sent('Inventory')).toMatchObject([
    {
      IsEnabled: true,
      Schedule: { Frequency: 'Weekly' },
      Destination: { S3BucketDestination: { AccountId: '000000000000' } },
    },
  ]);

  const [all, some] = sent('Metrics');
  s3.on(sdk.ListBucketMetricsConfigurationsCommand).callsFake(({ ContinuationToken }) =>
    ContinuationToken
      ? { MetricsConfigurationList: [some] }
      : { MetricsConfigurationList: [all], NextContinuationToken: 'more' },
  );
  s3.on(sdk.ListBucketInventoryConfigurationsCommand).resolves({ InventoryConfigurationList: sent('Inventory') });
  s3.on(sdk.ListBucketAnalyticsConfigurationsCommand).resolves({ AnalyticsConfigurationList: sent('Analytics') });
  s3.on(sdk.ListBucketIntelligentTieringConfigurationsCommand).resolves({
    IntelligentTieringConfigurationList: sent('IntelligentTiering'),
  });
  expect((await thing.read())!.properties).toMatchObject(listSettings);

  s3.resetHistory();
  await thing.update({ MetricsConfigurations: [{ Id: 'all' }] });
  expect(writesOf(s3).map(([call, { Id }]) => `${call} ${Id}`)).toEqual([
    'DeleteBucketAnalyticsConfiguration classes',
    'DeleteBucketIntelligentTieringConfiguration archive',
    'DeleteBucketInventoryConfiguration weekly',
    'DeleteBucketMetricsConfiguration some',
  ]);
});

test.each([
  [{ ExpirationDate: '2040-01-01T00:00:00' }, { Expiration: { Date: new Date('2040-01-01T00:00:00Z') } }],
  [{ ExpirationInDays: '7', ExpiredObjectDeleteMarker: false }, { Expiration: { Days: 7 } }],
  [{ ExpiredObjectDeleteMarker: true }, { Expiration: { ExpiredObjectDeleteMarker: true } }],
  [{ NoncurrentVersionExpirationInDays: 3 }, { NoncurrentVersionExpiration: { NoncurrentDays: 3 } }],
  [
    { Transition: { StorageClass: 'GLACIER', TransitionInDays: 0 } },
    { Transitions: [{ StorageClass: 'GLACIER', Days: 0 }] },
  ],
  [
    { ObjectSizeGreaterThan: 0, ObjectSizeLessThan: 9 },
    { Filter: { And: { ObjectSizeGreaterThan: 0, ObjectSizeLessThan: 9 } } },
  ],
])('the lifecycle rule %j is sent as %j', async (rule, sent) => {
  await new Driven(bucket, { LifecycleConfiguration: { Rules: [{ Status: 'Enabled', ...rule }] } } as any).create();
  expect(writesOf(s3)[1]![1].LifecycleConfiguration.Rules).toEqual([
    { Status: 'Enabled', Filter: { Prefix: '' }, ...sent },
  ]);
});

test('a bucket policy waits for a new principal, but not for a mistake', async () => {
  const thing = new Driven(bucketPolicy, { Bucket: 'b', PolicyDocument: {} });
  s3.rejectsOnce(refusal('MalformedPolicy', 'Invalid principal in policy')).rejects(
    refusal('MalformedPolicy', 'Policy has invalid action'),
  );
  await expect(thing.create()).rejects.toThrow('invalid action');
  expect(writesOf(s3)).toHaveLength(2);
});
