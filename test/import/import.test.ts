import { approveTask } from '../../lambdas/approval/decisions';
import { getAtt, ref } from '../support/apps';
import { child, custom, marked, Simulation, thing } from '../support/simulation';
import { MARKED, refusal } from '../support/simulation/cloud';

let sim: Simulation;
let stacks: Map<string, any>;
let sent: string[];

const Resources = {
  A: thing({ Value: ref('Word') }),
  Child: child({ In: ref('A') }),
  Reader: thing({ Value: getAtt('Child', 'Outputs.Out'), Extra: ref('AWS::StackId') }),
};
const template = {
  Parameters: { Word: { Type: 'String', Default: 'default' } },
  Outputs: { Id: { Value: ref('A'), Export: { Name: 'id' } } },
};
const inner = {
  Parameters: { In: { Type: 'String' } },
  Resources: { B: thing({ Value: ref('In') }) },
  Outputs: { Out: { Value: ref('B') } },
};
const app = { resources: Resources, template, nested: { Child: inner } };
const arn = (name: string) => `arn:aws:cloudformation:us-east-1:111111111111:stack/${name}/1234`;

const exists = (id: string, properties: object) =>
  Object.assign(sim.cloud.things.get(sim.cloud.addForeign(id).id)!, { properties });
const problems = ({ result }: any) =>
  result.failures
    .flatMap((each: any) => each.problems ?? each)
    .map(({ where, path, message }: any) => `${where ?? path}: ${message}`);

beforeEach(() => {
  sim = new Simulation();
  sent = [];
  exists('a', { Value: 'given' });
  exists('b', { Value: 'a' });
  exists('reader', { Value: 'b', Extra: arn('App') });
  stacks = new Map([
    [
      'App',
      {
        body: { ...template, Resources },
        ids: { A: 'a', Child: arn('App-Child'), Reader: 'reader' },
        Parameters: [{ ParameterKey: 'Word', ParameterValue: 'given' }],
        Outputs: [{ ExportName: 'id' }],
      },
    ],
    ['App-Child', { body: inner, ids: { B: 'b' } }],
  ]);
  const named = ({ StackName }: any) => {
    const name = StackName.split('/')[1] ?? StackName;
    if (!stacks.has(name)) throw refusal('ValidationError', `Stack with id ${name} does not exist`);
    return Object.assign(stacks.get(name), { StackName: name, StackId: arn(name) });
  };
  Object.assign(sim.cloud.sdk, {
    DescribeStacksCommand: (input: any) => ({ Stacks: [{ StackStatus: 'CREATE_COMPLETE', ...named(input) }] }),
    GetTemplateCommand: (input: any) => ({ TemplateBody: JSON.stringify(named(input).body) }),
    ListStackResourcesCommand: (input: any) => {
      const { ids, body } = named(input);
      return {
        StackResourceSummaries: Object.entries(ids).map(([id, PhysicalResourceId]) => ({
          LogicalResourceId: id,
          PhysicalResourceId,
          ResourceType: body.Resources[id].Type,
        })),
      };
    },
    ListImportsCommand: () => {
      throw refusal('ValidationError', "Export 'id' is not imported by any stack.");
    },
    UpdateStackCommand: (input: any) => (
      sent.push(`update ${input.StackName}`),
      Object.assign(named(input), { body: JSON.parse(input.TemplateBody), given: input.Parameters }),
      {}
    ),
    DeleteStackCommand: (input: any) => {
      const { body, ids } = named(input);
      for (const [id, physical] of Object.entries<any>(ids))
        if (body.Resources[id].DeletionPolicy !== 'Retain') sim.cloud.things.delete(physical);
      sent.push(`delete ${input.StackName}`);
      return (stacks.delete(input.StackName), {});
    },
  });
});

test('a CloudFormation stack is adopted without a change, with a warning, and the next deploy plans none', async () => {
  const { exitCode, result, events } = await sim.run('import', app);
  expect([exitCode, result.counts.imported, result.outputs, sim.cloud.changes, sent]).toEqual([
    0,
    4,
    { Id: 'a' },
    [],
    [],
  ]);
  expect(events.filter(({ eventType }) => eventType === 'WARNING')).toMatchObject([
    { message: expect.stringContaining('CloudFormation still owns') },
  ]);
  expect((await sim.run('diff', app)).result.changes).toMatchObject({ resources: [], outputs: [] });
  expect([(await sim.run('drift')).exitCode, sim.record('App~Child').resources.B.physicalId, sim.journal()]).toEqual([
    0,
    'b',
    undefined,
  ]);
});

