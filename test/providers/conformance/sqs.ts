import { make, type Row, TAGS } from '../../support/conformance';
import { allow } from '../life-cycle-tools';

const grant = (action: string) => allow(action, { Principal: { AWS: '000000000000' }, Resource: '*' });

export const rows: Row[] = [
  {
    type: 'AWS::SQS::Queue',
    setUp: async () => ({
      create: {
        DelaySeconds: 1,
        RedrivePolicy: { deadLetterTargetArn: (await make('AWS::SQS::Queue')).Arn, maxReceiveCount: 3 },
        Tags: TAGS.create,
      },
      update: { DelaySeconds: 2, Tags: TAGS.update },
      remove: { DelaySeconds: 0, RedrivePolicy: undefined, Tags: undefined },
    }),
  },
  {
    type: 'AWS::SQS::QueuePolicy',
    skip: { remove: 'Every property is required.' },
    setUp: async () => ({
      create: { Queues: [(await make('AWS::SQS::Queue')).Ref], PolicyDocument: grant('sqs:SendMessage') },
      update: { PolicyDocument: grant('sqs:ReceiveMessage') },
    }),
  },
];
