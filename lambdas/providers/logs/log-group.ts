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
import { retrying, runSubsteps } from '../shared/steps';
import { tagSubsteps, toTagList } from '../shared/tags';
import { type Group, NOT_FOUND, type Properties, readPolicies, schema, settingSubsteps } from './settings';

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

  complete(context, { physicalId, properties, checkpoint }) {
    const { KmsKeyId, DeletionProtectionEnabled } = properties;
    const substeps = settingSubsteps(groupOf(context, physicalId), { KmsKeyId, DeletionProtectionEnabled }, properties);
    return runSubsteps(context.now, { transient: [...TRANSIENT, ...NOT_FOUND] }, checkpoint, substeps);
  },

  update(context, request) {
    const group = groupOf(context, request.physicalId);
    return runSubsteps(context.now, { transient: TRANSIENT }, request.checkpoint, [
      changed(request, 'LogGroupClass') && (() => refuseOtherClass(group, request.properties)),
      ...settingSubsteps(group, request.previous, request.properties),
      ...tagSubsteps(request, {
        add: (tags) => group.logs.send(new TagResourceCommand({ resourceArn: group.arn, tags })),
        remove: (tagKeys) => group.logs.send(new UntagResourceCommand({ resourceArn: group.arn, tagKeys })),
      }),
    ]);
  },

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

/** AWS is asked because the previous properties may be the very change that was refused here. */
async function refuseOtherClass(group: Group, { LogGroupClass = 'STANDARD' }: Properties): Promise<void> {
  if (((await describe(group))?.logGroupClass ?? 'STANDARD') === LogGroupClass) return;
  throw updateNotSupported("A log group's LogGroupClass", 'Keep its class, or give it a new name.');
}

function attributesOf(name: string, env: Environment): JsonObject {
  const LogGroupArn = arnOf(env, 'logs', `log-group:${name}`);
  return { Arn: `${LogGroupArn}:*`, LogGroupArn };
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
