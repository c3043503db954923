import { Progress } from '../../cli/render/progress';
import { Office } from '../approval/support';
import { plain } from '../cli/fixtures';
import { cli, OTHER } from '../cli/naming/support';
import { planeOver } from '../cli/simulated-plane';
import { type Ending, thing } from '../support/simulation';
import { deployWith } from './support';

let sim: Office;
beforeEach(() => void (sim = new Office()));
afterEach(() => jest.restoreAllMocks());

const COMMIT = '3f2a9c1'.padEnd(40, '0');
const at = (id: string, properties: object) =>
  thing(properties, { Metadata: { 'aws:cdk:path': `App/${id}/Resource` } });
const app = (Value: string, more: object = {}) => ({ resources: { A1: at('Queue', { Value }), ...more } });
const BAD = { Bad: thing({ Refuse: 'Make' }, { DependsOn: 'A1' }) };

/** The CLI, over a control plane that lists the simulation's runs as Step Functions would. */
function run(line: string) {
  const executions = async (limit: number) =>
    [...sim.runs.objects.keys()]
      .flatMap((key) => /^runs\/([^/]+)\/run\.json$/.exec(key)?.[1] ?? [])
      .map((name) => {
        const result = sim.runs.json(`runs/${name}/feed/result.json`);
        const status = !result ? 'RUNNING' : result.exitCode === 0 ? 'SUCCEEDED' : 'FAILED';
        return { name, status, machine: 'run', startDate: new Date(sim.runs.json(`runs/${name}/run.json`).startedAt) };
      })
      .reverse()
      .slice(0, limit);
  jest.spyOn(Date, 'now').mockReturnValue(sim.clock.now());
  return cli(Object.assign(planeOver(sim), { executions }), line);
}
const ids = async (line: string) => JSON.parse((await run(`${line} --json`)).stdout).map(({ runId }: any) => runId);

describe('events', () => {
  test('lists who changed what, from which commit, and a message stays text', async () => {
    const origin = { commit: COMMIT, branch: 'main', dirty: true, ciUrl: 'https://ci.example.com/7' };
    await deployWith(sim, app('one'), { origin }, { message: 'First\n::error::\u001b[31mred' });
    await sim.deploy(app('one'));
    await sim.deploy(app('two', BAD));
    const [, ...rows] = (await run('events App')).stdout.trimEnd().split('\n');
    expect(rows.map((row) => row.split(/ {2,}/).toSpliced(3, 2))).toEqual([
      ['run-3', 'deploy', 'FAILED (rolled back)', '1 rolled back, 1 failed', 'tester'],
      ['run-2', 'deploy', 'SUCCEEDED', 'none', 'tester'],
      ['run-1', 'deploy', 'SUCCEEDED', '1 created', 'tester', '3f2a9c1* main', 'First ::error::red'],
    ]);
    expect((await run('events App --run run-1')).stdout).toMatch(
      /RUN_FINISHED.*Commit: +3f2a9c1 on main, with uncommitted changes\n +CI job: +https:\/\/ci.example.com\/7\n.* created\n$/s,
    );
    const [entry] = JSON.parse((await run('events App --json')).stdout);
    expect([entry.result, entry.eventCount > 0, entry.changes]).toEqual(['FAILED', true, undefined]);
    expect([await ids('events App --changes --limit 2'), await ids('events App --limit 1')]).toEqual([
      ['run-3', 'run-1'],
      ['run-3'],
    ]);
  });

  test('--resource follows one resource by its id or its path, through a move and past its delete', async () => {
    await sim.deploy(app('one', { Other: thing() }));
    await sim.deploy(app('one', { Other: thing({ Value: 'x' }) }));
    await sim.pass(3 * 86_400_000);
    await sim.deploy(
      { resources: { B2: at('Jobs', { Value: 'two' }) } },
      { moves: [{ from: 'App.A1', to: 'App.B2' }] },
    );
    const { stdout } = await run('events App --resource Jobs');
    expect(stdout).toMatch(
      /run run-3\n +Requested by: tester.*moved from App\.A1\n.*Value: "one" -> "two"\n.*run run-1\n.*\(none\) -> "one"/s,
    );
    expect(stdout).not.toContain('Other');
    expect(await ids('events App --resource B2 --since 1d')).toEqual(['run-3']);
    await sim.run('destroy');
    for (const name of ['B2', 'Jobs', 'App/Jobs/Resource'])
      expect(await ids(`events App --resource ${name}`)).toEqual(['run-4', 'run-3', 'run-1']);
    expect(await ids('events App --resource Queue')).toEqual(['run-3', 'run-1']);
    expect(await run('events App --resource Nope')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has no resource "Nope"'),
    });
  });

  test("shows a run's changes when its events have gone", async () => {
    await sim.deploy(app('one'));
    sim.state.objects.delete('cdkd/App/us-east-1/deployments/run-1.jsonl');
    sim.runs.objects.clear();
    expect(await run('events App --run run-1')).toMatchObject({
      stdout: expect.stringContaining('A1 created'),
      stderr: expect.stringContaining('no longer kept'),
    });
  });

  test('of a stack in another account says so, also in what it suggests', async () => {
    sim.addAccount(OTHER);
    await sim.deploy(app('home'));
    await sim.deploy({ ...app('away'), account: OTHER });
    const { stdout, stderr } = await run(`events App --stack-account ${OTHER}`);
    expect(stdout).toMatch(new RegExp(`^Stack App \\(${OTHER}/us-east-1\\)\nRUN.*\nrun-2 .*\n$`));
    expect(stderr).toContain(`cdkwave events App --stack-account ${OTHER} --run RUN`);
    expect((await run('runs')).stdout).toMatch(new RegExp(`run-2 .* App \\(${OTHER}\\)\nrun-1 .* App\n`));
    expect(await ids(`runs --stack App --stack-account ${OTHER}`)).toEqual(['run-2']);
  });
});

