import { CdkwaveError } from '../../lambdas/contract/errors';
import { Aws } from '../aws';
import { approvalLines, approvalOptions } from '../bootstrap/approval-options';
import { withAssembly } from '../bootstrap/assembly';
import { install } from '../bootstrap/install';
import { upgradable } from '../bootstrap/installed';
import { ControlPlaneStack } from '../bootstrap/stack';
import { sweepLine, sweepOptions } from '../bootstrap/sweep';
import type { Host } from '../host';
import { makeCdkResources } from './cdk-resources';
import { answers, launchEmulator, stopEmulator } from './emulator';
import { environmentFor } from './environment';
import { exclusively } from './exclusive';
import { EMULATOR_VERSION, installEmulator } from './install';
import { type Instance, InstanceFiles, LOCAL_ACCOUNT, LOCAL_REGION, urlOf } from './instance';
import { DEFAULT_PORT, type StartOptions } from './options';

/** The emulator answers at once, and a wave that takes over from a dead one waits this long. */
const CALL_TIMEOUT_SECONDS = 5;
const POLL_MS = 50;
const RESTART = 'Run "cdkwave local stop" first. What was deployed to it will be lost.';

/** Leaves an emulator running with this release's control plane on it. Whatever is in place already is kept. */
export async function start({ port: wanted, via, ...given }: StartOptions, host: Host): Promise<void> {
  if (process.platform === 'win32') {
    throw new CdkwaveError('LOCAL_FAILED', 'The emulator runs on Linux and macOS. On Windows, run cdkwave in WSL.');
  }
  const files = new InstanceFiles();
  await exclusively(files, host, async () => {
    const running = files.running();
    if (running) await assertUsable(running, wanted, files);
    const port = running?.port ?? wanted ?? DEFAULT_PORT;
    const emulatorUrl = urlOf({ port });

    Object.assign(process.env, environmentFor(files, port));
    const aws = await Aws.connect({ controlPlaneRegion: LOCAL_REGION });
    const emulator = async (): Promise<Instance> => {
      const instance = running ?? (await launchEmulator(await installEmulator((line) => host.say(line)), files, port));
      if (!instance.ready) await makeCdkResources(aws);
      return instance;
    };

    // The two take about as long as each other, so the template is synthesized while the emulator starts.
    const starting = emulator();
    starting.catch(() => undefined);
    try {
      const target = { account: LOCAL_ACCOUNT, region: LOCAL_REGION };
      const stack = new ControlPlaneStack(aws, POLL_MS);
      const deployed = running?.ready ? await stack.describe() : undefined;
      const earlier = deployed && upgradable(deployed)?.options;
      const approval = approvalOptions(earlier, given);
      const sweep = sweepOptions(earlier, given);
      const options = { callTimeoutSeconds: CALL_TIMEOUT_SECONDS, emulatorUrl, via, ...approval, ...sweep };
      const outcome = await withAssembly(target, options, async (assembly) => {
        await starting;
        return install(assembly, { stack, aws, host, say: (line) => host.debug(line) });
      });
      files.save({ ...(await starting), ready: true, via });
      const state = {
        installed: 'is running',
        upgraded: 'was updated, and is running',
        unchanged: 'is already running',
      };
      host.say(
        `The local control plane ${state[outcome]} at ${emulatorUrl}${via ? `, with its calls going via ${via}` : ''}.`,
      );
      if (approval.protect || approval.slackSecret)
        host.say(...approvalLines(approval, (await stack.describe())?.outputs ?? {}));
      if (sweep.sweep || sweep.sweepTime) host.say(sweepLine(sweep));
      host.say('Add --local to any command, or point every AWS tool at it with: eval "$(cdkwave local env)"');
    } catch (error) {
      await starting.catch(() => undefined);
      if (!running) await stopEmulator(files);
      throw error;
    }
  });
}

async function assertUsable(running: Instance, wanted: number | undefined, files: InstanceFiles): Promise<void> {
  const refuse = (cause: string): CdkwaveError => new CdkwaveError('LOCAL_FAILED', `${cause}. ${RESTART}`);
  if (wanted !== undefined && wanted !== running.port) {
    throw refuse(`The emulator is already running on port ${running.port}`);
  }
  if (running.emulatorVersion !== EMULATOR_VERSION) {
    throw refuse(`MiniStack ${running.emulatorVersion} is running, and this release needs ${EMULATOR_VERSION}`);
  }
  if (!(await answers(running))) throw refuse(`The emulator is running but does not answer (see ${files.log})`);
}
