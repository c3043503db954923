import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { CdkwaveError, messageOf } from '../../lambdas/contract/errors';
import type { Variables } from '../configuration';

export const EMULATOR_VERSION = '1.5.33';

/**
 * After the emulator come what Lambda's Python runtime provides, and what checks Cognito's tokens. MiniStack fixes the
 * botocore that boto3 must match. cfn-lint holds the schemas of AWS's registry, and the translator is SAM's
 * transform.
 */
const PACKAGES = [
  `ministack==${EMULATOR_VERSION}`,
  'boto3==1.43.106',
  'urllib3>=2,<3',
  'cfnresponse==1.1.5',
  'cryptography>=43',
  'cfn-lint==1.64.0',
  'aws-sam-translator==1.115.0',
];

/** What goes into one virtual environment. */
export interface PythonPackages {
  /** The start of its folder's name. */
  name: string;
  title: string;
  packages: string[];
}

const PYTHONS = ['python3', 'python3.14', 'python3.13', 'python3.12', 'python3.11', 'python3.10', 'python'];
const UNFINISHED = 'unfinished-';
const ABANDONED_AFTER_MS = 60 * 60_000;
const OR_UV = 'or install uv (https://docs.astral.sh/uv/)';

/** Gives the path of a Python that has the emulator. */
export function installEmulator(say: (line: string) => void, env: Variables): Promise<string> {
  const title = `MiniStack ${EMULATOR_VERSION}, an AWS emulator,`;
  return installPython({ name: `ministack-${EMULATOR_VERSION}`, title, packages: PACKAGES }, say, env);
}

/**
 * Gives the path of a Python that has these packages, installing them once per user. The virtual environment is built
 * under another name and then renamed, so one that has its final name is whole, whoever raced or was interrupted.
 */
export async function installPython(
  { name, title, packages }: PythonPackages,
  say: (line: string) => void,
  env: Variables,
): Promise<string> {
  const cache = resolve(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'cdkwave');
  const digest = createHash('sha256').update(packages.join()).digest('hex').slice(0, 8);
  const venv = join(cache, `${name}-${digest}`);
  const python = pythonIn(venv);
  if (existsSync(python)) return python;

  const unfinished = prepare(cache);
  try {
    say(`Installing ${title} in ${cache}. This happens once.`);
    await ((await run('uv', ['--version'], env)).ok ? installWithUv : installWithPip)(unfinished, packages, env);
    // An existing environment with no Python links to an interpreter that was removed, so it is replaced.
    if (existsSync(venv) && !existsSync(python)) rmSync(venv, { recursive: true, force: true });
    renameSync(unfinished, venv);
  } catch (error) {
    if (!existsSync(python)) throw error;
  } finally {
    rmSync(unfinished, { recursive: true, force: true });
  }
  return python;
}

function pythonIn(venv: string): string {
  return join(venv, 'bin', 'python');
}

/** Clears away what interrupted installs left, and makes a folder for this one. */
function prepare(cache: string): string {
  try {
    mkdirSync(cache, { recursive: true });
    for (const name of readdirSync(cache).filter((name) => name.startsWith(UNFINISHED))) {
      const changedAt = statSync(join(cache, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (Date.now() - changedAt > ABANDONED_AFTER_MS) rmSync(join(cache, name), { recursive: true, force: true });
    }
    return mkdtempSync(join(cache, UNFINISHED));
  } catch (cause) {
    throw failed(
      `Cannot write in ${cache} (${messageOf(cause)}). Set XDG_CACHE_HOME to a folder that you can write in.`,
    );
  }
}

async function installWithUv(venv: string, packages: string[], env: Variables): Promise<void> {
  const made = await run('uv', ['venv', '--no-project', '--python', '>=3.10', venv], env);
  if (!made.ok)
    throw failed('uv could not set up Python 3.10 or later. Install it, such as with "uv python install".', made);
  downloaded(await run('uv', ['pip', 'install', '--python', pythonIn(venv), ...packages], env));
}

async function installWithPip(venv: string, packages: string[], env: Variables): Promise<void> {
  const made = await run(await findPython(env), ['-m', 'venv', venv], env);
  if (!made.ok) {
    const remedy = `Install its venv module (on Debian and Ubuntu, "apt install python3-venv"), ${OR_UV}.`;
    throw failed(`Python could not make a virtual environment. ${remedy}`, made);
  }
  // Little of what is installed is ever imported, and compiling all of it takes longer than the download.
  const pip = ['-m', 'pip', 'install', '--no-compile', '--no-input', '--no-user', '--disable-pip-version-check'];
  downloaded(await run(pythonIn(venv), [...pip, ...packages], env));
}

async function findPython(env: Variables): Promise<string> {
  let tooOld = '';
  for (const command of PYTHONS) {
    const { ok, output } = await run(command, ['--version'], env);
    const [found, major, minor] = (ok && /Python (\d+)\.(\d+)/.exec(output)) || [];
    if (Number(major) === 3 && Number(minor) >= 10) return command;
    if (found) tooOld ||= `only ${found}`;
  }
  const remedy = `Install it (such as with "brew install python" or "apt install python3 python3-venv"), ${OR_UV}.`;
  throw failed(`The emulator needs Python 3.10 or later, and ${tooOld || 'none'} is on PATH. ${remedy}`);
}

function downloaded(outcome: Outcome): void {
  if (!outcome.ok)
    throw failed('MiniStack could not be installed. Check that PyPI can be reached, then try again.', outcome);
}

interface Outcome {
  ok: boolean;
  output: string;
}

function run(command: string, args: string[], env: Variables): Promise<Outcome> {
  // With these, an installer would count packages from outside the virtual environment as installed.
  const options = { env: { ...env, PYTHONPATH: undefined, PYTHONHOME: undefined }, maxBuffer: 64 << 20 };
  return new Promise((done) => {
    execFile(command, args, options, (error, stdout, stderr) => done({ ok: !error, output: stdout + stderr }));
  });
}

function failed(message: string, outcome?: Outcome): CdkwaveError {
  const lastLines = outcome?.output.trim().split('\n').slice(-6) ?? [];
  return new CdkwaveError('LOCAL_FAILED', [message, ...lastLines.map((line) => `  ${line}`)].join('\n').trimEnd());
}
