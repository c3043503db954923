import { once } from 'node:events';
import { mkdtempSync, truncateSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { paginateListStateMachines, SFN } from '@aws-sdk/client-sfn';
import { launchEmulator, stopEmulator } from '../../cli/local/emulator';
import { installEmulator } from '../../cli/local/install';
import { type Instance, InstanceFiles, LOCAL_REGION, urlOf } from '../../cli/local/instance';
import { homesFolder } from './jest/homes';

/** The first start on a machine downloads the emulator. */
export const START_TIMEOUT_MS = 15 * 60_000;

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A new `CDKWAVE_HOME`. When jest ends, it stops any emulator that is still running there and removes the folder. */
export function newHome() {
  return mkdtempSync(join(homesFolder(), 'home-'));
}

/**
 * Gives this jest worker's emulator with nothing in it, and starts it if need be. A worker runs one test file at a time,
 * so the file has the emulator to itself.
 */
export async function emptyEmulator({ enforceIam = false } = {}) {
  const files = new InstanceFiles(join(homesFolder(), `worker-${process.env.JEST_WORKER_ID}`));
  const running = files.running();
  if (running?.enforceIam === enforceIam && (await reset(running, files).catch(() => false)))
    return { files, port: running.port };

  await stopEmulator(files);
  const python = await installEmulator(() => undefined, process.env);
  const { port } = await launchEmulator(python, files, { port: await freePort(), path: process.env.PATH, enforceIam });
  return { files, port };
}

/** Gives false when a reset is not enough, because an execution could go on and call the next file's functions. */
async function reset(instance: Instance, files: InstanceFiles) {
  if (await hasOpenExecution(instance)) return false;
  const response = await fetch(`${urlOf(instance)}/_ministack/reset`, {
    method: 'POST',
    signal: AbortSignal.timeout(30_000),
  });
  await response.arrayBuffer();
  truncateSync(files.log);
  files.save({ ...instance, ready: false, via: undefined });
  return response.ok;
}

/** One that was stopped counts too: the emulator marks it as aborted, but lets its thread run on. */
async function hasOpenExecution(instance: Instance) {
  const requestHandler = { requestTimeout: 30_000, throwOnRequestTimeout: true };
  const client = new SFN({ endpoint: urlOf(instance), region: LOCAL_REGION, maxAttempts: 1, requestHandler });
  for await (const { stateMachines = [] } of paginateListStateMachines({ client }, {})) {
    for (const { stateMachineArn } of stateMachines) {
      for (const statusFilter of ['RUNNING', 'ABORTED'] as const) {
        if ((await client.listExecutions({ stateMachineArn, statusFilter })).executions?.length) return true;
      }
    }
  }
  return false;
}

/** Gives this test file an empty emulator, with no control plane, and points every SDK client at it. */
export function useEmulator() {
  beforeAll(async () => {
    process.env.AWS_ENDPOINT_URL = urlOf(await emptyEmulator());
  }, START_TIMEOUT_MS);
}
