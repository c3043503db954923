import type * as z from 'zod';
import { type JsonObject, sameValue } from '../../contract/json';
import { type Context, done, type Provider } from '../provider';
import { type ErrorMatch, present } from './errors';
import { retrying, withCleanup } from './steps';

/** A type that puts one policy on each of a list of queues or topics, which are its targets. */
export interface AttachedPolicy<K extends string> {
  type: string;
  schema: z.ZodType<Properties<K>>;
  /** The property that lists the targets. */
  targets: K;
  slotKind: string;
  transient: ErrorMatch[];
  /** Undefined when the target is gone or has only what AWS gave it. */
  get(context: Context, target: string): Promise<JsonObject | undefined>;
  put(context: Context, target: string, policy: string): Promise<unknown>;
  /** Succeeds when the target is gone. */
  clear(context: Context, target: string): Promise<unknown>;
}

type Properties<K extends string> = Record<K, string[]> & { PolicyDocument: JsonObject };

/** Its physical id is the first target that it had, and stays so when the list changes. */
export function attachedPolicy<K extends string>(kind: AttachedPolicy<K>): Provider<Properties<K>> {
  const targetsOf = (properties: Properties<K>): string[] => [...new Set(properties[kind.targets])];
  const slotOf = (target: string): string => `${kind.slotKind}:${target}`;

  async function release(context: Context, targets: string[], keep: ReadonlySet<string>): Promise<void> {
    for (const target of targets) if (!keep.has(slotOf(target))) await kind.clear(context, target);
  }

  async function livePolicies(
    context: Context,
    properties: Properties<K>,
  ): Promise<{ target: string; policy: JsonObject }[]> {
    const found = [];
    for (const target of targetsOf(properties)) {
      const policy = await kind.get(context, target);
      if (policy) found.push({ target, policy });
    }
    return found;
  }

  return {
    type: kind.type,
    schema: kind.schema,
    recovery: 'repeat',
    sharedIds: true,
    attributesOf: (Id) => ({ Id }),
    slots: (properties) => targetsOf(properties).map(slotOf),
    occupied: async (context, properties) =>
      (await livePolicies(context, properties)).map(({ target }) => slotOf(target)),

    async create(context, { properties, checkpoint }) {
      const physicalId = present(targetsOf(properties)[0], kind.targets);
      const made = { physicalId, attributes: { Id: physicalId } };
      return withCleanup((exists) =>
        retrying(context.now, kind.transient, checkpoint, async () => {
          for (const target of targetsOf(properties)) {
            await kind.put(context, target, JSON.stringify(properties.PolicyDocument));
            exists(made);
          }
          return made;
        }),
      );
    },

    update: (context, { properties, previous, keep, checkpoint }) =>
      retrying(context.now, kind.transient, checkpoint, async () => {
        const targets = targetsOf(properties);
        for (const target of targets) await kind.put(context, target, JSON.stringify(properties.PolicyDocument));
        const dropped = targetsOf(previous).filter((target) => !targets.includes(target));
        await release(context, dropped, keep);
      }),

    async delete(context, { properties, keep }) {
      await release(context, targetsOf(properties), keep);
      return done();
    },

    async read(context, { properties, physicalId }) {
      const found = await livePolicies(context, properties);
      // The template has one document for all targets, so a copy that has drifted is the one to report.
      const shown = found.find(({ policy }) => !sameValue(policy, properties.PolicyDocument)) ?? found[0];
      if (!shown) return undefined;
      return {
        properties: { [kind.targets]: found.map(({ target }) => target), PolicyDocument: shown.policy },
        attributes: { Id: physicalId },
      };
    },
  };
}
