import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { stopEmulator } from '../../cli/local/emulator';
import { environmentFor } from '../../cli/local/environment';
import { InstanceFiles } from '../../cli/local/instance';
import { commandLineOf } from '../../cli/local/processes';
import { CONTROL_PLANE_PARAMETER, controlPlane, type ControlPlaneInfo } from '../../lambdas/contract/control-plane';
import type { FunctionName } from '../../lambdas/contract/tasks';
import { emptyEmulator, freePort, newHome, START_TIMEOUT_MS } from './emulator';
import { AwsProxy } from './proxy';
import { type Caller, makeUsers, variablesOf } from './users';

export const ROOT = join(__dirname, '..', '..');
export const BIN = join(ROOT, 'bin', 'cdkwave.js');

export interface CliOptions {
  /** Added to this process's variables. Undefined removes one. */
  env?: Record<string, string | undefined>;
  /** The system's temporary folder by default, so that the checkout's own cdk.json is not found. */
  cwd?: string;
  /** Where IAM is enforced: who runs the command. The deployer does by default. */
  as?: Caller;
  /** All of stdin. */
  input?: string;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export type CliProcess = ChildProcessWithoutNullStreams & {
  finished: Promise<CliResult>;
  /** Resolves once stdout or stderr has shown this, and rejects if the command ends first. */
  printed(text: string | RegExp): Promise<void>;
};

/** Set by `npm run test:aws`. The usual set-up file removes it, along with any real credentials. */
const onAccount = () => process.env.CDKWAVE_TEST_ACCOUNT !== undefined;

const children = new Set<CliProcess>();

/** Starts the built CLI. Its stdin stays open unless `input` is given. */
export function spawnCli(args: string[], { env, as, cwd = tmpdir(), input }: CliOptions = {}): CliProcess {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...process.env, ...variablesOf(as), ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.on('error', () => undefined);
  if (input !== undefined) child.stdin.end(input);

  const finished = once(child, 'close').then(([code]) => (children.delete(started), { code, ...output }));
  const printed = (text: string | RegExp) =>
    new Promise<void>((resolve, reject) => {
      const check = () => {
        const all = output.stdout + output.stderr;
        if (typeof text === 'string' ? all.includes(text) : text.test(all)) resolve();
      };
      for (const stream of [child.stdout, child.stderr]) stream.on('data', check);
      check();
      void finished.then(() =>
        reject(new Error(`It ended without printing ${text}:\n${output.stdout}${output.stderr}`)),
      );
    });
  const started: CliProcess = Object.assign(child, { finished, printed });
  children.add(started);
  return started;
}

export function cli(args: string[], options: CliOptions = {}): Promise<CliResult> {
  return spawnCli(args, { input: '', ...options }).finished;
}

/** Its fields are set once it has started. */
export class LocalControlPlane {
  readonly cli = cli;
  readonly spawnCli = spawnCli;
  /** This file's `CDKWAVE_HOME`. It is removed afterwards, so tests may keep their own files in it. */
  home!: string;
  /** The emulator's own address, which is never the proxy's. */
  url!: string;
  logPath!: string;
  info!: ControlPlaneInfo;
  /** Only with `{proxy: true}`. Its rules and calls are reset after each test. */
  proxy!: AwsProxy;

  /** Where the emulator keeps its files. */
  private files!: InstanceFiles;
  private shared = false;

  constructor(private readonly makeHome = () => mkdtempSync(join(tmpdir(), 'cdkwave-test-'))) {}

  /** With `shared`, it is installed on the jest worker's emulator. Otherwise it starts an emulator of its own. */
  async start({ proxy = false, flags = [] as string[], shared = false, enforceIam = false } = {}) {
    this.shared = shared;
    this.home = this.makeHome();
    this.files = new InstanceFiles(this.home);
    Object.assign(process.env, { CDKWAVE_HOME: this.home, CDK_HOME: join(this.home, 'cdk') });
    if (!onAccount()) {
      const port = shared ? await this.borrowEmulator(enforceIam) : await freePort();
      await this.install(port, proxy, enforceIam ? ['--enforce-iam', ...flags] : flags);
      if (enforceIam) await makeUsers();
    }
    const { Parameter } = await new SSMClient().send(new GetParameterCommand({ Name: CONTROL_PLANE_PARAMETER }));
    this.info = controlPlane.parse(JSON.parse(Parameter!.Value!));
  }

  /** Gives its port. Through the link, `cdkwave local start` and `--local` find it from this file's home. */
  private async borrowEmulator(enforceIam: boolean) {
    const { files, port } = await emptyEmulator({ enforceIam });
    symlinkSync(files.folder, this.files.folder);
    this.files = files;
    return port;
  }

  private async install(port: number, proxy: boolean, flags: string[]) {
    if (proxy) this.proxy = await AwsProxy.start(port);
    const via = proxy ? ['--via', this.proxy.url] : [];
    const started = await cli(['local', 'start', '--port', `${port}`, ...via, ...flags]);
    if (started.code !== 0) throw new Error(`"cdkwave local start" failed:\n${started.stderr}`);

    Object.assign(process.env, environmentFor(this.files, port));
    this.url = process.env.AWS_ENDPOINT_URL!;
    this.logPath = this.files.log;
  }

  async stop() {
    for (const child of children) child.kill('SIGKILL');
    if (onAccount()) await cli(['state', 'destroy', '--all', '--yes']);
    else if (!this.shared) await stopEmulator(this.files);
    await this.proxy?.close();
    rmSync(this.home, { recursive: true, force: true });
  }

  /** The process ids of a function's Lambda workers, busy or idle. */
  workers(name: FunctionName): number[] {
    const prefix = join(this.files.scratch, `ministack-lambda-cdkwave-${name}-`);
    return processIds().filter((pid) => commandLineOf(pid)?.includes(prefix));
  }
}

function processIds(): number[] {
  const listed =
    process.platform === 'linux' ? readdirSync('/proc') : execFileSync('ps', ['-xo', 'pid=']).toString().split('\n');
  return listed.map(Number).filter((pid) => pid > 0);
}

/**
 * Gives this test file a newly installed control plane in an otherwise empty account, and points the CLI and every SDK
 * client made in a test at it. `ownEmulator` is for a file that tests how the emulator itself starts and stops.
 *
 * With `enforceIam`, every function runs as its role, which must exist, and the CLI runs as a user who has only the
 * Deployer policy. A test's own SDK clients, and a command with `--local`, are still the account's root.
 */
export function useControlPlane({
  proxy = false,
  flags = (): string[] => [],
  ownEmulator = false,
  enforceIam = false,
} = {}) {
  const plane = new LocalControlPlane(newHome);

  beforeAll(() => plane.start({ proxy, flags: flags(), shared: !ownEmulator, enforceIam }), START_TIMEOUT_MS);
  afterEach(() => plane.proxy?.reset());
  afterAll(() => plane.stop());
  return plane;
}
