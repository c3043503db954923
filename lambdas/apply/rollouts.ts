import { CdkwaveError } from '../contract/errors';
import type { OperationOf } from '../contract/journal';
import { type JsonObject, own, sameValue } from '../contract/json';
import type { ResourceRecord } from '../contract/state';
import type { Existing, Step } from '../providers/provider';
import { readPolicy, rolloutOf } from '../providers/rollouts';
import type { Rollout } from '../providers/rollouts/rollout';
import type { Call } from './call';

// An update's `UpdatePolicy`: deciding whether it applies, and running its steps. See providers/rollouts/rollout.ts.

type Planned = OperationOf<'update'>['rollout'];

/** The properties that an update sends: those that differ from the record, or from what a failed update attempted. */
export function withAttempted(changed: string[], { properties, cdkwave }: ResourceRecord): string[] {
  const attempted = cdkwave?.attempted?.properties ?? properties;
  const names = Object.keys({ ...properties, ...attempted });
  return [...changed, ...names.filter((name) => !sameValue(own(properties, name), own(attempted, name)))];
}

/** The rollout for an update that leads to `after`. Undefined if the policy asks for none on such a change. */
export async function decideRollout(
  call: Call,
  after: ResourceRecord,
  policy: JsonObject,
  changed: string[],
): Promise<Planned> {
  const rollout = rolloutOf(after.resourceType);
  if (!rollout) return undefined;
  const reading = readPolicy(after.resourceType, await call.resolve(policy, 'wanted'));
  if (reading.problems.length > 0) throw new CdkwaveError('RESOURCE_FAILED', reading.problems.join(' '));
  if (reading.describe(changed) === undefined) return undefined;
  const request = await requestFor(call, rollout, after, policy);
  return { policy, prepared: await rollout.prepare(call.context, { ...request, changed }) };
}

/** The rollout for the update that undoes one, and leads back to `before`. */
export async function decideRollback(call: Call, before: ResourceRecord, undone: Planned): Promise<Planned> {
  const rollout = rolloutOf(before.resourceType);
  if (!rollout || !undone) return undefined;
  const { policy, prepared: undoing } = undone;
  const request = await requestFor(call, rollout, before, policy);
  return { policy, prepared: await rollout.prepare(call.context, { ...request, changed: [], undoing }) };
}

/** Runs the part of an update's rollout that comes before or after the provider's own step. */
export async function runRollout(
  call: Call,
  { resourceType, after, rollout: planned }: OperationOf<'update'>,
  part: 'before' | 'after',
  checkpoint: Existing<unknown>['checkpoint'],
): Promise<Step<undefined> | undefined> {
  const rollout = rolloutOf(resourceType);
  if (!rollout?.[part] || !planned) return undefined;
  const request = await requestFor(call, rollout, after, planned.policy);
  return rollout[part](call.context, { ...request, prepared: planned.prepared, checkpoint });
}

async function requestFor(
  call: Call,
  { schema }: Rollout,
  record: ResourceRecord,
  policy: JsonObject,
): Promise<Existing<JsonObject> & { policy: unknown }> {
  const request = (await call.existing(record, 'wanted')) as Existing<JsonObject>;
  return { ...request, policy: schema.parse(await call.resolve(policy, 'wanted')) };
}
