import { CdkwaveError, errorFields, isNamed, messageOf } from '../../lambdas/contract/errors';
import { Aws } from '../aws';
import type { Host } from '../host';
import type { GlobalOptions } from '../options';
import { type ApprovalFlags, approvalLines, approvalOptions } from './approval-options';
import { withAssembly } from './assembly';
import { ensureCdkBootstrap } from './cdk-bootstrap';
import { install } from './install';
import { upgradable } from './installed';
import { ControlPlaneStack } from './stack';
import { checkStateBucket, confirmMove, mergeOptions, type StateOptions } from './state-location';
import { type SweepFlags, sweepLine, sweepOptions } from './sweep';

export interface BootstrapOptions extends GlobalOptions, StateOptions, ApprovalFlags, SweepFlags {
  yes?: boolean;
}

const POLL_MS = 2000;

export async function bootstrap(options: BootstrapOptions, host: Host): Promise<void> {
  try {
    await installOrUpgrade(await Aws.connect(options, host), options, host);
  } catch (cause) {
    // The usual advice on a denied call is the deployer policy, which is not enough here.
    if (!isNamed(cause, 'AccessDenied', 'AccessDeniedException') || !errorFields(cause).$metadata) throw cause;
    const message = `AWS denied a call (${messageOf(cause)}). Bootstrapping makes IAM roles, so run it as an administrator.`;
    throw new CdkwaveError('ACCESS_DENIED', message, { cause });
  }
}

async function installOrUpgrade(aws: Aws, options: BootstrapOptions, host: Host): Promise<void> {
  const target = { account: (await aws.identity()).account, region: aws.controlPlaneRegion };
  const stack = new ControlPlaneStack(aws, POLL_MS);
  const deployed = await stack.describe();
  const installed = deployed && upgradable(deployed);

  const merged = {
    ...mergeOptions(installed, options),
    ...approvalOptions(installed?.options, options),
    ...sweepOptions(installed?.options, options),
  };
  const outcome = await withAssembly(target, merged, async (assembly) => {
    if (options.stateBucket) await checkStateBucket(aws, options.stateBucket, target, host);
    if (installed) await confirmMove(installed, options, options.yes === true, host);
    await ensureCdkBootstrap(aws, target, host);
    return install(assembly, { stack, aws, host, say: (line) => host.say(line) });
  });

  const { version, stateBucket, statePrefix } = await aws.controlPlane();
  const state = { installed: 'is installed', upgraded: 'was updated', unchanged: 'is up to date' };
  const outputs = (await stack.describe())?.outputs ?? {};
  host.out(
    `The control plane ${state[outcome]}: release ${version}, in account ${target.account}, ${target.region}.`,
    `  State            s3://${stateBucket}/${statePrefix}/`,
    `  Deployer policy  ${outputs.DeployerPolicyArn}`,
    `  Approver policy  ${outputs.ApproverPolicyArn}`,
    ...approvalLines(merged, outputs),
    sweepLine(merged),
    'Attach the deployer policy to each role that runs cdkwave, and the approver policy to those who decide.',
  );
}
