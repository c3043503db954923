import * as z from 'zod';
import type { Json, JsonObject } from '../../contract/json';
import { type Context, type Existing, type Pending, pending, type Step } from '../provider';
import { toJson } from '../shared/properties';

/** An update that follows an `UpdatePolicy`. `properties` are the ones that the resource is to have. */
export interface RolloutRequest<Policy, Prepared> extends Existing<JsonObject> {
  policy: Policy;
  prepared: Prepared;
}

/**
 * How one type follows its `UpdatePolicy`: by work before and after its provider's `update`, whichever provider that is.
 * A rollback of the update runs the same steps, with `context.rollingBack`, and must not be gradual.
 */
export interface Rollout<Policy = unknown, Prepared = JsonObject> {
  /** It drops the keys that are not applied, which is how the plan comes to warn of them. */
  schema: z.ZodType<Policy>;
  timeoutMs: number;
  /** How a change of these properties is rolled out, as a note in the plan. Undefined if it needs no rollout. */
  describe(policy: Policy, changed: string[]): string | undefined;
  /**
   * Reads what the steps will need to find their own work again after a crash. The result is in the journal before the
   * first call, so it holds no property's value. For a rollback, `undoing` is the result for the update that it undoes.
   */
  prepare(
    context: Context,
    request: Existing<JsonObject> & { policy: Policy; changed: string[]; undoing?: Prepared },
  ): Promise<Prepared>;
  /** Like a provider's steps, these two must be safe to repeat with no checkpoint. */
  before(context: Context, request: RolloutRequest<Policy, Prepared>): Promise<Step<undefined>>;
  after?(context: Context, request: RolloutRequest<Policy, Prepared>): Promise<Step<undefined>>;
  /** Stops the deployment or the refresh that a step has said it is following. */
  stop(context: Context, id: string, physicalId: string): Promise<void>;
}

const following = z.object({ rollout: z.object({ id: z.string().optional(), shown: z.string().optional() }) });

/** What a rollout's step was waiting for. Undefined for the checkpoint of any other step. */
export function followedIn(checkpoint: Json | undefined): z.infer<typeof following>['rollout'] | undefined {
  return following.safeParse(checkpoint).data?.rollout;
}

const POLL_MS = 2000;

/** Waits, and tells the user `news` unless the last poll did. `id` is the rollout's own work, if that has begun. */
export function follow({ checkpoint }: { checkpoint?: Json }, news: string, id?: string): Pending {
  const wait = pending(news, POLL_MS, toJson({ rollout: { id, shown: news } }));
  return followedIn(checkpoint)?.shown === news ? wait : { ...wait, news };
}
