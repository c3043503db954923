import { make, type Row, TAGS } from '../../support/conformance';

const plain = {
  Role: 'arn:aws:iam::000000000000:role/function',
  Runtime: 'nodejs22.x',
  Handler: 'index.handler',
  Code: { ZipFile: 'exports.handler = async () => 1;' },
};
const functionName = async () => (await make('AWS::Lambda::Function', plain)).Ref;
const immutable = { update: 'Every change replaces it.', remove: 'Every change replaces it.' };

export const rows: Row[] = [
  {
    type: 'AWS::Lambda::Function',
    unread: { Code: 'Lambda gives back only a hash.' },
    setUp: () => ({
      create: { ...plain, Timeout: 20, Tags: TAGS.create },
      update: { Timeout: 30, Tags: TAGS.update },
      remove: { Timeout: 3, Tags: undefined },
    }),
  },
  {
    type: 'AWS::Lambda::Permission',
    skip: immutable,
    setUp: async () => ({
      create: {
        FunctionName: await functionName(),
        Action: 'lambda:InvokeFunction',
        Principal: 's3.amazonaws.com',
        SourceArn: 'arn:aws:s3:::uploads',
        SourceAccount: '000000000000',
      },
    }),
  },
  {
    type: 'AWS::Lambda::EventSourceMapping',
    setUp: async () => ({
      create: {
        FunctionName: await functionName(),
        EventSourceArn: (await make('AWS::SQS::Queue')).Arn,
        BatchSize: 5,
        Tags: TAGS.create,
      },
      update: { BatchSize: 6, Tags: TAGS.update },
      remove: { BatchSize: 10, Tags: undefined },
    }),
  },
];
