import { Fenced, Journal } from '../../lambdas/apply/journal';
import { StateBucket } from '../../lambdas/store/state-bucket';
import { ref } from '../support/apps';
import { Simulation, thing, tokened } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const stored = (type: string) => (sim.journal()?.cdkwave.entries ?? []).filter((entry: any) => entry.type === type);
const pass = (ms: number) => sim.clock.until(sim.clock.sleep(ms));

/** What `look` gives at the start of each call of this name. */
function atEach<T>(call: string, look: () => T) {
  const seen: T[] = [];
  sim.faultAt = ({ name }) => {
    if (name === call) seen.push(look());
  };
  return seen;
}

test("a create's generated name and client token are in the bucket before it is sent", async () => {
  const intents = atEach('aws Make', () => stored('intent').map(({ operation }: any) => operation));
  await sim.deploy({ resources: { A: thing() } });
  const { id, madeBy } = sim.live('A')!;
  expect(intents).toMatchObject([[{ kind: 'create', name: id, token: madeBy }]]);
});

test('a chosen name is looked up before its intent is stored', async () => {
  const intents = atEach('aws Get', () => stored('intent').length);
  await sim.deploy({ resources: { A: thing({ Name: 'a' }) } }, { captureObservedState: false });
  expect(intents).toEqual([0]);
});

test('a replaced and a removed resource are deleted only once the commit is stored', async () => {
  await sim.deploy({ resources: { A: thing({ Shape: 'round' }), Gone: thing() } });
  const commits = atEach('aws Drop', () => stored('committed').length);
  await sim.deploy({ resources: { A: thing({ Shape: 'square' }) } });
  expect(commits).toEqual([1, 1]);
});

test('a run that was stopped after its commit cannot be rolled back, and the next deploy finishes its clean-up', async () => {
  const next = { resources: { A: thing({ Name: 'new' }) } };
  await sim.deploy({ resources: { A: thing({ Name: 'old' }) } });
  sim.faultAt = ({ name, runId }) => name === 'aws Drop' && runId === 'run-2' && { die: 'before', abort: true };
  await sim.deploy(next);
  await sim.run('rollback');
  expect(sim.live('A')?.id).toBe('new');
  await sim.deploy(next);
  expect([[...sim.cloud.things.keys()], sim.cloud.makes.length]).toEqual([['new'], 2]);
});

test('each wave writes a higher epoch, and each write the next serial', async () => {
  const { waits } = await sim.deploy({ resources: { A: thing({ ReadyAfterSeconds: 100 }) } });
  const heads = sim.state.written
    .filter(({ key }) => key.endsWith('rollback-journal.json'))
    .map(({ body }) => JSON.parse(body).cdkwave);
  const epochs = heads.map(({ epoch }) => epoch);
  expect(heads.map(({ serial }) => serial)).toEqual(heads.map((_, place) => place + 1));
  expect(epochs).toEqual(epochs.toSorted((a, b) => a - b));
  expect(waits.length).toBeGreaterThan(1);
  expect(new Set(epochs).size).toBeGreaterThan(waits.length);
});

test('once a successor has written, the earlier wave can neither write nor start a call after its lease', async () => {
  const home = { state: new StateBucket(sim.state.over(), 'cdkd'), clock: sim.clock, settings: sim.settings };
  const claim = async (turn: number) => {
    const journal = await Journal.read(home, { name: 'App', region: 'us-east-1' });
    journal.append({ type: 'wave', turn });
    await sim.clock.until(journal.flush());
    return journal;
  };
  const earlier = await claim(1);
  await claim(2);
  await pass(5000);
  await expect(sim.clock.until(earlier.ensureLease())).rejects.toThrow(Fenced);
  earlier.append({ type: 'closing' });
  await expect(sim.clock.until(earlier.flush())).rejects.toThrow(Fenced);
  expect(sim.journal().cdkwave.entries).toMatchObject([{ turn: 1 }, { turn: 2 }]);
});

test.each([
  ['the next wave', false],
  ['the next run', true],
])('%s waits out the call timeout before it acts on an open intent', async (_, abort) => {
  const times: number[] = [];
  sim.faultAt = ({ name, task }) =>
    task === 'wave' && name.startsWith('aws ') && times.push(sim.clock.now()) === 1 && { die: 'before', abort };
  const stack = { resources: { A: thing() } };
  await sim.deploy(stack);
  expect((await sim.deploy(stack)).exitCode).toBe(0);
  expect(times[1] - times[0]).toBeGreaterThan(sim.settings.callTimeoutSeconds * 1000);
});

test('a create whose client token has expired is not sent again, and is reported as one that may exist', async () => {
  sim.faultAt = ({ name, runId }) => name === 'aws Make' && runId === 'run-1' && { die: 'after', abort: true };
  await sim.deploy({ resources: { A: tokened() } });
  await pass(2 * 86_400_000);
  const { result } = await sim.run('destroy');
  expect([sim.cloud.called('Make').length, result.leftovers]).toMatchObject([1, [{ reason: 'it may exist' }]]);
});

test('a record is not written while its run is open, and then shows what the journal did', async () => {
  const records = atEach('aws Make', () => sim.record());
  await sim.deploy({ resources: { A: thing(), B: thing({ Needs: [ref('A')] }) } });
  expect([records, Object.keys(sim.record().resources), sim.journal()]).toEqual([
    [undefined, undefined],
    ['A', 'B'],
    undefined,
  ]);
});

test.each(['rollback', 'destroy'] as const)(
  "a journal copied to another stack's key is refused by %s",
  async (command) => {
    await sim.deploy(
      { resources: { A: thing(), B: thing({ Needs: [ref('A')], Refuse: 'Configure' }) } },
      { rollback: false },
    );
    sim.state.write('cdkd/Copy/us-east-1/rollback-journal.json', JSON.stringify(sim.journal()));
    const { result } = await sim.run(command, { name: 'Copy' });
    expect([result.failures, sim.cloud.called('Drop')]).toMatchObject([[{ code: 'STATE_DAMAGED' }], []]);
  },
);
