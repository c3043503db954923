import { EventBridge } from '@aws-sdk/client-eventbridge';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { SNS } from '@aws-sdk/client-sns';
import { SSM } from '@aws-sdk/client-ssm';
import { rule } from '../../lambdas/providers/events/rule';
import { secret } from '../../lambdas/providers/secretsmanager/secret';
import { subscription } from '../../lambdas/providers/sns/subscription';
import { topic } from '../../lambdas/providers/sns/topic';
import { topicPolicy } from '../../lambdas/providers/sns/topic-policy';
import { queue } from '../../lambdas/providers/sqs/queue';
import { queuePolicy } from '../../lambdas/providers/sqs/queue-policy';
import { parameter } from '../../lambdas/providers/ssm/parameter';
import { useEmulator } from '../support/emulator';
import { contextFor, type Driven } from '../support/provider';
import {
  arn,
  endpointsOf,
  idOf,
  make,
  NAMED,
  queueAttributes,
  ROLE,
  sns,
  SUBSCRIPTION_SETTINGS,
  targetsOf,
  topicAttributes,
  valueOf,
  without,
} from './messaging-and-settings';

useEmulator();

describe.each(Object.entries(NAMED))('a %s', (_, { provider, required, optional, attributes, live }) => {
  const rows = Object.entries<any[]>(optional);
  const column = (index: number) => Object.fromEntries(rows.map(([name, values]) => [name, values[index]]));

  test('takes each property, changes it in place, and resets it once it is removed', async () => {
    const thing = await make(provider, { ...required, ...column(0) });
    expect(thing.made.attributes).toEqual(attributes(thing.name, thing.made.physicalId));
    expect(await thing.read()).toMatchObject({ properties: thing.properties, attributes: thing.made.attributes });

    await thing.update({ ...required, ...column(1) });
    expect(await live(thing.made.physicalId)).toMatchObject(column(2));
    expect((await thing.read())!.properties).toMatchObject(thing.properties);

    for (const [name, [, , , reset]] of rows.filter(([, values]) => values.length === 4)) {
      await thing.update(without(thing.properties, name));
      expect([name, (await live(thing.made.physicalId))[name] || undefined]).toEqual([name, reset]);
    }
  });
});

describe('a parameter', () => {
  const get = async (Name: string) => (await new SSM().getParameter({ Name })).Parameter;

  test('takes a new value in place, and gets no new version for a tag', async () => {
    const thing = await make(parameter, { Name: '/app/list', Type: 'StringList', Value: 'a,b' });
    await thing.update({ ...thing.properties, Value: 7 });
    await thing.update({ ...thing.properties, Tags: { team: 'a' } });
    expect(await get('/app/list')).toMatchObject({ Value: '7', Version: 2, ARN: thing.made.attributes.Arn });
    expect(thing.made).toMatchObject({ physicalId: '/app/list', attributes: { Value: '7' } });
  });

  test("never overwrites someone else's", async () => {
    await new SSM().putParameter({ Name: 'theirs', Type: 'String', Value: 'theirs' });
    await expect(make(parameter, { Name: 'theirs', Type: 'String', Value: 'ours' })).rejects.toThrow(/already exists/);
    expect(await get('theirs')).toMatchObject({ Value: 'theirs' });
  });

  test.each([[{ Tier: 'Standard' }], [{}]])('cannot go from the Advanced tier to %j', async (tier) => {
    const thing = await make(parameter, { Type: 'String', Value: 'old', Tier: 'Advanced' });
    await expect(thing.update({ Type: 'String', Value: 'new', ...tier })).rejects.toMatchObject({
      code: 'ResourceUpdateNotSupportedError',
    });
    expect(await get(thing.name)).toMatchObject({ Value: 'old' });
  });

  test('is reverted from an upgrade to Advanced that never happened', async () => {
    const thing = await make(parameter, { Type: 'String', Value: 'old' });
    thing.properties = { Type: 'String', Value: 'new', Tier: 'Advanced' };
    await thing.update({ Type: 'String', Value: 'old' });
    expect((await thing.read())!.properties).toMatchObject({ Value: 'old', Tier: 'Standard' });
  });
});

