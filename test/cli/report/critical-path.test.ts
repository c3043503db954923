import { Scale } from '../../../cli/report/chart';
import { criticalPath } from '../../../cli/report/critical-path';
import { timelineOf } from '../../../cli/report/spans';
import { child, Simulation, thing } from '../../support/simulation';
import { recordOf } from './support';

const slow = (ReadyAfterSeconds: number, ...DependsOn: string[]) => thing({ ReadyAfterSeconds }, { DependsOn });

async function pathOf(sim: Simulation, { runId }: { runId: string }) {
  const { stacks, end } = await recordOf(sim, runId);
  const { spans, inferred } = criticalPath(timelineOf(stacks[0]!, end)!.spans, stacks[0]!.plan);
  return [...spans.map(({ phase, address }) => `${phase} ${address}`), ...(inferred ? ['inferred'] : [])];
}

test('The path follows the dependency that ended last, and not the longest chain or the slowest resource', async () => {
  const sim = new Simulation();
  const resources = {
    A: slow(1),
    B: slow(1, 'A'),
    Late: slow(20),
    Slowest: slow(45),
    Last: slow(40, 'B', 'Late'),
  };
  expect(await pathOf(sim, await sim.deploy({ resources }))).toEqual(['forward Late', 'forward Last']);
});

test('The path passes through a resource that did not change', async () => {
  const sim = new Simulation();
  const app = (Value: string) => ({
    resources: { A: thing({ Value }), Same: slow(0, 'A'), C: thing({ Value }, { DependsOn: 'Same' }) },
  });
  await sim.deploy(app('1'));
  expect(await pathOf(sim, await sim.deploy(app('2')))).toEqual(['forward A', 'forward C']);
});

test('The path goes into a nested stack and out again', async () => {
  const sim = new Simulation();
  const run = await sim.deploy({
    resources: { A: slow(5), Child: child({}, { DependsOn: 'A' }), Z: slow(1, 'Child') },
    nested: { Child: { Resources: { Quick: slow(1), Slow: slow(30) } } },
  });
  expect(await pathOf(sim, run)).toEqual(['forward A', 'forward Child~Slow', 'forward Child', 'forward Z']);
});

test('A rollback follows the dependencies in reverse', async () => {
  const sim = new Simulation();
  const resources = {
    A: slow(1),
    B: slow(5, 'A'),
    Bad: thing({ Refuse: 'Configure', Extra: 'x' }, { DependsOn: 'B' }),
  };
  expect(await pathOf(sim, await sim.deploy({ resources }))).toEqual([
    ...['A', 'B', 'Bad'].map((id) => `forward ${id}`),
    ...['Bad', 'B', 'A'].map((id) => `rollback ${id}`),
  ]);
});

test('The old resources of replacements go in reverse, after the new ones are made', async () => {
  const sim = new Simulation();
  const app = (Shape: string) => ({ resources: { A: thing({ Shape }), B: thing({ Shape }, { DependsOn: 'A' }) } });
  await sim.deploy(app('1'));
  expect(await pathOf(sim, await sim.deploy(app('2')))).toEqual(['forward A', 'forward B', 'clean-up B', 'clean-up A']);
});

test("A destroy's path follows its removals' dependencies, and says so where it has only the times", async () => {
  const sim = new Simulation();
  await sim.deploy({ resources: { A: slow(0), B: slow(0, 'A'), C: slow(0, 'B') } });
  const run = await sim.run('destroy');
  const key = `runs/${run.runId}/plans/0.json`;
  const pathWith = (needs: Record<string, string[]>) => {
    const removals = ['A', 'B', 'C'].map((address) => ({ address, dependencies: needs[address] }));
    sim.runs.write(key, JSON.stringify({ ...sim.runs.json(key), removals }));
    return pathOf(sim, run);
  };
  expect(await pathWith({})).toEqual(['clean-up C', 'clean-up B', 'clean-up A', 'inferred']);
  expect(await pathWith({ A: [], B: [], C: ['A'] })).toEqual(['clean-up C', 'clean-up A']);
});

test('A long wait takes a fifth of the axis, and the work on both sides keeps one scale', () => {
  const scale = new Scale({ start: 0, end: 1_080_000 }, [{ start: 20_000, end: 1_020_000 }]);
  expect([0, 20_000, 1_020_000, 1_050_000, 1_080_000].map((time) => scale.placeOf(time))).toEqual([0, 20, 40, 70, 100]);
  expect([10, 70].map((place) => scale.elapsedAt(place))).toEqual([10_000, 1_050_000]);
});