describe('runs', () => {
  test('is filtered, and --limit counts the matches however far back they lie', async () => {
    await deployWith(sim, app('one'), { requester: 'arn:aws:iam::111111111111:user/On-Call' });
    await sim.deploy({ ...app('one', BAD), name: 'Web' });
    await sim.pass(2 * 86_400_000);
    await sim.run('diff', { ...app('one'), name: 'Never' });
    const diff = sim.runs.objects.get('runs/run-3/run.json')!.body;
    for (let copy = 0; copy < 150; copy++) sim.runs.write(`runs/copy-${copy}/run.json`, diff.replace('Never', 'Noise'));
    const cases = {
      '--command deploy --limit 1': ['run-2'],
      '--command deploy --command destroy': ['run-2', 'run-1'],
      '--stack App': ['run-1'],
      '--stack W* --stack Never': ['run-3', 'run-2'],
      '--status FAILED': ['run-2'],
      '--requester on-call': ['run-1'],
      '--since 1d --status succeeded': ['run-3'],
      '--stack App --status failed': [],
    };
    for (const [flags, expected] of Object.entries(cases))
      expect([flags, await ids(`runs ${flags}`)]).toEqual([flags, expected]);
    expect(await run('runs --status done')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('takes one of waiting'),
    });
  });

  test('tells waiting for approval from running, and its JSON keeps the status of the execution', async () => {
    sim.start('deploy', { name: 'Slow', resources: { A: thing({ ReadyAfterSeconds: 600 }) } });
    await sim.pass(1000);
    const { asked, ended } = await sim.asking(app('one'));
    expect((await run('runs')).stdout).toMatch(/run-2 +deploy +WAITING FOR APPROVAL .*\nrun-1 +deploy +RUNNING /);
    expect((await run('events App')).stdout).toContain('WAITING FOR APPROVAL');
    expect(JSON.parse((await run('runs --status waiting --json')).stdout)).toMatchObject([
      { runId: 'run-2', status: 'RUNNING', waitingForApproval: true },
    ]);
    expect(await ids('runs --status running')).toEqual(['run-1']);
    await sim.answer(asked, 'approve');
    await ended();
    expect(await ids('runs --status waiting')).toEqual([]);
  });
});

test('Progress says how each stack ended, and FAILED of none that was only cancelled or rejected', async () => {
  const endings = ({ events }: Pick<Ending, 'events'>) => {
    const progress = new Progress({ showStarts: true });
    const lines = plain(events.flatMap((event) => progress.take(event))).map((line) =>
      line.replace(/ (after|in) [\d.]+s/, ''),
    );
    return lines.filter((line) => /: (deploy|rollback) (?!started)|\[.*rolled back/.test(line));
  };
  await sim.deploy(app('one'));
  expect(endings(await sim.deploy([app('two', BAD), { ...app('one'), name: 'Web', dependencies: [0] }]))).toEqual([
    'App: rollback finished (SUCCEEDED)',
    'App: deploy failed, and was rolled back',
    'Web: deploy was cancelled',
  ]);
  expect(endings(await sim.attended(app('two'), { requireApproval: 'any-change' }, { reject: 'App' }))).toEqual([
    'App: deploy was rejected',
  ]);
  expect(endings(await sim.deploy(app('two'), { dryRun: true }))).toEqual([
    'App: deploy --dry-run started',
    'App: deploy --dry-run finished (SUCCEEDED)',
  ]);
  await sim.deploy(app('two', BAD), { rollback: false });
  expect(endings(await sim.run('rollback'))).toEqual([
    expect.stringContaining('App: [1/1] rolled back'),
    'App: rollback finished (SUCCEEDED)',
  ]);
});

test('A taken name comes with the import that adopts it', async () => {
  sim.cloud.addForeign('taken');
  const stack = { resources: { A: thing({ Name: 'taken' }) } };
  const { result } = await sim.deploy(stack);
  expect(result.failures[0]!.message).toContain('"cdkwave import App --resource A=taken"');
  expect((await sim.run('import', stack, { importIds: { A: 'taken' }, yes: true })).exitCode).toBe(0);
});

test('A question about state orphan is put, and answered, in words that say what it would do', async () => {
  await sim.deploy(app('one'));
  sim.settings.protect = [{ pattern: '*', level: 'any-change' }];
  const { runId } = await sim.asking({}, { approvalVia: 'console' }, 'orphan');
  expect(sim.notices[0]!.message).toContain('The request to forget the resources of App (us-east-1) is waiting');
  const plane = { execution: async () => undefined, decide: async () => ({ outcome: 'RECORDED' }) };
  jest.spyOn(Date, 'now').mockReturnValue(sim.clock.now());
  const { stdout } = await cli(Object.assign(planeOver(sim), plane), `reject ${runId}`);
  expect(stdout).toContain('0 to delete, 1 to leave in AWS.\nThe request to forget the resources of App is rejected');
});

test.each([
  'deploy',
  'destroy',
  'rollback',
  'revert',
  'drift',
  'import',
  'export',
  'state destroy',
  'state orphan',
  'state refresh-observed',
])('%s takes --message', async (command) => {
  expect((await run(`${command} --help`)).stdout).toContain('--message <text>');
});
