import { ref } from '../support/apps';
import { child, policy, Simulation, thing, workGroup } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const failing = (...DependsOn: string[]) => ({ Bad: thing({ Refuse: 'Make', Value: 'this' }, { DependsOn }) });
const ids = () =>
  sim.cloud
    .ours()
    .map(({ id }) => id)
    .sort();

test('a failure undoes creates, updates and replacements, dependents first, and opens with its cause', async () => {
  await sim.deploy({
    resources: { A: thing({ Shape: 'round' }), B: thing({ Name: 'b', Value: 'one', Needs: [ref('A')] }) },
  });
  const [before, things] = [sim.record(), structuredClone(sim.cloud.ours())];
  const { exitCode, result, events } = await sim.deploy({
    resources: {
      A: thing({ Shape: 'square' }),
      B: thing({ Name: 'b', Value: 'two', Needs: [ref('A')] }),
      C: thing({ Name: 'c', Needs: [ref('B')] }),
      ...failing('C'),
    },
  });
  expect([exitCode, result.rollback]).toEqual([1, 'completed']);
  expect(result.failures).toMatchObject([
    { path: 'Bad', message: 'Cannot make "this"', awsErrorCode: 'InvalidParameter', requestId: 'request-1' },
  ]);
  expect(sim.cloud.changes.slice(-3).map(({ call }) => call)).toEqual([
    'Drop c',
    'Set b',
    expect.stringMatching(/^Drop App-A-/),
  ]);
  expect([sim.record(), sim.cloud.ours(), sim.journal()]).toEqual([before, things, undefined]);
  expect(events.map(({ eventType }) => eventType).filter((type) => /^(ROLLBACK|RUN)/.test(type))).toEqual([
    'RUN_STARTED',
    'ROLLBACK_STARTED',
    ...Array(4).fill('ROLLBACK_RESOURCE_SUCCEEDED'),
    'ROLLBACK_FINISHED',
    'RUN_FINISHED',
  ]);
});

test('a first deploy that fails leaves no record', async () => {
  await sim.deploy({ resources: { A: thing(), ...failing('A') } });
  expect([ids(), sim.record(), sim.journal()]).toEqual([[], undefined, undefined]);
});

test('an update that fails half way is reverted too', async () => {
  await sim.deploy({ resources: { A: thing({ Value: 'one' }) } });
  await sim.deploy({ resources: { A: thing({ Value: 'two', Refuse: 'Configure' }) } });
  expect([sim.live('A')?.properties.Value, sim.record().resources.A.cdkwave.attempted]).toEqual(['one', undefined]);
});

test.each([
  ['Retain', undefined, 2],
  ['Retain', 'kept', 1],
  ['RetainExceptOnCreate', 'kept', 1],
])(
  'after a failed first deploy with a %s resource named %s, the next deploy works',
  async (DeletionPolicy, Name, count) => {
    const kept = (Value: string) => ({ Kept: thing({ Name, Value }, { DeletionPolicy }) });
    await sim.deploy({ resources: { ...kept('one'), ...failing('Kept') } });
    expect(sim.record()?.orphans?.map(({ state }: any) => state.physicalId) ?? []).toEqual(ids());
    expect(ids()).toHaveLength(DeletionPolicy === 'Retain' ? 1 : 0);

    expect((await sim.deploy({ resources: kept('two') })).exitCode).toBe(0);
    expect([ids().length, sim.live('Kept')?.properties.Value, sim.record().orphans?.length ?? 0]).toEqual([
      count,
      'two',
      count - 1,
    ]);
  },
);

describe('a resource whose name Cloud Control takes as its identifier', () => {
  const group = (Description: string) => ({
    Kept: workGroup({ Name: 'kept', Description }, { DeletionPolicy: 'Retain' }),
  });

  test.each([
    ['a rollback has retained', { ...group('one'), ...failing('Kept') }, true],
    ['a failed create has half made', group('half-made'), false],
  ])('and that %s is adopted by the next deploy', async (_, resources, rollback) => {
    await sim.deploy({ resources }, { rollback });
    const { result } = await sim.deploy({ resources: group('two') });
    expect([result.failures, sim.cloud.makes.length, sim.live('Kept')?.properties.Value]).toEqual([[], 1, 'two']);
  });

  test("is not adopted once a stranger's has taken its place", async () => {
    await sim.deploy({ resources: { ...group('one'), ...failing('Kept') } });
    const stranger = sim.cloud.addForeign('kept');
    const { result } = await sim.deploy({ resources: group('two') });
    expect([result.failures[0].code, sim.cloud.things.get('kept')]).toEqual(['NAME_TAKEN', stranger]);
  });
});