test('a dry run lists what would be adopted, and records nothing', async () => {
  const { result } = await sim.run('import', app, { dryRun: true });
  expect([result.changes?.resources.map(({ action }) => action), sim.state.written]).toEqual([
    Array(4).fill('import'),
    [],
  ]);
});

test.each<[string, () => unknown, RegExp]>([
  ['there is no such stack', () => stacks.clear(), /--resource ID=PHYSICAL/],
  ['the stack is being updated', () => (stacks.get('App').StackStatus = 'UPDATE_IN_PROGRESS'), /UPDATE_IN_PROGRESS/],
  [
    'the app is not what was deployed',
    () => (stacks.get('App-Child').body = { Resources: { B: thing({ Value: 'older' }) } }),
    /^Child~B: The app has other properties/,
  ],
  [
    'CloudFormation has a resource that the app lacks',
    () =>
      Object.assign(stacks.get('App-Child'), {
        ids: { B: 'b', C: 'c' },
        body: { Resources: { ...inner.Resources, C: thing() } },
      }),
    /^Child~C: CloudFormation has it/,
  ],
  [
    'a NoEcho value is not given',
    () => (stacks.get('App').Parameters[0].ParameterValue = '****'),
    /--parameters Word=VALUE/,
  ],
  ['a resource has been deleted', () => sim.cloud.things.delete('b'), /There is no .* with the id b/],
])('nothing is imported when %s', async (_, arrange, message) => {
  arrange();
  expect([problems(await sim.run('import', app)), sim.record()]).toEqual([[expect.stringMatching(message)], undefined]);
});

test('a custom resource whose data is read is asked again by the next deploy, and its reader keeps what AWS has', async () => {
  const resources = {
    Data: custom(),
    Reader: thing({ Shape: getAtt('Data', 'Answer') }),
  };
  exists('reader', { Shape: 'forty-two' });
  stacks.set('App', { body: { Resources: resources }, ids: { Data: 'data', Reader: 'reader' } });
  expect((await sim.run('import', { resources })).exitCode).toBe(0);
  expect(sim.record().resources).toMatchObject({
    Data: { physicalId: 'data', cdkwave: { suspect: true } },
    Reader: { properties: { Shape: '***' } },
  });
});

describe('--resource', () => {
  const two = { resources: { A: thing({ Value: 'given' }), B: thing({ Value: ref('A') }) } };
  beforeEach(() => stacks.clear());

  test('adopts those that are named, and the next deploy creates only the rest', async () => {
    expect((await sim.run('import', two, { importIds: { A: 'a' } })).exitCode).toBe(0);
    expect((await sim.deploy(two)).result.counts).toMatchObject({ created: 1, unchanged: 1 });
  });

  test('is not undone by the rollback of a later deploy', async () => {
    await sim.run('import', two, { importIds: { A: 'a' } });
    await sim.deploy(
      { resources: { ...two.resources, Bad: thing({ Refuse: 'Make' }, { DependsOn: 'B' }) } },
      { rollback: false },
    );
    await sim.run('rollback');
    expect([sim.live('A')?.id, sim.cloud.ours()]).toEqual(['a', []]);
  });

  test('says where the resource differs from the template, and drift keeps showing it', async () => {
    const { events } = await sim.run('import', two, { importIds: { A: 'b' } });
    expect([
      events.some(({ message }) => message?.includes('A differs from the template in Value')),
      (await sim.run('drift')).exitCode,
    ]).toEqual([true, 1]);
  });

  test.each([
    [{ Typo: 'a' }, /no such resource/],
    [{ B: 'b' }, /reads A, which is neither in state nor imported/],
    [{ A: 'a', B: 'missing' }, /no .* with the id missing/],
  ])('%j imports nothing', async (importIds, message) => {
    expect([problems(await sim.run('import', two, { importIds })), sim.record()]).toEqual([
      [expect.stringMatching(message)],
      undefined,
    ]);
  });
});

