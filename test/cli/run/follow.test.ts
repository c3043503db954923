import type { Execution } from '../../../cli/control-plane';
import { follow } from '../../../cli/run/follow';
import { runKeys } from '../../../lambdas/contract/keys';
import type { Objects } from '../../../lambdas/store/readers';
import { runResult } from '../results';

const MINUTE = 60_000;
const RESULT = runResult([]);
const reset = Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });

interface Script {
  resultAt?: number;
  /** The types of the run's events. */
  events?: string[];
  /** How long a listing takes. */
  listingMs?: number;
  execution?: (now: number) => Execution | undefined;
  fault?: (now: number) => Error | false;
}

/** Follows a run that has one batch of events, on a clock that only sleeping moves. */
function following(script: Script) {
  const {
    resultAt = Infinity,
    execution = () => ({ status: 'RUNNING' }),
    fault,
    events = ['NOTE'],
    listingMs = 0,
  } = script;
  const seen = { now: 0, polls: [] as number[], events: 0, faults: 0 };
  const batch = `${runKeys.feed('r1')}0/a.json`;
  const runs: Partial<Objects> = {
    async list() {
      seen.polls.push(seen.now);
      seen.now += listingMs;
      const error = fault?.(seen.now);
      if (error) throw error;
      return seen.now >= resultAt ? [batch, runKeys.result('r1')] : [batch];
    },
    async get(key) {
      return {
        etag: '',
        body: JSON.stringify(
          key === batch
            ? events.map((eventType, id) => ({ id: `${id}`, timestamp: 't', eventType, stackName: 'A' }))
            : RESULT,
        ),
      };
    },
  };
  const result = follow({ runs: runs as Objects, execution: async () => execution(seen.now) }, 'r1', {
    clock: { now: () => seen.now, sleep: async (ms) => void (seen.now += ms) },
    onEvents: (events) => (seen.events += events.length),
    onFault: () => seen.faults++,
  });
  return { result, seen };
}

test('Polling starts at 50 ms and slows to 3 s, and each event is shown once', async () => {
  const { result, seen } = following({ resultAt: 10 * MINUTE });
  expect(await result).toEqual(RESULT);
  expect(seen.polls.slice(0, 3)).toEqual([0, 50, 100]);
  expect(seen.polls.at(-1)! - seen.polls.at(-2)!).toBeCloseTo(3000);
  expect(seen.events).toBe(1);
});

test.each([
  ['a stack is at work', ['RUN_STARTED', 'PLAN_READY'], 100],
  ['one stack of two has finished', ['RUN_STARTED', 'RUN_STARTED', 'PLAN_READY', 'RUN_FINISHED'], 100],
  ['the last stack has finished', ['RUN_STARTED', 'PLAN_READY', 'RUN_FINISHED'], 50],
  ['many stacks are at work', Array(11).fill('RUN_STARTED'), 300],
])('When %s, polls are spaced from the start of one to the start of the next', async (_, events, period) => {
  const { result, seen } = following({ events, resultAt: 1000, listingMs: 30 });
  await result;
  expect(seen.polls.slice(0, 3)).toEqual([0, period, 2 * period]);
});

test('A result that can be read before a listing shows it does not end the run early', async () => {
  const { result, seen } = following({ events: ['RUN_STARTED', 'RUN_FINISHED'], resultAt: 200 });
  await result;
  expect(seen.polls.at(-1)).toBe(200);
});

test('An execution that ended with no result is reported as aborted, with the remedy', async () => {
  await expect(following({ execution: () => ({ status: 'ABORTED' }) }).result).rejects.toMatchObject({
    code: 'RUN_ABORTED',
    message: expect.stringContaining('run the command again; it settles what was left'),
  });
});

test('A result written between a poll and the look at the execution is not missed', async () => {
  const first = following({ execution: () => ({ status: 'FAILED' }) });
  await first.result.catch(() => undefined);
  const { result } = following({ execution: () => ({ status: 'FAILED' }), resultAt: first.seen.polls.at(-2)! + 1 });
  expect(await result).toEqual(RESULT);
});

test('An execution that Step Functions does not know yet is waited for, but not for ever', async () => {
  expect(await following({ execution: () => undefined, resultAt: MINUTE }).result).toEqual(RESULT);
  await expect(following({ execution: () => undefined }).result).rejects.toMatchObject({ code: 'RUN_ABORTED' });
});

test('A result that has expired is not called an abort', async () => {
  const execution = () => ({ status: 'SUCCEEDED', stoppedAt: new Date(-31 * 24 * 60 * MINUTE) });
  await expect(following({ execution }).result).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('Spells of network faults are survived, with one notice each', async () => {
  const { result, seen } = following({
    resultAt: 9 * MINUTE,
    fault: (now) => now % (5 * MINUTE) < 4 * MINUTE && reset,
  });
  expect(await result).toEqual(RESULT);
  expect(seen.faults).toBe(2);
});

test.each([
  ['A network fault that lasts', reset],
  ['An expired token', Object.assign(new Error('expired'), { name: 'ExpiredToken' })],
])('%s ends the following', async (_, error) => {
  await expect(following({ fault: () => error }).result).rejects.toBe(error);
});
