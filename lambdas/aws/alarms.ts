import {
  type AlarmHistoryItem,
  type AlarmType,
  CloudWatchClient,
  DescribeAlarmHistoryCommand,
  DescribeAlarmsCommand,
} from '@aws-sdk/client-cloudwatch';
import * as z from 'zod';
import { isNamed } from '../contract/errors';
import type { Aws } from './aws';

/** A CloudWatch alarm as it is now. */
export interface Alarm {
  name: string;
  type: AlarmType;
  state: string;
  reason?: string;
  /** No earlier than its last change of state. */
  updatedAt?: number;
  /** Its last change of state, if CloudWatch tells. */
  changedAt?: number;
}

/** A change of an alarm's state. */
export interface Transition {
  at: number;
  from: string;
  to: string;
  reason?: string;
}

const NAMES_AT_ONCE = 100;

const side = z.object({ stateValue: z.string(), stateReason: z.string().optional() });
const historyData = z.object({ oldState: side, newState: side });

/** Those of these alarms that exist, by name. */
export async function readAlarms(aws: Aws, names: string[]): Promise<Map<string, Alarm>> {
  const common = await describe(aws, names, ['MetricAlarm', 'CompositeAlarm']);
  const rest = names.filter((name) => !common.some((alarm) => alarm.name === name));
  // Log alarms are asked for apart, because a region that does not have them yet may refuse the whole request.
  const onLogs = await describe(aws, rest, ['LogAlarm']).catch((error: unknown) => {
    if (isNamed(error, 'ValidationError', 'InvalidParameterValueException')) return [];
    throw error;
  });
  return new Map([...common, ...onLogs].map((alarm) => [alarm.name, alarm]));
}

async function describe(aws: Aws, names: string[], AlarmTypes: AlarmType[]): Promise<Alarm[]> {
  const alarms: Alarm[] = [];
  for (let from = 0; from < names.length; from += NAMES_AT_ONCE) {
    const request = { AlarmNames: names.slice(from, from + NAMES_AT_ONCE), AlarmTypes, MaxRecords: NAMES_AT_ONCE };
    let NextToken: string | undefined;
    do {
      const page = await aws.client(CloudWatchClient).send(new DescribeAlarmsCommand({ ...request, NextToken }));
      for (const type of AlarmTypes) {
        for (const live of page[`${type}s`] ?? []) {
          alarms.push({
            name: live.AlarmName ?? '',
            type,
            state: live.StateValue ?? '',
            reason: live.StateReason,
            updatedAt: live.StateUpdatedTimestamp?.getTime(),
            changedAt: live.StateTransitionedTimestamp?.getTime(),
          });
        }
      }
      ({ NextToken } = page);
    } while (NextToken);
  }
  return alarms;
}

/** Oldest first. */
export async function readTransitions(aws: Aws, { name, type }: Alarm, since: number): Promise<Transition[]> {
  const items: AlarmHistoryItem[] = [];
  let NextToken: string | undefined;
  do {
    const command = new DescribeAlarmHistoryCommand({
      AlarmName: name,
      AlarmTypes: [type],
      HistoryItemType: 'StateUpdate',
      StartDate: new Date(since),
      ScanBy: 'TimestampAscending',
      NextToken,
    });
    const page = await aws.client(CloudWatchClient).send(command);
    items.push(...(page.AlarmHistoryItems ?? []));
    ({ NextToken } = page);
  } while (NextToken);
  return items.map(transitionOf).filter(({ from, to }) => from !== to);
}

/** `HistoryData` has a limit on its length, so the summary is read where it is not whole. */
function transitionOf({ Timestamp, HistoryData = '', HistorySummary = '' }: AlarmHistoryItem): Transition {
  const at = Timestamp?.getTime() ?? 0;
  try {
    const { oldState, newState } = historyData.parse(JSON.parse(HistoryData));
    return { at, from: oldState.stateValue, to: newState.stateValue, reason: newState.stateReason };
  } catch {
    const [, from = '', to = ''] = /from (\w+) to (\w+)/.exec(HistorySummary) ?? [];
    return { at, from, to };
  }
}
