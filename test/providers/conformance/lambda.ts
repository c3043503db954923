import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { zipSync } from 'fflate';
import { make, type Row, TAGS } from '../../support/conformance';

const plain = {
  Role: 'arn:aws:iam::000000000000:role/function',
  Runtime: 'nodejs22.x',
  Handler: 'index.handler',
  Code: { ZipFile: 'exports.handler = async () => 1;' },
};
const functionName = async () => (await make('AWS::Lambda::Function', plain)).Ref;
const provisioned = (ProvisionedConcurrentExecutions: number) => ({ ProvisionedConcurrentExecutions });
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
  {
    type: 'AWS::Lambda::Version',
    skip: immutable,
    setUp: async () => ({
      create: { FunctionName: await functionName(), Description: 'one', ProvisionedConcurrencyConfig: provisioned(1) },
    }),
  },
  {
    type: 'AWS::Lambda::Alias',
    async setUp() {
      const FunctionName = await functionName();
      const { Version } = await make('AWS::Lambda::Version', { FunctionName });
      await new Lambda().updateFunctionConfiguration({ FunctionName, Timeout: 9 });
      const next = await make('AWS::Lambda::Version', { FunctionName });
      return {
        create: {
          FunctionName,
          Name: 'live',
          FunctionVersion: Version,
          Description: 'one',
          ProvisionedConcurrencyConfig: provisioned(1),
        },
        update: {
          FunctionVersion: next.Version,
          RoutingConfig: { AdditionalVersionWeights: [{ FunctionVersion: Version, FunctionWeight: 0.25 }] },
          ProvisionedConcurrencyConfig: provisioned(2),
        },
        remove: { Description: undefined, RoutingConfig: undefined, ProvisionedConcurrencyConfig: undefined },
        check: async () =>
          expect((await new Lambda().listAliases({ FunctionName })).Aliases).toMatchObject([
            { FunctionVersion: Version },
          ]),
      };
    },
  },
  {
    type: 'AWS::Lambda::LayerVersion',
    skip: immutable,
    unread: { Content: 'Lambda gives back only a hash.' },
    async setUp() {
      const { Ref: Bucket } = await make('AWS::S3::Bucket');
      await new S3().putObject({ Bucket, Key: 'layer.zip', Body: zipSync({ 'a.txt': Buffer.from('a') }) });
      const Content = { S3Bucket: Bucket, S3Key: 'layer.zip' };
      return {
        create: {
          Content,
          Description: 'one',
          LicenseInfo: 'MIT',
          CompatibleRuntimes: ['nodejs22.x'],
          CompatibleArchitectures: ['arm64'],
        },
      };
    },
  },
  {
    type: 'AWS::Lambda::Url',
    setUp: async () => ({
      create: {
        TargetFunctionArn: (await make('AWS::Lambda::Function', plain)).Arn,
        AuthType: 'AWS_IAM',
        InvokeMode: 'RESPONSE_STREAM',
      },
      update: { AuthType: 'NONE', Cors: { AllowOrigins: ['*'], MaxAge: 60 } },
      remove: { InvokeMode: 'BUFFERED', Cors: undefined },
    }),
  },
  {
    type: 'AWS::Lambda::EventInvokeConfig',
    async setUp() {
      const FunctionName = await functionName();
      const OnFailure = { Destination: (await make('AWS::SQS::Queue')).Arn };
      return {
        create: { FunctionName, Qualifier: '$LATEST', MaximumRetryAttempts: 0, DestinationConfig: { OnFailure } },
        update: { MaximumRetryAttempts: 1, MaximumEventAgeInSeconds: 60 },
        remove: { DestinationConfig: undefined },
        check: async ({ made }) => expect(made.physicalId).toBe(`${FunctionName}|$LATEST`),
      };
    },
  },
];
