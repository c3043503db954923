import { getAtt, ref } from '../support/apps';
import { child, policy, type SimulatedStack, Simulation, thing } from '../support/simulation';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const Role = thing({ Name: 'role' });
const flat = { resources: { Role, P: policy([ref('Role')], 'ours') } };
const APPLIED = JSON.stringify({ Sid: 'ours' });

function deleteByHand() {
  sim.cloud.things.delete('role');
  sim.cloud.policies.delete('role');
}

async function deleteAndForget(app: SimulatedStack, address = 'Role') {
  await sim.deploy(app);
  deleteByHand();
  await sim.run('orphan', {}, { orphan: [address] });
}

const changesIn = async (app: SimulatedStack) => (await sim.run('diff', app)).result.changes.resources;

describe('a resource that was deleted and forgotten, and is made again under its id', () => {
  const policyInside = {
    resources: { Role, Child: child({ In: ref('Role') }) },
    nested: { Child: { Parameters: { In: { Type: 'String' } }, Resources: { P: policy([ref('In')], 'ours') } } },
  };
  const roleInside = {
    resources: { Child: child(), P: policy([getAtt('Child', 'Outputs.Id')], 'ours') },
    nested: { Child: { Resources: { Role }, Outputs: { Id: { Value: ref('Role') } } } },
  };

  test.each<[string, SimulatedStack, string]>([
    ['beside it', flat, 'Role'],
    ['in a nested stack', policyInside, 'Role'],
    ['in its parent', roleInside, 'Child~Role'],
  ])('gets back a policy that is declared %s', async (_, app, address) => {
    await deleteAndForget(app, address);
    expect(await changesIn(app)).toContainEqual(expect.objectContaining({ logicalId: 'P', action: 'update' }));
    const { exitCode } = await sim.deploy(app);
    expect([exitCode, sim.cloud.policies.get('role'), await changesIn(app)]).toEqual([0, APPLIED, []]);
  });

  test('gets it from the next deploy, if the one that made it failed first', async () => {
    await deleteAndForget(flat);
    const Bad = thing({ Refuse: 'Make' }, { DependsOn: 'Role' });
    const failing = { resources: { Role, Bad, P: { ...flat.resources.P, DependsOn: 'Bad' } } };
    await sim.deploy(failing, { rollback: false });
    expect([sim.cloud.things.has('role'), sim.cloud.policies.get('role')]).toEqual([true, undefined]);
    expect([(await sim.deploy(flat)).exitCode, sim.cloud.policies.get('role')]).toEqual([0, APPLIED]);
  });

  test('gets it back as well if it was drift --accept that forgot it', async () => {
    await sim.deploy(flat);
    deleteByHand();
    await sim.run('drift', {}, { driftAction: 'accept' });
    expect([(await sim.deploy(flat)).exitCode, sim.cloud.policies.get('role')]).toEqual([0, APPLIED]);
  });

  test("does not get back another stack's policy, which that stack's drift then finds", async () => {
    const [own, other] = [{ resources: { Role } }, { name: 'Other', resources: { P: policy(['role'], 'ours') } }];
    await sim.deploy(own);
    await sim.deploy(other);
    await deleteAndForget(own);
    await sim.deploy(own);
    const { exitCode, result } = await sim.run('drift', other);
    expect([sim.cloud.policies.get('role'), exitCode, result.drift]).toMatchObject([
      undefined,
      1,
      [{ logicalId: 'P' }],
    ]);
  });

  test('has the diff show a reader whose value is known beforehand, and so looks unchanged', async () => {
    const app = {
      resources: { Role: thing({ Name: 'role', Value: 'role' }), B: thing({ Value: getAtt('Role', 'Value') }) },
    };
    await deleteAndForget(app);
    expect(await changesIn(app)).toMatchObject([
      { logicalId: 'Role', action: 'create' },
      { logicalId: 'B', action: 'update', notes: [expect.stringContaining('is applied again')] },
    ]);
  });
});

test('what comes to read a resource that is really new is as it was after a rollback', async () => {
  const before = { resources: { B: thing({ Value: 'one' }) } };
  await sim.deploy(before);
  const Bad = thing({ Refuse: 'Make' }, { DependsOn: 'B' });
  const { result } = await sim.deploy({ resources: { Role, B: thing({ Value: ref('Role') }), Bad } });
  expect([result.rollback, await changesIn(before)]).toEqual(['completed', []]);
});
