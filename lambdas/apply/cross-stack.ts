import { CloudFormationClient, DescribeStacksCommand, paginateListExports } from '@aws-sdk/client-cloudformation';
import type { Aws } from '../aws/aws';
import { remembering } from '../aws/values';
import { topLevelOf } from '../contract/address';
import { CdkwaveError, errorFields, messageOf } from '../contract/errors';
import { type Json, own } from '../contract/json';
import type { StackRef } from '../contract/keys';
import { regionName, stackName } from '../contract/request';
import { outputsOf } from '../contract/state';
import type { Plan } from '../plan/plan';
import { type ExportsIndex, type FactsReader, factsReader } from '../store/exports-index';
import type { Export } from '../store/recorded-exports';
import type { StateBucket } from '../store/state-bucket';
import type { Vault } from '../store/vault';
import type { CrossStackValue, Lookups } from '../template/compiled';
import { healedOutput } from './healing';

export interface CrossStackSources {
  stack: StackRef;
  account: string;
  state: StateBucket;
  index: ExportsIndex;
  vault: Vault;
  aws: Aws;
  cfnFallback: boolean;
  /** In a preview, the plans of the stacks before this one: it is shown as it would be once they are deployed. */
  previews: Plan[];
  warn(text: string): void;
}

/** Reads of other stacks: from our state, and where that has no match, from CloudFormation. */
export class CrossStack implements Pick<Lookups, 'importValue' | 'stackOutput'> {
  /** The exports that were read from our state. */
  readonly imports = new Map<string, Json>();
  private readonly cloudFormationExports = remembering((region: string) => this.listExports(region));
  private readonly cloudFormationOutputs = remembering((stack: StackRef) => this.describeOutputs(stack));
  private readonly facts: FactsReader;

  constructor(private readonly sources: CrossStackSources) {
    this.facts = factsReader(sources.state);
  }

  async importValue(name: string): Promise<CrossStackValue> {
    const { stack, index, previews } = this.sources;
    const { region } = stack;
    const preview = previews.find((plan) => plan.stack.region === region && Object.hasOwn(plan.expected.exports, name));
    if (preview) return this.ours(own(preview.expected.exports, name) ?? null, preview.stack);
    const listed = await index.find(name, this.facts);
    if (listed) return this.imported(name, listed);
    const value = await this.fallBack('ListExports', async () => (await this.cloudFormationExports(region)).get(name));
    if (value !== undefined) return { value };
    // A record that was restored may have an export that the index has let go.
    const unlisted = await index.search(name);
    if (unlisted) return this.imported(name, unlisted);
    throw this.notFound(`Fn::ImportValue: export not found: no stack in ${region} exports "${name}".`);
  }

  async stackOutput({
    stack: name,
    output,
    region,
    roleArn,
  }: Parameters<Lookups['stackOutput']>[0]): Promise<CrossStackValue> {
    const { previews, account } = this.sources;
    if (roleArn !== undefined && roleArn.split(':')[4] !== account) {
      const message = `Fn::GetStackOutput: ${name} is in another account, and a control plane serves only its own. Pass the value as a parameter.`;
      throw new CdkwaveError('REFERENCE_UNRESOLVED', message);
    }
    if (!stackName.safeParse(name).success || !regionName.safeParse(region).success) {
      throw new CdkwaveError(
        'REFERENCE_UNRESOLVED',
        `Fn::GetStackOutput: "${name}" in "${region}" is not a stack's name and region. Correct them.`,
      );
    }
    const preview = previews.find(({ stack }) => stack.name === name && stack.region === region);
    const facts = preview ? undefined : await this.facts({ name, region });
    const recorded = own(preview?.expected.outputs ?? (facts && outputsOf(facts)), output);
    if (recorded !== undefined) return this.ours(recorded, { name, region }, own(facts?.cdkwave?.changedAt, output));
    const value = await this.fallBack('DescribeStacks', async () =>
      (await this.cloudFormationOutputs({ name, region })).get(output),
    );
    if (value !== undefined) return { value };
    throw this.notFound(
      `Fn::GetStackOutput: output not found: no stack ${name} in ${region} has the output "${output}".`,
    );
  }

  private async imported(name: string, { value, producer, changedAt, isDropped }: Export): Promise<CrossStackValue> {
    const { stack } = this.sources;
    if (topLevelOf(producer) === stack.name) {
      throw new CdkwaveError(
        'REFERENCE_UNRESOLVED',
        `${stack.name} cannot import its own export ${name} here: the same template exports it, or ${producer} no longer exports it. Read the value directly, or keep the export.`,
      );
    }
    this.imports.set(name, value);
    if (isDropped) {
      this.sources.warn(
        `${producer} no longer exports ${name}, and keeps it only until no stack imports it. Remove the import.`,
      );
    }
    return this.ours(value, { name: producer, region: stack.region }, changedAt);
  }

  private async ours(value: Json, { name, region }: StackRef, changedAt?: number): Promise<CrossStackValue> {
    const { vault, state, account } = this.sources;
    await vault.load(value);
    return {
      value: await healedOutput(value, state, { name: topLevelOf(name), region }, account),
      source: { stack: name, region, changedAt },
    };
  }

  /** What comes from CloudFormation has no `source`, so it is not recorded and protects nothing. */
  private async fallBack(call: string, read: () => Promise<string | undefined>): Promise<string | undefined> {
    if (!this.sources.cfnFallback) return undefined;
    return read().catch((error: unknown) => {
      this.sources.warn(`CloudFormation could not be asked (cloudformation:${call}): ${messageOf(error)}`);
      return undefined;
    });
  }

  private notFound(missing: string): CdkwaveError {
    const searched = this.sources.cfnFallback ? '' : ' CloudFormation was not asked, because of --no-cfn-fallback.';
    return new CdkwaveError(
      'REFERENCE_UNRESOLVED',
      `${missing}${searched} Deploy that stack first, or correct the name.`,
    );
  }

  private async describeOutputs({ name, region }: StackRef): Promise<Map<string | undefined, string | undefined>> {
    try {
      const { Stacks = [] } = await this.sources.aws
        .client(CloudFormationClient, region)
        .send(new DescribeStacksCommand({ StackName: name }));
      return new Map(Stacks[0]?.Outputs?.map(({ OutputKey, OutputValue }) => [OutputKey, OutputValue]));
    } catch (error) {
      if (/does not exist/.test(errorFields(error).message ?? '')) return new Map();
      throw error;
    }
  }

  private async listExports(region: string): Promise<Map<string | undefined, string | undefined>> {
    const exports = new Map<string | undefined, string | undefined>();
    for await (const page of paginateListExports(
      { client: this.sources.aws.client(CloudFormationClient, region) },
      {},
    )) {
      for (const { Name, Value } of page.Exports ?? []) exports.set(Name, Value);
    }
    return exports;
  }
}
