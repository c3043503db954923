import {
  type Capability,
  CloudFormationClient,
  CreateChangeSetCommand,
  DeleteStackCommand,
  DescribeChangeSetCommand,
  type DescribeChangeSetOutput,
  DescribeStackEventsCommand,
  ExecuteChangeSetCommand,
  type Parameter,
  type ResourceToImport,
  type Stack,
  UpdateStackCommand,
  UpdateTerminationProtectionCommand,
} from '@aws-sdk/client-cloudformation';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { WaveContext } from '../../apply/context';
import { uuidFrom } from '../../apply/stack-id';
import type { Aws } from '../../aws/aws';
import { fitsInRequest, templateUrl } from '../../aws/cloudformation';
import { errorFields } from '../../contract/errors';
import type { JsonObject } from '../../contract/json';
import type { HandedStack, Handover } from '../../plan/handover';
import { toTagList } from '../../providers/shared/tags';
import { opened } from '../../template/secret-text';
import { CHANGE_SET_PREFIX } from './standing';
import { parametersFor, templateKey } from './templates';

const CAPABILITIES: Capability[] = ['CAPABILITY_IAM', 'CAPABILITY_NAMED_IAM', 'CAPABILITY_AUTO_EXPAND'];

/** The calls that an export makes. A sealed value is opened only here, as it goes into a `NoEcho` parameter. */
export class Requests {
  readonly aws: Aws;
  private readonly client: CloudFormationClient;

  constructor(
    private readonly context: WaveContext,
    private readonly handover: Handover,
  ) {
    this.aws = context.access.aws({ before: () => context.journal.ensureLease(), after: () => undefined });
    this.client = this.aws.client(CloudFormationClient);
  }

  /** The change set that this run has made for a step, if it has. */
  async changeSet(stack: HandedStack, step: string): Promise<DescribeChangeSetOutput | undefined> {
    return this.client.send(new DescribeChangeSetCommand(this.named(stack, step))).catch((error: unknown) => {
      if (/does not exist/.test(errorFields(error).message ?? '')) return undefined;
      throw error;
    });
  }

  /** An import takes no tags. With nothing to import, the change set creates the stack from its placeholder. */
  async propose(stack: HandedStack, step: string, template: JsonObject, imports: ResourceToImport[]): Promise<void> {
    const kind =
      imports.length > 0
        ? ({ ChangeSetType: 'IMPORT', ResourcesToImport: imports } as const)
        : ({ ChangeSetType: 'CREATE' } as const);
    const content = await this.contentOf(stack, template);
    await this.client.send(new CreateChangeSetCommand({ ...this.named(stack, step), ...kind, ...content }));
  }

  async execute(stack: HandedStack, step: string): Promise<void> {
    await this.client.send(new ExecuteChangeSetCommand(this.named(stack, step)));
  }

  async update(stack: HandedStack, step: string, template: JsonObject): Promise<void> {
    const { StackName, ChangeSetName: ClientRequestToken } = this.named(stack, step);
    const content = await this.contentOf(stack, template);
    const settings = { Tags: toTagList(stack.tags), NotificationARNs: this.handover.notificationArns };
    await this.client.send(new UpdateStackCommand({ StackName, ClientRequestToken, ...settings, ...content }));
  }

  async protect(StackName: string): Promise<void> {
    await this.client.send(new UpdateTerminationProtectionCommand({ StackName, EnableTerminationProtection: true }));
  }

  /** Only for a stack that has no resources. */
  async discard({ StackId }: Stack): Promise<void> {
    await this.client.send(new DeleteStackCommand({ StackName: StackId }));
  }

  /** Puts a template into the CDK's bucket, and gives its URL. It stays, because a parent's later updates read it again. */
  async publish(template: JsonObject): Promise<string> {
    const { env } = this.context.plan;
    const object = { Bucket: this.handover.bucket, Key: templateKey(template), ExpectedBucketOwner: env.account };
    await this.aws.client(S3Client).send(new PutObjectCommand({ ...object, Body: JSON.stringify(template) }));
    return templateUrl(env, object.Bucket, object.Key);
  }

  /** Why a stack's last operation failed. It may quote a secret. */
  async causeOf({ StackId, StackStatus, StackStatusReason }: Stack): Promise<string> {
    const { StackEvents = [] } = await this.client.send(new DescribeStackEventsCommand({ StackName: StackId }));
    // The newest event comes first, and an operation begins with one of the stack itself.
    const start = StackEvents.findIndex(
      ({ PhysicalResourceId, ResourceStatus = '' }) =>
        PhysicalResourceId === StackId && /^(CREATE|UPDATE|IMPORT)_IN_PROGRESS$/.test(ResourceStatus),
    );
    const first = (start < 0 ? StackEvents : StackEvents.slice(0, start)).findLast(({ ResourceStatus }) =>
      ResourceStatus?.endsWith('_FAILED'),
    );
    const reason = first ? `${first.LogicalResourceId}: ${first.ResourceStatusReason}` : StackStatusReason;
    return `it is ${StackStatus} (${reason || 'see its events'})`;
  }

  private named({ name }: HandedStack, step: string): { StackName: string; ChangeSetName: string } {
    return { StackName: name, ChangeSetName: CHANGE_SET_PREFIX + uuidFrom(`${this.context.plan.runId} ${step}`) };
  }

  private async contentOf(
    { parameters }: HandedStack,
    template: JsonObject,
  ): Promise<{ TemplateBody?: string; TemplateURL?: string; Parameters: Parameter[]; Capabilities: Capability[] }> {
    const TemplateBody = JSON.stringify(template);
    return {
      ...(fitsInRequest(TemplateBody) ? { TemplateBody } : { TemplateURL: await this.publish(template) }),
      Parameters: Object.entries(parametersFor(template, parameters)).map(([ParameterKey, value]) => ({
        ParameterKey,
        ParameterValue: opened(value, this.context.access.vault),
      })),
      Capabilities: CAPABILITIES,
    };
  }
}
