import { approveTask } from '../../lambdas/approval/decisions';
import { ref } from '../support/apps';
import { bare, custom, logGroup, marked, policy, Simulation, strict, thing, workGroup } from '../support/simulation';
import { MARKED, NAMED } from '../support/simulation/cloud';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const kept = { Kept: thing() };
const snapshot = (id = 'x') => structuredClone(sim.cloud.things.get(id));
const stopAt = (call: string, die: 'before' | 'after' = 'before') => {
  sim.faultAt = ({ name }) => name === call && ((sim.faultAt = () => undefined), { die, abort: true });
};
const claims = () => [...sim.state.objects.keys()].filter((key) => key.includes('/claims/'));

const KINDS: Record<string, (Value: string) => object> = {
  tags: (Value) => thing({ Name: 'x', Value }),
  'tags and a birthmark': (Value) => strict({ Name: 'x', Value }),
  'a birthmark': (Value) => marked({ Name: 'x', Value }),
  neither: (Value) => bare({ Name: 'x', Value }),
  'tags, through Cloud Control': (KmsKeyId) => logGroup({ LogGroupName: 'x', KmsKeyId }),
  'only an identifier, through Cloud Control': (Description) => workGroup({ Name: 'x', Description }),
};

describe.each(Object.entries(KINDS))('a named resource with %s', (proof, kind) => {
  const takers = {
    'another stack': async () => {
      expect((await sim.deploy({ name: 'Other', resources: { Theirs: kind('theirs') } })).exitCode).toBe(0);
    },
    ...(proof !== 'neither' && { 'a stranger': () => void sim.cloud.addForeign('x', type) }),
  };
  let type: string;
  beforeEach(async () => {
    await sim.deploy({ resources: { ...kept, X: kind('one') } });
    type = sim.cloud.things.get('x')!.type;
  });

  test('is updated and deleted while it is ours, and leaves no claim', async () => {
    expect([(await sim.deploy({ resources: { X: kind('two') } })).exitCode, snapshot()?.properties.Value]).toEqual([
      0,
      'two',
    ]);
    expect([(await sim.run('destroy')).exitCode, snapshot(), claims()]).toEqual([0, undefined, []]);
  });

  describe.each(Object.entries(takers))('that was deleted, and made again by %s,', (_, take) => {
    const takeOver = async () => (sim.cloud.drop('x'), await take(), snapshot());

    test.each(['destroy', 'deploy'] as const)(
      'is left by a %s that would delete it, which says why',
      async (command) => {
        const theirs = await takeOver();
        const { exitCode, result } = await sim.run(command, { resources: kept });
        expect([exitCode, result.leftovers, snapshot(), sim.record()?.resources.X]).toMatchObject([
          2,
          [{ physicalId: 'x', reason: expect.stringMatching(/belongs to the stack Other|not the one|nothing proves/) }],
          theirs,
          undefined,
        ]);
      },
    );

    test('is not updated', async () => {
      const theirs = await takeOver();
      const { result } = await sim.deploy({ resources: { ...kept, X: kind('two') } });
      expect([result.failures[0].code, snapshot()]).toEqual(['NOT_OWNED', theirs]);
    });

    test('is not reverted by a rollback', async () => {
      const Bad = thing({ Refuse: 'Make' }, { DependsOn: 'X' });
      await sim.deploy({ resources: { ...kept, X: kind('two'), Bad } }, { rollback: false });
      const theirs = await takeOver();
      const { exitCode, result } = await sim.run('rollback');
      expect([exitCode, result.leftovers[0].message, snapshot()]).toEqual([
        2,
        expect.stringContaining('was not reverted'),
        theirs,
      ]);
    });

    test('is not touched by drift --revert', async () => {
      const theirs = await takeOver();
      await sim.run('drift', {}, { driftAction: 'revert' });
      expect(snapshot()).toEqual(theirs);
    });

    test.each([
      ['update', { X: kind('two') }, /^aws (Set|UpdateResource)$/],
      ['delete', {}, /^aws (Drop|DeleteResource)$/],
    ])("is not hit by a dead run's %s when that is settled", async (_, resources, call) => {
      sim.faultAt = ({ name }) => call.test(name) && { die: 'before', abort: true };
      expect((await sim.deploy({ resources: { ...kept, ...resources } })).aborted).toBe(true);
      sim.faultAt = () => undefined;
      const theirs = await takeOver();
      await sim.run('destroy');
      expect([snapshot(), sim.record()]).toEqual([theirs, undefined]);
    });
  });

  test('of two stacks that want a free name at once, one gets it and the other is refused', async () => {
    await sim.run('destroy');
    const { stacks } = await sim.deploy(['A', 'B'].map((name) => ({ name, resources: { X: kind(name) } })));
    const [winner] = stacks.filter(({ status }) => status === 'succeeded');
    expect(stacks.flatMap(({ failures }) => failures.map(({ code }) => code))).toEqual(['NAME_TAKEN']);
    expect(snapshot()?.properties.Value).toBe(winner.stack);
  });
});

