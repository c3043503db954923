import * as z from 'zod';
import { addressIn, topLevelOf } from '../contract/address';
import { CdkwaveError, toFailure } from '../contract/errors';
import type { EventType, RunEvent } from '../contract/events';
import { runKeys, type StackRef } from '../contract/keys';
import { type RequestedStack, runRequest } from '../contract/request';
import { type StackResult, stackResult } from '../contract/results';
import type { StackCursor } from '../contract/tasks';
import type { Plan } from '../plan/plan';
import { publish } from '../store/feed';
import { StackLock } from '../store/lock';
import { getJson, putOnce } from '../store/objects';
import { stackEvent } from './events';
import { emptyResult } from './result';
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

  constructor(
    private readonly services: Services,
    readonly cursor: StackCursor,
    readonly run: AcceptedRun,
    readonly requested: RequestedStack,
    /** A preview, such as a diff or a dry run, takes no lock and writes no state. */
    readonly isPreview: boolean,
  ) {
    this.runId = cursor.runId;
    this.stack = { name: topLevelOf(requested.name), region: requested.region };
    this.lock = new StackLock(services.state, this.stack, services.execution.Id);
  }

  /** The addresses that `options.orphan` names. A request for `Parent~Child` names that nested stack, or rows in it. */
  get namedAddresses(): string[] {
    const scope = this.requested.name.split('~').slice(1).join('~');
    const { orphan } = this.run.options;
    return scope !== '' && orphan.length === 0 ? [scope] : orphan.map((logicalId) => addressIn(scope, logicalId));
  }

  get elapsedMs(): number {
    return this.services.clock.now() - Date.parse(this.services.execution.StartTime);
  }

  /** The task's answer to the machine: which task to run next, and how long to sleep first. */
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

  /** Stores the stack's result, unless it has one already, and sends the machine to `release`. */
  async end(result: StackResult): Promise<StackCursor> {
    const body = JSON.stringify({ result, endedAt: this.services.clock.now() });
    await putOnce(this.services.runs, runKeys.stackResult(this.runId, this.cursor.stack), body);
    return this.next('release');
  }

  fail(error: CdkwaveError, status: StackResult['status'] = 'failed'): Promise<StackCursor> {
    return this.end(emptyResult(this.stack, { status, failures: [toFailure(error)], durationMs: this.elapsedMs }));
  }
}

export function cancellation(): CdkwaveError {
  return new CdkwaveError('RUN_CANCELLED', 'The run was cancelled.');
}
