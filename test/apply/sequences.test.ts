import { getAtt, ref } from '../support/apps';
import { child, policy, Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const failing = (...DependsOn: string[]) => ({ Bad: thing({ Refuse: 'Make' }, { DependsOn }) });
const ids = () => [...sim.cloud.things.keys()].sort();

describe("an update in place that changes a resource's id", () => {
  const moved = (rest?: object) => ({ A: thing({ Name: 'a', MovedTo: 'b' }, rest) });
  beforeEach(() => sim.deploy({ resources: { A: thing({ Name: 'a' }) } }));

  test('is rolled back by another update', async () => {
    const { result } = await sim.deploy({ resources: { ...moved(), ...failing('A') } });
    expect([result.rollback, ids(), sim.record().resources.A.physicalId]).toEqual(['completed', ['a'], 'a']);
  });

  test('leaves no predecessor', async () => {
    const { exitCode } = await sim.deploy({ resources: moved({ UpdateReplacePolicy: 'Retain' }) });
    expect([exitCode, ids(), sim.record().resources.A.physicalId]).toEqual([0, ['b'], 'b']);
  });
});
