import { CONTRACT_VERSION } from '../../lambdas/contract/control-plane';
import { runKeys } from '../../lambdas/contract/keys';
import { inParallel } from '../../lambdas/contract/parallel';
import type { RunRequest, StackUpload } from '../../lambdas/contract/request';
import type { ScrubRequest } from '../../lambdas/contract/scrub';
import { bundled, bundleKey } from '../../lambdas/contract/upload-bundle';
import type { Session } from '../configuration';
import type { ControlPlane, Machine } from '../control-plane';
import { newRunId } from '../names';
import { checkUnderstood } from './understood';
import { type RunEnding, watchRun, type WatchOptions, whileInterruptible } from './watch';

/** The fields of a request that `submit` fills in. */
type Stamp = 'contract' | 'requester';
export type Order = (Omit<RunRequest, Stamp> | Omit<ScrubRequest, Stamp>) & { uploads?: (StackUpload | undefined)[] };

export interface Submitted {
  runId: string;
  /** How many stacks the run will ask this terminal to confirm. */
  confirmations: number;
}

/** Uploads what a run needs. Nothing happens until it is started. */
export async function submit(plane: ControlPlane, { uploads = [], ...order }: Order): Promise<Submitted> {
  const runId = newRunId();
  const request: RunRequest | ScrubRequest = {
    contract: CONTRACT_VERSION,
    requester: (await plane.aws.identity()).arn,
    ...order,
  };
  const whole = { ...request, uploads };
  checkUnderstood(whole, plane.info);
  const texts = uploads.map((upload) => upload && JSON.stringify(upload));
  // Each batch of a scrub reads only a few of the uploads, and may have to delete one.
  const bundles = plane.info.readsBundles && order.command !== 'scrub' && uploads.length > 0;
  const { bundle, rest } = bundles ? bundled(texts) : { bundle: undefined, rest: texts };
  const files = [
    { key: runKeys.request(runId), body: JSON.stringify(request) },
    { key: bundleKey(runId), body: bundle },
    ...rest.map((body, place) => ({ key: runKeys.upload(runId, place), body })),
  ];
  await inParallel(files, async ({ key, body }) => body !== undefined && plane.runs.put(key, body));
  return { runId, confirmations: 'confirm' in order.options && order.options.confirm ? order.stacks.length : 0 };
}

/** Starts a submitted run, and watches it unless told to detach. */
export function launch(
  session: Session,
  plane: ControlPlane,
  { runId, confirmations }: Submitted,
  { detach, outputsFile, machine = 'run' }: Pick<WatchOptions, 'detach' | 'outputsFile'> & { machine?: Machine },
): Promise<RunEnding> {
  // Ctrl-C waits for the start's answer, so that a run never begins unannounced.
  return whileInterruptible(async (signal) => {
    await plane.start(runId, machine);
    if (detach && confirmations === 0) return { kind: 'detached', runId };
    session.host.say(`Started run ${runId}`);
    return watchRun(session, plane, runId, { detach, outputsFile, confirmations, signal });
  });
}
