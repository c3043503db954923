import { CONTRACT_VERSION } from '../../lambdas/contract/control-plane';
import { runKeys } from '../../lambdas/contract/keys';
import type { RunRequest, StackUpload } from '../../lambdas/contract/request';
import type { ScrubRequest } from '../../lambdas/contract/scrub';
import type { ControlPlane } from '../control-plane';
import type { Host } from '../host';
import { newRunId } from '../names';
import { inParallel } from '../../lambdas/contract/parallel';
import { showDetached, watch, type WatchOptions, whileInterruptible } from './watch';

type Stamp = 'contract' | 'requester';
export type Order = (Omit<RunRequest, Stamp> | Omit<ScrubRequest, Stamp>) & { uploads?: (StackUpload | undefined)[] };

/** Uploads what a run needs, and gives its id. Nothing happens until it is started. */
export async function submit(plane: ControlPlane, { uploads = [], ...order }: Order): Promise<string> {
  const runId = newRunId();
  const request: RunRequest | ScrubRequest = {
    contract: CONTRACT_VERSION,
    requester: (await plane.aws.identity()).arn,
    ...order,
  };
  const files = uploads.flatMap((upload, place) =>
    upload ? [{ key: runKeys.upload(runId, place), value: upload }] : [],
  );
  await inParallel([{ key: runKeys.request(runId), value: request }, ...files], ({ key, value }) =>
    plane.runs.put(key, JSON.stringify(value)),
  );
  return runId;
}

/** Starts a submitted run, and watches it unless told to detach. */
export function launch(plane: ControlPlane, runId: string, options: WatchOptions, host: Host): Promise<void> {
  // Ctrl-C waits for the start's answer, so that a run never begins unannounced.
  return whileInterruptible(async (signal) => {
    await plane.start(runId, options.machine);
    if (options.detach && !options.confirmations) return showDetached(runId, host);
    host.say(`Started run ${runId}`);
    await watch(plane, runId, { ...options, signal }, host);
  });
}