test("an update that is refused for a stranger's name is not reverted, though an earlier try of it was cut short", async () => {
  await sim.deploy({ resources: { A: thing({ Value: 'one' }) } });
  sim.faultAt = ({ name }) => name === 'aws GetNames' && ((sim.faultAt = () => undefined), { die: 'before' });
  const { result } = await sim.deploy({ resources: { A: thing({ Value: 'two', Refuse: 'Taken' }) } });
  expect([result.failures[0].code, sim.cloud.called('Set'), sim.journal()]).toEqual(['NAME_TAKEN', [], undefined]);
});

test('a rollback takes a snapshot of a new resource whose DeletionPolicy asks for one, and then deletes it', async () => {
  await sim.deploy({ resources: { A: thing({ Name: 'a' }, { DeletionPolicy: 'Snapshot' }), ...failing('A') } });
  expect(sim.cloud.changes.map(({ call }) => call)).toEqual(['Make A', 'Snapshot a', 'Drop a']);
});

test('an orphan that was adopted is never deleted by a rollback, and a stranger with its name is never adopted', async () => {
  await sim.deploy({ resources: { Kept: thing({ Name: 'kept' }, { DeletionPolicy: 'Retain' }), ...failing('Kept') } });
  await sim.deploy({ resources: { Kept: thing({ Name: 'kept' }), ...failing('Kept') } });
  expect([ids(), sim.record().orphans.length]).toEqual([['kept'], 1]);

  const stranger = sim.cloud.addForeign('kept');
  expect((await sim.deploy({ resources: { Kept: thing({ Name: 'kept' }) } })).result.failures).toMatchObject([
    { code: 'NAME_TAKEN' },
  ]);
  expect(sim.cloud.things.get('kept')).toEqual(stranger);
});

test('a deploy that adds UpdateReplacePolicy: Retain, replaces and fails points state at the old resource, and creates nothing', async () => {
  await sim.deploy({ resources: { A: thing({ Shape: 'round' }) } });
  const before = sim.record();
  await sim.deploy({
    resources: { A: thing({ Shape: 'square' }, { UpdateReplacePolicy: 'Retain' }), ...failing('A') },
  });
  expect([sim.record(), ids(), sim.cloud.makes.length]).toEqual([before, [before.resources.A.physicalId], 2]);
});

test('a delete-first replacement is rolled back by making the old resource again, and the next deploy restores its policy', async () => {
  const stack = (Shape: string, more = {}) => ({
    resources: { A: thing({ Name: 'a', Shape }), P: policy([ref('A')], 'p'), ...more },
  });
  await sim.deploy(stack('round'));
  const { events } = await sim.deploy(stack('square', failing('P')), { recreateViaSdkProvider: ['A'] });
  expect(sim.live('A')?.properties.Shape).toBe('round');
  expect(events.find(({ eventType }) => eventType === 'WARNING')?.message).toContain('without its data');
  await sim.deploy(stack('round'));
  expect(sim.cloud.policies.get('a')).toBe('{"Sid":"p"}');
});

test('a foreign policy is not written over', async () => {
  sim.cloud.policies.set('theirs', '{"Sid":"theirs"}');
  expect((await sim.deploy({ resources: { P: policy(['theirs'], 'ours') } })).result.failures).toMatchObject([
    { code: 'NAME_TAKEN' },
  ]);
  expect(sim.cloud.policies.get('theirs')).toBe('{"Sid":"theirs"}');
});

