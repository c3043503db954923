import { runKeys } from '../../lambdas/contract/keys';
import type { RunOptions } from '../../lambdas/contract/request';
import { PASSWORD, producer } from '../compatibility/apps';
import { load } from '../compatibility/fixture';
import { ref, resource } from '../support/apps';
import { child, type SimulatedStack, Simulation, thing } from '../support/simulation';
import { alarm, Alarms } from '../support/simulation/alarms';
import { refusal } from '../support/simulation/cloud';
import { takingTurns } from '../support/simulation/crash-points';
import { expectNothingLost } from '../support/simulation/promises';
import { runScrub } from '../support/simulation/scrub';
import { Account } from '../turn/support';

let sim: Simulation;
beforeEach(() => void (sim = new Simulation()));

const app = (Value: unknown, more: object = {}) => ({ resources: { Api: thing({ Value }), ...more } });
const broken = (Value: string) => app(Value, { Bad: thing({ Refuse: 'Make' }, { DependsOn: 'Api' }) });
const value = (name?: string) => sim.live('Api', name)?.properties.Value;
const revert = (options: Partial<RunOptions> = {}) => sim.run('revert', {}, { yes: true, ...options });
const refusalOf = async (options?: Partial<RunOptions>) => {
  const { result } = await revert(options);
  expect([result.status, result.unchanged]).toEqual(['failed', true]);
  return JSON.stringify(result.failures);
};

/** Deploys each in turn, and gives the runs' ids. */
async function deploy(...stacks: SimulatedStack[]) {
  const runs = [];
  for (const stack of stacks) {
    const { runId, result } = await sim.deploy(stack);
    expect(result.failures).toEqual([]);
    runs.push(runId);
  }
  return runs;
}

const noEcho = (Default?: string) => ({ Type: 'String', NoEcho: true, Default });

/** A secret that is given, one that is a default, and one that a parent passes to a nested stack. All look alike. */
async function secretive(suffix: string): Promise<SimulatedStack> {
  const [given, byDefault, passed] = await Promise.all(
    ['given', 'default', 'passed'].map((each) => sim.seal(`${each}-${suffix}`)),
  );
  return {
    resources: { Api: thing({ Value: ref('Given'), Extra: ref('ByDefault') }), Child: child({ Passed: passed }) },
    template: { Parameters: { Given: noEcho(), ByDefault: noEcho(byDefault) } },
    nested: { Child: { Parameters: { Passed: noEcho() }, Resources: { Api: thing({ Value: ref('Passed') }) } } },
    parameters: { Given: given! },
    tags: { Release: suffix },
  };
}
const secrets = () => [value(), sim.live('Api')?.properties.Extra, value('App~Child'), sim.live('Api')?.tags.Release];

test('A revert deploys the version before the last change, and a second one undoes the first', async () => {
  await deploy(app('1', { Old: thing() }), app('2', { New: thing({ Value: 'new' }) }));
  const { result, events } = await revert();
  expect([value(), Object.keys(sim.record().resources).sort()]).toEqual(['1', ['Api', 'Old']]);
  expect(result).toMatchObject({
    counts: { created: 1, updated: 1, deleted: 1 },
    warnings: [expect.stringContaining('does not come back')],
  });
  expect(events[0]).toMatchObject({ eventType: 'RUN_STARTED', command: 'revert' });
  expect((await sim.run('diff', app('1', { Old: thing() }))).result.changes?.resources).toEqual([]);
  await revert();
  expect(value()).toBe('2');
});

test('Runs that change nothing, or fail and are rolled back, neither count nor push a version out', async () => {
  const [first] = await deploy(app('1'), app('2'));
  await sim.deploy(broken('3'));
  await deploy(...Array.from({ length: 21 }, (_, n) => ({ ...app('2'), template: { Description: `${n}` } })));
  await revert();
  expect(value()).toBe('1');
  await revert();
  await revert({ revertTo: first });
  expect(value()).toBe('1');
});

test('An unchanged deploy still writes no record', async () => {
  await deploy(app('1'), app('2'));
  const before = sim.record();
  await deploy(app('2'));
  expect(sim.record()).toEqual(before);
});

