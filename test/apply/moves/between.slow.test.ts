import { wasEdited } from '../../../lambdas/apply/identity';
import { getAtt, ref } from '../../support/apps';
import { bare, child, custom, policy, type SimulatedStack, thing } from '../../support/simulation';
import { HANDLER } from '../../support/simulation/handler';
import { runScrub } from '../../support/simulation/scrub';
import { exporting, expectSettled, failing, imported, Movers, moving, stack } from './support';

let sim: Movers;
beforeEach(() => void (sim = new Movers()));

/** Only a claim says whose it is. */
const data = (Value = 'one') => bare({ Name: 'data', Value });
const guard = (Sid = 'one') => policy([ref('Data')], Sid);
const user = (id: unknown) => thing({ Needs: [id] });
const MOVE = moving('Old.Data=New.Data', 'Old.Guard=New.Guard');
const before = [stack('Old', { Data: data(), Guard: guard(), User: user(ref('Data')) }), stack('New', {})];
const moved = (more = {}) => ({ Data: data('two'), Guard: guard('two'), ...more });

type Extra = { Old?: object; New?: object };
/** The app after the move, for each way in which the stacks can depend on each other. */
const apps: Record<string, (extra?: Extra) => SimulatedStack[]> = {
  'the old stack reads the new': ({ Old, New } = {}) => [
    stack('Old', { User: user(imported('data')), ...Old }, { dependencies: [1] }),
    stack('New', moved(New), exporting('Data', 'data')),
  ],
  'the new stack reads the old': ({ Old, New } = {}) => [
    stack('Old', { ...Old }, exporting('AnchorOld', 'anchor')),
    stack('New', moved({ Reader: user(imported('anchor')), ...New }), { dependencies: [0] }),
  ],
  'neither reads the other': ({ Old, New } = {}) => [stack('Old', { ...Old }), stack('New', moved(New))],
};
const receiverFirst = apps['the old stack reads the new']!;
const sourceFirst = apps['neither reads the other']!;

function expectData(Value: string) {
  expect(sim.cloud.changes.filter(({ call }) => /^(Drop|ClearPolicy) data/.test(call))).toEqual([]);
  expect([sim.cloud.things.get('data')?.properties.Value, sim.cloud.policies.get('data')]).toEqual([
    Value,
    `{"Sid":"${Value}"}`,
  ]);
}

async function expectMoved(app: SimulatedStack[]) {
  expect(await sim.ownersOf('data')).toEqual(['New.Data']);
  expectData('two');
  await expectSettled(sim, app);
}

async function expectBack() {
  expect(await sim.ownersOf('data')).toEqual(['Old.Data']);
  expectData('one');
  expect((await sim.deploy(before)).exitCode).toBe(0);
  expectData('one');
  await expectSettled(sim, before);
}

test.each(Object.entries(apps))('when %s, a resource moves, and the new stack can delete it', async (_, app) => {
  await sim.deploy(before);
  expect((await sim.deploy(app(), MOVE)).exitCode).toBe(0);
  await expectMoved(app());

  await sim.run('orphan', { name: 'Old' });
  await sim.run('destroy', { name: 'New' });
  expect(sim.cloud.called('ClearPolicy')).toEqual(['ClearPolicy data']);
});

describe.each([
  ['new', receiverFirst],
  ['old', sourceFirst],
])('When the %s stack runs first', (_, app) => {
  beforeEach(() => sim.deploy(before));

  test.each([
    ['new', { New: { Fails: failing('Guard') } }],
    ['old', { Old: { Fails: failing() } }],
  ])('a failure in the %s stack puts it back', async (_which, extra) => {
    expect((await sim.deploy(app(extra), MOVE)).exitCode).toBe(1);
    await expectBack();
  });

  test('"rollback" puts it back after --no-rollback', async () => {
    await sim.deploy(app({ New: { Fails: failing('Guard') } }), { ...MOVE, rollback: false });
    expect(await sim.ownersOf('data')).toEqual(['New.Data']);
    expect((await sim.run('rollback', { name: 'New' })).exitCode).toBe(0);
    await expectBack();
  });

  test.each([
    ['with', MOVE],
    ['without', {}],
  ])('a deploy %s the flag finishes it after --no-rollback', async (_flag, options) => {
    await sim.deploy(app({ New: { Fails: failing('Guard') } }), { ...MOVE, rollback: false });
    expect((await sim.deploy(app(), options)).exitCode).toBe(0);
    await expectMoved(app());
  });

  test.each(['Old', 'New'])('a rejection for %s puts it back', async (reject) => {
    const { exitCode } = await sim.attended(
      app({ Old: { Added: thing() } }),
      { ...MOVE, requireApproval: 'any-change' },
      { reject },
    );
    expect(exitCode).toBe(1);
    await expectBack();
  });

  test.each([
    ['--stack-concurrency 1', { stackConcurrency: 1 }],
    ['--ask-once', { askOnce: true, requireApproval: 'any-change' }],
    ['--bake', { bakeMs: 60_000 }],
  ] as const)('it moves under %s', async (_flag, options) => {
    const { exitCode, questions } = await sim.attended(app(), { ...MOVE, ...options });
    expect([exitCode, questions.length]).toEqual([0, 'askOnce' in options ? 1 : 0]);
    await expectMoved(app());
  });
});

