import { S3 } from '@aws-sdk/client-s3';
import { mapValues } from '../../../lambdas/contract/json';
import { bucket } from '../../../lambdas/providers/s3/bucket';
import { bucketPolicy } from '../../../lambdas/providers/s3/bucket-policy';
import { OPERATION_TAG } from '../../../lambdas/providers/provider';
import { Driven } from '../../support/provider';
import { allow, expectDeletable, live, queue, tags } from '../life-cycle-tools';
import { listSettings, richSettings } from './rich-bucket';

const s3 = new S3({});

describe('a bucket', () => {
  test('takes every setting, gives each back, and resets those that are removed', async () => {
    await new Driven(bucket, { BucketName: 'other-bucket', VersioningConfiguration: { Status: 'Enabled' } }).create();
    await queue('uploads');
    const thing = new Driven(bucket, { ...richSettings, ...listSettings, Tags: tags({ team: 'a' }) });
    const at = { Bucket: thing.name };
    expect(await thing.find()).toBeUndefined();
    await thing.create();

    expect(await (await thing.find())!.tags!()).toEqual({ team: 'a' });
    expect(await live(thing)).toMatchObject(richSettings);
    expect((await s3.getBucketCors(at)).CORSRules).toMatchObject([{ ExposeHeaders: ['ETag'], MaxAgeSeconds: 60 }]);
    expect((await s3.getBucketLifecycleConfiguration(at)).Rules![2]).toMatchObject({
      Filter: { And: { Prefix: 'logs/', Tags: tags({ cold: 'yes' }), ObjectSizeGreaterThan: 10 } },
      Expiration: { Days: 400 },
    });

    await thing.update({});
    const fresh = await new Driven(bucket, {}).create();
    expect(await live(thing)).toEqual({
      ...(await live(fresh)),
      BucketName: thing.name,
      PublicAccessBlockConfiguration: mapValues(richSettings.PublicAccessBlockConfiguration, () => true),
      OwnershipControls: { Rules: [{ ObjectOwnership: 'BucketOwnerEnforced' }] },
      VersioningConfiguration: { Status: 'Suspended' },
      AccelerateConfiguration: { AccelerationStatus: 'Suspended' },
    });
    expect((await s3.getBucketNotificationConfiguration(at)).QueueConfigurations).toBeUndefined();
    await expectDeletable(thing);
  });

  test("keeps others' tags and notifications through an update", async () => {
    const thing = await new Driven(bucket, { Tags: tags({ old: '1' }) }).create();
    const at = { Bucket: thing.name };
    await s3.putBucketTagging({ ...at, Tagging: { TagSet: tags({ old: '1', theirs: '2' }) } });
    await s3.putBucketNotificationConfiguration({ ...at, NotificationConfiguration: { EventBridgeConfiguration: {} } });
    await thing.update({ Tags: tags({ fresh: '3' }), VersioningConfiguration: { Status: 'Enabled' } });
    expect((await s3.getBucketTagging(at)).TagSet).toEqual(tags({ theirs: '2', fresh: '3' }));
    expect((await s3.getBucketNotificationConfiguration(at)).EventBridgeConfiguration).toEqual({});
  });

  test('loses its default retention and keeps its lock', async () => {
    const Rule = { DefaultRetention: { Mode: 'GOVERNANCE', Days: 1 } };
    const thing = await new Driven(bucket, { ObjectLockEnabled: true, ObjectLockConfiguration: { Rule } }).create();
    const lock = async () => (await s3.getObjectLockConfiguration({ Bucket: thing.name })).ObjectLockConfiguration;
    expect(await lock()).toEqual({ ObjectLockEnabled: 'Enabled', Rule });
    await thing.update({ ObjectLockEnabled: true });
    expect(await lock()).toEqual({ ObjectLockEnabled: 'Enabled' });
  });

  test('is never emptied', async () => {
    const thing = await new Driven(bucket, {}).create();
    await s3.putObject({ Bucket: thing.name, Key: 'precious', Body: 'x' });
    await expect(thing.delete()).rejects.toThrow(/not empty.*autoDeleteObjects/);
    expect((await s3.listObjectsV2({ Bucket: thing.name })).KeyCount).toBe(1);
  });

  test('with a chosen name is taken as made only when it has the tag of this operation', async () => {
    const named = (operation: string) =>
      new Driven(bucket, { BucketName: 'chosen-name', Tags: tags({ [OPERATION_TAG]: operation }) }).create();
    await named('first');
    expect((await named('first')).made.physicalId).toBe('chosen-name');
    await expect(named('second')).rejects.toMatchObject({ code: 'NAME_TAKEN' });
  });
});

test('a bucket policy is set, changed, left for its successor, and deleted', async () => {
  const { name: Bucket } = await new Driven(bucket, {}).create();
  const grant = (action: string) =>
    allow(action, { Principal: { Service: 'logging.s3.amazonaws.com' }, Resource: `arn:aws:s3:::${Bucket}/*` });
  const thing = new Driven(bucketPolicy, { Bucket, PolicyDocument: grant('s3:GetObject') });
  const occupied = () => bucketPolicy.occupied!(thing.context, thing.request().properties);
  expect(await occupied()).toEqual([]);
  await thing.create();
  expect(await occupied()).toEqual([`bucket-policy:${Bucket}`]);

  await thing.update({ Bucket, PolicyDocument: grant('s3:PutObject') });
  await thing.delete([`bucket-policy:${Bucket}`]);
  expect(JSON.parse((await s3.getBucketPolicy({ Bucket })).Policy!)).toEqual(grant('s3:PutObject'));
  expect(await live(thing)).toEqual(thing.properties);
  await expectDeletable(thing);
});
