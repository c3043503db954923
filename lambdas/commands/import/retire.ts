import {
  CloudFormationClient,
  DeleteStackCommand,
  type Stack,
  UpdateStackCommand,
} from '@aws-sdk/client-cloudformation';
import { DeleteObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import type { WaveContext } from '../../apply/context';
import { uuidFrom } from '../../apply/stack-id';
import { type Aws, OutcomeUnknown } from '../../aws/aws';
import { cdkBucketOf, describeStack, fitsInRequest, isBusy, isEmpty, templateUrl } from '../../aws/cloudformation';
import { faultOf } from '../../aws/faults';
import { CdkwaveError, messageOf, toFailure } from '../../contract/errors';
import { isObject, type JsonObject, mapValues } from '../../contract/json';
import { resourcesOf, templateOf } from './source';

const POLL_MS = 3000;
const PATIENCE_MS = 60 * 60_000;

/**
 * `--migrate-from-cloudformation`: has each stack, parents first, retain everything, and then deletes it. Each step is
 * chosen by looking at the stack, so it can be done again. Returns when to look next, or nothing once it has ended.
 */
export async function retire(context: WaveContext): Promise<number | undefined> {
  const { plan, working, journal, access, clock } = context;
  const aws = access.aws({ before: () => journal.ensureLease(), after: () => undefined });
  for (const name of plan.adoption?.retire ?? []) {
    try {
      const stack = await describeStack(aws.client(CloudFormationClient), name);
      if (!stack) {
        journal.append({
          type: 'message',
          key: `retired ${name}`,
          level: 'NOTE',
          text: `The CloudFormation stack ${name} is retired. Its resources are untouched.`,
        });
        continue;
      }
      if (
        clock.now() - Date.parse(working.events.findLast(({ eventType }) => eventType === 'NOTE')?.timestamp ?? '') >
        PATIENCE_MS
      )
        throw new Error(`It is still ${stack.StackStatus} after an hour`);
      if (!isBusy(stack)) await advance(context, aws, name, stack);
    } catch (error) {
      if (journal.broken) throw journal.broken.error;
      if (error instanceof OutcomeUnknown || faultOf(error) === 'throttled') return clock.now() + POLL_MS;
      const message = `The resources are imported, but the CloudFormation stack ${name} was not retired: ${messageOf(error).replace(/\.$/, '')}. Do not delete it by hand unless every resource in it is retained; remove the cause and run this import again.`;
      journal.append({
        type: 'stopped',
        failure: toFailure(new CdkwaveError('MIGRATION_FAILED', message, { cause: error })),
      });
      return undefined;
    }
    return clock.now() + POLL_MS;
  }
  return undefined;
}

async function advance(
  { plan, working, journal }: WaveContext,
  aws: Aws,
  StackName: string,
  stack: Stack,
): Promise<void> {
  const client = aws.client(CloudFormationClient);
  const template = isEmpty(stack) ? {} : await templateOf(client, StackName);
  // The delete rests on what CloudFormation now has, and never on our update having worked.
  const step = Object.values(resourcesOf(template)).every(({ DeletionPolicy }) => DeletionPolicy === 'Retain')
    ? 'Deleting'
    : 'Retaining every resource of';
  const text = `${step} the CloudFormation stack ${StackName}.`;
  if (working.events.some(({ message }) => message === text))
    throw new Error(`It is ${stack.StackStatus}: ${stack.StackStatusReason ?? 'see its events'}`);
  const ClientRequestToken = `cdkwave-${uuidFrom(`${plan.runId} ${text}`)}`;
  if (step === 'Deleting') {
    await client.send(new DeleteStackCommand({ StackName, ClientRequestToken }));
  } else {
    // An SSM-typed parameter would be looked up again, and a new value could replace a resource.
    const pinned = new Map(
      stack.Parameters?.flatMap(({ ParameterKey, ResolvedValue }) =>
        ResolvedValue === undefined ? [] : [[ParameterKey, ResolvedValue] as const],
      ),
    );
    const Parameters = stack.Parameters?.map(({ ParameterKey }) =>
      pinned.has(ParameterKey)
        ? { ParameterKey, ParameterValue: pinned.get(ParameterKey) }
        : { ParameterKey, UsePreviousValue: true },
    );
    const update = { StackName, ClientRequestToken, Parameters, Capabilities: stack.Capabilities };
    await withTemplate(aws, plan.env, ClientRequestToken, retaining(template, pinned), (where) =>
      client.send(new UpdateStackCommand({ ...update, ...where })),
    );
  }
  journal.append({ type: 'message', key: text, level: 'NOTE', text });
}

function retaining(template: JsonObject, pinned: Map<string | undefined, string>): string {
  const Resources = mapValues(resourcesOf(template), (resource) => ({
    ...resource,
    DeletionPolicy: 'Retain',
    UpdateReplacePolicy: 'Retain',
  }));
  const Parameters = mapValues(isObject(template.Parameters) ? template.Parameters : {}, (each, name) =>
    pinned.has(name) && isObject(each)
      ? { Type: /List/.test(each.Type as string) ? 'CommaDelimitedList' : 'String', NoEcho: each.NoEcho ?? false }
      : each,
  );
  return JSON.stringify({ ...template, Resources, Parameters: template.Parameters && Parameters });
}

/** A long template lies in S3 for the length of the call. */
async function withTemplate(
  aws: Aws,
  env: WaveContext['plan']['env'],
  name: string,
  TemplateBody: string,
  send: (where: { TemplateBody?: string; TemplateURL?: string }) => Promise<unknown>,
): Promise<unknown> {
  if (fitsInRequest(TemplateBody)) return send({ TemplateBody });
  const qualifier = /cdk-([a-z0-9]+)-assets-/.exec(TemplateBody)?.[1] ?? 'hnb659fds';
  const object = {
    Bucket: cdkBucketOf(env, qualifier),
    Key: `${name}.json`,
    ExpectedBucketOwner: env.account,
  };
  const { VersionId } = await aws.client(S3Client).send(new PutObjectCommand({ ...object, Body: TemplateBody }));
  try {
    return await send({ TemplateURL: templateUrl(env, object.Bucket, object.Key) });
  } finally {
    await aws.client(S3Client).send(new DeleteObjectCommand({ ...object, VersionId }));
  }
}
