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
