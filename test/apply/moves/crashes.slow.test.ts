import type { RunOptions } from '../../../lambdas/contract/request';
import { ref } from '../../support/apps';
import { bare, child, type Fault, policy, type SimulatedStack, thing } from '../../support/simulation';
import { takingTurns } from '../../support/simulation/crash-points';
import { exporting, failing, imported, Movers, moving, stack } from './support';

const held = (Value: string) => ({ Data: bare({ Name: 'data', Value }), Guard: policy([ref('Data')], Value) });
const before = [stack('Old', held('one')), stack('New', {})];
const BETWEEN = moving('Old.Data=New.Data', 'Old.Guard=New.Guard');

interface Scenario {
  app: (more?: { Old?: object; New?: object }) => SimulatedStack[];
  options: Partial<RunOptions>;
  fails?: { Old?: object; New?: object };
  destination: string;
}

const receiverFirst: Scenario = {
  app: ({ Old, New } = {}) => [
    stack('Old', { User: thing({ Value: imported('data') }), ...Old }, { dependencies: [1] }),
    stack('New', { ...held('two'), ...New }, exporting('Data', 'data')),
  ],
  options: BETWEEN,
  destination: 'New.Data',
};
const sourceFirst: Scenario = {
  ...receiverFirst,
  app: ({ New } = {}) => [stack('Old', {}), stack('New', { ...held('two'), ...New })],
};
const intoNested: Scenario = {
  app: ({ Old } = {}) => [
    stack('Old', { Child: child(), ...Old }, { nested: { Child: { Resources: held('two') } } }),
    stack('New', {}),
  ],
  options: moving('Old.Data=Old.Child~Data', 'Old.Guard=Old.Child~Guard'),
  destination: 'Old.Child~Data',
};
const scenarios: Record<string, Scenario> = {
  'into a nested stack': intoNested,
  'into a nested stack, rolled back': { ...intoNested, fails: { Old: { Fails: failing('Child') } } },
  'to a stack that runs first': receiverFirst,
  'to a stack that runs first, taken back': { ...receiverFirst, fails: { Old: { Fails: failing() } } },
  'to a stack that runs second': sourceFirst,
  'to a stack that runs second, given back': { ...sourceFirst, fails: { New: { Fails: failing('Guard') } } },
};

async function runWith({ app, options, fails }: Scenario, at: number, fault?: Fault) {
  const sim = new Movers();
  await sim.deploy(before);
  const start = sim.calls.length;
  sim.faultAt = () => sim.calls.length - start === at + 1 && fault;
  await sim.deploy(app(fails), options);
  sim.faultAt = () => undefined;
  return { sim, calls: sim.calls.slice(start) };
}

const isIntact = (sim: Movers) => sim.cloud.changes.every(({ call }) => !/^(Drop|ClearPolicy) data/.test(call));

/** What a user may do after a run has been stopped. */
const sequels: Record<string, (sim: Movers, scenario: Scenario) => Promise<unknown>> = {
  'the deploy again': async (sim, { app, options, destination }) => {
    expect((await sim.deploy(app(), options)).stacks.flatMap(({ failures }) => failures)).toEqual([]);
    expect([await sim.ownersOf('data'), isIntact(sim)]).toEqual([[destination], true]);
    expect(sim.cloud.policies.get('data')).toBe('{"Sid":"two"}');
  },
  'rollback of each': async (sim) => {
    for (const name of ['Old', 'New']) await sim.run('rollback', { name });
    expect([(await sim.ownersOf('data')).length, isIntact(sim)]).toEqual([1, true]);
  },
  'destroy of the old stack': (sim) => expectOnlyItsOwnerDeletes(sim, 'Old', 'New'),
  'destroy of the new stack': (sim) => expectOnlyItsOwnerDeletes(sim, 'New', 'Old'),
};

async function expectOnlyItsOwnerDeletes(sim: Movers, first: string, second: string) {
  const owners = await sim.ownersOf('data');
  const { exitCode } = await sim.run('destroy', { name: first });
  const isGone = exitCode === 0 && owners[0]!.startsWith(first);
  expect([isIntact(sim), await sim.ownersOf('data')]).toEqual([!isGone, isGone ? [] : owners]);
  // One of them may read the other's export, and has to go first.
  for (const name of [second, first]) await sim.run('destroy', { name });
  expect([sim.cloud.ours(), sim.cloud.called('Drop data'), sim.books()]).toEqual([[], ['Drop data'], {}]);
}

const callsOf = new Map<Scenario, [at: number, name: string][]>();

/** Only what is written can leave anything half done. */
async function writesOf(scenario: Scenario) {
  const calls: [number, string][] =
    callsOf.get(scenario) ?? (await runWith(scenario, -1)).calls.map(({ name }, at) => [at, name]);
  callsOf.set(scenario, calls);
  return calls.filter(([, name]) => /^(put cdkd|delete cdkd|aws (?!Get))/.test(name));
}

async function atEach(writes: [number, string][], body: (at: number) => Promise<void>) {
  for (const [at, name] of writes) {
    await body(at).catch((error) => {
      error.message = `At call ${at} (${name}): ${error.message}`;
      throw error;
    });
  }
}

/** CI has time for about one write in each test. */
async function expectAtWrites(scenario: Scenario, body: (at: number) => Promise<void>) {
  const writes = await writesOf(scenario);
  await atEach(takingTurns(writes, writes.length), body);
}

async function stopAt(scenario: Scenario, at: number) {
  const { sim } = await runWith(scenario, at, { die: 'after', abort: true });
  expect(await sim.ownersOf('data')).toHaveLength(1);
  return sim;
}

test.each(['destroy of the old stack', 'the deploy again'])(
  'a transfer is stopped at each of its writes, and %s follows',
  async (sequel) => {
    const writes = await writesOf(receiverFirst);
    const first = writes.findIndex(([, name]) => name.includes('Old/us-east-1/rollback-journal'));
    const last = writes.findIndex(([, name]) => name.startsWith('delete cdkd/_index/moves/'));
    expect(last - first).toBeGreaterThan(6);
    await atEach(takingTurns(writes.slice(first, last), 2), async (at) => {
      await sequels[sequel]!(await stopAt(receiverFirst, at), receiverFirst);
    });
  },
);

describe.each(Object.entries(scenarios))('A move %s', (_, scenario) => {
  test.each<[string, Fault]>([
    ['dies before a call', { die: 'before' }],
    ['dies after a call', { die: 'after' }],
    ['runs twice', { duplicate: true, stallMs: 5000 }],
  ])('ends as it would have when a Lambda %s', async (_fault, fault) => {
    await expectAtWrites(scenario, async (at) => {
      const { sim } = await runWith(scenario, at, fault);
      await sim.quiesce();
      const [owner, Sid] = scenario.fails ? ['Old.Data', 'one'] : [scenario.destination, 'two'];
      expect([await sim.ownersOf('data'), isIntact(sim)]).toEqual([[owner], true]);
      expect(sim.cloud.policies.get('data')).toBe(JSON.stringify({ Sid }));
      await sequels['the deploy again']!(sim, scenario);
    });
  });

  test.each(Object.entries(sequels))('has one owner when it is stopped, and %s follows', async (_sequel, sequel) => {
    await expectAtWrites(scenario, async (at) => {
      await sequel(await stopAt(scenario, at), scenario);
    });
  });
});
