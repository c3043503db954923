import { ref } from '../support/apps';
import { Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const madeAt = (logicalId: string) => sim.cloud.changes.find(({ call }) => call === `Make ${logicalId}`)!.at;
const chain = (prefix: string, length: number) =>
  Object.fromEntries(
    Array.from({ length }, (_, i) => [`${prefix}${i}`, thing(i > 0 ? { Needs: [ref(`${prefix}${i - 1}`)] } : {})]),
  );

test('a slow resource holds back only its dependents, and its wait is handed to the machine', async () => {
  const { exitCode, waits } = await sim.deploy({
    resources: {
      Slow: thing({ ReadyAfterSeconds: 1200 }),
      After: thing({ Needs: [ref('Slow')] }),
      ...chain('Quick', 5),
    },
  });
  expect(exitCode).toBe(0);
  expect(madeAt('Quick4') - madeAt('Slow')).toBeLessThan(1000);
  expect(madeAt('After') - madeAt('Slow')).toBeGreaterThanOrEqual(1_200_000);
  expect(madeAt('After') - madeAt('Slow')).toBeLessThan(1_262_000);
  expect(waits.reduce((sum, seconds) => sum + seconds)).toBeGreaterThan(1150);
  expect(waits.length).toBeLessThan(70);
});

test.each([20, 27, 30, 33, 45, 70, 200, 900])(
  'two resources of %i s in a row are seen to be ready within 8% of that, with 50 ms for each call',
  async (ReadyAfterSeconds) => {
    sim.latencyMs = () => 25;
    const { exitCode } = await sim.deploy({
      resources: {
        First: thing({ ReadyAfterSeconds }),
        Second: thing({ ReadyAfterSeconds, Needs: [ref('First')] }),
        Last: thing({ Needs: [ref('Second')] }),
      },
    });
    expect(exitCode).toBe(0);
    expect((madeAt('Last') - madeAt('First')) / (2 * ReadyAfterSeconds * 1000)).toBeLessThan(1.08);
  },
);

test("the benchmark's stack of slow resources ends within 10% of its critical path, with 2 s to spare for the CLI", async () => {
  sim.latencyMs = () => 25;
  const slow = (rest?: object) => thing({ ReadyAfterSeconds: 30 }, rest);
  const started = sim.clock.now();
  const { exitCode } = await sim.deploy({
    resources: {
      ...Object.assign({}, ...Array.from({ length: 5 }, (_, i) => chain(`C${i}x`, 10))),
      First: slow(),
      Beside: slow(),
      Second: slow({ DependsOn: 'First' }),
      Last: thing({ Value: ref('Second') }),
    },
  });
  expect(exitCode).toBe(0);
  expect(sim.clock.now() - started + 2000).toBeLessThan(1.1 * 60_150);
});

test('polls that learn nothing do not lengthen the journal', async () => {
  await sim.deploy({ resources: { Slow: thing({ ReadyAfterSeconds: 50 }) } });
  const { body } = sim.state.written.findLast(({ key }) => key.endsWith('journal.json'))!;
  expect(sim.calls.filter(({ name }) => name === 'aws Get').length).toBeGreaterThan(30);
  expect(body.match(/"type":"progress"/g)!.length).toBeLessThan(5);
});

test('a short wait is slept through in the wave', async () => {
  expect((await sim.deploy({ resources: { A: thing({ ReadyAfterSeconds: 4 }) } })).waits).toEqual([]);
});

test('the longest remaining path starts first', async () => {
  await sim.deploy({ resources: { Alone: thing(), ...chain('Long', 3) } }, { concurrency: 1 });
  expect(sim.cloud.called('Make').slice(0, 2)).toEqual(['Make Long0', 'Make Long1']);
});

test('a wave whose time is nearly spent hands over to the next', async () => {
  sim.budgetMs = 300;
  expect((await sim.deploy({ resources: chain('R', 30) })).result.counts.created).toBe(30);
  expect(
    sim.calls.filter(({ name, task }) => task === 'wave' && /^get .*journal\.json/.test(name)).length,
  ).toBeGreaterThan(3);
});

test('a service that allows 3 calls a second slows the run down to about that, and fails nothing', async () => {
  let [second, used] = [0, 0];
  sim.faultAt = ({ name }) => {
    if (!name.startsWith('aws')) return undefined;
    if (Math.floor(sim.clock.now() / 1000) !== second) [second, used] = [Math.floor(sim.clock.now() / 1000), 0];
    return ++used > 3 && { answer: 'throttled' };
  };
  const { result } = await sim.deploy(
    {
      resources: Object.fromEntries(Array.from({ length: 120 }, (_, i) => [`R${i}`, thing()])),
    },
    { captureObservedState: false },
  );
  expect(result.counts.created).toBe(120);
  expect(result.durationMs).toBeLessThan(50_000);
  expect(sim.calls.filter(({ name }) => name === 'aws Make').length).toBeLessThan(260);
});

test('intents that are ready together share a write, and the bytes written grow with the work', async () => {
  const written = async (chains: number) => {
    sim = new Simulation();
    const resources = Object.assign({}, ...Array.from({ length: chains }, (_, i) => chain(`C${i}x`, 50)));
    expect((await sim.deploy({ resources })).exitCode).toBe(0);
    expect([...sim.state.objects.keys()].filter((key) => key.includes('journal'))).toEqual([]);
    const writes = sim.state.written.filter(({ key }) => key.includes('journal'));
    return { count: writes.length, bytes: writes.reduce((sum, { body }) => sum + body.length, 0) };
  };
  const [small, large] = [await written(2), await written(10)];
  expect(large.count).toBeLessThan(100);
  expect(large.bytes).toBeLessThan(small.bytes * 5);
});

test('a journal of several pages is picked up after a crash', async () => {
  let makes = 0;
  sim.faultAt = ({ name }) => name === 'aws Make' && ++makes === 400 && { die: 'after' };
  const { result } = await sim.deploy({
    resources: Object.assign({}, ...Array.from({ length: 10 }, (_, i) => chain(`C${i}x`, 50))),
  });
  expect([result.counts.created, sim.cloud.makes.length]).toEqual([500, 500]);
  expect(sim.calls.some(({ name }) => /^get .*\/journal\//.test(name))).toBe(true);
});

test.each([0, 1, 2].flatMap((after) => (['before', 'after'] as const).map((die) => [die, after] as const)))(
  'a crash %s write %i, counting from a page of the journal, loses no entry',
  async (die, after) => {
    let writes = -1;
    sim.faultAt = ({ name }) => {
      if (writes < 0 ? !/^put .*\/journal\//.test(name) : !/^put .*journal/.test(name)) return undefined;
      return ++writes === after && { die };
    };
    const { exitCode } = await sim.deploy({
      resources: Object.assign({}, ...Array.from({ length: 20 }, (_, i) => chain(`C${i}x`, 10))),
    });
    expect(writes).toBeGreaterThan(after);
    expect([exitCode, Object.keys(sim.record().resources).length, sim.cloud.makes.length]).toEqual([0, 200, 200]);
  },
);

test('a run that does not crash leaves no page of its journal', async () => {
  await sim.deploy({ resources: Object.assign({}, ...Array.from({ length: 20 }, (_, i) => chain(`C${i}x`, 10))) });
  const pages = (keys: string[]) => keys.filter((key) => key.includes('/journal/'));
  expect(pages(sim.state.written.map(({ key }) => key)).length).toBeGreaterThan(1);
  expect(pages([...sim.state.objects.keys()])).toEqual([]);
});

test.each([
  ['--no-wait', { wait: false }, 0],
  ['neither flag', {}, 1],
  ['--full-wait', { fullWait: true }, 2],
])('providers are told of %s', async (_, options, minutes) => {
  const { result } = await sim.deploy({ resources: { A: thing({ ReadyAfterSeconds: 60 }) } }, options);
  expect(Math.round(result.durationMs / 60_000)).toBe(minutes);
});
