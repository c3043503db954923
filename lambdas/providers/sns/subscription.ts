import {
  GetSubscriptionAttributesCommand,
  SetSubscriptionAttributesCommand,
  SNSClient,
  SubscribeCommand,
} from '@aws-sdk/client-sns';
import * as z from 'zod';
import { type Context, done, type Existing, type Provider } from '../provider';
import { ignoring, updateNotSupported } from '../shared/errors';
import { arnPattern, idLike, PLAIN, withIdAttribute } from '../shared/ids';
import { unlessEmpty } from '../shared/properties';
import { document, flag, text } from '../shared/schema';
import { retrying } from '../shared/steps';
import { changedAttributes, declaredAttributes, propertiesFrom } from '../shared/string-attributes';
import { confirmedArn, isArn, NOT_FOUND, regionOf, sameEndpoint, snsFor, unsubscribe } from './endpoints';

const schema = z.strictObject({
  TopicArn: text,
  Protocol: text,
  Endpoint: text.optional(),
  Region: text.optional(),
  DeliveryPolicy: document.optional(),
  FilterPolicy: document.optional(),
  FilterPolicyScope: text.optional(),
  RawMessageDelivery: flag.optional(),
  RedrivePolicy: document.optional(),
  ReplayPolicy: document.optional(),
  SubscriptionRoleArn: text.optional(),
});
type Properties = z.infer<typeof schema>;

const RESETS = {
  DeliveryPolicy: '',
  FilterPolicy: '{}',
  FilterPolicyScope: 'MessageAttributes',
  RawMessageDelivery: 'false',
  RedrivePolicy: '',
  ReplayPolicy: '{}',
  SubscriptionRoleArn: '',
};
/** What SNS reports for attributes that nobody set. */
const IMPLIED = { FilterPolicyScope: 'MessageAttributes', RawMessageDelivery: false };

const NEW_ROLE = { name: 'InvalidParameterException', message: /SubscriptionRoleArn|assume/i };
const ALREADY_EXISTS = { name: 'InvalidParameterException', message: /already exists/i };
const NOT_VISIBLE_YET = 'NotFoundException';

export const subscription: Provider<Properties> = {
  type: 'AWS::SNS::Subscription',
  schema,
  recovery: 'repeat',
  // An id that is no ARN is not used: the subscription is then looked up by its endpoint.
  isId: idLike([PLAIN, arnPattern('sns', '[^:]+:.+')]),
  attributesOf: (Arn) => ({ Arn }),
  slots: (properties) => [slotOf(properties)],

  // An unconfirmed subscription counts as free. It cannot be deleted, so one left by a rollback would block for days.
  occupied: async (context, properties) =>
    (await confirmedArn(snsFor(context, properties.TopicArn), properties)) ? [slotOf(properties)] : [],

  create: ({ aws, now }, { properties, checkpoint }) =>
    retrying(now, [NEW_ROLE], checkpoint, async () => {
      const sns = aws.client(SNSClient, properties.Region ?? regionOf(properties.TopicArn));
      return withIdAttribute('Arn', await subscribe(sns, properties));
    }),

  // Subscribe may have handed back the subscription of a resource that this one succeeds, with its attributes.
  complete: (context, request) =>
    retrying(context.now, [NEW_ROLE, NOT_VISIBLE_YET], request.checkpoint, () =>
      syncAttributes(context, request, request.properties),
    ),

  async update(context, request) {
    const { Region, TopicArn } = request.properties;
    if (Region !== undefined && Region !== regionOf(TopicArn)) {
      throw updateNotSupported("A subscription's Region", "Set it to the topic's region, or remove it.");
    }
    return retrying(context.now, [NEW_ROLE], request.checkpoint, () =>
      syncAttributes(context, request, request.previous),
    );
  },

  async delete(context, request) {
    const sns = snsFor(context, request.properties.TopicArn);
    if (!request.keep.has(slotOf(request.properties))) await unsubscribe(sns, await arnFor(sns, request));
    return done();
  },

  async read(context, request) {
    const { TopicArn, Endpoint, Region } = request.properties;
    const sns = snsFor(context, TopicArn);
    const Arn = await arnFor(sns, request);
    if (Arn === undefined) return undefined;
    const live = await ignoring(NOT_FOUND, sns.send(new GetSubscriptionAttributesCommand({ SubscriptionArn: Arn })));
    if (!live) return undefined;
    const properties = propertiesFrom(schema.shape, live.Attributes);
    if (Endpoint && sameEndpoint(live.Attributes ?? {}, request.properties)) properties.Endpoint = Endpoint;
    if (Region) properties.Region = regionOf(Arn) ?? Region;
    return { properties, attributes: { Arn } };
  },
};

function slotOf({ TopicArn, Protocol, Endpoint = '' }: Properties): string {
  return `subscription:${TopicArn}|${Protocol}|${Endpoint}`;
}

async function subscribe(sns: SNSClient, properties: Properties): Promise<string | undefined> {
  const { TopicArn, Protocol, Endpoint } = properties;
  const Attributes = unlessEmpty(declaredAttributes(RESETS, properties));
  const input = { TopicArn, Protocol, Endpoint, ReturnSubscriptionArn: true };
  const answer = await ignoring([ALREADY_EXISTS], sns.send(new SubscribeCommand({ ...input, Attributes })));
  if (answer) return isArn(answer.SubscriptionArn) ? answer.SubscriptionArn : confirmedArn(sns, properties);
  // The existing one is known to be this stack's. Asked with no attributes, SNS returns it.
  return (await sns.send(new SubscribeCommand(input))).SubscriptionArn;
}

/** A record that was written before the subscription was confirmed may hold no ARN. */
async function arnFor(sns: SNSClient, { physicalId, properties }: Existing<Properties>): Promise<string | undefined> {
  return isArn(physicalId) ? physicalId : confirmedArn(sns, properties);
}

/** Writes what differs from SNS's answer, and also what differs from `previous`, since that answer may be stale. */
async function syncAttributes(
  context: Context,
  request: Existing<Properties>,
  previous: Properties,
): Promise<undefined> {
  const sns = snsFor(context, request.properties.TopicArn);
  const SubscriptionArn = (await arnFor(sns, request)) ?? request.physicalId;
  const { Attributes } = await sns.send(new GetSubscriptionAttributesCommand({ SubscriptionArn }));
  const desired = { ...IMPLIED, ...request.properties };
  const changes = {
    ...changedAttributes(RESETS, { ...IMPLIED, ...propertiesFrom(schema.shape, Attributes) }, desired),
    ...changedAttributes(RESETS, { ...IMPLIED, ...previous }, desired),
  };
  // A nested filter is valid only for the body, so that scope is set before the filter and left after it.
  const order = Object.keys(RESETS);
  if (desired.FilterPolicyScope === 'MessageBody') order.reverse();
  for (const AttributeName of order.filter((name) => name in changes)) {
    // SNS refuses an empty RedrivePolicy, and removes it when given no value at all.
    const AttributeValue =
      AttributeName === 'RedrivePolicy' ? changes[AttributeName] || undefined : changes[AttributeName];
    await sns.send(new SetSubscriptionAttributesCommand({ SubscriptionArn, AttributeName, AttributeValue }));
  }
}
