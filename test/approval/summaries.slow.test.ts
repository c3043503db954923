import { summary } from '../../cli/render/summary';
import { plain } from '../cli/fixtures';
import { refusal } from '../support/simulation/refusal';
import { child, type Ending, thing } from '../support/simulation';
import { Office } from './support';

// What a summary claims, against what the run did.

const INDEX = 'cdkd/_index/us-east-1/exports.json';
const HISTORY = 'cdkd/App/us-east-1/deployments/index.json';
const told = (ending: Ending) => plain(summary(ending)).join('\n');
const failing = (...DependsOn: string[]) => ({ Bad: thing({ Refuse: 'Make' }, { DependsOn }) });
const template = { Outputs: { Out: { Value: 'x', Export: { Name: 'out' } } } };
const app = (Value: string, more = {}) => ({ template, resources: { A: thing({ Name: 'a', Value }), ...more } });

let sim: Office;
beforeEach(async () => {
  sim = new Office();
  await sim.deploy(app('one', { B: thing({ Name: 'b' }) }));
});

function refuseWrites(refused: string, name = 'AccessDenied') {
  const write = sim.state.write.bind(sim.state);
  jest.spyOn(sim.state, 'write').mockImplementation((key, ...rest) => {
    if (key === refused) throw refusal(name, 'Not now', 403);
    return write(key, ...rest);
  });
}
const stopAt = (call: string) => {
  sim.faultAt = ({ name, runId }) => name === call && runId === 'run-2' && { die: 'before', abort: true };
};

describe('"Nothing was changed"', () => {
  test.each<[string, () => Promise<Ending>]>([
    ['an invalid template', () => sim.deploy({ resources: { A: thing({ Value: { Ref: 'Nobody' } }) } })],
    ['a rejection', () => sim.attended(app('two'), { requireApproval: 'any-change' }, { reject: 'App' })],
    ['a damaged history', () => (sim.state.write(HISTORY, '{'), sim.deploy(app('two')))],
  ])('is said after %s', async (_, act) => {
    const before = sim.snapshot();
    expect([told(await act()), sim.snapshot()]).toEqual([
      expect.stringContaining('Nothing was changed in App'),
      before,
    ]);
  });

  test('is not said when a nested stack is rejected after its parent has changed', async () => {
    const stack = { ...app('two', { Child: child() }), nested: { Child: { Resources: { C: thing() } } } };
    const options = { requireApproval: 'any-change', rollback: false } as const;
    const ending = await sim.attended(stack, options, { reject: 'App~Child' });
    expect([sim.live('A')!.properties.Value, told(ending)]).toEqual(['two', expect.not.stringMatching(/Nothing/)]);
  });

  test('is not said by a run that settled another before it was refused', async () => {
    stopAt('aws Set');
    await sim.deploy(app('two'));
    const invalid = { resources: { A: thing({ Value: { Ref: 'Nobody' } }) } };
    const [first, second] = [await sim.deploy(invalid), await sim.deploy(invalid)];
    expect([sim.live('A')!.properties.Value, first.result.unchanged, second.result.unchanged]).toEqual([
      'two',
      false,
      true,
    ]);
  });

  test.each([
    ['is from a newer release', () => sim.state.write(INDEX, '{"exports":{},"cdkwave":{"format":99,"stacks":{}}}')],
    ['cannot be written', () => (sim.state.objects.delete(INDEX), refuseWrites(INDEX))],
  ])('is not said when state orphan has forgotten a resource, and the exports index %s', async (_, damage) => {
    damage();
    const ending = await sim.run('orphan', {}, { orphan: ['B'] });
    expect([ending.exitCode, sim.record().resources.B]).toEqual([1, undefined]);
    expect(told(ending)).toMatch(/B retained[^]*could not close its journal/);
    expect(told(ending)).not.toContain('Nothing was changed');
  });
});

describe('A deploy that fails while it closes has the counts of its journal', () => {
  const next = app('two', { C: thing() });
  const COUNTS = { created: 1, updated: 1, deleted: 1, unchanged: 0 };

  test.each([
    ['AccessDenied', 'ACCESS_DENIED'],
    ['AllAccessDisabled', 'INTERNAL'],
  ])('when S3 keeps refusing its record with %s, and the next deploy records it', async (name, code) => {
    refuseWrites('cdkd/App/us-east-1/state.json', name);
    expect((await sim.deploy(next)).result).toMatchObject({ failures: [{ code }], committed: true, counts: COUNTS });
    jest.restoreAllMocks();
    expect([(await sim.deploy(next)).exitCode, Object.keys(sim.record().resources)]).toEqual([0, ['A', 'C']]);
  });

  test('when the history is damaged meanwhile', async () => {
    sim.cloud.undeletable.add('b');
    sim.faultAt = ({ name }) => {
      if (name === 'aws Set') sim.state.write(HISTORY, '{');
    };
    const { result } = await sim.deploy(next);
    expect(result).toMatchObject({ counts: { ...COUNTS, deleted: 0 }, leftovers: [{ physicalId: 'b' }] });
    expect([result.failures[0]!.code, result.unchanged]).toEqual(['STATE_DAMAGED', undefined]);
  });

  test('when its execution is stopped', async () => {
    stopAt('put cdkd/App/us-east-1/state.json');
    expect((await sim.deploy(next)).result).toMatchObject({ failures: [{ code: 'RUN_ABORTED' }], counts: COUNTS });
  });
});

