import { Simulation, thing } from '../support/simulation';
import { runScrub } from '../support/simulation/scrub';

test('what a failed first deploy left is scrubbed, though the stack that it would have imported from is gone', async () => {
  const sim = new Simulation();
  const Outputs = { Out: { Value: 'shared', Export: { Name: 'shared' } } };
  await sim.deploy({ name: 'Producer', resources: { A: thing() }, template: { Outputs } });
  const Kept = thing({ Value: { 'Fn::ImportValue': 'shared' } }, { DeletionPolicy: 'Retain' });
  await sim.deploy({ resources: { Kept, Bad: thing({ Refuse: 'Make' }, { DependsOn: 'Kept' }) } });
  expect([sim.record().orphans.length, (await sim.run('destroy', { name: 'Producer' })).exitCode]).toEqual([1, 0]);
  const result = await runScrub(sim, [], { fail: true });
  expect([result?.exitCode, result?.scrub.stacks.find(({ stack }) => stack === 'App')?.status]).toEqual([0, 'clean']);
});
