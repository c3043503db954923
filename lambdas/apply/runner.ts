import { randomUUID } from 'node:crypto';
import { OutcomeUnknown } from '../aws/aws';
import { faultOf } from '../aws/faults';
import { CdkwaveError, messageOf } from '../contract/errors';
import { type Operation, type OperationOf, type Progress, type Resource, warning } from '../contract/journal';
import { inParallel } from '../contract/parallel';
import { type Route, routeOf } from '../contract/state';
import { FailedAfterMaking, NothingMade, pending } from '../providers/provider';
import { admit, notOwned, objectionToResuming } from './admission';
import { type Access, Call } from './call';
import { isStoredEarly } from './early-intent';
import { handlerLogOf } from './handler-log';
import { explainRefusal } from './names';
import { type OutcomeOptions, Outcomes } from './outcomes';
import type { Objection } from './ownership';
import { findOurs, recover } from './recovery';
import { asTry, removalToken, RoleDelay, type RoleDelayOptions } from './role-delay';
import type { Outcome } from './scheduler';
import { Slots } from './slots';
import { type Attempt, checkpointOf, stagesOf, tokenFor } from './stages';
import type { Intent, Task } from './task';
import { reportKey, type Tracked, type TrackedCreate } from './working-state';

export interface RunnerOptions extends OutcomeOptions, RoleDelayOptions {
  access: Access;
  callTimeoutMs: number;
  /** The stack, as a suggested command that reads the app names it. */
  stackInApp: string;
}

/** How many calls of one operation may end without showing whether they took effect. */
const MOST_DOUBTS = 6;

/** Takes operations from their intent to their result, and writes each step to the journal. */
export class Runner {
  readonly slots: Slots;
  private readonly outcomes: Outcomes;
  private readonly roleDelay: RoleDelay;

  constructor(private readonly options: RunnerOptions) {
    this.slots = new Slots(options.working);
    this.outcomes = new Outcomes(options);
    this.roleDelay = new RoleDelay(options, this.outcomes);
  }

  /** How far an operation has come by the journal. Undefined if it has not begun. */
  recorded(id: string): Outcome | undefined {
    const tracked = this.options.working.operations.get(id);
    if (tracked?.status !== 'open') return tracked?.status;
    return { resumeAt: tracked.progress?.resumeAt ?? 0, since: tracked.startedAt };
  }

  /** Begins a task, or goes on with its operation, until it ends or has to wait. Throws only if the journal fails. */
  async advance(id: string, task: Task | undefined): Promise<Outcome> {
    const { working, journal } = this.options;
    if (task && !working.operations.has(id)) {
      const outcome = await this.begin(id, task);
      if (outcome) return outcome;
    }
    const tracked = working.operations.get(id);
    if (!tracked) return 'done';
    if (stagesOf(tracked.operation).length === 0) return this.outcomes.succeed(id);
    if (!tracked.progress) await journal.flushIntent(id);
    else if (tracked.progress.retry?.due) await journal.flush();
    const outcome = await this.attempt(tracked);
    // AWS has declined an update, and a replacement is to take its place.
    if (!working.operations.has(id)) return this.advance(id, task);
    if (tracked.failure) await this.addLog(tracked);
    if (typeof outcome !== 'object') await this.tidyUp(tracked);
    return outcome;
  }

  /** Follows a failure with its handler's log. That comes before any rollback, which may delete the log's group. */
  private async addLog(tracked: Tracked): Promise<void> {
    const { access, journal } = this.options;
    const { operation, progress } = tracked;
    const call = new Call(access, operation, routeFor(operation));
    if (!call.provider.logs) return;
    await journal.flush();
    const log = await handlerLogOf({ tracked, call, tokens: tokensOf(operation, progress) }, this.options);
    if (log) journal.append({ type: 'logged', id: operation.id, log });
  }

  /** A wave that died may have ended an operation without tidying up after it. */
  async tidyUpAfterCrash(): Promise<void> {
    const { operations, quietAt } = this.options.working;
    const ended = quietAt > 0 ? [...operations.values()].filter(({ status }) => status !== 'open') : [];
    await inParallel(ended, (tracked) => this.tidyUp(tracked));
  }

