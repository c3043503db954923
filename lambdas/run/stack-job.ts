import * as z from 'zod';
import { stackEvent } from '../apply/events';
import { emptyResult } from '../apply/report';
import { topLevelOf } from '../contract/address';
import { CdkwaveError, toFailure } from '../contract/errors';
import type { EventType, RunEvent } from '../contract/events';
import { runKeys, type StackRef } from '../contract/keys';
import { type RequestedStack, runRequest } from '../contract/request';
import { type StackResult, stackResult } from '../contract/results';
import type { StackCursor } from '../contract/tasks';
import type { Plan } from '../plan/plan';
import { guarded } from '../secrets/boundary';
import { publish } from '../store/feed';
import { StackLock } from '../store/lock';
import { getJson, putOnce } from '../store/objects';
import type { Vault } from '../store/vault';
import type { Services } from './services';

/** A request as `order` accepted it. Later tasks read this copy, which a deployer cannot change. */
export const acceptedRun = runRequest.extend({
  startedAt: z.string(),
  /** For each stack, the stacks that must end well before it starts. */
  after: z.array(z.array(z.number())),
});
export type AcceptedRun = z.infer<typeof acceptedRun>;

export const storedResult = z.object({ result: stackResult, endedAt: z.number() });

/** Past this many turns each wait is a second longer than the last, so that a week fits in an execution's history. */
const FREE_TURNS = 500;
const LONGEST_FORCED_WAIT_SECONDS = 900;

/** One stack of one run, as each task of the `stack` machine sees it. */
export class StackJob {
  readonly runId: string;
  /** The top-level stack, whatever the request named. */
  readonly stack: StackRef;
  readonly lock: StackLock;

  private constructor(
    private readonly services: Services,
    readonly cursor: StackCursor,
    readonly run: AcceptedRun,
    readonly requested: RequestedStack,
  ) {
    this.runId = cursor.runId;
    this.stack = { name: topLevelOf(requested.name), region: requested.region };
    this.lock = new StackLock(services.state, this.stack, services.execution.Id);
  }

  static async open(services: Services, cursor: StackCursor): Promise<StackJob> {
    const run = await getJson(services.runs, runKeys.run(cursor.runId), acceptedRun);
    const requested = run?.stacks[cursor.stack];
    if (!run || !requested) throw new CdkwaveError('REQUEST_INVALID', 'No run has accepted this stack.');
    return new StackJob(services, cursor, run, requested);
  }

  /** A diff, a dry run or a drift report takes no lock and writes no state. */
  get isPreview(): boolean {
    const { command, options } = this.run;
    return command === 'diff' || options.dryRun || (command === 'drift' && options.driftAction === 'report');
  }

  get elapsedMs(): number {
    return this.services.clock.now() - Date.parse(this.services.execution.StartTime);
  }

  next(next: StackCursor['next'], waitMs = 0): StackCursor {
    const { contract, runId, stack, turn } = this.cursor;
    const forced = next === 'release' ? 0 : Math.min(LONGEST_FORCED_WAIT_SECONDS, turn - FREE_TURNS);
    return { contract, runId, stack, next, waitSeconds: Math.max(0, forced, Math.ceil(waitMs / 1000)), turn: turn + 1 };
  }

  event(key: string, type: EventType, fields?: Partial<RunEvent>): RunEvent {
    return stackEvent(this.stack, key, this.services.clock.now(), type, fields);
  }

  publish(events: RunEvent[]): Promise<void> {
    return publish(this.services.runs, this.runId, this.cursor.stack, events);
  }

  async isCancelled(): Promise<boolean> {
    return (await this.services.runs.get(runKeys.cancel(this.runId))) !== undefined;
  }

  async plan(stack = this.cursor.stack): Promise<Plan | undefined> {
    const stored = await this.services.runs.get(runKeys.plan(this.runId, stack));
    return stored && (JSON.parse(stored.body) as Plan);
  }

  async result(stack = this.cursor.stack): Promise<StackResult | undefined> {
    return (await getJson(this.services.runs, runKeys.stackResult(this.runId, stack), storedResult))?.result;
  }

  /** The first result stands. */
  async end(result: StackResult): Promise<StackCursor> {
    const body = JSON.stringify({ result, endedAt: this.services.clock.now() });
    await putOnce(this.services.runs, runKeys.stackResult(this.runId, this.cursor.stack), body);
    return this.next('release');
  }

  fail(error: CdkwaveError, status: StackResult['status'] = 'failed'): Promise<StackCursor> {
    return this.end(emptyResult(this.stack, { status, failures: [toFailure(error)], durationMs: this.elapsedMs }));
  }
}

/** Runs a task of the `stack` machine. A failure that a user can act on ends the stack; any other is the machine's to retry. */
export async function stackTask(
  services: Services & { vault?: Vault },
  cursor: StackCursor,
  task: (job: StackJob) => Promise<StackCursor>,
): Promise<StackCursor> {
  // Only a task with a vault can hold a secret. Its own services are changed, so that it keeps no unguarded bucket.
  if (services.vault) Object.assign(services, guarded(services, services.vault));
  const job = await StackJob.open(services, cursor);
  try {
    refuseRedrive(services);
    return await task(job);
  } catch (error) {
    if (!(error instanceof CdkwaveError)) throw error;
    return job.fail(error);
  }
}

/** Its lock went stale when it ended, so another run may have changed the stack since. */
export function refuseRedrive({ execution }: Services): void {
  if (execution.RedriveCount)
    throw new CdkwaveError('RUN_REDRIVEN', 'A run cannot be redriven. Run the command again.');
}

export function cancellation(): CdkwaveError {
  return new CdkwaveError('RUN_CANCELLED', 'The run was cancelled.');
}

export function noState({ name, region }: StackRef): CdkwaveError {
  return new CdkwaveError(
    'NOT_FOUND',
    `${name} has no state in ${region}. "cdkwave state list" shows the stacks that have.`,
  );
}
