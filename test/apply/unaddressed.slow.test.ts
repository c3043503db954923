import { runOptions } from '../../lambdas/contract/request';
import { verdictOn } from '../../lambdas/run/summary';
import { stackResult } from '../cli/results';
import { ref } from '../support/apps';
import { child, Simulation, thing } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const kept = { Kept: thing({ Name: 'kept' }) };
const withGone = { resources: { ...kept, Gone: thing({ Name: 'gone' }) } };
const awsCallsSince = (count: number) => sim.calls.slice(count).filter(({ name }) => name.startsWith('aws'));

describe('a resource that should have been deleted', () => {
  beforeEach(async () => {
    await sim.deploy(withGone);
    sim.cloud.undeletable.add('gone');
  });

  test('exits 2 with PartialFailureError, keeps its record, and is tried again by the next deploy', async () => {
    const { exitCode, failure, result } = await sim.deploy({ resources: kept });
    expect([exitCode, failure?.code, result.status]).toEqual([2, 'PartialFailureError', 'partial']);
    expect(result.leftovers).toMatchObject([
      {
        kind: 'skipped',
        physicalId: 'gone',
        message: expect.stringContaining('gone is not empty (request id request-1)'),
      },
    ]);
    sim.cloud.undeletable.clear();
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('gone')]).toEqual([0, false]);
  });

  test('--allow-unaddressed changes only the exit code and the run-level error', async () => {
    const { exitCode, failure, result, events } = await sim.deploy({ resources: kept }, { allowUnaddressed: true });
    expect([exitCode, failure, result.leftovers.length]).toEqual([0, undefined, 1]);
    expect(events.at(-1)).toMatchObject({ eventType: 'RUN_FINISHED', result: 'FAILED', counts: { skipped: 1 } });
  });

  test('makes a destroy exit 2, and keeps what it needs', async () => {
    await sim.deploy({ resources: { ...kept, Gone: thing({ Name: 'gone' }, { DependsOn: 'Kept' }) } });
    const { exitCode, result } = await sim.run('destroy');
    expect([exitCode, result.leftovers.map(({ logicalId }) => logicalId), Object.keys(sim.record().resources)]).toEqual(
      [2, ['Gone', 'Kept'], ['Kept', 'Gone']],
    );
  });

  test('is given up with "state orphan --resource", which makes no call', async () => {
    const calls = sim.calls.length;
    expect((await sim.run('orphan', {}, { orphan: ['Gone'] })).exitCode).toBe(0);
    expect([Object.keys(sim.record().resources), awsCallsSince(calls)]).toEqual([['Kept'], []]);
    expect((await sim.run('orphan', {}, { orphan: ['Gone'] })).result.failures).toMatchObject([{ code: 'NOT_FOUND' }]);
  });

  test('"state orphan" with no resource drops the whole record, and deletes nothing', async () => {
    await sim.run('orphan');
    expect([sim.record(), sim.cloud.ours().length]).toEqual([undefined, 2]);
  });
});

describe.each([[undefined], [''], ['  '], [42], [{ id: 'gone' }]])('a record whose physical id is %j', (physicalId) => {
  beforeEach(async () => {
    await sim.deploy(withGone);
    sim.editRecord((record) => (record.resources.Gone.physicalId = physicalId));
  });

  test('has its delete skipped with no call, again and again, and the warning ends with the command', async () => {
    for (const _ of [1, 2]) {
      const calls = sim.calls.length;
      const { exitCode, result } = await sim.deploy({ resources: kept });
      expect([exitCode, awsCallsSince(calls), sim.record().resources.Gone.physicalId]).toEqual([2, [], physicalId]);
      expect(result.leftovers).toMatchObject([
        {
          reason: 'state record has no physical id',
          message: expect.stringMatching(/cdkwave state orphan App --stack-region us-east-1 --resource Gone$/),
        },
      ]);
    }
  });

  test('fails a change to it before anything is sent, and rolls the rest back', async () => {
    const { exitCode, result } = await sim.deploy({
      resources: {
        Kept: thing({ Name: 'kept', Value: 'new' }),
        Gone: thing({ Name: 'gone', Value: 'new' }, { DependsOn: 'Kept' }),
      },
    });
    expect([exitCode, result.failures[0].code, result.rollback, sim.cloud.called('Set gone')]).toEqual([
      1,
      'STATE_RESOURCES_MALFORMED',
      'completed',
      [],
    ]);
  });

  test('keeps the rest under --no-rollback, and takes the change once the id is repaired', async () => {
    const resources = {
      Kept: thing({ Name: 'kept', Value: 'new' }),
      Gone: thing({ Name: 'gone', Value: 'new' }, { DependsOn: 'Kept' }),
    };
    const { result } = await sim.deploy({ resources }, { rollback: false });
    expect([result.failures[0].code, result.rollback, sim.live('Kept')?.properties.Value]).toEqual([
      'STATE_RESOURCES_MALFORMED',
      'kept',
      'new',
    ]);
    sim.editRecord((record) => (record.resources.Gone.physicalId = 'gone'));
    expect([(await sim.deploy({ resources })).exitCode, sim.live('Gone')?.properties.Value]).toEqual([0, 'new']);
  });

  test('is not touched while the template leaves it unchanged', async () => {
    expect((await sim.deploy({ resources: { ...withGone.resources, New: thing() } })).exitCode).toBe(0);
    expect(sim.record().resources.Gone.physicalId).toEqual(physicalId);
  });
});

