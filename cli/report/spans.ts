import { addressIn } from '../../lambdas/contract/address';
import type { EventType, RunEvent } from '../../lambdas/contract/events';
import { own } from '../../lambdas/contract/json';
import type { StackRecord } from './load';

/** A stack's phases, in the order in which they run. One ends before the next begins. */
export const PHASES = ['forward', 'clean-up', 'rollback'] as const;
export type Phase = (typeof PHASES)[number];

export interface Interval {
  start: number;
  end: number;
}

/** One operation on one resource. */
export interface Span extends Interval {
  address: string;
  phase: Phase;
  state: 'open' | 'done' | 'failed' | 'retained' | 'skipped';
  /** Its latest event. */
  event: RunEvent;
}

export interface Wait extends Interval {
  on: 'lock' | 'approval' | 'bake';
  open: boolean;
}

export interface Timeline extends Interval {
  /** In order of their start. */
  spans: Span[];
  waits: Wait[];
  /** When its plan was ready. */
  planned?: number;
  /** When each wave began. */
  waves: number[];
}

const STATES = new Map<EventType, Span['state']>([
  ['RESOURCE_STARTED', 'open'],
  ['RESOURCE_SUCCEEDED', 'done'],
  ['RESOURCE_FAILED', 'failed'],
  ['RESOURCE_RETAINED', 'retained'],
  ['RESOURCE_SKIPPED', 'skipped'],
  ['ROLLBACK_RESOURCE_SUCCEEDED', 'done'],
  ['ROLLBACK_RESOURCE_FAILED', 'failed'],
]);

const timeOf = ({ timestamp }: RunEvent): number => Date.parse(timestamp);

/** Undefined for a stack that has not begun. What has not ended is drawn up to `until`. */
export function timelineOf(stack: StackRecord, until: number): Timeline | undefined {
  const { events } = stack;
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return undefined;
  const end = events.some(({ eventType }) => eventType === 'RUN_FINISHED') ? timeOf(last) : until;
  const spans = spansOf(stack, end);
  const waits = waitsIn(events, end);
  // A bake looks at its alarms in hundreds of waves, which would hide its bar.
  const isInBake = (at: number): boolean =>
    waits.some((wait) => wait.on === 'bake' && wait.start < at && at < wait.end);
  return {
    start: Math.min(timeOf(first), spans[0]?.start ?? Infinity),
    end,
    spans,
    waits,
    planned: events.filter(({ eventType }) => eventType === 'PLAN_READY').map(timeOf)[0],
    waves: events
      .filter(({ eventType }) => eventType === 'WAVE_STARTED')
      .map(timeOf)
      .filter((at) => !isInBake(at)),
  };
}

function spansOf({ name, events, plan }: StackRecord, until: number): Span[] {
  const spans = new Map<string, Span>();
  let undoing = false;
  for (const event of events) {
    const { eventType, id = '', stackName, logicalId = '', durationMs = 0, operation } = event;
    undoing ||= eventType.startsWith('ROLLBACK_');
    const state = STATES.get(eventType);
    // The events of one operation have the same id, but for the type at its end.
    const key = id.slice(0, -eventType.length);
    if (!state || (state === 'open' && spans.has(key))) continue;
    const address = addressIn(stackName.slice(name.length + 1), logicalId);
    const removes = operation === 'DELETE' && !own(plan?.steps, address)?.deleteFirst;
    const phase = spans.get(key)?.phase ?? (undoing ? 'rollback' : removes ? 'clean-up' : 'forward');
    const at = timeOf(event);
    spans.set(key, { address, phase, state, event, start: at - durationMs, end: state === 'open' ? until : at });
  }
  return [...spans.values()].sort((a, b) => a.start - b.start || a.end - b.end);
}

function waitsIn(events: RunEvent[], until: number): Wait[] {
  const wait = (on: Wait['on'], began: RunEvent, endedAt: string | undefined): Wait => {
    const end = Math.max(timeOf(began), endedAt === undefined ? until : Date.parse(endedAt));
    return { on, start: timeOf(began), end, open: endedAt === undefined };
  };
  const locked = events.find(({ eventType }) => eventType === 'LOCK_WAITING');
  // Taking the lock has no event of its own, so the wait lasts until the next thing that happens.
  const next = events[events.findLastIndex(({ eventType }) => eventType === 'LOCK_WAITING') + 1];
  const baking = events.find(({ eventType }) => eventType === 'BAKE_STARTED');
  const cutAt = events.find(
    ({ eventType }) => eventType === 'ROLLBACK_STARTED' || eventType === 'RUN_FINISHED',
  )?.timestamp;
  const bakedAt = [cutAt, baking?.expiresAt]
    .filter((at) => at !== undefined && Date.parse(at) <= until)
    .sort((a = '', b = '') => a.localeCompare(b))[0];
  return [
    ...(locked ? [wait('lock', locked, next?.timestamp)] : []),
    ...approvalsIn(events).map(({ asked, decision }) => wait('approval', asked, decision?.at)),
    ...(baking ? [wait('bake', baking, bakedAt)] : []),
  ];
}

export function approvalsIn(events: RunEvent[]): { asked: RunEvent; decision: RunEvent['decision'] }[] {
  return events
    .filter(({ eventType }) => eventType === 'APPROVAL_REQUESTED')
    .map((asked) => ({
      asked,
      decision: events.find(({ decision }) => decision && decision.question === asked.question)?.decision,
    }));
}
