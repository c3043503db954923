import { sameValue } from '../../../lambdas/contract/json';
import { replacingPaths } from '../../../lambdas/plan/compare';
import { refusal } from '../../support/mocked-calls';
import { now } from '../../support/provider';
import { type Sample, samples, withValue } from './samples';
import { updating, type Write } from './stub';

const BUSY_MS = 2000;
const GATEWAY = 'Unable to complete operation due to concurrent modification. Please try again later.';

/** How a service refuses a write while it applies the one before, and which writes that can happen to. */
const CONFLICTS: [service: string, name: string, message: string, operations?: RegExp][] = [
  ['acm', 'ConflictException', 'Wait for the previous operation to finish and try again.'],
  ['apigateway', 'ConflictException', GATEWAY],
  ['apigatewayv2', 'ConflictException', GATEWAY],
  [
    'cloudwatchlogs',
    'OperationAbortedException',
    'A conflicting operation is currently in progress against this resource.',
  ],
  [
    'cognitoidentityprovider',
    'ConcurrentModificationException',
    'Only one request to update can be processed at a time.',
  ],
  ['dynamodb', 'LimitExceededException', 'Subscriber limit exceeded: Table tags are being updated: id'],
  [
    'dynamodb',
    'ResourceInUseException',
    'Attempt to change a resource which is still in use: Table tags are being updated',
  ],
  ['eventbridge', 'ConcurrentModificationException', 'There is concurrent modification on a rule or target.'],
  ['iam', 'ConcurrentModificationException', 'Multiple requests to change this object were submitted simultaneously.'],
  ['lambda', 'ResourceConflictException', 'The operation cannot be performed at this time. An update is in progress.'],
  ['route53', 'ConcurrentModification', 'Another user submitted a request to update the object at the same time.'],
  ['s3', 'OperationAborted', 'A conflicting conditional operation is currently in progress against this resource.'],
  ['sfn', 'ConflictException', 'Updating a resource can cause an inconsistent state.'],
  ['sns', 'ConcurrentAccessException', "Can't perform multiple operations on a tag simultaneously.", /[tT]agResource/],
];

/** From as few properties as can do without a replacement to all of them, with one tag lost and another gained. */
async function widestUpdate({ provider, properties, paths }: Sample) {
  const { tagProperty = '' } = provider;
  let from = properties;
  for (const path of paths.filter((each) => each.length === 1 && each[0] !== tagProperty)) {
    const fewer = withValue(from, path);
    if (
      !provider.schema.safeParse(fewer).success ||
      replacingPaths(provider.type, fewer, properties, provider).length > 0
    )
      continue;
    from = await updating(provider, fewer, properties).then(
      () => fewer,
      () => from,
    );
  }
  const tags = properties[tagProperty];
  if (tags) from = { ...from, [tagProperty]: Array.isArray(tags) ? [{ Key: 'goes', Value: '' }] : { goes: '' } };
  // A second item shows whether a list's writes wait for each other.
  const doubled = Object.entries<any>(properties).map(([name, value]) => [
    name,
    value[0]?.Id ? [...value, { ...value[0], Id: 'second' }] : value,
  ]);
  return { from, to: Object.fromEntries(doubled) };
}

test.each(samples.map((sample) => [sample.provider.type, sample] as const))(
  'an update of an %s gets through when each write must wait for the last, and sends none twice',
  async (_, sample) => {
    const { from, to } = await widestUpdate(sample);
    if (sameValue(from, to)) return;
    const undisturbed = await updating(sample.provider, from, to);
    for (const [service, name, message, operations = /./] of CONFLICTS) {
      if (!undisturbed.some((write) => write.service === service)) continue;
      let freeAt = 0;
      const oneAtATime = (write: Write) => {
        if (write.service !== service || !operations.test(write.operation)) return;
        if (now() < freeAt) throw refusal(name, message);
        freeAt = now() + BUSY_MS;
      };
      const sent = await updating(sample.provider, from, to, oneAtATime);
      expect(sent.map(({ operation }) => operation)).toEqual(undisturbed.map(({ operation }) => operation));
    }
  },
);