test('a name that we generated costs no call to check', async () => {
  await sim.deploy({ resources: { A: thing({ Value: 'one' }), B: thing() } });
  const before = sim.calls.length;
  await sim.deploy({ resources: { A: thing({ Value: 'two' }) } }, { captureObservedState: false });
  const calls = sim.calls.slice(before).map(({ name }) => name);
  expect(calls.filter((name) => name.startsWith('aws '))).toEqual(['aws Set', 'aws Drop']);
});

test('a resource whose tags someone has replaced is still ours by its birthmark', async () => {
  await sim.deploy({ resources: { X: strict({ Name: 'x' }) } });
  sim.cloud.things.get('x')!.tags = {};
  expect([(await sim.run('destroy')).exitCode, snapshot()]).toEqual([0, undefined]);
});

test('an update of a named resource that is gone makes it again, with its proof', async () => {
  await sim.deploy({ resources: { X: thing({ Name: 'x', Value: 'one' }) } });
  sim.cloud.drop('x');
  const { exitCode, events } = await sim.deploy({ resources: { X: thing({ Name: 'x', Value: 'two' }) } });
  expect([exitCode, events.find(({ eventType }) => eventType === 'WARNING')?.message]).toEqual([
    0,
    expect.stringContaining('created again'),
  ]);
  expect([(await sim.run('destroy')).exitCode, snapshot()]).toEqual([0, undefined]);
});

describe('a record with no proof, as cdkd writes it,', () => {
  beforeEach(async () => {
    await sim.deploy({ resources: { X: thing({ Name: 'x', Value: 'one' }) } });
    sim.editRecord((record) => delete record.resources.X.cdkwave);
    sim.cloud.things.get('x')!.tags = {};
    for (const key of claims()) sim.state.objects.delete(key);
  });

  test('is believed', async () => {
    expect((await sim.deploy({ resources: { X: thing({ Name: 'x', Value: 'two' }) } })).exitCode).toBe(0);
    expect([(await sim.run('destroy')).exitCode, snapshot()]).toEqual([0, undefined]);
  });

  test.each([true, false])('unless another stack has made it since (with a claim: %s)', async (claimed) => {
    sim.cloud.drop('x');
    await sim.deploy({ name: 'Other', resources: { X: thing({ Name: 'x' }) } });
    if (!claimed) for (const key of claims()) sim.state.objects.delete(key);
    expect([(await sim.run('destroy')).result.leftovers[0].reason, snapshot()?.id]).toEqual([
      expect.stringContaining('Other'),
      'x',
    ]);
  });
});

