import { S3Client } from '@aws-sdk/client-s3';
import type { Context } from '../provider';
import type { ErrorMatch } from '../shared/errors';

/** A bucket to call. Names are global, so every call also says whose bucket it must be. */
export interface Target {
  s3: S3Client;
  at: { Bucket: string; ExpectedBucketOwner: string };
}

export function targetOf({ aws, env }: Context, Bucket: string): Target {
  return { s3: aws.client(S3Client), at: { Bucket, ExpectedBucketOwner: env.account } };
}

export const NO_SUCH_BUCKET = 'NoSuchBucket';

/** Another change to the same bucket is under way. */
export const ABORTED = 'OperationAborted';

/** A public access block goes on refusing for a moment after it is lifted. */
export const STILL_BLOCKED: ErrorMatch = { name: 'AccessDenied', message: /BlockPublic/ };
