import { broken, FAULTS, notesOf, World } from './world';
import { ref, resource } from '../support/apps';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const GROUP = { ApplicationName: 'app', DeploymentGroupName: 'group' };
const shifting = (settings: object = {}) => ({ CodeDeployLambdaAliasUpdate: { ...GROUP, ...settings } });
const live = (FunctionVersion: string, UpdatePolicy: unknown = shifting(), more: object = {}) =>
  resource('AWS::Lambda::Alias')({ FunctionName: 'shop', Name: 'live', FunctionVersion, ...more }, { UpdatePolicy });
const app = (...given: Parameters<typeof live>) => ({ resources: { Live: live(...given) } });

let world: World;
let fake: World['codeDeploy'];
const started = () => fake.deployments.filter(({ creator }) => creator === 'user');
const recorded = () => world.record().resources.Live.properties.FunctionVersion;

beforeEach(async () => {
  world = new World();
  fake = world.codeDeploy;
  await world.deploy(app('1'));
});

test('a new version gets its traffic through CodeDeploy, between its hooks, and the events say how far it is', async () => {
  const hooks = { BeforeAllowTrafficHook: 'warm', AfterAllowTrafficHook: 'check' };
  const ending = await world.deploy(app('2', shifting(hooks)));
  expect([ending.exitCode, ending.result.warnings, fake.routes, recorded()]).toEqual([
    0,
    undefined,
    ['1', '1+2@0.1', '2'],
    '2',
  ]);
  expect(notesOf(ending)).toEqual(
    expect.arrayContaining([
      'Live: deployment d-1 is to shift traffic from version 1 to 2',
      'Live: waiting for the BeforeAllowTraffic hook warm',
      'Live: 10% of the traffic is on the new version',
      'Live: waiting for the AfterAllowTraffic hook check',
    ]),
  );
});

test('only a change of version is shifted, and the diff says which is', async () => {
  const notes = async (stack: object) => (await world.run('diff', stack)).result.changes!.resources[0]!.notes;
  const described = app('1', shifting(), { Description: 'new' });
  expect([await notes(app('2')), await notes(described)]).toEqual([[expect.stringContaining('CodeDeploy')], undefined]);
  expect([(await world.deploy(described)).exitCode, fake.deployments]).toEqual([0, []]);
});

test.each([
  ['yes', ['1', '1+2@0.1', '2']],
  ['no', ['1', '2']],
])('a policy may hold conditions, parameters and references to resources (%s)', async (Gradual, routes) => {
  const policy = shifting({ ApplicationName: ref('App'), DeploymentGroupName: { 'Fn::Sub': '${Group}' } });
  const App = resource('AWS::CodeDeploy::Application')({ ApplicationName: 'app' });
  const ending = await world.deploy({
    resources: { Live: live('2', { 'Fn::If': ['IsGradual', policy, ref('AWS::NoValue')] }), App },
    template: {
      Parameters: { Gradual: { Type: 'String' }, Group: { Type: 'String', Default: 'group' } },
      Conditions: { IsGradual: { 'Fn::Equals': [ref('Gradual'), 'yes'] } },
    },
    parameters: { Gradual },
  });
  expect([ending.exitCode, fake.routes]).toEqual([0, routes]);
});

test('a secret in a policy is used, and is not written down', async () => {
  const ending = await world.deploy({
    ...app('2', shifting({ BeforeAllowTrafficHook: ref('Hook') })),
    template: { Parameters: { Hook: { Type: 'String', NoEcho: true } } },
    parameters: { Hook: await world.seal('hush-hush-4711') },
  });
  expect([ending.exitCode, started()[0].hooks]).toEqual([0, { BeforeAllowTraffic: 'hush-hush-4711' }]);
  expect(JSON.stringify([ending, world.record()])).not.toContain('hush-hush-4711');
});

test.each([
  [{ CodeDeployLambdaAliasUpdate: { ApplicationName: 'app' } }, 'DeploymentGroupName'],
  ['canary', 'expected an object'],
  [shifting({ ApplicationName: ref('Nothing') }), 'Nothing'],
])('the policy %j is refused before anything changes', async (policy, text) => {
  const [failure] = (await world.deploy(app('2', policy))).result.failures;
  expect([failure!.code, failure!.problems![0]!.message, fake.routes]).toEqual([
    'TEMPLATE_INVALID',
    expect.stringContaining(text),
    ['1'],
  ]);
});

test.each([true, false])('an alarm is named, and the stack rolled back (CodeDeploy rolls back: %s)', async (on) => {
  Object.assign(fake, { alarming: true, autoRollback: on });
  const { result } = await world.deploy(app('2'));
  expect([result.failures[0]!.message, result.rollback]).toEqual([expect.stringContaining('<Errors>'), 'completed']);
  expect([fake.routes, recorded()]).toEqual([['1', '1+2@0.1', '1'], '1']);

  fake.alarming = false;
  expect([(await world.deploy(app('2'))).exitCode, fake.routes.at(-1)]).toEqual([0, '2']);
});

