import { waitForBlockers } from '../../lambdas/providers/ec2/blockers';
import type { Step } from '../../lambdas/providers/provider';
import { Patience } from '../../lambdas/providers/shared/patience';
import { retrying, runSubsteps } from '../../lambdas/providers/shared/steps';
import { refusal } from '../support/mocked-calls';

type Poll = (now: () => number, checkpoint: any) => Promise<Step<unknown>>;

/** Polls at a fixed interval, with only stored JSON carried from one poll to the next, until the step fails. */
async function secondsUntilFailure(poll: Poll, everySeconds: number, checkpoint?: unknown) {
  for (let seconds = 0; seconds < 3600; seconds += everySeconds) {
    const step = await poll(() => 1.8e12 + seconds * 1000, checkpoint).catch(() => undefined);
    if (!step) return seconds;
    if (step.status === 'done') break;
    checkpoint = JSON.parse(JSON.stringify(step)).checkpoint;
  }
  return undefined;
}

const refuse = () => Promise.reject(refusal('NotYet'));
const call: Poll = (now, at) => retrying(now, ['NotYet'], at, refuse);
const blocked: Poll = async (now, at) => waitForBlockers([{ name: 'eni-1' }], 'In use', new Patience(now, at));

describe.each([0.25, 2, 60])('polled every %d s', (every) => {
  test.each<[string, Poll, number]>([
    ['a call', call, 300],
    ['a substep', (now, at) => runSubsteps(now, { transient: ['NotYet'] }, at, [false, refuse]), 300],
    ['a blocked delete', blocked, 600],
  ])('%s is given the same time', async (_, poll, seconds) => {
    expect(await secondsUntilFailure(poll, every)).toBe(seconds);
  });
});

describe("release 0.1's count of tries", () => {
  test('is taken as time already spent', async () => {
    expect([await secondsUntilFailure(call, 1, 30), await secondsUntilFailure(blocked, 1, 30)]).toEqual([240, 540]);
  });

  test('resumes at its substep', async () => {
    const earlier = jest.fn(async () => {});
    const poll: Poll = (now, at) => runSubsteps(now, { transient: ['NotYet'] }, at, [earlier, refuse]);
    expect([await secondsUntilFailure(poll, 1, [1, 30]), earlier.mock.calls]).toEqual([240, []]);
  });
});

test('time spent on blockers that were leaving is not held against those that stay', async () => {
  const poll: Poll = async (now, at) =>
    waitForBlockers([{ name: 'eni-1', leaving: now() < 1.8e12 + 900_000 }], 'In use', new Patience(now, at));
  expect(await secondsUntilFailure(poll, 60)).toBe(1500);
});
