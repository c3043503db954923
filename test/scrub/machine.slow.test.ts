import { CONTRACT_VERSION } from '../../lambdas/contract/control-plane';
import { FeedReader } from '../../lambdas/store/feed';
import { thing } from '../support/simulation';
import { fail, INDEX, keyOf, REF, row, SECRET, World } from './support';

let world: World;
beforeEach(() => void (world = new World()));

const LEGACY = 'cdkd/App/state.json';
const app = { resources: { A: thing({ Value: REF }) } };
const leaking = { resources: { A: row({ Value: SECRET }) } };
const clean = { resources: { A: row({ Value: REF }) } };
const leak = () => world.editRecord((record) => (record.resources.A.observedProperties = { Notes: SECRET }));
const lock = (name: string, forMs: number) =>
  world.state.write(
    keyOf(name, 'lock.json'),
    JSON.stringify({ owner: 'ci', timestamp: 1, expiresAt: world.clock.now() + forMs }),
  );

describe('requests', () => {
  test.each([
    ['VERSION_MISMATCH', [], {}, { contract: CONTRACT_VERSION + 1 }],
    ['REQUEST_INVALID', [], { all: false }, {}],
    ['REQUEST_INVALID', [], {}, { command: 'deploy' }],
    ['WRONG_ACCOUNT', [{ account: '222222222222' }], {}, {}],
    ['NOT_FOUND', [{ name: 'Typo', uploaded: false }], {}, {}],
  ])('a bad request ends with %s', async (code, stacks, options, request) => {
    expect(await world.scrub(stacks, options, request)).toMatchObject({
      exitCode: 1,
      failure: { code },
      waves: [],
      succeeded: false,
    });
  });

  test('--all means the stacks of the app, and with --from-state those of the bucket', async () => {
    world.plant('App', clean);
    world.plant('Other', clean);
    const stacks = [app, { ...app, name: 'New' }];
    expect(await world.scrub(stacks, { all: true, fail: true })).toMatchObject({
      exitCode: 0,
      statuses: { App: 'clean', New: 'not-deployed' },
    });
    expect((await world.scrub(app, { all: true, fromState: true })).statuses).toEqual({
      App: 'clean',
      Other: 'not-examined',
    });
  });

  test("a sweep covers every region in the bucket, and reads each stack's secret in its own", async () => {
    const far = 'cdkd/App/eu-west-1/state.json';
    world.cloud.sdk.GetSecretValueCommand = (_, region) => ({ SecretString: `${SECRET}-${region}` });
    for (const region of ['us-east-1', 'eu-west-1']) await world.deploy({ ...app, region });
    const record = world.state.json(far);
    record.resources.A.attributes.Notes = `${SECRET}-eu-west-1`;
    world.state.write(far, JSON.stringify(record));
    const { scrub } = await world.sweep();
    expect([scrub.stacks.map(({ region, status }) => `${region} ${status}`), world.holders()]).toEqual([
      ['eu-west-1 scrubbed', 'us-east-1 clean'],
      [],
    ]);
  });

  test("a feed's follower sees the scrub end", async () => {
    const { runId } = await world.sweep();
    expect((await new FeedReader(world.runs.over(), runId).poll()).result?.exitCode).toBe(0);
  });

  test.each([
    [{ dryRun: true }, 0],
    [{ dryRun: true, fail: true }, 1],
    [{ fail: true }, 0],
  ])('a leak that can be repaired exits, under %j, with %i', async (options, exitCode) => {
    world.plant('App', leaking);
    expect((await world.scrub(app, options)).exitCode).toBe(exitCode);
  });

  test.each([
    ['STATE_RESOURCES_MALFORMED', { resources: [] }],
    ['STATE_RESOURCES_MALFORMED', { outputs: 'text' }],
    ['STATE_RESOURCES_MALFORMED', { orphans: {} }],
    ['STATE_TOO_NEW', { version: 13 }],
  ])('a record is refused with %s for %j, is not written, and stops no other; 2 wins over 1', async (code, damage) => {
    world.plant('Bad', { ...leaking, ...damage });
    world.plant('App', leaking);
    world.plant('Unknown', leaking);
    const result = await world.scrub([app, { ...app, name: 'Bad' }], { all: true, fromState: true, fail: true });
    expect(result).toMatchObject({
      exitCode: 2,
      failure: { code: 'SCRUB_STACKS_FAILED' },
      statuses: { App: 'scrubbed', Bad: code },
    });
    expect(world.versions.all(keyOf('Bad'))).toHaveLength(1);
  });
});

