import { faultOf, isQuota } from '../aws/faults';
import type { Clock } from '../contract/clock';
import { CdkwaveError, errorFields, type Failure } from '../contract/errors';
import {
  type Operation,
  type OperationOf,
  type Progress,
  type Resource,
  type Retry,
  warning,
} from '../contract/journal';
import { physicalIdOf, type ResourceRecord } from '../contract/state';
import { keeps, rollbackPolicyOf } from '../plan/removals';
import { namesAccess } from '../providers/iam-facts';
import { FailedAfterMaking, NothingMade, pending } from '../providers/provider';
import { isCustomResource } from '../providers/type-facts';
import { objectionToResuming } from './admission';
import type { Call } from './call';
import { isSameResource } from './identity';
import type { Journal } from './journal';
import { carriesTagOf, findByName } from './names';
import type { Outcomes } from './outcomes';
import type { Ownership } from './ownership';
import type { RoleChanges } from './role-changes';
import type { Outcome, Waiting } from './scheduler';
import { uuidFrom } from './stack-id';
import { type Attempt, checkpointOf } from './stages';
import type { Intent, Task } from './task';
import type { Tracked, WorkingState } from './working-state';

export interface RoleDelayOptions {
  journal: Journal;
  working: WorkingState;
  ownership: Ownership;
  clock: Clock;
  roleChanges: RoleChanges;
  /** How long a change to a role takes to reach most services. */
  iamSettleMs: number;
}

/** Some services take much longer than most, so refusals are retried for this long plus twice the usual time. */
const GRACE_MS = 20_000;
const SHORTEST_BACK_OFF_MS = 1000;
const LONGEST_BACK_OFF_MS = 5000;
/** A try that lasted this long was not turned away for its role, unless its error says so. */
const PROMPT_REFUSAL_MS = 3 * 60_000;

/**
 * Bears with the time that IAM takes to spread a change. Each service words that refusal in its own way, so an operation
 * is judged by whether it depends on a role that has just changed.
 */
export class RoleDelay {
  constructor(
    private readonly options: RoleDelayOptions,
    private readonly outcomes: Outcomes,
  ) {}

  /** A handler that is denied need not say so, and may have done half its work. So it is not asked too early. */
  async holdBack(id: string, { address, resourceType, path }: Task, intent: Intent): Promise<Waiting | undefined> {
    const { clock, journal, roleChanges, iamSettleMs } = this.options;
    const record = sentBy(intent);
    if (!record || !isCustomResource(resourceType) || iamSettleMs === 0) return undefined;
    const change = await roleChanges.latest(address, record, clock.now() - iamSettleMs);
    if (!change) return undefined;
    const text = `${path} waits up to ${iamSettleMs / 1000} s for IAM to spread the change to ${change.path}.`;
    journal.append({ type: 'message', key: `${id} held`, level: 'NOTE', text });
    return { resumeAt: change.at + iamSettleMs, since: change.at };
  }

  /** Ends an attempt that was refused: with another try if a new role may be the cause, and else with the failure. */
  async refused(tracked: Tracked, call: Call, progress: Progress, error: unknown): Promise<Outcome> {
    const { clock, journal, roleChanges, iamSettleMs } = this.options;
    const { id, kind, address, path } = tracked.operation;
    const isRemoval = progress.retry?.due === 'removal';
    const failure = (isRemoval && progress.retry?.failure) || call.failure(error);
    // A call is refused at once. Any other failure may be the late result of the try's first call.
    const triedAt = errorFields(error).$metadata ? clock.now() : (progress.retry?.at ?? tracked.startedAt);
    const patienceMs = GRACE_MS + 2 * iamSettleMs;
    const record = sentBy(tracked.operation);
    const due = isRemoval ? 'removal' : this.nextAfter(tracked, call, progress, error, failure);
    const { age, timeout } = this.outcomes.timeOf(tracked, call);
    const mayGoOn = record && due && !this.isStopping && age < timeout;
    const change = mayGoOn && (await roleChanges.latest(address, record, triedAt - patienceMs));
    if (!change) return this.outcomes.failWith(tracked, call, progress, failure);

    const text = `${path} was refused just after ${change.path} changed, so it is tried again for up to ${patienceMs / 1000} s: ${failure.message}`;
    journal.append({ type: 'message', key: `${id} retried`, level: 'NOTE', text });
    // A create that was turned away keeps its token, in case an earlier send whose answer was lost got through.
    const isSpent = kind !== 'create' || due === 'removal' || error instanceof NothingMade;
    const count = (progress.retry?.count ?? 0) + (isSpent ? 1 : 0);
    const delayMs = Math.min(LONGEST_BACK_OFF_MS, Math.max(SHORTEST_BACK_OFF_MS, age / 2));
    const retry = { count, at: clock.now() + delayMs, failure, due };
    const resource = this.resourceToGoOnWith(tracked, progress, error);
    const stage = due === 'removal' ? 0 : progress.stage;
    const doubt = isSpent ? undefined : progress.doubt;
    return this.outcomes.pause(tracked, { stage, resource, doubt, doubts: progress.doubts, retry }, delayMs);
  }

  /** Comes first in an attempt. Gives an outcome unless the operation's own stages are to run. */
  async resume(tracked: Tracked, attempt: Attempt): Promise<Outcome | undefined> {
    const { operation, call, progress } = attempt;
    const { retry, resource, doubt } = progress;
    if (!retry?.due) return undefined;
    if (retry.due === 'removal' && operation.kind === 'create' && resource)
      return this.remove(tracked, { ...attempt, operation }, resource, retry);
    // After a crash the request may have been sent, and has to be followed up.
    if (this.isStopping && !doubt) return this.outcomes.failWith(tracked, call, progress, retry.failure);
    attempt.progress = { ...progress, retry: { ...retry, due: undefined } };
    return undefined;
  }

