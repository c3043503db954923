import type { Played } from './play';
import { shrink } from './shrink';
import type { Step } from './steps';

const mockBreach = { promise: 2, message: 'foreign delete: a thing' };

// In this world a destroy of A breaks a promise if A has been deployed, and does so in another way if it has not.
jest.mock('./play', () => ({
  ...jest.requireActual('./play'),
  async play(steps: { do: string; stack?: string }[]): Promise<Played> {
    const verbs = steps.map((step) => `${step.do} ${step.stack}`);
    const log = verbs.slice(0, verbs.indexOf('destroy A') + 1);
    if (log.length === 0) return { log: verbs };
    return { log, breach: log.includes('deploy A') ? mockBreach : { promise: 5, message: 'no end: at all' } };
  },
}));

test('a failure shrinks to the steps and fields that its own kind of breach needs', async () => {
  const steps: Step[] = [
    { do: 'edit', stack: 'B', at: 'R0', name: 'x' },
    { do: 'deploy', stack: 'A', noRollback: true, jitter: 7 },
    { do: 'scrub' },
    { do: 'destroy', stack: 'A', and: 'B' },
    { do: 'deploy', stack: 'B' },
  ];
  expect(await shrink(steps, mockBreach)).toEqual([
    { do: 'deploy', stack: 'A' },
    { do: 'destroy', stack: 'A' },
  ]);
});
