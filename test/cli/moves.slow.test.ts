import { ControlPlane } from '../../cli/control-plane';
import { laterWords } from '../../lambdas/contract/vocabulary';
import { StateBucket } from '../../lambdas/store/state-bucket';
import { queue, stackOf } from '../support/apps';
import { Simulation } from '../support/simulation';
import { run as runLine } from './command-line';
import { folderWith } from './fixtures';

// Whole command lines over the simulated control plane.

let sim: Simulation;
const start = process.cwd();
beforeEach(async () => {
  process.env.CDKWAVE_HOME = folderWith();
  sim = new Simulation();
  jest.spyOn(ControlPlane, 'find').mockResolvedValue({
    aws: { region: 'us-east-1', configuration: {}, identity: async () => ({ arn: 'tester' }) },
    info: { ...sim.settings, understands: laterWords() },
    runs: sim.runs.over(),
    state: new StateBucket(sim.state.over(), 'cdkd'),
    start: (runId: string) => sim.clock.until(sim['runMachine'](runId)),
  } as any);
  await run('deploy', { Old: queue() });
});
afterEach(() => {
  process.chdir(start);
  jest.restoreAllMocks();
  delete process.env.CDKWAVE_HOME;
});

function run(command: string, resources: object, ...flags: string[]) {
  return runLine(command, '--app', stackOf('App', resources), ...flags);
}

test('cdk.json turns moves on, and --no-refactor off', async () => {
  process.chdir(folderWith({ 'cdk.json': { refactor: true } }));
  const on = await run('diff', { New: queue() }, '--fail-on', 'destructive');
  expect(on.stdout).toMatch(/\[>\] AWS::SQS::Queue Old Old -> New New\n.*0 to delete, 1 to move\./);
  const off = await run('diff', { New: queue() }, '--fail-on', 'destructive', '--no-refactor');
  expect(off.stdout).toMatch(/Warning: App.Old looks renamed to App.New\..*--refactor/);
  expect([on.code, off.code]).toEqual([0, 1]);
});

test('a flag that a refusal prints is taken as it stands', async () => {
  const [twins, { id }] = [{ One: queue(), Two: queue() }, sim.live('Old')!];
  const refused = await run('deploy', twins, '--refactor');
  const [, second] = `${refused.stdout}${refused.stderr}`.match(/--move \S+$/gm)!;
  const chosen = await run('deploy', twins, '--refactor', ...second!.split(' '));
  expect([refused.code, chosen.code, sim.live('Two')?.id]).toEqual([1, 0, id]);
});
