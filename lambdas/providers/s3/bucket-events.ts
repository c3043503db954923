import * as sdk from '@aws-sdk/client-s3';
import * as z from 'zod';
import { unlessEmpty } from '../shared/properties';
import { flag, oneOf, partial, text } from '../shared/schema';
import type { Target } from './api';
import { setting } from './setting';

const keyFormat = z.strictObject({
  SimplePrefix: z.strictObject({}),
  PartitionedPrefix: z.strictObject({ PartitionDateSource: oneOf<sdk.PartitionDateSource>().optional() }),
});

function setLogging({ s3, at }: Target, LoggingEnabled?: sdk.LoggingEnabled): Promise<unknown> {
  return s3.send(new sdk.PutBucketLoggingCommand({ ...at, BucketLoggingStatus: { LoggingEnabled } }));
}

export const logging = setting(
  partial({ DestinationBucketName: text, LogFilePrefix: text, TargetObjectKeyFormat: keyFormat.partial() }),
  {
    put: (target, { DestinationBucketName = target.at.Bucket, LogFilePrefix = '', TargetObjectKeyFormat }) =>
      setLogging(target, { TargetBucket: DestinationBucketName, TargetPrefix: LogFilePrefix, TargetObjectKeyFormat }),
    reset: (target) => setLogging(target),
    async read({ s3, at }) {
      const { LoggingEnabled: live } = await s3.send(new sdk.GetBucketLoggingCommand(at));
      if (!live) return undefined;
      const { TargetBucket, TargetPrefix, TargetObjectKeyFormat } = live;
      return { DestinationBucketName: TargetBucket, LogFilePrefix: TargetPrefix || undefined, TargetObjectKeyFormat };
    },
  },
);

const keyRule = z.strictObject({ Name: oneOf<sdk.FilterRuleName>(), Value: text });
const trigger = z.strictObject({
  Event: oneOf<sdk.Event>(),
  Filter: z.strictObject({ S3Key: z.strictObject({ Rules: z.array(keyRule) }) }).optional(),
});
type Trigger = Pick<sdk.QueueConfiguration, 'Events' | 'Filter'>;

function toTrigger({ Event, Filter }: z.infer<typeof trigger>): Trigger {
  return { Events: [Event], Filter: Filter && { Key: { FilterRules: Filter.S3Key.Rules } } };
}

/** A template has one entry for each event. S3 gives a rule's name back with a capital. */
function fromTrigger({ Events = [], Filter }: Trigger, destination: object): object[] {
  const Rules = Filter?.Key?.FilterRules?.map(({ Name, Value }) => ({ Name: Name?.toLowerCase(), Value }));
  return Events.map((Event) => ({ ...destination, Event, Filter: Rules && { S3Key: { Rules } } }));
}

const notificationSettings = partial({
  EventBridgeConfiguration: z.strictObject({ EventBridgeEnabled: flag.optional() }),
  LambdaConfigurations: z.array(trigger.extend({ Function: text })),
  QueueConfigurations: z.array(trigger.extend({ Queue: text })),
  TopicConfigurations: z.array(trigger.extend({ Topic: text })),
});
type Notifications = z.infer<typeof notificationSettings>;

function toApi({ EventBridgeConfiguration: bridge, ...value }: Notifications): sdk.NotificationConfiguration {
  return {
    EventBridgeConfiguration: bridge && bridge.EventBridgeEnabled !== false ? {} : undefined,
    LambdaFunctionConfigurations: value.LambdaConfigurations?.map((one) => ({
      ...toTrigger(one),
      LambdaFunctionArn: one.Function,
    })),
    QueueConfigurations: value.QueueConfigurations?.map((one) => ({ ...toTrigger(one), QueueArn: one.Queue })),
    TopicConfigurations: value.TopicConfigurations?.map((one) => ({ ...toTrigger(one), TopicArn: one.Topic })),
  };
}

/**
 * S3 replaces the whole configuration, so what others added is sent back with ours. An entry is ours if the template
 * sends, or used to send, one of its events to its destination.
 */
async function notify({ s3, at }: Target, value: Notifications, previous: Notifications = {}): Promise<unknown> {
  const live = await s3.send(new sdk.GetBucketNotificationConfigurationCommand(at));
  const [wanted, before] = [toApi(value), toApi(previous)];
  const merged = <T extends Trigger>(
    listIn: (all: sdk.NotificationConfiguration) => T[] | undefined,
    destination: keyof T,
  ): T[] | undefined => {
    const ours = [...(listIn(wanted) ?? []), ...(listIn(before) ?? [])];
    const isOurs = (entry: T): boolean =>
      ours.some(
        (one) => one[destination] === entry[destination] && one.Events?.some((event) => entry.Events?.includes(event)),
      );
    return unlessEmpty([...(listIn(wanted) ?? []), ...(listIn(live) ?? []).filter((entry) => !isOurs(entry))]);
  };
  const declaresBridge = (value.EventBridgeConfiguration ?? previous.EventBridgeConfiguration) !== undefined;
  const NotificationConfiguration = {
    EventBridgeConfiguration: (declaresBridge ? wanted : live).EventBridgeConfiguration,
    LambdaFunctionConfigurations: merged<sdk.LambdaFunctionConfiguration>(
      (all) => all.LambdaFunctionConfigurations,
      'LambdaFunctionArn',
    ),
    QueueConfigurations: merged<sdk.QueueConfiguration>((all) => all.QueueConfigurations, 'QueueArn'),
    TopicConfigurations: merged<sdk.TopicConfiguration>((all) => all.TopicConfigurations, 'TopicArn'),
  };
  return s3.send(new sdk.PutBucketNotificationConfigurationCommand({ ...at, NotificationConfiguration }));
}

export const notifications = setting(notificationSettings, {
  put: notify,
  reset: (target, previous) => notify(target, {}, previous),
  async read({ s3, at }, declared) {
    // Unless the bucket declares them, they belong to the CDK's notifications custom resource.
    if (!declared) return undefined;
    const live = await s3.send(new sdk.GetBucketNotificationConfigurationCommand(at));
    return {
      EventBridgeConfiguration: live.EventBridgeConfiguration && { EventBridgeEnabled: true },
      LambdaConfigurations: live.LambdaFunctionConfigurations?.flatMap((one) =>
        fromTrigger(one, { Function: one.LambdaFunctionArn }),
      ),
      QueueConfigurations: live.QueueConfigurations?.flatMap((one) => fromTrigger(one, { Queue: one.QueueArn })),
      TopicConfigurations: live.TopicConfigurations?.flatMap((one) => fromTrigger(one, { Topic: one.TopicArn })),
    };
  },
});
