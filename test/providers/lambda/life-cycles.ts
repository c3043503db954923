import { setTimeout } from 'node:timers/promises';
import { Lambda } from '@aws-sdk/client-lambda';
import { S3 } from '@aws-sdk/client-s3';
import { zipSync } from 'fflate';
import { eventSourceMapping } from '../../../lambdas/providers/lambda/event-source-mapping';
import { lambdaFunction } from '../../../lambdas/providers/lambda/function';
import { OPERATION_TAG } from '../../../lambdas/providers/provider';
import { Driven } from '../../support/provider';
import { expectDeletable, live, queue, tags } from '../life-cycle-tools';

const lambda = new Lambda({});
const s3 = new S3({});

describe('Lambda', () => {
  // The emulator keeps a function pending for longer than the driver polls without a pause.
  const paused =
    (step: 'complete' | 'update') =>
    async (context: any, request: any): Promise<any> => {
      const result = await lambdaFunction[step]!(context, request);
      return result.status === 'pending' ? setTimeout(50, result) : result;
    };
  const unhurried = { ...lambdaFunction, complete: paused('complete'), update: paused('update') };
  const returning = (value: string) => `exports.handler = async () => ${JSON.stringify(value)};`;
  const plain = {
    Role: 'arn:aws:iam::000000000000:role/function',
    Runtime: 'nodejs22.x',
    Handler: 'index.handler',
    Code: { ZipFile: returning('inline é') },
  };
  const invoke = async ({ name }: Driven) =>
    JSON.parse((await lambda.invoke({ FunctionName: name })).Payload!.transformToString());

  test('a function runs inline code, then code from S3, and resets what is removed', async () => {
    const settings = {
      Description: 'first',
      Timeout: 20,
      MemorySize: 256,
      Architectures: ['arm64'],
      Environment: { Variables: { MODE: '1' } },
      TracingConfig: { Mode: 'Active' },
      EphemeralStorage: { Size: 1024 },
      DeadLetterConfig: { TargetArn: await queue('dead') },
      LoggingConfig: { LogFormat: 'JSON', LogGroup: 'custom' },
      KmsKeyArn: 'arn:aws:kms:us-east-1:000000000000:key/k',
      ReservedConcurrentExecutions: 3,
      RecursiveLoop: 'Allow',
      Tags: tags({ team: 'a' }),
    };
    const thing = new Driven(unhurried, { ...plain, ...settings });
    expect(await thing.find()).toBeUndefined();
    await thing.create();
    const { Configuration } = await lambda.getFunction({ FunctionName: thing.name });
    expect(Configuration).toMatchObject({ State: 'Active', FunctionArn: thing.made.attributes.Arn, Timeout: 20 });
    expect(await (await thing.find())!.tags!()).toEqual({ team: 'a' });
    expect(await live(thing)).toMatchObject(settings);
    expect(await invoke(thing)).toBe('inline é');

    await s3.createBucket({ Bucket: 'assets' });
    await s3.putObject({
      Bucket: 'assets',
      Key: 'a.zip',
      Body: zipSync({ 'index.js': Buffer.from(returning('asset')) }),
    });
    await thing.update({ ...plain, Code: { S3Bucket: 'assets', S3Key: 'a.zip' } });
    expect(await invoke(thing)).toBe('asset');
    expect(await live(thing)).toEqual({
      ...(await live(await new Driven(unhurried, plain).create())),
      Code: { CodeSha256: (await new Lambda().getFunctionConfiguration({ FunctionName: thing.name })).CodeSha256 },
      FunctionName: thing.name,
      LoggingConfig: { LogFormat: 'Text', LogGroup: `/aws/lambda/${thing.name}` },
    });
    await expectDeletable(thing);
  });

  test("a mapping is found by its operation's tag, changed, reset and deleted", async () => {
    const { name: FunctionName } = await new Driven(unhurried, plain).create();
    const source = { FunctionName, EventSourceArn: await queue('work') };
    const rich = {
      ...source,
      Enabled: false,
      BatchSize: 5,
      MaximumBatchingWindowInSeconds: 2,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      ScalingConfig: { MaximumConcurrency: 2 },
      FilterCriteria: { Filters: [{ Pattern: '{"body":["x"]}' }] },
      Tags: tags({ [OPERATION_TAG]: 'mine' }),
    };
    const thing = new Driven(eventSourceMapping, rich);
    expect(await thing.find()).toBeUndefined();
    await thing.create();
    expect(await thing.find()).toMatchObject(thing.made);
    expect(
      await new Driven(eventSourceMapping, { ...source, Tags: tags({ [OPERATION_TAG]: 'other' }) }).find(),
    ).toBeUndefined();
    expect(await live(thing)).toMatchObject(rich);

    await thing.update(source);
    const reset = await lambda.getEventSourceMapping({ UUID: thing.made.physicalId });
    expect(reset).toMatchObject({
      State: 'Enabled',
      BatchSize: 10,
      MaximumBatchingWindowInSeconds: 0,
      FunctionResponseTypes: [],
    });
    expect([reset.FilterCriteria?.Filters, reset.ScalingConfig?.MaximumConcurrency]).toEqual([undefined, undefined]);
    await expectDeletable(thing);
  });
});
