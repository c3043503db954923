import { thing } from '../support/simulation';
import { fail, INDEX, keyOf, REF, row, SECRET, World } from './support';

let world: World;
beforeEach(() => void (world = new World()));
afterEach(() => {
  const reported = world.holders().filter((key) => key.startsWith('runs/'));
  if (reported.length + world.crashes.length > 0) throw new Error(`${reported.join()} ${String(world.crashes[0])}`);
});

const app = (Outputs: object = {}, rest?: object) => ({
  resources: { A: thing({ Value: REF }) },
  template: { Outputs, ...rest },
});
const plant = (outputs: object, fields?: object) =>
  world.plant('App', { resources: { A: row({ Value: REF }) }, outputs, ...fields });
const exported = { Out: { Value: REF, Export: { Name: 'shared' } } };
const source = { sourceStack: 'App', sourceRegion: 'us-east-1' };
const indexed = () =>
  Object.fromEntries(Object.entries<any>(world.state.json(INDEX).exports).map(([name, { value }]) => [name, value]));

describe('outputs', () => {
  test.each([SECRET, 'rotated-long-ago'])(
    'a declared output holding %s becomes its reference, under both its names',
    async (value) => {
      plant({ Out: value, shared: value });
      await world.scrub(app(exported));
      expect(world.record().outputs).toEqual({ Out: REF, shared: REF });
    },
  );

  test('a leftover that holds a secret which only a resource uses is rewritten in that part, kept, and indexed', async () => {
    plant({ Old: `pg://${SECRET}@db`, List: ['x', SECRET] });
    world.plantIndex({ Old: ['App', `pg://${SECRET}@db`] });
    await world.scrub(app());
    expect((await world.scrub(app())).stack.status).toBe('clean');
    expect([world.record().outputs, indexed()]).toEqual([
      { Old: `pg://${REF}@db`, List: ['x', REF] },
      { Old: `pg://${REF}@db` },
    ]);
  });

  test('a leftover that cannot be identified is dropped by name, never guessed at or printed', async () => {
    plant({ OldDbUrl: 'who-knows' }, { exportNames: ['OldDbUrl'] });
    const dry = await world.scrub(app(), { dryRun: true, fail: true });
    expect([dry.exitCode, dry.stack.status]).toEqual([1, 'would-scrub']);
    expect(dry.text).toMatch(
      /^Would drop 1 output key\(s\) from App that its template no longer declares: OldDbUrl\./m,
    );
    const real = await world.scrub(app(), { fail: true });
    expect(real.text).toMatch(/^Dropped 1 output key\(s\) from App that its template no longer declares: OldDbUrl\./m);
    expect([real.exitCode, world.record().outputs, world.record().exportNames, world.holders('who-knows')]).toEqual([
      0,
      {},
      [],
      [],
    ]);
  });

  test('a deploy removes a leftover too, after which --dry-run --fail passes', async () => {
    await world.deploy(app());
    world.editRecord((record) => (record.outputs.Old = 'who-knows'));
    const check = async () => (await world.scrub(app(), { dryRun: true, fail: true })).exitCode;
    expect(await check()).toBe(1);
    await world.deploy(app());
    expect([await check(), world.record().outputs]).toEqual([0, {}]);
  });

  test("an export name that is built from a parameter's Default counts as declared", async () => {
    plant({ Out: SECRET, 'prefix-prod': 'rotated-long-ago' });
    const Out = { Value: REF, Export: { Name: { 'Fn::Sub': 'prefix-${Foo}' } } };
    const { exitCode } = await world.scrub(app({ Out }, { Parameters: { Foo: { Type: 'String', Default: 'prod' } } }), {
      fail: true,
    });
    expect([exitCode, world.record().outputs]).toEqual([0, { Out: REF, 'prefix-prod': REF }]);
  });

  test('a key that was left as a possible export name is gone after a deploy', async () => {
    const stack = app({ Out: { Value: 'x', Export: { Name: 'new' } } });
    plant({ Out: 'x', old: 'x' });
    expect((await world.scrub(stack)).found).toEqual(['kept-output outputs.old']);
    await world.deploy(stack);
    expect([(await world.scrub(stack)).stack.status, world.record().outputs]).toEqual([
      'clean',
      { Out: 'x', new: 'x' },
    ]);
  });

  test('leftovers stay in a stack whose template references no secret', async () => {
    const record = world.plant('App', { resources: { A: row({}) }, outputs: { Old: 'who-knows' } });
    expect((await world.scrub({ resources: { A: thing({}) } })).stack.status).toBe('clean');
    expect(world.record()).toEqual(record);
  });

  test('a leftover with no string that could be a plaintext is kept', async () => {
    const record = plant({ A: 7, B: '', C: [], D: REF, E: '***', F: null });
    expect((await world.scrub(app())).stack.status).toBe('clean');
    expect(world.record()).toEqual(record);
  });

  test('an output that was deployed is no leftover, though the app has lost it', async () => {
    await world.deploy(app({ Plain: { Value: 'text' } }));
    expect((await world.scrub(app())).stack.status).toBe('clean');
  });

  test('a key that holds a secret is kept and reported, masked', async () => {
    const record = plant({ Out: 'x', [`db-${SECRET}`]: 'x' });
    const { found, exitCode } = await world.scrub(app({ Out: { Value: 'x', Export: { Name: `db-${REF}` } } }), {
      fail: true,
    });
    expect(found).toContain('key outputs.db-***');
    expect([exitCode, world.record()]).toEqual([1, record]);
  });

  test.each([
    ['has no value', {}],
    ['had another value', { Default: 'dev' }],
  ])('a key that may be an export name, built from a parameter that %s, is left as it is', async (_, Foo) => {
    const record = plant({ Out: 'x', 'prefix-prod': 'x' });
    const stack = app(
      { Out: { Value: 'x', Export: { Name: { 'Fn::Sub': 'prefix-${Foo}' } } } },
      { Parameters: { Foo: { Type: 'String', ...Foo } } },
    );
    const { text, exitCode } = await world.scrub(stack, { fail: true });
    expect(text).toContain('were LEFT as they are');
    expect([exitCode, world.record()]).toEqual([1, record]);
    expect((await world.scrub({ ...stack, parameters: { Foo: 'prod' } })).stack.status).toBe('clean');
  });

  test.each([
    ['imports', { imports: [{ ...source, exportName: 'Old' }] }],
    ['reads as an output', { outputReads: [{ ...source, outputName: 'Old' }] }],
  ])('a key that another stack %s is kept, and that stack is named', async (_, reads) => {
    plant({ Old: 'who-knows', Unread: 'who-cares' });
    world.plant('Reader', reads);
    const { text, exitCode } = await world.scrub(app(), { fail: true });
    expect(text).toContain('Reader still reads it');
    expect([exitCode, world.record().outputs]).toEqual([1, { Old: 'who-knows' }]);
  });

  test("one record from before reads were recorded keeps every stack's leftover keys", async () => {
    plant({ Old: 'who-knows' });
    world.plant('Ancient', { version: 3 });
    expect((await world.scrub(app())).text).toContain('Ancient is too old');
    expect(world.record().outputs).toEqual({ Old: 'who-knows' });
  });

  test.each([
    ['read it', { imports: [{ ...source, exportName: 'Old' }] }],
    ['was too old to tell', { version: 3 }],
  ])('a kept key is dropped once the stack that %s has been deployed without reading it', async (_, fields) => {
    plant({ Old: 'who-knows' });
    world.plant('Reader', fields);
    expect(await world.scrub(app(), { fail: true })).toMatchObject({ exitCode: 1, found: ['kept-output outputs.Old'] });
    await world.deploy({ name: 'Reader', resources: { A: thing() } });
    expect([(await world.scrub(app(), { fail: true })).exitCode, world.record().outputs]).toEqual([0, {}]);
  });

  test('a key that was kept for its reader is clean once the app declares it again', async () => {
    plant({ Old: 'text' });
    world.plant('Reader', { outputReads: [{ ...source, outputName: 'Old' }] });
    expect((await world.scrub(app())).stack.status).toBe('findings');
    expect((await world.scrub(app({ Old: { Value: 'text' } }))).stack.status).toBe('clean');
  });

  test('readers that cannot be checked exit 2 under --fail as well', async () => {
    plant({ Old: 'who-knows' });
    world.plant('Locked', {});
    world.s3 = (call) => call === `get ${keyOf('Locked')}` && fail('AccessDenied');
    expect(await world.scrub(app(), { fail: true })).toMatchObject({
      exitCode: 2,
      failure: { code: 'SCRUB_DROPPED_OUTPUT_READERS_UNVERIFIED' },
    });
  });

  test('when the bucket cannot be listed no key is dropped, the rest is scrubbed, and the run exits 2', async () => {
    plant({ Old: 'who-knows', Leak: SECRET });
    world.forbidListing();
    expect(await world.scrub(app())).toMatchObject({
      exitCode: 2,
      failure: { code: 'SCRUB_DROPPED_OUTPUT_READERS_UNVERIFIED' },
    });
    expect([world.record().outputs, world.holders()]).toEqual([{ Old: 'who-knows', Leak: REF }, []]);
  });

  test('when a record cannot be read no key is dropped, the rest is scrubbed, and the run exits 2 without --fail', async () => {
    plant({ Old: 'who-knows', Leak: SECRET });
    world.state.write(keyOf('Broken'), '{');
    expect(await world.scrub(app())).toMatchObject({
      exitCode: 2,
      failure: { code: 'SCRUB_DROPPED_OUTPUT_READERS_UNVERIFIED' },
    });
    expect(world.record().outputs).toEqual({ Old: 'who-knows', Leak: REF });
  });

  test('the other records are read once in a run, however many stacks have leftovers', async () => {
    for (const name of ['One', 'Two'])
      world.plant(name, { resources: { A: row({ Value: REF }) }, outputs: { Old: 'who-knows' } });
    world.plant('Bystander', {});
    await world.scrub(['One', 'Two'].map((name) => ({ ...app(), name })));
    expect(world.calls.filter(({ name }) => name === `get ${keyOf('Bystander')}`)).toHaveLength(1);
  });

  test('a short, common secret matches inside an unrelated leftover', async () => {
    world.secrets.set('db', ['admin']);
    plant({ Old: 'https://admin.example.com' });
    await world.scrub(app());
    expect(world.record().outputs.Old).toBe(`https://${REF}.example.com`);
  });
});

