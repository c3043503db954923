import { CdkwaveError, messageOf } from '../../lambdas/contract/errors';
import type { RunResult } from '../../lambdas/contract/results';
import { explain } from '../aws-errors';
import type { ControlPlane, Execution, Machine } from '../control-plane';
import { type Host, INTERRUPTED } from '../host';
import { type GlobalOptions, sameTarget } from '../options';
import { Progress } from '../render/progress';
import { scrubLines } from '../render/scrub';
import { closingLine, summary } from '../render/summary';
import { follow } from './follow';
import { appendJobSummary } from './job-summary';
import { writeOutputsFile } from './outputs-file';
import { Questions } from './questions';

const REDRAW_MS = 250;

export interface WatchOptions extends GlobalOptions {
  outputsFile?: string;
  execution?: Execution;
  machine?: Machine;
}

/** While `work` runs, the first Ctrl-C aborts its signal. A second one ends the process as usual. */
export async function whileInterruptible(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  process.once('SIGINT', abort);
  try {
    await work(controller.signal);
  } finally {
    process.off('SIGINT', abort);
  }
}

/** Shows a run from its beginning, then its result, and sets the exit code. */
export async function watch(
  plane: ControlPlane,
  runId: string,
  options: WatchOptions & { signal: AbortSignal },
  host: Host,
): Promise<void> {
  const flags = sameTarget(options);
  const result = await showProgress(plane, runId, options, host).catch((error: unknown) => {
    if (error instanceof CdkwaveError) throw error;
    const explained = explain(error);
    throw new CdkwaveError(
      explained instanceof CdkwaveError ? explained.code : 'INTERNAL',
      `${messageOf(explained)} The run is not affected: follow it again with "cdkwave attach ${runId}${flags}".`,
      { cause: explained instanceof CdkwaveError ? explained.cause : error },
    );
  });
  if (!result) {
    if (host.jsonMode) host.json({ runId, interrupted: true });
    host.say(
      '',
      `Run ${runId} goes on without this terminal.`,
      `  To follow it:  cdkwave attach ${runId}${flags}`,
      ...(options.machine === 'scrub' ? [] : [`  To stop it:    cdkwave cancel ${runId}${flags}`]),
    );
    host.exitCode = INTERRUPTED;
    return;
  }
  host.out(...(result.scrub ? scrubLines(result) : summary(result, flags)));
  if (!result.scrub) host.say(closingLine(result));
  await appendJobSummary(plane, runId, host);
  if (options.outputsFile !== undefined) writeOutputsFile(options.outputsFile, result);
  if (host.jsonMode) host.json(result);
  host.exitCode = result.exitCode;
}

async function showProgress(
  plane: ControlPlane,
  runId: string,
  options: WatchOptions & { signal: AbortSignal },
  host: Host,
): Promise<RunResult | undefined> {
  const { signal, execution } = options;
  const questions = new Questions(plane, runId, sameTarget(options), host);
  const live = host.liveRows > 0;
  const progress = new Progress({ showStarts: !live || host.verbose });
  const draw = (): void => {
    if (!questions.prompting) host.live(progress.board(Date.now(), host.liveRows));
  };
  const timer = live ? setInterval(draw, REDRAW_MS) : undefined;
  const following = follow(plane, runId, {
    signal,
    execution,
    onEvents: (events) => {
      questions.say(events.flatMap((event) => progress.take(event)));
      questions.take(events);
    },
    onFault: (error) => host.warn(`Contact with the run was lost (${messageOf(error)}). Trying again.`),
  });
  // A poll that hangs must not hold Ctrl-C up.
  const interrupted = new Promise<undefined>((resolve) => signal.addEventListener('abort', () => resolve(undefined)));
  try {
    return await Promise.race([following, interrupted]);
  } finally {
    clearInterval(timer);
    questions.close();
    host.live([]);
  }
}
