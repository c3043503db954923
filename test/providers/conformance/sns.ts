import { make, type Row, TAGS } from '../../support/conformance';
import { allow } from '../life-cycle-tools';

const grant = (action: string) => allow(action, { Principal: { AWS: '000000000000' }, Resource: '*' });

export const rows: Row[] = [
  {
    type: 'AWS::SNS::Topic',
    setUp: () => ({
      create: { DisplayName: 'one', SignatureVersion: '2', Tags: TAGS.create },
      update: { DisplayName: 'two', Tags: TAGS.update },
      remove: { DisplayName: undefined, SignatureVersion: '1', Tags: undefined },
    }),
  },
  {
    type: 'AWS::SNS::TopicPolicy',
    skip: { remove: 'Every property is required.' },
    setUp: async () => ({
      create: { Topics: [(await make('AWS::SNS::Topic')).Ref], PolicyDocument: grant('sns:Publish') },
      update: { PolicyDocument: grant('sns:Subscribe') },
    }),
  },
  {
    type: 'AWS::SNS::Subscription',
    setUp: async () => ({
      create: {
        TopicArn: (await make('AWS::SNS::Topic')).Ref,
        Protocol: 'sqs',
        Endpoint: (await make('AWS::SQS::Queue')).Arn,
        RawMessageDelivery: true,
        FilterPolicy: { size: ['big'] },
      },
      update: { FilterPolicy: { size: ['small'] } },
      remove: { FilterPolicy: undefined, RawMessageDelivery: false },
    }),
  },
];