  /** Removes what an operation that has ended no longer needs. Whatever stays is harmless, so a fault is passed over. */
  private async tidyUp({ operation, status, progress }: Tracked): Promise<void> {
    const { access, journal, ownership } = this.options;
    if (stagesOf(operation).length === 0) return;
    const provider = access.providers.get(operation.resourceType, routeFor(operation));
    const chores: Promise<void>[] = [];
    if (provider.acknowledge) {
      await journal.flush();
      for (const token of tokensOf(operation, progress)) chores.push(provider.acknowledge(token));
    }
    if (operation.before && status === 'done') chores.push(ownership.claims.release(operation.before));
    await Promise.allSettled(chores);
  }

  /** Has the task decide what to do, and appends that intent. Gives an outcome only if there is no operation to run. */
  private async begin(id: string, task: Task): Promise<Outcome | undefined> {
    const { access, working, journal } = this.options;
    const { address, resourceType, path } = task;
    const { runId = '', stackId = '' } = working.run ?? {};
    const subject = { id, runId, address, resourceType, path, stackId, token: randomUUID() };
    const call = new Call(access, { ...subject, rollback: task.failsAs.rollback }, task.route);
    const append = async (intent: Intent): Promise<void> => {
      const sent = [intent.before, intent.after].flatMap((record) => (record ? [record.properties] : []));
      const makesCalls = intent.kind === 'create' || intent.kind === 'update' || intent.kind === 'delete';
      const sentSecrets = makesCalls ? await call.secretsToRemember(sent) : undefined;
      journal.append({ type: 'intent', operation: { ...subject, ...intent, sentSecrets } });
    };
    try {
      const intent = await task.begin(call, subject.token);
      if (!intent || 'resumeAt' in intent) return intent ?? 'done';
      const held = await this.roleDelay.holdBack(id, task, intent);
      if (held) return held;
      const isEarly = isStoredEarly(call, intent);
      if (isEarly) {
        await append(intent);
        // A failure is met again by the flush that comes before the first call.
        journal.flush().catch(() => undefined);
      }
      const admitted = await admit(this.options, call, address, intent);
      if (!isEarly || JSON.stringify(admitted) !== JSON.stringify(intent)) await append(admitted);
      if (admitted.foreignSlots) {
        const text = `${path} leaves ${admitted.foreignSlots.length} of its places as they are, because they are no longer this stack's.`;
        journal.append(warning(text, `${id} foreign`));
      }
      return undefined;
    } catch (error) {
      journal.append({ type: 'intent', operation: { ...subject, ...task.failsAs, kind: 'none' } });
      journal.append({ type: 'failed', id, failure: call.failure(error) });
      return 'failed';
    }
  }

  /** Takes an operation through its stages until it ends or has to wait. */
  private async attempt(tracked: Tracked): Promise<Outcome> {
    const { access, journal } = this.options;
    const operation = asTry(tracked.operation, tracked.progress?.retry?.count);
    const call = new Call(access, operation, routeFor(operation), () => journal.ensureLease());
    const attempt: Attempt = {
      operation,
      call,
      slots: this.slots,
      progress: tracked.progress ?? { stage: 0 },
      note: (key, text, level = 'NOTE') => journal.append({ type: 'message', key, level, text }),
    };
    try {
      return (
        (await this.roleDelay.resume(tracked, attempt)) ??
        (await this.recheckOwnership(tracked, attempt)) ??
        (await this.recoverCreate(tracked, attempt)) ??
        (await this.abortWait(tracked, attempt)) ??
        (await this.runStages(tracked, attempt))
      );
    } catch (error) {
      if (journal.broken) throw journal.broken.error;
      return this.handleError(tracked, call, withMutationNoted(attempt, error), error);
    }
  }

  /** After a wait or a crash, the resource may have become another's. */
  private async recheckOwnership(
    tracked: Tracked,
    { operation, call, progress }: Attempt,
  ): Promise<Outcome | undefined> {
    const { working, ownership } = this.options;
    const onlyPolling = !progress.doubt && working.settlingSince === undefined;
    if (onlyPolling && !tracked.progress) return undefined;
    const objection = await objectionToResuming(ownership, call, operation, onlyPolling);
    return objection && this.giveWay(tracked, call, progress, objection);
  }