test('a queue gains and loses a dead-letter queue', async () => {
  const RedrivePolicy = { deadLetterTargetArn: (await make(queue)).made.attributes.Arn!, maxReceiveCount: 3 };
  const thing = await make(queue, { RedrivePolicy });
  expect(JSON.parse((await queueAttributes(thing.made.physicalId)).RedrivePolicy)).toEqual(RedrivePolicy);
  await thing.update({});
  expect(await queueAttributes(thing.made.physicalId)).not.toHaveProperty('RedrivePolicy');
});

describe.each([
  ['queue', queuePolicy as any, queue, 'Queues', queueAttributes, undefined],
  ['topic', topicPolicy as any, topic, 'Topics', topicAttributes, '__default_policy_ID'],
])('a %s policy', (kind, provider, holder, list, attributesOf, unset) => {
  const policy = (Id: string) => ({
    Version: '2012-10-17',
    Id,
    Statement: [{ Effect: 'Allow', Principal: { AWS: '000000000000' }, Action: '*', Resource: '*' }],
  });
  const on = (holders: string[], Id: string) => ({ [list]: holders, PolicyDocument: policy(Id) });
  const idsOn = (...holders: string[]) =>
    Promise.all(holders.map(async (each) => JSON.parse((await attributesOf(each)).Policy ?? '{}').Id));
  const occupied = (...holders: string[]) => provider.occupied(contextFor(), on(holders, ''));
  const three = () => Promise.all([idOf(holder), idOf(holder), idOf(holder)]);

  test('follows its list under one id, and leaves every slot free', async () => {
    const [a, b, c] = await three();
    expect(await occupied(a, b, c)).toEqual([]);
    const thing = await make(provider, on([a, b], 'one'));
    expect(await occupied(a, b, c)).toEqual([`${kind}-policy:${a}`, `${kind}-policy:${b}`]);
    expect(await occupied(a, b, c)).toEqual(provider.slots(thing.properties));

    await thing.update(on([b, c], 'two'));
    expect(await idsOn(a, b, c)).toEqual([unset, 'two', 'two']);
    expect(thing.made.physicalId).toBe(a);
    expect((await thing.read())!.properties).toEqual(thing.properties);

    await thing.delete();
    await thing.delete();
    expect(await idsOn(b, c)).toEqual([unset, unset]);
    expect([await occupied(a, b, c), await thing.read()]).toEqual([[], undefined]);
  });

  test('leaves alone the slots that its successor holds', async () => {
    const [a, b, c] = await three();
    const old = await make(provider, on([a, b, c], 'old'));
    const kept = provider.slots((await make(provider, on([a, b], 'new'))).properties);
    await old.update(on([b, c], 'old'), kept);
    await make(provider, on([b], 'new'));
    await old.delete(kept);
    expect(await idsOn(a, b, c)).toEqual(['new', 'new', unset]);
  });

  test('rewrites a slot that was overwritten, which a read shows first', async () => {
    const [a, b] = await three();
    const thing = await make(provider, on([a, b], 'ours'));
    await make(provider, on([b], 'other'));
    expect((await thing.read())!.properties.PolicyDocument).toEqual(policy('other'));
    await thing.update(thing.properties);
    expect(await idsOn(a, b)).toEqual(['ours', 'ours']);
  });

  test(`is gone once its ${kind} is`, async () => {
    const owner = await make(holder);
    const thing = await make(provider, on([owner.made.physicalId], 'one'));
    await owner.delete();
    await thing.delete();
    expect(await thing.read()).toBeUndefined();
  });
});