describe('after --no-rollback', () => {
  beforeEach(async () => {
    await sim.deploy({ resources: { A: thing({ Name: 'a', Value: 'one' }) } });
    const { result } = await sim.deploy(
      { resources: { A: thing({ Name: 'a', Value: 'two' }), B: thing({ Name: 'b' }), ...failing('A', 'B') } },
      { rollback: false },
    );
    if (result.rollback !== 'kept') throw new Error('The changes were not kept.');
  });

  test('state shows what was done, and "rollback" undoes it with no app', async () => {
    expect([Object.keys(sim.record().resources), sim.live('A')?.properties.Value]).toEqual([['A', 'B'], 'two']);
    expect((await sim.run('rollback')).exitCode).toBe(0);
    expect([ids(), sim.live('A')?.properties.Value, sim.journal()]).toEqual([['a'], 'one', undefined]);
    expect((await sim.run('rollback')).result.failures).toMatchObject([{ code: 'NOT_FOUND' }]);
  });

  test('a second failed deploy undoes only itself, or with --no-rollback is undone first', async () => {
    const third = { resources: { A: thing({ Name: 'a', Value: 'three' }), B: thing({ Name: 'b' }), ...failing('A') } };
    await sim.deploy(third);
    expect(sim.live('A')?.properties.Value).toBe('two');
    await sim.deploy(third, { rollback: false });
    await sim.run('rollback');
    expect([ids(), sim.live('A')?.properties.Value]).toEqual([['a'], 'one']);
  });

  test('a rollback that fails exits 2, and can be run again', async () => {
    sim.cloud.undeletable.add('b');
    const { exitCode, result } = await sim.run('rollback');
    expect([exitCode, result.rollback, result.leftovers]).toMatchObject([
      2,
      'failed',
      [{ kind: 'skipped', physicalId: 'b' }],
    ]);
    sim.cloud.undeletable.clear();
    expect([(await sim.run('rollback')).exitCode, ids()]).toEqual([0, ['a']]);
  });

  test('"rollback --orphan" leaves a resource in AWS and forgets it', async () => {
    expect((await sim.run('rollback', {}, { orphan: ['Typo'] })).result.failures[0].message).toContain('one of: ');
    expect((await sim.run('rollback', {}, { orphan: ['B'] })).exitCode).toBe(0);
    expect([ids(), Object.keys(sim.record().resources), sim.journal()]).toEqual([['a', 'b'], ['A'], undefined]);
  });

  test('a record that was repaired by hand is the authority', async () => {
    const other = sim.cloud.addForeign('other');
    sim.editRecord((record) => (record.resources.B.physicalId = 'other'));
    await sim.run('rollback');
    expect([sim.cloud.things.get('other'), sim.record().resources.B.physicalId]).toEqual([other, 'other']);
  });

  test('a deploy that succeeds ends the chance to roll back', async () => {
    await sim.deploy({ resources: { A: thing({ Name: 'a', Value: 'two' }), B: thing({ Name: 'b' }) } });
    expect(sim.journal()).toBeUndefined();
  });
});

describe('a failed update that was kept', () => {
  const original = { resources: { A: thing({ Value: 'one' }) } };
  beforeEach(async () => {
    await sim.deploy(original);
    await sim.deploy({ resources: { A: thing({ Value: 'two', Refuse: 'Configure' }) } }, { rollback: false });
  });

  test('is reverted only by --revert-failed', async () => {
    const { events } = await sim.run('rollback');
    expect([
      sim.live('A')?.properties.Value,
      events.some(({ message }) => message?.includes('--revert-failed')),
    ]).toEqual(['two', true]);
    await sim.run('rollback', {}, { revertFailed: true });
    expect([sim.live('A')?.properties.Value, sim.journal()]).toEqual(['one', undefined]);
  });

  test('is mended by a deploy of the template that state already shows', async () => {
    expect((await sim.deploy(original)).result.counts.updated).toBe(1);
    expect(sim.live('A')?.properties.Value).toBe('one');
  });
});

describe('cancel', () => {
  const chain = { resources: { A: thing({ Name: 'a', ReadyAfterSeconds: 20 }), B: thing({ Needs: [ref('A')] }) } };

  test('finishes what is in flight, starts nothing more, and rolls back', async () => {
    sim.faultAt = ({ name, runId }) => name === 'aws Make' && sim.cancel(runId);
    const { exitCode, result } = await sim.deploy(chain);
    expect([exitCode, result.failures[0].code, result.rollback]).toEqual([1, 'RUN_CANCELLED', 'completed']);
    expect(sim.cloud.changes.map(({ call }) => call)).toEqual(['Make A', 'Drop a']);
  });

  test('comes too late once the deploy has committed', async () => {
    await sim.deploy(chain);
    sim.faultAt = ({ name, runId }) => name === 'aws Drop' && sim.cancel(runId);
    expect([(await sim.deploy({ resources: { C: thing({ Name: 'c' }) } })).exitCode, ids()]).toEqual([0, ['c']]);
  });

  test('stops a destroy, and leaves the rest recorded', async () => {
    await sim.deploy(chain);
    sim.faultAt = ({ name, runId }) => {
      if (name === 'aws Drop') sim.cancel(runId);
      sim.latencyMs = () => (name === 'aws Drop' ? 5000 : 10);
    };
    expect((await sim.run('destroy')).result.failures).toMatchObject([{ code: 'RUN_CANCELLED' }]);
    expect([ids(), Object.keys(sim.record().resources)]).toEqual([['a'], ['A']]);
  });
});

