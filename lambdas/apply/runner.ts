import { randomUUID } from 'node:crypto';
import { OutcomeUnknown } from '../aws/aws';
import { faultOf } from '../aws/faults';
import type { Clock } from '../contract/clock';
import { CdkwaveError, messageOf } from '../contract/errors';
import type { Operation, Progress, Resource } from '../contract/journal';
import { own } from '../contract/json';
import { inParallel } from '../contract/parallel';
import { type Route, routeOf } from '../contract/state';
import { FailedAfterMaking, NothingMade, type Pending, pending } from '../providers/provider';
import { admit, notOwned, objectionToResuming } from './admission';
import { type Access, Call } from './call';
import type { Journal } from './journal';
import { type Ledger, reportKey, type Tracked } from './ledger';
import { explainRefusal } from './names';
import type { Objection, Ownership } from './ownership';
import { findOurs, recover } from './recovery';
import type { Outcome, Waiting } from './scheduler';
import { Slots } from './slots';
import { stagesOf, tokenFor } from './stages';

/** An operation, but for what the runner fills in. */
export type Draft = Omit<Operation, 'id' | 'runId' | 'address' | 'resourceType' | 'path' | 'token' | 'stackId'>;

/** A node of a graph. It becomes an operation once it has begun. */
export interface Task {
  address: string;
  resourceType: string;
  path: string;
  route: Route;
  /** How it is shown if it fails before it has an operation. */
  failsAs: Omit<Draft, 'kind'>;
  /** Decides what to do, and may read but not change anything. Undefined when there is nothing to do. */
  begin(call: Call, token: string): Promise<Draft | Waiting | undefined>;
}

export interface RunnerOptions {
  access: Access;
  journal: Journal;
  ledger: Ledger;
  ownership: Ownership;
  clock: Clock;
  callTimeoutMs: number;
  timeoutsMs: Record<string, number>;
}

const DEFAULT_TIMEOUT_MS = 30 * 60_000;
const LONGEST_POLL_MS = 60_000;
/** How many calls of one operation may go without a clear answer. */
const MOST_DOUBTS = 6;

/** Takes operations from their intent to their result, and writes each step to the journal. */
export class Runner {
  readonly slots: Slots;

  constructor(private readonly options: RunnerOptions) {
    this.slots = new Slots(options.ledger);
  }

  recorded(id: string): Outcome | undefined {
    const tracked = this.options.ledger.operations.get(id);
    if (tracked?.status !== 'open') return tracked?.status;
    return { resumeAt: tracked.progress?.resumeAt ?? 0, since: tracked.startedAt };
  }

  /** Throws only when the journal can no longer be written. */
  async advance(id: string, task: Task | undefined): Promise<Outcome> {
    const { ledger, journal } = this.options;
    if (task && !ledger.operations.has(id)) {
      const outcome = await this.begin(id, task);
      if (outcome) return outcome;
    }
    const tracked = ledger.operations.get(id);
    if (!tracked) return 'done';
    if (stagesOf(tracked.operation).length === 0) return this.succeed(id);
    if (!tracked.progress) await journal.flush();
    const outcome = await this.attempt(tracked);
    if (typeof outcome !== 'object') await this.tidyUp(tracked);
    return outcome;
  }

  /** A wave that died may have ended an operation without tidying up after it. */
  async tidyUpAfterCrash(): Promise<void> {
    const { operations, quietAt } = this.options.ledger;
    const ended = quietAt > 0 ? [...operations.values()].filter(({ status }) => status !== 'open') : [];
    await inParallel(ended, (tracked) => this.tidyUp(tracked));
  }

  /** Removes what an operation that has ended no longer needs. Whatever stays is harmless, so a fault is passed over. */
  private async tidyUp({ operation, status }: Tracked): Promise<void> {
    const { access, journal, ownership } = this.options;
    const stages = stagesOf(operation);
    if (stages.length === 0) return;
    const provider = access.providers.get(operation.resourceType, routeFor(operation));
    const chores: Promise<void>[] = [];
    if (provider.acknowledge) {
      await journal.flush();
      const requests = operation.kind === 'create' ? [0] : stages.keys();
      for (const stage of requests) chores.push(provider.acknowledge(tokenFor(operation, stage)));
    }
    if (operation.before && status === 'done') chores.push(ownership.claims.release(operation.before));
    await Promise.allSettled(chores);
  }