test('it moves to a stack that does not exist yet, and destroying the old one leaves it alone', async () => {
  await sim.deploy(before[0]!);
  expect((await sim.deploy(receiverFirst(), MOVE)).exitCode).toBe(0);
  await expectMoved(receiverFirst());

  expect((await sim.run('destroy', { name: 'Old' })).exitCode).toBe(0);
  expectData('two');
});

test('a new stack that fails leaves no record, and the old one is as it was', async () => {
  await sim.deploy(before[0]!);
  const books = sim.books();
  await sim.deploy(receiverFirst({ New: { Fails: failing('Guard') } }), MOVE);
  expect([sim.books(), sim.unfinished()]).toEqual([books, []]);
});

test.each([
  [0, 1],
  [1, 0],
])('it moves from stage %i to stage %i', async (...stages) => {
  await sim.deploy(before);
  const app = sourceFirst().map((each, place) => ({ ...each, stage: stages[place] }));
  expect((await sim.deploy(app, MOVE)).exitCode).toBe(0);
  await expectMoved(sourceFirst());
});

test('an old stack whose plan is refused takes it back', async () => {
  await sim.deploy(before);
  const { stacks } = await sim.deploy(receiverFirst({ Old: { Bad: thing({ Value: imported('unknown') }) } }), MOVE);
  expect(stacks).toMatchObject([{ status: 'succeeded' }, { status: 'failed', rollback: 'completed' }]);
  await expectBack();
});

test.each([
  ['New', sourceFirst({ New: { Fails: failing() } }), true, 'The move from Old to New is not finished'],
  ['Old', receiverFirst({ Old: { Fails: failing() } }), true, 'Old has taken back what had moved to New'],
  ['Old', receiverFirst({ Old: { Fails: failing() } }), false, 'undo the move with "cdkwave rollback Old'],
])('when %s fails, the stack that was deployed says what became of the move (%#)', async (_, app, rollback, text) => {
  await sim.deploy(before);
  const { stacks } = await sim.deploy(app, { ...MOVE, rollback });
  expect(stacks.find(({ committed }) => committed)!.warnings).toContainEqual(expect.stringContaining(text));
});

test('"rollback" of an old stack that was cancelled takes it back from a new one that has committed', async () => {
  await sim.deploy(before);
  sim.faultAt = ({ name, runId }) => name === 'put cdkd/New/us-east-1/state.json' && sim.cancel(runId);
  const { stacks } = await sim.deploy(receiverFirst(), MOVE);
  sim.faultAt = () => undefined;
  expect(stacks).toMatchObject([{ status: 'succeeded' }, { status: 'cancelled' }]);

  sim.settings.protect = [{ pattern: 'New', level: 'destructive' }];
  const unasked = await sim.run('rollback', { name: 'Old' }, { yes: true });
  expect([unasked.result.failures[0]?.code, await sim.ownersOf('data')]).toEqual(['APPROVAL_REQUIRED', ['New.Data']]);

  expect((await sim.attended({ name: 'Old' }, {}, { command: 'rollback' })).exitCode).toBe(0);
  expect(sim.questions()).toMatchObject([{ stack: 'Old', protected: true, leaves: ['New'] }]);
  await expectBack();
});

