import {
  CreateTopicCommand,
  DeleteTopicCommand,
  GetDataProtectionPolicyCommand,
  GetTopicAttributesCommand,
  ListTagsForResourceCommand,
  PutDataProtectionPolicyCommand,
  SetTopicAttributesCommand,
  SNSClient,
  SubscribeCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-sns';
import * as z from 'zod';
import { type JsonObject, sameValue } from '../../contract/json';
import type { Made, Provider, Tags } from '../provider';
import { explain, ignoring, present } from '../shared/errors';
import { arnOf, arnPattern, idLike } from '../shared/ids';
import { changed, unlessEmpty } from '../shared/properties';
import { document, flag, number, partial, tagList, text } from '../shared/schema';
import { retrying, runSubsteps } from '../shared/steps';
import { type Attributes, changedAttributes, propertiesFrom } from '../shared/string-attributes';
import { fromTagList, tagSubsteps, tagListOrNone, toTagList } from '../shared/tags';
import { deliveryLogging, loggingChanges, loggingFrom } from './delivery-logging';
import { confirmedArn, NOT_FOUND, sameEndpoint, subscriptionsOf, unsubscribe } from './endpoints';

const schema = partial({
  TopicName: text,
  FifoTopic: flag,
  ArchivePolicy: document,
  ContentBasedDeduplication: flag,
  DataProtectionPolicy: document,
  DeliveryStatusLogging: deliveryLogging,
  DisplayName: text,
  FifoThroughputScope: text,
  KmsMasterKeyId: text,
  MaximumMessageSize: number,
  SignatureVersion: text,
  Subscription: z.array(z.strictObject({ Protocol: text, Endpoint: text })),
  TracingConfig: text,
  Tags: tagList,
});
type Properties = z.infer<typeof schema>;

/** The attributes that CreateTopic takes. */
const RESETS = {
  ArchivePolicy: '{}',
  ContentBasedDeduplication: 'false',
  DisplayName: '',
  FifoThroughputScope: 'Topic',
  KmsMasterKeyId: '',
  MaximumMessageSize: '262144',
  TracingConfig: 'PassThrough',
};
const LATER_RESETS = { SignatureVersion: '1' };

const BUSY = ['StaleTagException', 'ConcurrentAccessException'];
/** Ending the archive would destroy its messages, so that is left to the user. */
const explainArchive = explain(
  { name: 'InvalidStateException', message: /ArchivePolicy/ },
  'SNS does not delete a topic that archives messages. Set its ArchivePolicy to {}, which deletes the archive, and run this again.',
);
const NEW_ROLE = { name: 'InvalidParameterException', message: /not a valid role/i };

export const topic: Provider<Properties> = {
  type: 'AWS::SNS::Topic',
  schema,
  recovery: 'name',
  naming: {
    property: 'TopicName',
    maxLength: 251,
    decorate: (name, { FifoTopic }) => (FifoTopic ? `${name}.fifo` : name),
  },
  tagProperty: 'Tags',
  isId: idLike(arnPattern('sns', '[^:]+'), 'TopicArn'),
  attributesOf,

  async find({ aws, env }, { name }) {
    const sns = aws.client(SNSClient);
    const arn = arnOf(env, 'sns', name);
    return (await topicAttributes(sns, arn)) && { ...madeOf(arn), tags: () => tagsOf(sns, arn) };
  },

  async identify({ aws }, { physicalId: arn }) {
    const sns = aws.client(SNSClient);
    return (await topicAttributes(sns, arn)) && { tags: () => tagsOf(sns, arn) };
  },

  create: ({ aws, now }, { name, properties, tags, checkpoint }) =>
    retrying(now, BUSY, checkpoint, async () => {
      const { FifoTopic, DataProtectionPolicy } = properties;
      const command = new CreateTopicCommand({
        Name: name,
        Attributes: unlessEmpty({ ...changesOf({}, properties), ...(FifoTopic && { FifoTopic: 'true' }) }),
        DataProtectionPolicy: DataProtectionPolicy && JSON.stringify(DataProtectionPolicy),
        Tags: tagListOrNone(tags),
      });
      return madeOf(present((await aws.client(SNSClient).send(command)).TopicArn, 'topic ARN'));
    }),

  complete: ({ aws, now }, { physicalId, properties, checkpoint }) =>
    retrying(now, [NEW_ROLE, 'NotFoundException'], checkpoint, async () => {
      await configure(aws.client(SNSClient), physicalId, {}, properties);
    }),

  update({ aws, now }, request) {
    const sns = aws.client(SNSClient);
    const { physicalId: ResourceArn, previous, properties } = request;
    const DataProtectionPolicy = properties.DataProtectionPolicy ? JSON.stringify(properties.DataProtectionPolicy) : '';
    return runSubsteps(now, { transient: [NEW_ROLE, ...BUSY] }, request.checkpoint, [
      () => setAttributes(sns, ResourceArn, changesOf(previous, properties)),
      changed(request, 'DataProtectionPolicy') &&
        (() => sns.send(new PutDataProtectionPolicyCommand({ ResourceArn, DataProtectionPolicy }))),
      () => configure(sns, ResourceArn, previous, properties),
      ...tagSubsteps(request, {
        add: (tags) => sns.send(new TagResourceCommand({ ResourceArn, Tags: toTagList(tags) })),
        remove: (TagKeys) => sns.send(new UntagResourceCommand({ ResourceArn, TagKeys })),
      }),
    ]);
  },

  delete: ({ aws, now }, { physicalId: TopicArn, checkpoint }) =>
    retrying(now, BUSY, checkpoint, async () => {
      await ignoring(NOT_FOUND, aws.client(SNSClient).send(new DeleteTopicCommand({ TopicArn }))).catch(explainArchive);
    }),

  async read({ aws }, { physicalId: arn, properties: declared }) {
    const sns = aws.client(SNSClient);
    const live = await topicAttributes(sns, arn);
    if (!live) return undefined;
    const properties = propertiesFrom(schema.shape, { ...live, TopicName: nameOf(arn) });
    const logging = unlessEmpty(loggingFrom(live));
    if (logging) properties.DeliveryStatusLogging = logging;
    // SNS refuses this question for FIFO topics, and for accounts that never used the feature.
    if (declared.DataProtectionPolicy) {
      const { DataProtectionPolicy } = await sns.send(new GetDataProtectionPolicyCommand({ ResourceArn: arn }));
      if (DataProtectionPolicy) properties.DataProtectionPolicy = document.parse(DataProtectionPolicy);
    }
    // Subscriptions that the topic does not list belong to other resources.
    if (declared.Subscription) {
      const all = await subscriptionsOf(sns, arn);
      properties.Subscription = declared.Subscription.filter((each) => all.some((other) => sameEndpoint(each, other)));
    }
    return { properties: { ...properties, Tags: toTagList(await tagsOf(sns, arn)) }, attributes: attributesOf(arn) };
  },
};

export async function topicAttributes(sns: SNSClient, TopicArn: string): Promise<Attributes | undefined> {
  return (await ignoring(NOT_FOUND, sns.send(new GetTopicAttributesCommand({ TopicArn }))))?.Attributes;
}

export async function setAttributes(sns: SNSClient, TopicArn: string, attributes: Attributes): Promise<void> {
  for (const [AttributeName, AttributeValue] of Object.entries(attributes)) {
    await sns.send(new SetTopicAttributesCommand({ TopicArn, AttributeName, AttributeValue }));
  }
}

/** A standard topic refuses ContentBasedDeduplication even when it is false, which the CDK may write. */
function changesOf(previous: Properties, desired: Properties): Attributes {
  const implied = { ContentBasedDeduplication: false };
  return changedAttributes(RESETS, { ...implied, ...previous }, { ...implied, ...desired });
}

/** The settings that are made after CreateTopic. */
async function configure(sns: SNSClient, TopicArn: string, previous: Properties, desired: Properties): Promise<void> {
  await setAttributes(sns, TopicArn, {
    ...changedAttributes(LATER_RESETS, previous, desired),
    ...loggingChanges(previous.DeliveryStatusLogging, desired.DeliveryStatusLogging),
  });
  const [before = [], after = []] = [previous.Subscription, desired.Subscription];
  for (const gone of before.filter((each) => !after.some((other) => sameValue(each, other)))) {
    await unsubscribe(sns, await confirmedArn(sns, { TopicArn, ...gone }));
  }
  for (const added of after.filter((each) => !before.some((other) => sameValue(each, other)))) {
    await sns.send(new SubscribeCommand({ TopicArn, ...added }));
  }
}

function nameOf(arn: string): string {
  return arn.slice(arn.lastIndexOf(':') + 1);
}

function attributesOf(arn: string): JsonObject {
  return { TopicArn: arn, TopicName: nameOf(arn) };
}

function madeOf(arn: string): Made {
  return { physicalId: arn, attributes: attributesOf(arn) };
}

async function tagsOf(sns: SNSClient, ResourceArn: string): Promise<Tags> {
  return fromTagList((await sns.send(new ListTagsForResourceCommand({ ResourceArn }))).Tags);
}
