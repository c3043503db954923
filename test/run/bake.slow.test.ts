import type { RunOptions } from '../../lambdas/contract/request';
import { ref } from '../support/apps';
import { child, type SimulatedStack, Simulation, thing } from '../support/simulation';
import { alarm, Alarms } from '../support/simulation/alarms';
import { refusal } from '../support/simulation/cloud';
import { takingTurns } from '../support/simulation/crash-points';

const SCALING = 'arn:aws:autoscaling:us-east-1:111111111111:scalingPolicy:1:resource/ecs/service/a:policyName/up';
const MINUTE = 60_000;

let sim: Simulation;
let alarms: Alarms;

const app = (Value: string, more: object = { Errors: alarm({ AlarmName: 'errors' }) }) => ({
  resources: { Api: thing({ Value }), ...more },
});

async function deployed(stack: SimulatedStack | SimulatedStack[] = app('old')) {
  sim = new Simulation();
  alarms = new Alarms(sim);
  expect((await sim.deploy(stack)).exitCode).toBe(0);
  await sim.clock.until(sim.clock.sleep(MINUTE));
}

/** Deploys with a bake of a minute, and does each thing that many seconds after the start. */
function baked(
  stack: SimulatedStack | SimulatedStack[],
  script: Record<number, (runId: string) => unknown> = {},
  options: Partial<RunOptions> = {},
) {
  const { runId, ending } = sim.start('deploy', stack, { bakeMs: MINUTE, ...options });
  for (const [seconds, step] of Object.entries(script)) void sim.clock.sleep(+seconds * 1000).then(() => step(runId));
  return sim.clock.until(ending);
}

const fire = (name = 'errors') => alarms.set(name, 'ALARM');
const recover = (name = 'errors') => alarms.set(name, 'OK');
const value = () => sim.live('Api')?.properties.Value;
const fired = (name: string) => ({
  status: 'failed',
  committed: false,
  rollback: 'completed',
  failures: [{ code: 'ALARM_FIRED', message: expect.stringContaining(`Alarm ${name} fired`) }],
});

test('A changed stack sleeps through its bake with the old resource kept, and then commits', async () => {
  await deployed({ resources: { ...app('old').resources, Store: thing({ Shape: 'a' }) } });
  let during: unknown;
  const { result, waits, events } = await baked(
    { resources: { ...app('new').resources, Store: thing({ Shape: 'b' }) } },
    { 55: () => (during = [value(), sim.cloud.ours().length]) },
  );
  expect(during).toEqual(['new', 3]);
  expect([result.status, result.warnings, sim.cloud.ours().length]).toEqual(['succeeded', undefined, 2]);
  expect(waits.reduce((sum, each) => sum + each)).toBeGreaterThan(55);
  expect(events.find(({ eventType }) => eventType === 'BAKE_STARTED')?.message).toBe('Watching errors.');
});

test('A stack that does not change is not baked, nor one whose template only has a new description', async () => {
  await deployed();
  for (const template of [{}, { Description: 'New' }]) {
    const { result, waits } = await baked({ ...app('old'), template });
    expect([result.status, waits]).toEqual(['succeeded', []]);
  }
});

test.each([{ dependencies: [0] }, { stage: 1 }])(
  'An alarm ends the bake early, and holds back a stack with %j',
  async (order) => {
    await deployed();
    const later = { name: 'Later', ...app('new', {}), ...order };
    const { stacks, exitCode } = await baked(
      [
        { ...app('new'), stage: 0 },
        { stage: 0, ...later },
      ],
      { 20: () => fire() },
    );
    expect(stacks).toMatchObject([fired('errors'), { status: 'cancelled' }]);
    expect(stacks[0]!.durationMs).toBeLessThan(30_000);
    expect([exitCode, value(), sim.record('Later')]).toEqual([1, 'old', undefined]);
  },
);

test('An alarm that fires and recovers between two looks counts, however many changes came before', async () => {
  await deployed();
  const noise = () => (recover(), alarms.set('errors', 'INSUFFICIENT_DATA'), recover());
  const { result } = await baked(app('new'), { 20: () => (noise(), fire(), recover()) });
  expect(result).toMatchObject(fired('errors'));
});

test('An alarm counts before its history shows it, and a blip counts once the history does', async () => {
  await deployed();
  alarms.historyLagMs = 30_000;
  expect((await baked(app('new'), { 58: () => fire() })).result).toMatchObject(fired('errors'));
  recover();
  await sim.clock.until(sim.clock.sleep(MINUTE));
  expect((await baked(app('new'), { 10: () => (fire(), recover()) })).result).toMatchObject(fired('errors'));
});

