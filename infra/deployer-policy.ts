import { Stack } from 'aws-cdk-lib';
import { ManagedPolicy, type PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { Arns, IAM_PATH, LAMBDAS } from './names';
import { allow, allowListing, allowObjects, allowSealing, denyUnsealing, READ } from './statements';
import { DECISIONS, QUESTIONS, RUNS, SELF, type Storage, UPLOADS } from './storage';

/** All that the CLI needs, for developers and CI: it asks for a run and watches it, and changes nothing itself. */
export function deployerPolicy(scope: Construct, storage: Storage): ManagedPolicy {
  const { state, statePrefix, runs, key } = storage;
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
      ...denyUnsealing(key),
      allow(['states:StartExecution', 'states:ListExecutions'], [arns.machine('run'), arns.machine('scrub')]),
      allow(['states:DescribeExecution'], [arns.executions('run'), arns.executions('stack'), arns.executions('scrub')]),
      allow(
        ['sts:AssumeRole', 'sts:TagSession', 'sts:SetSourceIdentity'],
        ['file-publishing', 'image-publishing', 'lookup'].map((job) => arns.cdkRole(job)),
      ),
      ...publishingAsItself(arns, Stack.of(scope).account),
      ...diagnosing(arns, storage),
    ],
  });
}

/** The CDK's stock roles refuse a session that has a source identity, so that one gets what they would give it. */
function publishingAsItself(arns: Arns, account: string): PolicyStatement[] {
  const sourced = { Null: { 'aws:SourceIdentity': 'false' } };
  const inOurAccount = { ...sourced, StringEquals: { 'aws:ResourceAccount': account } };
  const onFiles = [
    'GetBucketLocation',
    'GetEncryptionConfiguration',
    'ListBucket',
    'PutObject',
    'AbortMultipartUpload',
  ];
  const reading = [
    'DescribeRepositories',
    'DescribeImages',
    'BatchCheckLayerAvailability',
    'BatchGetImage',
    'GetDownloadUrlForLayer',
  ];
  const pushing = ['InitiateLayerUpload', 'UploadLayerPart', 'CompleteLayerUpload', 'PutImage'];
  return [
    allow(
      onFiles.map((call) => `s3:${call}`),
      [arns.cdkAssets(), arns.cdkAssets().replace(/\/\*$/, '')],
      inOurAccount,
    ),
    allow(
      [...reading, ...pushing].map((call) => `ecr:${call}`),
      [arns.anywhere('ecr', 'repository/cdk-*-container-assets-*')],
      inOurAccount,
    ),
    allow(['ecr:GetAuthorizationToken'], ['*'], sourced),
  ];
}

/** The reads of `doctor`, and of explaining a run that stored no result. */
function diagnosing(arns: Arns, { state, key }: Storage): PolicyStatement[] {
  return [
    // Not a stack's history, which holds task tokens.
    allow(['states:GetExecutionHistory'], [arns.executions('run'), arns.executions('scrub')]),
    allow(['ssm:GetParameter'], [arns.anywhere('ssm', 'parameter/cdk-bootstrap/*/version')]),
    allow(['lambda:GetAccountSettings'], ['*']),
    allow(
      ['lambda:GetFunctionConfiguration', 'lambda:GetFunctionConcurrency'],
      LAMBDAS.map((name) => arns.function(name)),
    ),
    allow(['s3:GetBucketLocation', 's3:GetBucketVersioning', 's3:GetEncryptionConfiguration'], [state.bucketArn]),
    allow(['kms:DescribeKey'], [key.keyArn]),
  ];
}
