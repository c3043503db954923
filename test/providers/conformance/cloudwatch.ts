import { type Row, TAGS } from '../../support/conformance';

const metric = { Namespace: 'Shop', MetricName: 'Errors', Dimensions: [{ Name: 'Stage', Value: 'live' }] };
const breach = { ComparisonOperator: 'GreaterThanThreshold', Threshold: 1, EvaluationPeriods: 2 };

export const rows: Row[] = [
  {
    type: 'AWS::CloudWatch::Alarm',
    setUp: () => ({
      create: {
        ...metric,
        ...breach,
        Statistic: 'Sum',
        Period: 60,
        AlarmDescription: 'one',
        ActionsEnabled: false,
        Tags: TAGS.create,
      },
      update: { Threshold: 2.5, AlarmActions: ['arn:aws:sns:us-east-1:000000000000:pager'], Tags: TAGS.update },
      remove: { AlarmDescription: undefined, ActionsEnabled: true, AlarmActions: undefined, Tags: undefined },
    }),
  },
];
