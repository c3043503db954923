import { parseDuration } from '../../../cli/flag-values';
import { newRunId } from '../../../cli/names';
import { optionsOf, type RunFlags } from '../../../cli/run/flags';
import { refusal } from '../fixtures';

test.each([
  ['0', 0],
  ['250ms', 250],
  ['90s', 90_000],
  ['1.5m', 90_000],
  ['1h30m', 5_400_000],
  ['12h', 43_200_000],
])('The duration %s is %d ms', (text, ms) => expect(parseDuration('--flag', text)).toBe(ms));

test('Flags become the options of a run, and no other flag is uploaded', () => {
  const options = optionsOf({
    fail: true,
    concurrency: '5',
    lockTimeout: '0',
    resourceTimeout: ['10m', 'Custom::Seed=1h'],
    rollback: false,
    parameters: ['Key=hunter2'],
  });
  expect(options).toMatchObject({
    failOn: 'any-change',
    concurrency: 5,
    lockTimeoutMs: 0,
    resourceTimeoutsMs: { '*': 600_000, 'Custom::Seed': 3_600_000 },
    rollback: false,
    cfnFallback: true,
  });
  expect(JSON.stringify(options)).not.toContain('hunter2');
});

test.each<[RunFlags, string]>([
  [{ lockTimeout: '30' }, 'such as 90s'],
  [{ lockTimeout: '' }, 'such as 90s'],
  [{ lockTimeout: '-1s' }, 'such as 90s'],
  [{ lockTimeout: '13h' }, 'at most 12h'],
  [{ resourceTimeout: ['0s'] }, 'longer than zero'],
  [{ resourceTimeout: ['Queue=5m'] }, 'not a resource type'],
  [{ concurrency: '1.5' }, 'whole number'],
  [{ concurrency: '501' }, 'from 1 to 500'],
  [{ stackConcurrency: '0' }, '--stack-concurrency takes a whole number from 1 to 500'],
  [{ bake: '10' }, 'such as 90s'],
  [{ bake: '0' }, 'longer than zero'],
  [{ alarm: ['Errors'] }, 'Add --bake'],
  [{ bake: '1m', alarm: [''] }, 'the name of a CloudWatch alarm'],
  [{ move: ['Shop.Table'] }, 'takes OLD=NEW'],
  [{ move: ['Shop.Table='] }, 'takes OLD=NEW'],
  [{ move: ['A.B=A.C', 'A.B=A.D'] }, 'two moves from A.B'],
  [{ move: ['A.B=A.D', 'A.C=A.D'] }, 'two moves to A.D'],
  [{ recreateViaCcApi: ['Q'], recreateViaSdkProvider: ['Q'] }, 'Choose one'],
])('%j is refused: %s', (flags, message) => expect(refusal(() => optionsOf(flags))).toContain(message));

test("A run's id has cdkd's form", () => {
  expect(newRunId(new Date('2026-12-25T02:53:25.301Z'))).toMatch(/^20261225T025325301Z-[0-9a-f]{8}$/);
});