test.each([
  ['BeforeAllowTraffic', ['1']],
  ['AfterAllowTraffic', ['1', '1+2@0.1', '2', '1']],
])('a failed %s hook is named', async (event, routes) => {
  fake.failingHooks.add('check');
  const { result } = await world.deploy(app('2', shifting({ [`${event}Hook`]: 'check' })));
  expect(result.failures[0]!.message).toContain(`failed in the ${event} hook check`);
  expect([result.rollback, fake.routes]).toEqual(['completed', routes]);
});

test.each([true, false])('a rollback goes back at once (automatic: %s)', async (rollback) => {
  await world.deploy({ resources: { Live: live('2'), Broken: broken('Live') } }, { rollback });
  if (!rollback) await world.run('rollback');
  expect([fake.routes, fake.deployments.length, recorded()]).toEqual([['1', '1+2@0.1', '2', '1'], 1, '1']);
});

test.each([true, false])('cancel stops the shift, and the traffic goes back (rollback: %s)', async (rollback) => {
  fake.stepMs = 5 * HOUR;
  world.cancelWhen(() => fake.routes.length > 1);
  const since = world.clock.now();
  const { result } = await world.deploy(app('2'), { rollback });
  expect([result.failures[0]!.code, world.clock.now() - since < 5 * MINUTE]).toEqual(['RUN_CANCELLED', true]);
  await world.pass(10 * HOUR);
  expect([started()[0].status, fake.routes]).toEqual(['Stopped', ['1', '1+2@0.1', '1']]);
});

test('a shift may last hours, and tells each share once', async () => {
  Object.assign(fake, { steps: [0.25, 0.5, 0.75], stepMs: HOUR });
  const ending = await world.deploy(app('2'));
  expect([ending.exitCode, notesOf(ending).filter((note) => /: [257]\d%/.test(note!)).length]).toEqual([0, 3]);
  expect(ending.waits.length).toBeLessThan(300);
});

test('a shift that outlasts --resource-timeout is stopped by the rollback', async () => {
  const { result } = await world.deploy(app('2'), { resourceTimeoutsMs: { '*': MINUTE } });
  await world.pass(HOUR);
  expect([result.failures[0]!.code, result.rollback]).toEqual(['RESOURCE_TIMEOUT', 'completed']);
  expect(fake.routes).toEqual(['1', '1+2@0.1', '1']);
});

test('a shift that was left running does not outlive a deploy of the earlier version', async () => {
  await world.deploy(app('2'), { resourceTimeoutsMs: { '*': MINUTE }, rollback: false });
  expect((await world.deploy(app('1'))).exitCode).toBe(0);
  await world.pass(HOUR);
  expect(fake.routes).toEqual(['1', '1+2@0.1', '1']);
});

describe("somebody else's deployment", () => {
  beforeEach(() => {
    const Properties = { Alias: 'other', CurrentVersion: '7', TargetVersion: '8' };
    const revision = { appSpecContent: { content: JSON.stringify({ Resources: [{ shop: { Properties } }] }) } };
    fake.commands.CreateDeploymentCommand({ applicationName: 'app', deploymentGroupName: 'group', revision });
  });

  test('is waited for', async () => {
    const ending = await world.deploy(app('2'));
    expect(fake.deployments.map(({ status }) => status)).toEqual(['Succeeded', 'Succeeded']);
    expect(notesOf(ending)[0]).toContain('waiting for deployment d-1');
  });

  test('is stopped by neither a cancel nor its rollback', async () => {
    world.cancelWhen(() => world.calls.some(({ name }) => name === 'aws GetDeployment'));
    expect((await world.deploy(app('2'))).result.rollback).toBe('completed');
    await world.pass(HOUR);
    expect([fake.deployments.map(({ status }) => status), fake.aliases.get('live')!.version]).toEqual([
      ['Succeeded'],
      '1',
    ]);
  });
});

describe.each(FAULTS)('with the fault %j', (fault) => {
  test.each(['CreateDeployment', 'GetDeployment', 'UpdateAlias'])('at %s, one deployment is made', async (call) => {
    fake.listingLagMs = 40_000;
    fake.stepMs = MINUTE;
    world.failOnce(call, fault);
    const { exitCode } = await world.deploy(app('2'));
    expect([exitCode, fake.deployments.length, fake.routes]).toEqual([0, 1, ['1', '1+2@0.1', '2']]);
  });

  test('a deployment that failed unseen is not made again', async () => {
    fake.alarming = true;
    world.failOnce('CreateDeployment', fault);
    const { result } = await world.deploy(app('2'));
    expect([result.rollback, started().length, fake.routes.at(-1)]).toEqual(['completed', 1, '1']);
  });
});

test('the shift of a run that was stopped is taken up by "rollback", and undone', async () => {
  world.failOnce('CreateDeployment', { die: 'after', abort: true });
  expect((await world.deploy(app('2'))).aborted).toBe(true);
  expect([(await world.run('rollback')).exitCode, started().length, fake.routes.at(-1)]).toEqual([0, 1, '1']);
});