describe('a topic', () => {
  const inline = (name: string) => ({ Protocol: 'sqs', Endpoint: arn('sqs', name) });

  test("changes its own subscriptions and nobody else's", async () => {
    const thing = await make(topic, { Subscription: [inline('goes'), inline('stays')] });
    await sns().subscribe({ TopicArn: thing.made.physicalId, ...inline('theirs') });
    await thing.update({ Subscription: [inline('stays'), inline('comes')] });
    expect(await endpointsOf(thing.made.physicalId)).toEqual(
      ['stays', 'theirs', 'comes'].map((name) => arn('sqs', name)),
    );
    expect((await thing.read())!.properties).toMatchObject(thing.properties);
  });

  test('starts and stops logging deliveries', async () => {
    const DeliveryStatusLogging = [
      { Protocol: 'http/s', SuccessFeedbackRoleArn: ROLE, SuccessFeedbackSampleRate: '50' },
    ];
    const thing = await make(topic, { DeliveryStatusLogging });
    expect(await topicAttributes(thing.made.physicalId)).toMatchObject({ HTTPSuccessFeedbackRoleArn: ROLE });
    expect((await thing.read())!.properties).toMatchObject({ DeliveryStatusLogging });

    await thing.update({});
    expect((await topicAttributes(thing.made.physicalId)).HTTPSuccessFeedbackRoleArn).toBeFalsy();
    expect((await thing.read())!.properties).not.toHaveProperty('DeliveryStatusLogging');
  });
});

describe('a subscription', () => {
  const route = async () => ({ TopicArn: await idOf(topic), Protocol: 'sqs', Endpoint: arn('sqs', 'inbox') });
  const live = async ({ made }: Driven) =>
    (await sns().getSubscriptionAttributes({ SubscriptionArn: made.physicalId })).Attributes!;

  test('is made once however often it is sent, resets its settings, and can be deleted twice', async () => {
    const plain = await route();
    expect(await subscription.occupied!(contextFor(), plain)).toEqual([]);
    const thing = await make(subscription, { ...plain, ...SUBSCRIPTION_SETTINGS });
    expect(await idOf(subscription, thing.properties)).toBe(thing.made.physicalId);
    expect(await subscription.occupied!(contextFor(), plain)).toEqual(subscription.slots!(plain));
    expect(await thing.read()).toEqual({ properties: thing.properties, attributes: { Arn: thing.made.physicalId } });

    await thing.update(plain);
    const { RedrivePolicy, DeliveryPolicy, ...rest } = await live(thing);
    expect(RedrivePolicy || DeliveryPolicy).toBeFalsy();
    expect(rest).toMatchObject({
      FilterPolicy: '{}',
      FilterPolicyScope: 'MessageAttributes',
      RawMessageDelivery: 'false',
    });

    await thing.delete();
    await thing.delete();
    expect([await endpointsOf(plain.TopicArn), await thing.read()]).toEqual([[], undefined]);
  });

  test("under a new logical id, sheds its predecessor's filter and outlives it", async () => {
    const plain = await route();
    const old = await make(subscription, { ...plain, ...SUBSCRIPTION_SETTINGS });
    const successor = await make(subscription, plain);
    await old.delete(subscription.slots!(plain));
    expect(await live(successor)).toMatchObject({ FilterPolicy: '{}', RawMessageDelivery: 'false' });
  });

  test("is made and deleted in its topic's region", async () => {
    const far = new SNS({ region: 'eu-west-1' });
    const { TopicArn } = await far.createTopic({ Name: 'far' });
    const thing = await make(subscription, { ...(await route()), TopicArn, Region: 'eu-west-1' });
    expect((await far.listSubscriptionsByTopic({ TopicArn })).Subscriptions).toHaveLength(1);
    await thing.delete();
    expect((await far.listSubscriptionsByTopic({ TopicArn })).Subscriptions).toEqual([]);
  });
});

