import { getAtt, ref } from '../../support/apps';
import { bare, child, custom, policy, strict, thing } from '../../support/simulation';
import { HANDLER, passwordOf } from '../../support/simulation/handler';
import { refusal } from '../../support/simulation/refusal';
import { siblings } from '../../turn/support';
import { expectSettled, failing, Movers, moving } from './support';

let sim: Movers;
beforeEach(() => void (sim = new Movers()));

const data = (Value = 'one') => strict({ Name: 'data', Value });
const app = (id: string, Value?: string, more = {}) => ({
  resources: { [id]: data(Value), User: thing({ Needs: [ref(id)] }), ...more },
});
const RENAME = moving('App.Before=App.After');

test('a rename calls no service, and keeps all of the record but its path', async () => {
  await sim.deploy(app('Before'));
  const { Before } = sim.record().resources;
  const calls = sim.cloud.changes.length;

  const { result, events } = await sim.deploy(app('After'), RENAME);

  expect(result.counts).toEqual({ created: 0, updated: 0, deleted: 0, unchanged: 1, moved: 1 });
  expect(events).toContainEqual(expect.objectContaining({ operation: 'MOVE', path: 'After', message: 'from Before' }));
  expect(sim.cloud.changes).toHaveLength(calls);
  expect(sim.record().resources).toEqual({
    After: { ...Before, cdkwave: { ...Before.cdkwave, path: expect.stringContaining('After') } },
    User: expect.objectContaining({ dependencies: ['After'] }),
  });
  await expectSettled(sim, app('After'));
});

test('a generated name is still ours: the resource is updated, replaced and deleted as any other', async () => {
  await sim.deploy({ resources: { Before: thing({ Value: 'one' }) } });
  const { id } = sim.live('Before')!;

  await sim.deploy({ resources: { After: thing({ Value: 'two' }) } }, RENAME);
  expect(sim.live('After')).toMatchObject({ id, properties: { Value: 'two' } });
  await sim.deploy({ resources: { After: thing({ Shape: 'round' }) } });
  expect(sim.cloud.ours()).toMatchObject([{ id: expect.stringMatching(/^App-After-/) }]);
});

test('two resources swap addresses, and a new one takes the address of a third', async () => {
  const named = (Name: string) => bare({ Name });
  await sim.deploy({ resources: { A: named('a'), B: named('b'), C: named('c') } });
  const next = { resources: { A: named('b'), B: named('a'), C: named('new'), D: named('c') } };

  await sim.deploy(next, moving('App.A=App.B', 'App.B=App.A', 'App.C=App.D'));

  expect(sim.cloud.changes.slice(3)).toMatchObject([{ call: 'Make C' }]);
  await expectSettled(sim, next);
});

describe('Nested stacks', () => {
  const inside = (scope: string, Value?: string, more = {}) => ({
    resources: { [scope]: child(), User: thing({ Needs: [getAtt(scope, 'Outputs.Id')] }), ...more },
    nested: { [scope]: { Resources: { Data: data(Value) }, Outputs: { Id: { Value: ref('Data') } } } },
  });
  const cases = [
    ['into a new one', app('Data'), inside.bind(null, 'Child'), moving('App.Data=App.Child~Data')],
    ['out of one that goes', inside('Child'), app.bind(null, 'Data'), moving('App.Child~Data=App.Data')],
    ['with one that is renamed', inside('Child'), inside.bind(null, 'Renamed'), { refactor: true }],
  ] as const;

  test.each(cases)('a resource moves %s', async (_, before, after, options) => {
    await sim.deploy(before);
    expect((await sim.deploy(after(), options)).exitCode).toBe(0);
    expect(sim.cloud.changes).toHaveLength(2);
    await expectSettled(sim, after());
    await sim.run('destroy');
    expect([sim.cloud.ours(), sim.books()]).toEqual([[], {}]);
  });

  test.each(cases)('a failure undoes a move %s', async (_, before, after, options) => {
    await sim.deploy(before);
    const books = sim.books();
    const { result } = await sim.deploy(after(undefined, { Fails: failing('User') }), options);
    expect(result.rollback).toBe('completed');
    expect(sim.books()).toEqual(books);
    await expectSettled(sim, before);
  });
});

test.each([
  ['succeeds', {}, 'App.B~Data'],
  ['fails', { Fails: failing('Data') }, 'App.Data'],
])('a move into a nested stack that is planned only at its turn, and %s', async (_, more, owner) => {
  await sim.deploy({ resources: { Data: data() } });
  const late = siblings('on', { Resources: { Data: data('two'), Late: thing({}, { Condition: 'On' }), ...more } });

  await sim.deploy(late, moving('App.Data=App.B~Data'));
  expect([await sim.ownersOf('data'), sim.cloud.called('Drop data'), sim.unfinished()]).toEqual([[owner], [], []]);
});