describe('--migrate-from-cloudformation', () => {
  const migrate = () => sim.run('import', app, { migrateFromCloudformation: true });

  test.each([false, true])(
    'retires each stack with everything retained, after an earlier import: %s',
    async (earlier) => {
      if (earlier) await sim.run('import', app);
      expect([(await migrate()).exitCode, sent]).toEqual([
        0,
        ['update App', 'delete App', 'update App-Child', 'delete App-Child'],
      ]);
      expect([[...sim.cloud.things.keys()], (await sim.run('diff', app)).result.changes?.resources]).toEqual([
        ['a', 'b', 'reader'],
        [],
      ]);
    },
  );

  test('ends the same when its Lambda dies just after an update or a delete', async () => {
    sim.faultAt = ({ name }) => /^aws (Update|Delete)Stack/.test(name) && { die: 'after' };
    expect([(await migrate()).exitCode, stacks.size, sim.cloud.things.size]).toEqual([0, 0, 3]);
  });

  test('never deletes a stack whose update did not take', async () => {
    sim.cloud.sdk.UpdateStackCommand = () =>
      Object.assign(stacks.get('App'), { StackStatus: 'UPDATE_ROLLBACK_COMPLETE' });
    expect([(await migrate()).result.failures[0].code, sent, sim.live('A')?.id]).toEqual(['MIGRATION_FAILED', [], 'a']);
  });

  test('pins an SSM-typed parameter to the value that was deployed', async () => {
    const stack = stacks.get('App-Child');
    Object.assign(stack, {
      Parameters: [{ ParameterKey: 'In', ParameterValue: '/ami', ResolvedValue: 'ami-1' }],
      body: { ...inner, Parameters: { In: { Type: 'AWS::SSM::Parameter::Value<String>' } } },
    });
    await migrate();
    expect([stack.given, stack.body.Parameters.In.Type]).toEqual([
      [{ ParameterKey: 'In', ParameterValue: 'ami-1' }],
      'String',
    ]);
  });

  test.each<[string, () => unknown]>([
    ['termination protection', () => (stacks.get('App').EnableTerminationProtection = true)],
    ['Other import it', () => (sim.cloud.sdk.ListImportsCommand = () => ({ Imports: ['Other'] }))],
  ])('is refused before any change by: %s', async (message, arrange) => {
    arrange();
    expect([problems(await migrate()), sent, sim.record()]).toEqual([
      [expect.stringContaining(message)],
      [],
      undefined,
    ]);
  });
});

describe('a migration whose question has waited', () => {
  async function migrateAfter(meanwhile: () => unknown) {
    const options = { migrateFromCloudformation: true, confirm: true, approvalVia: 'console' } as const;
    const { runId, ending } = sim.start('import', app, options);
    await sim.clock.until(sim.clock.sleep(5000));
    meanwhile();
    const { question, planHash } = sim.runs.json(`questions/${runId}/0-0.json`);
    void sim.call('approve', (services) => approveTask(services, { runId, question, planHash, decision: 'approve' }));
    return sim.clock.until(ending);
  }

  test.each<[string, () => unknown]>([
    [
      'has another resource',
      () =>
        Object.assign(stacks.get('App-Child'), {
          ids: { B: 'b', C: 'c' },
          body: { ...inner, Resources: { ...inner.Resources, C: thing() } },
        }),
    ],
    ['has replaced a resource', () => (stacks.get('App').ids.Reader = 'successor')],
    ['is being updated', () => (stacks.get('App').StackStatus = 'UPDATE_IN_PROGRESS')],
  ])("records and retires nothing if CloudFormation's stack %s by then", async (_, meanwhile) => {
    const { result } = await migrateAfter(meanwhile);
    expect([result.failures.map(({ code }) => code), sent, sim.record()]).toEqual([['IMPORT_REFUSED'], [], undefined]);
  });

  test('does not take its own update for such a change, though its Lambda dies just after that', async () => {
    await sim.run('import', app);
    sim.faultAt = ({ name }) => /^aws (Update|Delete)Stack/.test(name) && { die: 'after' };
    expect([(await migrateAfter(() => undefined)).exitCode, stacks.size, sim.cloud.things.size]).toEqual([0, 0, 3]);
  });
});

