import { isDeepStrictEqual } from 'node:util';
import { CONTROL_PLANE_PARAMETER, CONTROL_PLANE_STACK } from '../../lambdas/contract/control-plane';
import { CdkwaveError, messageOf } from '../../lambdas/contract/errors';
import type { Aws } from '../aws';
import type { Assembly } from './assembly';
import { assertNoOpenRuns, upgradable } from './installed';
import type { ControlPlaneStack } from './stack';

export type Outcome = 'installed' | 'upgraded' | 'unchanged';

/** Makes the stack what the assembly says, on AWS and on the emulator alike. The CDK's asset bucket must exist. */
export async function install(
  assembly: Assembly,
  stack: ControlPlaneStack,
  aws: Aws,
  say: (line: string) => void,
): Promise<Outcome> {
  const deployed = await stack.describe();
  const installed = deployed && upgradable(deployed);
  if (installed && isDeepStrictEqual(await stack.template(), assembly.template)) return 'unchanged';
  if (!installed && (await aws.controlPlaneParameter()) !== undefined) {
    throw new CdkwaveError(
      'BOOTSTRAP_FAILED',
      `${aws.controlPlaneRegion} has a control plane that is not in the stack "${CONTROL_PLANE_STACK}". Upgrade it from the CDK app that installed it. If that is gone, delete the SSM parameter ${CONTROL_PLANE_PARAMETER}.`,
    );
  }

  say('Uploading the Lambda code.');
  await publish(assembly.assetManifest);

  if (installed) {
    // As late as it can be, because nothing stops a run from starting afterwards.
    await assertNoOpenRuns(aws, installed);
    say(`Updating the stack "${CONTROL_PLANE_STACK}".`);
    await stack.update(assembly.templateUrl);
    return 'upgraded';
  }
  if (deployed) {
    say('Deleting the empty stack that a failed install left.');
    await stack.delete();
  }
  say(`Creating the stack "${CONTROL_PLANE_STACK}". This takes a few minutes.`);
  await stack.create(assembly.templateUrl);
  return 'installed';
}

async function publish(manifest: string): Promise<void> {
  const { AssetManifest, AssetPublishing, DefaultAwsClient } = await import('@aws-cdk/cdk-assets-lib');
  const options = { aws: new DefaultAwsClient(), publishInParallel: true, quiet: true };
  try {
    await new AssetPublishing(AssetManifest.fromFile(manifest), options).publish();
  } catch (cause) {
    const remedy = 'Check that "cdk bootstrap" succeeded in this region, and that you may assume its publishing role.';
    throw new CdkwaveError('BOOTSTRAP_FAILED', `The upload failed (${messageOf(cause)}). ${remedy}`, { cause });
  }
}
