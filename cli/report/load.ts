import type * as z from 'zod';
import { otherAccount } from '../../lambdas/contract/accounts';
import { topLevelOf } from '../../lambdas/contract/address';
import { RUNS_KEPT_DAYS } from '../../lambdas/contract/control-plane';
import { CdkwaveError } from '../../lambdas/contract/errors';
import type { RunEvent } from '../../lambdas/contract/events';
import { groupBy } from '../../lambdas/contract/groups';
import { jobKeys } from '../../lambdas/contract/jobs';
import { runKeys } from '../../lambdas/contract/keys';
import { type Origin, originOf } from '../../lambdas/contract/origin';
import { inParallel } from '../../lambdas/contract/parallel';
import type { Postponement } from '../../lambdas/contract/postponed';
import { isReleaseName } from '../../lambdas/contract/release';
import type { RunResult, StackResult } from '../../lambdas/contract/results';
import {
  endedStack,
  type PlanOutline,
  planOutline,
  type RunOutline,
  runOutline,
} from '../../lambdas/contract/stored-run';
import { getJson } from '../../lambdas/store/readers';
import type { ControlPlane, Execution } from '../control-plane';
import { feedOf } from '../pretended/feed';
import { traitsOf } from '../render/command-traits';
import { topKey } from '../render/stack-keys';
import { hasExpired, requestOf } from '../run-request';

export interface StackRecord {
  name: string;
  region: string;
  /** Absent for the home account. */
  account?: string;
  /** From 0, in a run with `--stage`. */
  stage?: number;
  /** Oldest first, with those of its nested stacks. */
  events: RunEvent[];
  /** Its preview, if `--ask-once` has made one and its turn has not come. */
  plan?: PlanOutline;
  result?: StackResult;
  /** What it kept for its readers, if a later pass of this run went on to clean up. */
  postponed?: Postponement;
}

/** All that is known of a run at one moment. Times are in milliseconds since the epoch. */
export interface RunRecord {
  runId: string;
  command?: string;
  dryRun: boolean;
  requester?: string;
  /** The requester's `aws:userid`, if IAM proved it. */
  requesterId?: string;
  origin?: Origin;
  /** The control plane's account. */
  home?: string;
  /** `aborted`: its execution ended and left no result. */
  state: 'running' | 'aborted' | 'ended';
  start: number;
  /** When it was read, for a run that is still going. */
  end: number;
  result?: RunResult;
  stacks: StackRecord[];
  /** The events of the questions that `--ask-once` put. */
  questions: RunEvent[];
}

export type RunSource = Pick<ControlPlane, 'runs' | 'execution'> & Partial<Pick<ControlPlane, 'info'>>;

export async function loadRun(plane: RunSource, runId: string, now = Date.now()): Promise<RunRecord> {
  const { runs } = plane;
  const home = plane.info?.account;
  // The result is written before the execution ends, so in this order a run that has just ended never looks aborted.
  const execution = await plane.execution(runId);
  const [{ events, result }, accepted] = await Promise.all([
    feedOf(plane, runId).poll(),
    getJson(runs, runKeys.run(runId), runOutline),
  ]);
  const request = accepted ?? (await requestOf(plane, runId));
  const scrub = result?.scrub;
  const machine = scrub ? 'scrub' : result?.driftSweep ? 'drift-sweep' : (execution?.machine ?? 'run');
  const command = machine === 'run' ? (request?.command ?? result?.command) : machine;
  if (!result && !accepted) checkKnown(runId, execution, now);

  const named: RunOutline['stacks'] =
    request?.stacks ?? result?.stacks.map(({ stack, region, account }) => ({ name: stack, region, account })) ?? [];
  const eventsByStack = groupBy(events, (event) => topKey(event.stackName, event));
  // Of many stacks, most may have no plan or result yet. Two listings save asking for each.
  const folders = [jobKeys.results(runId), runKeys.plan(runId, 0).replace(/[^/]+$/, '')];
  const listed =
    accepted && named.length > 1
      ? new Set((await Promise.all(folders.map((folder) => runs.list(folder)))).flat())
      : undefined;
  const read = async <T>(key: string, schema: z.ZodType<T>): Promise<T | undefined> =>
    listed?.has(key) === false ? undefined : getJson(runs, key, schema);
  const planOf = async (stack: number): Promise<PlanOutline | undefined> =>
    (await read(runKeys.plan(runId, stack), planOutline)) ??
    (accepted?.options.askOnce ? read(jobKeys.plan(runId, { stack, pass: 'preview' }), planOutline) : undefined);
  const stacks = await inParallel(
    traitsOf(command).shows === 'findings' ? [] : named,
    async ({ name, region = '', account: asked, stage }, place): Promise<StackRecord> => {
      const account = otherAccount(asked, home ?? '');
      const key = topKey(name, { region, account });
      const hasCleanedUp = listed?.has(jobKeys.result(runId, { stack: place, pass: 'clean-up' }));
      const applied = !result || hasCleanedUp ? await read(runKeys.stackResult(runId, place), endedStack) : undefined;
      return {
        name: topLevelOf(name),
        region,
        account,
        events: eventsByStack.get(key) ?? [],
        stage,
        plan: accepted && (await planOf(place)),
        result: result ? result.stacks.find((each) => topKey(each.stack, each) === key) : applied?.result,
        postponed: applied?.result.postponed,
      };
    },
  );

  const state = result ? 'ended' : execution && execution.status !== 'RUNNING' ? 'aborted' : 'running';
  const stopped = result ? Date.parse(result.finishedAt) : (execution?.stoppedAt?.getTime() ?? now);
  const startedAt = result?.startedAt ?? accepted?.startedAt;
  const start = startedAt === undefined ? stopped : Date.parse(startedAt);
  const end = events.reduce(
    (latest, { timestamp }) => Math.max(latest, Date.parse(timestamp)),
    Math.max(start, stopped),
  );
  const dryRun = (scrub?.options ?? request?.options ?? result?.options)?.dryRun === true;
  const questions = events.filter(({ stackName }) => isReleaseName(stackName));
  const by = {
    requester: request?.requester,
    requesterId: accepted?.sender?.userId,
    origin: request && originOf(request),
  };
  return { runId, command, dryRun, ...by, home, state, start, end, result, stacks, questions };
}

function checkKnown(runId: string, execution: Execution | undefined, now: number): void {
  const older = `Runs are kept for ${RUNS_KEPT_DAYS} days; "cdkwave events STACK" shows a stack's older ones.`;
  if (!execution) {
    const message = `This control plane has no run ${runId}. "cdkwave runs" lists those that it has. ${older}`;
    throw new CdkwaveError('NOT_FOUND', message);
  }
  if (hasExpired(execution, now)) throw new CdkwaveError('NOT_FOUND', `Run ${runId} has expired. ${older}`);
}
