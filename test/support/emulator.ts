import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchEmulator, stopEmulator } from '../../cli/local/emulator';
import { installEmulator } from '../../cli/local/install';
import { InstanceFiles, urlOf } from '../../cli/local/instance';

/** The first start on a machine downloads the emulator. */
export const START_TIMEOUT_MS = 15 * 60_000;

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Gives this test file an emulator of its own, with no control plane, and points every SDK client at it. */
export function useEmulator() {
  let home: string;
  beforeAll(async () => {
    home = mkdtempSync(join(tmpdir(), 'cdkwave-test-'));
    const python = await installEmulator(() => undefined, process.env);
    process.env.AWS_ENDPOINT_URL = urlOf(
      await launchEmulator(python, new InstanceFiles(home), await freePort(), process.env.PATH),
    );
  }, START_TIMEOUT_MS);
  afterAll(async () => {
    await stopEmulator(new InstanceFiles(home));
    rmSync(home, { recursive: true, force: true });
  });
}