test('A change of outputs alone is a version', async () => {
  const withOutput = (Value: string) => ({ ...app('1'), template: { Outputs: { Url: { Value } } } });
  await deploy(app('0'), withOutput('a'), withOutput('b'));
  expect([(await revert()).result.outputs, value()]).toEqual([{ Url: 'a' }, '1']);
});

test('What a failed run kept is the last change, and taking it back makes no new version', async () => {
  await deploy(await secretive('one'), await secretive('two'));
  const third = await secretive('three');
  await sim.deploy(
    { ...third, resources: { ...third.resources, Bad: broken('').resources['Bad' as 'Api'] } },
    { rollback: false },
  );
  expect(value()).toBe('given-three');
  await revert();
  expect([value(), sim.journal()]).toEqual(['given-two', undefined]);
  await revert();
  expect(value()).toBe('given-one');
});

test('--to takes a run that made a version or found it unchanged, and says what is wrong with any other', async () => {
  const [, second, idle] = await deploy(app('1'), app('2'), app('2'), app('3'));
  const failed = await sim.deploy(broken('4'));
  const other = await sim.deploy({ name: 'Other', ...app('1') });
  const drift = await sim.run('drift', {}, { driftAction: 'refresh' });
  expect(await refusalOf({ revertTo: failed.runId })).toContain(`Run ${failed.runId} failed`);
  expect(await refusalOf({ revertTo: drift.runId })).toContain('was a drift');
  for (const revertTo of [other.runId, 'nonsense'])
    expect(await refusalOf({ revertTo })).toMatch(new RegExp(`not among those that deployed App.*${second}`));
  await revert({ revertTo: idle });
  expect(value()).toBe('2');
  expect((await revert({ revertTo: second })).result.warnings).toEqual([expect.stringContaining('is already as')]);
});

test('With no earlier version there is nothing to revert to, and a destroy ends them all', async () => {
  const [first] = await deploy(app('1'));
  expect(await refusalOf()).toContain('No earlier version');
  await sim.run('destroy');
  expect(await refusalOf()).toContain('has no state');
  await deploy(app('2'));
  expect(await refusalOf({ revertTo: first })).toContain('is not kept');
});

test('Each sealed value and the tags come back, though all versions share one kept template', async () => {
  await deploy(await secretive('one'), await secretive('two'), await secretive('three'));
  sim.runs.objects.clear();
  await revert();
  expect(secrets()).toEqual(['given-two', 'default-two', 'passed-two', 'two']);
  const stored = [...sim.state.objects.values(), ...sim.runs.objects.values()].map(({ body }) => body).join();
  expect(stored).not.toMatch(/(given|default|passed)-(one|two|three)/);
});

test('Earlier versions cost a deploy no call for their keys', async () => {
  await deploy(await secretive('one'), app('plain'));
  sim.calls.length = 0;
  await deploy(app('plainer'));
  expect(sim.calls.filter(({ name }) => name.startsWith('kms'))).toEqual([]);
});

test('A parameter that was given only later goes back to its default, and protection stays on', async () => {
  const stack = { ...app(ref('Size')), template: { Parameters: { Size: { Type: 'String', Default: 'small' } } } };
  await deploy(stack, { ...stack, parameters: { Size: 'large' }, terminationProtection: true });
  await revert();
  expect([value(), sim.record().cdkwave.terminationProtection]).toEqual(['small', true]);
});

describe('A value that was given in the clear', () => {
  const stack = (declared: object, Key: string) => ({
    ...app(ref('Key')),
    template: { Parameters: { Key: declared } },
    parameters: { Key },
  });

  test('is sealed in the earlier versions once its parameter is NoEcho', async () => {
    await deploy(stack({ Type: 'String' }, 'pin1'), stack(noEcho(), await sim.seal('pin2')));
    expect(JSON.stringify(sim.record())).not.toContain('pin1');
    await revert();
    expect(value()).toBe('pin1');
  });

  test('is sealed there by scrub once the app has made its parameter NoEcho', async () => {
    await deploy(stack({ Type: 'String' }, 'pin1'), stack({ Type: 'String' }, 'pin2'));
    await runScrub(sim, [{ ...stack(noEcho(), ''), parameters: {} }]);
    expect(JSON.stringify(sim.record())).not.toMatch(/pin[12]/);
    await revert();
    expect(value()).toBe('pin1');
  });

  test("is sealed there by scrub once it is a secret's value", async () => {
    await deploy(stack({ Type: 'String' }, 'hunter2-Passw0rd'));
    sim.cloud.secrets.set('db', 'hunter2-Passw0rd');
    await deploy(app('{{resolve:secretsmanager:db}}'));
    sim.editRecord(({ cdkwave }) => {
      cdkwave.versions[1].parameters.Key = 'hunter2-Passw0rd';
      delete cdkwave.sealed;
    });
    await runScrub(sim);
    expect(JSON.stringify(sim.record())).not.toContain('hunter2');
    await deploy(app('other'));
    await revert({ revertTo: 'run-1' });
    expect(value()).toBe('hunter2-Passw0rd');
  });
});

