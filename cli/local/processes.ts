import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { errorFields } from '../../lambdas/contract/errors';

/** Undefined when there is no such process. Linux is read directly, because small containers have no `ps`. */
export function commandLineOf(pid: number): string | undefined {
  if (process.platform !== 'linux') {
    const { status, stdout } = spawnSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' });
    return status === 0 ? stdout.trim() : undefined;
  }
  try {
    // A zombie process has an empty command line.
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim() || undefined;
  } catch {
    return undefined;
  }
}

/** Ends a process that was started detached, and all that it started. */
export function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch (error) {
    if (errorFields(error).code !== 'ESRCH') throw error;
  }
}