  /** Before a create is sent a second time, finds out whether the first one happened. */
  private async recoverCreate(tracked: Tracked, attempt: Attempt): Promise<Outcome | undefined> {
    const { operation, call, progress } = attempt;
    if (!tracked.progress || !isCreating(operation, progress)) return undefined;
    const found = await recover(call, { ...tracked, operation }, this.options.working, this.options.clock.now());
    if (found === 'unwanted') return this.outcomes.abandon(operation.id);
    if (found === 'absent') attempt.progress = { ...progress, doubt: false };
    if (typeof found === 'object') this.finishStage(attempt, found);
    else if ((progress.doubts ?? 0) >= MOST_DOUBTS) throw tooManyDoubts(found === 'repeat');
    return undefined;
  }

  /**
   * Once a run has failed or been cancelled, a provider may give up a wait. That is offered only where failing loses
   * nothing: for a create whose resource is in the journal, and for an update. The rollback then deals with either.
   */
  private async abortWait(tracked: Tracked, { operation, call, progress }: Attempt): Promise<Outcome | undefined> {
    const { working } = this.options;
    const isWaiting = progress.resumeAt !== undefined && !progress.doubt;
    const isTracked = operation.kind === 'update' || (operation.kind === 'create' && progress.resource !== undefined);
    if (!call.provider.abort || !working.hasFailed || working.phase !== 'forward' || !isWaiting || !isTracked)
      return undefined;
    const request = await call.existing({ ...operation.after, ...progress.resource }, 'recorded');
    if (!(await call.provider.abort(call.context, { ...request, checkpoint: checkpointOf(call, progress) })))
      return undefined;
    const error = new CdkwaveError('RUN_CANCELLED', 'It was stopped, because the run had failed or been cancelled.');
    return this.outcomes.fail(tracked, call, progress, error);
  }

  private async runStages(tracked: Tracked, attempt: Attempt): Promise<Outcome> {
    for (const stage of stagesOf(attempt.operation).slice(attempt.progress.stage)) {
      const step = await stage(attempt);
      if (step.status === 'pending') {
        const progress = { ...withMutationNoted(attempt), checkpoint: step.checkpoint, doubt: false };
        return this.outcomes.wait(tracked, attempt.call, progress, step);
      }
      this.finishStage(attempt, step.value);
    }
    return this.outcomes.succeed(attempt.operation.id, attempt.progress.resource);
  }

  /** Moves on to the next stage. If that one makes calls of its own, the journal first learns of the resource. */
  private finishStage(attempt: Attempt, resource: Resource | undefined): void {
    const { operation, call, progress: was } = attempt;
    const progress = { stage: was.stage + 1, resource: resource ?? was.resource, doubts: was.doubts, retry: was.retry };
    attempt.progress = progress;
    if (progress.stage < stagesOf(operation).length && call.provider.complete)
      this.options.journal.append({ type: 'progress', id: operation.id, progress });
  }

  /** Ends an operation whose resource has become another's since its intent. */
  private giveWay(tracked: Tracked, call: Call, progress: Progress, objection: Objection): Outcome {
    const { working, journal } = this.options;
    const { operation } = tracked;
    const { id, address, kind, before } = operation;
    if (kind !== 'delete') return this.outcomes.fail(tracked, call, progress, notOwned(working, address, objection));
    const leftover = working.reports.notOurs({ address, record: before }, objection);
    if (operation.deleteFirst) journal.append({ type: 'leftover', key: reportKey(operation), leftover });
    else
      journal.append({
        type: 'intent',
        operation: { ...operation, kind: 'retain', deleteFirst: undefined, report: leftover },
      });
    return this.outcomes.succeed(id);
  }

