import { type Context, done, type Live, type Made, type Provider } from '../provider';
import { type RetryRules, runSubstep, runSubsteps, type Substep } from './steps';

/** A type that is one setting of another resource, such as a function's URL. */
export interface SingleSlot<P> extends Pick<Provider<P>, 'type' | 'schema' | 'attributesOf'> {
  retry: RetryRules;
  slot(properties: P): string;
  /** Undefined when the slot is empty, or its parent resource is gone. */
  get(context: Context, properties: P): Promise<Live | undefined>;
  /** Writes every property, and resets the absent ones: the slot may hold what a predecessor left. */
  put(context: Context, properties: P): Promise<Made>;
  /** What follows each `put`. */
  finish?(context: Context, properties: P): Substep[];
  /** Succeeds when the slot is empty, or its parent resource is gone. */
  clear(context: Context, properties: P): Promise<unknown>;
}

/** Builds the provider. `put` may overwrite, because the engine has checked that the slot is free or this stack's. */
export function singleSlot<P>(kind: SingleSlot<P>): Provider<P> {
  const { type, schema, retry } = kind;
  return {
    type,
    schema,
    recovery: 'repeat',
    attributesOf: (physicalId, env) => kind.attributesOf?.(physicalId, env) ?? {},
    slots: (properties) => [kind.slot(properties)],
    occupied: async (context, properties) => ((await kind.get(context, properties)) ? [kind.slot(properties)] : []),

    create: (context, { properties, checkpoint }) =>
      runSubstep(context.now, retry, checkpoint, () => kind.put(context, properties)),

    complete: (context, { properties, checkpoint }) =>
      runSubsteps(context.now, retry, checkpoint, kind.finish?.(context, properties) ?? []),

    async update(context, { properties, checkpoint }) {
      let made: Made | undefined;
      const step = await runSubsteps(context.now, retry, checkpoint, [
        async () => (made = await kind.put(context, properties)),
        ...(kind.finish?.(context, properties) ?? []),
      ]);
      // A setting that was deleted by hand comes back with new attributes.
      return step.status === 'done' ? done(made && { attributes: made.attributes }) : step;
    },

    delete: async (context, { properties, keep, checkpoint }) =>
      keep.has(kind.slot(properties))
        ? done()
        : runSubsteps(context.now, retry, checkpoint, [() => kind.clear(context, properties)]),

    read: (context, { properties }) => kind.get(context, properties),
  };
}
