import { CreateQueueCommand, GetQueueUrlCommand, SetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { mockClient } from 'aws-sdk-client-mock';
import { queue } from '../../../lambdas/providers/sqs/queue';
import { queuePolicy } from '../../../lambdas/providers/sqs/queue-policy';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const QueueUrl = 'https://sqs.us-east-1.amazonaws.com/000000000000/inbox';
const sqs = mockClient(SQSClient);
beforeEach(() => void sqs.reset().resolves({ QueueUrl }));

describe('a queue', () => {
  test('costs one call each to look for, make and delete, and is never told FifoQueue is false', async () => {
    sqs.on(GetQueueUrlCommand).rejects(refusal('QueueDoesNotExist'));
    const thing = new Driven(queue, { FifoQueue: 'false', DelaySeconds: '5' });
    await thing.find();
    await (await thing.create()).delete();
    expect(callsOf(sqs)).toEqual(['GetQueueUrl', 'CreateQueue', 'DeleteQueue']);
    expect(inputsOf(sqs, CreateQueueCommand)).toEqual([{ QueueName: thing.name, Attributes: { DelaySeconds: '5' } }]);
  });

  test.each([
    ['QueueDeletedRecently', 'You must wait 60 seconds'],
    ['InvalidParameterValue', 'Reason: Dead letter target does not exist.'],
  ])('is made once %s has passed', async (name, message) => {
    sqs.on(CreateQueueCommand).rejectsOnce(refusal(name, message)).resolves({ QueueUrl });
    expect((await new Driven(queue, {}).create()).made.physicalId).toBe(QueueUrl);
  });

  test.each([
    [{}, { KmsMasterKeyId: 'key' }, { KmsMasterKeyId: 'key', SqsManagedSseEnabled: 'false' }],
    [
      { SqsManagedSseEnabled: true },
      { KmsMasterKeyId: 'key' },
      { KmsMasterKeyId: 'key', SqsManagedSseEnabled: 'false' },
    ],
    [{ KmsMasterKeyId: 'key' }, {}, { KmsMasterKeyId: '', SqsManagedSseEnabled: 'true' }],
    [{ KmsMasterKeyId: 'key' }, { SqsManagedSseEnabled: false }, { KmsMasterKeyId: '', SqsManagedSseEnabled: 'false' }],
  ])('going from %j to %j has one kind of encryption at most', async (before: any, after: any, Attributes) => {
    await (await new Driven(queue, before).create()).update(after);
    expect(inputsOf(sqs, SetQueueAttributesCommand)).toEqual([{ QueueUrl, Attributes }]);
  });
});

describe('a queue policy', () => {
  const create = () => new Driven(queuePolicy, { Queues: ['first', 'second'], PolicyDocument: {} }).create();

  test.each([
    ['QueueDoesNotExist', 'The specified queue does not exist.'],
    ['InvalidAttributeValue', 'Invalid value for the parameter Policy.'],
  ])('waits out %s, which a new queue or role causes', async (name, message) => {
    sqs.on(SetQueueAttributesCommand).rejectsOnce(refusal(name, message)).resolves({});
    await create();
    expect(inputsOf(sqs, SetQueueAttributesCommand).map((input) => input.QueueUrl)).toEqual([
      'first',
      'first',
      'second',
    ]);
  });

  test.each([
    ['first', refusal('AccessDenied'), { name: 'AccessDenied' }],
    ['second', refusal('AccessDenied'), { name: 'FailedAfterMaking', made: { physicalId: 'first' } }],
    ['second', Object.assign(new Error('reset'), { code: 'ECONNRESET' }), { name: 'OutcomeUnknown' }],
  ])('that fails on its %s queue with %s says what it left', async (url, error, expected) => {
    sqs.on(SetQueueAttributesCommand, { QueueUrl: url }).rejects(error);
    await expect(create()).rejects.toMatchObject(expected);
  });
});
