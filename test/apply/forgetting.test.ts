import { resource } from '../support/apps';
import { blind, child, custom, type OutsideCall, Simulation, tagged, thing, tokened } from '../support/simulation';
import { HANDLER } from '../support/simulation/handler';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const kept = { Kept: thing({ Name: 'kept' }) };
const requests = () => sim.cloud.handler.requests.map(({ RequestType }) => RequestType);
const responses = () => [...sim.runs.objects.keys()].filter((key) => key.startsWith('responses/'));

describe('a provider that throws after its create took effect', () => {
  test.each([
    ['a generated name', thing({ Refuse: 'AfterMake' })],
    ['a chosen name', thing({ Name: 'a', Refuse: 'AfterMake' })],
    ['a tag', tagged({ Refuse: 'AfterMake' })],
  ])('has what it made found by %s, and rolled back', async (_, A) => {
    const { exitCode, result } = await sim.deploy({ resources: { A } });
    expect([exitCode, result.rollback, sim.cloud.makes.length, sim.cloud.ours()]).toEqual([1, 'completed', 1, []]);
  });

  test.each([tokened, blind])('has it reported where it cannot be looked up (%#)', async (kind) => {
    const { result } = await sim.deploy({ resources: { A: kind({ Refuse: 'AfterMake' }) } });
    expect(result.leftovers).toMatchObject([{ logicalId: 'A', reason: 'it may exist' }]);
  });
});

describe('a custom resource', () => {
  test('is asked once, and leaves no answer lying about, wherever a Lambda dies once it has been asked', async () => {
    await sim.deploy({ resources: { C: custom() } });
    const names = sim.calls.map(({ name }) => name);
    const first = names.findLastIndex((name) => name.startsWith('get responses/'));
    expect(first).toBeGreaterThan(0);
    for (let at = first; at < first + 6; at++) {
      sim = new Simulation();
      sim.faultAt = () => sim.calls.length === at + 1 && { die: 'after' };
      const { exitCode } = await sim.deploy({ resources: { C: custom() } });
      expect([at, exitCode, requests(), responses()]).toEqual([at, 0, ['Create'], []]);
    }
  });

  test('whose Create works and never answers is sent a Delete, and is reported as well', async () => {
    const { result } = await sim.deploy({ resources: { C: custom({ OnCreate: 'silent' }) } });
    expect([requests(), sim.cloud.ours(), responses()]).toEqual([['Create', 'Delete'], [], []]);
    expect(result).toMatchObject({ failures: [{ code: 'OUTCOME_UNKNOWN' }], leftovers: [{ reason: 'it may exist' }] });
  });

  test('whose Create fails with no id is sent a Delete too', async () => {
    const { result } = await sim.deploy({ resources: { C: custom({ OnCreate: 'fail' }) } });
    expect([requests(), result.leftovers, result.rollback]).toEqual([['Create', 'Delete'], [], 'completed']);
  });

  test('that is made again under the same id gets no Delete for it', async () => {
    await sim.deploy({ resources: { C: custom({ Name: 'c' }) } });
    const { exitCode } = await sim.deploy(
      { resources: { C: custom({ Name: 'c' }) } },
      { recreateViaSdkProvider: ['C'] },
    );
    expect([exitCode, requests(), sim.cloud.things.has('c')]).toEqual([0, ['Create', 'Create'], true]);
  });

  test('that takes over what its failed Create left gets no Delete for that', async () => {
    await sim.deploy({ resources: { C: custom({ Name: 'c', OnCreate: 'fail-late' }) } }, { rollback: false });
    const { exitCode } = await sim.deploy({ resources: { C: custom({ Name: 'c' }) } });
    expect([exitCode, sim.cloud.things.has('c'), sim.journal()]).toEqual([0, true, undefined]);
  });

  test('whose revert is answered with a new id has the one that it displaced deleted', async () => {
    await sim.deploy({ resources: { C: custom() } });
    const { result } = await sim.deploy({ resources: { C: custom({ Shape: 'square', OnUpdate: 'fail' }) } });
    expect([result.rollback, sim.cloud.ours(), sim.journal()]).toEqual(['completed', [sim.live('C')], undefined]);
  });

  test('whose failed Update names a new id has that reported', async () => {
    await sim.deploy({ resources: { C: custom({ Name: 'old' }) } });
    const { result } = await sim.deploy({ resources: { C: custom({ Name: 'new', OnUpdate: 'fail-late' }) } });
    expect([result.leftovers, sim.cloud.things.has('new')]).toMatchObject([[{ physicalId: 'new' }], true]);
  });

  test.each([resource('Custom::Other')({ ServiceToken: HANDLER, Name: 'c' }), thing({ Name: 'd' })])(
    'cannot change its type (%#)',
    async (C) => {
      await sim.deploy({ resources: { C: custom({ Name: 'c' }) } });
      const { result } = await sim.deploy({ resources: { C } });
      expect([result.failures[0].problems, requests()]).toMatchObject([
        [{ message: expect.stringContaining('type cannot change') }],
        ['Create'],
      ]);
    },
  );
});

