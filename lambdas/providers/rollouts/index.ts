import { isObject, type Json, type JsonObject, own, valueAt } from '../../contract/json';
import { hasReference } from '../../contract/references';
import { without } from '../cloud-control/patch';
import type { Provider } from '../provider';
import { instanceRefresh } from './instance-refresh';
import { followedIn, type Rollout } from './rollout';
import { trafficShift } from './traffic-shift';

const ROLLOUTS: Record<string, Rollout> = {
  'AWS::AutoScaling::AutoScalingGroup': instanceRefresh,
  'AWS::Lambda::Alias': trafficShift,
};

export function rolloutOf(type: string): Rollout | undefined {
  return own(ROLLOUTS, type);
}

export interface PolicyReading {
  /** What is wrong with the policy. */
  problems: string[];
  /** The settings that ask for something and are not applied, as dotted paths. */
  unapplied: string[];
  /** How a change of these properties is rolled out. Undefined if it is applied at once. */
  describe(changed: string[]): string | undefined;
}

/** Reads an `UpdatePolicy` whose values may still be unknown or secret. Those are checked when they are resolved. */
export function readPolicy(type: string, written: JsonObject): PolicyReading {
  const rollout = rolloutOf(type);
  if (!rollout) return { problems: [], unapplied: droppedFrom(written, {}), describe: () => undefined };
  const later = (rollout.schema.safeParse(written).error?.issues ?? [])
    .map(({ path }) => path.map(String))
    .filter((path) => {
      const value = valueAt(written, path);
      return typeof value === 'string' && hasReference(value);
    });
  const known = without(written, later);
  const { data, error } = rollout.schema.safeParse(known);
  return {
    problems: (error?.issues ?? []).map(
      ({ path, message }) => `${['UpdatePolicy', ...path].join('.')}: ${message}. Correct it in the app.`,
    ),
    unapplied: error ? [] : droppedFrom(known, data as JsonObject),
    describe: (changed) => (error ? undefined : rollout.describe(data, changed)),
  };
}

function droppedFrom(written: JsonObject, parsed: JsonObject): string[] {
  return Object.entries(written).flatMap(([key, value]) => {
    const kept = own(parsed, key);
    if (kept === undefined) return asksNothing(value) ? [] : [key];
    return isObject(value) && isObject(kept) ? droppedFrom(value, kept).map((path) => `${key}.${path}`) : [];
  });
}

function asksNothing(value: Json): boolean {
  return value === false || value === 'false' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}

/** The provider for an update that has a rollout: it may take far longer, and the rollout can be stopped. */
export function withRollout(provider: Provider, rollout: Rollout): Provider {
  return {
    ...provider,
    timeoutMs: rollout.timeoutMs,
    async abort(context, request) {
      const followed = followedIn(request.checkpoint);
      if (!followed) return (await provider.abort?.(context, request)) ?? false;
      if (followed.id !== undefined) await rollout.stop(context, followed.id, request.physicalId);
      return true;
    },
  };
}