describe('a policy', () => {
  const on = (name: string, ...holders: string[]) => ({ name, resources: { P: policy(holders, name) } });
  const sidOn = (id: string) => JSON.parse(sim.cloud.policies.get(id) ?? '{}').Sid;
  beforeEach(() => ['role', 'second'].forEach((id) => sim.cloud.addForeign(id)));

  test('that two stacks want in one run goes to one, and the other is refused', async () => {
    const { stacks } = await sim.deploy([on('A', 'role'), on('B', 'role')]);
    expect(stacks.flatMap(({ failures }) => failures.map(({ code }) => code))).toEqual(['NAME_TAKEN']);
    expect(sidOn('role')).toBe(stacks.find(({ status }) => status === 'succeeded')!.stack);
  });

  test('does not write its claim again each time that it is updated', async () => {
    for (const Sid of ['one', 'two', 'three']) await sim.deploy({ resources: { P: policy(['role'], Sid) } });
    expect([sidOn('role'), sim.state.written.filter(({ key }) => key.includes('/claims/')).length]).toEqual([
      'three',
      1,
    ]);
  });

  test('that a stopped run was about to put is not taken until that run is settled', async () => {
    stopAt('aws PutPolicy');
    await sim.deploy(on('A', 'role'));
    expect((await sim.deploy(on('B', 'role'))).result.failures[0].message).toMatch(
      /stack A .* run run-1 has not finished/,
    );
    await sim.run('destroy', { name: 'A' });
    expect([(await sim.deploy(on('B', 'role'))).exitCode, sidOn('role')]).toEqual([0, 'B']);
  });

  test("that was removed by hand, and is another stack's now, is neither updated nor cleared", async () => {
    await sim.deploy(on('A', 'role'));
    sim.cloud.policies.delete('role');
    expect((await sim.deploy(on('B', 'role'))).exitCode).toBe(0);
    const changed = await sim.deploy({ name: 'A', resources: { P: policy(['role'], 'changed') } });
    const destroyed = await sim.run('destroy', { name: 'A' });
    expect([changed.result.failures[0].code, destroyed.exitCode, sidOn('role')]).toEqual(['NOT_OWNED', 2, 'B']);
  });

  test("on two holders is cleared only where it is still this stack's", async () => {
    await sim.deploy(on('A', 'role', 'second'));
    sim.cloud.policies.delete('role');
    await sim.deploy(on('B', 'role'));
    await sim.run('destroy', { name: 'A' });
    expect([sidOn('role'), sidOn('second')]).toEqual(['B', undefined]);
  });

  test('is not put back by a rollback where another stack has put its own since', async () => {
    await sim.deploy(on('A', 'role'));
    const Bad = thing({ Refuse: 'Make' }, { DependsOn: 'P' });
    await sim.deploy({ name: 'A', resources: { ...on('A', 'second').resources, Bad } }, { rollback: false });
    await sim.deploy(on('B', 'role'));
    expect([(await sim.run('rollback', { name: 'A' })).exitCode, sidOn('role')]).toEqual([2, 'B']);
  });
});

