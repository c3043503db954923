import { Simulation, thing } from '../support/simulation';

test('a record that an earlier release marked as pretended opens, is named, and can be destroyed', async () => {
  const sim = new Simulation();
  const app = { resources: { Old: thing({ Name: 'old' }) } };
  await sim.deploy(app);
  sim.editRecord((record) => void (record.resources.Old.cdkwave.pretended = true));

  const again = await sim.deploy(app);
  expect([again.exitCode, again.result.pretended]).toEqual([0, [expect.stringContaining('Old')]]);
  expect((await sim.run('drift')).result.drift).toMatchObject([{ logicalId: 'Old', status: 'unsupported' }]);
  expect((await sim.run('destroy')).exitCode).toBe(0);
});