  private async begin(id: string, task: Task): Promise<Outcome | undefined> {
    const { access, ledger, journal } = this.options;
    const { address, resourceType, path } = task;
    const { runId = '', stackId = '' } = ledger.run ?? {};
    const subject = { id, runId, address, resourceType, path, stackId, token: randomUUID() };
    const call = new Call(access, subject, task.route);
    try {
      const draft = await task.begin(call, subject.token);
      if (!draft || 'resumeAt' in draft) return draft ?? 'done';
      const admitted = await admit(this.options, call, address, draft);
      journal.append({ type: 'intent', operation: { ...subject, ...admitted } });
      if (admitted.foreignSlots) {
        const text = `${path} leaves ${admitted.foreignSlots.length} of its places as they are, because they are no longer this stack's.`;
        journal.append({ type: 'message', key: `${id} foreign`, level: 'WARNING', text });
      }
      return undefined;
    } catch (error) {
      journal.append({ type: 'intent', operation: { ...subject, ...task.failsAs, kind: 'none' } });
      journal.append({ type: 'failed', id, failure: call.failure(error) });
      return 'failed';
    }
  }

  private async attempt(tracked: Tracked): Promise<Outcome> {
    const { access, journal, ledger } = this.options;
    const { operation } = tracked;
    const { id } = operation;
    const call = new Call(access, operation, routeFor(operation), () => journal.ensureLease());
    const stages = stagesOf(operation);
    const note = (key: string, text: string, level: 'NOTE' | 'WARNING' = 'NOTE'): void =>
      journal.append({ type: 'message', key, level, text });
    const resumed = tracked.progress !== undefined;
    let progress: Progress = tracked.progress ?? { stage: 0 };
    const reach = (stage: number, resource: Resource | undefined): void => {
      progress = { stage, resource: resource ?? progress.resource, doubts: progress.doubts };
      if (stage < stages.length && call.provider.complete) journal.append({ type: 'progress', id, progress });
    };
    try {
      const onlyPolling = !progress.doubt && ledger.settlingSince === undefined;
      const objection =
        (resumed || !onlyPolling) && (await objectionToResuming(this.options.ownership, call, operation, onlyPolling));
      if (objection) return this.giveWay(tracked, call, progress, objection);
      if (resumed && isCreating(operation, progress)) {
        const verdict = await recover(call, tracked, ledger, this.options.clock.now());
        if (verdict === 'unwanted') return this.abandon(id);
        if (verdict === 'absent') progress = { ...progress, doubt: false };
        else if (verdict !== 'repeat') reach(1, verdict);
        if (progress.stage === 0 && (progress.doubts ?? 0) >= MOST_DOUBTS) throw tooManyDoubts(verdict === 'repeat');
      }
      for (let stage = stages[progress.stage]; stage; stage = stages[progress.stage]) {
        const step = await stage({ operation, progress, call, slots: this.slots, note });
        if (step.status === 'pending')
          return this.wait(
            tracked,
            call,
            { ...noting(call, operation, progress), checkpoint: step.checkpoint, doubt: false },
            step,
          );
        reach(progress.stage + 1, step.value);
      }
      return this.succeed(id, progress.resource);
    } catch (error) {
      if (journal.broken) throw journal.broken.error;
      return this.stumble(tracked, call, noting(call, operation, progress, error), error);
    }
  }

  /** Ends an operation whose resource has become another's since its intent. */
  private giveWay(tracked: Tracked, call: Call, progress: Progress, objection: Objection): Outcome {
    const { ledger, journal } = this.options;
    const { operation } = tracked;
    const { id, address, kind, before } = operation;
    if (kind !== 'delete' || !before)
      return this.fail(tracked, call, progress, notOwned(ledger, address, objection.reason));
    const leftover = ledger.wording.notOurs({ address, record: before }, objection);
    journal.append({ type: 'leftover', key: reportKey(operation), leftover });
    return this.succeed(id);
  }