describe('a resource has one owner', () => {
  const carts = (name: string, region?: string) => ({ name, region, resources: { T: thing({ Name: 'carts' }) } });
  const adopt = (name: string, options = {}) =>
    sim.run('import', carts(name), { importIds: { T: 'carts' }, ...options });

  test.each([false, true])(
    'one that another stack has is refused, and that stack is named (dry run: %s)',
    async (dryRun) => {
      await sim.deploy(carts('First'));
      const ending = await adopt('Second', { dryRun });
      expect([ending.exitCode, ending.result.failures[0].code, problems(ending), sim.record('Second')]).toEqual([
        1,
        'IMPORT_REFUSED',
        [expect.stringMatching(/belongs to the stack First .*state orphan First/)],
        undefined,
      ]);
    },
  );

  test("one that only a stopped run's journal names is refused too", async () => {
    sim.faultAt = ({ name }) =>
      name.endsWith('/state.json') && name.startsWith('put') && { die: 'before', abort: true };
    await sim.deploy({ name: 'First', resources: { T: thing() } });
    sim.faultAt = () => undefined;
    const { id } = sim.cloud.ours()[0];
    const ending = await sim.run('import', { name: 'Second', resources: { T: thing() } }, { importIds: { T: id } });
    expect(problems(ending)).toEqual([expect.stringContaining('belongs to the stack First')]);
  });

  test('of two stacks that import it at once, one is refused', async () => {
    exists('carts', { Name: 'carts' });
    const { stacks: results } = await sim.run('import', [carts('First'), carts('Second')], {
      importIds: { T: 'carts' },
    });
    expect(results.map(({ status }) => status).sort()).toEqual(['failed', 'succeeded']);
    expect([sim.record('First'), sim.record('Second')].filter(Boolean)).toHaveLength(1);
  });

  test("so is another stack's custom resource, which has the same id and properties", async () => {
    const resources = { C: custom({ Name: 'c' }) };
    await sim.deploy({ name: 'First', resources });
    const ending = await sim.run('import', { name: 'Second', resources }, { importIds: { C: 'c' } });
    expect(problems(ending)).toEqual([expect.stringContaining('belongs to the stack First')]);
  });

  test('it cannot be given for two logical ids', async () => {
    const ending = await sim.run(
      'import',
      { resources: { X: thing(), Y: thing() } },
      { importIds: { X: 'a', Y: 'a' } },
    );
    expect([problems(ending), sim.record()]).toEqual([[expect.stringContaining('already in state')], undefined]);
  });

  test("it moves with state orphan, and restoring the first stack's record does not take it back", async () => {
    await sim.deploy(carts('First'));
    const earlier = JSON.stringify(sim.record('First'));
    await sim.run('orphan', { name: 'First' });
    expect((await adopt('Second')).exitCode).toBe(0);
    sim.state.write('cdkd/First/us-east-1/state.json', earlier);
    const { result } = await sim.run('destroy', { name: 'First' });
    expect([result.leftovers[0].reason, sim.cloud.things.has('carts')]).toEqual([
      expect.stringContaining('Second'),
      true,
    ]);
    expect([(await sim.run('destroy', { name: 'Second' })).exitCode, sim.cloud.things.has('carts')]).toEqual([
      0,
      false,
    ]);
  });

  test('what is made later under the name of an imported one is left alone', async () => {
    sim.cloud.addForeign('old', MARKED);
    await sim.run('import', { resources: { T: marked() } }, { importIds: { T: 'old' } });
    const later = sim.cloud.addForeign('old', MARKED);
    expect([(await sim.run('destroy')).exitCode, sim.cloud.things.get('old')]).toEqual([2, later]);
  });
});

test('a dry run refuses an id that does not exist, as the real run does', async () => {
  for (const dryRun of [true, false]) {
    const ending = await sim.run('import', { resources: { A: thing() } }, { importIds: { A: 'nothing' }, dryRun });
    expect([ending.exitCode, ending.result.failures[0].code, problems(ending)]).toEqual([
      1,
      'NOT_FOUND',
      [expect.stringContaining('There is no')],
    ]);
  }
});

describe('a first deploy beside a CloudFormation stack of its name', () => {
  test.each([false, true])('is refused, pointing to import (dry run: %s)', async (dryRun) => {
    const { exitCode, result } = await sim.deploy(app, { dryRun });
    expect([exitCode, result.failures, sim.cloud.makes]).toMatchObject([
      1,
      [{ code: 'CLOUDFORMATION_STACK_EXISTS', message: expect.stringContaining('cdkwave import App') }],
      [],
    ]);
  });

  test('is shown by diff, with a warning', async () => {
    const { exitCode, events } = await sim.run('diff', app);
    expect([exitCode, events.find(({ eventType }) => eventType === 'WARNING')?.message]).toEqual([
      0,
      expect.stringContaining('a second time'),
    ]);
  });

  test('goes on with the flag, and a migration is then refused, because the ids differ', async () => {
    expect((await sim.deploy(app, { ignoreCloudformationStack: true })).exitCode).toBe(0);
    const ending = await sim.run('import', app, { migrateFromCloudformation: true });
    expect(problems(ending)).toContainEqual(
      expect.stringMatching(/^A: CloudFormation has a for it, and state has another/),
    );
    expect([sent, stacks.has('App')]).toEqual([[], true]);
  });

  test('is refused too after some of its resources were imported by hand', async () => {
    await sim.run('import', app, { importIds: { A: 'a' } });
    const { result } = await sim.deploy(app);
    expect([result.failures[0]?.code, sim.cloud.makes]).toEqual(['CLOUDFORMATION_STACK_EXISTS', []]);
  });

  test('is not refused when that stack never came to have resources', async () => {
    stacks.get('App').StackStatus = 'ROLLBACK_COMPLETE';
    expect((await sim.deploy(app)).exitCode).toBe(0);
  });
});
