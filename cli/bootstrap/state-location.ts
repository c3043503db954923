import { GetBucketLocationCommand, GetBucketVersioningCommand, S3Client } from '@aws-sdk/client-s3';
import { CdkwaveError, isNamed } from '../../lambdas/contract/errors';
import type { Aws } from '../aws';
import type { Host } from '../host';
import type { AppOptions, Target } from './assembly';
import type { Installed } from './installed';

export interface StateOptions {
  stateBucket?: string;
  statePrefix?: string;
}

/** The earlier options, overridden by the flags. A bucket that the stack made stays its own even when it is named. */
export function mergeOptions(installed: Installed | undefined, given: StateOptions): AppOptions {
  const { stateBucket, statePrefix } = given;
  return {
    ...installed?.options,
    ...(stateBucket === undefined || stateBucket === installed?.info.stateBucket ? {} : { stateBucket }),
    ...(statePrefix === undefined ? {} : { statePrefix }),
  };
}

export async function checkStateBucket(aws: Aws, Bucket: string, target: Target, host: Host): Promise<void> {
  const s3 = new S3Client({ ...aws.config(target.region), followRegionRedirects: true });
  const request = { Bucket, ExpectedBucketOwner: target.account };
  const refuse = (why: string): CdkwaveError => new CdkwaveError('BOOTSTRAP_FAILED', `The bucket ${Bucket} ${why}`);

  const { LocationConstraint } = await s3.send(new GetBucketLocationCommand(request)).catch((error: unknown) => {
    if (isNamed(error, 'NoSuchBucket')) throw refuse('does not exist. Leave out --state-bucket to have one made.');
    if (isNamed(error, 'AccessDenied')) throw refuse(`is not in account ${target.account}, or you may not read it.`);
    throw error;
  });
  const region = LocationConstraint === 'EU' ? 'eu-west-1' : LocationConstraint || 'us-east-1';
  if (region !== target.region) {
    throw refuse(`is in ${region}, and the control plane must be beside it. Pass --control-plane-region ${region}.`);
  }
  if ((await s3.send(new GetBucketVersioningCommand(request))).Status !== 'Enabled') {
    host.warn(`The bucket ${Bucket} is not versioned, so a damaged record cannot be restored. Turn its versioning on.`);
  }
}

/** State is never moved, so pointing the control plane elsewhere makes it forget every stack. */
export async function confirmMove({ info }: Installed, given: StateOptions, yes: boolean, host: Host): Promise<void> {
  const from = `s3://${info.stateBucket}/${info.statePrefix}/`;
  const to = `s3://${given.stateBucket ?? info.stateBucket}/${given.statePrefix ?? info.statePrefix}/`;
  if (from === to) return;
  host.warn(
    `State will be read from ${to} and no longer from ${from}. Nothing is copied or deleted. A stack that has no record in the new place counts as never deployed, so deploying it makes its resources a second time. To keep your stacks, first run "aws s3 sync ${from} ${to}".`,
  );
  if (yes || (host.interactive && (await host.confirm('Change where state is kept?')))) return;
  throw new CdkwaveError('CONFIRMATION_REQUIRED', 'Nothing was changed. To change where state is kept, pass --yes.');
}
