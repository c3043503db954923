import { topLevelOf } from '../contract/address';
import { meets } from '../contract/changes';
import { isDrift } from '../contract/drift';
import type { Failure } from '../contract/errors';
import { runKeys } from '../contract/keys';
import type { RunRequest } from '../contract/request';
import { type RunResult, runResult, type StackResult } from '../contract/results';
import type { Ended, RunInput } from '../contract/tasks';
import { getJson, putOnce } from '../store/objects';
import { resultAfter } from './ending';
import type { Services } from './services';
import { acceptedRun, storedResult } from './stack-job';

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
      // Its lock is stale, so another run may have rewritten the journal, which then proves nothing.
      const result = { ...(await resultAfter(services, subject, ABORTED)), unchanged: undefined };
      return { result, endedAt: services.clock.now() };
    }),
  );
  const stacks = ended.sort((a, b) => a.endedAt - b.endedAt).map(({ result }) => result);
  return conclude(services, runId, { command: run.command, options: run.options, ...verdictOn(run, stacks), stacks });
}

/** The first result that is written stands. */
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
  const key = runKeys.result(runId);
  const standing = (await putOnce(runs, key, JSON.stringify(result))) ? result : await getJson(runs, key, runResult);
  return { succeeded: standing?.exitCode === 0 };
}

export function verdictOn(
  { command, options }: Pick<RunRequest, 'command' | 'options'>,
  stacks: StackResult[],
): { exitCode: 0 | 1 | 2; failure?: Failure } {
  const causes = stacks.filter(({ status }) => status !== 'partial').flatMap(({ failures }) => failures[0] ?? []);
  if (causes.length > 0) return { exitCode: causes.every(({ code }) => EXITS_2.includes(code)) ? 2 : 1 };

  if (command === 'drift') return { exitCode: driftVerdict(options, stacks) };
  const { failOn } = options;
  if (failOn && stacks.some(({ changes }) => changes && meets(failOn, changes))) return { exitCode: 1 };

  if (!stacks.some(({ status }) => status === 'partial') || (command === 'deploy' && options.allowUnaddressed))
    return { exitCode: 0 };
  const left = stacks.flatMap(({ leftovers }) => leftovers).filter(({ kind }) => kind !== 'retained').length;
  const cancelled = stacks.filter(({ status }) => status === 'cancelled').length;
  const advice = {
    deploy: 'Follow the warning for each, or pass --allow-unaddressed to exit 0 in this case.',
    rollback: 'Remove the cause and run "cdkwave rollback" again, or pass --orphan with the logical id to give one up.',
  };
  const message = [
    command === 'rollback'
      ? 'The rollback did not finish.'
      : `${left} resource(s) that should be gone may still exist in AWS.`,
    command === 'deploy' || (command === 'rollback' && stacks.some(({ rollback }) => rollback === 'failed'))
      ? advice[command]
      : 'Follow the warning for each resource.',
    ...(cancelled > 0 ? [`${cancelled} stack(s) were cancelled.`] : []),
  ].join(' ');
  return { exitCode: 2, failure: { code: 'PartialFailureError', message } };
}

/** Drift that is reported trips the gate. What could not be read, accepted or reverted is something left undone. */
function driftVerdict({ driftAction, dryRun }: RunRequest['options'], stacks: StackResult[]): 0 | 1 | 2 {
  const findings = stacks.flatMap(({ drift = [] }) => drift);
  const left = findings.filter(
    (finding) => isDrift(finding) && (driftAction !== 'refresh' || finding.status === 'deleted' || finding.left),
  );
  if (left.length > 0 && (driftAction === 'report' || dryRun)) return 1;
  return left.length > 0 || findings.some(({ status }) => status === 'unreadable') ? 2 : 0;
}