describe('A failure', () => {
  const broken = app('After', 'two', { Fails: failing('User') });
  beforeEach(() => sim.deploy(app('Before')));

  test('reverts what changed as it moved, and puts it back', async () => {
    const books = sim.books();
    const { result } = await sim.deploy(broken, RENAME);

    expect(result).toMatchObject({ rollback: 'completed', counts: { updated: 0 } });
    expect(result.counts.moved).toBeUndefined();
    expect(sim.cloud.called('Set')).toEqual(['Set data', 'Set data']);
    expect(sim.books()).toEqual(books);
    await expectSettled(sim, app('Before'));
  });

  test('under --no-rollback leaves it moved, until "rollback" shows the move and undoes it', async () => {
    const books = sim.books();
    await sim.deploy(broken, { ...RENAME, rollback: false });
    expect(await sim.ownersOf('data')).toEqual(['App.After']);

    const { changes } = (await sim.run('rollback', {}, { dryRun: true })).result;
    expect(changes).toMatchObject({
      moves: [{ from: { logicalId: 'After' }, to: { logicalId: 'Before' } }],
      resources: [{ action: 'update' }],
    });
    expect((await sim.run('rollback')).result).toMatchObject({ rollback: 'completed', counts: { moved: 1 } });
    expect(sim.books()).toEqual(books);
  });

  test.each([
    ['with', RENAME],
    ['without', {}],
  ])('under --no-rollback is made good by a deploy %s the flag', async (_, options) => {
    await sim.deploy(broken, { ...RENAME, rollback: false });
    expect((await sim.deploy(app('After', 'two'), options)).exitCode).toBe(0);
    expect(sim.cloud.called('Drop')).toEqual([]);
    await expectSettled(sim, app('After', 'two'));
  });

  test('of its own update is still reverted on request once it is back', async () => {
    const refused = { resources: { ...app('After').resources, After: strict({ Name: 'data', Refuse: 'Configure' }) } };
    await sim.deploy(refused, { ...RENAME, rollback: false });

    await sim.run('rollback');
    expect(await sim.ownersOf('data')).toEqual(['App.Before']);
    await sim.run('rollback', {}, { revertFailed: true });
    expect(sim.live('Before')!.properties.Value).toBe('one');
    await expectSettled(sim, app('Before'));
  });

  test('to revert it leaves it where a later rollback finds it', async () => {
    const sets = () => sim.cloud.called('Set').length;
    sim.cloud.watch = ({ action }) => {
      if (action === 'change' && sets() === 1) throw refusal('InvalidParameter', 'Not now');
    };
    expect((await sim.deploy(broken, RENAME)).result.rollback).toBe('failed');
    expect(await sim.ownersOf('data')).toEqual(['App.After']);

    sim.cloud.watch = () => undefined;
    expect((await sim.run('rollback')).exitCode).toBe(0);
    expect(sim.live('Before')!.properties.Value).toBe('one');
    await expectSettled(sim, app('Before'));
  });
});

test('a policy that moves is never cleared', async () => {
  const guarded = (id: string, Sid: string) => ({ resources: { Data: data(), [id]: policy([ref('Data')], Sid) } });
  await sim.deploy(guarded('Before', 'one'));
  await sim.deploy(guarded('After', 'two'), RENAME);
  expect([sim.cloud.called('ClearPolicy'), sim.cloud.policies.get('data')]).toEqual([[], '{"Sid":"two"}']);
});

describe('A custom resource', () => {
  const OTHER = `${HANDLER}-2`;
  const one = (id: string, properties = {}, more = {}) => ({
    resources: {
      [id]: custom({ NoEcho: true, ...properties }),
      Reader: thing({ Value: getAtt(id, 'Password') }),
      ...more,
    },
  });
  const sent = () => sim.cloud.handler.requests.map((each) => `${each.RequestType} ${each.ServiceToken}`);
  beforeEach(() => sim.deploy(one('Before')));

  test('is sent nothing when it moves to another handler, and keeps its sealed data', async () => {
    const { id } = sim.live('Before')!;
    expect((await sim.deploy(one('After', { ServiceToken: OTHER }), RENAME)).exitCode).toBe(0);

    expect(sent()).toEqual([`Create ${HANDLER}`]);
    expect(sim.live('Reader')!.properties.Value).toBe(passwordOf(id));
    expect(JSON.stringify(sim.state.written)).not.toContain(passwordOf(id));
    await expectSettled(sim, one('After', { ServiceToken: OTHER }));
  });

  test('is known to the new handler by its first stack and logical id', async () => {
    await sim.deploy(one('After', { ServiceToken: OTHER, Value: 'new' }), RENAME);
    await sim.run('destroy');

    expect(sent()).toEqual([`Create ${HANDLER}`, `Update ${OTHER}`, `Delete ${OTHER}`]);
    expect(sim.cloud.handler.requests.map((each) => each.LogicalResourceId)).toEqual(['Before', 'Before', 'Before']);
  });

  test('goes back to its old handler in a rollback', async () => {
    const books = sim.books();
    await sim.deploy(one('After', { ServiceToken: OTHER }, { Fails: failing('Reader') }), RENAME);
    expect([sent(), sim.books()]).toEqual([[`Create ${HANDLER}`], books]);
  });

  test('cannot change its handler in a later deploy', async () => {
    await sim.deploy(one('After'), RENAME);
    const { result } = await sim.deploy(one('After', { ServiceToken: OTHER }));
    expect(result.failures).toMatchObject([{ code: 'ResourceUpdateNotSupportedError' }]);
  });
});
