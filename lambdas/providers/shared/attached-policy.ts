import type * as z from 'zod';
import { type JsonObject, sameValue } from '../../contract/json';
import { type Context, done, type Provider } from '../provider';
import { type ErrorMatch, present } from './errors';
import { retrying, withCleanup } from './steps';

/** A type that puts one policy on each of a list of queues or topics, which are its holders. */
export interface AttachedPolicy<K extends string> {
  type: string;
  schema: z.ZodType<Properties<K>>;
  /** The property that lists the holders. */
  holders: K;
  slotKind: string;
  transient: ErrorMatch[];
  /** Undefined when the holder is gone or has only what AWS gave it. */
  get(context: Context, holder: string): Promise<JsonObject | undefined>;
  put(context: Context, holder: string, policy: string): Promise<unknown>;
  /** Succeeds when the holder is gone. */
  clear(context: Context, holder: string): Promise<unknown>;
}

type Properties<K extends string> = Record<K, string[]> & { PolicyDocument: JsonObject };

/** Its physical id is the first holder that it had, and stays so when the list changes. */
export function attachedPolicy<K extends string>(kind: AttachedPolicy<K>): Provider<Properties<K>> {
  const holdersOf = (properties: Properties<K>): string[] => [...new Set(properties[kind.holders])];
  const slotOf = (holder: string): string => `${kind.slotKind}:${holder}`;

  async function release(context: Context, holders: string[], keep: ReadonlySet<string>): Promise<void> {
    for (const holder of holders) if (!keep.has(slotOf(holder))) await kind.clear(context, holder);
  }

  async function held(context: Context, properties: Properties<K>): Promise<{ holder: string; policy: JsonObject }[]> {
    const found = [];
    for (const holder of holdersOf(properties)) {
      const policy = await kind.get(context, holder);
      if (policy) found.push({ holder, policy });
    }
    return found;
  }

  return {
    type: kind.type,
    schema: kind.schema,
    recovery: 'repeat',
    sharedIds: true,
    attributesOf: (Id) => ({ Id }),
    slots: (properties) => holdersOf(properties).map(slotOf),
    occupied: async (context, properties) => (await held(context, properties)).map(({ holder }) => slotOf(holder)),

    async create(context, { properties, checkpoint }) {
      const physicalId = present(holdersOf(properties)[0], kind.holders);
      const made = { physicalId, attributes: { Id: physicalId } };
      return withCleanup((exists) =>
        retrying(kind.transient, checkpoint, async () => {
          for (const holder of holdersOf(properties)) {
            await kind.put(context, holder, JSON.stringify(properties.PolicyDocument));
            exists(made);
          }
          return done(made);
        }),
      );
    },

    update: (context, { properties, previous, keep, checkpoint }) =>
      retrying(kind.transient, checkpoint, async () => {
        const holders = holdersOf(properties);
        for (const holder of holders) await kind.put(context, holder, JSON.stringify(properties.PolicyDocument));
        const dropped = holdersOf(previous).filter((holder) => !holders.includes(holder));
        await release(context, dropped, keep);
        return done();
      }),

    async delete(context, { properties, keep }) {
      await release(context, holdersOf(properties), keep);
      return done();
    },

    async read(context, { properties, physicalId }) {
      const found = await held(context, properties);
      // One document stands for all, so it is one that has drifted if any has.
      const shown = found.find(({ policy }) => !sameValue(policy, properties.PolicyDocument)) ?? found[0];
      return (
        shown && {
          properties: { [kind.holders]: found.map(({ holder }) => holder), PolicyDocument: shown.policy },
          attributes: { Id: physicalId },
        }
      );
    },
  };
}