describe('the exports index', () => {
  test('values change, no entry comes or goes, and the versions that held the secret are purged', async () => {
    plant({ Out: SECRET, shared: SECRET, Dropped: 'who-knows' });
    world.plant('Other', {});
    world.plantIndex({ shared: ['App', SECRET], Dropped: ['App', 'who-knows'], theirs: ['Other', 'x'] });
    expect(await world.scrub(app(exported), { fail: true })).toMatchObject({
      exitCode: 0,
      statuses: { App: 'scrubbed' },
    });
    expect([indexed(), world.holders()]).toEqual([{ shared: REF, Dropped: 'who-knows', theirs: 'x' }, []]);
  });

  test('an entry that leaks while its record is clean is found by a dry run and repaired by a real one', async () => {
    plant({ Out: REF, shared: REF });
    world.plantIndex({ shared: ['App', 'rotated-long-ago'] });
    expect((await world.scrub(app(exported), { dryRun: true })).stack.status).toBe('would-scrub');
    await world.scrub(app(exported));
    expect(indexed()).toEqual({ shared: REF });
  });

  test.each(['App', 'Destroyed'])(
    'an entry of %s whose output is gone is reported when it holds a secret',
    async (producer) => {
      plant({});
      world.plantIndex({ gone: [producer, SECRET], harmless: [producer, 'x'] });
      expect(await world.scrub(app(), { fail: true })).toMatchObject({
        exitCode: 1,
        found: ['index exports.json.gone'],
      });
    },
  );

  test('an entry that cannot be written ends the run with SCRUB_EXPORT_INDEX_INCOMPLETE', async () => {
    plant({ Out: SECRET, shared: SECRET });
    world.plantIndex({ shared: ['App', SECRET] });
    world.s3 = (call) => call === `put ${INDEX}` && fail('AccessDenied');
    expect(await world.scrub(app(exported))).toMatchObject({
      exitCode: 2,
      failure: { code: 'SCRUB_EXPORT_INDEX_INCOMPLETE' },
    });
    expect(world.holders()).toEqual([INDEX]);
  });
});