  private get isStopping(): boolean {
    const { settlingSince, phase, hasFailed } = this.options.working;
    return settlingSince !== undefined || (phase === 'forward' && hasFailed);
  }

  /** What another try would begin with. Undefined if this failure would be the same with any role. */
  private nextAfter(tracked: Tracked, call: Call, progress: Progress, error: unknown, failure: Failure): Retry['due'] {
    const { operation } = tracked;
    const { code, awsErrorCode, message } = failure;
    if (code !== 'RESOURCE_FAILED' || faultOf(error) !== 'refused') return undefined;
    if (isQuota(awsErrorCode ?? '', message) || /already ?exists/i.test(`${awsErrorCode} ${message}`)) return undefined;
    // Without AWS's code it is a provider's verdict on the resource, or an error of ours that came before any change.
    const isVerdict = error instanceof CdkwaveError && (call.mutated || tracked.progress !== undefined);
    if (awsErrorCode === undefined && !isVerdict) return undefined;

    const wasPrompt = this.options.clock.now() - (progress.retry?.at ?? tracked.startedAt) < PROMPT_REFUSAL_MS;
    // A handler's answer, or the alarm that stops a gradual release, is the app's own judgement.
    const isAppsVerdict =
      isCustomResource(operation.resourceType) || (operation.kind === 'update' && operation.rollout && !awsErrorCode);
    const isSuspect = wasPrompt && operation.kind !== 'delete' && !isAppsVerdict;
    if (!isSuspect && !namesAccess(message)) return undefined;
    if (operation.kind !== 'create' || !progress.resource || call.provider.slots) return 'request';
    // One of the calls that follow a create was refused, and those can be repeated.
    if (progress.stage > 0 && awsErrorCode !== undefined && !(error instanceof FailedAfterMaking)) return 'request';
    return this.mayRemove(call, operation, { ...operation.after, ...progress.resource }) ? 'removal' : undefined;
  }

  /** Not what a rollback would keep, nor what a record names: a handler may answer with the id of a live resource. */
  private mayRemove({ provider }: Call, { address }: Operation, record: ResourceRecord): boolean {
    const isRecorded = [...this.options.working.state.resources].some(
      ([at, other]) =>
        isSameResource(provider, record, other) || (at === address && physicalIdOf(other) === physicalIdOf(record)),
    );
    return !isRecorded && !keeps(rollbackPolicyOf(record));
  }

  /** A handler may name a new resource in the failure of an update. The next try is still about the old one. */
  private resourceToGoOnWith(
    { operation, progress: earlier }: Tracked,
    { resource }: Progress,
    error: unknown,
  ): Resource | undefined {
    if (operation.kind === 'create' || !(error instanceof FailedAfterMaking)) return resource;
    const text = `A failed update of ${operation.path} named ${resource?.physicalId}, and may have made it. If it exists, delete it by hand.`;
    this.options.journal.append(warning(text));
    return earlier?.resource;
  }

  /** Deletes what a create half made. The journal names it until it is gone, and no create is sent before that. */
  private async remove(
    tracked: Tracked,
    { operation, call, progress }: Attempt & { operation: OperationOf<'create'> },
    resource: Resource,
    retry: Retry,
  ): Promise<Outcome> {
    const { clock, working, ownership } = this.options;
    const { physicalId, attributes, birthmark } = resource;
    const { after, name, replaces: _, ...subject } = operation;
    const before = { ...after, physicalId, attributes, cdkwave: { ...after.cdkwave, birthmark } };
    const onlyPolling = !progress.doubt && working.settlingSince === undefined;
    if (await objectionToResuming(ownership, call, { ...subject, kind: 'delete', before }, onlyPolling))
      return this.outcomes.failWith(tracked, call, progress, retry.failure);

    const step = await call.provider.delete(call.context, {
      ...(await call.existing(before, 'recorded')),
      token: removalToken(operation),
      checkpoint: checkpointOf(call, progress),
      keep: new Set(),
    });
    if (step.status === 'pending')
      return this.outcomes.wait(tracked, call, { ...progress, checkpoint: step.checkpoint, doubt: false }, step);
    // Some services go on showing what was deleted, and the next try would take that for its own work.
    const found = call.provider.recovery === 'repeat' ? undefined : await findByName(call, after, name);
    if (found?.physicalId === physicalId && (await carriesTagOf(found, after)) !== false)
      return this.outcomes.wait(
        tracked,
        call,
        { ...progress, doubt: false },
        pending('It is still being removed', 1000),
      );
    return this.outcomes.pause(tracked, { stage: 0, retry: { ...retry, at: clock.now(), due: 'request' } }, 0);
  }
}

/** The operation as one of its tries sends it. With the token of a request that has failed, that failure would only be repeated. */
export function asTry(operation: Operation, count = 0): Operation {
  return count === 0 ? operation : { ...operation, token: uuidFrom(`${operation.token} try ${count}`) };
}

/** The token of the delete that comes before a try. */
export function removalToken({ token }: Operation): string {
  return uuidFrom(`${token} removal`);
}

/** The record whose properties go to AWS or to a handler. Undefined for an operation that makes no call. */
function sentBy({ kind, before, after }: Intent): ResourceRecord | undefined {
  if (kind === 'delete') return before;
  return kind === 'create' || kind === 'adopt' || kind === 'update' ? after : undefined;
}
