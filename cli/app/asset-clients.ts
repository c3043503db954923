import type {
  Account,
  ClientOptions,
  IAws,
  IECRClient,
  IS3Client,
  ISecretsManagerClient,
} from '@aws-cdk/cdk-assets-lib';
import { ECR } from '@aws-sdk/client-ecr';
import { S3 } from '@aws-sdk/client-s3';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import { Upload } from '@aws-sdk/lib-storage';
import { isNamed } from '../../lambdas/contract/errors';
import type { Aws, ClientConfig } from '../aws';
import type { Host } from '../host';

const RENEW_BEFORE_MS = 5 * 60_000;

/** The asset library's way into AWS. Its own would assume a role for each asset, and look for credentials anew. */
export class AssetClients implements IAws {
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor(
    private readonly aws: Aws,
    private readonly host: Host,
  ) {}

  async discoverDefaultRegion(): Promise<string> {
    return this.aws.region;
  }

  async discoverPartition(): Promise<string> {
    return (await this.aws.identity()).partition;
  }

  async discoverCurrentAccount(): Promise<Account> {
    const { account, partition } = await this.aws.identity();
    return { accountId: account, partition };
  }

  async discoverTargetAccount({ assumeRoleArn }: ClientOptions): Promise<Account> {
    const current = await this.discoverCurrentAccount();
    return { ...current, accountId: assumeRoleArn?.split(':')[4] ?? current.accountId };
  }

  /** The library asks for a client for each asset, and about the bucket once for each stack. */
  s3Client(options: ClientOptions): Promise<IS3Client> {
    return this.once(['s3', options], async () => {
      const client = new S3(await this.config(options));
      return {
        getBucketEncryption: (input) =>
          this.once(['encryption', options, input], () => client.getBucketEncryption(input)),
        getBucketLocation: (input) => this.once(['location', options, input], () => client.getBucketLocation(input)),
        listObjectsV2: (input) => client.listObjectsV2(input),
        upload: (params) => new Upload({ client, params }).done(),
      };
    });
  }

  async ecrClient(options: ClientOptions): Promise<IECRClient> {
    // The library's copy of the SDK's types lacks some newer enum values.
    return new ECR(await this.config(options)) as IECRClient;
  }

  async secretsManagerClient(options: ClientOptions): Promise<ISecretsManagerClient> {
    return new SecretsManager(await this.config(options));
  }

  private config(options: ClientOptions): Promise<ClientConfig> {
    return this.once(['config', options], () => this.assume(options));
  }

  private once<T>(question: unknown[], ask: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(question);
    if (!this.answers.has(key)) this.answers.set(key, ask());
    return this.answers.get(key) as Promise<T>;
  }

  /** A caller who may not assume the bootstrap's publishing role publishes as itself, as with the CDK CLI. */
  private async assume(options: ClientOptions): Promise<ClientConfig> {
    const { region, assumeRoleArn: RoleArn, assumeRoleExternalId: ExternalId, assumeRoleAdditionalOptions } = options;
    const own = this.aws.config(region);
    if (!RoleArn) return own;
    const assume = fromTemporaryCredentials({
      masterCredentials: own.credentials,
      clientConfig: own,
      params: { RoleArn, ExternalId, RoleSessionName: 'cdkwave-assets', ...assumeRoleAdditionalOptions },
    });
    try {
      let session = await assume();
      const expiring = (): boolean => Number(session.expiration) - Date.now() < RENEW_BEFORE_MS;
      return { ...own, credentials: async () => (expiring() ? (session = await assume()) : session) };
    } catch (error) {
      if (!isNamed(error, 'AccessDenied')) throw error;
      this.host.debug(`${RoleArn} cannot be assumed, so assets are published with the caller's own credentials.`);
      return own;
    }
  }
}
