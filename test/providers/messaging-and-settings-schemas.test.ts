import { loadAwsServiceSpecSync } from '@aws-cdk/aws-service-spec';
import { rule } from '../../lambdas/providers/events/rule';
import { logGroup } from '../../lambdas/providers/logs/log-group';
import { secret } from '../../lambdas/providers/secretsmanager/secret';
import { subscription } from '../../lambdas/providers/sns/subscription';
import { topic } from '../../lambdas/providers/sns/topic';
import { topicPolicy } from '../../lambdas/providers/sns/topic-policy';
import { queue } from '../../lambdas/providers/sqs/queue';
import { queuePolicy } from '../../lambdas/providers/sqs/queue-policy';
import { parameter } from '../../lambdas/providers/ssm/parameter';
import { env } from '../support/provider';
import { fromApi, toApi } from '../../lambdas/providers/events/target';
import { without } from './messaging-and-settings';

const spec: any = loadAwsServiceSpecSync();
const resourceOf = (type: string) => spec.lookup('resource', 'cloudFormationType', 'equals', type)[0];
const sampleOf = (properties: any): any =>
  Object.fromEntries(Object.entries<any>(properties).map(([name, { type }]) => [name, sample(type)]));
const sample = (type: any): any => {
  if (type.type === 'ref') return sampleOf(spec.get('typeDefinition', type.reference.$ref).properties);
  if (type.type === 'array') return [sample(type.element)];
  if (type.type === 'map') return { key: sample(type.element) };
  if (type.type === 'union') return sample({ type: 'json' });
  return { string: 'x', integer: 1, boolean: true, json: { a: 1 }, tag: { Key: 'k', Value: 'v' } }[type.type as string];
};
const all = [parameter, queue, queuePolicy, topic, topicPolicy, subscription, logGroup, secret, rule];

test.each(all.map((provider) => [provider.type, provider] as const))(
  '%s takes every property and no other',
  (type, provider) => {
    const full = sampleOf(resourceOf(type).properties);
    const variants =
      provider === secret ? [without(full, 'SecretString'), without(full, 'GenerateSecretString')] : [full];
    for (const properties of variants) expect(provider.schema.parse(properties)).toEqual(properties);
    expect(provider.schema.safeParse({ ...variants[0], Unknown: 1 }).error!.issues).toMatchObject([
      { code: 'unrecognized_keys' },
    ]);
  },
);

test.each(all.map((provider) => [provider.type, provider] as const))('%s has every attribute', (type, provider) => {
  const known = Object.keys({ ...provider.attributesOf!('id', env), ...provider.echoes });
  expect(known).toEqual(expect.arrayContaining(Object.keys(resourceOf(type).attributes)));
});

test("every field of a rule's target survives the way to the API's names and back", () => {
  const [full] = sampleOf(resourceOf(rule.type).properties).Targets;
  expect(fromApi(toApi(full))).toEqual(full);
});
