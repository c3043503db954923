import { GetQueueAttributesCommand, SetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import * as z from 'zod';
import type { Context } from '../provider';
import { attachedPolicy } from '../shared/attached-policy';
import { ignoring } from '../shared/errors';
import { document, textList } from '../shared/schema';
import { NO_QUEUE } from './queue';

export const queuePolicy = attachedPolicy({
  type: 'AWS::SQS::QueuePolicy',
  schema: z.strictObject({ Queues: textList.min(1), PolicyDocument: document }),
  targets: 'Queues',
  slotKind: 'queue-policy',
  // A new queue, or a new role that the policy names, is unknown to SQS at first.
  transient: [...NO_QUEUE, { name: 'InvalidAttributeValue', message: /Policy/ }],
  put,
  clear: (context, url) => ignoring(NO_QUEUE, put(context, url, '')),

  async get({ aws }, QueueUrl) {
    const command = new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['Policy'] });
    const policy = (await ignoring(NO_QUEUE, aws.client(SQSClient).send(command)))?.Attributes?.Policy;
    return policy ? document.parse(policy) : undefined;
  },
});

function put({ aws }: Context, QueueUrl: string, Policy: string): Promise<unknown> {
  return aws.client(SQSClient).send(new SetQueueAttributesCommand({ QueueUrl, Attributes: { Policy } }));
}
