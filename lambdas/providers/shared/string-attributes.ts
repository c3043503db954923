import type * as z from 'zod';
import { type Json, type JsonObject, own, sameValue } from '../../contract/json';

// SQS and SNS keep a resource's settings in one map of strings, under the names that the template uses.

export type Attributes = Record<string, string>;

/** The properties that are attributes, each with the value that puts it back to AWS's default. */
export type Resets = Readonly<Record<string, string>>;

type Values = Record<string, Json | undefined>;

export function asAttribute(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function declaredAttributes(resets: Resets, properties: Values): Attributes {
  return changedAttributes(resets, {}, properties);
}

/** What must be written to get from one set of properties to another, in the order of `resets`. */
export function changedAttributes(resets: Resets, previous: Values, desired: Values): Attributes {
  return Object.fromEntries(
    Object.entries(resets)
      .filter(([name]) => !sameValue(previous[name], desired[name]))
      .map(([name, reset]) => [name, asAttribute(desired[name] ?? reset)]),
  );
}

/** The attributes that `shape` names, as typed properties. An empty attribute is one that is not set. */
export function propertiesFrom(shape: Record<string, z.ZodType>, attributes: Attributes = {}): JsonObject {
  return Object.fromEntries(
    Object.entries(attributes).flatMap(([name, value]) => {
      const type = own(shape, name);
      if (!type || value === '' || value === '{}') return [];
      return [[name, (type.safeParse(value).data as Json | undefined) ?? value]];
    }),
  );
}
