import type { ControlPlaneInfo } from '../../lambdas/contract/control-plane';
import { CdkwaveError, errorFields, isNamed, messageOf } from '../../lambdas/contract/errors';
import { Aws } from '../aws';
import type { Session } from '../configuration';
import { type ApprovalFlags, approvalOptions } from './approval-options';
import { type AppOptions, type Target, withAssembly } from './assembly';
import { ensureCdkBootstrap } from './cdk-bootstrap';
import { install, type Outcome } from './install';
import { upgradable } from './installed';
import { ControlPlaneStack, type Deployed } from './stack';
import { checkStateBucket, confirmMove, mergeOptions, type StateOptions } from './state-location';
import { type SweepFlags, sweepOptions } from './sweep';

export interface BootstrapOptions extends StateOptions, ApprovalFlags, SweepFlags {
  yes?: boolean;
}

export interface Installation {
  outcome: Outcome;
  target: Target;
  info: ControlPlaneInfo;
  /** The options in force, with those that were kept from an earlier install. */
  options: AppOptions;
  outputs: Deployed['outputs'];
}

const POLL_MS = 2000;

export async function bootstrap(session: Session, options: BootstrapOptions): Promise<Installation> {
  try {
    return await installOrUpgrade(session, options);
  } catch (cause) {
    // The usual advice on a denied call is the deployer policy, which is not enough here.
    if (!isNamed(cause, 'AccessDenied', 'AccessDeniedException') || !errorFields(cause).$metadata) throw cause;
    const message = `AWS denied a call (${messageOf(cause)}). Bootstrapping makes IAM roles, so run it as an administrator.`;
    throw new CdkwaveError('ACCESS_DENIED', message, { cause });
  }
}

async function installOrUpgrade({ config, host }: Session, options: BootstrapOptions): Promise<Installation> {
  const aws = await Aws.connect(config, host);
  const target = { account: (await aws.identity()).account, region: aws.controlPlaneRegion };
  const stack = new ControlPlaneStack(aws, POLL_MS);
  const deployed = await stack.describe();
  const installed = deployed && upgradable(deployed);

  const merged = {
    ...mergeOptions(installed, options),
    ...approvalOptions(installed?.options, options),
    ...sweepOptions(installed?.options, options),
  };
  const outcome = await withAssembly(target, merged, config.env, async (assembly) => {
    if (options.stateBucket) await checkStateBucket(aws, options.stateBucket, target, host);
    if (installed) await confirmMove(installed, options, options.yes === true, host);
    await ensureCdkBootstrap(aws, target, host);
    return install(assembly, { stack, aws, host, say: (line) => host.say(line) });
  });

  const info = await aws.controlPlane();
  return { outcome, target, info, options: merged, outputs: (await stack.describe())?.outputs ?? {} };
}
