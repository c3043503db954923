import { type Alarm, readTransitions, type Transition } from '../../aws/alarms';
import type { Aws } from '../../aws/aws';

/** The stretch of time that a bake answers for. */
export interface Period {
  /** When the stack began to change. */
  changedAt: number;
  /** When the last change was done. */
  bakingAt: number;
}

/** What an alarm has done since the stack began to change. */
export interface Conduct {
  /** It was in ALARM before that. */
  wasFiring: boolean;
  /** It has gone into ALARM in a way that counts against the change. */
  fired?: { at: number; reason?: string };
}

export async function conductOf(aws: Aws, alarm: Alarm, period: Period): Promise<Conduct> {
  // CloudWatch may give a time in whole seconds.
  const since = period.changedAt - (period.changedAt % 1000);
  if (alarm.updatedAt !== undefined && alarm.updatedAt < since) return { wasFiring: alarm.state === 'ALARM' };
  const transitions = await readTransitions(aws, alarm, since);
  // The history may lag behind the alarm itself.
  const { state, changedAt = 0, reason } = alarm;
  const last = transitions.at(-1);
  if (last ? last.to !== state && changedAt > last.at : changedAt >= since)
    transitions.push({ at: changedAt, from: last?.to ?? '', to: state, reason });
  return judge(state, transitions, period);
}

/** One that was firing counts against the change only if it is OK for a while, and then fires during the bake. */
function judge(state: string, transitions: Transition[], { bakingAt }: Period): Conduct {
  const wasFiring = (transitions[0]?.from ?? state) === 'ALARM';
  const fired = transitions.find(({ at, to }, place) => {
    const hadRecovered = transitions.slice(0, place).some((earlier) => earlier.to === 'OK');
    return to === 'ALARM' && (!wasFiring || (hadRecovered && at >= bakingAt));
  });
  return { wasFiring, fired };
}
