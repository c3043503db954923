import { runKeys } from '../../lambdas/contract/keys';
import { child, thing } from '../support/simulation';
import { app, fail, keyOf, REF, row, SECRET, World } from './support';

let world: World;
beforeEach(() => void (world = new World()));
afterEach(() => world.checkDiscretion());

const PURGE = { purgeHistory: true, fail: true };
const templates = () => [...world.state.objects.keys()].filter((key) => key.includes('/templates/'));
const many = (count: number, properties?: object) =>
  Array.from({ length: count }, (_, index) => ({ ...app(properties), name: `S${index}` }));
async function waitForApproval(stack: object) {
  const run = world.start('deploy', stack, { requireApproval: 'any-change', approvalVia: 'console' });
  await world.clock.until(world.clock.sleep(60_000));
  return run;
}

describe('a password that was deployed as a literal, and then as its reference', () => {
  async function deployBoth(secret = SECRET) {
    world.secrets.set('db', [secret]);
    for (const Value of ['harmless', secret, REF]) await world.deploy(app({ Value }));
  }

  test.each([SECRET, 'hunter2', 'say "hi" 密码'])(
    '%j is gone from both buckets after --purge-history',
    async (secret) => {
      await deployBoth(secret);
      const [harmless, , deployed] = templates();
      const { exitCode, statuses, scrub } = await world.scrub(app(), PURGE);
      expect([exitCode, statuses, scrub.rotate, world.holders(secret)]).toEqual([0, { App: 'scrubbed' }, [REF], []]);
      expect([templates(), (await world.sweep()).statuses]).toEqual([[harmless, deployed], { App: 'clean' }]);
    },
  );

  test('is reported by a dry run, file by file, and nothing is touched', async () => {
    await deployBoth();
    const before = world.holders();
    const { exitCode, stack } = await world.scrub(app(), { dryRun: true, fail: true });
    const places = stack.findings.map(({ place }) => (/^(runs|uploads)\//.test(place) ? place : keyOf('App', place)));
    expect([exitCode, places.sort(), world.holders()]).toEqual([1, before.toSorted(), before]);
  });

  test('stays in the template and the versions that could be restored, and is reported, without that flag', async () => {
    await deployBoth();
    const { exitCode, text } = await world.sweep();
    expect([exitCode, world.holders()]).toEqual([1, [templates()[1], keyOf()]]);
    expect(text).toMatch(/\[remains\] templates\/.*--purge-history/);
  });

  test('is removed by the next run, wherever a scrub is killed', async () => {
    await deployBoth();
    const start = world.calls.length;
    await world.scrub(app(), PURGE);
    const changes = world.calls.slice(start).filter(({ name }) => /^(put|delete|aws Delete)/.test(name)).length;
    for (let at = 1; at <= changes; at++) {
      world = new World();
      await deployBoth();
      let seen = 0;
      world.faultAt = ({ name }) =>
        /^(put|delete|aws Delete)/.test(name) && ++seen === at && { die: 'after', abort: true };
      await world.scrub(app(), PURGE);
      await world.quiesce();
      expect([at, (await world.scrub(app(), PURGE)).exitCode, world.holders()]).toEqual([at, 0, []]);
    }
  });

  test('is reported while the deployed template has it, and that template stays', async () => {
    await world.deploy(app({ Value: REF }, { Metadata: { Hint: SECRET } }));
    const { exitCode, found } = await world.scrub([], PURGE);
    expect([exitCode, found, templates().length]).toEqual([1, ['literal template'], 1]);
  });
});

test('a parameter that was given in the clear, and is NoEcho now, is gone after --purge-history', async () => {
  const declaring = (NoEcho: boolean) =>
    app({ Value: { Ref: 'P' } }, { Parameters: { P: { Type: 'String', NoEcho } } });
  await world.deploy({ ...declaring(false), parameters: { P: 'was-in-clear' } });
  await world.deploy({ ...declaring(true), parameters: { P: await world.seal('was-in-clear') } });
  expect((await world.sweep(true)).exitCode).toBe(1);
  expect([(await world.scrub([], PURGE)).exitCode, world.holders('was-in-clear')]).toEqual([0, []]);
});

describe('other files', () => {
  const leak = JSON.stringify({ error: { message: `Bad password ${SECRET}` } });

  test.each([
    keyOf('App', 'deployments/run-1.jsonl'),
    keyOf('App', 'journal/left-by-a-crash.json'),
    keyOf('App', 'scrub-template.json'),
  ])('%s is examined', async (key) => {
    await world.deploy(app());
    world.state.write(key, `${leak}\n`);
    expect((await world.sweep(true)).exitCode).toBe(1);
    expect([(await world.scrub([], PURGE)).statuses, world.holders()]).toEqual([{ App: 'scrubbed' }, []]);
  });

  test.each([
    'uploads/run-1/stacks/0.json',
    'runs/run-1/plans/0.json',
    'runs/run-1/results/0.json',
    'runs/run-1/feed/0/1-a.json',
    'runs/run-1/feed/result.json',
    'runs/run-1/macros/abc.json',
    'runs/run-1/notices/0-0.json',
    'questions/run-1/0-0.json',
    'responses/token.json',
  ])('%s is examined, and any real run removes the plaintext', async (key) => {
    await world.deploy(app());
    world.runs.write(key, leak);
    expect((await world.sweep(true)).found).toEqual([`history ${key}`]);
    expect([(await world.sweep()).exitCode, world.holders()]).toEqual([0, []]);
  });

  test('an event log that is masked can still be read', async () => {
    await world.deploy(app());
    const key = keyOf('App', 'deployments/run-1.jsonl');
    const { body } = world.state.objects.get(key)!;
    world.state.write(key, `${body}${leak}\n`);
    await world.sweep();
    expect(world.state.objects.get(key)?.body).toBe(`${body}${leak.replace(SECRET, '***')}\n`);
  });

  test("the upload of a diff, and an earlier scrub's own files, are examined", async () => {
    await world.deploy(app({}));
    await world.run('diff', app({ Value: SECRET }));
    await world.scrub(app({ Value: SECRET }));
    await world.deploy(app());
    expect(world.holders()).toEqual(expect.arrayContaining([runKeys.upload('run-2', 0), runKeys.upload('scrub-1', 0)]));
    expect([(await world.sweep()).statuses, world.holders()]).toEqual([{ App: 'scrubbed' }, []]);
  });

  test('a literal is found inside the base64 that a plan keeps of it and a reference', async () => {
    await world.deploy(app({ Value: { 'Fn::Base64': `${SECRET} ${REF}` } }));
    await world.deploy(app());
    expect((await world.sweep(true)).found).toContain(`history ${runKeys.plan('run-1', 0)}`);
  });

  test('a late NoEcho response is deleted, whatever it holds', async () => {
    await world.deploy(app({}));
    const { stackId: StackId } = world.record().cdkwave;
    world.runs.write(runKeys.response('late'), JSON.stringify({ StackId, NoEcho: true, Data: { Pin: 'generated' } }));
    expect([(await world.sweep()).statuses, world.holders('generated')]).toEqual([{ App: 'scrubbed' }, []]);
  });

  test.each(['create', 'deploy', 'succeeded', 'tester', 'Thing'])(
    'a secret whose value is the word %s is not found in what we wrote ourselves',
    async (word) => {
      world.secrets.set('db', [word]);
      for (const Extra of ['one', 'two']) await world.deploy(app({ Value: REF, Extra }));
      expect((await world.sweep()).statuses).toEqual({ App: 'clean' });
    },
  );

  test('one that cannot be read leaves the stack not fully examined, and its record is still repaired', async () => {
    await world.deploy(app());
    world.editRecord((record) => (record.resources.A.properties.Value = SECRET));
    world.s3 = (call) => call.endsWith('.jsonl') && fail('AccessDenied');
    expect([(await world.sweep()).statuses, world.holders()]).toEqual([{ App: 'not-fully-examined' }, []]);
  });
});

describe('a run in progress', () => {
  test('keeps the files that it needs, which are reported', async () => {
    await world.deploy(app());
    const { runId } = await waitForApproval(app({ Value: REF, Extra: SECRET }));
    const { exitCode, text } = await world.scrub([], { ...PURGE, lockTimeoutMs: 0 });
    expect([exitCode, text]).toEqual([2, expect.stringContaining(`Run ${runId} still needs it`)]);
    expect(world.holders()).toEqual(expect.arrayContaining([runKeys.plan(runId, 0), templates()[1]]));
  });

  test('keeps its upload while it waits for the lock', async () => {
    await world.deploy(app());
    await waitForApproval(app({ Value: REF, Extra: 'x' }));
    const { runId } = await waitForApproval(app({ Value: SECRET }));
    expect([(await world.sweep()).exitCode, world.holders()]).toEqual([1, [runKeys.upload(runId, 0)]]);
  });

  test('with nothing wrong holds up neither the sweep nor --purge-history, and keeps its response', async () => {
    await world.deploy(app());
    await waitForApproval(app({ Value: REF, Extra: 'x' }));
    world.runs.write(runKeys.response('awaited'), JSON.stringify({ Data: { Echo: SECRET } }));
    expect([(await world.sweep()).exitCode, (await world.scrub([], PURGE)).exitCode]).toEqual([0, 0]);
    expect([world.holders(), world.journal() !== undefined]).toEqual([[runKeys.response('awaited')], true]);
  });
});

describe('a stack that is gone', () => {
  async function destroyed() {
    await world.deploy(app());
    world.editRecord((record) => (record.resources.A.observedProperties = { Notes: SECRET }));
    await world.run('destroy');
    expect([world.record(), world.holders()]).toEqual([undefined, expect.arrayContaining([keyOf()])]);
  }
  async function deletedByHand() {
    world.plant('App', { resources: { A: row({ Value: SECRET }) } });
    world.state.objects.delete(keyOf());
  }
  const ways = [
    ['by name', { uploaded: false }],
    ['in the app', app()],
    ['over the bucket', []],
  ] as const;

  describe.each([destroyed, deletedByHand])('%p', (prepare) => {
    test.each(ways)('is purged %s', async (_, stack) => {
      await prepare();
      const { exitCode, text } = await world.scrub(stack as object, PURGE);
      expect([exitCode, world.holders(), text]).toEqual([0, [], expect.stringContaining('earlier S3 version(s).')]);
    });
  });

  test.each(ways)('is reported %s without --purge-history', async (_, stack) => {
    await destroyed();
    const { exitCode, found } = await world.scrub(stack as object, { fail: true });
    expect([exitCode, found]).toEqual([1, expect.arrayContaining(['history state.json'])]);
  });

  test('with nothing wrong is left out of a sweep, and keeps its versions', async () => {
    await world.deploy(app());
    await world.run('destroy');
    expect([(await world.sweep()).scrub.stacks, world.versions.all(keyOf()).length]).toEqual([[], 1]);
  });

  test('from inside another is reported and purged, and a stack of a longer name is not touched', async () => {
    const nested = { Child: { Resources: { C: thing({ Value: REF }) } } };
    await world.deploy({ resources: { ...app().resources, Child: child() }, nested });
    world.editRecord((record) => (record.resources.C.attributes.Notes = SECRET), 'App~Child');
    await world.deploy(app());
    for (const lastModified of [1, 2]) world.plant('App2', { lastModified });
    expect((await world.scrub(app(), { dryRun: true })).stack.findings).toContainEqual(
      expect.objectContaining({ stack: 'App~Child', place: 'state.json' }),
    );
    await world.scrub(app(), PURGE);
    expect([world.holders(), world.versions.all(keyOf('App2')).length]).toEqual([[], 2]);
  });
});

describe('a scrub of many stacks', () => {
  const reads = async (scrub: () => Promise<unknown>) => {
    const start = world.calls.length;
    await scrub();
    return world.calls
      .slice(start)
      .filter(({ name }) => /^get .*(run-\d+\/(plans|stacks)\/\d|deployments\/.*\.jsonl)/.test(name)).length;
  };

  test('reads no file of a first deploy or of an earlier scrub of the same app, and still finds a leak in others', async () => {
    const stacks = many(12);
    await world.deploy(stacks);
    await world.scrub(stacks, { dryRun: true });
    const start = world.calls.length;
    expect(await reads(() => world.scrub(stacks, { dryRun: true }))).toBe(0);
    expect(world.calls.slice(start).filter(({ name }) => name.includes('scrub-1/stacks'))).toEqual([]);
    await world.run('diff', { ...app({ Value: SECRET }), name: 'S3' });
    expect([(await world.sweep()).statuses.S3, world.holders()]).toEqual(['scrubbed', []]);
  });

  test('reads a run once, and again when the secret has changed', async () => {
    await world.deploy(many(11));
    for (const Extra of ['a', 'b', 'c', 'd', 'the-next-password'])
      await world.run('diff', many(1, { Value: REF, Extra }));
    expect([await reads(() => world.sweep()), await reads(() => world.sweep())]).toEqual([5, 0]);
    world.secrets.get('db')!.push('the-next-password');
    expect([(await world.sweep()).statuses.S0, world.holders('the-next-password')]).toEqual(['scrubbed', []]);
  });
});
