import { getAtt, ref } from '../support/apps';
import { blind, child, custom, logGroup, marked, policy, thing } from '../support/simulation';
import { MARKED } from '../support/simulation/cloud';
import { recordsIn } from '../support/simulation/promises';
import { app, deployed, problems, World } from './support';

const MIGRATE = { migrateFromCloudformation: true };
const reader = { name: 'Reader', resources: { User: thing({ Value: { 'Fn::ImportValue': 'table' } }) } };
const failingUpdate = (world: World, reason = 'It broke') => {
  world.cfn.failing = (step, { StackName }) => step === 'update' && StackName === 'App' && reason;
};

describe('an export', () => {
  test("gives CloudFormation every resource and the app's own templates, touches none, and forgets the stack", async () => {
    const world = await deployed({ ...app, terminationProtection: true });
    const changes = [...world.cloud.changes];
    const { exitCode, result } = await world.export();
    expect([exitCode, result.failures, result.counts.imported]).toEqual([0, [], 4]);

    const [top, nested] = [world.cfn.stacks.get('App')!, world.cfn.stacks.get('App-Child')!];
    const row = child({ In: ref('Table') });
    row.Properties = { ...row.Properties, TemplateURL: expect.stringContaining('/cdk-hnb659fds-assets-') };
    expect(top.template).toEqual({ ...app.template, Resources: { ...app.resources, Child: row } });
    expect([nested.template, top.ids.Child]).toEqual([app.nested.Child, nested.StackId]);
    expect([top.Tags, nested.Tags, top.EnableTerminationProtection]).toEqual([
      [{ Key: 'team', Value: 'shop' }],
      top.Tags,
      true,
    ]);
    expect(world.cfn.held().sort()).toEqual(world.existing());
    expect(world.cfn.acts).toEqual(['create App-Child/Rule', 'create App/Access', 'create App/Seed']);
    expect([world.cloud.changes, world.cloud.handler.requests.length]).toEqual([changes, 1]);
    expect([recordsIn(world), world.journal()]).toEqual([[], undefined]);
  });

  test('leaves nothing for a deploy to double or a destroy to delete, and can be run once more', async () => {
    const world = await deployed();
    await world.export();
    const existing = world.existing();
    expect((await world.deploy(app)).result.failures).toMatchObject([{ code: 'CLOUDFORMATION_STACK_EXISTS' }]);
    expect([(await world.run('destroy')).exitCode, (await world.export()).exitCode]).toEqual([0, 0]);
    expect(world.existing()).toEqual(existing);
    expect(problems(await world.export({}, 'Unknown'))).toEqual([expect.stringContaining('has no state')]);
  });

  test('is undone by an import, after which a deploy makes and deletes nothing', async () => {
    const { Table, Child } = app.resources;
    const inner = { ...app.nested.Child, Resources: { Inner: app.nested.Child.Resources.Inner } };
    const same = { ...app, resources: { Table, Child }, nested: { Child: inner } };
    const world = await deployed(same);
    await world.export();
    const existing = world.existing();
    expect(problems(await world.run('import', same, MIGRATE))).toEqual([]);
    expect((await world.run('diff', same)).result.changes?.resources).toEqual([]);
    expect([world.cfn.stacks.size, world.existing()]).toEqual([0, existing]);
  });

  test('imports more resources than one change set takes, from a template that is too long for a request', async () => {
    const many = Array.from({ length: 203 }, (_, n) => [
      `R${n}`,
      thing({ Value: n < 202 ? ref(`R202`) : 'last', Extra: 'x'.repeat(250) }),
    ]);
    const world = await deployed({ resources: Object.fromEntries(many) });
    expect([problems(await world.export()), world.cfn.held().length]).toEqual([[], 203]);
  });

  test('takes stacks that have nothing of their own to import, and resources that a condition leaves out', async () => {
    const world = await deployed({
      resources: { Child: child(), Hooks: child() },
      nested: {
        Child: {
          Conditions: { Never: { 'Fn::Equals': ['a', 'b'] } },
          Resources: {
            Logs: logGroup(),
            Off: thing({}, { Condition: 'Never' }),
            On: thing({ Value: { 'Fn::If': ['Never', ref('Off'), 'x'] } }),
          },
        },
        Hooks: { Resources: { Seed: custom() } },
      },
    });
    expect([problems(await world.export()), world.cfn.held().sort()]).toEqual([[], world.existing()]);
    expect(Object.keys(world.cfn.stacks.get('App')!.ids)).toEqual(['Child', 'Hooks']);
  });
});

