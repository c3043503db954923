import { Stack } from 'aws-cdk-lib';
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

/** What `store/vault.ts` sends with each data key. It tells ours from all else that a key protects. */
const SEALED = { StringEquals: { 'kms:EncryptionContext:cdkwave': 'sealed' } };

/** A control plane that is installed over an old bucket finds values there that an earlier one's key sealed. */
function everyKeyBeside(key: IKey): string[] {
  return [Stack.of(key).formatArn({ service: 'kms', resource: 'key/*' })];
}

export function allowUnsealing(key: IKey): PolicyStatement[] {
  return [allow(['kms:Decrypt'], [key.keyArn]), allow(['kms:Decrypt'], everyKeyBeside(key), SEALED)];
}

export function denyUnsealing(key: IKey): PolicyStatement[] {
  const actions = ['kms:Decrypt', 'kms:ReEncryptFrom'];
  return [deny(actions, [key.keyArn]), deny(actions, everyKeyBeside(key), SEALED)];
}

/** IAM has no resource type for these calls. A task token wakes a run and approves nothing, so "*" gives nothing away. */
export function allowWaking(...outcomes: ('Success' | 'Failure')[]): PolicyStatement {
  const actions = outcomes.map((outcome) => `states:SendTask${outcome}`);
  return allow(actions, ['*']);
}