test('--resource-timeout fails a slow create, and what it made is deleted', async () => {
  const { result } = await sim.deploy(
    { resources: { A: thing({ ReadyAfterSeconds: 600 }) } },
    { resourceTimeoutsMs: { '*': 60_000 } },
  );
  expect(result.failures).toMatchObject([
    { code: 'RESOURCE_TIMEOUT', message: expect.stringMatching(/after 60 s: It is still being created/) },
  ]);
  expect([ids(), result.rollback]).toEqual([[], 'completed']);
});

test.each([
  ['directly', {}, 'Grant'],
  ['through a resource that did not change', { Between: thing({}, { DependsOn: 'Grant' }) }, 'Between'],
])('an update is reverted after one that it used to depend on %s', async (_, between, DependsOn) => {
  const app = (Value: string, more?: object) => ({
    resources: {
      Grant: thing({ Name: 'grant', Value }),
      ...between,
      Fn: thing({ Name: 'fn', Value }, { DependsOn }),
      ...more,
    },
  });
  await sim.deploy(app('old'));
  await sim.deploy(app('new', failing('Fn')));
  expect(sim.cloud.called('Set')).toEqual(['Set grant', 'Set fn', 'Set grant', 'Set fn']);
});

test('the order of reverts is that of the old template, where the new one turned it round', async () => {
  await sim.deploy({ resources: { A: thing({ Name: 'a' }), B: thing({ Name: 'b' }, { DependsOn: 'A' }) } });
  const [A, B] = [thing({ Name: 'a', Value: 'new' }, { DependsOn: 'B' }), thing({ Name: 'b', Value: 'new' })];
  await sim.deploy({ resources: { A, B, ...failing('A') } });
  expect(sim.cloud.called('Set')).toEqual(['Set b', 'Set a', 'Set a', 'Set b']);
});

test('updates inside a nested stack are reverted between what it depends on and what depends on it', async () => {
  const app = (Value: string, more?: object) => ({
    resources: {
      First: thing({ Name: 'first', Value }),
      Child: child({}, { DependsOn: 'First' }),
      Last: thing({ Name: 'last', Value }, { DependsOn: 'Child' }),
      ...more,
    },
    nested: { Child: { Resources: { Inner: thing({ Name: 'inner', Value }) } } },
  });
  await sim.deploy(app('old'));
  await sim.deploy(app('new', failing('Last')));
  expect(sim.cloud.called('Set').slice(3)).toEqual(['Set first', 'Set inner', 'Set last']);
});

test.each([true, false])('a new nested stack leaves no row, record or journal (automatic: %s)', async (rollback) => {
  await sim.deploy({ resources: { A: thing() } });
  const before = sim.record();
  const nested = { Child: { Resources: { B: thing(), Deep: child() } }, 'Child~Deep': { Resources: { C: thing() } } };
  await sim.deploy({ resources: { A: thing(), Child: child(), ...failing('Child') }, nested }, { rollback });
  if (!rollback) await sim.run('rollback');
  expect([sim.record().resources, sim.record('App~Child'), sim.record('App~Child~Deep'), sim.journal()]).toEqual([
    before.resources,
    undefined,
    undefined,
    undefined,
  ]);
});

test("rolling back a replacement reads no other stack's record", async () => {
  await sim.deploy({ resources: { A: thing({ Name: 'a' }) } });
  await sim.deploy({ resources: { A: thing({ Name: 'b' }), ...failing('A') } }, { rollback: false });
  sim.state.write('cdkd/Other/us-east-1/state.json', '{');
  const before = sim.calls.length;
  expect([(await sim.run('rollback')).exitCode, ids()]).toEqual([0, ['a']]);
  expect(sim.calls.slice(before).filter(({ name }) => name.includes('Other') || name === 'list cdkd/')).toEqual([]);
});
