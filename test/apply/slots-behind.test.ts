import type { Call } from '../../lambdas/apply/call';
import { slotsBehind } from '../../lambdas/apply/slots';
import type { Settings } from '../../lambdas/contract/control-plane';
import { allProviders } from '../../lambdas/providers';

const call = { access: { providers: allProviders({} as Settings) } } as Call;
const QUEUE = 'https://sqs.us-east-1.amazonaws.com/111111111111/jobs';
const TOPIC = 'arn:aws:sns:us-east-1:111111111111:news';

test.each([
  ['IAM::RolePolicy', { RoleName: 'worker', PolicyName: 'read' }, ['role-policy:worker/read']],
  ['IAM::UserPolicy', { UserName: 'robot', PolicyName: 'read' }, ['user-policy:robot/read']],
  ['IAM::GroupPolicy', { GroupName: 'staff', PolicyName: 'read' }, ['group-policy:staff/read']],
  ['SQS::QueueInlinePolicy', { Queue: QUEUE }, [`queue-policy:${QUEUE}`]],
  ['SNS::TopicInlinePolicy', { TopicArn: TOPIC }, [`topic-policy:${TOPIC}`]],
  ['S3::BucketPolicy', { Bucket: 'files' }, ['bucket-policy:files']],
  ['SQS::Queue', { QueueName: 'jobs' }, []],
  ['Kinesis::Stream', { Name: 'clicks' }, []],
])('through Cloud Control, %s with %j fills %j', (type, properties, slots) => {
  expect(slotsBehind(call, `AWS::${type}`, properties)).toEqual(slots);
});