test('An alarm that fires while a slow resource is still being made counts', async () => {
  await deployed();
  const slow = { resources: { ...app('new').resources, Slow: thing({ ReadyAfterSeconds: 300 }) } };
  expect((await baked(slow, { 10: () => fire(), 20: () => recover() })).result).toMatchObject(fired('errors'));
});

test('New alarms are watched, in nested stacks too', async () => {
  await deployed();
  const Resources = Object.fromEntries(['a', 'b', 'c'].map((name) => [name, alarm({ AlarmName: name })]));
  const stack = { ...app('old', { Child: child() }), nested: { Child: { Resources } } };
  expect((await baked(stack, { 20: () => fire('c') })).result).toMatchObject(fired('c'));
  expect([...alarms.all.keys()]).toEqual(['errors']);
});

describe('An alarm that was already firing', () => {
  beforeEach(async () => {
    await deployed();
    fire();
    await sim.clock.until(sim.clock.sleep(2000));
  });
  const reported = (name: string) => [expect.stringContaining(`Alarm ${name} was already firing`)];

  test.each([{}, { 20: () => recover() }, { 20: () => (alarms.set('errors', 'INSUFFICIENT_DATA'), fire()) }])(
    'is reported, and lets a fix through (%#)',
    async (script) => {
      const { result } = await baked(app('fix'), script);
      expect(result).toMatchObject({ status: 'succeeded', warnings: reported('errors') });
    },
  );

  test('counts if it recovers and then fires again', async () => {
    expect((await baked(app('fix'), { 20: () => recover(), 40: () => fire() })).result).toMatchObject(fired('errors'));
  });

  test('lets a fix through that gives it a new name', async () => {
    const { result } = await baked(app('fix', { Errors: alarm({ AlarmName: 'faults' }) }), { 9: () => fire('faults') });
    expect(result).toMatchObject({ status: 'succeeded', warnings: reported('faults') });
  });
});

test('An alarm that drives scaling is watched only by name, and a stack with no other says so', async () => {
  const scaling = { Busy: alarm({ AlarmName: 'busy', AlarmActions: [ref('Policy')] }) };
  const template = { Parameters: { Policy: { Type: 'String', Default: SCALING } } };
  await deployed({ ...app('old', scaling), template });
  const { result } = await baked(
    { ...app('new', scaling), template },
    { 20: () => fire('busy'), 30: () => recover('busy') },
  );
  expect(result).toMatchObject({ status: 'succeeded', warnings: [expect.stringContaining('watches nothing')] });
  const named = await baked({ ...app('newer', scaling), template }, { 20: () => fire('busy') }, { alarms: ['busy'] });
  expect(named.result).toMatchObject(fired('busy'));
});

test('An alarm that the deploy removes is not watched, and the removal is said to come later', async () => {
  await deployed();
  const { result } = await baked(app('old', {}), { 20: () => fire() });
  expect(result.status).toBe('succeeded');
  expect(result.warnings).toEqual([expect.stringContaining('has no alarm'), expect.stringContaining('only after')]);
});

test.each(['CompositeAlarm', 'LogAlarm'] as const)("A named %s takes the place of the stack's own", async (kind) => {
  await deployed();
  alarms.add('site', 'OK', kind);
  const script = { 10: () => fire(), 30: () => (fire('site'), recover('site')) };
  expect((await baked(app('new'), script, { alarms: ['site'] })).result).toMatchObject(fired('site'));
});

test('A named alarm must exist, or be made by the deploy, before anything changes', async () => {
  await deployed();
  for (const dryRun of [false, true]) {
    const { result } = await baked(app('new'), {}, { alarms: ['errors', 'eror'], dryRun });
    expect(result).toMatchObject({ unchanged: true, failures: [{ problems: [{ where: '--alarm eror' }] }] });
  }
  const making = app('new', { Fresh: alarm({ AlarmName: 'fresh' }) });
  expect((await baked(making, { 20: () => fire('fresh') }, { alarms: ['fresh'] })).result).toMatchObject(
    fired('fresh'),
  );
});

test('A dry run does not wait, and says that there would be nothing to watch', async () => {
  await deployed(app('old', {}));
  const { result, waits } = await baked(app('new', {}), {}, { dryRun: true });
  expect([waits, result.changes?.warnings]).toEqual([[], [expect.stringContaining('watches nothing')]]);
});

