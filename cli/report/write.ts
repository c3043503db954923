import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../../lambdas/contract/errors';
import type { Session } from '../configuration';
import { ControlPlane } from '../control-plane';
import { checkRunId } from '../names';
import { usage } from '../options';
import { loadRun, type RunRecord } from './load';
import { runOutcome } from './outcome';
import { page } from './page';

export interface Report {
  runId: string;
  file: string;
  state: RunRecord['state'];
  outcome: string;
  /** The run's, or null while it has none. */
  exitCode: number | null;
}

/** Succeeds when the page is written, however the run went. */
export async function report(session: Session, runId: string, target: string): Promise<Report> {
  checkRunId(runId);
  const run = await loadRun(await ControlPlane.find(session), runId);
  const file = writePage(target, runId, page(run));
  return { runId, file, state: run.state, outcome: runOutcome(run).words, exitCode: run.result?.exitCode ?? null };
}

/** `target` is a file, or a folder to put one in. Gives the file's whole path. */
export function writePage(target: string, runId: string, html: string): string {
  try {
    const isFolder = /[\\/]$/.test(target) || statSync(target, { throwIfNoEntry: false })?.isDirectory();
    const file = resolve(isFolder ? join(target, `cdkwave-${runId}.html`) : target);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, html);
    return file;
  } catch (error) {
    throw usage(`The report cannot be written to "${target}" (${messageOf(error)}). Choose another path with --out.`);
  }
}
