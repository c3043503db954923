import { CdkwaveError } from '../../lambdas/contract/errors';
import { approvalKeys, runKeys } from '../../lambdas/contract/keys';
import { scrubInput, scrubRunKeys } from '../../lambdas/contract/scrub';
import type { RunOutline } from '../../lambdas/contract/stored-run';
import { ControlPlane, type Machine } from '../control-plane';
import { parseCount } from '../flag-values';
import type { Host } from '../host';
import { checkRunId, listed } from '../names';
import { type GlobalOptions, sameTarget } from '../options';
import { inParallel } from '../../lambdas/contract/parallel';
import { duration, table } from '../render/format';
import { checkOutputsFile } from '../run/outputs-file';
import { requestOf } from '../run/request';
import { watch, whileInterruptible } from '../run/watch';

const MOST_RUNS = 1000;

const WHEN_CANCELLED: Record<Machine, string> = {
  run: 'It finishes what is in flight, then rolls back any deploy that has not committed.',
  scrub: 'It finishes the stacks that it is writing, and leaves the rest as they are.',
};

/** A sweep uploads no request. Its execution's input is all there is. */
async function sweepOf(plane: ControlPlane, runId: string): Promise<RunOutline | undefined> {
  const { input = '{}' } = (await plane.executionOf('scrub', runId)) ?? {};
  const sweep = scrubInput.safeParse(JSON.parse(input)).data?.sweep;
  return sweep && { command: 'sweep', requester: 'schedule', options: sweep, stacks: [] };
}

export async function runs(options: GlobalOptions & { limit: string }, host: Host): Promise<void> {
  const limit = parseCount('--limit', options.limit, MOST_RUNS);
  const plane = await ControlPlane.find(options, host);
  const rows = await inParallel(await plane.executions(limit), async (execution) => {
    const { name = '', machine, status, startDate, stopDate } = execution;
    const request = (await requestOf(plane, name)) ?? (machine === 'scrub' ? await sweepOf(plane, name) : undefined);
    return {
      runId: name,
      command: request?.command ?? null,
      dryRun: request?.options.dryRun ?? false,
      status: status ?? 'RUNNING',
      stacks: (request?.stacks ?? [])
        .filter(({ selected = true }) => selected)
        .map(({ name, region }) => ({ name, region })),
      requester: request?.requester ?? null,
      startedAt: startDate?.toISOString() ?? null,
      finishedAt: stopDate?.toISOString() ?? null,
    };
  });
  if (host.jsonMode) return host.json(rows);
  if (rows.length === 0) return host.say('There are no runs yet.');
  const cells = rows.map(({ runId, command, dryRun, status, stacks, requester, startedAt, finishedAt }) => [
    runId,
    `${command ?? '?'}${dryRun ? ' --dry-run' : ''}`,
    status,
    startedAt ? duration((finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt)) : '',
    requester?.split(':').at(-1) ?? '',
    command !== null && stacks.length === 0 ? '(all)' : listed(stacks.map(({ name }) => name)),
  ]);
  host.out(...table(['RUN', 'COMMAND', 'STATUS', 'TOOK', 'BY', 'STACKS'], cells));
}

export async function attach(
  runId: string,
  options: GlobalOptions & { outputsFile?: string },
  host: Host,
): Promise<void> {
  checkRunId(runId);
  if (options.outputsFile !== undefined) checkOutputsFile(options.outputsFile);
  const plane = await ControlPlane.find(options, host);
  const execution = await plane.execution(runId);
  const machine = execution?.machine ?? (await machineOf(plane, runId));
  await whileInterruptible((signal) => watch(plane, runId, { ...options, execution, machine, signal }, host));
}

export async function cancel(runId: string, options: GlobalOptions, host: Host): Promise<void> {
  checkRunId(runId);
  const plane = await ControlPlane.find(options, host);
  const execution = await plane.execution(runId);
  const machine = execution?.machine ?? (await machineOf(plane, runId));
  const status = execution?.status ?? 'RUNNING';
  const cancelled = status === 'RUNNING';
  if (cancelled) {
    await plane.runs.put(runKeys.cancel(runId), '{}');
    // A run that waits for an answer reads no flag until it is woken.
    if ((await plane.runs.list(approvalKeys.questions(runId))).length > 0) await plane.decide({ cancelled: runId });
  }
  if (host.jsonMode) return host.json({ runId, cancelled, status });
  host.out(
    cancelled
      ? `Run ${runId} was asked to stop. ${WHEN_CANCELLED[machine]}`
      : `Run ${runId} has already ended (${status}), so there is nothing to cancel.`,
    `To see it: cdkwave attach ${runId}${sameTarget(options)}`,
  );
}

/** Step Functions may not know an execution that has just started, but the control plane's own files do not lag. */
async function machineOf(plane: ControlPlane, runId: string): Promise<Machine> {
  if (await plane.runs.get(runKeys.run(runId))) return 'run';
  if (await plane.runs.get(scrubRunKeys.plan(runId))) return 'scrub';
  throw new CdkwaveError(
    'NOT_FOUND',
    `This control plane has no run ${runId}. "cdkwave runs" lists those that it has.`,
  );
}
