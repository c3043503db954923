import { pending } from '../../lambdas/providers/provider';
import { inStages } from '../../lambdas/providers/shared/steps';
import { finish } from '../support/provider';
import { refusal } from '../support/mocked-calls';

const patience = { passing: [{ name: 'NotYet' }], busy: [{ name: 'Busy', message: /in progress/ }] };

function refusing(times: number, error: Error) {
  let left = times;
  return async () => {
    if (left-- > 0) throw error;
  };
}

test('a step resumes at the stage that was pending', async () => {
  const [first, last] = [jest.fn(async () => {}), jest.fn(async () => {})];
  const wait = jest.fn().mockResolvedValueOnce(pending('soon', 1)).mockResolvedValue(undefined);
  await finish((at) => inStages(patience, at, [first, false, wait, last]));
  expect([first, wait, last].map((stage) => stage.mock.calls.length)).toEqual([1, 2, 1]);
});

test.each([
  ['each stage has its own patience', [refusing(30, refusal('NotYet')), refusing(30, refusal('NotYet'))]],
  ['a busy resource is waited for without limit', [refusing(150, refusal('Busy', 'update in progress'))]],
])('%s', async (_, stages) => {
  await expect(finish((at) => inStages(patience, at, stages))).resolves.toBeUndefined();
});

test.each([
  ['a passing refusal that does not pass', 150, refusal('NotYet')],
  ['an error that only shares its name with a busy one', 1, refusal('Busy', 'already exists')],
])('%s stands', async (_, times, error) => {
  const stage = refusing(times, error);
  await expect(finish((at) => inStages(patience, at, [stage]))).rejects.toBe(error);
});