test('A nested template that is gone is named, and nothing changes', async () => {
  await deploy(await secretive('one'));
  const key = `cdkd/App/us-east-1/templates/${sim.record('App~Child').cdkwave.templateHash}.json`;
  await deploy(app('2'));
  sim.state.objects.delete(key);
  expect(await refusalOf()).toMatch(new RegExp(`REVERT_REFUSED.*App~Child.*${key}, is gone`));
});

describe('Assets', () => {
  const REPOSITORY = '111111111111.dkr.ecr.us-east-1.amazonaws.com/cdk-images';
  const code = (Code: object, Value = '') => ({
    resources: { Api: resource('AWS::Lambda::Function')({ Code, Value }) },
  });
  const zip = (S3Key: string, Value?: string) => code({ S3Bucket: 'assets', S3Key }, Value);
  const status = (httpStatusCode: number) => () => {
    throw Object.assign(new Error('UnknownError'), { $metadata: { httpStatusCode } });
  };

  test('that are gone are named', async () => {
    const [object, image] = await deploy(zip('a.zip'), code({ ImageUri: `${REPOSITORY}:abc` }), zip('b.zip'));
    sim.cloud.sdk.HeadObjectCommand = status(404);
    sim.cloud.sdk.DescribeImagesCommand = ({ repositoryName, imageIds }) => {
      if (repositoryName === 'cdk-images' && imageIds[0].imageTag === 'abc')
        throw refusal('ImageNotFoundException', '');
      return {};
    };
    expect(await refusalOf({ revertTo: object })).toContain('s3://assets/a.zip is gone');
    expect(await refusalOf({ revertTo: image })).toContain(`${REPOSITORY}:abc is gone`);
  });

  test('are not needed where they stay in use, and one that cannot be checked is reported', async () => {
    await deploy(zip('a.zip'), zip('b.zip', '1'), zip('b.zip', '2'));
    sim.cloud.sdk.HeadObjectCommand = status(404);
    expect((await revert()).exitCode).toBe(0);
    sim.cloud.sdk.HeadObjectCommand = status(403);
    expect((await revert({ revertTo: 'run-1' })).result.warnings).toContainEqual(
      expect.stringContaining('could not be checked'),
    );
  });
});

test("A protected stack's revert needs an approver where its deploy would", async () => {
  await deploy(app('1'), app('2'), app('2', { Table: thing() }));
  sim.settings.protect = [{ pattern: 'App', level: 'destructive' }];
  expect(await refusalOf()).toContain('APPROVAL_REQUIRED');
  delete sim.settings.protect;
  await revert();
  sim.settings.protect = [{ pattern: 'App', level: 'destructive' }];
  expect([(await revert({ revertTo: 'run-1' })).exitCode, value()]).toEqual([0, '1']);
});

test('Without --yes the requester is shown the diff and the warning, and nothing changes unanswered', async () => {
  await deploy(app('1'), app('2'));
  const { runId, ending } = sim.start('revert', {}, { confirm: true, approvalVia: 'terminal' });
  await sim.clock.until(sim.clock.sleep(10_000));
  const [question] = [...sim.runs.objects.keys()].filter((key) => key.startsWith('questions/'));
  expect(sim.runs.json(question!)).toMatchObject({
    confirmation: true,
    changes: {
      resources: [{ properties: [{ before: '2', after: '1' }] }],
      warnings: [expect.stringContaining('does not come back')],
    },
  });
  sim.cancel(runId);
  expect([(await sim.clock.until(ending)).exitCode, value()]).toEqual([1, '2']);
});

