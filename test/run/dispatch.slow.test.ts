import { LONGEST_RUN_DAYS } from '../../lambdas/contract/control-plane';
import { pauseAfter } from '../../lambdas/run/dispatcher';
import { ANY_CHANGE, HOUR, Office } from '../approval/support';
import { getAtt, ref } from '../support/apps';
import { custom, type Ending, type Fault, thing } from '../support/simulation';
import { takingTurns } from '../support/simulation/crash-points';
import { expectNothingLost } from '../support/simulation/promises';

let sim: Office;
beforeEach(() => void (sim = new Office()));

const stack = (name: string, properties = {}, dependencies: number[] = []) => ({
  name,
  dependencies,
  resources: { A: thing(properties) },
});
const slow = (name: string, seconds: number, dependencies?: number[]) =>
  stack(name, { ReadyAfterSeconds: seconds }, dependencies);
const statuses = ({ stacks }: Ending) => Object.fromEntries(stacks.map((each) => [each.stack, each.status]));
const causes = ({ stacks }: Ending) => Object.fromEntries(stacks.map((each) => [each.stack, each.failures[0]?.code]));
const timeOf = ({ events }: Ending, name: string, type: string) =>
  Date.parse(events.find(({ stackName, eventType }) => stackName === name && eventType === type)!.timestamp);
const locks = () => [...sim.state.objects.keys()].filter((key) => key.endsWith('/lock.json'));
const historyOf = (name: string) => sim.state.json(`cdkd/${name}/us-east-1/deployments/index.json`).runs;
const running = () => [...sim.machines.executions].filter(([, { status }]) => status === 'RUNNING').map(([id]) => id);

describe.each([true, false])('with short cuts %s', (takesShortCuts) => {
  beforeEach(() => void (sim.takesShortCuts = takesShortCuts));

  test('a stack waits for those that it needs, and for no other', async () => {
    const ending = await sim.deploy([slow('Slow', 600), slow('Base', 200), stack('Top', {}, [1])]);
    const delay = timeOf(ending, 'Top', 'RUN_STARTED') - timeOf(ending, 'Base', 'RUN_FINISHED');
    expect([ending.exitCode, delay >= 0, delay < 2000]).toEqual([0, true, true]);
  });

  test('a stack starts, and reads the new export, while the one before it is still deleting', async () => {
    const app = (Shape: string, more = {}) => [
      {
        name: 'Base',
        resources: { A: thing({ Shape }), ...more },
        template: { Outputs: { [Shape]: { Value: ref('A'), Export: { Name: Shape } } } },
      },
      stack('Top', Shape === 'one' ? {} : { Value: { 'Fn::ImportValue': Shape } }),
    ];
    await sim.deploy(app('one', { Old: custom({ ServiceTimeout: 3600 }) }));
    sim.cloud.handler.answerAfterMs = 600_000;
    const ending = await sim.deploy(app('two'));
    expect(timeOf(ending, 'Base', 'RUN_FINISHED') - timeOf(ending, 'Top', 'RUN_FINISHED')).toBeGreaterThan(500_000);
    expect([
      ending.exitCode,
      sim.live('A', 'Top')?.properties.Value,
      Object.keys(sim.record('Base').resources),
    ]).toEqual([0, sim.live('A', 'Base')?.id, ['A']]);
    expectNothingLost(sim, [ending]);
  });

  test.each([
    [{ stackConcurrency: 2 }, undefined, 2],
    [{ stackConcurrency: 3 }, 1, 1],
    [{}, undefined, 5],
  ])('%j in an account with room for %s stacks runs %i at once', async (options, mostStacks, expected) => {
    sim.mostStacks = mostStacks;
    let most = 0;
    sim.state.onWrite = () => void (most = Math.max(most, locks().length));
    const app = [5, 200, 5, 200, 5].map((seconds, place) => slow(`S${place}`, seconds));
    expect([(await sim.deploy(app, options)).exitCode, most]).toEqual([0, expected]);
  });

  test('a stack that waits for a decision leaves its place, and once approved waits for one', async () => {
    sim.settings.protect = [{ pattern: 'Asks', level: 'any-change' }];
    const app = [stack('Asks'), slow('Slow', 600), stack('Last')];
    const { asked, ended } = await sim.asking(app, { stackConcurrency: 1, approvalVia: 'console' });
    await sim.answer(asked, 'approve', 'approver');
    const ending = await ended();
    expect([ending.exitCode, ending.stacks.map((each) => each.stack)]).toEqual([0, ['Slow', 'Asks', 'Last']]);
  });

  test('cancelling a run rolls back the stacks at work, and begins no other', async () => {
    const { runId, ended } = await sim.asking([slow('Base', 600), stack('Top', {}, [0]), stack('Queued')], {
      stackConcurrency: 1,
    });
    sim.cancel(runId);
    const ending = await ended();
    expect([statuses(ending), sim.cloud.ours(), locks()]).toEqual([
      { Base: 'failed', Top: 'cancelled', Queued: 'cancelled' },
      [],
      [],
    ]);
  });
});