describe('what is tied to a resource that a stranger has made again', () => {
  const app = (Name: string, more: object = {}) => ({
    resources: { X: marked({ Name }), P: policy([ref('X')], 'ours'), C: custom({ Value: ref('X') }), ...more },
  });
  beforeEach(async () => {
    await sim.deploy(app('x'));
    sim.cloud.addForeign('x', MARKED);
    sim.cloud.policies.set('x', '{"Sid":"theirs"}');
  });

  test('is not cleared, and no handler is asked to act on it', async () => {
    const { result } = await sim.run('destroy');
    expect(result.leftovers.map(({ logicalId }) => logicalId).sort()).toEqual(['C', 'P', 'X']);
    expect(sim.cloud.handler.requests.map(({ RequestType }) => RequestType)).toEqual(['Create']);
    expect(sim.cloud.policies.get('x')).toBe('{"Sid":"theirs"}');
  });

  test('is not added to', async () => {
    const { result } = await sim.deploy(app('x', { New: thing({ Needs: [ref('X')] }) }));
    expect(result.failures).toMatchObject([
      { code: 'NOT_OWNED', message: expect.stringMatching(/tied to X.*--resource X"/) },
    ]);
  });

  test('follows the resource to another name, as the refusal advises', async () => {
    const { result } = await sim.deploy(app('y'));
    expect(sim.cloud.policies.get('x')).toBe('{"Sid":"theirs"}');
    expect([result.failures, sim.cloud.policies.get('y'), sim.live('C')?.properties.Value]).toEqual([
      [],
      '{"Sid":"ours"}',
      'y',
    ]);
  });
});

describe('state that someone has edited', () => {
  beforeEach(() => sim.deploy({ resources: { A: thing(), X: thing({ Name: 'x' }), C: custom() } }));
  const copy = (key: string, edit: (record: any) => unknown = () => undefined) => {
    const record = sim.record();
    edit(record);
    sim.state.write(`cdkd/${key}/state.json`, JSON.stringify(record));
  };

  test.each([
    ['Copy', 'us-east-1'],
    ['App', 'eu-west-1'],
  ])('a record copied to the key of %s in %s is refused', async (name, region) => {
    copy(`${name}/${region}`);
    const { exitCode, result } = await sim.run('destroy', { name, region });
    expect([exitCode, result.failures, sim.cloud.ours().length]).toMatchObject([
      1,
      [{ code: 'STATE_DAMAGED', message: expect.stringContaining('does not belong there') }],
      3,
    ]);
  });

  test.each([true, false])(
    "a copy that was given the new stack's name deletes nothing (signed: %s)",
    async (signed) => {
      copy('Copy/us-east-1', (record) => {
        record.stackName = 'Copy';
        if (!signed) for (const row of Object.values<any>(record.resources)) delete row.cdkwave.madeAs;
      });
      const { result } = await sim.run('destroy', { name: 'Copy' });
      expect([result.leftovers.length, sim.cloud.ours().length]).toEqual([3, 3]);
    },
  );

  test("an id changed to another stack's resource deletes nothing", async () => {
    await sim.deploy({ name: 'Other', resources: { A: thing() } });
    const { id } = sim.live('A', 'Other')!;
    sim.editRecord((record) => (record.resources.A.physicalId = id));
    expect([(await sim.run('destroy')).exitCode, sim.cloud.things.has(id)]).toEqual([2, true]);
  });

  test("a named resource's id changed to a stranger's deletes nothing", async () => {
    sim.cloud.addForeign('theirs', NAMED);
    sim.editRecord((record) => (record.resources.X.physicalId = 'theirs'));
    expect([(await sim.run('destroy')).exitCode, sim.cloud.things.has('theirs')]).toEqual([2, true]);
  });
});

test('two new resources of one stack that want one name are refused', async () => {
  const { result } = await sim.deploy({ resources: { A: thing({ Name: 'x' }), B: thing({ Name: 'x' }) } });
  expect([result.failures[0].problems, sim.cloud.makes]).toMatchObject([
    [{ where: 'B', message: expect.stringContaining('A has the same name') }],
    [],
  ]);
});

test('two policies of one stack that overwrite each other are warned about', async () => {
  const resources = { X: thing(), P: policy([ref('X')], 'one'), Q: policy([ref('X')], 'two') };
  const { events } = await sim.deploy({ resources });
  expect(events.filter(({ eventType }) => eventType === 'WARNING')).toMatchObject([
    { message: expect.stringMatching(/[PQ] and [PQ] take the same place/) },
  ]);
});

test('what a rollback retained is not adopted again once another stack has it', async () => {
  const X = thing({ Name: 'x' }, { DeletionPolicy: 'Retain' });
  await sim.deploy({ resources: { X, Bad: thing({ Refuse: 'Make' }, { DependsOn: 'X' }) } });
  await sim.run('import', { name: 'Other', resources: { X } }, { importIds: { X: 'x' } });
  // As after an import by a release that took no claims.
  for (const key of sim.state.objects.keys()) if (key.includes('/_index/')) sim.state.objects.delete(key);
  expect((await sim.deploy({ resources: { X } })).result.failures).toMatchObject([
    { code: 'NAME_TAKEN', message: expect.stringContaining('the stack Other') },
  ]);
});

test('what a rollback retained, and another stack has had since, comes back only by an import', async () => {
  const X = thing({ Name: 'x' }, { DeletionPolicy: 'Retain' });
  await sim.deploy({ resources: { X, Bad: thing({ Refuse: 'Make' }, { DependsOn: 'X' }) } });
  await sim.run('import', { name: 'Other', resources: { X } }, { importIds: { X: 'x' } });
  await sim.run('orphan', { name: 'Other' }, { orphan: ['X'] });
  const theirs = snapshot();
  expect([(await sim.deploy({ resources: { X } })).result.failures, snapshot()]).toMatchObject([
    [{ code: 'NAME_TAKEN', message: expect.stringContaining('cdkwave import App --resource X=x') }],
    theirs,
  ]);
  await sim.run('import', { resources: { X } }, { importIds: { X: 'x' } });
  expect([(await sim.deploy({ resources: { X } })).exitCode, sim.record().orphans ?? []]).toEqual([0, []]);
});

test('a named resource that is gone is not made again when a question showed an update', async () => {
  await sim.deploy({ resources: { X: thing({ Name: 'x', Value: 'one' }) } });
  sim.cloud.drop('x');
  const app = { resources: { X: thing({ Name: 'x', Value: 'two' }) } };
  const { runId, ending } = sim.start('deploy', app, { requireApproval: 'any-change', approvalVia: 'console' });
  await sim.clock.until(sim.clock.sleep(5000));
  const { question, planHash } = sim.runs.json(`questions/${runId}/0-0.json`);
  void sim.call('approve', (services) => approveTask(services, { runId, question, planHash, decision: 'approve' }));
  const { result } = await sim.clock.until(ending);
  expect([result.failures[0].message, snapshot()]).toEqual([expect.stringContaining('drift --accept'), undefined]);
});