test.each([
  ['could not be deleted', {}],
  ['UpdateReplacePolicy: Retain kept', { UpdateReplacePolicy: 'Retain' }],
])('a predecessor that %s is reported once, and not tried again', async (_, policies) => {
  await sim.deploy({ resources: { A: thing({ Name: 'old' }) } });
  sim.cloud.undeletable.add('old');
  const next = { resources: { A: thing({ Name: 'new' }, policies) } };
  const { exitCode, result } = await sim.deploy(next);
  expect([exitCode, result.counts.updated, result.leftovers]).toMatchObject([
    2,
    1,
    [{ kind: 'predecessor', physicalId: 'old' }],
  ]);
  sim.cloud.undeletable.clear();
  expect([(await sim.deploy(next)).exitCode, sim.cloud.things.has('old'), sim.live('A')?.id]).toEqual([0, true, 'new']);
});

test('ResourceUpdateNotSupportedError exits 2, with or without --allow-unaddressed', async () => {
  await sim.deploy({ resources: { A: thing() } });
  const { exitCode, result } = await sim.deploy(
    { resources: { A: thing({ Refuse: 'Update' }) } },
    { allowUnaddressed: true },
  );
  expect([exitCode, result.failures[0].code]).toEqual([2, 'ResourceUpdateNotSupportedError']);
});

test.each([
  ['MacroExpansionError', 2],
  ['RESOURCE_FAILED', 1],
] as const)('--allow-unaddressed does not hide a %s beside a leftover: the exit code is %i', (code, exitCode) => {
  const stacks = [
    stackResult({ status: 'partial' }),
    stackResult({ status: 'failed', failures: [{ code, message: 'It failed.' }] }),
  ];
  const options = runOptions.parse({ allowUnaddressed: true });
  expect(verdictOn({ command: 'deploy', options }, stacks)).toEqual({ exitCode });
});