test('A revert bakes, and one that is rolled back can be tried again', async () => {
  const alarms = new Alarms(sim);
  const Errors = alarm({ AlarmName: 'errors' });
  await deploy(app('1', { Errors }), app('2', { Errors }));
  void sim.clock.sleep(8000).then(() => alarms.set('errors', 'ALARM'));
  expect([(await revert({ bakeMs: 20_000 })).result.failures, value()]).toMatchObject([[{ code: 'ALARM_FIRED' }], '2']);
  await revert();
  expect(value()).toBe('1');
});

describe('Across a move', () => {
  const table = thing({ Value: 'items', Shape: 'table' });
  const at = (logicalId: string, Value = '1') => app(Value, { [logicalId]: table });
  const idOf = (logicalId: string, name?: string) => sim.live(logicalId, name)?.id;
  const refactored = (stacks: SimulatedStack | SimulatedStack[], options = {}) =>
    sim.deploy(stacks, { refactor: true, ...options });

  test('a resource is moved back through each of its names, and forward again', async () => {
    const [first] = await deploy(at('Table'));
    const id = idOf('Table');
    await refactored(at('Orders', '2'));
    await refactored({ ...app('3', { Child: child() }), nested: { Child: { Resources: { Orders: table } } } });
    expect([(await revert({ revertTo: first })).exitCode, idOf('Table'), value()]).toEqual([0, id, '1']);
    expect([(await revert()).exitCode, idOf('Orders', 'App~Child')]).toEqual([0, id]);
  });

  test.each([false, true])('a move that a failed run kept is undone too (committed later: %s)', async (isCommitted) => {
    await deploy(at('Table'));
    const id = idOf('Table');
    await refactored({ resources: { ...broken('2').resources, Orders: table } }, { rollback: false });
    expect(idOf('Orders')).toBe(id);
    if (isCommitted) await deploy(at('Orders', '2'));
    expect([(await revert()).exitCode, idOf('Table'), value()]).toEqual([0, id, '1']);
  });

  test.each([
    [[0], []],
    [[], [1]],
  ])('neither of two stacks is reverted alone (%j, %j)', async (ofData, ofApp) => {
    await sim.deploy([at('Table'), { name: 'Data', ...app('1') }]);
    const moved = await refactored([
      { ...app('1'), dependencies: ofApp },
      { name: 'Data', ...at('Table'), dependencies: ofData },
    ]);
    expect(moved.exitCode).toBe(0);
    expect(await refusalOf()).toContain('moved to Data');
    const { result } = await sim.run('revert', { name: 'Data' }, { yes: true });
    expect(result.failures).toMatchObject([
      { problems: [{ message: expect.stringContaining('moved here from App') }] },
    ]);
  });

  test('a rename that was not a move can be reverted as one', async () => {
    await deploy(at('Table'), at('Orders'));
    const id = idOf('Orders');
    expect(JSON.stringify((await revert({ dryRun: true })).result.changes)).toContain('--refactor');
    expect([(await revert({ refactor: true })).exitCode, idOf('Table')]).toEqual([0, id]);
  });
});

test('A nested stack that is planned at its turn gets its own sealed values back', async () => {
  const stack = async (suffix: string) => {
    const Parameters = { Id: { Type: 'String' }, Key: noEcho(await sim.seal(`key-${suffix}`)) };
    const Conditions = { Has: { 'Fn::Equals': [ref('Id'), ''] } };
    const Resources = { Api: thing({ Value: ref('Key') }), Never: thing({}, { Condition: 'Has' }) };
    const resources = { Source: thing({ Shape: suffix }), Child: child({ Id: ref('Source') }) };
    return { resources, nested: { Child: { Parameters, Conditions, Resources } } };
  };
  await deploy(await stack('one'), await stack('two'), await stack('three'));
  const { events } = await revert();
  expect(events.map(({ message }) => message)).toContainEqual(expect.stringContaining('Planned at its turn'));
  expect(value('App~Child')).toBe('key-two');
});

