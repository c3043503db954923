import {
  CloudWatchClient,
  DeleteAlarmsCommand,
  DescribeAlarmsCommand,
  ListTagsForResourceCommand,
  type MetricAlarm,
  PutMetricAlarmCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-cloudwatch';
import type { Environment } from '../../contract/environment';
import { done, type Made, type Provider, type Tags } from '../provider';
import { inDeclaredOrder } from '../shared/as-declared';
import { ignoring } from '../shared/errors';
import { arnOf, idLike } from '../shared/ids';
import { changed, pick, toJson, unlessEmpty } from '../shared/properties';
import { fromTagList, syncTags, tagListOrNone, toTagList } from '../shared/tags';
import { type AlarmProperties, alarmSchema, alarmSettings } from './alarm-schema';

const SETTINGS = alarmSettings.keyof().options;

/** PutMetricAlarm overwrites an alarm of the same name, so it counts on the engine having found the name free. */
export const alarm: Provider<AlarmProperties> = {
  type: 'AWS::CloudWatch::Alarm',
  schema: alarmSchema,
  recovery: 'name',
  naming: { property: 'AlarmName', maxLength: 255 },
  tagProperty: 'Tags',
  isId: idLike(/./, 'Arn'),
  attributesOf: (name, env) => madeOf(env, name).attributes,

  async find({ aws, env }, { name }) {
    const cloudwatch = aws.client(CloudWatchClient);
    const command = new DescribeAlarmsCommand({ AlarmNames: [name], AlarmTypes: ['MetricAlarm', 'CompositeAlarm'] });
    const { MetricAlarms, CompositeAlarms } = await cloudwatch.send(command);
    const live = MetricAlarms?.[0] ?? CompositeAlarms?.[0];
    return live && { ...madeOf(env, name), tags: () => tagsOf(cloudwatch, alarmArn(env, name)) };
  },

  async create({ aws, env }, { name, properties, tags }) {
    const command = new PutMetricAlarmCommand({ ...properties, AlarmName: name, Tags: tagListOrNone(tags) });
    await aws.client(CloudWatchClient).send(command);
    return done(madeOf(env, name));
  },

  async update({ aws, env }, request) {
    const cloudwatch = aws.client(CloudWatchClient);
    const { physicalId: AlarmName, properties } = request;
    const ResourceARN = alarmArn(env, AlarmName);
    // It replaces every setting, and ignores the tags of an alarm that exists.
    if (changed(request, ...SETTINGS))
      await cloudwatch.send(new PutMetricAlarmCommand({ ...pick(properties, ...SETTINGS), AlarmName }));
    await syncTags(request, {
      add: (tags) => cloudwatch.send(new TagResourceCommand({ ResourceARN, Tags: toTagList(tags) })),
      remove: (TagKeys) => cloudwatch.send(new UntagResourceCommand({ ResourceARN, TagKeys })),
    });
    return done();
  },

  async delete({ aws }, { physicalId }) {
    const command = new DeleteAlarmsCommand({ AlarmNames: [physicalId] });
    await ignoring(['ResourceNotFound'], aws.client(CloudWatchClient).send(command));
    return done();
  },

  async read({ aws, env }, { physicalId, properties }) {
    const cloudwatch = aws.client(CloudWatchClient);
    const [live] = (await cloudwatch.send(new DescribeAlarmsCommand({ AlarmNames: [physicalId] }))).MetricAlarms ?? [];
    if (!live) return undefined;
    const Tags = tagListOrNone(await tagsOf(cloudwatch, alarmArn(env, physicalId)));
    return {
      attributes: madeOf(env, physicalId).attributes,
      properties: toJson({ ...settingsOf(live, properties), Tags }),
    };
  },
};

function alarmArn(env: Environment, name: string): string {
  return arnOf(env, 'cloudwatch', `alarm:${name}`);
}

function madeOf(env: Environment, name: string): Made {
  return { physicalId: name, attributes: { Arn: alarmArn(env, name) } };
}

async function tagsOf(cloudwatch: CloudWatchClient, ResourceARN: string): Promise<Tags> {
  return fromTagList((await cloudwatch.send(new ListTagsForResourceCommand({ ResourceARN }))).Tags);
}

function settingsOf(live: MetricAlarm, declared: AlarmProperties): object {
  return {
    ...pick(live, ...SETTINGS),
    AlarmDescription: live.AlarmDescription || undefined,
    AlarmActions: inDeclaredOrder(live.AlarmActions, declared.AlarmActions),
    InsufficientDataActions: inDeclaredOrder(live.InsufficientDataActions, declared.InsufficientDataActions),
    OKActions: inDeclaredOrder(live.OKActions, declared.OKActions),
    Dimensions: inDeclaredOrder(live.Dimensions, declared.Dimensions),
    Metrics: unlessEmpty(live.Metrics ?? []),
  };
}
