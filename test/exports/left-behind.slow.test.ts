import { ref } from '../support/apps';
import { type SimulatedStack, thing } from '../support/simulation';
import { runScrub } from '../support/simulation/scrub';
import {
  detached,
  emptied,
  expectNoHarm,
  exporting,
  failing,
  imported,
  INDEX,
  producer,
  reader,
  resultOf,
  said,
  slow,
  Watched,
} from './support';

// What follows when a reader does not move on.

let sim: Watched;
let old: string;
beforeEach(async () => {
  sim = new Watched();
  await sim.deploy([producer(), reader()]);
  old = sim.idOf();
});
afterEach(() => expectNoHarm(sim));

const destroy = async (...names: string[]) =>
  said(
    await sim.run(
      'destroy',
      names.map((name) => ({ name })),
    ),
  );

describe.each<[string, SimulatedStack, SimulatedStack]>([
  ['a dropped export', emptied(), detached()],
  ['a changed export', producer('square'), reader()],
])('when the reader of %s has failed', (_, next, movedOn) => {
  const fail = () => sim.deploy([next, failing(movedOn)]);

  test('the summary says what stays, and why', async () => {
    const ending = await fail();
    expect([ending.exitCode, sim.has(old), sim.valueOf()]).toEqual([1, true, old]);
    expect(resultOf(ending)).toMatchObject({
      status: 'succeeded',
      committed: true,
      counts: { deleted: 0 },
      postponed: { readers: [{ name: 'Reader', region: 'us-east-1' }], exports: ['table'], resources: ['Table'] },
      warnings: [expect.stringMatching(/keeps the old export table and the old resource Table, because Reader/)],
    });
  });

  test.each<[string, () => Promise<unknown>]>([
    ['a deploy of both', () => sim.deploy([next, movedOn])],
    ['a deploy of the reader', () => sim.deploy(movedOn)],
    ['a destroy of the reader', () => destroy('Reader')],
    ['a destroy of both', () => destroy('Producer', 'Reader')],
    [
      'a deploy of the producer, once the reader is forgotten',
      async () => {
        sim.cloud.things.delete(sim.idOf('User', 'Reader'));
        await sim.run('orphan', { name: 'Reader' });
        await sim.deploy(next);
      },
    ],
  ])('%s finishes the job', async (_name, finish) => {
    await fail();
    await finish();
    expect([sim.has(old), sim.keeping()]).toEqual([false, []]);
  });

  test('a run of the reader alone shows that it will finish the job, and reports it', async () => {
    await fail();
    const notice = [
      expect.stringContaining('Producer has kept the old export table and the old resource Table for Reader'),
    ];
    expect((await sim.deploy(movedOn, { dryRun: true })).stacks).toMatchObject([{ changes: { warnings: notice } }]);
    expect(sim.has(old)).toBe(true);
    const ending = await sim.deploy(movedOn);
    expect([said(ending), ending.stacks.map(({ stack }) => stack)]).toEqual(['succeeded', ['Reader', 'Producer']]);
    expect(resultOf(ending).counts.deleted).toBe(1);
  });

  test('the producer can be deployed alone, and goes on keeping it', async () => {
    await fail();
    const ending = await sim.deploy({ ...next, resources: { ...next.resources, More: thing() } });
    expect([said(ending), ending.result.postponed?.resources, sim.has(old)]).toEqual(['succeeded', ['Table'], true]);
    expect((await sim.run('diff', next)).result.changes?.resources).toContainEqual(
      expect.objectContaining({ logicalId: 'Table', impact: 'will be destroyed' }),
    );
  });

  test('neither a destroy nor a rollback of the producer takes it', async () => {
    await fail();
    expect(await destroy('Producer')).toContain('imported by Reader');
    expect(said(await sim.run('rollback', { name: 'Producer' }))).toContain('Nothing to roll back');
    expect(sim.has(old)).toBe(true);
  });

  test('it stays while the reader is half deployed, and when that is rolled back', async () => {
    await sim.deploy([next, failing(movedOn)], { rollback: false });
    await sim.deploy(next);
    await sim.run('rollback', { name: 'Reader' });
    expect([sim.valueOf(), sim.has(old)]).toEqual([old, true]);
  });

  test('it waits while the producer is half deployed', async () => {
    await fail();
    await sim.deploy(failing(producer('flat')), { rollback: false });
    const ending = await sim.deploy(movedOn);
    expect([sim.cloud.called('Drop'), resultOf(ending).warnings?.[0]]).toEqual([
      [],
      expect.stringContaining('A failed run has left changes in Producer'),
    ]);
  });

  test.each<[string, (earlier: string) => unknown]>([
    ['deleted', () => sim.state.objects.delete(INDEX)],
    ['restored', (earlier) => sim.state.write(INDEX, earlier)],
  ])('an index that is %s changes nothing', async (_name, spoil) => {
    const earlier = sim.state.written.find(({ key }) => key === INDEX)!.body;
    await fail();
    spoil(earlier);
    expect([said(await sim.deploy(next)), sim.has(old)]).toEqual(['succeeded', true]);
    spoil(earlier);
    expect([said(await sim.deploy(movedOn)), sim.has(old), sim.keeping()]).toEqual(['succeeded', false, []]);
  });

  test('a cancelled run keeps it', async () => {
    const run = sim.start('deploy', [next, slow(movedOn)]);
    await sim.clock.until(sim.clock.sleep(20_000));
    sim.cancel(run.runId);
    expect([resultOf(await sim.clock.until(run.ending)).postponed?.exports, sim.has(old)]).toEqual([['table'], true]);
  });
});