describe('earlier versions', () => {
  test('those of a file that was not rewritten stay, unless --purge-history is given', async () => {
    for (const value of [SECRET, REF]) {
      world.plant('App', { resources: { A: row({ Value: value }) } });
      world.plantIndex({ shared: ['App', value] });
    }
    world.state.write(keyOf('App', 'rollback-journal.json'), SECRET);
    world.state.objects.delete(keyOf('App', 'rollback-journal.json'));
    await world.scrub(app);
    expect(world.holders()).toHaveLength(3);
    expect((await world.scrub(app, { purgeHistory: true })).stack).toMatchObject({ status: 'clean', purged: 2 });
    expect([world.holders(), world.record()]).toEqual([[], expect.objectContaining(clean)]);
  });

  test("a deploy over cdkd's record leaves the plaintext in an earlier version, which only --purge-history deletes", async () => {
    world.cloud.addForeign('id-1');
    world.plant('App', leaking);
    expect([(await world.deploy(app)).exitCode, world.record().resources.A.properties.Value]).toEqual([0, REF]);
    expect([(await world.sweep()).statuses, world.holders()]).toEqual([
      { App: 'clean' },
      expect.arrayContaining([keyOf()]),
    ]);
    await world.scrub(app, { purgeHistory: true });
    expect(world.holders()).toEqual([]);
  });

  test('a version that S3 will not delete is a refusal; the next run finishes, and spares what was written since', async () => {
    world.plant('App', leaking);
    world.plant('App', leaking);
    world.versions.protectedIds.add('0');
    expect(await world.scrub(app)).toMatchObject({ exitCode: 2, failure: { code: 'SCRUB_HISTORY_SURVIVES' } });
    expect((await world.scrub(app, { dryRun: true })).found).toEqual(['history state.json']);
    world.versions.protectedIds.clear();
    world.plant('App', { ...clean, lastModified: 2 });
    expect((await world.scrub(app)).stack).toMatchObject({ status: 'scrubbed', purged: 2 });
    expect([world.holders(), world.versions.all(keyOf()).length]).toEqual([[], 2]);
  });
});

describe('the version 1 key', () => {
  test("a record that is rewritten moves to its region's key, and the old one is purged", async () => {
    const record = world.plant('App', { version: 1, region: undefined, ...leaking }, LEGACY);
    expect((await world.scrub(app)).stack.status).toBe('scrubbed');
    expect([world.record(), world.state.json(LEGACY), world.holders()]).toEqual([
      { ...record, ...clean },
      undefined,
      [],
    ]);
  });

  test('a clean one stays where it is', async () => {
    world.plant('App', { version: 1, ...clean }, LEGACY);
    await world.scrub(app);
    expect([(await world.sweep()).statuses, world.record()]).toEqual([{ App: 'clean' }, undefined]);
  });

  test('an old key that cannot be deleted is SCRUB_LEGACY_STATE_KEY_SURVIVES, and the next run removes it', async () => {
    world.plant('App', { version: 1, ...leaking }, LEGACY);
    world.s3 = (call) => call === `delete ${LEGACY}` && fail('AccessDenied');
    expect((await world.scrub(app)).failure?.code).toBe('SCRUB_LEGACY_STATE_KEY_SURVIVES');
    world.s3 = () => undefined;
    expect([(await world.scrub(app)).exitCode, world.holders()]).toEqual([0, []]);
  });

  test('one that names other resources than the newer record is rewritten in place, so that none is lost track of', async () => {
    world.plant('App', { version: 1, resources: { A: row({ Value: SECRET }, { physicalId: 'older' }) } }, LEGACY);
    world.plant('App', clean);
    await world.scrub(app);
    expect([world.state.json(LEGACY).resources.A.physicalId, world.holders()]).toEqual(['older', []]);
  });
});

