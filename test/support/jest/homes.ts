// Emulators outlive the test file that started them. Their homes are in one folder, which jest's main process clears away.
import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installEmulator } from '../../../cli/local/install';
import { InstanceFiles } from '../../../cli/local/instance';
import { killGroup } from '../../../cli/local/processes';

/** Throws in a tier that may not start an emulator. */
export function homesFolder() {
  const folder = process.env.TEST_HOMES;
  if (folder) return folder;
  throw new Error('This test file needs an emulator or a browser. End its name with .integration.test.ts.');
}

/** Jest's `globalSetup`. The clean-up is no `globalTeardown`, because jest skips that after Ctrl-C. */
export default function setUp() {
  // Watch mode calls this before every run.
  if (process.env.TEST_HOMES) return;
  const folder = (process.env.TEST_HOMES = mkdtempSync(join(tmpdir(), 'cdkwave-test-')));

  // On a new machine, each worker would otherwise install it at once. One that still misses it reports what is wrong.
  installEmulator(() => undefined, process.env).catch(() => undefined);

  const workers: ChildProcess[] = [];
  subscribe('child_process', (started) => workers.push((started as { process: ChildProcess }).process));

  process.once('exit', () => {
    // After a signal to this process alone, they would go on with their files and start more emulators.
    for (const worker of workers) worker.kill('SIGKILL');
    for (const home of readdirSync(folder)) {
      const instance = new InstanceFiles(join(folder, home)).running();
      if (instance) killGroup(instance.pid);
    }
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const [signal, code] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 })) {
    process.once(signal, () => process.exit(code));
  }
}
