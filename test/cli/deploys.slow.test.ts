import * as actions from '../../cli/actions/deploy';
import { ControlPlane } from '../../cli/control-plane';
import { assembly, getAtt, nested, ref, stackOf } from '../support/apps';
import { Simulation, thing } from '../support/simulation';
import { run } from './command-line';
import { folderWith, testConfig, testHost } from './fixtures';
import { planeOver } from './simulated-plane';

// Whole command lines, from their flags to their exit code, over the simulated control plane.

let sim: Simulation;
beforeAll(() => void (process.env.CDKWAVE_HOME = folderWith()));
beforeEach(() => {
  sim = new Simulation();
  const plane = Object.assign(planeOver(sim), { info: sim.settings });
  jest.spyOn(ControlPlane, 'find').mockResolvedValue(plane);
});
afterAll(() => {
  jest.restoreAllMocks();
  delete process.env.CDKWAVE_HOME;
});

const deploy = (app: string, ...flags: string[]) => run('deploy', '--app', app, ...flags);
const ids = () => [...sim.cloud.things.keys()].sort();

describe('Choosing stacks', () => {
  const app = () =>
    assembly({
      Data: { template: { Resources: { A: thing({ Name: 'data' }) } } },
      Api: { template: { Resources: { A: thing({ Name: 'api' }) } }, dependencies: ['Data'] },
    });

  test.each([
    [[], ['api', 'data']],
    [['--exclusively'], ['api']],
  ])('deploy of a stack that has a dependency, with %j, makes %j', async (flags, made) => {
    expect([(await deploy(app(), 'Api', ...flags)).code, ids()]).toEqual([0, made]);
  });

  test.each([
    [[], []],
    [['--exclusively'], ['api']],
  ])('destroy of a stack that has a dependent, with %j, leaves %j', async (flags, left) => {
    await deploy(app(), '--all');
    expect([(await run('destroy', 'Data', '--yes', '--app', app(), ...flags)).code, ids()]).toEqual([0, left]);
  });
});

test('diff --json is the plan as one value, and --fail exits 0 when nothing would change', async () => {
  const app = stackOf('App', { A: thing() });
  const { code, stdout } = await run('diff', '--json', '--app', app);
  expect([code, JSON.parse(stdout).stacks]).toMatchObject([
    0,
    [{ stack: 'App', changes: { resources: [{ logicalId: 'A', action: 'create' }] } }],
  ]);
  await deploy(app);
  expect((await run('diff', '--fail', '--app', app)).code).toBe(0);
});

test('An action can be called again and again, and returns its result without printing it', async () => {
  const { host, written } = testHost();
  const deployed = (Resources: Record<string, object>) =>
    actions.deploy({ config: testConfig({ app: stackOf('App', Resources) }), host }, [], {});
  expect([await deployed({ Bad: thing({ Refuse: 'Make' }) }), await deployed({ A: thing() })]).toMatchObject([
    { kind: 'finished', result: { exitCode: 1 } },
    { kind: 'finished', result: { exitCode: 0, stacks: [{ counts: { created: 1 } }] } },
  ]);
  expect([written.stdout, host.exitCode]).toEqual(['', 0]);
});

test('A value from --parameters is kept by a deploy that does not give it', async () => {
  const app = (Extra: string) =>
    stackOf('App', { A: thing({ Value: ref('Size'), Extra }) }, { Parameters: { Size: { Type: 'String' } } });
  await deploy(app('one'), '--parameters', 'App:Size=large');
  await deploy(app('two'));
  expect(sim.live('A')?.properties).toMatchObject({ Value: 'large', Extra: 'two' });
});

test("The app's stack tags reach its resources, and its termination protection stops state destroy", async () => {
  const template = { Resources: { A: thing({ Name: 'a' }) } };
  await deploy(assembly({ App: { template, tags: { team: 'shop' }, terminationProtection: true } }));
  expect(sim.live('A')?.tags).toMatchObject({ team: 'shop' });
  const { code, stdout } = await run('state', 'destroy', 'App', '--yes');
  expect([code, stdout, ids()]).toEqual([1, expect.stringContaining('TERMINATION_PROTECTED'), ['a']]);
});

test('A cyclic nested tree in one stack stops the whole command before anything is uploaded', async () => {
  const loop = { Resources: { Again: nested('loop.json') } };
  const app = assembly(
    { Fine: { template: { Resources: { A: thing() } } }, Looped: { template: loop } },
    { 'loop.json': loop },
  );
  const { code, stderr } = await deploy(app, '--all');
  expect([code, stderr, sim.runs.written]).toEqual([1, expect.stringContaining('cycle'), []]);
});

test("A failed deploy's summary opens with the construct path and AWS's request id, not with what followed", async () => {
  const Metadata = { 'aws:cdk:path': 'App/Inbox/Resource' };
  sim.cloud.undeletable.add('a');
  const { code, stdout } = await deploy(
    stackOf('App', { A: thing({ Name: 'a' }), Bad: thing({ Refuse: 'Make' }, { DependsOn: 'A', Metadata }) }),
  );
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /^Error \[RESOURCE_FAILED\] App\/Inbox\/Resource .*\n.*request id request-1\n[^]*a is not empty/,
  );
});

test('--resource-timeout for a type wins over the general one', async () => {
  const app = stackOf('App', { A: thing({ ReadyAfterSeconds: 120 }) });
  expect((await deploy(app, '--resource-timeout', '1m')).stdout).toContain('RESOURCE_TIMEOUT');
  expect((await deploy(app, '--resource-timeout', '1m', '--resource-timeout', 'Test::Named::Thing=5m')).code).toBe(0);
});

