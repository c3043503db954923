import { getAtt, queue, ref } from '../support/apps';
import { policy, quiet, Simulation, tagged, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const problemsOf = ({ result }: any) =>
  result.failures[0].problems.map(({ where, message }: any) => `${where}: ${message}`);

test('an unchanged stack makes no call and writes no state', async () => {
  const stack = {
    resources: { A: thing({ Value: 7 }), B: thing({ Value: getAtt('A', 'Arn') }) },
    template: { Outputs: { O: { Value: ref('A') } } },
  };
  await sim.deploy(stack);
  const [calls, record] = [sim.calls.length, sim.record()];
  const { result } = await sim.deploy({ ...stack, resources: { ...stack.resources, A: thing({ Value: '7' }) } });
  expect(result).toMatchObject({
    status: 'succeeded',
    counts: { created: 0, updated: 0, unchanged: 2 },
    outputs: record.outputs,
  });
  await sim.deploy(stack);
  expect(sim.calls.slice(calls).filter(({ name }) => name.startsWith('aws'))).toEqual([]);
  const again = sim.calls.length;
  await sim.deploy(stack);
  expect(sim.calls.slice(again).filter(({ name, task }) => task === 'wave' || /^put .*state\.json/.test(name))).toEqual(
    [],
  );
});

test('a replacement reaches every dependent in the same deploy, and the old resource goes last', async () => {
  const stack = (Shape: string) => ({
    resources: {
      A: thing({ Shape }),
      B: thing({ Value: ref('A'), Needs: [ref('A')] }),
      C: thing({ Value: getAtt('B', 'Value') }),
    },
  });
  await sim.deploy(stack('round'));
  const old = sim.live('A')!.id;
  const { changes } = (await sim.run('diff', stack('square'))).result;
  expect(changes?.resources).toMatchObject([
    {
      logicalId: 'A',
      impact: 'will be replaced',
      properties: [{ name: 'Shape', before: 'round', after: 'square', requiresReplacement: true }],
    },
    { logicalId: 'B', action: 'update' },
    { logicalId: 'C', properties: [{ name: 'Value', before: old, after: '(known after deploy)' }] },
  ]);
  expect((await sim.deploy(stack('square'))).result.counts).toEqual({
    created: 0,
    updated: 3,
    deleted: 0,
    unchanged: 0,
  });
  expect(sim.live('C')?.properties.Value).toBe(sim.live('A')!.id);
  expect(sim.cloud.changes.at(-1)?.call).toBe(`Drop ${old}`);
});

test('a create-only property that reads a new value may be replaced', async () => {
  const stack = (Shape: string) => ({ resources: { A: thing({ Shape }), B: thing({ Shape: ref('A') }) } });
  await sim.deploy(stack('round'));
  expect((await sim.run('diff', stack('square'))).result.changes?.resources.map(({ impact }) => impact)).toEqual([
    'will be replaced',
    'may be replaced',
  ]);
});

test('a replacement that the plan did not show is refused', async () => {
  const stack = (Extra: string) => ({ resources: { A: quiet({ Extra }), B: thing({ Shape: getAtt('A', 'Notes') }) } });
  await sim.deploy(stack('one'));
  const before = sim.live('B');
  const { result } = await sim.deploy(stack('two'));
  expect(result).toMatchObject({ failures: [{ code: 'PLAN_EXCEEDED', logicalId: 'B' }], rollback: 'completed' });
  expect(sim.live('B')).toEqual(before);
});

test('a replacement that would keep its name is refused at plan time, unless delete-first is asked for', async () => {
  const stack = (Shape: string) => ({ resources: { A: thing({ Name: 'fixed', Shape }), P: policy([ref('A')], 'p') } });
  await sim.deploy(stack('round'));
  const changes = sim.cloud.changes.length;
  expect(problemsOf(await sim.deploy(stack('square')))).toEqual([
    expect.stringMatching(/^A: Changing Shape .* --recreate-via-sdk-provider A/),
  ]);
  expect(sim.cloud.changes).toHaveLength(changes);

  expect((await sim.deploy(stack('square'), { recreateViaSdkProvider: ['A'] })).exitCode).toBe(0);
  expect(sim.live('A')?.properties.Shape).toBe('square');
  expect(sim.cloud.policies.get('fixed')).toBe('{"Sid":"p"}');
});

test('a construct that is renamed and keeps its name is refused at plan time', async () => {
  await sim.deploy({ resources: { Old: thing({ Name: 'fixed' }) } });
  expect(problemsOf(await sim.deploy({ resources: { New: thing({ Name: 'fixed' }) } }))).toEqual([
    expect.stringContaining('keep the logical id Old'),
  ]);
});

test.each([
  ['is refused', {}, {}, 1],
  ['goes ahead with --force-stateful-recreation', {}, { forceStatefulRecreation: true }, 0],
  ['goes ahead when the old one is retained', { UpdateReplacePolicy: 'Retain' }, { allowUnaddressed: true }, 0],
])('replacing a resource that holds data %s', async (_, policies, options, exitCode) => {
  await sim.deploy({ resources: { Q: queue({ Shape: 'round' }) } });
  const ending = await sim.deploy({ resources: { Q: queue({ Shape: 'square' }, policies) } }, options);
  expect([ending.exitCode, sim.live('Q')?.properties.Shape]).toEqual([exitCode, exitCode ? 'round' : 'square']);
});

test('a change to outputs alone is a deploy, and is saved', async () => {
  const stack = (Value: string) => ({ resources: { A: thing() }, template: { Outputs: { O: { Value } } } });
  await sim.deploy(stack('one'));
  const diff = await sim.run('diff', stack('two'), { failOn: 'any-change' });
  expect([diff.exitCode, diff.result.changes?.outputs]).toEqual([1, [{ name: 'O', before: 'one', after: 'two' }]]);
  expect((await sim.run('diff', stack('two'), { failOn: 'destructive' })).exitCode).toBe(0);
  await sim.deploy(stack('two'));
  expect(sim.record().outputs).toEqual({ O: 'two' });
});

test('a new parameter value updates in place; a given value is kept, and a default is followed', async () => {
  const stack = (Default: string, parameters = {}) => ({
    parameters,
    template: { Parameters: { Given: { Type: 'String', Default }, Left: { Type: 'String', Default } } },
    resources: { A: thing({ Value: ref('Given'), Extra: ref('Left') }) },
  });
  await sim.deploy(stack('one'));
  const { id } = sim.live('A')!;
  await sim.deploy(stack('one', { Given: 'mine' }));
  await sim.deploy(stack('two'));
  expect(sim.live('A')).toMatchObject({ id, properties: { Value: 'mine', Extra: 'two' } });
});

test("stack tags lie under a resource's own, and a change to them is an update", async () => {
  const resources = { A: thing({ Tags: [{ Key: 'team', Value: 'own' }] }) };
  await sim.deploy({ resources, tags: { team: 'stack', cost: '1' } });
  expect(sim.live('A')?.tags).toEqual({ team: 'own', cost: '1' });
  await sim.deploy({ resources });
  expect(sim.live('A')?.tags).toEqual({ team: 'own' });
});

test('a change of policy alone is recorded with no call, and then obeyed', async () => {
  await sim.deploy({ resources: { A: thing(), B: thing() } });
  const { id } = sim.live('A')!;
  expect(
    (await sim.deploy({ resources: { A: thing({}, { DeletionPolicy: 'Retain' }), B: thing() } })).result.counts.updated,
  ).toBe(1);
  expect((await sim.run('diff', { resources: { B: thing() } })).result.changes?.resources).toMatchObject([
    { impact: 'will be orphaned' },
  ]);
  const { exitCode, result } = await sim.deploy({ resources: { B: thing() } });
  expect([exitCode, result.leftovers]).toMatchObject([0, [{ kind: 'retained', physicalId: id }]]);
  expect([sim.cloud.things.has(id), sim.cloud.called('Set')]).toEqual([true, []]);
});

test('every problem of a template is reported at once, before anything changes', async () => {
  const ending = await sim.deploy({
    template: { Parameters: { Missing: { Type: 'String' } } },
    resources: {
      A: thing({ Value: ref('B') }),
      B: thing({ Value: ref('A') }),
      C: thing({ Value: ref('Nowhere') }),
      D: { Type: 'AWS::No::Such' },
    },
  });
  expect(problemsOf(ending).join('\n')).toMatch(
    /(?=[^]*Missing)(?=[^]*Nowhere)(?=[^]*cycle)(?=[^]*D: cdkwave has no provider for AWS::No::Such)/i,
  );
  expect([ending.exitCode, sim.cloud.changes, sim.record()]).toEqual([1, [], undefined]);
});

test.each([
  [{ Colour: 'red' }, /does not handle Colour/],
  [{ ReadyAfterSeconds: 'soon' }, /Properties.ReadyAfterSeconds: .*expected number/],
])('a property that cannot be applied is refused at plan time: %j', async (properties, message) => {
  expect(problemsOf(await sim.deploy({ resources: { A: thing(properties) } }))).toEqual([
    expect.stringMatching(message),
  ]);
});

test('a dry run changes nothing and takes no lock', async () => {
  const { result } = await sim.deploy({ resources: { A: thing() } }, { dryRun: true });
  expect([result.changes?.resources.length, sim.cloud.changes, sim.state.written]).toEqual([1, [], []]);
});

test('termination protection, deployed or in the app, refuses a destroy', async () => {
  await sim.deploy({ resources: { A: thing() }, terminationProtection: true });
  expect((await sim.run('destroy')).result.failures).toMatchObject([{ code: 'TERMINATION_PROTECTED' }]);
  await sim.deploy({ resources: { A: thing() } });
  expect((await sim.run('destroy', { terminationProtection: true })).exitCode).toBe(1);
  expect([(await sim.run('destroy')).exitCode, sim.cloud.ours(), sim.record()]).toEqual([0, [], undefined]);
});

test('DeletionPolicy: Snapshot takes one before the delete, or refuses', async () => {
  const snapshot = { DeletionPolicy: 'Snapshot' };
  await sim.deploy({ resources: { Can: thing({ Name: 'can' }, snapshot), Cannot: tagged({}, snapshot) } });
  expect(problemsOf(await sim.run('destroy'))).toEqual([expect.stringMatching(/^Cannot: .*cannot take a snapshot/)]);
  await sim.deploy({ resources: { Cannot: tagged({}, snapshot) } });
  expect(sim.cloud.changes.slice(-2).map(({ call }) => call)).toEqual(['Snapshot can', 'Drop can']);
});

test('UpdateReplacePolicy: Snapshot takes one of the old resource before it is deleted', async () => {
  const stack = (Name: string) => ({ resources: { A: thing({ Name }, { UpdateReplacePolicy: 'Snapshot' }) } });
  await sim.deploy(stack('old'));
  expect((await sim.deploy(stack('new'))).exitCode).toBe(0);
  expect(sim.cloud.changes.slice(-3).map(({ call }) => call)).toEqual(['Make A', 'Snapshot old', 'Drop old']);
});

test('a resource whose condition turns false is deleted, and is made again when it turns true', async () => {
  const stack = (on: boolean) => ({
    template: { Conditions: { On: { 'Fn::Equals': [on, true] } } },
    resources: { Always: thing(), A: thing({ Name: 'a' }, { Condition: 'On' }) },
  });
  for (const on of [true, false, true])
    expect([(await sim.deploy(stack(on))).exitCode, sim.cloud.things.has('a')]).toEqual([0, on]);
});

test('a destroy leaves what is retained, says so, and exits 0', async () => {
  const kept = (DeletionPolicy: string) => thing({ Name: DeletionPolicy }, { DeletionPolicy });
  await sim.deploy({ resources: { A: kept('Retain'), B: kept('RetainExceptOnCreate'), C: kept('Delete') } });
  const { exitCode, result } = await sim.run('destroy');
  expect([exitCode, result.leftovers.map(({ kind }) => kind), [...sim.cloud.things.keys()].sort()]).toEqual([
    0,
    ['retained', 'retained'],
    ['Retain', 'RetainExceptOnCreate'],
  ]);
});

test('logical ids such as "constructor" are ordinary', async () => {
  const stack = {
    resources: { constructor: thing(), toString: thing({ Value: ref('constructor') }) },
    template: { Outputs: { valueOf: { Value: 'v' } } },
  };
  expect((await sim.deploy(stack)).result.counts.created).toBe(2);
  expect((await sim.deploy(stack)).result).toMatchObject({ counts: { unchanged: 2 }, outputs: { valueOf: 'v' } });
});