test('a run that waits for an approver invokes nothing between its quarter-hourly looks', async () => {
  const { asked, ended } = await sim.asking([stack('One'), stack('Two', {}, [0])]);
  const before = sim.calls.length;
  await sim.pass(10 * 60_000);
  expect(sim.calls.length).toBe(before);
  await sim.answer(asked, 'reject');
  expect(statuses(await ended())).toEqual({ One: 'failed', Two: 'cancelled' });
});

test("a run's pauses make a week of the turns that its history has room for", () => {
  const seconds = Array.from({ length: Math.floor(25_000 / 22) - 10 }, (_, turn) => pauseAfter(turn));
  expect(seconds.reduce((sum, each) => sum + each)).toBeGreaterThan(LONGEST_RUN_DAYS * 86_400);
  expect(pauseAfter(500)).toBe(0);
});

test.each([
  [false, 5000],
  [true, HOUR / 4],
])('a stack execution that is stopped ends its part of the run (events lost: %s)', async (losesEvents, withinMs) => {
  sim.machines.losesEvents = losesEvents;
  const { runId, ended } = await sim.asking([slow('Base', 1700), stack('Top', {}, [0]), stack('Apart')], {});
  await sim.pass(60_000);
  const stoppedAt = sim.clock.now();
  sim.stop(runId);
  const ending = await ended();
  expect([statuses(ending), causes(ending).Base, sim.clock.now() - stoppedAt < withinMs]).toEqual([
    { Base: 'failed', Top: 'cancelled', Apart: 'succeeded' },
    'RUN_ABORTED',
    true,
  ]);
});

test('stopping a run stops its stacks, rolls nothing back, and leaves locks that the next run takes over', async () => {
  const app = [slow('Base', 600), stack('Top', {}, [0])];
  const { runId, ended } = await sim.asking(app, {});
  sim.stopRun(runId);
  const ending = await ended();
  expect([causes(ending), running(), sim.cloud.ours().length]).toEqual([
    { Base: 'RUN_ABORTED', Top: 'RUN_ABORTED' },
    [],
    1,
  ]);
  expect((await sim.deploy(app, { lockTimeoutMs: 0 })).exitCode).toBe(0);
  expectNothingLost(sim, [ending]);
});

test.each([true, false])('the Lambda of a stopped run changes nothing more (short cuts: %s)', async (takes) => {
  sim.takesShortCuts = takes;
  sim.faultAt = ({ name }) => name.endsWith('/progress.json') && name.startsWith('put') && { abort: true };
  await sim.deploy(stack('App'));
  await sim.quiesce();
  await sim.pass(HOUR);
  expect([sim.cloud.changes, running()]).toEqual([[], []]);
});

test('a dispatcher that keeps crashing stops the stacks, and the result says why', async () => {
  sim.faultAt = ({ task }) => task === 'dispatch' && { die: 'before' };
  const ending = await sim.deploy([slow('One', 200), slow('Two', 1700), stack('Top', {}, [0])]);
  expect([statuses(ending), running()]).toEqual([{ One: 'succeeded', Two: 'failed', Top: 'cancelled' }, []]);
  expect(ending.stacks.at(-1)?.failures[0]?.message).toContain('"dispatch" task kept crashing');
});

test("a lock stays its run's while a stack moves to an execution of its own", async () => {
  const first = sim.start('deploy', slow('App', 300));
  sim.faultAt = ({ name }) => name === 'start execution' && { stallMs: 20_000 };
  await sim.pass(1000);
  const second = await sim.deploy(stack('App'));
  expect([(await first.ending).exitCode, second.exitCode]).toEqual([0, 0]);
  expect(timeOf(second, 'App', 'PLAN_READY')).toBeGreaterThan(timeOf(await first.ending, 'App', 'RUN_FINISHED'));
});

test('a lock is freed whose stack was stopped before its execution had inherited it, while the run goes on', async () => {
  sim.faultAt = ({ name, task }) =>
    task === 'lock' && name.endsWith('/results/0.json') && { die: 'before', abort: true };
  const { ending } = sim.start('deploy', [slow('Stopped', 200), slow('Other', 900)]);
  await sim.pass(300_000);
  expect([running().length, locks()]).toEqual([2, ['cdkd/Other/us-east-1/lock.json']]);
  expect(causes(await sim.clock.until(ending)).Stopped).toBe('RUN_ABORTED');
});