describe('a dry run', () => {
  test('lists what is imported and what is made again, with a warning for handlers, and changes nothing', async () => {
    const world = await deployed();
    const before = world.snapshot();
    const { exitCode, result } = await world.export({ dryRun: true });
    const rows = result.changes!.resources.map(({ logicalId, action, notes }) => [logicalId, notes?.[0] ?? action]);
    expect([exitCode, Object.fromEntries(rows)]).toEqual([
      0,
      {
        Table: 'import',
        Reader: 'import',
        Child: 'import',
        Inner: 'import',
        Access: expect.stringContaining('with no gap'),
        Rule: expect.stringContaining('with no gap'),
        Seed: expect.stringContaining('a Create, and no Delete'),
      },
    ]);
    expect(result.changes!.warnings).toEqual([expect.stringMatching(/handlers of Seed/)]);
    expect([world.snapshot(), world.cfn.stacks.size, world.cfn.objects.size]).toEqual([before, 0, 0]);
  });
});

describe('nothing changes, with or without --dry-run, if', () => {
  const secret = { Parameters: { Word: { Type: 'String', NoEcho: true, Default: 'hidden-canary-word' } } };
  const cases: [string, any, RegExp, ((world: World) => unknown)?][] = [
    [
      'a type can be neither imported nor made again',
      { resources: { A: thing(), B: blind() } },
      /^B: CloudFormation cannot import/,
    ],
    [
      'stacks are nested two deep',
      {
        resources: { Child: child() },
        nested: { Child: { Resources: { Deep: child() } }, 'Child~Deep': { Resources: { A: thing() } } },
      },
      /only one level.*--refactor/,
    ],
    [
      "a property that cannot change in place reads a handler's answer",
      { resources: { Seed: custom(), A: thing({ Shape: getAtt('Seed', 'Arn') }) } },
      /^A: Its Shape cannot change in place, and reads Seed/,
    ],
    [
      "such a property reads the stack's id",
      { resources: { A: thing({ Shape: { 'Fn::Sub': 'x-${AWS::StackId}' } }) } },
      /reads AWS::StackId/,
    ],
    [
      'an output is secret',
      { resources: { A: thing() }, template: { ...secret, Outputs: { Shown: { Value: ref('Word') } } } },
      /Outputs\/Shown: Its value is secret/,
    ],
    [
      'a resource is gone',
      { resources: { A: thing() } },
      /^A: It no longer exists/,
      (world) => world.cloud.things.clear(),
    ],
    [
      "a resource's name is now a stranger's",
      { resources: { A: marked({ Name: 'a' }) } },
      /^A: It is not this stack's to hand over/,
      (world) => world.cloud.addForeign('a', MARKED),
    ],
    [
      'state has forgotten a resource of the template',
      { resources: { A: thing(), B: thing() } },
      /^B: .*CloudFormation would make it/,
      (world) => world.run('orphan', {}, { orphan: ['B'] }),
    ],
    [
      'a failed deploy was not rolled back',
      { resources: { A: thing() } },
      /failed deploy has left changes/,
      (world) =>
        world.deploy(
          { resources: { A: thing({ Value: 'new' }), B: thing({ Refuse: 'Make' }, { DependsOn: 'A' }) } },
          { rollback: false },
        ),
    ],
    [
      'CloudFormation has a stack of that name',
      { resources: { A: thing() } },
      /already has a stack of this name/,
      (world) =>
        world.cfn.stacks.set('App', {
          StackName: 'App',
          StackId: 'theirs',
          StackStatus: 'CREATE_COMPLETE',
          template: {},
          parameters: {},
          ids: {},
        } as any),
    ],
    ["the CDK's bucket is needed and missing", app, /cdk bootstrap/, (world) => (world.cfn.hasBucket = false)],
    [
      'no template was kept',
      { resources: { A: thing() } },
      /No template of App is kept/,
      (world) => world.editRecord((record) => delete record.cdkwave),
    ],
  ];
  test.each(cases)('%s', async (...[, stack, message, prepare]) => {
    const world = await deployed(stack);
    await prepare?.(world);
    const before = [world.snapshot(), world.cfn.stacks.size];
    for (const dryRun of [true, false]) {
      const ending = await world.export({ dryRun });
      expect([ending.exitCode, ending.result.unchanged, problems(ending)]).toEqual([
        1,
        true,
        [expect.stringMatching(message)],
      ]);
    }
    expect([world.snapshot(), world.cfn.stacks.size]).toEqual(before);
  });

  test("CloudFormation refuses one stack's change set, though it accepted another's", async () => {
    const world = await deployed();
    const before = world.snapshot();
    world.cfn.failing = (step, { StackName }) => step === 'change set' && StackName === 'App' && 'No such property';
    const ending = await world.export();
    await world.pass(1000);
    expect([problems(ending), ending.result.unchanged]).toEqual([
      [expect.stringMatching(/^EXPORT_REFUSED: .*No such property/)],
      true,
    ]);
    expect([world.snapshot(), world.cfn.stacks.size]).toEqual([before, 0]);
  });
});