test('"cancel" puts it back', async () => {
  await sim.deploy(before);
  const slow = thing({ ReadyAfterSeconds: 300 }, { DependsOn: 'Guard' });
  const { runId, ending } = sim.start('deploy', sourceFirst({ New: { Slow: slow } }), MOVE);
  await sim.pass(60_000);
  expect(await sim.ownersOf('data')).toEqual(['New.Data']);

  const waiting = await sim.run('destroy', { name: 'Old' }, { lockTimeoutMs: 0 });
  expect(waiting.result.failures).toMatchObject([{ code: 'LOCK_TIMEOUT' }]);
  sim.cancel(runId);
  await sim.clock.until(ending);
  await expectBack();
});

test('it stays if the old stack has been destroyed before the rollback', async () => {
  await sim.deploy(before);
  await sim.deploy(sourceFirst({ New: { Fails: failing('Guard') } }), { ...MOVE, rollback: false });
  await sim.run('destroy', { name: 'Old' });

  const { result } = await sim.run('rollback', { name: 'New' });
  expect(result.warnings).toContainEqual(expect.stringContaining('is not put back into Old: Old no longer exists'));
  expect([await sim.ownersOf('data'), sim.record('Old')]).toEqual([['New.Data'], undefined]);
  expectData('one');
});

test('it stays if the old stack has made another resource at its address before the rollback', async () => {
  await sim.deploy([stack('Old', { Data: data() }), stack('New', {})]);
  const app = [stack('Old', {}), stack('New', { Data: data(), Fails: failing('Data') })];
  await sim.deploy(app, { refactor: true, rollback: false });
  await sim.deploy(stack('Old', { Data: bare({ Name: 'other' }) }));

  const { result } = await sim.run('rollback', { name: 'New' });
  expect(result.warnings).toContainEqual(expect.stringContaining('Old has another resource at Data by now'));
  expect([await sim.ownersOf('data'), await sim.ownersOf('other')]).toEqual([['New.Data'], ['Old.Data']]);
});

test('its replacement is not taken back from a stack that has committed it', async () => {
  await sim.deploy([stack('Old', { Data: data() }), stack('New', {})]);
  const app = [
    stack('Old', { Fails: failing() }, { dependencies: [1] }),
    stack('New', { Data: bare({ Name: 'next' }) }),
  ];

  const { stacks } = await sim.deploy(app, moving('Old.Data=New.Data'));
  expect(stacks[1]!.warnings).toContainEqual(expect.stringContaining('New has replaced it'));
  expect([await sim.ownersOf('data'), await sim.ownersOf('next')]).toEqual([[], ['New.Data']]);
});

test('two runs that move in opposite directions do not wait for each other for ever', async () => {
  const named = (Name: string) => bare({ Name });
  await sim.deploy([stack('Old', { A: named('a') }), stack('New', { B: named('b') })]);
  const runs = [
    sim.start('deploy', [stack('New', { A: named('a'), B: named('b') }), stack('Old', {})], moving('Old.A=New.A')),
    sim.start('deploy', [stack('Old', { A: named('a'), B: named('b') }), stack('New', {})], moving('New.B=Old.B')),
  ];
  const endings = await sim.clock.until(Promise.all(runs.map(({ ending }) => ending)));
  const codes = endings.flatMap(({ stacks }) => stacks.flatMap(({ failures }) => failures.map(({ code }) => code)));
  expect(codes).not.toContain('LOCK_TIMEOUT');
  for (const id of ['a', 'b']) expect(await sim.ownersOf(id)).toHaveLength(sim.cloud.things.has(id) ? 1 : 0);
});

describe('Both ways at once, under one logical id', () => {
  const holding = (old: string, next: string, more = {}) => [
    stack('Old', { Same: bare({ Name: old }) }),
    stack('New', { Same: bare({ Name: next }), ...more }),
  ];
  const SWAP = moving('Old.Same=New.Same', 'New.Same=Old.Same');
  const owners = async () => [await sim.ownersOf('a'), await sim.ownersOf('b')].flat();
  beforeEach(() => sim.deploy(holding('a', 'b')));

  test('each gets the other one', async () => {
    expect((await sim.deploy(holding('b', 'a'), SWAP)).exitCode).toBe(0);
    expect([await owners(), sim.cloud.called('Drop')]).toEqual([['New.Same', 'Old.Same'], []]);
    await expectSettled(sim, holding('b', 'a'));
  });

  test('a failure of the second stack puts both back', async () => {
    await sim.deploy(holding('b', 'a', { Fails: failing('Same') }), SWAP);
    expect([await owners(), sim.cloud.called('Drop')]).toEqual([['Old.Same', 'New.Same'], []]);
  });
});

