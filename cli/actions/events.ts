import { CdkwaveError } from '../../lambdas/contract/errors';
import type { PastRun, RunEvent } from '../../lambdas/contract/events';
import type { StackRef } from '../../lambdas/contract/keys';
import { FeedReader } from '../../lambdas/store/readers';
import { ControlPlane } from '../control-plane';
import type { Host } from '../host';
import { findStack, JOURNAL, LOCK, type Stored } from '../inventory';
import { checkRunId, checkTopLevel } from '../names';
import { type GlobalOptions, sameTarget } from '../options';
import { inParallel } from '../../lambdas/contract/parallel';
import { describeEvent } from '../render/events';
import { duration, table } from '../render/format';
import { bold, dim, type Text } from '../text';
import { requestOf } from '../run/request';

/** How far back to look for a run that has not reached the stack's history. */
const RECENT_EXECUTIONS = 50;

export async function events(
  name: string,
  options: GlobalOptions & { run?: string; stackRegion?: string },
  host: Host,
): Promise<void> {
  checkTopLevel(name);
  if (options.run !== undefined) checkRunId(options.run);
  const plane = await ControlPlane.find(options, host);
  const stack = await findStack(plane.state, name, options.stackRegion, () => true);
  if (options.run !== undefined) {
    const found = await eventsOf(plane, stack, options.run);
    if (host.jsonMode) return host.json(found);
    return host.out(
      ...found.map((event): Text => [
        dim(event.timestamp),
        ' ',
        event.eventType,
        ' ',
        bold(event.stackName),
        ': ',
        describeEvent(event),
      ]),
    );
  }
  const runs = await runsOf(plane, stack);
  if (host.jsonMode) return host.json(runs);
  if (runs.length === 0) return host.say(`${name} has no recorded runs.`);
  const cells = runs.map(({ runId, command = '', result = '', startedAt, finishedAt }) => [
    runId,
    command,
    result,
    startedAt,
    finishedAt ? duration(Date.parse(finishedAt) - Date.parse(startedAt)) : '',
  ]);
  host.out(...table(['RUN', 'COMMAND', 'RESULT', 'STARTED', 'TOOK'], cells));
  host.say(`For a run's events: cdkwave events ${name} --run RUN${sameTarget(options)}`);
}

/** A run enters the history as it ends. One that is going on, or was killed, has left a lock or a journal instead. */
async function runsOf(plane: ControlPlane, stack: Stored): Promise<PastRun[]> {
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
    const changes = request?.command !== 'diff' && !request?.options.dryRun;
    if (!changes || placeIn(request?.stacks, stack) < 0) return [];
    return [{ runId, command: request?.command, startedAt: startDate?.toISOString() ?? '', result: status }];
  });
  return [...open.flat(), ...history].sort((a, b) => b.startedAt.localeCompare(a.startedAt));
}

async function eventsOf(plane: ControlPlane, stack: StackRef, runId: string): Promise<RunEvent[]> {
  const kept = await plane.state.events(stack, runId);
  if (kept) return kept;
  const place = placeIn((await requestOf(plane, runId))?.stacks, stack);
  if (place >= 0) return (await new FeedReader(plane.runs, runId, place).poll()).events;
  throw new CdkwaveError(
    'NOT_FOUND',
    `${stack.name} has no run ${runId}. "cdkwave events ${stack.name}" lists its runs.`,
  );
}

function placeIn(stacks: Partial<StackRef>[] | undefined, { name, region }: StackRef): number {
  return stacks?.findIndex((stack) => stack.name === name && stack.region === region) ?? -1;
}
