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
import type { ExportsIndex } from '../store/exports-index';
import { factsOf } from '../store/stack-tree';
import type { StateBucket } from '../store/state-bucket';
import type { Vault } from '../store/vault';
import type { CrossStackValue, Lookups } from '../template/compiled';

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

  constructor(private readonly sources: CrossStackSources) {}

  async importValue(name: string): Promise<CrossStackValue> {
    const { stack, index, previews } = this.sources;
    const { region } = stack;
    const preview = previews.find((plan) => plan.stack.region === region && Object.hasOwn(plan.expected.exports, name));
    if (preview) return this.ours(own(preview.expected.exports, name) ?? null, preview.stack);
    const found = await index.find(name);
    if (found && topLevelOf(found.producer) === stack.name) {
      throw new CdkwaveError(
        'REFERENCE_UNRESOLVED',
        `${stack.name} cannot import its own export ${name}. Read the value directly.`,
      );
    }
    if (found) {
      this.imports.set(name, found.value);
      return this.ours(found.value, { name: found.producer, region });
    }
    const missing = `Fn::ImportValue: export not found: no stack in ${region} exports "${name}".`;
    return this.fallBack(missing, 'ListExports', async () => (await this.cloudFormationExports(region)).get(name));
  }

  async stackOutput({
    stack: name,
    output,
    region,
    roleArn,
  }: Parameters<Lookups['stackOutput']>[0]): Promise<CrossStackValue> {
    const { state, previews, account, aws } = this.sources;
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
    const stored = preview ? undefined : await state.record({ name, region });
    const value = own(preview?.expected.outputs ?? (stored && outputsOf(factsOf(stored.record))), output);
    if (value !== undefined) return this.ours(value, { name, region });
    return this.fallBack(
      `Fn::GetStackOutput: output not found: no stack ${name} in ${region} has the output "${output}".`,
      'DescribeStacks',
      async () => {
        try {
          const { Stacks = [] } = await aws
            .client(CloudFormationClient, region)
            .send(new DescribeStacksCommand({ StackName: name }));
          return Stacks[0]?.Outputs?.find(({ OutputKey }) => OutputKey === output)?.OutputValue;
        } catch (error) {
          if (/does not exist/.test(errorFields(error).message ?? '')) return undefined;
          throw error;
        }
      },
    );
  }

  private async ours(value: Json, { name, region }: StackRef): Promise<CrossStackValue> {
    await this.sources.vault.load(value);
    return { value, source: { stack: name, region } };
  }

  /** What comes from CloudFormation has no `source`, so it is not recorded and protects nothing. */
  private async fallBack(
    missing: string,
    call: string,
    read: () => Promise<string | undefined>,
  ): Promise<CrossStackValue> {
    const { cfnFallback } = this.sources;
    const value = cfnFallback
      ? await read().catch((error: unknown) =>
          this.sources.warn(`CloudFormation could not be asked (cloudformation:${call}): ${messageOf(error)}`),
        )
      : undefined;
    if (value !== undefined) return { value };
    const searched = cfnFallback ? '' : ' CloudFormation was not asked, because of --no-cfn-fallback.';
    throw new CdkwaveError(
      'REFERENCE_UNRESOLVED',
      `${missing}${searched} Deploy that stack first, or correct the name.`,
    );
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
