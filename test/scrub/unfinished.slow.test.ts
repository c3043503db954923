import { child, thing } from '../support/simulation';
import { app, fail, keyOf, REF, row, SECRET, World } from './support';

let world: World;
beforeEach(() => void (world = new World()));
afterEach(() => world.checkDiscretion());

const leaking = { resources: { A: row({ Value: SECRET }) } };
const missing = { 'Fn::ImportValue': 'missing' };

describe('a read of another stack that finds nothing', () => {
  const reads = [missing, { 'Fn::GetStackOutput': { StackName: 'Gone', OutputName: 'Out' } }];

  test.each(reads)('in an output, which the deploy skipped, stops no scrub: %j', async (Value) => {
    await world.deploy(app({ Value: REF }, { Outputs: { Out: { Value } } }));
    world.editRecord((record) => (record.resources.A.properties.Value = SECRET));
    expect(await world.sweep()).toMatchObject({ exitCode: 0, statuses: { App: 'scrubbed' } });
  });

  test("in a nested stack's output stops none either", async () => {
    const nested = { Child: { Resources: { C: thing({ Value: REF }) }, Outputs: { Out: { Value: missing } } } };
    await world.deploy({ resources: { Child: child() }, nested });
    expect((await world.sweep()).statuses).toEqual({ App: 'clean' });
  });

  test('is still a refusal when a resource makes the same read', async () => {
    world.plant('App', leaking);
    const { statuses } = await world.scrub(app({ Value: missing }, { Outputs: { Out: { Value: missing } } }));
    expect(statuses).toEqual({ App: 'SCRUB_CROSS_STACK_READ_UNRESOLVED' });
  });

  test('leaves a value that cdkd stored for that output unexamined, and the rest is scrubbed', async () => {
    world.plant('App', { ...leaking, outputs: { Out: 'who-knows' } });
    const { found } = await world.scrub(app({ Value: REF }, { Outputs: { Out: { Value: missing } } }));
    expect([found[0], world.holders()]).toEqual(['unexamined outputs.Out', []]);
  });
});

describe('a deploy that waits for approval', () => {
  async function waitWith(stack: object) {
    world.start('deploy', stack, { requireApproval: 'any-change', approvalVia: 'console' });
    await world.clock.until(world.clock.sleep(60_000));
    expect(world.tokens.size).toBe(1);
  }

  test('does not fail the sweep when it is the first', async () => {
    await waitWith(app());
    expect(await world.sweep()).toMatchObject({ exitCode: 0, noteworthy: false });
    expect((await world.scrub(app(), { fail: true, purgeHistory: true })).statuses).toEqual({ App: 'not-deployed' });
  });
});

describe('a deploy that failed', () => {
  const broken = thing({ Refuse: 'Make', Needs: [{ Ref: 'A' }] });
  const leak = (name = 'App') =>
    world.editRecord((record) => (record.resources.A.observedProperties = { Notes: SECRET }), name);
  const named = {
    resources: { A: thing({ Value: { 'Fn::Sub': '{{resolve:secretsmanager:${Name}}}' } }), B: broken },
    template: { Parameters: { Name: { Type: 'String' } } },
    parameters: { Name: 'db' },
  };

  test('with --no-rollback, as the first, is scrubbed with no app, by the template and parameters that it had', async () => {
    await world.deploy(named, { rollback: false });
    expect((await world.sweep()).statuses).toEqual({ App: 'clean' });
    world.editRecord((record) => (record.resources.A.properties.Value = SECRET));
    expect((await world.sweep()).statuses).toEqual({ App: 'scrubbed' });
    expect([world.record().resources.A.properties.Value, world.holders()]).toEqual([REF, []]);
  });

  test('so long ago that its plan is gone is scrubbed by the kept template that fits', async () => {
    const nested = { Child: { Resources: { A: thing({ Value: REF }), B: broken } } };
    await world.deploy({ resources: { Child: child() }, nested }, { rollback: false });
    world.runs.objects.clear();
    leak('App~Child');
    expect([(await world.sweep()).statuses, world.holders()]).toEqual([{ App: 'scrubbed' }, []]);
  });

  test('and was rolled back, leaving only a retained resource, is scrubbed with no app', async () => {
    await world.deploy({ resources: { A: thing({ Value: REF }, { DeletionPolicy: 'Retain' }), B: broken } });
    expect([world.record().orphans.length, (await world.sweep()).statuses]).toEqual([1, { App: 'clean' }]);
  });

  test('with --no-rollback, inside a nested stack that it was adding, is no refusal', async () => {
    await world.deploy(app({}));
    const nested = { Child: { Resources: { A: thing({ Value: REF }), B: broken } } };
    await world.deploy({ resources: { A: thing({}), Child: child() }, nested }, { rollback: false });
    leak('App~Child');
    expect([(await world.sweep()).statuses, world.holders()]).toEqual([{ App: 'scrubbed' }, []]);
  });
});