describe('across stacks', () => {
  const reading = (Value: unknown) => ({ name: 'Consumer', resources: { A: thing({ Value }) } });
  const consumer = reading({ 'Fn::ImportValue': 'shared' });
  const plantBoth = (produced: string, fields: object = { imports: [{ ...source, exportName: 'shared' }] }) => {
    plant({ Out: produced, shared: produced });
    world.plant('Consumer', { resources: { A: row({ Value: SECRET }) }, ...fields });
  };

  test('producers are scrubbed before their consumers, which get the same reference', async () => {
    plantBoth(SECRET);
    const { waves } = await world.scrub([consumer, app(exported)], { all: true });
    const writes = world.calls.map(({ name }) => name).filter((name) => /^put .*state\.json/.test(name));
    expect([waves, writes]).toEqual([
      [[0], [1]],
      [`put ${keyOf()}`, `put ${keyOf('Consumer')}`],
    ]);
    expect(world.record('Consumer').resources.A.properties.Value).toBe(REF);
  });

  test("a dry run sees a consumer's leak though its producer is not rewritten", async () => {
    plantBoth(SECRET);
    expect((await world.scrub([consumer, app(exported)], { dryRun: true })).statuses).toEqual({
      App: 'would-scrub',
      Consumer: 'would-scrub',
    });
  });

  test.each([
    ['an import that the record does not list', consumer],
    ['Fn::GetStackOutput', reading({ 'Fn::GetStackOutput': { StackName: 'App', OutputName: 'Out' } })],
  ])('a consumer alone is scrubbed through %s once its producer is clean', async (_, stack) => {
    plantBoth(REF, {});
    expect((await world.scrub([stack, { ...app(exported), selected: false }])).statuses).toEqual({
      Consumer: 'scrubbed',
    });
  });

  test('a consumer whose producer has no template is not fully examined', async () => {
    plantBoth(SECRET);
    expect((await world.scrub(consumer)).statuses).toEqual({ Consumer: 'not-fully-examined' });
  });

  test('two stacks that read each other are both scrubbed', async () => {
    const other = (StackName: string) => ({ Value: { 'Fn::GetStackOutput': { StackName, OutputName: 'Out' } } });
    const stacks = [
      ['One', 'Two'],
      ['Two', 'One'],
    ].map(([name = '', peer = '']) => {
      world.plant(name, { resources: { A: row({ Value: SECRET }) }, outputs: { Out: SECRET } });
      return { name, resources: { A: thing(other(peer)) }, template: { Outputs: { Out: { Value: REF } } } };
    });
    await world.scrub(stacks);
    expect(world.holders()).toEqual([]);
  });

  test.each([
    ['SCRUB_CROSS_STACK_PRODUCER_PLAINTEXT', () => undefined],
    ['SCRUB_PRODUCER_RECORD_UNREADABLE', () => world.state.write(keyOf(), `{"oops": ${SECRET}`)],
    ['SCRUB_CROSS_STACK_READ_UNRESOLVED', () => world.state.objects.delete(keyOf())],
  ])('a consumer is refused with %s, and nothing of it is written', async (code, spoil) => {
    plantBoth(SECRET);
    spoil();
    expect(await world.scrub([consumer, { ...app(exported), selected: false }])).toMatchObject({
      exitCode: 2,
      failure: { code },
    });
    expect(world.versions.all(keyOf('Consumer'))).toHaveLength(1);
  });

  test('the name of a read is rewritten when it holds a secret, and reported when that has been rotated', async () => {
    world.secrets.set('db', ['the-old-one', SECRET]);
    plant(
      {},
      { imports: [{ ...source, exportName: `db-${SECRET}` }], outputReads: [{ ...source, outputName: 'the-old-one' }] },
    );
    const { stack, exitCode } = await world.scrub(app(), { fail: true });
    expect(world.record()).toMatchObject({
      imports: [{ exportName: `db-${REF}` }],
      outputReads: [{ outputName: 'the-old-one' }],
    });
    expect([exitCode, stack.findings.map(({ kind, repaired }) => `${kind} ${repaired}`)]).toEqual([
      1,
      ['read-name true', 'read-name false'],
    ]);
  });

  test('a secret is read in the region of its ARN, and the stack is refused when it cannot be', async () => {
    const arn = 'arn:aws:secretsmanager:eu-west-1:111111111111:secret:far';
    const stack = { resources: { A: thing({ Value: `{{resolve:secretsmanager:${arn}}}` }) } };
    world.plant('App', { resources: { A: row({ Value: SECRET }) } });
    expect((await world.scrub(stack)).failure?.code).toBe('SCRUB_CROSS_REGION_SECRET_UNRESOLVED');
    world.secrets.set(arn, [SECRET]);
    world.cloud.sdk.GetSecretValueCommand = (_, region) =>
      region === 'eu-west-1' ? { SecretString: SECRET } : fail('ResourceNotFoundException');
    expect((await world.scrub(stack)).stack.status).toBe('scrubbed');
  });
});
