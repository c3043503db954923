import * as z from 'zod';
import { type Json, mapStrings } from './json';
import { move } from './moves';

// What a top-level record keeps under `cdkwave.versions`, newest first, so that `revert` can deploy it again.

export const VERSIONS_KEPT = 20;

const strings = z.record(z.string(), z.string());

/** One of the stack's files in `templates/`, with what that file does not hold. */
export const keptTemplate = z.object({
  scope: z.string(),
  templateHash: z.string().regex(/^\w+$/),
  /** By address, the construct paths that the template's own metadata does not give. */
  paths: strings.optional(),
  /** Its hash ignores sealed values, so the file may have those of another deploy. These are the right ones. */
  sealed: z.array(z.object({ at: z.array(z.union([z.string(), z.number()])), value: z.string() })).optional(),
});
export type KeptTemplate = z.infer<typeof keptTemplate>;

export const stackVersion = z.object({
  /** The run that made it. Both are absent if that run kept no version, as an import or an earlier release does not. */
  runId: z.string().optional(),
  startedAt: z.string().optional(),
  templates: z.array(keptTemplate),
  /** Those that were given. The rest followed their defaults. */
  parameters: strings,
  stackTags: strings,
  notificationArns: z.array(z.string()),
  /** The moves that led to it from the version before, latest first. Those in one list were made at once. */
  moves: z.array(z.array(move)).optional(),
  /** How many resources its templates declare. */
  resources: z.number().optional(),
});
export type StackVersion = z.infer<typeof stackVersion>;

/**
 * Puts the sealed values of a version out of use. Every run fetches the key of each sealed reference in a record, and
 * only a revert should pay for an earlier version's keys, or fail because one is gone.
 */
export function shelved<T>(value: T): T {
  return mapStrings(value as Json, (text) => text.replaceAll('{{resolve:sealed:', '{{kept:sealed:')) as T;
}

/** The reverse of `shelved`. */
export function unshelved<T>(value: T): T {
  return mapStrings(value as Json, (text) => text.replaceAll('{{kept:sealed:', '{{resolve:sealed:')) as T;
}
