import {
  paginateListSecretVersionIds,
  SecretsManagerClient,
  type SecretVersionsListEntry,
} from '@aws-sdk/client-secrets-manager';
import { paginateGetParameterHistory, SSMClient } from '@aws-sdk/client-ssm';
import type { Aws } from '../aws/aws';
import { publicParameters, regionIn, remembering, secretSource } from '../aws/values';
import type { SecretSource } from '../contract/lookups';
import type { Sealer } from '../contract/sealing';
import type { Lookups } from '../template/compiled';
import { resolveSecrets } from '../template/dynamic-references';
import { type DynamicReference, parseReference } from '../template/reference-syntax';
import { nameOf } from './services';

/** Each version of a secret costs a call. A parameter's history comes in pages, and is read whole. */
export const MOST_SECRET_VERSIONS = 25;

/** The fault of an SSM parameter that does not exist. */
export const PARAMETER_GONE = 'ParameterNotFound';

export interface Reading {
  /** A `String` or `StringList` parameter's value, which is no secret. */
  publicValue?: string;
  current?: string;
  earlier: string[];
  /** The name of the error that kept the current value, or else the earlier ones, from being read. */
  fault?: string;
  /** The region that its ARN names. */
  region?: string;
  jsonKey?: string;
}

type AwsReference = Extract<DynamicReference, { kind: 'ssm' | 'ssm-secure' | 'secretsmanager' }>;

/** Looks up one region's references with their earlier values. Nothing is asked for twice. */
export class SecretReader {
  readonly parameter: Lookups['parameter'];
  readonly read = remembering((reference: string) => this.lookUp(reference));
  private readonly source: SecretSource;
  private readonly versionsOf = remembering((id: string) => this.listVersions(id));
  private readonly historyOf = remembering((name: string) => this.listHistory(name));

  constructor(
    private readonly aws: Aws,
    private readonly sealer: Sealer,
  ) {
    this.parameter = publicParameters(aws);
    this.source = secretSource(aws);
  }

  private async lookUp(reference: string): Promise<Reading> {
    const reading: Reading = { earlier: [] };
    try {
      const parsed = parseReference(reference, (text) => this.sealer.open(text));
      if (parsed.kind === 'sealed' || parsed.kind === 'wrapped') return reading;
      reading.region = regionIn(parsed.kind === 'secretsmanager' ? parsed.request.id : parsed.name);
      if (parsed.kind === 'secretsmanager') reading.jsonKey = parsed.jsonKey;
      const found = parsed.kind === 'ssm' ? await this.parameter(parsed.name) : undefined;
      if (found && found.type !== 'SecureString') return { ...reading, publicValue: found.value };

      reading.current = (await resolveSecrets(reference, this.source, this.sealer)).value;
      for (const text of await this.otherVersions(parsed)) {
        const fixed = { secretString: async () => text, parameter: async () => text };
        // An earlier version may lack the JSON key.
        const earlier = await resolveSecrets(reference, fixed, this.sealer).catch(() => undefined);
        if (earlier && earlier.value !== reading.current) reading.earlier.push(earlier.value);
      }
    } catch (error) {
      reading.fault = nameOf(error);
    }
    return reading;
  }

  private async otherVersions(parsed: AwsReference): Promise<string[]> {
    if (parsed.kind !== 'secretsmanager') return this.historyOf(parsed.name.replace(/:\d+$/, ''));
    const { id, versionId, stage = 'AWSCURRENT' } = parsed.request;
    const others = (await this.versionsOf(id)).filter(({ VersionId, VersionStages = [] }) =>
      versionId ? VersionId !== versionId : !VersionStages.includes(stage),
    );
    const reads = others.slice(0, MOST_SECRET_VERSIONS).map(({ VersionId }) =>
      this.source.secretString({ id, versionId: VersionId }).catch((error: unknown) => {
        // It was pruned since the listing, has no value yet, or is binary.
        if (['ResourceNotFoundException', 'REFERENCE_UNRESOLVED'].includes(nameOf(error))) return [];
        throw error;
      }),
    );
    return (await Promise.all(reads)).flat();
  }

  /** Newest first. */
  private async listVersions(SecretId: string): Promise<SecretVersionsListEntry[]> {
    const client = this.aws.client(SecretsManagerClient, regionIn(SecretId));
    const versions: SecretVersionsListEntry[] = [];
    for await (const page of paginateListSecretVersionIds(
      { client, pageSize: 100 },
      { SecretId, IncludeDeprecated: true },
    ))
      versions.push(...(page.Versions ?? []));
    return versions.sort((a, b) => Number(b.CreatedDate ?? 0) - Number(a.CreatedDate ?? 0));
  }

  /** Newest first. */
  private async listHistory(Name: string): Promise<string[]> {
    const client = this.aws.client(SSMClient, regionIn(Name));
    const values: string[] = [];
    for await (const page of paginateGetParameterHistory({ client, pageSize: 50 }, { Name, WithDecryption: true }))
      values.push(...(page.Parameters ?? []).flatMap(({ Value }) => Value ?? []));
    return values.reverse();
  }
}
