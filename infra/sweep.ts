import { Duration, Stack } from 'aws-cdk-lib';
import { Alarm, ComparisonOperator, Metric, Stats, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { CfnSchedule } from 'aws-cdk-lib/aws-scheduler';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { CONTRACT_VERSION } from '../lambdas/contract/control-plane';
import { type ScrubInput, SWEEP_METRICS } from '../lambdas/contract/scrub';
import { rolePath, SWEEP } from './names';
import { allow } from './statements';

/** A day, and room for a sweep that starts late or takes long. */
const SILENT_HOURS = 27;

export interface SweepProps {
  machine: IStateMachine;
  topic: ITopic;
  dryRun: boolean;
  /** `HH:MM`, in UTC. */
  time: string;
}

/** Starts `scrub --all --fail` over the bucket every night, and raises an alarm when it fails or does not run. */
export class Sweep extends Construct {
  constructor(scope: Construct, id: string, { machine, topic, dryRun, time }: SweepProps) {
    super(scope, id);
    const conditions = { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } };
    const assumedBy = new ServicePrincipal('scheduler.amazonaws.com', { conditions });
    const role = new Role(this, 'Role', { path: rolePath(this), assumedBy });
    role.addToPolicy(allow(['states:StartExecution'], [machine.stateMachineArn]));

    const [hour, minute] = time.split(':').map(Number);
    // Scheduler fills in the time, which is the same in each delivery of one night's sweep.
    const input: ScrubInput = { contract: CONTRACT_VERSION, sweep: { dryRun, due: '<aws.scheduler.scheduled-time>' } };
    new CfnSchedule(this, 'Schedule', {
      name: SWEEP,
      description: 'Looks for secrets in cdkwave state.',
      scheduleExpression: `cron(${minute} ${hour} * * ? *)`,
      flexibleTimeWindow: { mode: 'OFF' },
      target: {
        arn: machine.stateMachineArn,
        roleArn: role.roleArn,
        input: JSON.stringify(input),
        retryPolicy: { maximumEventAgeInSeconds: 3600 },
      },
    });

    const { namespace, ran, failed } = SWEEP_METRICS;
    const sum = (metricName: string, period: Duration): Metric =>
      new Metric({ namespace, metricName, period, statistic: Stats.SUM });
    const alarms = [
      new Alarm(this, 'Failed', {
        alarmName: `${SWEEP}-failed`,
        alarmDescription:
          'The nightly sweep left a finding, or could not examine a stack. "cdkwave runs" lists it, and "cdkwave attach" shows why.',
        metric: sum(failed, Duration.minutes(5)),
        comparisonOperator: ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
        threshold: 1,
        evaluationPeriods: 1,
        // It clears between sweeps, so that each failed night is announced.
        treatMissingData: TreatMissingData.NOT_BREACHING,
      }),
      new Alarm(this, 'Missed', {
        alarmName: `${SWEEP}-missed`,
        alarmDescription: `No sweep has ended for ${SILENT_HOURS} hours. Check the schedule ${SWEEP}, and "cdkwave runs".`,
        metric: sum(ran, Duration.hours(1)),
        comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
        threshold: 1,
        evaluationPeriods: SILENT_HOURS,
        treatMissingData: TreatMissingData.BREACHING,
      }),
    ];
    for (const alarm of alarms) alarm.addAlarmAction({ bind: () => ({ alarmActionArn: topic.topicArn }) });
    const publishing = allow(['sns:Publish'], [topic.topicArn], conditions);
    publishing.addServicePrincipal('cloudwatch.amazonaws.com');
    topic.addToResourcePolicy(publishing);
  }
}