describe('locks and crashes', () => {
  test('a locked stack is waited for, one that stays locked is busy, and neither holds the others up', async () => {
    const names = ['Free', 'Soon', 'Held'];
    for (const name of names) world.plant(name, leaking);
    lock('Soon', 20_000);
    lock('Held', 3_600_000);
    const result = await world.scrub(names.map((name) => ({ ...app, name })));
    expect(result).toMatchObject({ exitCode: 2, statuses: { Free: 'scrubbed', Soon: 'scrubbed', Held: 'busy' } });
    expect([...world.state.objects.keys()].filter((key) => key.endsWith('lock.json'))).toEqual([
      keyOf('Held', 'lock.json'),
    ]);
  });

  test('the lock is held at the write, and a clean stack or a dry run takes none', async () => {
    const isLocked: boolean[] = [];
    world.plant('App', leaking);
    world.s3 = (call) => call === `put ${keyOf()}` && isLocked.push(world.state.objects.has(keyOf('App', 'lock.json')));
    for (const dryRun of [true, false, false]) await world.scrub(app, { dryRun });
    expect([isLocked, world.versions.all(keyOf('App', 'lock.json')).length]).toEqual([[true], 1]);
  });

  test('a stack whose journal is open is left to its run', async () => {
    await world.deploy(app);
    leak();
    world.faultAt = ({ name }) => name === 'aws Make' && { die: 'after', abort: true };
    await world.deploy({ resources: { ...app.resources, B: thing({}) } });
    const before = world.record();
    expect([(await world.sweep()).statuses, world.record()]).toEqual([{ App: 'busy' }, before]);
  });

  test('a record that is written behind the lock is not overwritten', async () => {
    world.plant('App', leaking);
    world.s3 = (call) => call === `put ${keyOf()}` && world.plant('App', { ...leaking, theirs: true });
    expect([(await world.scrub(app)).statuses, world.record().theirs]).toEqual([{ App: 'busy' }, true]);
  });

  test("a scrub racing a deploy loses neither's write, whichever is ahead", async () => {
    for (let lead = -60; lead <= 60; lead += 6) {
      world = new World();
      await world.deploy(app);
      leak();
      const after = <T>(ms: number, start: () => Promise<T>) => world.clock.sleep(ms).then(start);
      const ends = await world.clock.until(
        Promise.all([
          after(lead, () => world.startScrub()),
          after(-lead, () => world.start('deploy', { resources: { ...app.resources, B: thing({}) } }).ending),
        ]),
      );
      expect([ends.map(({ exitCode }) => exitCode), Object.keys(world.record().resources), world.holders()]).toEqual([
        [0, 0],
        ['A', 'B'],
        [],
      ]);
    }
  });

  describe.each([keyOf(), LEGACY])('with the record at %s', (key) => {
    const exporting = { ...app, template: { Outputs: { Out: { Value: REF, Export: { Name: 'shared' } } } } };
    const prepare = () => {
      world = new World();
      for (const lastModified of [1, 2])
        world.plant('App', { ...leaking, outputs: { Out: SECRET, shared: SECRET }, lastModified }, key);
      world.plantIndex({ shared: ['App', SECRET] });
    };

    test.each([
      ['is killed for good', 'finished by the next run', { die: 'after', abort: true }],
      ['dies', 'finished by the retry, which still says what to rotate', { die: 'after' }],
      ['is run twice', 'finished by the next run', { duplicate: true, stallMs: 1010 }],
    ] as const)('a scrub that %s at any call is %s', async (_, __, fault) => {
      prepare();
      await world.scrub(exporting);
      const total = world.calls.length;
      expect(total).toBeGreaterThan(30);
      for (let at = 1; at <= total; at++) {
        prepare();
        world.faultAt = () => world.calls.length === at && fault;
        let result = await world.scrub(exporting, { fail: true });
        await world.quiesce();
        const rotate = result.scrub?.rotate;
        if (Object.keys(fault).length > 1) result = await world.scrub(exporting, { fail: true });
        const markers = [...world.state.objects.keys()].filter((each) => each.includes('purge'));
        expect({
          at,
          exitCode: result.exitCode,
          holders: world.holders(),
          markers,
          rotate: 'abort' in fault ? [REF] : rotate,
        }).toEqual({
          at,
          exitCode: 0,
          holders: [],
          markers: [],
          rotate: [REF],
        });
        expect(world.state.json(INDEX).exports.shared.value).toBe(REF);
      }
    });
  });

  test.each([
    ['list', 'INTERNAL', {}],
    ['batch', 'INTERNAL', { App: 'INTERNAL' }],
    ['index', 'SCRUB_EXPORT_INDEX_INCOMPLETE', { App: 'clean' }],
  ])('a %s task that crashes for good ends the run with %s', async (crashing, code, statuses) => {
    world.plant('App', clean);
    world.faultAt = ({ task }) => task === crashing && { die: 'before' };
    const result = await world.scrub(app);
    expect([result.exitCode, result.failure?.code, result.statuses]).toEqual([2, code, statuses]);
  });
});

describe('size', () => {
  async function fill(count: number, fields: (index: number) => object = () => ({})) {
    await world.deploy(app);
    const record = world.record();
    const template = world.state.objects.get(keyOf('App', `templates/${record.cdkwave.templateHash}.json`))!.body;
    for (let index = 1; index < count; index++) {
      const own = (text: string) => text.replaceAll(':db}}', `:db${index}}}`);
      world.secrets.set(`db${index}`, [`${SECRET}-${index}`]);
      world.state.write(
        keyOf(`S${index}`),
        own(JSON.stringify({ ...record, stackName: `S${index}`, ...fields(index) })),
      );
      world.state.write(keyOf(`S${index}`, `templates/${record.cdkwave.templateHash}.json`), own(template));
    }
    world.calls.length = 0;
  }

  test('a dry run of 50 stacks, each with a secret of its own, makes at most 235 calls', async () => {
    await fill(50);
    expect((await world.sweep(true)).text).toContain('50 stack(s): 50 clean.');
    expect(world.calls.length).toBeLessThanOrEqual(235);
  });

  test("a sweep of 1,000 stacks in one chain stays far inside Step Functions' limits", async () => {
    await fill(1000, (index) => ({
      imports: [{ sourceStack: `S${index - 1}`, sourceRegion: 'us-east-1', exportName: 'x' }],
    }));
    const { text, waves } = await world.sweep();
    expect(text).toContain('1000 stack(s): 1000 clean.');
    expect(Math.max(...world.payloads.map((payload) => JSON.stringify(payload).length))).toBeLessThan(1000);
    // A Lambda task in a Map iteration takes seven events, and a wave's own Map six.
    expect(waves.flat().length * 7 + waves.length * 6).toBeLessThan(1000);
  });
});