describe('a resource that a failed create left behind', () => {
  beforeEach(async () => {
    await sim.deploy({ resources: kept });
    await sim.deploy(
      { resources: { ...kept, Half: thing({ Name: 'half', Refuse: 'Configure' }) } },
      { rollback: false },
    );
  });

  test('is known only to the journal, is shown in the next plan, and is deleted by it', async () => {
    expect([
      Object.keys(sim.record().resources),
      JSON.stringify(sim.journal()).includes('"physicalId":"half"'),
    ]).toEqual([['Kept'], true]);
    expect((await sim.run('diff', { resources: kept })).result.changes?.resources).toMatchObject([
      { logicalId: 'Half', impact: 'will be destroyed' },
    ]);
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('half'), sim.journal()]).toEqual([
      0,
      false,
      undefined,
    ]);
  });

  test.each(['deploy', 'rollback'] as const)(
    'is spared by a %s once another stack has imported it',
    async (command) => {
      const other = { name: 'Other', resources: { Half: thing({ Name: 'half' }) } };
      expect((await sim.run('import', other, { importIds: { Half: 'half' } })).exitCode).toBe(0);
      const { result } = await sim.run(command, { resources: kept });
      expect(result.leftovers).toMatchObject([{ physicalId: 'half', message: expect.stringContaining('may own it') }]);
      expect([sim.live('Half', 'Other')?.id, sim.journal()]).toEqual(['half', undefined]);
    },
  );

  test('is spared too when the stack that imported it has since let go of it', async () => {
    const other = { name: 'Other', resources: { Half: thing({ Name: 'half' }) } };
    await sim.run('import', other, { importIds: { Half: 'half' } });
    await sim.run('orphan', other);
    expect([(await sim.run('destroy')).exitCode, sim.cloud.things.has('half')]).toEqual([2, true]);
  });

  test("stays in the journal while another stack's record cannot be read", async () => {
    sim.state.write('cdkd/Other/us-east-1/state.json', '{');
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('half')]).toEqual([2, true]);
    sim.state.objects.delete('cdkd/Other/us-east-1/state.json');
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('half')]).toEqual([0, false]);
  });

  test('stays in the journal while its delete fails', async () => {
    sim.cloud.undeletable.add('half');
    expect((await sim.deploy({ resources: kept })).result.leftovers).toMatchObject([
      { kind: 'skipped', physicalId: 'half' },
    ]);
    sim.cloud.undeletable.clear();
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('half')]).toEqual([0, false]);
  });

  test('is deleted by the deploy after one that was stopped on its way to the delete', async () => {
    sim.faultAt = ({ name, runId }) => name === 'aws Drop' && runId === 'run-3' && { die: 'before', abort: true };
    expect([(await sim.deploy({ resources: kept })).aborted, sim.cloud.things.has('half')]).toEqual([true, true]);
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('half')]).toEqual([0, false]);
  });

  test("stays in the journal while the stack's record cannot be read", async () => {
    const [key, record] = ['cdkd/App/us-east-1/state.json', JSON.stringify(sim.record())];
    sim.state.write(key, '{');
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('half')]).toEqual([1, true]);
    sim.state.write(key, record);
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('half')]).toEqual([0, false]);
  });

  test('stays in the journal while AWS will not say whose it is', async () => {
    const denied = jest.spyOn(sim.cloud, 'findable').mockImplementation(() => {
      throw refusal('AccessDenied', 'Not allowed to read it', 403);
    });
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('half')]).toEqual([2, true]);
    denied.mockRestore();
    expect([(await sim.deploy({ resources: kept })).exitCode, sim.cloud.things.has('half')]).toEqual([0, false]);
  });

  test('is finished by a deploy that still wants it', async () => {
    expect((await sim.deploy({ resources: { ...kept, Half: thing({ Name: 'half', Extra: 'x' }) } })).exitCode).toBe(0);
    expect([sim.live('Half')?.properties.Extra, sim.cloud.makes.length, sim.journal()]).toEqual(['x', 2, undefined]);
  });

  test.each([
    ['a state record may own it', () => sim.editRecord((record) => (record.resources.Kept.physicalId = 'half'))],
    ['nothing proves that it is the one that cdkwave made', () => sim.cloud.addForeign('half')],
  ])('is not deleted when %s: the deploy warns with its id, and drops the entry', async (reason, arrange) => {
    arrange();
    const { exitCode, result } = await sim.deploy({ resources: kept });
    expect([exitCode, result.leftovers]).toMatchObject([
      2,
      [{ kind: 'skipped', reason, message: expect.stringContaining('half') }],
    ]);
    expect([sim.cloud.things.has('half'), sim.journal(), (await sim.deploy({ resources: kept })).exitCode]).toEqual([
      true,
      undefined,
      0,
    ]);
  });
});