test('An alarm that is deleted meanwhile fails the bake if it was named, and is reported otherwise', async () => {
  await deployed();
  const own = await baked(app('new'), { 20: () => alarms.all.delete('errors') });
  expect(own.result).toMatchObject({
    status: 'succeeded',
    warnings: [expect.stringContaining('could not be watched')],
  });
  alarms.add('site');
  const named = await baked(app('newer'), { 20: () => alarms.all.delete('site') }, { alarms: ['site'] });
  expect(named.result).toMatchObject({ rollback: 'completed', failures: [{ code: 'ALARM_UNREADABLE' }] });
});

test('Alarms that cannot be read are never taken to be quiet', async () => {
  const outage = Object.assign(new Error('Unavailable'), { $metadata: { httpStatusCode: 503 } });
  const unreadable = { rollback: 'completed', failures: [{ code: 'ALARM_UNREADABLE' }] };
  await deployed();
  const passing = { 20: () => (alarms.fault = outage), 50: () => (fire(), recover()), 120: () => delete alarms.fault };
  expect((await baked(app('new'), passing)).result).toMatchObject(fired('errors'));
  for (const fault of [outage, refusal('AccessDenied', 'Not allowed')]) {
    delete alarms.fault;
    expect((await baked(app('new'), { 20: () => (alarms.fault = fault) })).result).toMatchObject(unreadable);
  }
  expect((await baked(app('new'), {}, { alarms: ['errors'] })).result).toMatchObject({
    unchanged: true,
    failures: [{ problems: [{ message: expect.stringContaining('cannot be read') }] }],
  });
});

test('cancel ends a bake within seconds, with a rollback', async () => {
  await deployed();
  const { result } = await baked(app('new'), { 20: (runId) => sim.cancel(runId) }, { bakeMs: 30 * MINUTE });
  expect(result).toMatchObject({ rollback: 'completed', failures: [{ code: 'RUN_CANCELLED' }] });
  expect([value(), result.durationMs < 30_000]).toEqual(['old', true]);
});

test('With --no-rollback the changes stay uncommitted, and rollback undoes them', async () => {
  await deployed();
  const { result } = await baked(app('new'), { 20: () => fire() }, { rollback: false });
  expect([result, value()]).toMatchObject([{ ...fired('errors'), rollback: 'kept' }, 'new']);
  expect([(await sim.run('rollback')).exitCode, value()]).toEqual([0, 'old']);
});

describe('After an execution was stopped in its bake', () => {
  beforeEach(async () => {
    await deployed();
    await baked(app('new'), { 20: (runId) => sim.stop(runId) });
  });

  test('the same deploy bakes in full, though it has nothing left to change', async () => {
    const { result } = await baked(app('new'), { 80: () => fire() }, { bakeMs: 2 * MINUTE });
    expect(result).toMatchObject({ committed: false, failures: [{ code: 'ALARM_FIRED' }] });
    expect(result.warnings).toEqual([expect.stringContaining('cdkwave rollback App')]);
    expect([(await sim.run('rollback')).exitCode, value()]).toEqual([0, 'old']);
  });

  test('an alarm that has fired since refuses the same deploy, and lets a fix through', async () => {
    fire();
    expect((await baked(app('new'))).result.failures).toMatchObject([{ problems: [{ where: 'Alarm errors' }] }]);
    expect([(await baked(app('fix'))).exitCode, value()]).toEqual([0, 'fix']);
  });
});

test.each([{ die: 'before' }, { die: 'after' }, { duplicate: true }] as const)(
  'With the fault %j at any call, a blip at the end of the bake is never missed',
  async (fault) => {
    const attempt = async (at: number) => {
      sim = new Simulation();
      alarms = new Alarms(sim);
      alarms.add('errors');
      sim.faultAt = () => sim.calls.length - 1 === at && fault;
      const blip = async () => {
        const baking = () => sim.journal()?.cdkwave.entries.find(({ type }: any) => type === 'baking');
        while (!baking()) await sim.clock.sleep(1000);
        await sim.clock.sleep(baking().until - sim.clock.now() - 100);
        fire();
        recover();
      };
      const { result } = await baked(app('new', {}), { 0: blip }, { bakeMs: 4000, alarms: ['errors'] });
      expect({ at, result, made: sim.cloud.ours() }).toMatchObject({ at, result: fired('errors'), made: [] });
      return sim.calls.length;
    };
    const calls = [...Array(await attempt(-1)).keys()];
    for (const at of takingTurns(calls, 3)) await attempt(at);
  },
);

test('A bake of twelve hours spaces its looks out, so that they fit in an execution', async () => {
  await deployed();
  const { waits } = await baked(app('new'), { 200: (runId) => sim.cancel(runId) }, { bakeMs: 720 * MINUTE });
  expect(waits).toEqual([108, 108]);
});
