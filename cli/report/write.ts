import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../../lambdas/contract/errors';
import { ControlPlane } from '../control-plane';
import type { Host } from '../host';
import { checkRunId } from '../names';
import { type GlobalOptions, usage } from '../options';
import { loadRun } from './load';
import { runOutcome } from './outcome';
import { page } from './page';

/** Succeeds when the page is written, however the run went. */
export async function report(runId: string, options: GlobalOptions & { out?: string }, host: Host): Promise<void> {
  checkRunId(runId);
  const run = await loadRun(await ControlPlane.find(options, host), runId);
  // Nothing is synthesized here, so the global --output can only mean the page.
  const file = writePage(options.out ?? options.output ?? '.', runId, page(run));
  const { words: outcome } = runOutcome(run);
  if (host.jsonMode)
    return host.json({ runId, file, state: run.state, outcome, exitCode: run.result?.exitCode ?? null });
  host.say(`Wrote the report of run ${runId} (${outcome}).`);
  host.out(file);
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
