import { DescribeKeyCommand, GetKeyPolicyCommand, KMSClient } from '@aws-sdk/client-kms';
import { GetBucketEncryptionCommand, S3Client } from '@aws-sdk/client-s3';
import * as z from 'zod';
import { isDenied } from '../../lambdas/contract/calls';
import { CdkwaveError, isNamed } from '../../lambdas/contract/errors';
import type { Aws } from '../aws';
import type { Host } from '../host';
import type { AppOptions, Target } from './assembly';
import { restoringCommands } from './sealing-keys';
import type { Fault } from './state-location';

// A state bucket may be encrypted with a KMS key of its owner's. Whoever reads or writes it must then be allowed that key.

const NEEDED = ['kms:Decrypt', 'kms:GenerateDataKey'];

export interface BucketKey {
  arn: string;
  /** Why the control plane cannot use it. */
  fault?: Fault;
  /** Why that could not be told. */
  doubt?: string;
}

/** The customer's key that the bucket encrypts new objects with. Undefined if it uses one of AWS's, which needs no grant. */
export async function bucketKeyOf(
  aws: Aws,
  Bucket: string,
  { account, region }: Target,
): Promise<BucketKey | undefined> {
  const KeyId = await defaultKeyOf(new S3Client(aws.config(region)), Bucket);
  if (KeyId === undefined || KeyId.endsWith('alias/aws/s3')) return undefined;
  const kms = new KMSClient(aws.config(region));
  let arn = KeyId;
  try {
    const { KeyMetadata: key } = await kms.send(new DescribeKeyCommand({ KeyId }));
    if (key?.KeyManager === 'AWS') return undefined;
    arn = key?.Arn ?? KeyId;
    if (key?.KeyState !== 'Enabled')
      return { arn, fault: { cause: `is in the state ${key?.KeyState}`, remedy: restoringCommands(arn, region) } };
    if (arn.split(':')[4] !== account) return { arn, doubt: 'it belongs to another account' };
    const { Policy = '{}' } = await kms.send(new GetKeyPolicyCommand({ KeyId: arn, PolicyName: 'default' }));
    return { arn, ...judgePolicy(Policy, account) };
  } catch (error) {
    if (isNamed(error, 'NotFoundException'))
      return { arn, fault: { cause: 'does not exist', remedy: "Change the bucket's encryption." } };
    // An alias cannot be granted, so without the key's own ARN there is nothing to go on.
    if (!isDenied(error) || !/^arn:.*:key\//.test(arn)) throw error;
    return { arn, doubt: 'you may not read it or its policy' };
  }
}

async function defaultKeyOf(s3: S3Client, Bucket: string): Promise<string | undefined> {
  try {
    const { ServerSideEncryptionConfiguration: found } = await s3.send(new GetBucketEncryptionCommand({ Bucket }));
    return found?.Rules?.map((rule) => rule.ApplyServerSideEncryptionByDefault?.KMSMasterKeyID).find(Boolean);
  } catch (error) {
    if (isNamed(error, 'ServerSideEncryptionConfigurationNotFoundError')) return undefined;
    throw error;
  }
}

const list = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> =>
  z.preprocess((given) => [given ?? []].flat(), z.array(item));

const keyPolicy = z.object({
  Statement: list(
    z.object({
      Effect: z.string(),
      Principal: z.preprocess(
        (given) => (given === '*' ? { AWS: '*' } : (given ?? {})),
        z.object({ AWS: list(z.string()).default([]) }),
      ),
      Action: list(z.string()).default([]),
      Condition: z.unknown().optional(),
    }),
  ),
});

/** A grant in a role's own policy counts only if the key's policy leaves that action to the account. */
export function judgePolicy(text: string, account: string): Pick<BucketKey, 'fault' | 'doubt'> {
  const isAccount = (principal: string): boolean =>
    principal === '*' || principal === account || principal.endsWith(`:iam::${account}:root`);
  const covers = (pattern: string, action: string): boolean =>
    new RegExp(
      `^${pattern
        .replace(/[^\w:*?]/g, '')
        .replaceAll('?', '.')
        .replaceAll('*', '.*')}$`,
      'i',
    ).test(action);
  const statements = keyPolicy
    .parse(JSON.parse(text))
    .Statement.filter(({ Principal }) => Principal.AWS.some(isAccount));
  const about = (effect: string, action: string): typeof statements =>
    statements.filter(({ Effect, Action }) => Effect === effect && Action.some((each) => covers(each, action)));
  const isPlain = ({ Condition }: { Condition?: unknown }): boolean => Condition === undefined;

  const closed = NEEDED.filter((action) => about('Allow', action).length === 0 || about('Deny', action).some(isPlain));
  if (closed.length > 0) {
    return {
      fault: {
        cause: `has a policy that does not let IAM grant ${closed.join(' or ')}`,
        remedy: `In that policy, allow ${NEEDED.join(' and ')} to account ${account}.`,
      },
    };
  }
  const isOpen = NEEDED.every((action) => about('Allow', action).some(isPlain) && about('Deny', action).length === 0);
  return isOpen ? {} : { doubt: 'its policy has conditions' };
}

/** The keys to grant. `earlier` ones stay, because an object keeps the key that it was written under. */
export async function stateKeysOption(
  aws: Aws,
  bucket: string,
  target: Target,
  earlier: AppOptions | undefined,
  host: Host,
): Promise<AppOptions> {
  const key = await bucketKeyOf(aws, bucket, target);
  const subject = `The bucket ${bucket} is encrypted with the KMS key ${key?.arn}`;
  if (key?.fault)
    throw new CdkwaveError('BOOTSTRAP_FAILED', `${subject}, which ${key.fault.cause}. ${key.fault.remedy}`);
  if (key?.doubt) {
    host.warn(
      `${subject}. The control plane's roles and the deployer policy are granted it, but ${key.doubt}: check that its policy allows them ${NEEDED.join(' and ')} through S3.`,
    );
  }
  const arns = [...new Set([earlier?.stateKeys ?? [], key?.arn ?? []].flat())];
  return { stateKeys: arns.length > 0 ? arns : undefined };
}
