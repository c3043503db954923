import {
  paginateListSubscriptions,
  paginateListSubscriptionsByTopic,
  SNSClient,
  type Subscription,
  UnsubscribeCommand,
} from '@aws-sdk/client-sns';
import { isNamed } from '../../contract/errors';
import type { Context } from '../provider';
import { ignoring } from '../shared/errors';
import { listAll } from '../shared/pages';

export const NOT_FOUND = ['NotFoundException'];
const UNCONFIRMED = { name: 'InvalidParameterException', message: /pending confirmation/i };

/** What SNS tells one subscription from another by. */
export interface SubscriptionKey {
  TopicArn: string;
  Protocol: string;
  Endpoint?: string;
}

/** SNS answers for a topic and its subscriptions only in the topic's region. */
export function snsFor({ aws }: Context, arn: string): SNSClient {
  return aws.client(SNSClient, regionOf(arn));
}

export function regionOf(arn: string): string | undefined {
  return arn.split(':')[3] || undefined;
}

/** In place of an ARN, SNS may give words such as `PendingConfirmation` or `Deleted`. */
export function isArn(id: string | undefined): id is string {
  return id?.startsWith('arn:') ?? false;
}

export async function subscriptionsOf(client: SNSClient, TopicArn: string): Promise<Subscription[]> {
  try {
    return (await ignoring(NOT_FOUND, gather(paginateListSubscriptionsByTopic({ client }, { TopicArn })))) ?? [];
  } catch (error) {
    // Another account's topic may let us subscribe and nothing more. Our own subscriptions can still be listed.
    if (!isNamed(error, 'AuthorizationErrorException')) throw error;
    return (await gather(paginateListSubscriptions({ client }, {}))).filter((each) => each.TopicArn === TopicArn);
  }
}

export function sameEndpoint(a: Omit<Subscription, 'TopicArn'>, b: Omit<Subscription, 'TopicArn'>): boolean {
  return a.Protocol === b.Protocol && withoutPassword(a.Endpoint) === withoutPassword(b.Endpoint);
}

/** The ARN of the confirmed subscription on this route. */
export async function confirmedArn(sns: SNSClient, key: SubscriptionKey): Promise<string | undefined> {
  const matches = (await subscriptionsOf(sns, key.TopicArn)).filter((each) => sameEndpoint(each, key));
  return matches.map(({ SubscriptionArn }) => SubscriptionArn).find(isArn);
}

/** Nobody can delete a subscription that was never confirmed. It gets no messages, and SNS drops it in two days. */
export async function unsubscribe(sns: SNSClient, SubscriptionArn: string | undefined): Promise<void> {
  if (SubscriptionArn === undefined) return;
  await ignoring([...NOT_FOUND, UNCONFIRMED], sns.send(new UnsubscribeCommand({ SubscriptionArn })));
}

/** SNS shows the password in an endpoint's URL as stars. */
function withoutPassword(endpoint = ''): string {
  return endpoint.replace(/^(https?:\/\/[^:/@]*):[^/@]*@/, '$1@');
}

function gather(pages: AsyncIterable<{ Subscriptions?: Subscription[] }>): Promise<Subscription[]> {
  return listAll(pages, (page) => page.Subscriptions);
}
