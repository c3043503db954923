import {
  CloudWatchLogsClient,
  CreateLogGroupCommand,
  DeleteLogGroupCommand,
  DescribeLogGroupsCommand,
  ListTagsForResourceCommand,
  type LogGroup,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-cloudwatch-logs';
import type { Environment } from '../../contract/environment';
import type { JsonObject } from '../../contract/json';
import type { Context, Provider, Tags } from '../provider';
import { ignoring, updateNotSupported } from '../shared/errors';
import { arnOf, idLike, isoTime, PLAIN } from '../shared/ids';
import { changed, toJson, unlessEmpty } from '../shared/properties';
import { retrying } from '../shared/steps';
import { syncTags, toTagList } from '../shared/tags';
import { applySettings, type Group, NOT_FOUND, type Properties, readPolicies, schema } from './settings';

/** Another change to the group is under way, or a new key's policy has not spread yet. */
const TRANSIENT = [
  'OperationAbortedException',
  { name: 'AccessDeniedException', message: /specified KMS key/i },
  { name: 'InvalidParameterException', message: /specified KMS key/i },
];

export const logGroup: Provider<Properties> = {
  type: 'AWS::Logs::LogGroup',
  schema,
  recovery: 'name',
  naming: { property: 'LogGroupName', maxLength: 512 },
  tagProperty: 'Tags',
  isId: idLike(PLAIN, 'Arn'),
  attributesOf,

  async find(context, { name }) {
    const group = groupOf(context, name);
    const attributes = attributesOf(name, context.env);
    const live = await describe(group);
    return live && { physicalId: name, attributes, birthmark: isoTime(live.creationTime), tags: () => tagsOf(group) };
  },

  create: ({ aws, env, now }, { name, properties, tags, checkpoint }) =>
    retrying(now, TRANSIENT, checkpoint, async () => {
      const command = new CreateLogGroupCommand({
        logGroupName: name,
        logGroupClass: properties.LogGroupClass,
        kmsKeyId: properties.KmsKeyId || undefined,
        deletionProtectionEnabled: properties.DeletionProtectionEnabled,
        tags: unlessEmpty(tags),
      });
      await aws.client(CloudWatchLogsClient).send(command);
      return { physicalId: name, attributes: attributesOf(name, env) };
    }),

  complete: (context, { physicalId, properties, checkpoint }) =>
    retrying(context.now, [...TRANSIENT, 'ResourceNotFoundException'], checkpoint, async () => {
      const { KmsKeyId, DeletionProtectionEnabled } = properties;
      await applySettings(groupOf(context, physicalId), { KmsKeyId, DeletionProtectionEnabled }, properties);
    }),

  update: (context, request) =>
    retrying(context.now, TRANSIENT, request.checkpoint, async () => {
      const group = groupOf(context, request.physicalId);
      // AWS is asked because `previous` may be the very change that was refused here.
      if (
        changed(request, 'LogGroupClass') &&
        classOf((await describe(group))?.logGroupClass) !== classOf(request.properties.LogGroupClass)
      ) {
        throw updateNotSupported("A log group's LogGroupClass", 'Keep its class, or give it a new name.');
      }
      await applySettings(group, request.previous, request.properties);
      await syncTags(request, {
        add: (tags) => group.logs.send(new TagResourceCommand({ resourceArn: group.arn, tags })),
        remove: (tagKeys) => group.logs.send(new UntagResourceCommand({ resourceArn: group.arn, tagKeys })),
      });
    }),

  delete: ({ aws, now }, { physicalId: logGroupName, checkpoint }) =>
    retrying(now, TRANSIENT, checkpoint, async () => {
      await ignoring(NOT_FOUND, aws.client(CloudWatchLogsClient).send(new DeleteLogGroupCommand({ logGroupName })));
    }),

  async read(context, { physicalId, properties }) {
    const group = groupOf(context, physicalId);
    const live = await describe(group);
    if (!live) return undefined;
    return {
      properties: toJson({
        LogGroupName: physicalId,
        LogGroupClass: live.logGroupClass,
        BearerTokenAuthenticationEnabled: live.bearerTokenAuthenticationEnabled ?? false,
        DeletionProtectionEnabled: live.deletionProtectionEnabled ?? false,
        KmsKeyId: live.kmsKeyId,
        RetentionInDays: live.retentionInDays,
        ...(await readPolicies(group, properties)),
        Tags: toTagList(await tagsOf(group)),
      }),
      attributes: attributesOf(physicalId, context.env),
      birthmark: isoTime(live.creationTime),
    };
  },
};

function classOf(logGroupClass = 'STANDARD'): string {
  return logGroupClass;
}

function attributesOf(name: string, env: Environment): JsonObject {
  return { Arn: arnOf(env, 'logs', `log-group:${name}:*`) };
}

function groupOf({ aws, env }: Context, name: string): Group {
  return { logs: aws.client(CloudWatchLogsClient), name, arn: arnOf(env, 'logs', `log-group:${name}`) };
}

/** Groups are listed in order of name, so an exact match comes before all others with its prefix. */
async function describe({ logs, name }: Group): Promise<LogGroup | undefined> {
  const { logGroups } = await logs.send(new DescribeLogGroupsCommand({ logGroupNamePrefix: name }));
  return logGroups?.find(({ logGroupName }) => logGroupName === name);
}

async function tagsOf({ logs, arn }: Group): Promise<Tags> {
  return (await logs.send(new ListTagsForResourceCommand({ resourceArn: arn }))).tags ?? {};
}