describe('a dropped export that is kept', () => {
  beforeEach(() => sim.deploy([emptied(), failing(detached())]));

  test('is in the record where cdkd and earlier releases look for it', () => {
    expect(sim.record('Producer')).toMatchObject({
      outputs: { table: old },
      exportNames: ['table'],
      resources: { Table: { physicalId: old } },
    });
  });

  test('still serves its reader, with a warning', async () => {
    const ending = await sim.deploy({ ...reader(), tags: { touched: 'yes' } });
    expect([said(ending), sim.valueOf(), ending.result.warnings]).toEqual([
      'succeeded',
      old,
      [expect.stringContaining('Producer no longer exports table')],
    ]);
  });

  test('comes back with its resource when the producer goes back', async () => {
    expect([said(await sim.deploy(producer())), sim.idOf(), sim.keeping()]).toEqual(['succeeded', old, []]);
    expect(said(await sim.deploy(emptied()))).toContain('imported by Reader');
  });

  test('can be taken by another stack, and stays for the reader until that has the new one', async () => {
    expect(said(await sim.deploy(producer('square', 'Heir')))).toBe('succeeded');
    await sim.deploy(emptied());
    sim.state.objects.delete(INDEX);
    expect(sim.has(old)).toBe(true);
    await sim.deploy(reader());
    expect([sim.valueOf(), sim.has(old), sim.keeping()]).toEqual([sim.idOf('Table', 'Heir'), false, []]);
  });
});

test('a resource that is removed after its export was dropped stays too', async () => {
  await sim.deploy([{ ...producer(), template: {} }, failing(detached())]);
  await sim.deploy(emptied());
  expect(sim.has(old)).toBe(true);
});

test('a value may change again over a reader that never had it, but not over one that has', async () => {
  await sim.deploy([producer('square'), failing(reader())]);
  expect([said(await sim.deploy(producer('flat'))), sim.has(old)]).toEqual(['succeeded', true]);
  expect(said(await sim.deploy(emptied()))).toContain('imported by Reader');
  await sim.deploy(reader(undefined, 'New'));
  expect(said(await sim.deploy(producer('tall')))).toContain('imported by New. Deploy');
  await sim.deploy(reader());
  expect([sim.cloud.called('Drop').length, sim.keeping()]).toEqual([2, []]);
});

test('of two readers, the last one to move on finishes the job', async () => {
  await sim.deploy(reader(undefined, 'Second'));
  await sim.deploy([emptied(), failing(detached()), failing(detached('Second'))]);
  expect(resultOf(await sim.deploy(detached())).postponed?.readers).toMatchObject([{ name: 'Second' }]);
  await sim.deploy(detached('Second'));
  expect([sim.has(old), sim.keeping()]).toEqual([false, []]);
});

