import { make, type Row, TAGS } from '../../support/conformance';

export const rows: Row[] = [
  {
    type: 'AWS::Events::Rule',
    setUp: async () => ({
      create: {
        EventPattern: { source: ['one'] },
        State: 'DISABLED',
        Targets: [{ Id: 'queue', Arn: (await make('AWS::SQS::Queue')).Arn }],
        Tags: TAGS.create,
      },
      update: { EventPattern: { source: ['two'] }, Tags: TAGS.update },
      remove: { State: 'ENABLED', Targets: [], Tags: undefined },
    }),
  },
  {
    type: 'AWS::Events::EventBus',
    setUp: async () => ({
      create: {
        Name: 'orders',
        Description: 'one',
        DeadLetterConfig: { Arn: (await make('AWS::SQS::Queue')).Arn },
        Tags: TAGS.create,
      },
      update: { Description: 'two', LogConfig: { Level: 'INFO', IncludeDetail: 'FULL' }, Tags: TAGS.update },
      reverted: { LogConfig: { IncludeDetail: 'NONE', Level: 'OFF' } },
      remove: {
        Description: undefined,
        DeadLetterConfig: undefined,
        LogConfig: { Level: 'OFF', IncludeDetail: 'NONE' },
        Tags: undefined,
      },
    }),
  },
];
