import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { useEmulator } from '../support/emulator';

useEmulator();

const describeType = (TypeName: string, region = 'us-east-1') =>
  new CloudFormation({ region }).describeType({ Type: 'RESOURCE', TypeName });

test.each([
  ['AWS::Kinesis::Stream', 'FULLY_MUTABLE'],
  ['AWS::Lambda::Permission', 'IMMUTABLE'],
  ['AWS::FSx::FileSystem', 'NON_PROVISIONABLE'],
  ['AWS::AppSync::GraphQLSchema', 'NON_PROVISIONABLE'],
])('the emulator describes %s as %s', async (type, provisioning) => {
  const { Schema, ProvisioningType } = await describeType(type);
  expect([JSON.parse(Schema!).typeName, ProvisioningType]).toEqual([type, provisioning]);
});

test.each([
  ['AWS::Kinesis::Steam', 'us-east-1'],
  ['AWS::Serverless::Function', 'us-east-1'],
  ['AWS::CloudFront::Distribution', 'us-gov-west-1'],
])('%s is not found in %s', async (type, region) => {
  await expect(describeType(type, region)).rejects.toMatchObject({ name: 'TypeNotFoundException' });
});
