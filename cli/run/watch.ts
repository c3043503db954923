import { CdkwaveError, messageOf } from '../../lambdas/contract/errors';
import { runKeys } from '../../lambdas/contract/keys';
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
  /** How many stacks this terminal has asked the run to have confirmed. */
  confirmations?: number;
  /** Stop watching as soon as those are confirmed. */
  detach?: boolean;
}

export function showDetached(runId: string, host: Host): void {
  if (host.jsonMode) host.json({ runId });
  else host.out(runId);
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
  const questions = new Questions(plane, runId, flags, host);
  const result = await showProgress(plane, runId, questions, options, host).catch((error: unknown) => {
    if (error instanceof CdkwaveError) throw error;
    const explained = explain(error);
    throw new CdkwaveError(
      explained instanceof CdkwaveError ? explained.code : 'INTERNAL',
      `${messageOf(explained)} The run is not affected: follow it again with "cdkwave attach ${runId}${flags}".`,
      { cause: explained instanceof CdkwaveError ? explained.cause : error },
    );
  });
  if (result === 'confirmed') return showDetached(runId, host);
  if (!result) {
    host.exitCode = INTERRUPTED;
    if (host.jsonMode) host.json({ runId, interrupted: true });
    if (options.confirmations && !questions.hasAgreed) {
      // Ctrl-C at "are you sure?" means no, and the run must not go on holding its locks for an answer.
      await plane.runs.put(runKeys.cancel(runId), '{}');
      await plane.decide({ cancelled: runId });
      return host.say('', `Run ${runId} was not confirmed, so it is cancelled.`);
    }
    host.say(
      '',
      `Run ${runId} goes on without this terminal.`,
      `  To follow it:  cdkwave attach ${runId}${flags}`,
      `  To stop it:    cdkwave cancel ${runId}${flags}`,
    );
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
  questions: Questions,
  options: WatchOptions & { signal: AbortSignal },
  host: Host,
): Promise<RunResult | 'confirmed' | undefined> {
  const { execution, detach, confirmations = 0 } = options;
  const confirmed = new AbortController();
  const signal = AbortSignal.any([options.signal, confirmed.signal]);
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
      if (detach && questions.havePassed(confirmations)) confirmed.abort();
    },
    onFault: (error) => host.warn(`Contact with the run was lost (${messageOf(error)}). Trying again.`),
  });
  // A poll that hangs must not hold Ctrl-C up.
  const interrupted = new Promise<undefined>((resolve) => signal.addEventListener('abort', () => resolve(undefined)));
  try {
    const result = await Promise.race([following, interrupted]);
    return confirmed.signal.aborted ? 'confirmed' : result;
  } finally {
    clearInterval(timer);
    questions.close();
    host.live([]);
  }
}
