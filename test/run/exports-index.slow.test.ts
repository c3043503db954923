import { ref } from '../support/apps';
import { child, Simulation, thing } from '../support/simulation';

const INDEX = 'cdkd/_index/us-east-1/exports.json';
const keyOf = (name: string) => `cdkd/${name}/us-east-1/state.json`;

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const producer = (Value = 'one', name = 'Producer') => ({
  name,
  resources: { A: thing({ Value }) },
  template: { Outputs: { Shared: { Value, Export: { Name: 'shared' } } } },
});
const reader = (Value: unknown = { 'Fn::ImportValue': 'shared' }, name = 'Reader') => ({
  name,
  resources: { B: thing({ Value }) },
});
const said = async (ending: ReturnType<Simulation['run']>) => {
  const { exitCode, stacks } = await ending;
  const problems = stacks.flatMap(({ failures }) => failures.flatMap((each) => each.problems ?? [each as any]));
  return exitCode === 0 ? 'succeeded' : problems.map(({ message }) => message).join('\n');
};
const destroy = (name: string) => said(sim.run('destroy', { name }));

/** Gives a function that puts back what a key holds now. */
function keep(key: string) {
  const { body } = sim.state.objects.get(key)!;
  return () => void sim.state.write(key, body);
}

/** Stops the deploy at its first change. */
async function stopped(stack: object) {
  const run = sim.start('deploy', stack);
  sim.faultAt = (call) =>
    call.runId === run.runId && /^aws (Make|Set)/.test(call.name) && { die: 'after', abort: true };
  await sim.clock.until(run.ending);
}

describe('after a run was stopped', () => {
  test.each([
    ['its command', () => sim.deploy(producer('two')), 'two'],
    ['a rollback', () => sim.run('rollback', { name: 'Producer' }), 'one'],
  ])('a new reader is told to settle the producer, and %s does that', async (_, settle, value) => {
    await sim.deploy(producer());
    await stopped(producer('two'));
    expect(await said(sim.deploy(reader()))).toContain('run its command again, or "cdkwave rollback Producer');
    await settle();
    expect([await said(sim.deploy(reader())), sim.live('B', 'Reader')?.properties.Value]).toEqual(['succeeded', value]);
  });

  test('a new reader of an export that it was not changing goes on', async () => {
    await sim.deploy(producer());
    await stopped({ ...producer(), resources: { A: thing({ Value: 'two' }) } });
    expect(await said(sim.deploy(reader()))).toBe('succeeded');
  });

  test('a name that it claimed is free once it is rolled back', async () => {
    await stopped(producer());
    expect(await said(sim.deploy(producer('x', 'Second')))).toContain('"cdkwave rollback Producer');
    await sim.run('rollback', { name: 'Producer' });
    expect(await said(sim.deploy(producer('x', 'Second')))).toBe('succeeded');
  });

  test.each([
    ['destroyed', () => destroy('Reader')],
    ['rolled back', () => sim.run('rollback', { name: 'Reader' })],
    ['deployed without the import', () => sim.deploy(reader('plain'))],
  ])('what a reader had begun guards the export until that reader is %s', async (_, release) => {
    await sim.deploy(producer());
    await stopped(reader());
    expect(await destroy('Producer')).toContain('imported by Reader');
    await release();
    expect(await destroy('Producer')).toBe('succeeded');
  });
});

test('a reader that failed under --no-rollback guards the export, though no record says that it imports', async () => {
  await sim.deploy(producer());
  const resources = { ...reader().resources, Bad: thing({ Refuse: 'Make', Needs: [ref('B')] }) };
  await sim.deploy({ name: 'Reader', resources }, { rollback: false });
  expect(await destroy('Producer')).toContain('imported by Reader');
});

describe.each<[string, (earlier: () => void) => void]>([
  ['an earlier version is restored', (earlier) => earlier()],
  ['it is cut short', () => sim.state.write(INDEX, '{"exports":{"sha')],
  ['it has the wrong shape', () => sim.state.write(INDEX, '{"exports":[],"cdkwave":{"format":1,"stacks":7}}')],
  ['it is deleted', () => sim.state.objects.delete(INDEX)],
])('the index is mended when %s', (_, spoil) => {
  const nestedReader = {
    name: 'Reader',
    resources: { Child: child() },
    nested: { Child: { Resources: reader().resources } },
  };
  beforeEach(async () => {
    await sim.deploy({
      name: 'Other',
      resources: {},
      template: { Outputs: { O: { Value: 'o', Export: { Name: 'o' } } } },
    });
    const earlier = keep(INDEX);
    await sim.deploy([producer(), nestedReader]);
    spoil(earlier);
  });

  test('so an imported export stays guarded', async () => {
    expect(await destroy('Producer')).toContain('imported by Reader');
    expect(await said(sim.deploy(producer('two')))).toContain('imported by Reader');
  });

  test('so a name keeps its one producer', async () => {
    expect(await said(sim.deploy(producer('x', 'Second')))).toContain('Producer already exports this name');
  });

  test('so a new reader goes on, and leaves the index whole', async () => {
    expect(await said(sim.deploy(reader(undefined, 'New')))).toBe('succeeded');
    expect(sim.state.json(INDEX)).toMatchObject({
      exports: { o: { producerStack: 'Other' }, shared: { value: 'one', producerStack: 'Producer' } },
      cdkwave: { stacks: { Reader: { imports: ['shared'] }, New: { imports: ['shared'] } } },
    });
  });
});

