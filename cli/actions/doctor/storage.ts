import { DescribeKeyCommand, KMSClient } from '@aws-sdk/client-kms';
import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { isNamed } from '../../../lambdas/contract/errors';
import { bucketKeyOf } from '../../bootstrap/bucket-key';
import { restoringCommands, type StateLocation, surveySealedValues } from '../../bootstrap/sealing-keys';
import { inspectBucket, locationAfter } from '../../bootstrap/state-location';
import { listed } from '../../names';
import {
  type Check,
  failed,
  type Finding,
  NOT_INSTALLED,
  ok,
  reinstalling,
  skipped,
  type Subject,
  unchecked,
  warning,
} from './finding';

/** A check of the bucket that is named, or else of the one that the control plane uses. */
function ofState(check: (subject: Subject, location: StateLocation) => Promise<Finding>): Check {
  return async (subject) => {
    const info = await subject.plane;
    const location = locationAfter(info && { info }, subject.options);
    if (!location) return skipped('There is no state bucket yet. To check one of your own, pass --state-bucket.');
    return check(subject, location).catch((error: unknown) => {
      if (!isNamed(error, 'NoSuchBucket')) throw error;
      return skipped('The state bucket does not exist.');
    });
  };
}

export const checkStateBucket = ofState(async ({ aws, target }, { bucket, prefix }) => {
  const found = await inspectBucket(aws, bucket, target);
  if (found.fault) return failed(`The bucket ${bucket} ${found.fault.cause}.`, found.fault.remedy);
  if (found.isVersioned) return ok(`s3://${bucket}/${prefix}/ is in ${target.region}, and is versioned.`);
  return warning(
    `The bucket ${bucket} is not versioned, so a damaged record cannot be restored.`,
    `Run "aws s3api put-bucket-versioning --bucket ${bucket} --versioning-configuration Status=Enabled".`,
  );
});

export const checkBucketKey = ofState(async ({ aws, target, plane, install }, { bucket }) => {
  const [key, info] = await Promise.all([bucketKeyOf(aws, bucket, target), plane]);
  if (!key) return ok('The bucket is encrypted with a key that AWS manages.');
  const found = `The bucket is encrypted with ${key.arn}`;
  if (key.fault) return failed(`${found}, which ${key.fault.cause}.`, key.fault.remedy);
  if (info?.stateBucket === bucket && !info.stateKeys?.includes(key.arn)) {
    return failed(`${found}, which the control plane was not granted.`, `Run "${install}" again.`);
  }
  if (key.doubt) return unchecked(`${found}, and ${key.doubt}.`, "Check that it allows the control plane's roles.");
  return ok(`${found}, which the control plane ${info?.stateBucket === bucket ? 'is' : 'will be'} granted.`);
});

export async function checkRunsBucket(subject: Subject): Promise<Finding> {
  const info = await subject.plane;
  if (!info) return NOT_INSTALLED;
  try {
    const request = new ListObjectsV2Command({ Bucket: info.runsBucket, MaxKeys: 1 });
    await new S3Client(subject.aws.config(info.region)).send(request);
    return ok(`s3://${info.runsBucket}/ can be listed.`);
  } catch (error) {
    if (!isNamed(error, 'NoSuchBucket')) throw error;
    return failed(`The bucket ${info.runsBucket} does not exist.`, reinstalling(subject.install, info));
  }
}

export async function checkSealingKey(subject: Subject): Promise<Finding> {
  const info = await subject.plane;
  if (!info) return NOT_INSTALLED;
  const { keyArn: KeyId, region } = info;
  try {
    const { KeyMetadata } = await new KMSClient(subject.aws.config(region)).send(new DescribeKeyCommand({ KeyId }));
    if (KeyMetadata?.KeyState === 'Enabled') return ok(`${KeyId} is enabled.`);
    return failed(`${KeyId} is in the state ${KeyMetadata?.KeyState}.`, restoringCommands(KeyId, region));
  } catch (error) {
    if (!isNamed(error, 'NotFoundException')) throw error;
    return failed(`${KeyId} has been deleted.`, reinstalling(subject.install, info));
  }
}

export const checkSealedValues = ofState(async ({ aws, target }, location) => {
  const { files, unusableKeys, lost } = await surveySealedValues(aws, location);
  if (unusableKeys.length > 0) {
    return failed(
      `State has values that were sealed with a key which is disabled or pending deletion: ${unusableKeys.join(', ')}.`,
      unusableKeys.map((key) => restoringCommands(key, target.region)).join(' '),
    );
  }
  if (lost.length > 0) {
    return failed(
      `These have values that cannot be opened, because they were edited or their KMS key is gone: ${listed(lost)}.`,
      'Restore an earlier version of each.',
    );
  }
  return ok(files === 0 ? 'State has none.' : `KMS can open those of all ${files} file(s) that have any.`);
});