describe('across stacks', () => {
  test('a reader of its exports is named, and goes on being compared, deployed and updated', async () => {
    const world = await deployed([app, { ...reader, dependencies: [0] }]);
    const { physicalId } = world.record().resources.Table;
    expect((await world.export()).result.warnings).toContainEqual(expect.stringMatching(/^Reader will read/));
    expect((await world.run('diff', reader)).result.changes?.resources).toEqual([]);
    const more = { ...reader, resources: { ...reader.resources, Second: reader.resources.User } };
    expect(problems(await world.deploy(more))).toEqual([]);
    expect(world.live('Second', 'Reader')?.properties.Value).toBe(physicalId);
  });

  test('a reader waits until its producer has gone first', async () => {
    const world = await deployed([app, { ...reader, dependencies: [0] }]);
    expect(problems(await world.export({}, 'Reader'))).toEqual([
      expect.stringMatching(/imports table from App.*Export App first/),
    ]);
    await world.export();
    expect([problems(await world.export({}, 'Reader')), recordsIn(world)]).toEqual([[], []]);
  });
});

describe('the question', () => {
  test('of a protected stack shows every resource, and a rejection changes nothing', async () => {
    const world = await deployed();
    world.settings.protect = [{ pattern: 'App', level: 'destructive' }];
    expect((await world.export({ yes: true })).result.failures).toMatchObject([{ code: 'APPROVAL_REQUIRED' }]);
    const { asked, ended } = await world.asking({}, { approvalVia: 'console' }, 'export');
    expect([asked.changes.resources.length, world.cfn.stacks.size]).toEqual([7, 0]);
    await world.answer(asked, 'reject', 'approver');
    expect([(await ended()).exitCode, world.cfn.stacks.size, recordsIn(world).length]).toEqual([1, 0, 2]);
  });

  test("may wait so long that a resource is a stranger's by then, which is not handed over", async () => {
    const world = await deployed({ resources: { A: marked({ Name: 'a' }) } });
    const { asked, ended } = await world.asking({}, { confirm: true, approvalVia: 'console' }, 'export');
    world.cloud.addForeign('a', MARKED);
    await world.answer(asked, 'approve');
    expect([problems(await ended()), world.cfn.held()]).toEqual([
      [expect.stringMatching(/^A: It is not this stack's/)],
      [],
    ]);
  });
});

describe('secrets', () => {
  const REFERENCE = '{{resolve:secretsmanager:db:SecretString:::}}';
  const CANARIES = /given-canary|default-canary|passed-canary|generated-canary|stored-canary/;

  async function withSecrets() {
    const world = new World();
    world.cloud.secrets.set('db', 'stored-canary-value');
    const hidden = async (text: string) => ({ Type: 'String', NoEcho: true, Default: await world.seal(text) });
    const stack = {
      parameters: { Given: await world.seal('given-canary-value') },
      template: {
        Parameters: { Given: { Type: 'String', NoEcho: true }, Usual: await hidden('default-canary-value') },
      },
      resources: {
        Seed: custom({ NoEcho: true }),
        A: thing({ Value: ref('Given'), Extra: REFERENCE }),
        B: thing({
          Value: { 'Fn::Base64': { 'Fn::Join': ['', [getAtt('Seed', 'Password'), REFERENCE]] } },
          Extra: ref('Usual'),
        }),
        Child: child({ Plain: ref('Given'), Passed: { 'Fn::Sub': `${await world.seal('passed-canary-value')}\${A}` } }),
      },
      nested: {
        Child: {
          Parameters: {
            Plain: { Type: 'String' },
            Passed: { Type: 'String', NoEcho: true },
            Own: await hidden('default-canary-inner'),
          },
          Resources: { C: thing({ Value: ref('Plain'), Extra: { 'Fn::Join': ['', [ref('Passed'), ref('Own')]] } }) },
        },
      },
    };
    expect(problems(await world.deploy(stack))).toEqual([]);
    return world;
  }
  const written = (world: World) =>
    JSON.stringify([
      world.state.written,
      world.runs.written.filter(({ key }) => !key.startsWith('responses/')),
      world.taskOutputs,
      world.cfn.templates,
    ]);

  test('reach CloudFormation only as references, and as the values of NoEcho parameters', async () => {
    const world = await withSecrets();
    expect(problems(await world.export())).toEqual([]);
    expect(written(world)).not.toMatch(CANARIES);
    const [top, nested] = [world.cfn.stacks.get('App')!, world.cfn.stacks.get('App-Child')!];
    expect(top.template.Resources.A.Properties.Extra).toBe(REFERENCE);
    expect(Object.values(top.parameters).sort()).toEqual([
      'default-canary-inner',
      'default-canary-value',
      'given-canary-value',
      'passed-canary-value',
    ]);
    expect(nested.parameters).toMatchObject({ Plain: 'given-canary-value', Passed: `passed-canary-value${top.ids.A}` });
    for (const { template } of [top, nested])
      expect(Object.values<any>(template.Parameters).filter(({ NoEcho }) => !NoEcho)).toEqual([]);
  });

  test('are those of the last deploy, though it changed nothing else in the template', async () => {
    const world = new World();
    const inner = {
      Parameters: { Word: { Type: 'String', NoEcho: true } },
      Resources: { A: thing({ Value: ref('Word') }) },
    };
    for (const word of ['first-word', 'second-word'])
      await world.deploy({ resources: { Child: child({ Word: await world.seal(word) }) }, nested: { Child: inner } });
    expect(problems(await world.export())).toEqual([]);
    expect(Object.values(world.cfn.stacks.get('App')!.parameters)).toEqual(['second-word']);

    // An earlier release kept only the first deploy's sealed values.
    const older = new World();
    for (const word of ['first-word', 'second-word'])
      await older.deploy({ resources: { Child: child({ Word: await older.seal(word) }) }, nested: { Child: inner } });
    older.editRecord((record) => delete record.cdkwave.versions);
    older.runs.objects.clear();
    expect(problems(await older.export())).toEqual([expect.stringMatching(/sealed value .* was not kept.*Deploy/)]);
  });

  test("are hidden where CloudFormation's reason quotes them", async () => {
    const world = await withSecrets();
    failingUpdate(world, 'Cannot use given-canary-value or stored-canary-value');
    expect(problems(await world.export())).toEqual([expect.stringContaining('Cannot use *** or ***')]);
    expect(written(world)).not.toMatch(CANARIES);
  });
});

describe('an export that CloudFormation rolls back', () => {
  async function halfExported() {
    const world = await deployed();
    failingUpdate(world);
    const ending = await world.export();
    world.cfn.failing = () => undefined;
    return { world, ending };
  }

  test('deletes nothing, sends no Delete to a handler, says why and what next, and finishes when it is run again', async () => {
    const { world, ending } = await halfExported();
    expect([problems(ending), ending.result.unchanged]).toEqual([
      [
        expect.stringMatching(
          /^MIGRATION_FAILED: .*UPDATE_ROLLBACK_COMPLETE \(Some: It broke\).*cdkwave export App.*cdkwave import App/,
        ),
      ],
      false,
    ]);
    expect([problems(await world.export()), world.cfn.held().sort(), recordsIn(world)]).toEqual([
      [],
      world.existing(),
      [],
    ]);
    expect(world.cfn.acts.filter((act) => act.startsWith('delete'))).toEqual([]);
  });

  test('keeps away every command that would change the stack, and warns one that looks', async () => {
    const { world } = await halfExported();
    const changes = [...world.cloud.changes];
    const changed = { ...app, resources: { Other: thing() } };
    for (const [command, options] of [
      ['deploy'],
      ['destroy'],
      ['rollback'],
      ['drift', { driftAction: 'revert' }],
      ['import'],
    ] as const)
      expect((await world.run(command, changed, options)).result.failures).toMatchObject([
        { code: 'EXPORT_UNFINISHED' },
      ]);
    expect((await world.run('diff', app)).result.changes?.warnings).toEqual([
      expect.stringContaining('has not finished'),
    ]);
    expect(world.cloud.changes).toEqual(changes);
  });

  test('is given up by an import, after which the stack is as it was', async () => {
    const { world } = await halfExported();
    const existing = world.existing();
    expect(problems(await world.run('import', app, MIGRATE))).toEqual([]);
    const { exitCode, result } = await world.deploy(app);
    expect([exitCode, result.counts, world.cfn.stacks.size, world.existing()]).toMatchObject([
      0,
      { created: 0, updated: 0 },
      0,
      existing,
    ]);
  });

  test('begins again if its very first import failed', async () => {
    const world = await deployed();
    world.cfn.failing = (step) => step === 'import' && 'It broke';
    expect(problems(await world.export())).toEqual([expect.stringContaining('ROLLBACK_COMPLETE (Some: It broke)')]);
    world.cfn.failing = () => undefined;
    expect([problems(await world.export()), world.cfn.held().sort()]).toEqual([[], world.existing()]);
  });

  test('does not go on over what someone else has deployed meanwhile', async () => {
    const { world } = await halfExported();
    world.cfn.stacks.get('App')!.StackStatus = 'UPDATE_COMPLETE';
    expect(problems(await world.export())).toEqual([
      expect.stringMatching(/something else has updated it.*state orphan App/),
    ]);
  });
});

test('an export whose calls keep getting no answer gives up, and has changed nothing', async () => {
  const world = await deployed();
  world.cloud.sdk.CreateChangeSetCommand = () => {
    throw Object.assign(new Error('Internal failure'), { $metadata: { httpStatusCode: 500 } });
  };
  const { result } = await world.export();
  expect([result.failures, result.unchanged]).toMatchObject([[{ code: 'EXPORT_REFUSED' }], true]);
  expect(result.durationMs).toBeLessThan(600_000);
});

test('a cancelled export stops if CloudFormation has nothing yet, and otherwise finishes', async () => {
  for (const [call, exitCode, stacks] of [
    ['aws CreateChangeSet', 1, 0],
    ['aws ExecuteChangeSet', 0, 1],
  ] as const) {
    const world = await deployed({ resources: { A: thing(), P: policy([ref('A')], 'x') } });
    world.faultAt = ({ name, runId }) => name === call && world.cancel(runId);
    const ending = await world.export();
    await world.pass(1000);
    expect([ending.exitCode, world.cfn.stacks.size, recordsIn(world).length]).toEqual([exitCode, stacks, 1 - stacks]);
  }
});
