import { pending } from '../../lambdas/providers/provider';
import { runSubsteps } from '../../lambdas/providers/shared/steps';
import { finish, now } from '../support/provider';
import { refusal } from '../support/mocked-calls';

const retry = { transient: ['NotYet'], busy: [{ name: 'Busy', message: /in progress/ }] };

function refusing(times: number, error: Error) {
  let left = times;
  return async () => {
    if (left-- > 0) throw error;
  };
}

test('a step resumes at the substep that was pending', async () => {
  const [first, last] = [jest.fn(async () => {}), jest.fn(async () => {})];
  const wait = jest.fn().mockResolvedValueOnce(pending('soon', 1)).mockResolvedValue(undefined);
  await finish((at) => runSubsteps(now, retry, at, [first, false, wait, last]));
  expect([first, wait, last].map((substep) => substep.mock.calls.length)).toEqual([1, 2, 1]);
});

test.each([
  ['each substep has its own patience', [refusing(180, refusal('NotYet')), refusing(180, refusal('NotYet'))]],
  ['a busy resource is waited for without limit', [refusing(350, refusal('Busy', 'update in progress'))]],
])('%s', async (_, substeps) => {
  await expect(finish((at) => runSubsteps(now, retry, at, substeps))).resolves.toBeUndefined();
});

test.each([
  ['a transient error that persists', 350, refusal('NotYet')],
  ['an error that only shares its name with a busy one', 1, refusal('Busy', 'already exists')],
])('%s stands', async (_, times, error) => {
  const substep = refusing(times, error);
  await expect(finish((at) => runSubsteps(now, retry, at, [substep]))).rejects.toBe(error);
});
