import type * as sdk from '@aws-sdk/client-cloudwatch';
import * as z from 'zod';
import { flag, number, oneOf, partial, tagList, text, textList } from '../shared/schema';

const dimensions = z.array(z.strictObject({ Name: text, Value: text }));
const unit = oneOf<sdk.StandardUnit>();

const query = partial({
  AccountId: text,
  Expression: text,
  Label: text,
  Period: number,
  ReturnData: flag,
  MetricStat: z.strictObject({
    Metric: partial({ Namespace: text, MetricName: text, Dimensions: dimensions }),
    Period: number,
    Stat: text,
    Unit: unit.optional(),
  }),
}).extend({ Id: text });

/** The API spells all of these as the template does. */
export const alarmSettings = partial({
  AlarmName: text,
  AlarmDescription: text,
  ActionsEnabled: flag,
  AlarmActions: textList,
  InsufficientDataActions: textList,
  OKActions: textList,
  Namespace: text,
  MetricName: text,
  Dimensions: dimensions,
  Statistic: oneOf<sdk.Statistic>(),
  ExtendedStatistic: text,
  Unit: unit,
  Period: number,
  Metrics: z.array(query),
  ComparisonOperator: oneOf<sdk.ComparisonOperator>(),
  Threshold: number,
  ThresholdMetricId: text,
  EvaluationPeriods: number,
  DatapointsToAlarm: number,
  TreatMissingData: text,
  EvaluateLowSampleCountPercentile: text,
  EvaluationInterval: number,
  EvaluationCriteria: z.strictObject({
    PromQLCriteria: z.strictObject({
      Query: text,
      PendingPeriod: number.optional(),
      RecoveryPeriod: number.optional(),
    }),
  }),
  WarmUpConfiguration: z.strictObject({
    WarmUpPeriodDurationInMinutes: number,
    OnlyStartEvaluatingAfterWarmUpPeriodEnds: flag.optional(),
  }),
});

export const alarmSchema = alarmSettings.extend({ Tags: tagList.optional() });
export type AlarmProperties = z.infer<typeof alarmSchema>;