test('an old resource that cannot be deleted is a leftover of the run', async () => {
  sim.cloud.undeletable.add(old);
  const ending = await sim.deploy([emptied(), slow(detached())]);
  expect([ending.exitCode, resultOf(ending)]).toMatchObject([
    2,
    { status: 'partial', leftovers: [{ logicalId: 'Table', kind: 'skipped' }] },
  ]);
});

test('an old resource is retained if its policy says so', async () => {
  await sim.deploy({ ...producer(), resources: { Table: thing({ Shape: 'round' }, { DeletionPolicy: 'Retain' }) } });
  const ending = await sim.deploy([emptied(), slow(detached())]);
  expect([sim.has(old), sim.keeping(), resultOf(ending).leftovers]).toMatchObject([true, [], [{ kind: 'retained' }]]);
});

test('under --strict-getatt, a producer that cannot give its new outputs is rolled back', async () => {
  const template = { Outputs: { Lost: { Value: imported('nowhere') } } };
  const ending = await sim.deploy([{ ...emptied(), template }, slow(detached())], { strictGetatt: true });
  expect([resultOf(ending).committed, sim.has(old), sim.keeping()]).toEqual([false, true, []]);
});

test('a stranger that starts to import at any moment is refused, or keeps what it reads', async () => {
  const outcomes = new Set<string>();
  for (let delay = 0; delay < 2400; delay += 120) {
    sim = new Watched();
    await sim.deploy([producer(), reader()]);
    old = sim.idOf();
    const release = sim.start('deploy', [emptied(), { ...detached(), dependencies: [0] }]).ending;
    await sim.clock.until(sim.clock.sleep(delay));
    const [stranger] = await sim.clock.until(
      Promise.all([sim.start('deploy', reader(undefined, 'New')).ending, release]),
    );
    expect([delay, sim.deletedInUse, stranger.exitCode === 0 && !sim.has(old)]).toEqual([delay, [], false]);
    outcomes.add(`${stranger.exitCode} ${sim.keeping().join()}`);
  }
  expect([...outcomes]).toEqual(expect.arrayContaining(['0 Producer', '1 ']));
});

describe('an export that holds a secret', () => {
  const reference = (name: string) => `{{resolve:secretsmanager:${name}}}`;
  const written = () => JSON.stringify([sim.state.written, sim.runs.written]);
  const consumer = reader(imported('secret'), 'Consumer');
  const holder = (Value: unknown): SimulatedStack => ({ ...emptied('Vault'), template: exporting({ secret: Value }) });
  const noEcho = (Password: string) => ({
    ...holder(''),
    template: { Parameters: { Password: { Type: 'String', NoEcho: true } }, ...exporting({ secret: ref('Password') }) },
    parameters: { Password },
  });

  test.each<[string, (name: string) => Promise<SimulatedStack>]>([
    ['reference', async (name) => holder(reference(name))],
    ['NoEcho value', async (name) => noEcho(await sim.seal(`${name}-plaintext`))],
  ])('is changed, dropped and kept as its %s', async (_, holding) => {
    for (const name of ['first', 'second']) sim.cloud.secrets.set(name, `${name}-plaintext`);
    await sim.deploy([await holding('first'), consumer]);
    await sim.deploy([await holding('second'), failing(consumer)]);
    expect([sim.valueOf('Consumer'), sim.keeping()]).toEqual(['first-plaintext', ['Vault']]);
    expect((await runScrub(sim))?.exitCode).toBe(0);
    await sim.deploy(consumer);
    expect([sim.valueOf('Consumer'), sim.keeping()]).toEqual(['second-plaintext', []]);

    await sim.deploy([emptied('Vault'), failing(detached('Consumer'))]);
    expect((await runScrub(sim))?.exitCode).toBe(0);
    await sim.deploy(reader(imported('secret'), 'New'));
    expect(sim.valueOf('New')).toBe('second-plaintext');
    expect(written()).not.toContain('-plaintext');
  });
});
