import { getAtt, ref } from '../support/apps';
import { child, policy, custom, Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const failing = (...DependsOn: string[]) => ({ Bad: thing({ Refuse: 'Make' }, { DependsOn }) });
const ids = () => [...sim.cloud.things.keys()].sort();

describe("an update in place that changes a resource's id", () => {
  const moved = (rest?: object) => ({ A: thing({ Name: 'a', MovedTo: 'b' }, rest) });
  beforeEach(() => sim.deploy({ resources: { A: thing({ Name: 'a' }) } }));

  test('is rolled back by another update', async () => {
    const { result } = await sim.deploy({ resources: { ...moved(), ...failing('A') } });
    expect([result.rollback, ids(), sim.record().resources.A.physicalId]).toEqual(['completed', ['a'], 'a']);
  });

  test('leaves no predecessor', async () => {
    const { exitCode } = await sim.deploy({ resources: moved({ UpdateReplacePolicy: 'Retain' }) });
    expect([exitCode, ids(), sim.record().resources.A.physicalId]).toEqual([0, ['b'], 'b']);
  });
});

test('a custom resource that answers an update with a new id has its old one deleted', async () => {
  await sim.deploy({ resources: { C: custom({ Name: 'a' }) } });
  const { exitCode } = await sim.deploy({ resources: { C: custom({ Name: 'b' }) } });
  expect([exitCode, ids(), sim.cloud.handler.requests.at(-1)]).toMatchObject([
    0,
    ['b'],
    { RequestType: 'Delete', PhysicalResourceId: 'a' },
  ]);
});

describe('delete-first, where a deleted name lingers,', () => {
  const shaped = (Shape: string, more?: object) => ({ resources: { A: thing({ Name: 'a', Shape }), ...more } });
  beforeEach(async () => {
    await sim.deploy(shaped('round'));
    sim.cloud.lingerMs = 60_000;
  });

  test('waits from the end of a slow delete', async () => {
    const until = sim.clock.now() + 120_000;
    sim.faultAt = ({ name }) => name === 'aws Drop' && sim.clock.now() < until && { answer: 'throttled' };
    const { exitCode } = await sim.deploy(shaped('square'), { recreateViaSdkProvider: ['A'] });
    expect([exitCode, sim.live('A')?.properties.Shape]).toEqual([0, 'square']);
  });

  test('waits again when a rollback deletes the replacement', async () => {
    const Slow = thing({ ReadyAfterSeconds: 200 }, { DependsOn: ['A'] });
    const { result } = await sim.deploy(shaped('square', { Slow, ...failing('Slow') }), {
      recreateViaSdkProvider: ['A'],
    });
    expect([result.rollback, sim.live('A')?.properties.Shape]).toEqual(['completed', 'round']);
  });
});

test.each([
  [
    'inside a nested stack',
    (A: object) => ({
      resources: { A, Child: child({ In: ref('A') }) },
      nested: { Child: { Parameters: { In: { Type: 'String' } }, Resources: { P: policy([ref('In')], 'p') } } },
    }),
    'A',
  ],
  [
    'outside its nested stack',
    (A: object) => ({
      resources: { Child: child(), P: policy([getAtt('Child', 'Outputs.Out')], 'p') },
      nested: { Child: { Resources: { A }, Outputs: { Out: { Value: ref('A') } } } },
    }),
    'Child~A',
  ],
])('delete-first puts back a policy that is declared %s', async (_, stack, address) => {
  await sim.deploy(stack(thing({ Name: 'a' })));
  const { exitCode } = await sim.deploy(stack(thing({ Name: 'a' })), { recreateViaSdkProvider: [address] });
  expect([exitCode, sim.cloud.called('Drop'), sim.cloud.policies.get('a')]).toEqual([0, ['Drop a'], '{"Sid":"p"}']);
});

describe('the open delete of an aborted run', () => {
  const abortDestroy = async (die: 'before' | 'after') => {
    await sim.deploy({ resources: { A: thing({ Name: 'a' }) } });
    sim.faultAt = ({ name, runId }) => name === 'aws Drop' && runId === 'run-2' && { die, abort: true };
    await sim.run('destroy');
  };

  test('is finished if the resource is still ours', async () => {
    await abortDestroy('before');
    expect([(await sim.run('destroy')).exitCode, ids()]).toEqual([0, []]);
  });

  test('spares what has taken the name since, and says so', async () => {
    await abortDestroy('after');
    const theirs = sim.cloud.addForeign('a');
    const { result } = await sim.run('destroy');
    expect([sim.cloud.things.get('a'), sim.record()]).toEqual([theirs, undefined]);
    expect(result.leftovers).toMatchObject([{ physicalId: 'a', kind: 'skipped' }]);
  });
});

test('a second failed update does not forget what the first may have applied', async () => {
  const wanted = { resources: { A: thing({ Value: 'one' }) } };
  await sim.deploy(wanted);
  sim.faultAt = ({ name, runId }) => name === 'aws Configure' && runId === 'run-2' && { answer: 'lost' };
  await sim.deploy({ resources: { A: thing({ Value: 'one', Extra: 'stray' }) } }, { rollback: false });
  await sim.deploy({ resources: { A: thing({ Value: 'two', Refuse: 'Configure' }) } }, { rollback: false });
  expect(sim.live('A')?.properties).toMatchObject({ Value: 'two', Extra: 'stray' });
  expect([(await sim.deploy(wanted)).exitCode, sim.live('A')?.properties]).toEqual([0, { Value: 'one' }]);
});

test('a rollback does not delete what was imported after the failed deploy', async () => {
  const stack = { resources: { A: thing({ Name: 'a' }), B: thing({ Name: 'b' }), ...failing('A', 'B') } };
  await sim.deploy(stack, { rollback: false });
  await sim.run('orphan', {}, { orphan: ['A'] });
  const theirs = sim.cloud.addForeign('a');
  expect((await sim.run('import', stack, { importIds: { A: 'a' } })).exitCode).toBe(0);
  await sim.run('rollback');
  expect([...sim.cloud.things.values()]).toEqual([theirs]);
});

test.each([
  ['are not valid', { ReadyAfterSeconds: 'soon' }],
  ['read a secret that does not exist', { Value: '{{resolve:secretsmanager:missing}}' }],
])('delete-first deletes nothing when the new properties %s', async (_, properties) => {
  await sim.deploy({ resources: { A: thing({ Name: 'a' }) } });
  const { exitCode } = await sim.deploy(
    { resources: { A: thing({ Name: 'a', ...properties }) } },
    { recreateViaSdkProvider: ['A'] },
  );
  expect([exitCode, sim.cloud.called('Drop')]).toEqual([1, []]);
});

test.each(['rollback', 'destroy'] as const)(
  '%s takes a half-made nested stack down before what it needs, and leaves no record',
  async (command) => {
    const Resources = { Leaf: thing({ Needs: [ref('In')] }), Top: thing({ Needs: [ref('Leaf')] }), ...failing('Top') };
    const nested = { Child: { Parameters: { In: { Type: 'String' } }, Resources } };
    await sim.deploy({ resources: { Base: thing(), Child: child({ In: ref('Base') }) }, nested }, { rollback: false });
    const { exitCode } = await sim.run(command);
    expect([exitCode, ids(), sim.record(), sim.record('App~Child')]).toEqual([0, [], undefined, undefined]);
  },
);