test('A template from S3 and the work of a macro come back as they were, and a value in SSM as it is', async () => {
  const world = (sim = new Account());
  const expanded = (Value: string) => ({
    Parameters: { Image: { Type: 'AWS::SSM::Parameter::Value<String>', Default: '/image' } },
    Resources: {
      Api: thing({ Value, Extra: ref('Image') }),
      Child: child(undefined, { Properties: { TemplateURL: 'https://templates.s3.amazonaws.com/child' } }),
    },
  });
  for (const release of ['1', '2']) {
    world.parameters.set('/image', `image-${release}`);
    world.objects.set('templates/child', JSON.stringify({ Resources: app(release).resources }));
    Object.assign(sim.cloud.sdk, {
      CreateChangeSetCommand: () => ({}),
      DescribeChangeSetCommand: () => ({ Status: 'CREATE_COMPLETE' }),
      GetTemplateCommand: () => ({ TemplateBody: JSON.stringify(expanded(release)) }),
      DeleteStackCommand: () => ({}),
    });
    await deploy({ ...app('unexpanded'), template: { Transform: 'Macro' } });
  }
  await revert();
  expect([value(), value('App~Child'), sim.live('Api')?.properties.Extra]).toEqual(['1', '1', 'image-2']);
});

test('A stack that the first release deployed gets that version back, with the value that it sealed', async () => {
  await load(sim, 'deployed');
  await deploy({ ...producer('two'), parameters: { Password: await sim.seal('another-password') }, tags: {} });
  expect((await sim.run('revert', { name: 'Producer' }, { yes: true })).exitCode).toBe(0);
  expect(sim.live('Generated', 'Producer')).toMatchObject({
    properties: { Value: 'one', Extra: PASSWORD },
    tags: { team: 'shop' },
  });
});

test('rollback points to revert when it has nothing to undo', async () => {
  await deploy(app('1'));
  expect((await sim.run('rollback')).result.failures[0]?.message).toContain('"cdkwave revert App');
});

describe('A stack whose record lists no versions, as an earlier release left it', () => {
  const forget = () => sim.editRecord(({ cdkwave }) => delete cdkwave.versions);

  test('is reverted from the files of its runs', async () => {
    const [first] = await deploy(
      await secretive('one'),
      await secretive('two'),
      await secretive('three'),
      await secretive('three'),
    );
    forget();
    await revert();
    expect(secrets()).toEqual(['given-two', 'default-two', 'passed-two', 'two']);
    await revert({ revertTo: first });
    expect(secrets()).toEqual(['given-one', 'default-one', 'passed-one', 'one']);
  });

  test('is refused once those have expired, but its next deploy can be reverted', async () => {
    const runs = await deploy(app('1'), { ...app('2'), tags: { Team: 'a' } });
    forget();
    for (const runId of runs) sim.runs.objects.delete(runKeys.run(runId));
    expect(await refusalOf()).toContain('No earlier version');
    await deploy(app('3'));
    await revert();
    expect([value(), sim.live('Api')?.tags.Team]).toEqual(['2', 'a']);
  });

  test("is never given another deploy's sealed value", async () => {
    await deploy(await secretive('one'), await secretive('two'));
    forget();
    sim.runs.objects.clear();
    await deploy(await secretive('three'));
    expect(await refusalOf()).toContain('Resources.Child.Properties.Parameters.Passed was not kept');
  });
});

test.each([{ die: 'before' }, { die: 'after' }, { duplicate: true }] as const)(
  'With the fault %j at any call, a revert goes back by exactly one version',
  async (fault) => {
    const attempt = async (at: number) => {
      sim = new Simulation();
      await deploy(app('1'), app('2'));
      const first = sim.calls.length;
      sim.faultAt = () => sim.calls.length - first - 1 === at && fault;
      const ending = await revert();
      await sim.quiesce();
      const seen = { at, exitCode: ending.exitCode, value: value(), versions: sim.record().cdkwave.versions.length };
      expect(seen).toEqual({ at, exitCode: 0, value: '1', versions: 3 });
      expectNothingLost(sim, [ending]);
      return sim.calls.length - first;
    };
    for (const at of takingTurns([...Array(await attempt(-1)).keys()], 3)) await attempt(at);
  },
);