test('a run that began with tiers asks, finishes and cancels as it would have', async () => {
  sim.machines.runsTiers = true;
  const app = [stack('Base', { Refuse: 'Make' }), stack('Top', {}, [0]), stack('Apart')];
  const ending = await sim.attended(app, ANY_CHANGE);
  expect([statuses(ending), locks()]).toEqual([{ Base: 'failed', Top: 'cancelled', Apart: 'succeeded' }, []]);
});

describe('an unchanged stack', () => {
  const app = [stack('One'), stack('Two')];
  beforeEach(() => sim.deploy(app));

  test('takes no lock, and has its own events in its history', async () => {
    const before = sim.state.written.length;
    const { runId } = await sim.deploy(app);
    const lines = sim.state.objects.get(`cdkd/Two/us-east-1/deployments/${runId}.jsonl`)!.body.trim().split('\n');
    expect(sim.state.written.slice(before).filter(({ key }) => !key.includes('/deployments/'))).toEqual([]);
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([
      { stackName: 'Two', eventType: 'RUN_STARTED' },
      { stackName: 'Two', eventType: 'RUN_FINISHED' },
    ]);
  });

  test('waits for a run that holds it, and then undoes what that has changed', async () => {
    const other = sim.start('deploy', stack('One', { Value: 'other', ReadyAfterSeconds: 200 }));
    await sim.pass(100);
    const { stacks } = await sim.deploy(app);
    await other.ending;
    expect([stacks.at(-1)?.counts.updated, sim.live('A', 'One')?.properties.Value]).toEqual([1, undefined]);
  });

  test('that a later run reports late does not cut short a run that has begun to change it', async () => {
    const changing = sim.start('deploy', stack('One', { Shape: 'new', ReadyAfterSeconds: 200 }));
    await sim.pass(5000);
    const later = { runId: 'later', startedAt: new Date(sim.clock.now()).toISOString(), committed: true };
    sim.state.write('cdkd/One/us-east-1/deployments/index.json', JSON.stringify({ runs: [later] }));
    expect((await sim.clock.until(changing.ending)).exitCode).toBe(0);
  });

  test('is changed after all if what its template reads has', async () => {
    const pair = (Shape: string) => [
      { ...stack('One', { Shape }), template: { Outputs: { Arn: { Value: getAtt('A', 'Arn') } } } },
      stack('Two', { Value: { 'Fn::GetStackOutput': { StackName: 'One', OutputName: 'Arn' } } }),
    ];
    await sim.deploy(pair('one'));
    await sim.deploy(pair('two'));
    expect(sim.live('A', 'Two')?.properties.Value).toBe(`arn:${sim.live('A', 'One')?.id}`);
  });
});

const FAULTS: Fault[] = [
  { die: 'before' },
  { die: 'after' },
  { duplicate: true },
  { duplicate: true, stallMs: 400_000 },
  { die: 'after', abort: true },
  { abort: true },
];

test.each(FAULTS)('a run of stacks that wait, need others and are unchanged survives %j at any call', async (fault) => {
  const app = [stack('Same'), stack('Slow'), stack('Quick'), stack('Top', {}, [1, 2])];
  const attempt = async (at: number) => {
    sim = new Office();
    await sim.deploy(app.slice(0, 1));
    // Its lock is held for a moment, so that it moves to an execution of its own.
    const lock = { owner: 'cdkd', timestamp: 0, expiresAt: sim.clock.now() + 900 };
    sim.state.write('cdkd/Slow/us-east-1/lock.json', JSON.stringify(lock));
    const before = sim.calls.length;
    sim.faultAt = () => sim.calls.length === before + at + 1 && fault;
    const ending = await sim.deploy(app);
    await sim.quiesce();
    return { ending, calls: sim.calls.slice(before) };
  };
  const { calls } = await attempt(-1);
  // The calls of a stack's own tasks have their crash points elsewhere.
  const points = [...calls.entries()].filter(
    ([, { task, name }]) => !['plan', 'wave'].includes(task) && !(task === 'release' && name.includes('/Top/')),
  );
  for (const [at, { name, task }] of takingTurns(points, FAULTS.length)) {
    const { ending } = await attempt(at);
    sim.faultAt = () => undefined;
    const last = fault.abort ? await sim.deploy(app) : ending;
    const histories = app.map((each) => historyOf(each.name)[0]).map(({ runId, result }) => [runId, result]);
    expect({ at: `${at} ${task} ${name}`, exitCode: last.exitCode, made: sim.cloud.ours().length, histories }).toEqual({
      at: `${at} ${task} ${name}`,
      exitCode: 0,
      made: 4,
      histories: app.map(() => [last.runId, 'SUCCEEDED']),
    });
    expectNothingLost(sim, [ending, last]);
  }
});
