import type { Simulation } from '.';
import { resource } from '../apps';

export const alarm = resource('AWS::CloudWatch::Alarm', {
  Namespace: 'App',
  MetricName: 'Errors',
  Statistic: 'Sum',
  Period: 60,
  EvaluationPeriods: 1,
  Threshold: 1,
  ComparisonOperator: 'GreaterThanThreshold',
});

type State = 'OK' | 'ALARM' | 'INSUFFICIENT_DATA';
type Kind = 'MetricAlarm' | 'CompositeAlarm' | 'LogAlarm';

/** CloudWatch's alarms, for a simulation. Its pages hold two items, and it lists only the types that are asked for. */
export class Alarms {
  readonly all = new Map<string, { kind: Kind; state: State; at: number; settings?: object; tags?: object[] }>();
  /** How long a change of state takes to reach the history. */
  historyLagMs = 0;
  /** What every read throws. */
  fault?: Error;
  private readonly history: { name: string; kind: Kind; from: State; to: State; at: number }[] = [];

  constructor(private readonly sim: Simulation) {
    Object.assign(sim.cloud.sdk, {
      PutMetricAlarmCommand: ({ Tags, ...settings }: any) => {
        if (!this.all.has(settings.AlarmName)) this.add(settings.AlarmName, 'INSUFFICIENT_DATA').tags = Tags;
        this.all.get(settings.AlarmName)!.settings = settings;
        return {};
      },
      DeleteAlarmsCommand: ({ AlarmNames }: any) => (this.all.delete(AlarmNames[0]), {}),
      ListTagsForResourceCommand: ({ ResourceARN }: any) => ({
        Tags: this.all.get(ResourceARN.split(':alarm:')[1])?.tags,
      }),
      DescribeAlarmsCommand: (input: any) => this.describe(input),
      DescribeAlarmHistoryCommand: (input: any) => this.describeHistory(input),
    });
  }

  /** One that no stack owns, and that has been in this state for an hour. */
  add(name: string, state: State = 'OK', kind: Kind = 'MetricAlarm') {
    const at = this.sim.clock.now() - (state === 'INSUFFICIENT_DATA' ? 0 : 3_600_000);
    return this.all.set(name, { kind, state, at }).get(name)!;
  }

  set(name: string, state: State) {
    const found = this.all.get(name)!;
    const at = this.sim.clock.now();
    this.history.push({ name, kind: found.kind, from: found.state, to: state, at });
    Object.assign(found, { state, at });
  }

  private describe({ AlarmNames, AlarmTypes = ['MetricAlarm'], NextToken }: any) {
    const found = [...this.all].filter(([name, { kind }]) => AlarmNames.includes(name) && AlarmTypes.includes(kind));
    const { items, next } = this.page(found, NextToken);
    const answer: any = { NextToken: next };
    for (const [AlarmName, { kind, state, at, settings }] of items) {
      const times = { StateUpdatedTimestamp: new Date(at), StateTransitionedTimestamp: new Date(at) };
      (answer[`${kind}s`] ??= []).push({ ...settings, AlarmName, StateValue: state, ...times });
    }
    return answer;
  }

  private describeHistory({ AlarmName, AlarmTypes = ['MetricAlarm'], StartDate, ScanBy, NextToken }: any) {
    const found = this.history
      .filter(({ name, kind }) => name === AlarmName && AlarmTypes.includes(kind))
      .filter(({ at }) => at >= Number(StartDate) && at + this.historyLagMs <= this.sim.clock.now());
    const { items, next } = this.page(ScanBy === 'TimestampAscending' ? found : found.reverse(), NextToken);
    const AlarmHistoryItems = items.map(({ from, to, at }) => ({
      Timestamp: new Date(at),
      HistorySummary: `Alarm updated from ${from} to ${to}`,
      HistoryData: JSON.stringify({
        oldState: { stateValue: from },
        newState: { stateValue: to, stateReason: 'Threshold Crossed' },
      }),
    }));
    return { AlarmHistoryItems, NextToken: next };
  }

  private page<T>(all: T[], token = '0') {
    if (this.fault) throw this.fault;
    const end = Number(token) + 2;
    return { items: all.slice(Number(token), end), next: end < all.length ? `${end}` : undefined };
  }
}
