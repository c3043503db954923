import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { CdkwaveError, errorFields, messageOf } from '../../lambdas/contract/errors';
import { AWS_CONFIG, DUMMY_CREDENTIALS } from './environment';
import { EMULATOR_VERSION } from './install';
import { type Instance, type InstanceFiles, isRunning, urlOf } from './instance';
import { LAUNCHER, launcherDigest } from './launcher';
import { killGroup } from './processes';

const START_PATIENCE_MS = 90_000;

export interface LaunchOptions {
  port: number;
  /** The emulator's PATH. */
  path?: string;
  enforceIam: boolean;
}

/** Starts an empty emulator that outlives this process, and returns once it answers. */
export async function launchEmulator(python: string, files: InstanceFiles, options: LaunchOptions): Promise<Instance> {
  const { port, enforceIam } = options;
  await assertFree(port);
  removeScratch(files);
  mkdirSync(files.scratch, { recursive: true });
  writeFileSync(files.awsConfig, AWS_CONFIG);

  const mark = `cdkwave-${randomUUID()}`;
  const log = openSync(files.log, 'w');
  const child = spawn(python, ['-X', mark, LAUNCHER], {
    cwd: files.scratch,
    env: cleanEnvironment(python, files, options),
    detached: true,
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  await once(child, 'spawn').catch((cause: unknown) => {
    const remedy = `Delete ${dirname(dirname(python))}, and it will be installed again.`;
    throw new CdkwaveError('LOCAL_FAILED', `The emulator could not be run (${messageOf(cause)}). ${remedy}`);
  });
  child.unref();

  // Recorded before it answers, so that `local stop` finds it even if this command is interrupted.
  const release = { emulatorVersion: EMULATOR_VERSION, launcher: launcherDigest() };
  const instance = { pid: Number(child.pid), mark, port, ...release, enforceIam, ready: false };
  files.save(instance);

  const giveUpAt = Date.now() + START_PATIENCE_MS;
  while (child.exitCode === null && child.signalCode === null && Date.now() < giveUpAt) {
    if (await answers(instance)) return instance;
    await setTimeout(50);
  }
  await stopEmulator(files);
  const lastLines = readFileSync(files.log, 'utf8').trim().split('\n').slice(-6).join('\n  ');
  throw new CdkwaveError('LOCAL_FAILED', `The emulator did not start. ${files.log} ends:\n  ${lastLines}`);
}

/** Ends the emulator and its Lambda workers, and gives what was running. It holds nothing worth a gentle shutdown. */
export async function stopEmulator(files: InstanceFiles): Promise<Instance | undefined> {
  const instance = files.running();
  if (instance) {
    killGroup(instance.pid);
    while (isRunning(instance)) await setTimeout(10);
    // A process loses its command line a moment before its sockets.
    for (let tries = 0; tries < 100 && (await listenError(instance.port)); tries++) await setTimeout(10);
  }
  rmSync(files.record, { force: true });
  removeScratch(files);
  return instance;
}

export async function answers(instance: Instance): Promise<boolean> {
  try {
    const response = await fetch(`${urlOf(instance)}/_ministack/health`, { signal: AbortSignal.timeout(10_000) });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}

function removeScratch(files: InstanceFiles): void {
  rmSync(files.scratch, { recursive: true, force: true, maxRetries: 5 });
}

async function listenError(port: number): Promise<unknown> {
  const server = createServer();
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    return error;
  }
  await once(server.close(), 'close');
  return undefined;
}

async function assertFree(port: number): Promise<void> {
  const error = await listenError(port);
  if (!error) return;
  const cause = errorFields(error).code === 'EADDRINUSE' ? 'is in use' : `cannot be opened (${messageOf(error)})`;
  throw new CdkwaveError('LOCAL_FAILED', `Port ${port} ${cause}. Choose another with "cdkwave local start --port N".`);
}

/** Every Lambda inherits this, so nothing of the user's own environment is in it but PATH. */
function cleanEnvironment(python: string, files: InstanceFiles, options: LaunchOptions): NodeJS.ProcessEnv {
  const { port, path = '/usr/bin:/bin', enforceIam } = options;
  const sdk = createRequire(__filename).resolve('@aws-sdk/client-s3/package.json');
  return {
    PATH: [dirname(process.execPath), dirname(python), path].join(delimiter),
    HOME: files.scratch,
    TMPDIR: files.scratch,
    // The CDK's stock handlers expect the runtime to supply the SDK.
    NODE_PATH: join(dirname(sdk), '..', '..'),
    PYTHONUTF8: '1',
    PYTHONUNBUFFERED: '1',

    BIND_HOST: '127.0.0.1',
    MINISTACK_HOST: '127.0.0.1',
    GATEWAY_PORT: String(port),
    AUTH: String(enforceIam),
    // These two would open listeners of their own.
    IOT_MTLS_ENABLED: '0',
    SFTP_ENABLED: '0',
    LAMBDA_EXECUTOR: 'local',
    DOCKER_HOST: `unix://${join(files.scratch, 'no-docker')}`,
    S3_DATA_DIR: join(files.scratch, 's3'),
    STATE_DIR: join(files.scratch, 'state'),

    ...DUMMY_CREDENTIALS,
    AWS_ENDPOINT_URL: urlOf({ port }),
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  };
}
