import { Simulation, thing } from '../support/simulation';

test('a value that is hidden in the baseline and in AWS is listed as not compared', async () => {
  const sim = new Simulation();
  sim.cloud.secrets.set('db', 'first-password');
  await sim.deploy({ resources: { A: thing({ Value: '{{resolve:secretsmanager:db}}' }) } });
  sim.cloud.secrets.set('db', 'second-password');
  await sim.run('drift', {}, { driftAction: 'refresh' });
  sim.live('A')!.properties.Value = 'changed by hand';
  expect((await sim.run('drift')).result.drift).toMatchObject([{ notCompared: ['Value'] }]);
});
