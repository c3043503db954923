import type { Session } from '../configuration';
import { latestDenials } from './denials';
import { answers, stopEmulator } from './emulator';
import { exclusively } from './exclusive';
import { type Instance, InstanceFiles, urlOf } from './instance';
import { whyOutdated } from './launcher';

export type EmulatorStatus =
  | { status: 'stopped' }
  | (Pick<Instance, 'pid' | 'via' | 'emulatorVersion' | 'enforceIam'> & {
      status: 'running' | 'starting' | 'unresponsive';
      url: string;
      log: string;
      /** Why `local start` would refuse this emulator, which another release left running. */
      outdated?: string;
      /** Where IAM is enforced: the last calls that it denied. */
      denials?: string[];
    });

/** Gives the address of the emulator that was stopped, or undefined if none was running. */
export async function stop({ config, host }: Session): Promise<string | undefined> {
  const files = new InstanceFiles(config.home);
  const stopped = await exclusively(files, host, () => stopEmulator(files));
  return stopped && urlOf(stopped);
}

export async function status({ config }: Session): Promise<EmulatorStatus> {
  const files = new InstanceFiles(config.home);
  const instance = files.running();
  if (!instance) return { status: 'stopped' };
  const { pid, via, emulatorVersion, enforceIam, ready } = instance;
  const state = !(await answers(instance)) ? 'unresponsive' : ready ? 'running' : 'starting';
  return {
    status: state,
    url: urlOf(instance),
    pid,
    via,
    emulatorVersion,
    log: files.log,
    enforceIam,
    outdated: whyOutdated(instance),
    denials: enforceIam ? latestDenials(files.log) : undefined,
  };
}
