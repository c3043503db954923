import { CreateTopicCommand, SNSClient } from '@aws-sdk/client-sns';
import { CreateQueueCommand, GetQueueUrlCommand, SQSClient } from '@aws-sdk/client-sqs';
import { mockClient } from 'aws-sdk-client-mock';
import { Clients } from '../../lambdas/aws/clients';
import { VirtualClock } from '../support/simulation/clock';
import { refusal } from '../support/simulation/cloud';

const sqs = mockClient(SQSClient);
beforeEach(() => sqs.reset());

const network = (code: string) => Object.assign(new Error(code), { code });
const create = () => new CreateQueueCommand({ QueueName: 'q' });
const read = () => new GetQueueUrlCommand({ QueueName: 'q' });

test.each([
  ['a create that is throttled is sent again', create, refusal('RequestThrottled', 'Slow down'), 2, 'answered'],
  ['a create that was never sent is sent again', create, network('ECONNREFUSED'), 2, 'answered'],
  ['a create whose connection is cut is not', create, network('ECONNRESET'), 1, 'OutcomeUnknown'],
  ['a create that meets a server fault is not', create, refusal('InternalError', 'Sorry', 500), 1, 'OutcomeUnknown'],
  ['a create that is refused is not', create, refusal('InvalidAttributeName', 'No'), 1, 'InvalidAttributeName'],
  ['a read that meets a server fault is sent again', read, refusal('InternalError', 'Sorry', 500), 2, 'answered'],
])('%s', async (_, command, error, calls, outcome) => {
  sqs.onAnyCommand().rejectsOnce(error).resolves({});
  const clock = new VirtualClock();
  const client = new Clients({ callTimeoutMs: 1000, clock }).in('us-east-1').client(SQSClient);
  const ended = await clock.until(
    client.send(command() as any).then(
      () => 'answered',
      ({ name }) => name,
    ),
  );
  expect([ended, sqs.calls().length]).toEqual([outcome, calls]);
});

test('the guard can stop a mutating call, and is not asked about a read', async () => {
  sqs.onAnyCommand().resolves({});
  const guard = { before: () => Promise.reject(new Error('fenced')), after() {} };
  const client = new Clients({ callTimeoutMs: 1000 }).in('us-east-1', guard).client(SQSClient);
  await client.send(read());
  await expect(client.send(create())).rejects.toThrow('fenced');
  expect(sqs.calls()).toHaveLength(1);
});

test("the SDK's own retries are off", async () => {
  const client = new Clients({ callTimeoutMs: 1000 }).in('us-east-1').client(SQSClient);
  expect(await client.config.maxAttempts()).toBe(1);
});

test('a create that hangs is given up at the call timeout, and its outcome is unknown', async () => {
  const send = (_: object, { abortSignal }: { abortSignal: AbortSignal }) =>
    new Promise((_, reject) => abortSignal.addEventListener('abort', () => reject(abortSignal.reason)));
  const client = new Clients({ callTimeoutMs: 20, create: () => ({ send }) }).in('us-east-1').client(SQSClient);
  await expect(client.send(create())).rejects.toMatchObject({ name: 'OutcomeUnknown' });
});

test('a service that throttles is called less and less often, and holds up no other service', async () => {
  const clock = new VirtualClock();
  const times: number[] = [];
  const throttling = async () => {
    if (times.push(clock.now()) < 10) throw refusal('RequestThrottled', 'Slow down');
  };
  const aws = new Clients({
    callTimeoutMs: 1000,
    clock,
    create: (type) => ({ send: type === SQSClient ? throttling : async () => ({}) }),
  }).in('us-east-1');
  const queue = aws.client(SQSClient).send(create());
  await clock.until(clock.sleep(500));
  const before = clock.now();
  for (const Name of ['a', 'b']) await clock.until(aws.client(SNSClient).send(new CreateTopicCommand({ Name })));
  expect(clock.now()).toBe(before);
  await clock.until(queue);
  expect(times[9] - times[8]).toBeGreaterThan(5 * (times[2] - times[1]));
});
