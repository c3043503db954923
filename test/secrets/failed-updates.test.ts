import { Simulation, thing } from '../support/simulation';
import { writtenWith } from './gadgets';

const SECRET = '{{resolve:secretsmanager:pin}}';

describe('drift of a resource whose update failed and was kept', () => {
  let sim: Simulation;
  beforeEach(async () => {
    sim = new Simulation();
    await sim.deploy({ resources: { A: thing({ Value: 'first' }) } });
  });
  const fail = (Value: string) =>
    sim.deploy({ resources: { A: thing({ Value, Refuse: 'Configure' }) } }, { rollback: false });
  const drifted = async () =>
    (await sim.run('drift')).result.drift![0]!.differences.find(({ name }) => name === 'Value');

  test('hides a secret that the update applied, even one too short to search for', async () => {
    sim.cloud.secrets.set('pin', '73');
    await fail(SECRET);
    expect(sim.live('A')!.properties.Value).toBe('73');
    expect(await drifted()).toEqual({ name: 'Value', before: 'first', after: '***' });
  });

  test('hides it once the record lists only a later update, which applied nothing', async () => {
    sim.cloud.secrets.set('pin', 'canary-of-the-first');
    await fail(SECRET);
    sim.editRecord(({ resources }) => (resources.A.cdkwave.attempted.properties.Value = 'later'));
    expect(await drifted()).toEqual({ name: 'Value', before: 'first', after: '***' });
    await sim.run('drift', {}, { driftAction: 'accept', yes: true });
    expect(writtenWith(sim, 'canary-of-the-first')).toEqual([]);
  });

  test('shows a plain value that the update applied', async () => {
    await fail('second');
    expect(await drifted()).toEqual({ name: 'Value', before: 'first', after: 'second' });
  });
});