describe('inside nested stacks', () => {
  const tree = (Resources: object) => ({
    resources: { ...kept, Child: child() },
    nested: { Child: { Resources: { Deep: child() } }, 'Child~Deep': { Resources } },
  });
  const both = tree({ A: thing({ Name: 'a' }), B: thing({ Name: 'b', Needs: [ref('A')] }) });
  beforeEach(() => sim.deploy(both));

  test('a skipped delete at any depth exits 2, and is tried again though the template is unchanged', async () => {
    sim.cloud.undeletable.add('b');
    for (const _ of [1, 2]) {
      const { exitCode, result } = await sim.deploy(tree({ A: thing({ Name: 'a' }) }));
      expect([exitCode, result.leftovers]).toMatchObject([
        2,
        [
          {
            stack: 'App~Child~Deep',
            message: expect.stringMatching(/orphan 'App~Child~Deep' --stack-region us-east-1 --resource B$/),
          },
        ],
      ]);
    }
    await sim.run('orphan', { name: 'App~Child~Deep' }, { orphan: ['B'] });
    expect((await sim.deploy(tree({ A: thing({ Name: 'a' }) }))).exitCode).toBe(0);
  });

  test('an orphaned predecessor is the nested stack\'s, and "Updated" counts only the deployed stack\'s own resources', async () => {
    sim.cloud.undeletable.add('b');
    const { exitCode, result } = await sim.deploy(
      tree({ A: thing({ Name: 'a', Value: 'new' }), B: thing({ Name: 'b2' }) }),
    );
    expect([exitCode, result.counts.updated, result.leftovers]).toMatchObject([
      2,
      1,
      [{ kind: 'predecessor', stack: 'App~Child~Deep' }],
    ]);
  });

  test('--allow-unaddressed exits 0 for a retained predecessor there, and the run is still FAILED', async () => {
    const B = thing({ Name: 'b2' }, { UpdateReplacePolicy: 'Retain' });
    const { exitCode, result, events } = await sim.deploy(tree({ A: thing({ Name: 'a' }), B }), {
      allowUnaddressed: true,
    });
    expect([exitCode, result.leftovers, events.at(-1)]).toMatchObject([
      0,
      [{ kind: 'predecessor', stack: 'App~Child~Deep', physicalId: 'b' }],
      { eventType: 'RUN_FINISHED', result: 'FAILED' },
    ]);
  });

  test("a child's destroy whose execution was stopped says to run again, and the next deploy resumes it", async () => {
    sim.faultAt = ({ name, runId }) => name === 'aws Drop' && runId === 'run-2' && { die: 'after', abort: true };
    expect((await sim.deploy({ resources: kept })).result.failures[0].message).toContain('run the command again');
    expect([...sim.cloud.things.keys()].sort()).toEqual(['a', 'kept']);
    const { exitCode } = await sim.deploy({ resources: kept });
    expect([exitCode, [...sim.cloud.things.keys()], sim.record('App~Child')]).toEqual([0, ['kept'], undefined]);
  });

  test("a nested stack's own row is deleted without its physical id", async () => {
    sim.editRecord((record) => delete record.resources.Child.physicalId);
    expect([
      (await sim.deploy({ resources: kept })).exitCode,
      sim.cloud.ours().length,
      sim.record('App~Child'),
    ]).toEqual([0, 1, undefined]);
  });

  test("the row is skipped if its record names Cloud Control, and the command names the child's own record", async () => {
    sim.editRecord((record) => Object.assign(record.resources.Child, { physicalId: '', provisionedBy: 'cc-api' }));
    const { exitCode, result } = await sim.deploy({ resources: kept });
    expect([exitCode, sim.cloud.ours().length]).toEqual([2, 3]);
    expect(result.leftovers[0].message).toMatch(
      /state show 'App~Child' --show-nested.*cdkwave state orphan 'App~Child' --stack-region us-east-1$/,
    );
    await sim.run('orphan', { name: 'App~Child' });
    expect([sim.record('App~Child~Deep'), (await sim.deploy({ resources: kept })).exitCode]).toEqual([undefined, 0]);
  });

  test("a child's destroy that did not finish keeps its records, and the next deploy resumes it", async () => {
    sim.cloud.undeletable.add('a');
    const { exitCode, result } = await sim.deploy({ resources: kept });
    expect([exitCode, Object.keys(sim.record('App~Child~Deep').resources)]).toEqual([2, ['A']]);
    expect(result.leftovers).toMatchObject([{ message: expect.stringContaining('The next deploy') }]);
    sim.cloud.undeletable.clear();
    expect([
      (await sim.deploy({ resources: kept })).exitCode,
      sim.record('App~Child'),
      Object.keys(sim.record().resources),
    ]).toEqual([0, undefined, ['Kept']]);
  });
});
