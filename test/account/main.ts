// npm run test:aws -- ACCOUNT_ID. Installs a control plane, runs end-to-end tests against it, and removes everything.
import { spawnSync } from 'node:child_process';
import { CloudFormation, waitUntilStackDeleteComplete } from '@aws-sdk/client-cloudformation';
import { KMS } from '@aws-sdk/client-kms';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { STS } from '@aws-sdk/client-sts';
import { CONTROL_PLANE_PARAMETER, CONTROL_PLANE_STACK, controlPlane } from '../../lambdas/contract/control-plane';
import { BIN, ROOT } from '../support/control-plane';

/** The tests read state records of this region. */
process.env.AWS_REGION = 'us-east-1';

const node = (...args: string[]) => spawnSync(process.execPath, args, { cwd: ROOT, stdio: 'inherit' }).status === 0;

async function installed() {
  const { Parameters = [] } = await new SSM().getParameters({ Names: [CONTROL_PLANE_PARAMETER] });
  return Parameters[0] && controlPlane.parse(JSON.parse(Parameters[0].Value!));
}

async function deleteStack(StackName: string) {
  const client = new CloudFormation();
  await client.deleteStack({ StackName });
  await waitUntilStackDeleteComplete({ client, minDelay: 2, maxWaitTime: 1800 }, { StackName });
}

async function deleteBucket(Bucket: string) {
  const s3 = new S3();
  for (;;) {
    const { Versions = [], DeleteMarkers = [] } = await s3.listObjectVersions({ Bucket });
    const Objects = [...Versions, ...DeleteMarkers].map(({ Key, VersionId }) => ({ Key, VersionId }));
    if (Objects.length === 0) break;
    const { Errors = [] } = await s3.deleteObjects({ Bucket, Delete: { Objects } });
    if (Errors.length > 0) throw new Error(`${Bucket} could not be emptied: ${Errors[0].Message}`);
  }
  await s3.deleteBucket({ Bucket });
}

async function cleanUp() {
  const info = await installed();
  if (!info) return;
  if (!node(BIN, 'state', 'destroy', '--all', '--yes')) {
    throw new Error(
      'Not every stack was destroyed, so the control plane and its state are kept. See the output above.',
    );
  }
  // The import test makes the first, and retires it if it gets that far.
  for (const stack of ['CdkwaveTestLegacy', CONTROL_PLANE_STACK]) await deleteStack(stack);
  for (const bucket of [info.stateBucket, info.runsBucket]) await deleteBucket(bucket);
  await new KMS().scheduleKeyDeletion({ KeyId: info.keyArn, PendingWindowInDays: 7 });
  console.log("The control plane is removed, and its key is scheduled for deletion. The CDK's bootstrap stack stays.");
}

async function main([account, ...jestArgs]: string[]) {
  if (!/^\d{12}$/.test(account ?? ''))
    throw new Error('Name the account that may be used: npm run test:aws -- 123456789012');
  const { Account } = await new STS().getCallerIdentity({});
  if (Account !== account)
    throw new Error(`These credentials are for account ${Account}, not ${account}. Nothing was changed.`);
  if (await installed())
    throw new Error('This account has a control plane, whose stacks the clean-up would destroy. Use an empty account.');
  // Ctrl-C reaches the tests, and the clean-up still runs.
  process.on('SIGINT', () => undefined);
  try {
    process.env.CDKWAVE_TEST_ACCOUNT = account;
    const jest = [require.resolve('jest/bin/jest'), '--config', 'test/account/jest.config.js', ...jestArgs];
    if (!node(BIN, 'bootstrap', '--sweep', 'off') || !node(...jest)) process.exitCode = 1;
  } finally {
    await cleanUp();
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