describe('a restored index does not hold a run back', () => {
  test('by an old value, or by the reservation of a run that has ended', async () => {
    await sim.deploy(producer());
    await sim.deploy(producer('two'));
    const reserved = sim.state.written.find(({ key, body }) => key === INDEX && body.includes('"retiring":["shared"]'));
    sim.state.write(INDEX, reserved!.body);
    expect([await said(sim.deploy(reader())), sim.live('B', 'Reader')?.properties.Value]).toEqual(['succeeded', 'two']);
  });

  test('by the claim of a stack that is gone', async () => {
    await sim.deploy(producer());
    await destroy('Producer');
    sim.state.write(INDEX, sim.state.written.find(({ key }) => key === INDEX)!.body);
    expect(await said(sim.deploy(producer('x', 'Second')))).toBe('succeeded');
  });

  test('by a reader that has moved on', async () => {
    await sim.deploy([producer(), reader()]);
    const restore = keep(INDEX);
    await sim.deploy(reader('plain'));
    restore();
    expect(await destroy('Producer')).toBe('succeeded');
  });
});

describe('a record that is restored', () => {
  test.each([
    ['changed', producer('two')],
    ['removed', { ...producer(), template: {} }],
  ])('serves new readers with an export that had since been %s', async (_, later) => {
    await sim.deploy(producer());
    const restore = keep(keyOf('Producer'));
    await sim.deploy(later);
    restore();
    expect([await said(sim.deploy(reader())), sim.live('B', 'Reader')?.properties.Value]).toEqual(['succeeded', 'one']);
    expect(await destroy('Producer')).toContain('imported by Reader');
  });

  test('guards what it imports', async () => {
    await sim.deploy([producer(), reader()]);
    const restore = keep(keyOf('Reader'));
    await sim.deploy(reader('plain'));
    restore();
    expect(await destroy('Producer')).toContain('imported by Reader');
  });
});

test('a reader whose record is damaged still guards, and a damaged stranger stops nobody', async () => {
  await sim.deploy([producer(), reader()]);
  const restore = keep(keyOf('Reader'));
  for (const name of ['Reader', 'Stranger']) sim.state.write(keyOf(name), '{');
  expect(await destroy('Producer')).toContain('imported by Reader.');
  restore();
  expect([await destroy('Reader'), await destroy('Producer')]).toEqual(['succeeded', 'succeeded']);
});

test('a reader that comes just after its stake was judged stale still stops the destroy of its producer', async () => {
  await sim.deploy([producer(), reader()]);
  const restore = keep(INDEX);
  await destroy('Reader');
  restore();
  const destroying = sim.start('destroy', { name: 'Producer' });
  let reads = 0;
  sim.faultAt = ({ name, task, runId }) =>
    runId === destroying.runId &&
    task === 'wave' &&
    name === `get ${keyOf('Reader')}` &&
    ++reads === 1 && { stallMs: 60_000 };
  await sim.clock.until(sim.clock.sleep(10_000));
  expect(await said(sim.deploy(reader()))).toBe('succeeded');
  expect(await said(sim.clock.until(destroying.ending))).toContain('imported by Reader');
});

describe('what a deploy reads', () => {
  const readsOf = (name: string) => sim.calls.filter((call) => call.name === `get ${keyOf(name)}`).length;

  test('is no unrelated record, for a new export, a new reader or an update of either', async () => {
    const exporting = { Outputs: { O: { Value: 'o', Export: { Name: 'o' } } } };
    await sim.deploy({ name: 'Unrelated', resources: {}, template: exporting });
    sim.calls.length = 0;
    await sim.deploy([producer(), reader()]);
    const more = (stack: any) => ({ ...stack, resources: { ...stack.resources, More: thing() } });
    expect(await said(sim.deploy([more(producer()), more(reader())]))).toBe('succeeded');
    expect([readsOf('Unrelated'), sim.calls.filter(({ name }) => name === 'list cdkd/')]).toEqual([0, []]);
  });

  test("is a producer's record once, however many of its values are read", async () => {
    const names = Array.from({ length: 200 }, (_, place) => `N${place}`);
    const Outputs = Object.fromEntries(names.map((Name) => [Name, { Value: Name, Export: { Name } }]));
    await sim.deploy({ name: 'Producer', resources: {}, template: { Outputs } });
    const reads = names.flatMap((name) => [
      { 'Fn::ImportValue': name },
      { 'Fn::GetStackOutput': { StackName: 'Producer', OutputName: name } },
    ]);
    sim.calls.length = 0;
    expect([await said(sim.deploy(reader({ 'Fn::Join': ['', reads] }))), readsOf('Producer')]).toEqual([
      'succeeded',
      1,
    ]);
  });
});