  /** Decides whether an error ends the operation. */
  private async stumble(tracked: Tracked, call: Call, progress: Progress, error: unknown): Promise<Outcome> {
    const { operation } = tracked;
    const creating = isCreating(operation, progress);
    const doubts = (progress.doubts ?? 0) + 1;
    const backOff = pending(messageOf(error), 500 * 2 ** doubts);
    if (error instanceof OutcomeUnknown) {
      if (doubts > MOST_DOUBTS) return this.fail(tracked, call, { ...progress, doubt: true }, error);
      // A create that is still on its way must land before we look for it.
      const delayMs = creating && call.provider.recovery !== 'repeat' ? this.options.callTimeoutMs : backOff.delayMs;
      return this.pause(tracked, { ...progress, doubt: true, doubts }, delayMs);
    }
    const fault = faultOf(error);
    if (fault === 'throttled') return this.wait(tracked, call, progress, backOff);
    if (fault !== 'refused' && doubts < MOST_DOUBTS) return this.wait(tracked, call, { ...progress, doubts }, backOff);

    if (error instanceof FailedAfterMaking && operation.after) {
      const resource = await call
        .storable(error.made, operation.after)
        .catch(() => ({ physicalId: error.made.physicalId, attributes: {} }));
      return this.fail(tracked, call, { ...progress, resource }, error);
    }
    // The create call took effect, and the provider threw afterwards.
    const mayHaveMade = creating && progress.mutated === true && !(error instanceof NothingMade);
    const canLook = call.provider.recovery === 'name' || call.provider.recovery === 'tag';
    if (mayHaveMade && !canLook) return this.fail(tracked, call, { ...progress, doubt: true }, error);
    // Or an earlier try that we could not find has landed after all, and is what this one ran into.
    const mayHaveLanded = creating && doubts > 1 && canLook && !(error instanceof CdkwaveError);
    if (mayHaveMade || mayHaveLanded) {
      try {
        const found = await findOurs(call, operation, this.options.ledger);
        if (found && mayHaveLanded) return this.pause(tracked, { stage: 1, resource: found }, 0);
        if (mayHaveMade) return this.fail(tracked, call, { ...progress, resource: found, doubt: !found }, error);
      } catch (unproven) {
        const foreign = unproven instanceof CdkwaveError && unproven.code === 'NAME_TAKEN';
        return this.fail(tracked, call, { ...progress, doubt: true }, foreign ? unproven : error);
      }
    }
    return this.fail(tracked, call, progress, creating ? explainRefusal(call, operation, error) : error);
  }

  private wait(tracked: Tracked, call: Call, progress: Progress, step: Pending): Outcome {
    const { clock, ledger, timeoutsMs } = this.options;
    const { resourceType } = tracked.operation;
    const timeout = own(timeoutsMs, resourceType) ?? timeoutsMs['*'] ?? call.provider.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    const age = clock.now() - Math.max(tracked.startedAt, ledger.settlingSince ?? 0);
    if (age < timeout) {
      // Polls thin out as a wait grows, and never add more than a tenth to it. Providers count their patience in tries,
      // so quicker polls would make them give up sooner.
      return this.pause(
        tracked,
        progress,
        Math.min(timeout - age, Math.max(step.delayMs, Math.min(LONGEST_POLL_MS, age / 10))),
      );
    }
    const message = `It was not finished after ${Math.round(timeout / 1000)} s: ${step.reason.replace(/\.$/, '')}. Raise --resource-timeout if it needs longer.`;
    const doubt = progress.doubt === true || call.provider.recovery === 'repeat';
    return this.fail(tracked, call, { ...progress, doubt }, new CdkwaveError('RESOURCE_TIMEOUT', message));
  }

  private pause({ operation, startedAt }: Tracked, progress: Progress, delayMs: number): Waiting {
    const resumeAt = this.options.clock.now() + Math.ceil(delayMs);
    this.options.journal.append({ type: 'progress', id: operation.id, progress: { ...progress, resumeAt } });
    return { resumeAt, since: startedAt };
  }

  private succeed(id: string, resource?: Resource): Outcome {
    this.options.journal.append({ type: 'done', id, resource });
    return 'done';
  }

  private abandon(id: string): Outcome {
    this.options.journal.append({ type: 'abandoned', id });
    return 'failed';
  }

  private fail({ operation, progress: earlier }: Tracked, call: Call, progress: Progress, error: unknown): Outcome {
    const failure = call.failure(error);
    const uncertain =
      operation.kind === 'update'
        ? call.mutated || earlier !== undefined
        : failure.code === 'OUTCOME_UNKNOWN' ||
          (progress.doubt === true && !['NAME_TAKEN', 'NOT_OWNED'].includes(failure.code));
    this.options.journal.append({ type: 'failed', id: operation.id, failure, resource: progress.resource, uncertain });
    return 'failed';
  }
}

/** Remembers that a create's call took effect, unless its answer was lost: recovery deals with that. */
function noting(call: Call, operation: Operation, progress: Progress, error?: unknown): Progress {
  const tookEffect = call.mutated && isCreating(operation, progress) && !(error instanceof OutcomeUnknown);
  return tookEffect ? { ...progress, mutated: true } : progress;
}

function isCreating({ kind }: Operation, { stage }: Progress): boolean {
  return kind === 'create' && stage === 0;
}

/** An update to or from properties that only Cloud Control handles has to go through it. */
function routeFor({ before, after }: Operation): Route {
  return [before, after].some((record) => record && routeOf(record) === 'cc-api') ? 'cc-api' : 'sdk';
}

function tooManyDoubts(mayExist: boolean): CdkwaveError {
  const message = `AWS gave no clear answer to ${MOST_DOUBTS} attempts to create it. Deploy again when the service has recovered.`;
  return new CdkwaveError(mayExist ? 'OUTCOME_UNKNOWN' : 'RESOURCE_FAILED', message);
}