describe('a secret', () => {
  const GenerateSecretString = {
    SecretStringTemplate: '{"user":"admin"}',
    GenerateStringKey: 'password',
    PasswordLength: '20',
  };

  test('with no name is known by its ARN, and keeps its password until the recipe changes', async () => {
    const thing = await make(secret, { GenerateSecretString });
    const id = thing.made.physicalId;
    const first = await valueOf(id);
    expect(thing.made).toEqual({ physicalId: expect.stringMatching(/^arn:/), attributes: { Id: id }, birthmark: id });
    expect(JSON.parse(first)).toEqual({ user: 'admin', password: expect.stringMatching(/^.{20}$/) });
    expect(Object.keys((await thing.read())!.properties)).toEqual(['Name', 'Tags']);

    await thing.update({ GenerateSecretString, Description: 'unrelated', Tags: [{ Key: 'a', Value: 'b' }] });
    expect(await valueOf(id)).toBe(first);

    await thing.update({ GenerateSecretString: { PasswordLength: 12, ExcludePunctuation: true } });
    expect(await valueOf(id)).toMatch(/^[A-Za-z0-9]{12}$/);
  });

  test('takes a new string, and keeps it when the template stops giving one', async () => {
    const thing = await make(secret, { SecretString: 'one' });
    await thing.update({ SecretString: 'two' });
    await thing.update({});
    expect(await valueOf(thing.made.physicalId)).toBe('two');
  });

  test('is replicated, and takes its replica with it', async () => {
    const thing = await make(secret, { SecretString: 'one', ReplicaRegions: [{ Region: 'eu-west-1' }] });
    const replica = () => new SecretsManager({ region: 'eu-west-1' }).getSecretValue({ SecretId: thing.name });
    expect(await replica()).toMatchObject({ SecretString: 'one' });
    expect((await thing.read())!.properties.ReplicaRegions).toEqual([{ Region: 'eu-west-1' }]);
    await thing.delete();
    await expect(replica()).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
  });

  test('that someone scheduled for deletion reads as gone', async () => {
    const thing = await make(secret, { SecretString: 'one' });
    await new SecretsManager().deleteSecret({ SecretId: thing.name });
    expect(await thing.read()).toBeUndefined();
  });
});

describe('a rule', () => {
  const EventPattern = { source: ['shop'] };
  const to = (Id: string, more = {}) => ({ Id, Arn: arn('sqs', Id), ...more });

  test('on its own bus has the bus in its Ref, follows its targets, and is deleted with them', async () => {
    await new EventBridge().createEventBus({ Name: 'shop' });
    const base = { EventBusName: 'shop', EventPattern };
    const thing = await make(rule, { ...base, Targets: [to('goes'), to('changes', { Input: '"x"' })] });
    expect(thing.made).toMatchObject({
      physicalId: arn('events', `rule/shop/${thing.name}`),
      ref: `shop|${thing.name}`,
    });
    expect(await rule.find!(thing.context, thing.request({ EventPattern }))).toBeUndefined();

    await thing.update({ ...base, Targets: [to('comes'), to('changes')] });
    expect(await targetsOf(thing.name, 'shop')).toHaveLength(2);
    expect(await targetsOf(thing.name, 'shop')).toEqual(expect.arrayContaining([to('changes'), to('comes')]));
    expect((await thing.read())!.properties).toMatchObject(thing.properties);

    await thing.delete();
    expect((await new EventBridge().listRules({ EventBusName: 'shop' })).Rules).toEqual([]);
  });

  test("gives an ECS target's parameters the API's names, and reads them back in the template's", async () => {
    const EcsParameters = {
      TaskDefinitionArn: arn('ecs', 'task-definition/job:1'),
      CapacityProviderStrategy: [{ CapacityProvider: 'FARGATE', Base: 1, Weight: 2 }],
      NetworkConfiguration: { AwsVpcConfiguration: { Subnets: ['subnet-1'] } },
      PlacementConstraints: [{ Type: 'memberOf', Expression: 'x' }],
      PlacementStrategies: [{ Type: 'spread', Field: 'host' }],
      TagList: [{ Key: 'team', Value: 'a' }],
    };
    const thing = await make(rule, { EventPattern, Targets: [to('job', { EcsParameters })] });
    expect((await targetsOf(thing.name))![0]!.EcsParameters).toEqual({
      TaskDefinitionArn: EcsParameters.TaskDefinitionArn,
      CapacityProviderStrategy: [{ capacityProvider: 'FARGATE', base: 1, weight: 2 }],
      NetworkConfiguration: { awsvpcConfiguration: { Subnets: ['subnet-1'] } },
      PlacementConstraints: [{ type: 'memberOf', expression: 'x' }],
      PlacementStrategy: [{ type: 'spread', field: 'host' }],
      Tags: [{ Key: 'team', Value: 'a' }],
    });
    expect((await thing.read())!.properties.Targets).toEqual(thing.properties.Targets);
  });
});
