import { getAtt, ref, resource } from '../support/apps';
import { child, Simulation, thing } from '../support/simulation';
import { refusal } from '../support/simulation/cloud';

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
    Data: resource('Custom::Data')({ ServiceToken: 'arn:fn' }),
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
