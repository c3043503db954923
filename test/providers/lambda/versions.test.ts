import * as sdk from '@aws-sdk/client-lambda';
import { mockClient } from 'aws-sdk-client-mock';
import { alias } from '../../../lambdas/providers/lambda/alias';
import { eventInvokeConfig } from '../../../lambdas/providers/lambda/event-invoke-config';
import { url } from '../../../lambdas/providers/lambda/url';
import { version } from '../../../lambdas/providers/lambda/version';
import { inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';
import { existing, writesOf } from '../writes';

const ARN = 'arn:aws:lambda:us-east-1:000000000000:function:f';
const lambda = mockClient(sdk.LambdaClient);
beforeEach(() => {
  lambda.reset().resolves({ AliasArn: `${ARN}:live` } as never);
  lambda.on(sdk.PublishVersionCommand).resolves({ FunctionArn: `${ARN}:3`, Version: '3' });
});

test('a version that Lambda hands back, having made none, is not taken for ours', async () => {
  lambda
    .on(sdk.ListVersionsByFunctionCommand)
    .resolvesOnce({ Versions: [], NextMarker: 'more' })
    .resolves({ Versions: [{ Version: '3' }] });
  await expect(new Driven(version, { FunctionName: 'f' }).create()).rejects.toMatchObject({ code: 'NAME_TAKEN' });
});

test('a version waits for its snapshot, and says why that failed', async () => {
  lambda
    .on(sdk.GetFunctionCommand)
    .resolvesOnce({ Configuration: { State: 'Pending' } })
    .resolves({ Configuration: { State: 'Failed', StateReason: 'init crashed' } });
  await expect(new Driven(version, { FunctionName: 'f' }).create()).rejects.toThrow('init crashed');
});

test.each([ARN, `${ARN}:$LATEST`, 'f'])('deleting a version recorded as %s leaves the function alone', async (id) => {
  await expect(existing(version, id, { FunctionName: 'f' }).delete()).rejects.toThrow('not the ARN of a version');
  expect(writesOf(lambda)).toEqual([]);
});

describe('an alias', () => {
  const plain = { FunctionName: 'f', Name: 'live', FunctionVersion: '3' };
  const warm = () =>
    new Driven(alias, { ...plain, ProvisionedConcurrencyConfig: { ProvisionedConcurrentExecutions: 2 } });

  test('waits for its provisioned concurrency, unless told not to', async () => {
    const status = lambda.on(sdk.GetProvisionedConcurrencyConfigCommand);
    status
      .resolvesOnce({})
      .resolvesOnce({ Status: 'IN_PROGRESS' })
      .resolves({ Status: 'FAILED', StatusReason: 'no room' });
    await expect(warm().create()).rejects.toThrow('f:live: no room');
    const hasty = warm();
    hasty.context.wait = 'none';
    await hasty.create();
    expect(inputsOf(lambda, sdk.PutProvisionedConcurrencyConfigCommand)).toHaveLength(2);
  });

  test('is left for the successor that holds its name', async () => {
    await existing(alias, 'id', plain).delete(alias.slots!({ ...plain, FunctionName: ARN }));
    expect(writesOf(lambda)).toEqual([]);
  });
});

test('a URL has one slot however its alias is spelt', () => {
  const slots = (more: object) => url.slots!({ TargetFunctionArn: ARN, AuthType: 'NONE', ...more });
  expect(slots({ TargetFunctionArn: `${ARN}:live` })).toEqual(slots({ Qualifier: 'live' }));
  expect(slots({})).not.toEqual(slots({ Qualifier: 'live' }));
});

test('an invoke config waits until the role may reach its destination', async () => {
  const early = refusal(
    'InvalidParameterValueException',
    'The function execution role does not have permissions to call SendMessage',
  );
  lambda.on(sdk.PutFunctionEventInvokeConfigCommand).rejectsOnce(early).resolves({});
  const thing = await new Driven(eventInvokeConfig, { FunctionName: 'f', Qualifier: 'live' }).create();
  expect(thing.made.physicalId).toBe('f|live');
});