  /** An error that may pass leads to another attempt later. Any other ends the operation. */
  private async handleError(tracked: Tracked, call: Call, progress: Progress, error: unknown): Promise<Outcome> {
    const { operation } = tracked;
    const creating = isCreating(operation, progress);
    const doubts = (progress.doubts ?? 0) + 1;
    const backOff = pending(messageOf(error), 500 * 2 ** doubts);
    if (error instanceof OutcomeUnknown) {
      if (doubts > MOST_DOUBTS) return this.outcomes.fail(tracked, call, { ...progress, doubt: true }, error);
      // A create that is still on its way must land before we look for it.
      const delayMs = creating && call.provider.recovery !== 'repeat' ? this.options.callTimeoutMs : backOff.delayMs;
      return this.outcomes.pause(tracked, { ...progress, doubt: true, doubts }, delayMs);
    }
    const fault = faultOf(error);
    if (fault === 'throttled') return this.outcomes.wait(tracked, call, progress, backOff);
    if (fault !== 'refused' && doubts < MOST_DOUBTS)
      return this.outcomes.wait(tracked, call, { ...progress, doubts }, backOff);

    if (error instanceof FailedAfterMaking && operation.after) {
      const resource = await call
        .storable(error.made, operation.after)
        .catch(() => ({ physicalId: error.made.physicalId, attributes: {} }));
      return this.roleDelay.refused(tracked, call, { ...progress, resource }, error);
    }
    return creating
      ? this.failCreate({ ...tracked, operation }, call, progress, error)
      : this.roleDelay.refused(tracked, call, progress, error);
  }

  /** A create has been refused, but something may exist all the same. It is looked for, so that it is not lost. */
  private async failCreate(tracked: TrackedCreate, call: Call, progress: Progress, error: unknown): Promise<Outcome> {
    const { operation } = tracked;
    const canLook = call.provider.recovery === 'name' || call.provider.recovery === 'tag';
    // The create call took effect, and the provider threw afterwards.
    const mayHaveMade = progress.mutated === true && !(error instanceof NothingMade);
    // Or an earlier try that we could not find has landed after all, and is what this one ran into.
    const mayHaveLanded = (progress.doubts ?? 0) > 0 && canLook && !(error instanceof CdkwaveError);
    if (mayHaveMade && !canLook) return this.outcomes.fail(tracked, call, { ...progress, doubt: true }, error);
    try {
      const found = mayHaveMade || mayHaveLanded ? await findOurs(call, operation, this.options.working) : undefined;
      if (found && mayHaveLanded)
        return this.outcomes.pause(tracked, { stage: 1, resource: found, retry: progress.retry }, 0);
      if (found)
        return await this.roleDelay.refused(tracked, call, { ...progress, resource: found, doubt: false }, error);
      if (mayHaveMade) return this.outcomes.fail(tracked, call, { ...progress, doubt: true }, error);
    } catch (unproven) {
      const foreign = unproven instanceof CdkwaveError && unproven.code === 'NAME_TAKEN';
      return this.outcomes.fail(tracked, call, { ...progress, doubt: true }, foreign ? unproven : error);
    }
    return this.roleDelay.refused(
      tracked,
      call,
      progress,
      explainRefusal(call, operation, this.options.stackInApp, error),
    );
  }
}

/** Remembers that a create's call took effect, unless its answer was lost: recovery deals with that. */
function withMutationNoted({ call, operation, progress }: Attempt, error?: unknown): Progress {
  const tookEffect = call.mutated && isCreating(operation, progress) && !(error instanceof OutcomeUnknown);
  return tookEffect ? { ...progress, mutated: true } : progress;
}

/** Whether the operation is a create whose own call has not yet been seen to succeed. */
function isCreating(operation: Operation, { stage, retry }: Progress): operation is OperationOf<'create'> {
  return operation.kind === 'create' && stage === 0 && retry?.due !== 'removal';
}

/** The token of every request that an operation may have sent, in the order in which they would be. */
function tokensOf(operation: Operation, progress: Progress | undefined): string[] {
  const tries = Array.from({ length: (progress?.retry?.count ?? 0) + 1 }, (_, count) => asTry(operation, count));
  if (operation.kind === 'create')
    return tries.flatMap((each, count) => (count === 0 ? [each.token] : [removalToken(each), each.token]));
  return tries.flatMap((each) => stagesOf(each).map((_, stage) => tokenFor(each, stage)));
}

/** An update to or from properties that only Cloud Control handles has to go through it. */
function routeFor({ before, after }: Operation): Route {
  return [before, after].some((record) => record && routeOf(record) === 'cc-api') ? 'cc-api' : 'sdk';
}

function tooManyDoubts(mayExist: boolean): CdkwaveError {
  const message = `AWS gave no clear answer to ${MOST_DOUBTS} attempts to create it. Deploy again when the service has recovered.`;
  return new CdkwaveError(mayExist ? 'OUTCOME_UNKNOWN' : 'RESOURCE_FAILED', message);
}
