import {
  CreateTopicCommand,
  DeleteTopicCommand,
  GetTopicAttributesCommand,
  PutDataProtectionPolicyCommand,
  SetTopicAttributesCommand,
  SNSClient,
} from '@aws-sdk/client-sns';
import { mockClient } from 'aws-sdk-client-mock';
import { topic } from '../../../lambdas/providers/sns/topic';
import { topicPolicy } from '../../../lambdas/providers/sns/topic-policy';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

const TopicArn = 'arn:aws:sns:us-east-1:000000000000:news';
const sns = mockClient(SNSClient);
beforeEach(() => void sns.reset().resolves({ TopicArn }));

describe('a topic', () => {
  test('costs one call to make and one to delete, and a standard one is sent no FIFO attribute', async () => {
    const thing = await new Driven(topic, { FifoTopic: false, ContentBasedDeduplication: false }).create();
    await thing.delete();
    expect(callsOf(sns)).toEqual(['CreateTopic', 'DeleteTopic']);
    expect(inputsOf(sns, CreateTopicCommand)).toEqual([{ Name: thing.name }]);
  });

  test('waits for a new logging role, and is made only once', async () => {
    const notYet = refusal(
      'InvalidParameterException',
      'role is not a valid role to allow SNS to write to Cloudwatch Logs',
    );
    sns.on(SetTopicAttributesCommand).rejectsOnce(notYet).resolves({});
    await new Driven(topic, { DeliveryStatusLogging: [{ Protocol: 'sqs', FailureFeedbackRoleArn: 'role' }] }).create();
    expect(callsOf(sns)).toEqual(['CreateTopic', 'SetTopicAttributes', 'SetTopicAttributes']);
  });

  test('refuses to log a protocol that SNS does not have', async () => {
    const thing = new Driven(topic, {
      DeliveryStatusLogging: [{ Protocol: 'constructor', FailureFeedbackRoleArn: 'role' }],
    });
    await expect(thing.create()).rejects.toThrow('Use one of http/s, sqs');
  });

  test('is made with its data protection policy, and can lose it', async () => {
    await (await new Driven(topic, { DataProtectionPolicy: { Name: 'x' } }).create()).update({});
    expect(inputsOf(sns, CreateTopicCommand)).toMatchObject([{ DataProtectionPolicy: '{"Name":"x"}' }]);
    expect(inputsOf(sns, PutDataProtectionPolicyCommand)).toEqual([
      { ResourceArn: TopicArn, DataProtectionPolicy: '' },
    ]);
  });

  test('keeps its archive when AWS refuses the delete, and says what to do', async () => {
    sns.on(DeleteTopicCommand).rejects(refusal('InvalidStateException', 'Cannot delete a topic with an ArchivePolicy'));
    await expect(new Driven(topic, {}).delete()).rejects.toThrow('Set its ArchivePolicy to {}');
    expect(callsOf(sns)).toEqual(['DeleteTopic']);
  });
});

describe("a topic policy's slot", () => {
  const properties = { Topics: [TopicArn], PolicyDocument: {} };

  test.each([
    ['free under the default policy', () => {}, 0],
    ['taken when a statement was added to the default', (policy: any) => policy.Statement.push({ Effect: 'Allow' }), 1],
    ["taken when the default's condition was edited", (policy: any) => delete policy.Statement[0].Condition, 1],
  ])('is %s', async (_, edit, taken) => {
    const thing = new Driven(topicPolicy, properties);
    await thing.delete();
    const policy = JSON.parse(inputsOf(sns, SetTopicAttributesCommand)[0].AttributeValue);
    edit(policy);
    sns.on(GetTopicAttributesCommand).resolves({ Attributes: { Policy: JSON.stringify(policy) } });
    expect(await topicPolicy.occupied!(thing.context, properties)).toHaveLength(taken);
  });
});