describe('a record that is missing', () => {
  const app = { resources: { ...kept, Child: child() }, nested: { Child: { Resources: { A: thing() } } } };
  const lose = (name: string) => sim.state.objects.delete(`cdkd/${name}/us-east-1/state.json`);
  beforeEach(() => sim.deploy(app));

  test.each(['deploy', 'destroy', 'drift'] as const)("refuses a %s, if it is a nested stack's", async (command) => {
    lose('App~Child');
    const { exitCode, result } = await sim.run(command, app);
    expect([exitCode, result.failures, sim.cloud.makes.length, sim.cloud.ours().length]).toMatchObject([
      1,
      [
        {
          code: 'STATE_DAMAGED',
          message: expect.stringContaining("orphan 'App' --stack-region us-east-1 --resource Child"),
        },
      ],
      2,
      2,
    ]);
  });

  test('is not covered up by a run that writes the other records, and is given up with state orphan', async () => {
    lose('App~Child');
    await sim.run('orphan', {}, { orphan: ['Kept'] });
    expect(sim.record('App~Child')).toBeUndefined();
    await sim.run('orphan', {}, { orphan: ['Child'] });
    expect((await sim.deploy({ ...app, resources: { Child: child() } })).exitCode).toBe(0);
  });

  test("refuses a deploy, if it is the stack's own, until state orphan says to start afresh", async () => {
    const plain = { name: 'Plain', resources: { A: thing() } };
    await sim.deploy(plain);
    lose('Plain');
    expect([(await sim.deploy(plain)).result.failures[0].code, sim.cloud.makes.length]).toEqual(['STATE_DAMAGED', 3]);
    expect([(await sim.run('orphan', plain)).exitCode, (await sim.deploy(plain)).exitCode]).toEqual([0, 0]);
  });

  test('is no fault after a destroy that was stopped before it could write its history', async () => {
    sim.faultAt = ({ task }) => task === 'release' && { die: 'before', abort: true };
    await sim.run('destroy');
    sim.faultAt = () => undefined;
    expect([sim.record(), (await sim.deploy(app)).exitCode]).toEqual([undefined, 0]);
  });

  test("a nested stack's row that is missing refuses a deploy too", async () => {
    sim.editRecord((record) => delete record.resources.Child);
    expect([(await sim.deploy(app)).result.failures[0].code, sim.cloud.makes.length]).toEqual(['STATE_DAMAGED', 2]);
  });
});

describe.each([
  ['is malformed', 'garbage', true],
  ['is malformed, in a record that is not signed', 'garbage', false],
  ['was edited to name nothing', 'plausible', true],
])('a recorded id that %s', (_, id, signed) => {
  let real: string;
  beforeEach(async () => {
    await sim.deploy({ resources: { ...kept, A: thing() } });
    real = sim.live('A')!.id;
    sim.editRecord(({ resources: { A } }) => ((A.physicalId = id), signed || delete A.cdkwave.madeAs));
  });

  test('is skipped with exit 2, and deleted once it has been repaired', async () => {
    const { exitCode, result } = await sim.deploy({ resources: kept });
    expect([exitCode, result.leftovers, sim.cloud.called('Drop')]).toMatchObject([2, [{ kind: 'skipped' }], []]);
    sim.editRecord(({ resources }) => (resources.A.physicalId = real));
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has(real)]).toEqual([0, false]);
  });

  test('fails an update before anything is sent', async () => {
    const { result } = await sim.deploy({ resources: { ...kept, A: thing({ Value: 'new' }) } });
    expect([result.failures[0].code, sim.cloud.called('Set')]).toEqual(['STATE_RESOURCES_MALFORMED', []]);
  });
});

test("a plan that ran twice, and opened the journal after its run had ended, does not rewrite that run's history", async () => {
  const isOpening = ({ task, name }: OutsideCall) => task === 'plan' && name.startsWith('put runs/run-1/plans/');
  sim.faultAt = (call) => isOpening(call) && ((sim.faultAt = () => undefined), { duplicate: true, stallMs: 90_000 });
  await sim.deploy({ resources: kept });
  await sim.quiesce();
  expect(sim.journal()).toBeDefined();
  await sim.deploy({ resources: kept });
  const { runs } = sim.state.json('cdkd/App/us-east-1/deployments/index.json');
  expect([runs.map(({ result }: any) => result), sim.journal()]).toEqual([['SUCCEEDED', 'SUCCEEDED'], undefined]);
});