test('it moves from one nested stack to another', async () => {
  const nested = (Resources: object) => ({ nested: { Child: { Resources } } });
  await sim.deploy([stack('Old', { Child: child() }, nested({ Data: data(), Guard: guard() })), stack('New', {})]);
  const app = [stack('Old', {}), stack('New', { Child: child() }, nested(moved()))];

  const options = moving('Old.Child~Data=New.Child~Data', 'Old.Child~Guard=New.Child~Guard');
  expect((await sim.deploy(app, options)).exitCode).toBe(0);
  expect([await sim.ownersOf('data'), sim.record('Old~Child')]).toEqual([['New.Child~Data'], undefined]);
  expectData('two');
  await expectSettled(sim, app);
});

test('a custom resource keeps its sealed data and its first StackId, and the stack tags are changed', async () => {
  const resources = (ServiceToken: string) => ({
    Made: custom({ NoEcho: true, ServiceToken }),
    Reader: thing({ Value: getAtt('Made', 'Password') }),
  });
  await sim.deploy(stack('Old', resources(HANDLER), { tags: { team: 'old' } }));
  const { Value } = sim.live('Reader', 'Old')!.properties;

  const app = [stack('Old', {}), stack('New', resources(`${HANDLER}-2`), { tags: { team: 'new' } })];
  expect((await sim.deploy(app, moving('Old.Made=New.Made', 'Old.Reader=New.Reader'))).exitCode).toBe(0);
  expect(sim.live('Reader', 'New')).toMatchObject({ properties: { Value }, tags: { team: 'new' } });
  expect(
    JSON.stringify([sim.state.written, sim.runs.written.filter(({ key }) => key.startsWith('runs/'))]),
  ).not.toContain(Value);
  expect(sim.cloud.handler.requests).toHaveLength(1);

  await sim.run('destroy', { name: 'New' });
  const [created, deleted] = sim.cloud.handler.requests;
  expect(deleted).toMatchObject({ RequestType: 'Delete', ServiceToken: `${HANDLER}-2`, StackId: created.StackId });
});

test('what the resource used in the old stack stays until the new one has committed', async () => {
  const old = { Helper: thing(), Data: bare({ Name: 'data', Value: 'one', Needs: [ref('Helper')] }), Guard: guard() };
  await sim.deploy([stack('Old', old), stack('New', {})]);

  await sim.deploy(sourceFirst({ New: { Fails: failing('Guard') } }), { ...MOVE, rollback: false });
  expect(sim.cloud.called('Drop')).toEqual([]);
  expect((await sim.run('rollback', { name: 'New' })).exitCode).toBe(0);

  expect((await sim.deploy(sourceFirst(), MOVE)).exitCode).toBe(0);
  expect(sim.cloud.called('Drop')).toEqual([expect.stringContaining('Helper')]);
  await expectMoved(sourceFirst());
});

describe('Secrets', () => {
  const [SECRET, TYPED] = ['hunter2-correct-horse', 'typed-battery-staple'];
  const secretive = async (name: string, more = {}) =>
    stack(
      name,
      { Data: bare({ Name: 'data', Value: '{{resolve:secretsmanager:db}}', Extra: ref('Typed') }), ...more },
      {
        template: { Parameters: { Typed: { Type: 'String', NoEcho: true } } },
        parameters: { Typed: await sim.seal(TYPED) },
      },
    );

  test.each([
    ['that succeeds', {}, true, 'New.Data'],
    ['that is rolled back', { Fails: failing('Data') }, true, 'Old.Data'],
    ['that is left half done', { Fails: failing('Data') }, false, 'New.Data'],
  ])('are neither sent again nor written down by a move %s, and scrub is clean', async (_, more, rollback, owner) => {
    sim.cloud.secrets.set('db', SECRET);
    await sim.deploy([await secretive('Old'), stack('New', {})]);

    await sim.deploy([stack('Old', {}), await secretive('New', more)], { refactor: true, rollback });
    expect([await sim.ownersOf('data'), sim.cloud.called('Set')]).toEqual([[owner], []]);
    expect(JSON.stringify([sim.state.written, sim.runs.written])).not.toContain(SECRET);
    expect(JSON.stringify([sim.state.written, sim.runs.written])).not.toContain(TYPED);
    expect(await runScrub(sim, [], { fail: true })).toMatchObject({ exitCode: 0 });
  });
});

