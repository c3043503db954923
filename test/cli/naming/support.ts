import { ControlPlane } from '../../../cli/control-plane';
import { statePrefixOf } from '../../../lambdas/contract/accounts';
import type { Simulation } from '../../support/simulation';
import { run } from '../command-line';
import { folderWith } from '../fixtures';
import { planeOver } from '../simulated-plane';

export const HOME = '111111111111';
export const OTHER = '222222222222';

export interface Seed {
  name: string;
  region?: string;
  account?: string;
  /** The path that its history records. */
  path?: string;
  /** Added to its record. With null it has none, as after a destroy. */
  record?: object | null;
  /** More files in its folder. Anything but a string is written as JSON. */
  files?: Record<string, unknown>;
}

/** The repository's own cdk.json names an app, so the tests run in an empty folder. */
export function useNoApp() {
  const start = process.cwd();
  beforeAll(() => process.chdir(folderWith()));
  afterEach(() => void jest.restoreAllMocks());
  afterAll(() => process.chdir(start));
}

/** Writes stacks straight into the state bucket. */
export function seed(sim: Simulation, ...stacks: Seed[]) {
  for (const { name, region = 'us-east-1', account, path, record = {}, files } of stacks) {
    const all = {
      ...(record && { 'state.json': { version: 9, stackName: name, region, resources: {}, ...record } }),
      'deployments/index.json': { runs: [], cdkwave: { format: 1, inApp: path && { path } } },
      ...files,
    };
    for (const [file, content] of Object.entries(all)) {
      const key = `${statePrefixOf('cdkd', account)}/${name}/${region}/${file}`;
      sim.state.write(key, typeof content === 'string' ? content : JSON.stringify(content));
    }
  }
}

/** Runs one command line. Its words are split at spaces, and `more` are added as they are. */
export function cli(plane: ControlPlane, line: string, ...more: string[]) {
  jest.spyOn(ControlPlane, 'find').mockResolvedValue(plane);
  return run(...line.split(' '), ...more);
}

/** A control plane that starts no run. `requested` gives the stacks of the last request, such as `Api 222222222222`. */
export function idlePlane(sim: Simulation) {
  const plane = Object.assign(planeOver(sim), { start: async () => undefined });
  const before = sim.runs.written.length;
  const requested = () => {
    const last = sim.runs.written.slice(before).findLast(({ key }) => key.endsWith('/request.json'));
    const stacks: { name: string; account?: string; selected?: boolean }[] = last ? JSON.parse(last.body).stacks : [];
    return stacks
      .filter(({ selected }) => selected !== false)
      .map(({ name, account }) => (account && account !== HOME ? `${name} ${account}` : name));
  };
  return { plane, requested };
}
