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

describe('After a deploy that gave a resource a secret', () => {
  let sim: Simulation;
  let earlier: string;
  beforeEach(async () => {
    sim = new Simulation();
    sim.cloud.secrets.set('db', 'first-password');
    await sim.deploy({ resources: { A: thing({ Value: 'plain' }), B: thing({ Value: 'plain' }) } });
    earlier = JSON.stringify(sim.record());
    await sim.clock.until(sim.clock.sleep(1000));
    await sim.deploy({
      resources: { A: thing({ Value: '{{resolve:secretsmanager:db}}' }), B: thing({ Value: 'plain' }) },
    });
  });

  test.each(['report', 'accept', 'revert', 'refresh'] as const)(
    'drift with the action %s hides it from a record that was restored from before',
    async (driftAction) => {
      sim.state.write('cdkd/App/us-east-1/state.json', earlier);
      const { result } = await sim.run('drift', {}, { driftAction });
      expect(result.drift![0]!.differences).toContainEqual({ name: 'Value', before: 'plain', after: '***' });
      expect(JSON.stringify([sim.state.written, sim.runs.written])).not.toContain('first-password');
    },
  );

  test('drift of the current record shows what a person has changed', async () => {
    sim.live('B')!.properties.Value = 'changed by hand';
    const { result } = await sim.run('drift');
    expect(result.drift![1]!.differences).toEqual([{ name: 'Value', before: 'plain', after: 'changed by hand' }]);
  });
});
