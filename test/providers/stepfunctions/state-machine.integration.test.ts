import {
  CreateStateMachineCommand,
  DescribeStateMachineCommand,
  SFN,
  SFNClient,
  UpdateStateMachineCommand,
} from '@aws-sdk/client-sfn';
import { mockClient } from 'aws-sdk-client-mock';
import { stateMachine } from '../../../lambdas/providers/stepfunctions/state-machine';
import { useEmulator } from '../../support/emulator';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

useEmulator();
const RoleArn = 'arn:aws:iam::000000000000:role/machine';
const saying = (Result: string) => ({ StartAt: 'Say', States: { Say: { Type: 'Pass', Result, End: true } } });
const plain = { RoleArn, Definition: saying('hello') };

test('a state machine is made, found, read, changed and deleted', async () => {
  const first = {
    RoleArn,
    Definition: saying('${Word} ${constructor}'),
    DefinitionSubstitutions: { Word: '$& hello' },
    Tags: [{ Key: 'old', Value: '1' }],
  };
  const thing = new Driven(stateMachine, first);
  expect(await thing.find()).toBeUndefined();
  const { physicalId: arn, attributes } = (await thing.create()).made;
  const live = async () => JSON.parse((await new SFN().describeStateMachine({ stateMachineArn: arn })).definition!);
  expect(attributes).toMatchObject({ Arn: arn, Name: thing.name });
  expect(await live()).toEqual(saying('$& hello ${constructor}'));
  expect(await (await thing.find())!.tags!()).toEqual({ old: '1' });
  expect((await thing.read())!.properties).toMatchObject(first);

  await thing.update({ RoleArn, DefinitionString: JSON.stringify(saying('bye')), Tags: [{ Key: 'new', Value: '2' }] });
  expect(await live()).toEqual(saying('bye'));
  expect((await new SFN().listTagsForResource({ resourceArn: arn })).tags).toEqual([{ key: 'new', value: '2' }]);

  const definition = JSON.stringify(saying('drifted'));
  await new SFN().updateStateMachine({ stateMachineArn: arn, definition });
  expect((await thing.read())!.properties.DefinitionString).toBe(definition);

  await thing.delete();
  await thing.delete();
  await expect(live()).rejects.toMatchObject({ name: 'StateMachineDoesNotExist' });
  expect(await thing.read()).toBeUndefined();
});

test.each([{ RoleArn }, { ...plain, DefinitionString: '{}' }])('%j has not exactly one definition', (properties) => {
  expect(stateMachine.schema.safeParse(properties).error?.issues).toMatchObject([{ path: ['Definition'] }]);
});

describe('as only AWS behaves', () => {
  const stateMachineArn = 'arn:aws:states:us-east-1:000000000000:stateMachine:one';
  let sfn: any;
  beforeEach(() => void (sfn = mockClient(SFNClient)).resolves({ stateMachineArn, revisionId: 'second' }));
  afterEach(() => sfn.restore());

  test('settings are sent, and reset once they are removed', async () => {
    const thing = await new Driven(stateMachine, {
      ...plain,
      LoggingConfiguration: { Level: 'ALL', Destinations: [{ CloudWatchLogsLogGroup: { LogGroupArn: 'group' } }] },
      TracingConfiguration: { Enabled: 'true' },
      EncryptionConfiguration: { Type: 'CUSTOMER_MANAGED_KMS_KEY', KmsKeyId: 'key' },
    }).create();
    await thing.update(plain);
    expect(inputsOf(sfn, CreateStateMachineCommand)[0]).toMatchObject({
      loggingConfiguration: { level: 'ALL', destinations: [{ cloudWatchLogsLogGroup: { logGroupArn: 'group' } }] },
      tracingConfiguration: { enabled: true },
      encryptionConfiguration: { kmsKeyId: 'key' },
    });
    expect(inputsOf(sfn, UpdateStateMachineCommand)[0]).toMatchObject({
      loggingConfiguration: { level: 'OFF' },
      tracingConfiguration: { enabled: false },
      encryptionConfiguration: { type: 'AWS_OWNED_KEY' },
    });
    expect(thing.made.attributes.StateMachineRevisionId).toBe('second');
  });

  test('a create waits for a new role, tags make no revision, and a delete waits for executions', async () => {
    const early = refusal('AccessDeniedException', 'Neither principal is authorized to assume the provided role.');
    sfn.on(CreateStateMachineCommand).rejectsOnce(early).resolves({ stateMachineArn });
    sfn
      .on(DescribeStateMachineCommand)
      .resolvesOnce({ status: 'DELETING' })
      .rejects(refusal('StateMachineDoesNotExist'));
    const thing = await new Driven(stateMachine, plain).create();
    await thing.update({ ...plain, Tags: [{ Key: 'a', Value: 'b' }] });
    await thing.delete();
    expect(
      callsOf(sfn)
        .map((name) => name.replace('StateMachine', ''))
        .join(' '),
    ).toBe('Create Create TagResource Delete Describe Describe');
  });
});
