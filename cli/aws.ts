import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { GetCallerIdentityCommand, STSClient, type STSClientConfig } from '@aws-sdk/client-sts';
import {
  CONTRACT_VERSION,
  CONTROL_PLANE_PARAMETER,
  controlPlane,
  type ControlPlaneInfo,
} from '../lambdas/contract/control-plane';
import { CdkwaveError, isNamed } from '../lambdas/contract/errors';
import { parseJson } from '../lambdas/contract/json';
import { regionName } from '../lambdas/contract/request';
import type { Host } from './host';
import { type GlobalOptions, usage, variable } from './options';

export { explain } from './aws-errors';

export type Credentials = STSClient['config']['credentials'];

export interface Identity {
  account: string;
  arn: string;
  partition: string;
}

export interface ClientConfig {
  region: string;
  credentials: Credentials;
  requestHandler: { connectionTimeout: number; socketTimeout: number };
  /** Only S3 reads it. */
  forcePathStyle: boolean;
}

/** The caller's way into AWS. `--profile`, `--region` and `--local` are in the environment by the time it is made. */
export class Aws {
  private caller?: Promise<Identity>;

  private constructor(
    /** The current region, where stacks that name none are deployed. */
    readonly region: string,
    readonly controlPlaneRegion: string,
    readonly credentials: Credentials,
  ) {}

  /** Makes no call to AWS, and needs no credentials yet. */
  static async connect(options: Pick<GlobalOptions, 'controlPlaneRegion'> = {}, host?: Host): Promise<Aws> {
    const region = checked(process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || (await profileRegion()));
    const home = checked(options.controlPlaneRegion ?? variable('CONTROL_PLANE_REGION') ?? region);
    // Every client shares this one's memoized provider, so that a role is assumed, or a code asked for, only once.
    const { config } = new STSClient({ region, credentials: await promptingChain(region, host) });
    return new Aws(region, home, config.credentials);
  }

  /** What to construct an SDK client with. */
  config(region = this.region): ClientConfig {
    return {
      region,
      credentials: this.credentials,
      requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 },
      forcePathStyle: Boolean(process.env.AWS_ENDPOINT_URL || process.env.AWS_ENDPOINT_URL_S3),
    };
  }

  identity(): Promise<Identity> {
    this.caller ??= new STSClient(this.config())
      .send(new GetCallerIdentityCommand())
      .then(({ Account = '', Arn = '' }) => ({ account: Account, arn: Arn, partition: Arn.split(':')[1] ?? 'aws' }));
    return this.caller;
  }

  /** The text of the control plane's description, whatever its version, or undefined when none is installed. */
  async controlPlaneParameter(): Promise<string | undefined> {
    const ssm = new SSMClient(this.config(this.controlPlaneRegion));
    try {
      return (await ssm.send(new GetParameterCommand({ Name: CONTROL_PLANE_PARAMETER }))).Parameter?.Value;
    } catch (error) {
      if (isNamed(error, 'ParameterNotFound')) return undefined;
      throw error;
    }
  }

  /** Throws unless there is a control plane that this CLI can work with. */
  async controlPlane(): Promise<ControlPlaneInfo> {
    const text = await this.controlPlaneParameter();
    if (text !== undefined) return describedBy(text);
    throw new CdkwaveError(
      'NO_CONTROL_PLANE',
      `This account has no cdkwave control plane in ${this.controlPlaneRegion}. Install one with "cdkwave bootstrap", name its region with --control-plane-region, or run "cdkwave local start" and pass --local.`,
    );
  }
}

function describedBy(text: string): ControlPlaneInfo {
  let value: unknown;
  try {
    value = parseJson(text);
  } catch {
    value = undefined;
  }
  const { contract, version = 'unknown' } =
    controlPlane.pick({ contract: true, version: true }).partial().safeParse(value).data ?? {};
  if (contract !== undefined && contract !== CONTRACT_VERSION) {
    const remedy =
      contract > CONTRACT_VERSION
        ? `Upgrade the CLI to ${version}.`
        : 'Upgrade the control plane with "cdkwave bootstrap" (or "cdkwave local stop", then "cdkwave local start").';
    throw new CdkwaveError(
      'VERSION_MISMATCH',
      `The control plane (release ${version}) speaks contract ${contract}, and this CLI speaks ${CONTRACT_VERSION}. ${remedy}`,
    );
  }
  const parsed = controlPlane.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new CdkwaveError(
    'NO_CONTROL_PLANE',
    `The SSM parameter ${CONTROL_PLANE_PARAMETER} does not describe a control plane. Restore its earlier value from the parameter's history, or install the control plane again with "cdkwave bootstrap".`,
  );
}

function checked(region: string): string {
  if (regionName.safeParse(region).success) return region;
  throw usage(`"${region}" is not a region. Give one such as us-east-1.`);
}

/** With no region anywhere, the CDK's own default applies. */
function profileRegion(): Promise<string> {
  return new STSClient().config.region().catch(() => 'us-east-1');
}

/** The SDK's default chain, able to ask for an MFA code. Undefined when no question could come up or be asked. */
async function promptingChain(region: string, host: Host | undefined): Promise<STSClientConfig['credentials']> {
  if (!host?.interactive || (process.env.AWS_ACCESS_KEY_ID && !process.env.AWS_PROFILE)) return undefined;
  const { fromNodeProviderChain } = await import('@aws-sdk/credential-providers');
  return fromNodeProviderChain({
    clientConfig: { region },
    mfaCodeProvider: async (device) => (await host.ask(`MFA code for ${device}:`)) ?? '',
  });
}
