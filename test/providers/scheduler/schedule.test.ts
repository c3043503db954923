import { CreateScheduleCommand, GetScheduleCommand, SchedulerClient } from '@aws-sdk/client-scheduler';
import { mockClient } from 'aws-sdk-client-mock';
import { schedule } from '../../../lambdas/providers/scheduler/schedule';
import { inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';

test("a schedule waits for its role, and gives an ECS target's parameters the API's names", async () => {
  const scheduler = mockClient(SchedulerClient);
  const early = refusal(
    'ValidationException',
    'The execution role you provide must allow AWS EventBridge Scheduler to assume the role.',
  );
  scheduler.on(CreateScheduleCommand).rejectsOnce(early).resolves({});
  const TaskDefinitionArn = 'arn:aws:ecs:us-east-1:000000000000:task-definition/job:1';
  const EcsParameters = {
    TaskDefinitionArn,
    NetworkConfiguration: { AwsvpcConfiguration: { Subnets: ['subnet-1'] } },
    PlacementStrategy: [{ Type: 'spread', Field: 'host' }],
    Tags: [{ Type: 'batch' }],
  };
  const Target = { Arn: 'cluster', RoleArn: 'arn:aws:iam::000000000000:role/app', EcsParameters };
  const thing = await new Driven(schedule, {
    ScheduleExpression: 'rate(1 day)',
    FlexibleTimeWindow: { Mode: 'OFF' },
    Target,
  }).create();
  const [, sent] = inputsOf(scheduler, CreateScheduleCommand);
  expect(sent.Target.EcsParameters).toEqual({
    TaskDefinitionArn,
    NetworkConfiguration: { awsvpcConfiguration: { Subnets: ['subnet-1'] } },
    PlacementStrategy: [{ type: 'spread', field: 'host' }],
    Tags: [{ Type: 'batch' }],
  });
  scheduler.on(GetScheduleCommand).resolves(sent);
  expect((await thing.read())!.properties.Target).toEqual(Target);
});

test.each([
  [{}, { GroupName: 'default' }, []],
  [{}, { GroupName: 'other' }, ['GroupName']],
])('going from %j to %j replaces it for %j', (previous, desired, causes) => {
  expect(schedule.replaces!(previous, desired)).toEqual(causes);
});
