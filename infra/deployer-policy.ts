import { Stack } from 'aws-cdk-lib';
import { ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { Arns, IAM_PATH } from './names';
import { allow, allowListing, allowObjects, allowSealing, deny, READ } from './statements';
import { DECISIONS, QUESTIONS, RUNS, SELF, type Storage, UPLOADS } from './storage';

/** All that the CLI needs, for developers and CI: it asks for a run and watches it, and changes nothing itself. */
export function deployerPolicy(scope: Construct, { state, statePrefix, runs, key }: Storage): ManagedPolicy {
  const arns = new Arns(scope);
  return new ManagedPolicy(scope, 'Deployer', {
    managedPolicyName: `cdkwave-deployer-${Stack.of(scope).region}`,
    path: IAM_PATH,
    description: 'Start and follow cdkwave runs.',
    statements: [
      allow(['ssm:GetParameter'], [arns.parameter()]),
      allowListing(state, runs),
      allowObjects(READ, state, [`${statePrefix}/*`]),
      allowObjects(READ, runs, [`${RUNS}*`, `${UPLOADS}*`, `${QUESTIONS}*`, `${DECISIONS}*`]),
      allowObjects(['s3:PutObject'], runs, [`${UPLOADS}*`, `${SELF}*`]),
      allow(['lambda:InvokeFunction'], [arns.function('decide')]),
      allowSealing(key),
      deny(['kms:Decrypt', 'kms:ReEncryptFrom'], [key.keyArn]),
      allow(['states:StartExecution', 'states:ListExecutions'], [arns.machine('run'), arns.machine('scrub')]),
      allow(['states:DescribeExecution'], [arns.executions('run'), arns.executions('stack'), arns.executions('scrub')]),
      allow(
        ['sts:AssumeRole', 'sts:TagSession'],
        ['file-publishing', 'image-publishing', 'lookup'].map((job) => arns.cdkRole(job)),
      ),
    ],
  });
}