test('a literal that a failed deploy put in place of a reference is no finding, but another value there is', async () => {
  await world.deploy(app());
  await world.deploy(
    { resources: { A: thing({ Value: 'harmless' }), B: thing({ Refuse: 'Make' }, { DependsOn: 'A' }) } },
    { rollback: false },
  );
  expect([(await world.sweep()).statuses, world.record().resources.A.properties.Value]).toEqual([
    { App: 'clean' },
    'harmless',
  ]);
  world.editRecord((record) => (record.resources.A.properties.Value = 'something else'));
  expect((await world.sweep()).found).toContain('unidentified resources.A.properties.Value');
});

describe('a bucket that cannot be listed', () => {
  test('leaves a named stack scrubbed, and not called clean', async () => {
    await world.deploy(app());
    world.editRecord((record) => (record.resources.A.properties.Value = SECRET));
    world.forbidListing();
    const { exitCode, statuses } = await world.scrub({ uploaded: false });
    expect([exitCode, statuses, world.holders()]).toEqual([0, { App: 'not-fully-examined' }, []]);
  });

  test('ends a sweep with the cause and the remedy', async () => {
    world.forbidListing();
    expect(await world.sweep()).toMatchObject({
      exitCode: 2,
      failure: { code: 'SCRUB_STACKS_FAILED', message: expect.stringMatching(/AccessDenied.*Let the scrub role/) },
    });
  });

  test('nor its versions still has the record rewritten, and the next scrub deletes them', async () => {
    world.plant('App', leaking);
    world.s3 = (call) => call.startsWith('list') && fail('AccessDenied');
    expect((await world.scrub(app())).failure?.code).toBe('SCRUB_HISTORY_SURVIVES');
    expect(world.record().resources.A.properties.Value).toBe(REF);
    world.s3 = () => undefined;
    expect([(await world.scrub(app())).exitCode, world.holders()]).toEqual([0, []]);
  });
});

describe('cancel', () => {
  test('stops a scrub between stacks: each is finished or untouched, and no lock is left', async () => {
    const stacks = Array.from({ length: 30 }, (_, index) => ({ ...app(), name: `S${index}` }));
    for (const { name } of stacks) world.plant(name, leaking);
    world.s3 = (call) => /^put .*state\.json/.test(call) && world.cancel('scrub-1');
    const { exitCode, failure, statuses, text } = await world.scrub(stacks);
    const left = stacks.filter(({ name }) => statuses[name] !== 'scrubbed').map(({ name }) => keyOf(name));
    expect([exitCode, failure?.code, world.holders()]).toEqual([2, 'RUN_CANCELLED', left]);
    expect([left.length > 0, left.length < 30]).toEqual([true, true]);
    expect(text).toContain('was not scrubbed. The scrub was cancelled.');
    expect([...world.state.objects.keys()].filter((key) => /lock|purge/.test(key))).toEqual([]);
  });

  test('ends the wait for a lock', async () => {
    world.plant('App', leaking);
    world.state.write(keyOf('App', 'lock.json'), JSON.stringify({ owner: 'ci', timestamp: 1, expiresAt: 1e15 }));
    void world.clock.sleep(5000).then(() => world.cancel('scrub-1'));
    const { failure, startedAt, finishedAt } = await world.scrub(app(), { lockTimeoutMs: 300_000 });
    expect([failure?.code, Date.parse(finishedAt) - Date.parse(startedAt) < 30_000]).toEqual(['RUN_CANCELLED', true]);
  });
});

test("the small objects under _index are not taken for stacks, and a record's own marks survive a rewrite", async () => {
  for (const key of ['us-east-1/claims/state.json', 'global/state.json', 'us-east-1/imported/x.json'])
    world.state.write(`cdkd/_index/${key}`, '{}');
  const cdkwave = { birthmark: 'born', claims: ['a'], madeAs: 'x' };
  world.plant('App', { resources: { A: row({ Value: SECRET }, { cdkwave }) } });
  const { statuses } = await world.scrub(app(), { all: true, fromState: true });
  expect([statuses, world.record().resources.A.cdkwave]).toEqual([{ App: 'scrubbed' }, cdkwave]);
});
