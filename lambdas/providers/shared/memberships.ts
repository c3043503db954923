import type { JsonObject } from '../../contract/json';
import { type Context, done, type Made, type Provider } from '../provider';
import { type RetryRules, runSubsteps, type Substep } from './steps';

/** A type that adds members to something that others may add to as well, such as users to a group. */
export interface Memberships<P> extends Pick<Provider<P>, 'type' | 'schema' | 'volatile'> {
  retry: RetryRules;
  holderOf(properties: P): string;
  membersOf(properties: P): string[];
  /** The reverse of those two. */
  propertiesOf(holder: string, members: string[]): JsonObject;
  slot(holder: string, member: string): string;
  /** What `Ref` gives. Without this it is the logical id, since AWS has no id for such a resource. */
  idOf?(this: void, properties: P): string;
  /** Those of these members that the holder has. None if it is gone. */
  among(context: Context, holder: string, members: string[]): Promise<string[]>;
  /** Succeeds if it is a member already. */
  add(context: Context, holder: string, member: string): Promise<unknown>;
  /** Succeeds if it is no member, or either of them is gone. */
  remove(context: Context, holder: string, member: string): Promise<unknown>;
}

/** Builds the provider. Each membership is a slot, so one that someone else has made is neither taken nor removed. */
export function memberships<P>(kind: Memberships<P>): Provider<P> {
  const { type, schema, volatile, retry, idOf } = kind;
  const slotsOf = (properties: P, members = kind.membersOf(properties)): string[] => [
    ...new Set(members.map((member) => kind.slot(kind.holderOf(properties), member))),
  ];
  const liveMembers = (context: Context, properties: P): Promise<string[]> =>
    kind.among(context, kind.holderOf(properties), kind.membersOf(properties));
  const madeAs = (id: string): Made => ({ physicalId: id, attributes: { Id: id } });

  const adding = (context: Context, properties: P): Substep[] =>
    kind.membersOf(properties).map((member) => () => kind.add(context, kind.holderOf(properties), member));
  const removing = (context: Context, properties: P, stays: (slot: string) => boolean): Substep[] => {
    const holder = kind.holderOf(properties);
    return kind
      .membersOf(properties)
      .map((member) => !stays(kind.slot(holder, member)) && (() => kind.remove(context, holder, member)));
  };

  return {
    type,
    schema,
    volatile,
    recovery: 'repeat',
    sharedIds: true,
    attributesOf: (Id) => ({ Id }),
    slots: (properties) => slotsOf(properties),
    occupied: async (context, properties) => slotsOf(properties, await liveMembers(context, properties)),

    // The members are added by `complete`, so that if one is refused, the engine deletes those before it.
    create: async (_context, { properties, logicalId }) => done(madeAs(idOf?.(properties) ?? logicalId)),

    complete: (context, { properties, checkpoint }) =>
      runSubsteps(context.now, retry, checkpoint, adding(context, properties)),

    async update(context, { previous, properties, keep, checkpoint }) {
      const wanted = slotsOf(properties);
      const step = await runSubsteps(context.now, retry, checkpoint, [
        ...adding(context, properties),
        ...removing(context, previous, (slot) => wanted.includes(slot) || keep.has(slot)),
      ]);
      return step.status === 'done' ? done(idOf && madeAs(idOf(properties))) : step;
    },

    delete: (context, { properties, keep, checkpoint }) =>
      runSubsteps(
        context.now,
        retry,
        checkpoint,
        removing(context, properties, (slot) => keep.has(slot)),
      ),

    async read(context, { properties, physicalId }) {
      const members = await liveMembers(context, properties);
      if (members.length === 0 && kind.membersOf(properties).length > 0) return undefined;
      return { properties: kind.propertiesOf(kind.holderOf(properties), members), attributes: { Id: physicalId } };
    },
  };
}