test.each([
  ['--move', moving('Old.Data=New.Data')],
  ['--refactor', { refactor: true, ...moving('Old.Data=New.Data') }],
])('with %s, a second try moves the resource that made room for another, and not that one', async (_, options) => {
  await sim.deploy([stack('Old', { Data: data() }), stack('New', {})]);
  const app = (more = {}) => [stack('Old', { Data: bare({ Name: 'other' }) }), stack('New', { Data: data(), ...more })];

  await sim.deploy(app({ Fails: failing('Data') }), options);
  expect([await sim.ownersOf('data'), await sim.ownersOf('other')]).toEqual([['Old.DataLeaving'], ['Old.Data']]);
  expect((await sim.deploy(app(), options)).stacks.flatMap(({ failures }) => failures)).toEqual([]);
  expect([await sim.ownersOf('data'), await sim.ownersOf('other')]).toEqual([['New.Data'], ['Old.Data']]);
  expect(sim.cloud.called('Drop')).toEqual([]);
});

test('nothing is taken from a stack that is half way through an export', async () => {
  await sim.deploy(before);
  sim.editRecord(({ cdkwave }) => (cdkwave.handover = { stacks: {} }), 'Old');
  const { result } = await sim.deploy(receiverFirst(), MOVE);
  expect(result).toMatchObject({ stack: 'New', failures: [{ code: 'EXPORT_UNFINISHED' }] });
  expect(await sim.ownersOf('data')).toEqual(['Old.Data']);
});

describe('An interrupted run of the old stack', () => {
  async function stopAt(call: string, Data: object) {
    sim.faultAt = ({ name }) => name === call && { die: 'after', abort: true };
    await sim.deploy(stack('Old', { Data, Guard: guard(), User: user(ref('Data')) }));
    sim.faultAt = () => undefined;
  }
  beforeEach(() => sim.deploy(before));

  test('is finished by a new stack that runs first', async () => {
    await stopAt('aws Set', data('other'));
    expect((await sim.deploy(receiverFirst(), MOVE)).exitCode).toBe(0);
    await expectMoved(receiverFirst());
  });

  test('keeps the resource there for as long as its operation on it takes', async () => {
    await stopAt('aws Make', bare({ ReadyAfterSeconds: 3600 }));
    const { result } = await sim.deploy(receiverFirst(), MOVE);
    expect(result.failures).toMatchObject([{ message: expect.stringContaining('cdkwave rollback Old') }]);

    await sim.run('rollback', { name: 'Old' });
    expect((await sim.deploy(receiverFirst(), MOVE)).exitCode).toBe(0);
    await expectMoved(receiverFirst());
  });
});

test("an id that was edited into another stack's does not move", async () => {
  await sim.deploy([stack('Old', { Data: thing() }), stack('New', {}), stack('App', {})]);
  const theirs = sim.live('AnchorApp')!.id;
  sim.editRecord(({ resources }) => (resources.Data.physicalId = theirs), 'Old');

  const { stacks } = await sim.deploy([stack('Old', {}), stack('New', { Data: thing() })], moving('Old.Data=New.Data'));
  const refusal = { code: 'NOT_OWNED', message: expect.stringContaining('belongs to the stack App') };
  expect(stacks.find(({ stack: name }) => name === 'New')!.failures).toMatchObject([refusal]);
  await sim.run('destroy', { name: 'New' });
  expect(sim.cloud.things.has(theirs)).toBe(true);
});

test('an edited id is no more believed in the new stack than it was in the old', async () => {
  await sim.deploy([stack('Old', { Data: thing() }), stack('New', {})]);
  sim.editRecord(({ resources }) => (resources.Data.physicalId = 'later'), 'Old');
  await sim.deploy([stack('Old', {}), stack('New', { Data: thing() })], moving('Old.Data=New.Data'));
  await sim.deploy(stack('App', { Later: thing({ Name: 'later' }) }));

  const { result } = await sim.run('destroy', { name: 'New' });
  expect(result.leftovers).toMatchObject([{ message: expect.stringContaining('belongs to the stack App') }]);
  expect(sim.cloud.things.has('later')).toBe(true);
});

test('its record is signed for the new stack, so that no later run reads every other stack', async () => {
  await sim.deploy(before);
  await sim.deploy(sourceFirst(), MOVE);
  expect(wasEdited({ name: 'New', region: 'us-east-1' }, sim.record('New').resources.Data)).toBe(false);
  expect(sim.record('New').resources.Data.cdkwave.madeAs).toBeDefined();
});
