import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { installEmulator } from '../../cli/local/install';
import { useEmulator } from '../support/emulator';

useEmulator();

test('every type that Cloud Control makes is created, read from its service, updated and deleted', async () => {
  const python = await installEmulator(() => undefined, process.env);
  const { stdout } = await promisify(execFile)(python, [join(__dirname, 'sweep.py'), process.env.AWS_ENDPOINT_URL!]);
  const types = Object.entries<string[]>(JSON.parse(stdout));
  expect(types.filter(([, faults]) => faults.length > 0)).toEqual([]);
  expect(types.length).toBeGreaterThan(200);
}, 300_000);
