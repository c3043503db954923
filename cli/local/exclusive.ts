import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { CdkwaveError, errorFields, messageOf } from '../../lambdas/contract/errors';
import type { Host } from '../host';
import type { InstanceFiles } from './instance';
import { commandLineOf } from './processes';

/** A lock is empty for an instant after it is made. */
const WRITE_GRACE_MS = 2000;

/** Runs `work` while no other command starts or stops this emulator. A holder that has died is not waited for. */
export async function exclusively<T>(files: InstanceFiles, host: Host, work: () => Promise<T>): Promise<T> {
  for (let tries = 0; !take(files); tries++) {
    if (tries === 10) host.say('Waiting for another "cdkwave local" command to finish.');
    if (isAbandoned(files.lock)) rmSync(files.lock, { force: true });
    else await setTimeout(100);
  }
  try {
    return await work();
  } finally {
    rmSync(files.lock, { force: true });
  }
}

function holder(pid: number): string {
  return `${pid}\n${commandLineOf(pid) ?? ''}`;
}

function take({ folder, lock }: InstanceFiles): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(lock, holder(process.pid), { flag: 'wx' });
    return true;
  } catch (cause) {
    const { code, path } = cause as NodeJS.ErrnoException;
    if (code === 'EEXIST' && path === lock) return false;
    const message = `Cannot write in ${folder} (${messageOf(cause)}). Set CDKWAVE_HOME to a folder that you can write in.`;
    throw new CdkwaveError('LOCAL_FAILED', message, { cause });
  }
}

function isAbandoned(lock: string): boolean {
  try {
    const text = readFileSync(lock, 'utf8');
    if (text === '') return Date.now() - statSync(lock).mtimeMs > WRITE_GRACE_MS;
    return text !== holder(Number.parseInt(text));
  } catch (error) {
    if (errorFields(error).code === 'ENOENT') return false;
    throw error;
  }
}
