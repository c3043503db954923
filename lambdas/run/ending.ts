import { Journal } from '../apply/journal';
import { changedNothing, emptyResult, resultOf } from '../apply/report';
import { CdkwaveError, type Failure, toFailure } from '../contract/errors';
import { runKeys, type StackRef } from '../contract/keys';
import type { StackResult } from '../contract/results';
import type { StackState } from '../contract/state';
import type { StackCursor } from '../contract/tasks';
import type { Plan } from '../plan/plan';
import { StackTree } from '../store/stack-tree';
import type { Services } from './services';
import { type StackJob, stackTask } from './stack-job';

// The result of a stack whose run was cut short by an error, a crash or a stop. It is read from the stored journal.

interface Subject {
  runId: string;
  /** The stack's place in its run. */
  place: number;
  stack: StackRef;
  elapsedMs: number;
  isPreview?: boolean;
}

export function subjectOf({ runId, cursor, stack, elapsedMs, isPreview }: StackJob): Subject {
  return { runId, place: cursor.stack, stack, elapsedMs, isPreview };
}

/** Runs a task of the `stack` machine. If it fails, the stack's result says what the run had done until then. */
export function reportingTask(
  services: Services,
  cursor: StackCursor,
  task: (job: StackJob) => Promise<StackCursor>,
): Promise<StackCursor> {
  return stackTask(services, cursor, (job) =>
    task(job).catch(async (error: unknown) => {
      if (!(error instanceof CdkwaveError)) throw error;
      return job.end(await resultAfter(services, subjectOf(job), toFailure(error)));
    }),
  );
}

/** It never throws: what cannot be read is left out, and nothing is claimed about it. */
export async function resultAfter(services: Services, subject: Subject, failure: Failure): Promise<StackResult> {
  const { runId, place, stack, elapsedMs, isPreview } = subject;
  const bare = emptyResult(stack, { failures: [failure], durationMs: elapsedMs });
  if (isPreview) return { ...bare, unchanged: true };
  const read = await Promise.all([Journal.read(services, stack), services.runs.get(runKeys.plan(runId, place))]).catch(
    () => undefined,
  );
  if (!read) return bare;
  const [{ entries }, stored] = read;
  // A run stores its plan before it opens the journal, so one with no plan can only have settled another.
  if (!stored) return { ...bare, unchanged: changedNothing({ runId }, entries) };
  if (!entries.some((entry) => entry.type === 'opened' && entry.runId === runId && entry.stack === place)) return bare;

  const state = await StackTree.load(services.state, stack).then(
    (tree) => tree.state(),
    (): StackState => ({ resources: new Map(), orphans: [], facts: new Map() }),
  );
  // It loads the table of resource types, which the control function does not otherwise need to start.
  const { Ledger } = await import('../apply/ledger');
  const ledger = new Ledger(stack, state, entries);
  const result = resultOf(JSON.parse(stored.body) as Plan, ledger, elapsedMs);
  const unsettled = `The run could not close its journal, so the records of ${stack.name} may not show what it did. The next command that changes the stack settles that first.`;
  return {
    ...result,
    status: 'failed',
    failures: [...result.failures, failure],
    warnings: [...(result.warnings ?? []), unsettled],
  };
}
