import { CdkwaveError } from '../../lambdas/contract/errors';
import type { PastRun, RunEvent } from '../../lambdas/contract/events';
import type { StackRef } from '../../lambdas/contract/keys';
import { inParallel } from '../../lambdas/contract/parallel';
import { stackEvents } from '../../lambdas/store/readers';
import type { Session } from '../configuration';
import { ControlPlane } from '../control-plane';
import { findStack, JOURNAL, LOCK, type Stored } from '../inventory';
import { checkRunId, checkTopLevel } from '../names';
import { traitsOf } from '../render/command-traits';
import { requestOf } from '../run-request';

/** How far back to look for a run that has not reached the stack's history. */
const RECENT_EXECUTIONS = 50;

export interface StackChoice {
  name: string;
  region?: string;
}

/** A stack's runs, newest first. */
export async function pastRuns(session: Session, choice: StackChoice): Promise<PastRun[]> {
  const { plane, stack } = await locate(session, choice);
  // A run enters the history as it ends. One that is going on, or was killed, has left a lock or a journal instead.
  const unsettled = stack.files.includes(LOCK) || stack.files.includes(JOURNAL);
  const [history, executions] = await Promise.all([
    plane.state.history(stack),
    unsettled ? plane.executions(RECENT_EXECUTIONS, ['run']) : [],
  ]);
  const unrecorded = executions.filter(
    ({ name, status }) => status !== 'SUCCEEDED' && !history.some(({ runId }) => runId === name),
  );
  const open = await inParallel(unrecorded, async ({ name: runId = '', status, startDate }): Promise<PastRun[]> => {
    const request = await requestOf(plane, runId);
    const changes = traitsOf(request?.command).shows !== 'plan' && !request?.options.dryRun;
    if (!changes || placeIn(request?.stacks, stack) < 0) return [];
    return [{ runId, command: request?.command, startedAt: startDate?.toISOString() ?? '', result: status }];
  });
  return [...open.flat(), ...history].sort((a, b) => b.startedAt.localeCompare(a.startedAt));
}

/** What one run did to a stack. */
export async function runEvents(session: Session, choice: StackChoice, runId: string): Promise<RunEvent[]> {
  checkRunId(runId);
  const { plane, stack } = await locate(session, choice);
  const kept = await plane.state.events(stack, runId);
  if (kept) return kept;
  const place = placeIn((await requestOf(plane, runId))?.stacks, stack);
  if (place >= 0) return stackEvents(plane.runs, runId, place, stack);
  throw new CdkwaveError(
    'NOT_FOUND',
    `${stack.name} has no run ${runId}. "cdkwave events ${stack.name}" lists its runs.`,
  );
}

/** A stack that was destroyed still has its history, so any file in the bucket counts. */
async function locate(
  session: Session,
  { name, region }: StackChoice,
): Promise<{ plane: ControlPlane; stack: Stored }> {
  checkTopLevel(name);
  const plane = await ControlPlane.find(session);
  return { plane, stack: await findStack(plane, name, region, () => true) };
}

function placeIn(stacks: Partial<StackRef>[] | undefined, { name, region }: StackRef): number {
  return stacks?.findIndex((stack) => stack.name === name && stack.region === region) ?? -1;
}
