import type { Host } from '../host';
import { answers, stopEmulator } from './emulator';
import { localEnvironment } from './environment';
import { exclusively } from './exclusive';
import { InstanceFiles, urlOf } from './instance';

export async function stop(host: Host): Promise<void> {
  const files = new InstanceFiles();
  const stopped = await exclusively(files, host, () => stopEmulator(files));
  host.say(stopped ? `Stopped the emulator at ${urlOf(stopped)}.` : 'The emulator is not running.');
}

export async function status(host: Host): Promise<void> {
  const files = new InstanceFiles();
  const instance = files.running();
  if (!instance) {
    host.exitCode = 1;
    if (host.jsonMode) return host.json({ status: 'stopped' });
    return host.out('The emulator is not running. Start it with "cdkwave local start".');
  }

  const { pid, via, emulatorVersion, ready } = instance;
  const state = !(await answers(instance)) ? 'unresponsive' : ready ? 'running' : 'starting';
  const url = urlOf(instance);
  if (state !== 'running') host.exitCode = 1;
  if (host.jsonMode) return host.json({ status: state, url, pid, via, emulatorVersion, log: files.log });
  const headline = {
    running: `The local control plane is running at ${url}.`,
    starting: `The emulator at ${url} has no control plane yet. "cdkwave local start" finishes installing it.`,
    unresponsive: `The emulator at ${url} does not answer. Run "cdkwave local stop", then start it again.`,
  };
  host.out(
    headline[state],
    `  Emulator  MiniStack ${emulatorVersion}, process ${pid}`,
    `  Log       ${files.log}`,
    ...(via ? [`  Via       ${via}`] : []),
  );
}

/** For a POSIX shell's `eval`. */
export function env(host: Host): void {
  const variables = localEnvironment();
  if (host.jsonMode) return host.json(variables);
  for (const [name, value] of Object.entries(variables)) {
    host.out(value === '' ? `unset ${name}` : `export ${name}=${quoted(value)}`);
  }
}

function quoted(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
