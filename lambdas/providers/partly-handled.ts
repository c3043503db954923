import * as z from 'zod';

/**
 * A property of which a provider handles only some values. `unhandled` names what it cannot do of the raw value, and
 * that counts as an unknown key does: the resource goes to Cloud Control.
 */
export function partlyHandled<T>(schema: z.ZodType<T>, unhandled: (value: unknown) => string[]): z.ZodType<T> {
  return z.preprocess((value, context) => {
    const keys = unhandled(value);
    if (keys.length > 0) context.addIssue({ code: 'unrecognized_keys', keys, input: {} });
    return value;
  }, schema);
}
