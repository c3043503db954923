import { Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IBucket } from 'aws-cdk-lib/aws-s3';

// Policies are spelled out, because the CDK's grants give more than is asked: `grantWrite` can delete old versions.

export const READ = ['s3:GetObject'];
export const WRITE = ['s3:PutObject', 's3:DeleteObject'];

type Conditions = Record<string, Record<string, string | string[]>>;

export function allow(actions: string[], resources: string[], conditions?: Conditions): PolicyStatement {
  return new PolicyStatement({ actions, resources, conditions });
}

export function deny(actions: string[], resources: string[], conditions?: Conditions): PolicyStatement {
  return new PolicyStatement({ effect: Effect.DENY, actions, resources, conditions });
}

export function allowObjects(actions: string[], bucket: IBucket, patterns: string[]): PolicyStatement {
  const objects = patterns.map((pattern) => bucket.arnForObjects(pattern));
  return allow(actions, objects);
}

/** Not limited to a prefix, because S3 answers 403 for a missing key, and not 404, to a caller who may not list. */
export function allowListing(...buckets: IBucket[]): PolicyStatement {
  const arns = buckets.map(({ bucketArn }) => bucketArn);
  return allow(['s3:ListBucket'], arns);
}

export function allowSealing(key: IKey): PolicyStatement {
  return allow(['kms:GenerateDataKey'], [key.keyArn]);
}

export function allowUnsealing(key: IKey): PolicyStatement {
  return allow(['kms:Decrypt'], [key.keyArn]);
}
