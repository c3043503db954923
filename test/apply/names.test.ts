import { Simulation, strict, thing } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const callsBeforeMake = () => {
  const names = sim.calls
    .filter(({ task }) => task === 'wave')
    .map(({ name }) => name)
    .filter((name) => name.startsWith('aws '));
  return names.slice(0, names.indexOf('aws Make'));
};

test.each([
  ['hands back what has the name', thing, ['aws Get']],
  ['refuses a taken name', strict, []],
])('a chosen name is looked up first only if it must be: a service that %s', async (_, kind, calls) => {
  expect((await sim.deploy({ resources: { A: kind({ Name: 'a' }) } })).exitCode).toBe(0);
  expect(callsBeforeMake()).toEqual(calls);
});

describe.each([
  ['looked up', thing],
  ['refused by the service', strict],
])('a taken name that is %s', (_, kind) => {
  test("fails the deploy when it is someone else's", async () => {
    const foreign = sim.cloud.addForeign('a');
    const { result } = await sim.deploy({ resources: { A: kind({ Name: 'a' }) } });
    expect(result).toMatchObject({
      failures: [{ code: 'NAME_TAKEN', message: expect.stringMatching(/^a already exists, and this stack did not/) }],
      leftovers: [],
    });
    expect(sim.cloud.things.get('a')).toEqual(foreign);
  });

  test('is refused by the plan when the stack holds it', async () => {
    await sim.deploy({ resources: { A: kind({ Name: 'a' }) } });
    const { result } = await sim.deploy({ resources: { A: kind({ Name: 'a' }), B: kind({ Name: 'a' }) } });
    expect([result.failures[0].code, sim.cloud.makes.length]).toEqual(['PLAN_REFUSED', 1]);
  });

  test('is adopted when an earlier rollback retained it', async () => {
    const A = kind({ Name: 'a' }, { DeletionPolicy: 'Retain' });
    await sim.deploy({ resources: { A, Bad: thing({ Refuse: 'Make' }, { DependsOn: 'A' }) } });
    expect((await sim.deploy({ resources: { A } })).exitCode).toBe(0);
    expect([sim.cloud.makes.length, sim.live('A')?.id]).toEqual([1, 'a']);
  });
});

test('a create that lands late, and then cannot be looked up, is reported and not taken for a stranger', async () => {
  const findable = sim.cloud.findable.bind(sim.cloud);
  let looks = 0;
  sim.cloud.findable = () => {
    if (++looks === 1) return [];
    if (looks === 2) throw refusal('AccessDenied', 'Not allowed to read it', 403);
    return findable();
  };
  let makes = 0;
  sim.faultAt = ({ name }) => name === 'aws Make' && ++makes === 1 && { answer: 'lost' };
  const { result } = await sim.deploy({ resources: { A: strict({ Name: 'a' }) } });
  expect(result.failures).toMatchObject([{ code: 'RESOURCE_FAILED' }]);
  expect(result.leftovers).toMatchObject([{ logicalId: 'A', message: expect.stringMatching(/may have been created/) }]);
});
