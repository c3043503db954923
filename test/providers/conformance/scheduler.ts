import { Scheduler } from '@aws-sdk/client-scheduler';
import { make, type Row } from '../../support/conformance';

async function scheduleIn(group: object) {
  const Target = { Arn: (await make('AWS::SQS::Queue')).Arn, RoleArn: 'arn:aws:iam::000000000000:role/scheduler' };
  return {
    create: {
      ...group,
      ScheduleExpression: 'rate(1 day)',
      FlexibleTimeWindow: { Mode: 'OFF' },
      Target,
      State: 'DISABLED',
      StartDate: '2099-01-01T00:00:00Z',
    },
    update: { ScheduleExpression: 'rate(2 days)', Target: { ...Target, Input: '{}' } },
    remove: { State: 'ENABLED' },
  };
}

export const rows: Row[] = [
  { type: 'AWS::Scheduler::Schedule', setUp: () => scheduleIn({}) },
  {
    type: 'AWS::Scheduler::Schedule',
    variant: 'in a group',
    async setUp() {
      await new Scheduler().createScheduleGroup({ Name: 'nightly' });
      return {
        ...(await scheduleIn({ GroupName: 'nightly' })),
        check: async ({ made, name }) => expect([made.physicalId, made.ref]).toEqual([`nightly|${name}`, name]),
      };
    },
  },
];
