import { EC2Client } from '@aws-sdk/client-ec2';
import * as sdk from '@aws-sdk/client-lambda';
import { mockClient } from 'aws-sdk-client-mock';
import { eventSourceMapping } from '../../../lambdas/providers/lambda/event-source-mapping';
import { lambdaFunction } from '../../../lambdas/providers/lambda/function';
import { permission } from '../../../lambdas/providers/lambda/permission';
import { Driven } from '../../support/provider';
import { callsOf, refusal } from '../../support/mocked-calls';
import { writesOf } from '../writes';

const UUID = '11111111-2222-4333-8444-555555555555';
const lambda = mockClient(sdk.LambdaClient);
mockClient(EC2Client).resolves({});
const calls = () => callsOf(lambda);
const invalid = (message: string) => refusal('InvalidParameterValueException', message);
const state = (Configuration: sdk.FunctionConfiguration) => ({ Configuration });

beforeEach(() => {
  lambda.reset().resolves({});
  lambda.on(sdk.GetFunctionCommand).resolves(state({ State: 'Active' }));
  lambda.on(sdk.CreateEventSourceMappingCommand).resolves({ UUID });
  lambda.on(sdk.GetEventSourceMappingCommand).resolves({ State: 'Enabled' });
});

async function existing(provider: any, properties: any) {
  const thing = await new Driven(provider, properties).create();
  lambda.resetHistory();
  return thing;
}

describe('a function', () => {
  const plain = { Role: 'arn:aws:iam::000000000000:role/app', PackageType: 'Image', Code: { ImageUri: 'image:1' } };

  test.each([
    'The role defined for the function cannot be assumed by Lambda.',
    'The provided execution role does not have permissions to call CreateNetworkInterface on EC2',
  ])('waits out "%s", and then waits to be active', async (message) => {
    lambda.on(sdk.CreateFunctionCommand).rejectsOnce(invalid(message)).resolves({});
    lambda
      .on(sdk.GetFunctionCommand)
      .resolvesOnce(state({ State: 'Pending' }))
      .resolves(state({ State: 'Active' }));
    await new Driven(lambdaFunction, plain).create();
    expect(calls()).toEqual(['CreateFunction', 'CreateFunction', 'GetFunction', 'GetFunction']);
  });

  test.each<sdk.FunctionConfiguration>([
    { State: 'Failed', StateReason: 'subnet is full' },
    { State: 'Active', LastUpdateStatus: 'Failed', LastUpdateStatusReason: 'subnet is full' },
  ])("fails with Lambda's reason in %j", async (configuration) => {
    lambda.on(sdk.GetFunctionCommand).resolves(state(configuration));
    await expect(new Driven(lambdaFunction, plain).create()).rejects.toThrow('subnet is full');
  });

  test('takes one update at a time', async () => {
    const thing = await existing(lambdaFunction, plain);
    const busy = refusal('ResourceConflictException', 'An update is in progress for resource: f');
    lambda.on(sdk.UpdateFunctionConfigurationCommand).rejectsOnce(busy).resolves({});
    lambda
      .on(sdk.GetFunctionCommand)
      .resolvesOnce(state({ LastUpdateStatus: 'InProgress' }))
      .resolves(state({}));
    await thing.update({ ...plain, Timeout: 9, Code: { ImageUri: 'image:2' } });
    expect(calls()).toEqual([
      ...Array(2).fill('UpdateFunctionConfiguration'),
      ...Array(2).fill('GetFunction'),
      'UpdateFunctionCode',
      'GetFunction',
    ]);
  });

  test('resets removed properties, and removed fields of those that stay', async () => {
    const network = { SubnetIds: ['subnet-1'], SecurityGroupIds: ['sg-1'] };
    const thing = await existing(lambdaFunction, {
      ...plain,
      VpcConfig: { ...network, Ipv6AllowedForDualStack: true },
      ImageConfig: { Command: ['run'] },
      Layers: ['arn:aws:lambda:us-east-1:000000000000:layer:tools:1'],
      CodeSigningConfigArn: 'arn:aws:lambda:us-east-1:000000000000:code-signing-config:csc-0123456789abcdef0',
      RuntimeManagementConfig: { UpdateRuntimeOn: 'FunctionUpdate' },
    });
    await thing.update({ ...plain, VpcConfig: network });
    const FunctionName = thing.name;
    expect(writesOf(lambda)).toEqual([
      ['DeleteFunctionCodeSigningConfig', { FunctionName }],
      [
        'UpdateFunctionConfiguration',
        { FunctionName, VpcConfig: { ...network, Ipv6AllowedForDualStack: false }, ImageConfig: {}, Layers: [] },
      ],
      ['PutRuntimeManagementConfig', { FunctionName, UpdateRuntimeOn: 'Auto' }],
    ]);
  });

  test('is replaced to become durable, but not to stay so', () => {
    const durable = (ExecutionTimeout: number) => ({ DurableConfig: { ExecutionTimeout } });
    expect(lambdaFunction.replaces!({}, durable(1))).toEqual(['DurableConfig']);
    expect(lambdaFunction.replaces!(durable(1), durable(2))).toEqual([]);
  });
});

