import {
  DeleteRuleCommand,
  EventBridgeClient,
  ListTargetsByRuleCommand,
  PutRuleCommand,
  PutTargetsCommand,
  RemoveTargetsCommand,
} from '@aws-sdk/client-eventbridge';
import { mockClient } from 'aws-sdk-client-mock';
import { toFailure } from '../../../lambdas/contract/errors';
import { rule } from '../../../lambdas/providers/events/rule';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven, env } from '../../support/provider';

const RULES = 'arn:aws:events:us-east-1:000000000000:rule';
const events = mockClient(EventBridgeClient);
beforeEach(() => void events.reset().resolves({ RuleArn: `${RULES}/nightly` }));

const to = (Id: string) => ({ Id, Arn: Id });
const make = () => new Driven(rule, { Targets: [to('job')] }).create();
const failing = (ErrorCode: string) => ({
  FailedEntryCount: 1,
  FailedEntries: [{ TargetId: 'job', ErrorCode, ErrorMessage: 'why' }],
  $metadata: { requestId: 'request-1' },
});

test.each([
  ['nightly', 'nightly'],
  ['shop/nightly', 'shop|nightly'],
  ['aws.partner/example.com/1/nightly', 'aws.partner/example.com/1|nightly'],
])('the rule %s has the Ref %s', (path, Ref) => {
  expect(rule.attributesOf!(`${RULES}/${path}`, env)).toEqual({ Arn: `${RULES}/${path}`, RuleName: 'nightly', Ref });
});

test('a create waits for a new role and for a busy rule', async () => {
  const newRole = refusal(
    'ValidationException',
    "Provided role 'x' cannot be assumed by principal 'events.amazonaws.com'.",
  );
  events
    .on(PutRuleCommand)
    .rejectsOnce(newRole)
    .resolves({ RuleArn: `${RULES}/nightly` });
  events.on(PutTargetsCommand).resolvesOnce(failing('ConcurrentModificationException')).resolves({});
  await make();
  expect(callsOf(events)).toEqual(['PutRule', 'PutRule', 'PutTargets', 'PutTargets']);
});

test('a target that fails inside a successful answer fails the create, with the request id', async () => {
  events.on(PutTargetsCommand).resolves(failing('AccessDeniedException'));
  expect(await make().catch(toFailure)).toMatchObject({
    message: expect.stringContaining('add the target job (AccessDeniedException: why)'),
    requestId: 'request-1',
  });
});

test('an update frees room before it adds targets, and a target that was never added is no obstacle', async () => {
  events.on(RemoveTargetsCommand).resolves(failing('ResourceNotFoundException'));
  await (await make()).update({ Targets: [to('other')] });
  expect(callsOf(events).slice(2)).toEqual(['ListTargetsByRule', 'RemoveTargets', 'PutTargets']);
});

test('a delete goes on until the targets are off and AWS knows it', async () => {
  events
    .on(ListTargetsByRuleCommand)
    .resolvesOnce({ Targets: [to('job')] })
    .resolvesOnce({ Targets: [to('job')] })
    .resolves({});
  events.on(RemoveTargetsCommand).resolvesOnce(failing('ConcurrentModificationException')).resolves({});
  events
    .on(DeleteRuleCommand)
    .rejectsOnce(refusal('ValidationException', "Rule can't be deleted since it has targets."))
    .resolves({});
  await (await make()).delete();
  expect(callsOf(events).filter((name) => /Remove|Delete/.test(name))).toEqual([
    'RemoveTargets',
    'RemoveTargets',
    'DeleteRule',
    'DeleteRule',
  ]);
});

test('an update leaves out what was removed, which PutRule then resets', async () => {
  const all = {
    Description: 'x',
    EventPattern: {},
    RoleArn: 'role',
    ScheduleExpression: 'rate(1 day)',
    State: 'DISABLED',
  };
  await (await new Driven(rule, all).create()).update({ EventPattern: { source: ['shop'] } });
  expect(inputsOf(events, PutRuleCommand)[1]).toEqual({
    Name: 'nightly',
    EventPattern: '{"source":["shop"]}',
    State: 'ENABLED',
  });
});