describe('A rollback', () => {
  test.each<[string, () => Promise<unknown>]>([
    ['a deploy that was stopped after its commit', () => sim.deploy(app('two'))],
    ['a replacement that was stopped after its commit', () => sim.deploy(app('two', { B: thing({ Name: 'c' }) }))],
    ['a destroy that was stopped', () => sim.run('destroy')],
  ])('after %s says that there is nothing to roll back', async (_, act) => {
    stopAt('aws Drop');
    await act();
    sim.settings.protect = [{ pattern: '*', level: 'any-change' }];
    const ending = await sim.run('rollback', {}, { yes: true });
    expect([ending.exitCode, told(ending)]).toEqual([1, expect.stringContaining('Nothing to roll back')]);
    expect([told(ending).includes('rolled back'), sim.journal()]).toEqual([false, undefined]);
  });

  test('that passes over a failed update does not claim to have rolled back', async () => {
    await sim.deploy({ template, resources: { A: thing({ Name: 'a', Refuse: 'Configure' }) } }, { rollback: false });
    expect(told(await sim.run('rollback'))).toMatch(/not fully rolled back[^]*Warning: .*--revert-failed/);
  });

  test('that is told to leave all that it could undo says so', async () => {
    await sim.deploy(app('two', failing('A')), { rollback: false });
    expect(told(await sim.run('rollback', {}, { orphan: ['A'] }))).toContain('App (us-east-1) left as it is');
  });

  test('that finds a resource gone does not claim to have reverted it', async () => {
    await sim.deploy(app('two', failing('A')), { rollback: false });
    sim.cloud.things.delete('a');
    const ending = await sim.run('rollback');
    expect([ending.exitCode, told(ending)]).toEqual([2, expect.stringMatching(/not fully rolled back[^]*Updated: 0/)]);
  });

  test('counts the undoing of a replacement as one update', async () => {
    await sim.deploy(app('one', { B: thing({ Name: 'c' }), ...failing('B') }), { rollback: false });
    expect((await sim.run('rollback')).result.counts).toMatchObject({ updated: 1, deleted: 0 });
  });

  test('counts the delete of what a failed create made', async () => {
    await sim.deploy(app('one', { Half: thing({ Refuse: 'Configure' }) }), { rollback: false });
    expect((await sim.run('rollback')).result.counts).toMatchObject({ deleted: 1 });
  });
});

test('A nested stack that a failed deploy left half changed is not counted as unchanged', async () => {
  const family = (Value: string, more = {}) => ({
    resources: { Child: child() },
    nested: { Child: { Resources: { C: thing({ Value }), ...more } } },
  });
  await sim.deploy(family('one'));
  const { result } = await sim.deploy(family('two', failing('C')), { rollback: false });
  expect([result.counts, (await sim.run('rollback')).result.counts]).toMatchObject([
    { updated: 1, unchanged: 0 },
    { updated: 1 },
  ]);
});

test('A resource that was deleted first, and not made again, is counted as deleted', async () => {
  const stack = app('one', { B: thing({ Name: 'b', Refuse: 'Make' }) });
  const { result } = await sim.deploy(stack, { rollback: false, recreateViaSdkProvider: ['B'] });
  expect([sim.cloud.things.has('b'), result.counts.deleted]).toEqual([false, 1]);
});

test.each([
  ['destroy', {}],
  ['drift', {}],
  ['drift', { driftAction: 'accept' }],
] as const)('%s %j refuses a stack whose nested record is lost', async (command, options) => {
  await sim.deploy({ resources: { Child: child() }, nested: { Child: { Resources: { C: thing() } } } });
  sim.state.objects.delete('cdkd/App~Child/us-east-1/state.json');
  expect((await sim.run(command, {}, options)).result.failures).toMatchObject([{ code: 'STATE_DAMAGED' }]);
});

test('A stack whose own record is lost is not reported as destroyed', async () => {
  sim.state.objects.delete('cdkd/App/us-east-1/state.json');
  expect((await sim.run('destroy')).result.failures).toMatchObject([{ code: 'STATE_DAMAGED' }]);
});

test('What is done inside nested stacks has counts of its own, also in a rollback', async () => {
  const family = (Resources: object, more = {}) => ({
    ...app('one', { B: thing({ Name: 'b' }), Child: child(), ...more }),
    nested: { Child: { Resources } },
  });
  const first = { Kept: thing(), Changed: thing({ Value: 'one' }), Replaced: thing({ Shape: 'one' }), Gone: thing() };
  const next = { Kept: thing(), Changed: thing({ Value: 'two' }), Replaced: thing({ Shape: 'two' }), New: thing() };
  await sim.deploy(family(first));
  await sim.deploy(family(next, failing('Child')), { rollback: false });
  expect(told(await sim.run('rollback'))).toContain('In nested stacks: 0 created, 2 updated, 1 deleted');
  expect(told(await sim.deploy(family(next)))).toMatch(
    /Updated: 1\n {2}Deleted: 0\n.*\n {2}In nested stacks: 1 created, 2 updated, 1 deleted/,
  );
  expect(told(await sim.deploy(family(next)))).not.toContain('In nested stacks');
});

test('The summary of a destroy says when the stack was not deployed', async () => {
  expect(told(await sim.run('destroy', { name: 'Never' }))).toContain('Warning: Never is not deployed in us-east-1');
});