test('a permission waits for another change to its function', async () => {
  const busy = refusal(
    'ResourceConflictException',
    'The function could not be updated due to a concurrent update operation.',
  );
  lambda.on(sdk.AddPermissionCommand).rejectsOnce(busy).resolves({});
  await new Driven(permission, { FunctionName: 'f', Action: 'lambda:InvokeFunction', Principal: '*' }).create();
  expect(calls()).toEqual(['AddPermission', 'AddPermission']);
});

describe('a mapping', () => {
  const on = (service: string) => ({
    FunctionName: 'f',
    EventSourceArn: `arn:aws:${service}:us-east-1:000000000000:source`,
  });

  test.each([
    'The function execution role does not have permissions to call ReceiveMessage on SQS',
    'Cannot access stream s. Please ensure the role can perform the GetRecords Actions on your stream in IAM.',
  ])('waits out "%s", and then waits to be enabled', async (message) => {
    lambda.on(sdk.CreateEventSourceMappingCommand).rejectsOnce(invalid(message)).resolves({ UUID });
    lambda.on(sdk.GetEventSourceMappingCommand).resolvesOnce({ State: 'Creating' }).resolves({ State: 'Enabled' });
    await new Driven(eventSourceMapping, on('sqs')).create();
    expect(calls()).toEqual([...Array(2).fill('CreateEventSourceMapping'), ...Array(2).fill('GetEventSourceMapping')]);
  });

  test('that Lambda disables fails with its reason', async () => {
    lambda
      .on(sdk.GetEventSourceMappingCommand)
      .resolves({ State: 'Disabled', LastProcessingResult: 'PROBLEM: no route' });
    await expect(new Driven(eventSourceMapping, on('kafka')).create()).rejects.toThrow('PROBLEM: no route');
  });

  test('resets only the settings that it has', async () => {
    const thing = await existing(eventSourceMapping, {
      ...on('kinesis'),
      BatchSize: 5,
      ScalingConfig: { MaximumConcurrency: 2 },
    });
    lambda.on(sdk.GetEventSourceMappingCommand).resolves({ State: 'Enabled', BatchSize: 5 });
    await thing.update(on('kinesis'));
    expect(writesOf(lambda)).toEqual([['UpdateEventSourceMapping', { UUID, BatchSize: 100 }]]);
  });

  test("refuses to go back to Kafka's default window", async () => {
    const thing = await existing(eventSourceMapping, { ...on('kafka'), MaximumBatchingWindowInSeconds: 5 });
    lambda.on(sdk.GetEventSourceMappingCommand).resolves({ State: 'Enabled', MaximumBatchingWindowInSeconds: 5 });
    await expect(thing.update(on('kafka'))).rejects.toMatchObject({ code: 'ResourceUpdateNotSupportedError' });
  });

  test("spells brokers and times in the API's way", async () => {
    const source = { Endpoints: { KafkaBootstrapServers: ['broker:9092'] } };
    await new Driven(eventSourceMapping, {
      FunctionName: 'f',
      SelfManagedEventSource: source,
      StartingPositionTimestamp: 60,
    }).create();
    expect(writesOf(lambda)[0]![1]).toMatchObject({
      SelfManagedEventSource: { Endpoints: { KAFKA_BOOTSTRAP_SERVERS: ['broker:9092'] } },
      StartingPositionTimestamp: new Date(60_000),
    });
  });

  test('is deleted once it is free, and waited for until it is gone', async () => {
    const thing = await existing(eventSourceMapping, on('sqs'));
    lambda.on(sdk.DeleteEventSourceMappingCommand).rejectsOnce(refusal('ResourceInUseException')).resolves({});
    lambda
      .on(sdk.GetEventSourceMappingCommand)
      .resolvesOnce({ State: 'Deleting' })
      .rejects(refusal('ResourceNotFoundException'));
    await thing.delete();
    expect(calls()).toEqual([...Array(2).fill('DeleteEventSourceMapping'), ...Array(2).fill('GetEventSourceMapping')]);
  });
});
