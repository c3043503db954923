import type { Session } from '../configuration';
import { answers, stopEmulator } from './emulator';
import { exclusively } from './exclusive';
import { type Instance, InstanceFiles, urlOf } from './instance';

export type EmulatorStatus =
  | { status: 'stopped' }
  | ({ status: 'running' | 'starting' | 'unresponsive'; url: string; log: string } & Pick<
      Instance,
      'pid' | 'via' | 'emulatorVersion'
    >);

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
  const { pid, via, emulatorVersion, ready } = instance;
  const state = !(await answers(instance)) ? 'unresponsive' : ready ? 'running' : 'starting';
  return { status: state, url: urlOf(instance), pid, via, emulatorVersion, log: files.log };
}
