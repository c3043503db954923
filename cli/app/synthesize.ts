import { spawnSync } from 'node:child_process';
import { BaseCredentials, type IIoHost, Toolkit } from '@aws-cdk/toolkit-lib';
import { CdkwaveError, messageOf } from '../../lambdas/contract/errors';
import { type Aws, explain } from '../aws';
import type { Host } from '../host';
import { AppContext, type Config } from './config';

export interface Synthesis {
  command: string;
  outdir: string;
  config: Config;
  context: Record<string, string>;
  /** Whether assets are bundled, which can take long and need Docker. */
  bundle: boolean;
}

const APP_OUTPUT = ['CDK_ASSEMBLY_I1001', 'CDK_ASSEMBLY_E1002'];

/** Runs the app until it lacks no context. No other CLI may write to `outdir` until the returned function is called. */
export async function synthesize(synthesis: Synthesis, aws: Aws, host: Host): Promise<() => Promise<void>> {
  const { command, outdir, config, context, bundle } = synthesis;
  const contextStore = new AppContext(config, context);
  if (config.build) build(config.build, host);
  const account = await aws.identity().then(
    (identity) => identity.account,
    (error: unknown) => host.debug(`The app runs without an account: ${messageOf(explain(error))}`),
  );
  const baseCredentials = BaseCredentials.custom({ provider: aws.credentials, region: aws.region });
  const toolkit = new Toolkit({ ioHost: ioHostFor(host), sdkConfig: { baseCredentials } });
  const { pathMetadata = true, assetMetadata = true, lookups } = config;
  const synthOptions = {
    pathMetadata,
    assetMetadata,
    versionReporting: false,
    ...(bundle ? {} : { bundlingStacks: [] }),
  };
  try {
    const source = await toolkit.fromCdkApp(command, {
      outdir,
      contextStore,
      lookups,
      synthOptions,
      resolveDefaultEnvironment: false,
      env: { CDK_DEFAULT_REGION: aws.region, ...(account ? { CDK_DEFAULT_ACCOUNT: account } : {}) },
    });
    const assembly = await source.produce();
    return () => assembly.dispose();
  } catch (cause) {
    const message = messageOf(cause);
    const ending = /: Subprocess (.*)$/.exec(message)?.[1];
    throw new CdkwaveError(
      'APP_FAILED',
      ending
        ? `The app ("${command}") ${ending}. Fix what it reports above, then try again.`
        : /ENOENT.*manifest\.json/.test(message)
          ? `"${command}" wrote no cloud assembly to ${outdir}. Check that it is a CDK app, and that the app sets no outdir of its own.`
          : `The app could not be synthesized: ${message}`,
      { cause },
    );
  }
}

function build(command: string, host: Host): void {
  const { status, stdout, stderr } = spawnSync(command, { shell: true, encoding: 'utf8', maxBuffer: Infinity });
  for (const output of [stdout, stderr]) if (output) host.relay(output);
  if (status !== 0) {
    throw new CdkwaveError(
      'APP_FAILED',
      `The build command in cdk.json ("${command}") failed. Fix it, then try again.`,
    );
  }
}

function ioHostFor(host: Host): IIoHost {
  return {
    async notify({ code = '', level, message }) {
      // The debug and trace levels quote the app's whole context and environment, so they are never shown.
      if (APP_OUTPUT.includes(code)) host.relay(message);
      else if (level === 'warn') host.warn(message);
      else if (level === 'info') host.debug(message);
    },
    requestResponse: async ({ defaultResponse }) => defaultResponse,
  };
}
