import * as z from 'zod';
import { isObject, type Json, type JsonObject, parseJson } from '../../contract/json';

// CloudFormation's scalars are loosely typed, so each of these takes every spelling of its value.

export const text = z.preprocess(
  (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
  z.string(),
);

export const number = z.preprocess(
  (value) => (typeof value === 'string' && /^\s*-?\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value),
  z.number(),
);

export const flag = z.preprocess(
  (value) => (typeof value === 'string' && /^(true|false)$/i.test(value) ? value.toLowerCase() === 'true' : value),
  z.boolean(),
);

/** A policy or pattern, written as an object or as JSON text. */
export const document = z.preprocess(fromJsonText, z.custom<JsonObject>(isObject, 'expected a JSON object'));

export const textList = z.array(text);

export const textMap = z.record(z.string(), text);

export const tagList = z.array(z.strictObject({ Key: text, Value: text.optional() }));

/** A strict object whose fields are all optional. Add the required ones with `.extend`. */
export function partial<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ -readonly [K in keyof Shape]: z.ZodOptional<Shape[K]> }, z.core.$strict> {
  return z.strictObject(shape).partial();
}

/** A value that the SDK types as an enum. AWS checks it, so that a value newer than our SDK still works. */
export function oneOf<T extends string>(): z.ZodType<T> {
  return text as z.ZodType<string> as z.ZodType<T>;
}

function fromJsonText(value: unknown): unknown {
  try {
    return typeof value === 'string' ? (parseJson(value) satisfies Json) : value;
  } catch {
    return value;
  }
}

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
