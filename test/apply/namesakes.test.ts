import { bare, Simulation, thing } from '../support/simulation';
import { BARE } from '../support/simulation/cloud';

// A type with no tags and no birthmark. `Importer` adopts one, a person deletes it, and `App` makes one of that name.

let sim: Simulation;
const app = (Value: string) => ({ resources: { X: bare({ Name: 'x', Value }) } });

async function takeOver(imported: object) {
  sim = new Simulation();
  sim.cloud.addForeign('x', BARE);
  const importer = { name: 'Importer', resources: { X: bare(imported) } };
  expect((await sim.run('import', importer, { importIds: { X: 'x' } })).exitCode).toBe(0);
  sim.cloud.drop('x');
  return importer;
}

test('the new one is updated and deleted by the stack that made it', async () => {
  await takeOver({ Name: 'x' });
  await sim.deploy(app('one'));
  expect([(await sim.deploy(app('two'))).exitCode, sim.live('X')!.properties.Value]).toEqual([0, 'two']);
  expect([(await sim.run('destroy')).exitCode, sim.cloud.things.has('x')]).toEqual([0, false]);
});

test('the new one is deleted by the rollback of the deploy that made it', async () => {
  await takeOver({ Name: 'x' });
  const Bad = thing({ Refuse: 'Make' }, { DependsOn: 'X' });
  const { result } = await sim.deploy({ resources: { ...app('one').resources, Bad } });
  expect([result.rollback, result.leftovers, sim.cloud.things.has('x')]).toEqual(['completed', [], false]);
});

test.each([{ Name: 'x' }, {}])('the new one is left alone by the importer, whose template has %j', async (imported) => {
  const importer = await takeOver(imported);
  await sim.deploy(app('one'));
  const { exitCode, result } = await sim.run('destroy', importer);
  expect([exitCode, result.leftovers, sim.cloud.things.has('x')]).toMatchObject([
    2,
    [{ reason: expect.stringContaining('belongs to the stack App') }],
    true,
  ]);
});
