import * as z from 'zod';
import { type JsonObject, sameValue, valueAt } from '../../contract/json';
import type { Context } from '../provider';
import { attachedPolicy } from '../shared/attached-policy';
import { ignoring } from '../shared/errors';
import { document, textList } from '../shared/schema';
import { NOT_FOUND, snsFor } from './endpoints';
import { setAttributes, topicAttributes } from './topic';

const OWNER_ACTIONS = [
  'GetTopicAttributes',
  'SetTopicAttributes',
  'AddPermission',
  'RemovePermission',
  'DeleteTopic',
  'Subscribe',
  'ListSubscriptionsByTopic',
  'Publish',
];

export const topicPolicy = attachedPolicy({
  type: 'AWS::SNS::TopicPolicy',
  schema: z.strictObject({ Topics: textList.min(1), PolicyDocument: document }),
  targets: 'Topics',
  slotKind: 'topic-policy',
  // A new role that the policy names is unknown to SNS at first.
  transient: [{ name: 'InvalidParameterException', message: /PrincipalNotFound|Policy Error: null/ }],
  put,
  // A topic always has a policy.
  clear: (context, arn) => ignoring(NOT_FOUND, put(context, arn, JSON.stringify(defaultPolicy(arn)))),

  async get(context, arn) {
    const written = (await topicAttributes(snsFor(context, arn), arn))?.Policy;
    const policy = written ? document.parse(written) : undefined;
    return policy && !isDefault(policy, arn) ? policy : undefined;
  },
});

function put(context: Context, arn: string, Policy: string): Promise<void> {
  return setAttributes(snsFor(context, arn), arn, { Policy });
}

function defaultPolicy(arn: string): JsonObject {
  return {
    Version: '2008-10-17',
    Id: '__default_policy_ID',
    Statement: [
      {
        Sid: '__default_statement_ID',
        Effect: 'Allow',
        Principal: { AWS: '*' },
        Action: OWNER_ACTIONS.map((action) => `SNS:${action}`),
        Resource: arn,
        Condition: { StringEquals: { 'AWS:SourceOwner': arn.split(':')[4] ?? '' } },
      },
    ],
  };
}

/** Compares the statement, not its ids, which people keep when they edit it, nor its actions, which vary by topic. */
function isDefault(policy: JsonObject, arn: string): boolean {
  const standard = defaultPolicy(arn);
  const paths = ['Sid', 'Effect', 'Principal', 'Resource', 'Condition'].map((key) => ['Statement', 0, key]);
  return [...paths, ['Statement', 1]].every((path) => sameValue(valueAt(policy, path), valueAt(standard, path)));
}
