import { StackJob } from '../../lambdas/apply/stack-job';
import { policy, Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const LOCK = 'cdkd/App/us-east-1/lock.json';
const STATE = 'cdkd/App/us-east-1/state.json';
const stack = (Value: string, ReadyAfterSeconds?: number) => ({
  resources: { A: thing({ Value, ReadyAfterSeconds }) },
});
const pass = (ms: number) => sim.clock.until(sim.clock.sleep(ms));

test('a run that meets a held lock says who holds it, waits, and then goes ahead', async () => {
  const first = sim.start('deploy', stack('one', 60));
  await pass(1000);
  const { exitCode, events } = await sim.deploy(stack('two', 60));
  expect(events.filter(({ eventType }) => eventType === 'LOCK_WAITING')).toMatchObject([
    { message: expect.stringContaining(`run ${first.runId} of tester`) },
  ]);
  expect([exitCode, (await first.ending).exitCode, sim.live('A')?.properties.Value, sim.state.json(LOCK)]).toEqual([
    0,
    0,
    'two',
    undefined,
  ]);
});

test("--lock-timeout ends the wait, and leaves the holder's lock alone", async () => {
  const first = sim.start('deploy', stack('one', 600));
  await pass(1000);
  const { result } = await sim.deploy(stack('two'), { lockTimeoutMs: 30_000 });
  expect(result.failures).toMatchObject([
    { code: 'LOCK_TIMEOUT', message: expect.stringContaining(`cdkwave cancel ${first.runId}`) },
  ]);
  expect(sim.state.json(LOCK).cdkwave.runId).toBe(first.runId);
});

test('a run that is waiting for the lock can be cancelled', async () => {
  sim.start('deploy', stack('one', 600));
  await pass(1000);
  const second = sim.start('deploy', stack('two'));
  await pass(5000);
  sim.cancel(second.runId);
  expect(await sim.clock.until(second.ending)).toMatchObject({ exitCode: 1, result: { status: 'cancelled' } });
});

test("cdkd's lock is respected until it expires", async () => {
  const expiresAt = sim.clock.now() + 100_000;
  sim.state.write(
    LOCK,
    JSON.stringify({ owner: 'ci@runner:1', timestamp: sim.clock.now(), expiresAt, operation: 'deploy' }),
  );
  expect((await sim.deploy(stack('one'))).exitCode).toBe(0);
  expect(sim.cloud.changes[0].at).toBeGreaterThan(expiresAt);
});

test('a run that finds the stack deployed by a later one fails as superseded', async () => {
  sim.faultAt = ({ task, runId }) => task === 'order' && runId === 'run-1' && { stallMs: 30_000 };
  const early = sim.start('deploy', stack('early'));
  await pass(1000);
  await sim.deploy(stack('late'));
  expect((await sim.clock.until(early.ending)).result.failures).toMatchObject([{ code: 'RUN_SUPERSEDED' }]);
  expect(sim.live('A')?.properties.Value).toBe('late');
});

test('a redriven execution is refused', async () => {
  sim.redriveCount = 1;
  expect([(await sim.deploy(stack('one'))).failure?.code, sim.cloud.changes]).toEqual(['RUN_REDRIVEN', []]);
});

test('after an aborted first deploy, the next run takes the lock, records what was made, and carries on', async () => {
  sim.faultAt = ({ name, runId }) => name === 'aws Make' && runId === 'run-1' && { die: 'after', abort: true };
  expect((await sim.deploy(stack('one'))).result.failures).toMatchObject([{ code: 'RUN_ABORTED' }]);
  const { exitCode, events } = await sim.deploy(stack('two'));
  expect([exitCode, sim.cloud.makes.length, sim.live('A')?.properties.Value]).toEqual([0, 1, 'two']);
  expect(events.map(({ message }) => message)).toContain(
    'Run run-1 was interrupted. What it had done is now recorded in state.',
  );
  expect(sim.state.json('cdkd/App/us-east-1/deployments/index.json').runs).toMatchObject([
    { runId: 'run-2', result: 'SUCCEEDED' },
    { runId: 'run-1', result: 'FAILED' },
  ]);
});

test('a name that someone else took after an aborted run wrote its intent is left alone', async () => {
  sim.faultAt = ({ name, runId }) => name === 'aws Make' && runId === 'run-1' && { die: 'before', abort: true };
  await sim.deploy({ resources: { A: thing({ Name: 'wanted' }) } });
  const theirs = sim.cloud.addForeign('wanted');
  await sim.run('destroy');
  expect(sim.cloud.things.get('wanted')).toEqual(theirs);
});

test('a task that keeps crashing frees the lock, and the next run settles the journal', async () => {
  sim.faultAt = ({ name, runId }) => runId === 'run-1' && name.startsWith('aws') && { die: 'after' };
  expect([(await sim.deploy(stack('one'))).result.failures[0].code, sim.state.json(LOCK)]).toEqual([
    'INTERNAL',
    undefined,
  ]);
  expect([(await sim.deploy(stack('one'))).exitCode, sim.cloud.makes.length]).toEqual([0, 1]);
});

test("a stack's history keeps its last 20 runs, and survives a destroy", async () => {
  for (let run = 0; run < 21; run++) await sim.deploy(stack(`${run}`));
  await sim.run('destroy');
  expect(sim.state.json('cdkd/App/us-east-1/deployments/index.json').runs).toHaveLength(20);
  expect([...sim.state.objects.keys()].filter((key) => key.endsWith('.jsonl'))).toHaveLength(20);
});

test.each([
  [STATE, '{"version": 9, "resour', 'STATE_DAMAGED'],
  [STATE, '', 'STATE_DAMAGED'],
  [STATE, '{"version": 9, "stackName": "App", "resources": []}', 'STATE_RESOURCES_MALFORMED'],
  [STATE, '{"version": 9, "stackName": "App", "resources": {}, "outputs": "x"}', 'STATE_RESOURCES_MALFORMED'],
  [STATE, '{"version": 9, "stackName": "App", "resources": {}, "orphans": {}}', 'STATE_RESOURCES_MALFORMED'],
  [STATE, '{"version": 13, "stackName": "App", "resources": {}}', 'STATE_TOO_NEW'],
  ['cdkd/App/us-east-1/rollback-journal.json', '{"journalVersion": 1, "segments": []}', 'FOREIGN_JOURNAL'],
  ['cdkd/App/us-east-1/rollback-journal.json', '[', 'STATE_DAMAGED'],
])('%s holding %j refuses a deploy and a destroy with %s, and is never overwritten', async (key, body, code) => {
  sim.state.write(key, body);
  for (const { exitCode, result } of [await sim.deploy(stack('one')), await sim.run('destroy')]) {
    expect([exitCode, result.failures]).toMatchObject([
      1,
      [{ code, message: expect.stringContaining(`s3://state/${key}`) }],
    ]);
  }
  expect([sim.state.objects.get(key)?.body, sim.cloud.changes, sim.state.json(LOCK)]).toEqual([body, [], undefined]);
});

test('a record saved with a BOM and CRLF is read, and its version and unknown fields survive', async () => {
  await sim.deploy(stack('one'));
  const record = { ...sim.record(), version: 12, theirs: { a: 1 } };
  record.resources.A.referenceProvenance = ['x'];
  sim.state.write(STATE, `\uFEFF${JSON.stringify(record, null, 2).replaceAll('\n', '\r\n')}`);
  await sim.deploy(stack('two'));
  expect(sim.record()).toMatchObject({
    version: 12,
    theirs: { a: 1 },
    resources: { A: { properties: { Value: 'two' }, referenceProvenance: ['x'] } },
  });
});

test('waits grow so that the longest run fits in 25,000 history events', () => {
  let [seconds, turn] = [0, 0];
  for (; seconds < 7 * 86_400; turn++)
    seconds += StackJob.prototype.next.call({ cursor: { turn } }, 'wave').waitSeconds;
  expect(turn * 11).toBeLessThan(24_000);
});

test.each([
  ['before', '{"Sid":"theirs"}', 2],
  ['after', undefined, 0],
] as const)(
  'a day after a run was aborted %s it put a policy, only a policy of ours is taken for ours',
  async (die, theirs, exitCode) => {
    sim.faultAt = ({ name, runId }) => name === 'aws PutPolicy' && runId === 'run-1' && { die, abort: true };
    await sim.deploy({ resources: { P: policy(['shared'], 'ours') } });
    if (theirs) sim.cloud.policies.set('shared', theirs);
    await pass(86_400_000);
    expect([(await sim.run('destroy')).exitCode, sim.cloud.policies.get('shared')]).toEqual([exitCode, theirs]);
  },
);
