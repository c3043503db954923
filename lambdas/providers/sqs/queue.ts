import {
  CreateQueueCommand,
  DeleteQueueCommand,
  GetQueueAttributesCommand,
  GetQueueUrlCommand,
  ListQueueTagsCommand,
  SetQueueAttributesCommand,
  SQSClient,
  TagQueueCommand,
  UntagQueueCommand,
} from '@aws-sdk/client-sqs';
import * as z from 'zod';
import type { Environment } from '../../contract/environment';
import type { JsonObject } from '../../contract/json';
import { done, type Identity, type Made, type Provider, type Tags, type UpdateRequest } from '../provider';
import { ignoring, present } from '../shared/errors';
import { arnOf, idLike, orNameIn } from '../shared/ids';
import { changed, unlessEmpty } from '../shared/properties';
import { document, flag, number, partial, tagList, text } from '../shared/schema';
import { retrying } from '../shared/steps';
import { type Attributes, changedAttributes, declaredAttributes, propertiesFrom } from '../shared/string-attributes';
import { syncTags, toTagList } from '../shared/tags';

const schema = partial({
  QueueName: text,
  FifoQueue: flag,
  ContentBasedDeduplication: flag,
  DeduplicationScope: text,
  DelaySeconds: number,
  FifoThroughputLimit: text,
  KmsDataKeyReusePeriodSeconds: number,
  KmsMasterKeyId: text,
  MaximumMessageSize: number,
  MessageRetentionPeriod: number,
  ReceiveMessageWaitTimeSeconds: number,
  RedriveAllowPolicy: document,
  RedrivePolicy: document,
  SqsManagedSseEnabled: flag,
  VisibilityTimeout: number,
  Tags: tagList,
});
type Properties = z.infer<typeof schema>;

const RESETS = {
  ContentBasedDeduplication: 'false',
  DeduplicationScope: 'queue',
  DelaySeconds: '0',
  FifoThroughputLimit: 'perQueue',
  KmsDataKeyReusePeriodSeconds: '300',
  KmsMasterKeyId: '',
  MaximumMessageSize: '1048576',
  MessageRetentionPeriod: '345600',
  ReceiveMessageWaitTimeSeconds: '0',
  RedriveAllowPolicy: '',
  RedrivePolicy: '',
  SqsManagedSseEnabled: 'true',
  VisibilityTimeout: '30',
};

export const NO_QUEUE = ['QueueDoesNotExist', 'AWS.SimpleQueueService.NonExistentQueue'];

const TRANSIENT = [
  'QueueDeletedRecently',
  ...['InvalidParameterValue', 'InvalidParameterValueException', 'InvalidAttributeValue'].map((name) => ({
    name,
    message: /dead.letter target does not exist/i,
  })),
];

export const queue: Provider<Properties> = {
  type: 'AWS::SQS::Queue',
  schema,
  recovery: 'name',
  naming: {
    property: 'QueueName',
    maxLength: 75,
    decorate: (name, { FifoQueue }) => (FifoQueue ? `${name}.fifo` : name),
  },
  tagProperty: 'Tags',
  isId: orNameIn('QueueName', idLike(/^https?:\/\/[^/]+\/.+\/[^/]+$/, 'QueueUrl')),
  attributesOf,

  async find({ aws, env }, { name }) {
    const sqs = aws.client(SQSClient);
    const url = (await ignoring(NO_QUEUE, sqs.send(new GetQueueUrlCommand({ QueueName: name }))))?.QueueUrl;
    if (url === undefined) return undefined;
    return { ...madeOf(url, env), tags: () => tagsOf(sqs, url), ...(await identityOf(sqs, url)) };
  },

  identify: ({ aws }, { physicalId }) => identityOf(aws.client(SQSClient), physicalId),

  create: ({ aws, env, now }, { name, properties, tags, checkpoint }) =>
    retrying(now, TRANSIENT, checkpoint, async () => {
      // SQS refuses `FifoQueue: false`.
      const attributes = {
        ...declaredAttributes(RESETS, properties),
        ...(properties.FifoQueue && { FifoQueue: 'true' }),
      };
      const input = { QueueName: name, Attributes: unlessEmpty(attributes), tags: unlessEmpty(tags) };
      const { QueueUrl } = await aws.client(SQSClient).send(new CreateQueueCommand(input));
      return madeOf(present(QueueUrl, 'queue URL'), env);
    }),

  update: ({ aws, now }, request) =>
    retrying(now, TRANSIENT, request.checkpoint, async () => {
      const sqs = aws.client(SQSClient);
      const QueueUrl = request.physicalId;
      const attributes = unlessEmpty(changesOf(request));
      if (attributes) await sqs.send(new SetQueueAttributesCommand({ QueueUrl, Attributes: attributes }));
      await syncTags(request, {
        add: (tags) => sqs.send(new TagQueueCommand({ QueueUrl, Tags: tags })),
        remove: (TagKeys) => sqs.send(new UntagQueueCommand({ QueueUrl, TagKeys })),
      });
    }),

  async delete({ aws }, { physicalId }) {
    await ignoring(NO_QUEUE, aws.client(SQSClient).send(new DeleteQueueCommand({ QueueUrl: physicalId })));
    return done();
  },

  async read({ aws, env }, { physicalId: QueueUrl, tags, justMade }) {
    const sqs = aws.client(SQSClient);
    const live = await ignoring(
      NO_QUEUE,
      sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] })),
    );
    if (!live) return undefined;
    return {
      properties: {
        ...propertiesFrom(schema.shape, live.Attributes),
        QueueName: nameOf(QueueUrl),
        Tags: toTagList(justMade ? tags : await tagsOf(sqs, QueueUrl)),
      },
      attributes: attributesOf(QueueUrl, env),
      birthmark: live.Attributes?.CreatedTimestamp,
    };
  },
};

/** The two kinds of encryption exclude each other, and SQS's own is the default only for a queue with no key. */
function changesOf(request: UpdateRequest<Properties>): Attributes {
  const { KmsMasterKeyId, SqsManagedSseEnabled = !KmsMasterKeyId } = request.properties;
  const changes = changedAttributes(RESETS, request.previous, request.properties);
  if (changed(request, 'KmsMasterKeyId', 'SqsManagedSseEnabled')) {
    changes.SqsManagedSseEnabled = String(SqsManagedSseEnabled);
    if (KmsMasterKeyId) changes.KmsMasterKeyId = KmsMasterKeyId;
  }
  return changes;
}

function nameOf(url: string): string {
  return url.slice(url.lastIndexOf('/') + 1);
}

function attributesOf(url: string, env: Environment): JsonObject {
  return { Arn: arnOf(env, 'sqs', nameOf(url)), QueueUrl: url, QueueName: nameOf(url) };
}

function madeOf(url: string, env: Environment): Made {
  return { physicalId: url, attributes: attributesOf(url, env) };
}

/** A creation time in seconds is enough, because SQS blocks a deleted queue's name for a minute. */
async function identityOf(sqs: SQSClient, QueueUrl: string): Promise<Identity | undefined> {
  const command = new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['CreatedTimestamp'] });
  const live = await ignoring(NO_QUEUE, sqs.send(command));
  return live && { birthmark: live.Attributes?.CreatedTimestamp, tags: () => tagsOf(sqs, QueueUrl) };
}

async function tagsOf(sqs: SQSClient, QueueUrl: string): Promise<Tags> {
  return (await sqs.send(new ListQueueTagsCommand({ QueueUrl }))).Tags ?? {};
}
