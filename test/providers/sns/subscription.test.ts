import {
  GetSubscriptionAttributesCommand,
  ListSubscriptionsByTopicCommand,
  ListSubscriptionsCommand,
  SetSubscriptionAttributesCommand,
  SNSClient,
  SubscribeCommand,
  UnsubscribeCommand,
} from '@aws-sdk/client-sns';
import { mockClient } from 'aws-sdk-client-mock';
import { subscription } from '../../../lambdas/providers/sns/subscription';
import { inputsOf, refusal } from '../../support/mocked-calls';
import { contextFor, Driven } from '../../support/provider';

const TopicArn = 'arn:aws:sns:us-east-1:000000000000:news';
const SubscriptionArn = `${TopicArn}:1`;
const route = { TopicArn, Protocol: 'https', Endpoint: 'https://user:pass@example.com/hook' };
const listed = { ...route, Endpoint: 'https://user:****@example.com/hook', SubscriptionArn };

const sns = mockClient(SNSClient);
beforeEach(() => void sns.reset().resolves({ SubscriptionArn }));

const written = () =>
  inputsOf(sns, SetSubscriptionAttributesCommand).map((input) => [input.AttributeName, input.AttributeValue]);
const occupied = () => subscription.occupied!(contextFor(), route);

test('an unconfirmed subscription has an ARN, and does not hold up a destroy', async () => {
  sns
    .on(UnsubscribeCommand)
    .rejects(refusal('InvalidParameterException', 'Cannot unsubscribe a subscription that is pending confirmation'));
  const thing = await new Driven(subscription, route).create();
  await thing.delete();
  expect(inputsOf(sns, SubscribeCommand)).toEqual([{ ...route, ReturnSubscriptionArn: true }]);
  expect(inputsOf(sns, UnsubscribeCommand)).toEqual([{ SubscriptionArn }]);
});

test('a record with no ARN is deleted by looking it up', async () => {
  sns.on(ListSubscriptionsByTopicCommand).resolves({ Subscriptions: [listed] });
  const thing = new Driven(subscription, route);
  thing.made.physicalId = 'PendingConfirmation';
  await thing.delete();
  expect(inputsOf(sns, UnsubscribeCommand)).toEqual([{ SubscriptionArn }]);
});

test.each([
  ['a confirmed subscription, whose password SNS hides', {}, 1],
  ['an unconfirmed one', { SubscriptionArn: 'PendingConfirmation' }, 0],
  ['another endpoint', { Endpoint: 'https://example.com/other' }, 0],
])('with %s on a later page, the slots taken are counted', async (_, difference, taken) => {
  sns
    .on(ListSubscriptionsByTopicCommand)
    .resolvesOnce({ NextToken: 'more' })
    .resolves({ Subscriptions: [{ ...listed, ...difference }] });
  expect(await occupied()).toHaveLength(taken);
});

test('a topic that may not be listed is checked through our own subscriptions', async () => {
  sns.on(ListSubscriptionsByTopicCommand).rejects(refusal('AuthorizationErrorException'));
  sns
    .on(ListSubscriptionsCommand)
    .resolvesOnce({ Subscriptions: [{ ...listed, TopicArn: 'other' }] })
    .resolves({ Subscriptions: [listed] });
  expect([await occupied(), await occupied()]).toEqual([[], subscription.slots!(route)]);
});

test("a successor with other attributes takes over its predecessor's subscription", async () => {
  sns
    .on(SubscribeCommand)
    .rejectsOnce(refusal('InvalidParameterException', 'Subscription already exists with different attributes'))
    .resolves({ SubscriptionArn });
  sns
    .on(GetSubscriptionAttributesCommand)
    .rejectsOnce(refusal('NotFoundException'))
    .resolves({ Attributes: { RawMessageDelivery: 'false' } });
  const { made } = await new Driven(subscription, { ...route, RawMessageDelivery: true }).create();
  expect([made.physicalId, written()]).toEqual([SubscriptionArn, [['RawMessageDelivery', 'true']]]);
});

const flat = { FilterPolicy: '{"a":["x"]}' };
const nested = { FilterPolicy: '{"a":{"b":["x"]}}', FilterPolicyScope: 'MessageBody' };

test.each([
  [
    flat,
    nested,
    [
      ['FilterPolicyScope', 'MessageBody'],
      ['FilterPolicy', nested.FilterPolicy],
    ],
  ],
  [
    nested,
    flat,
    [
      ['FilterPolicy', flat.FilterPolicy],
      ['FilterPolicyScope', 'MessageAttributes'],
    ],
  ],
  [{ RedrivePolicy: '{"deadLetterTargetArn":"x"}' }, {}, [['RedrivePolicy', undefined]]],
])('going from %j to %j writes only what SNS accepts, in an order it accepts', async (before: any, after, writes) => {
  sns.on(GetSubscriptionAttributesCommand).resolves({ Attributes: before });
  await (await new Driven(subscription, { ...route, ...before }).create()).update({ ...route, ...after });
  expect(written()).toEqual(writes);
});

test("Region can change only to the topic's own", async () => {
  const thing = await new Driven(subscription, route).create();
  await thing.update({ ...route, Region: 'us-east-1' });
  await expect(thing.update({ ...route, Region: 'eu-west-1' })).rejects.toMatchObject({
    code: 'ResourceUpdateNotSupportedError',
  });
});
