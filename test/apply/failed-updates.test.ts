import { policy, Simulation, thing } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';

// A policy's update has reached one new holder, failed at the next, and was not rolled back.

let sim: Simulation;
let isRefused: (holder: string) => boolean;

const on = (name: string, ...holders: string[]) => ({ name, resources: { Kept: thing(), P: policy(holders, name) } });
const owners = () => Object.fromEntries([...sim.cloud.policies].map(([id, body]) => [id, JSON.parse(body).Sid]));

beforeEach(async () => {
  sim = new Simulation();
  isRefused = (holder) => holder === 'third';
  const put = sim.cloud.putPolicy.bind(sim.cloud);
  sim.cloud.putPolicy = (holder, body) => {
    if (isRefused(holder)) throw refusal('InvalidParameter', `${holder} takes no policy yet`);
    put(holder, body);
  };
  await sim.deploy(on('A', 'first'));
  await sim.deploy(on('A', 'first', 'second', 'third'), { rollback: false });
  isRefused = () => false;
});

test('the next deploy takes the place that it reached for its own', async () => {
  const { result } = await sim.deploy(on('A', 'first', 'second'));
  expect([result.failures, owners()]).toEqual([[], { first: 'A', second: 'A' }]);
});

test.each(['destroy', 'deploy'] as const)('a %s that deletes the policy clears that place too', async (command) => {
  expect(owners()).toEqual({ first: 'A', second: 'A' });
  const { exitCode } = await sim.run(command, { name: 'A', resources: { Kept: thing() } });
  expect([exitCode, owners()]).toEqual([0, {}]);
});

test('a delete that is refused one of those places goes on, and says what may remain', async () => {
  const clear = sim.cloud.clearPolicy.bind(sim.cloud);
  sim.cloud.clearPolicy = (holder) => {
    if (holder === 'second') throw refusal('AccessDenied', 'Not allowed', 403);
    clear(holder);
  };
  const { result } = await sim.run('destroy', { name: 'A' });
  expect([sim.record('A'), result.warnings]).toEqual([
    undefined,
    [expect.stringMatching(/policy:second.*Not allowed/)],
  ]);
});

describe('the place that it never reached, and that another stack has taken since,', () => {
  beforeEach(() => sim.deploy(on('B', 'third')));

  test.each([
    ['deploy', { first: 'A' }],
    ['rollback', { first: 'A' }],
    ['destroy', {}],
  ] as const)('is not cleared by a %s', async (command, ours) => {
    await sim.run(command, on('A', 'first'), { revertFailed: true });
    expect(owners()).toEqual({ ...ours, third: 'B' });
  });

  test('is not overwritten', async () => {
    const { result } = await sim.deploy(on('A', 'first', 'second', 'third'));
    expect([result.failures[0].code, owners().third]).toEqual(['NAME_TAKEN', 'B']);
  });
});
