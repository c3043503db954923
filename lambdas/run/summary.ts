import type { Services } from '../apply/services';
import { acceptedRun, storedResult } from '../apply/stack-job';
import { rulesOf } from '../commands';
import type { Verdict } from '../commands/command';
import { leftoverVerdict } from '../commands/verdict';
import { topLevelOf } from '../contract/address';
import type { Failure } from '../contract/errors';
import { runKeys } from '../contract/keys';
import type { RunRequest } from '../contract/request';
import { type RunResult, runResult, type StackResult } from '../contract/results';
import type { Ended, RunInput } from '../contract/tasks';
import { getJson, putFirst } from '../store/objects';
import { resultAfter } from './ending';

/** cdkd exits 2 for these, though they are failures. */
const EXITS_2 = ['MacroExpansionError', 'ResourceUpdateNotSupportedError'];

const ABORTED: Failure = {
  code: 'RUN_ABORTED',
  message:
    'Its execution was stopped. The journal holds all that was done: run the command again, and it settles the stack first.',
};

/** The `summary` task: writes the result that the CLI is waiting for. */
export async function summaryTask(services: Services, { runId }: RunInput): Promise<Ended> {
  const { runs } = services;
  const run = await getJson(runs, runKeys.run(runId), acceptedRun);
  if (!run) {
    const message = 'The control plane could not start the run; the log of its control function says why.';
    return conclude(services, runId, { exitCode: 1, failure: { code: 'INTERNAL', message }, stacks: [] });
  }
  // A second execution with a copy of the input must not write the result of a run that is still going.
  if (run.startedAt !== services.execution.StartTime) return { succeeded: false };
  const ended = await Promise.all(
    run.stacks.map(async ({ name, region }, place) => {
      const stored = await getJson(runs, runKeys.stackResult(runId, place), storedResult);
      if (stored) return stored;
      const subject = { runId, place, stack: { name: topLevelOf(name), region }, elapsedMs: 0 };
      // The stack's execution has ended, so another run may have rewritten the journal, which cannot prove `unchanged`.
      const result = { ...(await resultAfter(services, subject, ABORTED)), unchanged: undefined };
      return { result, endedAt: services.clock.now() };
    }),
  );
  const stacks = ended.sort((a, b) => a.endedAt - b.endedAt).map(({ result }) => result);
  return conclude(services, runId, { command: run.command, options: run.options, ...verdictOn(run, stacks), stacks });
}

/** Writes the run's result, unless it has one already. */
export async function conclude(
  { runs, clock, execution }: Services,
  runId: string,
  outcome: Omit<RunResult, 'runId' | 'startedAt' | 'finishedAt'>,
): Promise<Ended> {
  const result: RunResult = {
    runId,
    ...outcome,
    startedAt: execution.StartTime,
    finishedAt: new Date(clock.now()).toISOString(),
  };
  return { succeeded: (await putFirst(runs, runKeys.result(runId), result, runResult)).exitCode === 0 };
}

/** A stack that failed decides the exit code. With none, the command does. */
export function verdictOn(
  { command, options }: Pick<RunRequest, 'command' | 'options'>,
  stacks: StackResult[],
): Verdict {
  const causes = stacks.filter(({ status }) => status !== 'partial').flatMap(({ failures }) => failures[0] ?? []);
  if (causes.length > 0) return { exitCode: causes.every(({ code }) => EXITS_2.includes(code)) ? 2 : 1 };
  return rulesOf(command).verdict?.(options, stacks) ?? leftoverVerdict(stacks);
}