test('A held lock is named in the progress, and waited for only as long as --lock-timeout says', async () => {
  const [timestamp, app] = [sim.clock.now(), stackOf('App', { A: thing() })];
  const lock = { owner: 'ci@runner:1', timestamp, expiresAt: timestamp + 600_000, operation: 'deploy' };
  sim.state.write('cdkd/App/us-east-1/lock.json', JSON.stringify(lock));
  expect(await deploy(app, '--lock-timeout', '30s')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('LOCK_TIMEOUT'),
    stderr: expect.stringContaining('locked by cdkd (ci@runner:1)'),
  });
  expect(sim.clock.now() - timestamp).toBeLessThan(35_000);
});

test('rollback wants --force without a terminal, and takes --orphan and --revert-failed', async () => {
  await deploy(stackOf('App', { A: thing({ Name: 'a', Value: 'one' }) }));
  const A = thing({ Name: 'a', Value: 'two', Refuse: 'Configure' }, { DependsOn: ['B', 'C'] });
  await deploy(stackOf('App', { A, B: thing({ Name: 'b' }), C: thing({ Name: 'c' }) }), '--no-rollback');
  expect([(await run('rollback')).stderr, ids()]).toEqual([
    expect.stringContaining('CONFIRMATION_REQUIRED'),
    ['a', 'b', 'c'],
  ]);
  const { code } = await run('rollback', '--force', '--orphan', 'B', '--revert-failed');
  expect([code, ids(), sim.live('A')?.properties.Value]).toEqual([0, ['a', 'b'], 'one']);
});

test('A guess is warned of and counted, and --strict-getatt turns it into exit 1', async () => {
  const app = stackOf('App', { A: thing(), B: thing({ Value: getAtt('A', 'Alias') }) });
  expect(await deploy(app, '--strict-getatt')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/ATTRIBUTE_UNRESOLVED.*Alias of A/),
  });
  expect(await deploy(app)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('App: 1 attribute resolution(s)'),
    stderr: expect.stringMatching(/Warning: .*Unknown attribute Alias/),
  });
});

test.each(['deploy', 'diff'])("%s reads CloudFormation's exports, but not with --no-cfn-fallback", async (command) => {
  sim.cloud.sdk.ListExportsCommand = () => ({ Exports: [{ Name: 'theirs', Value: 'x' }] });
  const app = stackOf('App', { A: thing({ Value: { 'Fn::ImportValue': 'theirs' } }) });
  expect(await run(command, '--app', app, '--no-cfn-fallback')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('export not found'),
  });
  expect((await run(command, '--app', app)).code).toBe(0);
});

describe('A removed resource whose record has no id', () => {
  const Kept = thing({ Name: 'kept' });
  const without = () => stackOf('App', { Kept });
  beforeEach(async () => {
    await deploy(stackOf('App', { Kept, Gone: thing({ Name: 'gone' }) }));
    sim.editRecord((record) => delete record.resources.Gone.physicalId);
  });

  test.each([
    [[], 2],
    [['--allow-unaddressed'], 0],
  ])('with %j exits %i, has its rows and its banner, and is FAILED in the events', async (flags, exitCode) => {
    const { code, stdout, stderr } = await deploy(without(), ...flags);
    expect([code, stdout.includes('PartialFailureError')]).toEqual([exitCode, exitCode === 2]);
    expect(stdout).toMatch(
      /Skipped \(not deleted\): 1\n.*Gone skipped \(state record has no physical id\)\n.*Warning: [^]*left unaddressed/,
    );
    const [, runId] = /Started run (\S+)/.exec(stderr)!;
    expect(JSON.parse((await run('events', 'App', '--run', runId!, '--json')).stdout)).toContainEqual(
      expect.objectContaining({
        eventType: 'RUN_FINISHED',
        result: 'FAILED',
        counts: expect.objectContaining({ skipped: 1 }),
      }),
    );
  });

  test('is given up by the command that its warning ends with, and the next deploy exits 0', async () => {
    const [, command] = /cdkwave (state orphan .*)$/m.exec((await deploy(without())).stdout)!;
    expect((await run(...command!.split(' '))).code).toBe(0);
    expect([(await deploy(without())).code, Object.keys(sim.record().resources)]).toEqual([0, ['Kept']]);
  });
});

test('state orphan --stack-region forgets the stack in that region alone', async () => {
  const stack = (region: string) => ({ region, resources: { A: thing() } });
  await sim.deploy([stack('us-east-1'), stack('eu-west-1')]);
  expect((await run('state', 'orphan', 'App', '--yes')).stderr).toContain('--stack-region');
  await run('state', 'orphan', 'App', '--yes', '--stack-region', 'eu-west-1');
  expect([sim.record()?.region, sim.record('App', 'eu-west-1'), ids().length]).toEqual(['us-east-1', undefined, 2]);
});

test('A dry run warns of an asset whose folder is missing', async () => {
  const asset = (path: string) => ({ source: { path, packaging: 'zip' }, destinations: {}, displayName: path });
  const stack = { type: 'aws:cloudformation:stack', environment: 'aws://unknown-account/unknown-region' };
  const app = folderWith({
    'manifest.json': {
      version: '48.0.0',
      artifacts: {
        Assets: { type: 'cdk:asset-manifest', properties: { file: 'assets.json' } },
        App: { ...stack, properties: { templateFile: 'app.json' }, dependencies: ['Assets'] },
      },
    },
    'assets.json': { version: '48.0.0', files: { a: asset('there'), b: asset('lost') } },
    'app.json': { Resources: { A: thing() } },
    'there/index.js': '',
  });
  const { stderr } = await deploy(app, '--dry-run');
  expect(stderr.match(/Warning: .*/g)).toEqual([expect.stringMatching(/fail, unless the asset lost is published/)]);
});
