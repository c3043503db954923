import type { Tag } from '@aws-sdk/client-s3';
import * as z from 'zod';
import { unlessEmpty } from '../shared/properties';
import { text } from '../shared/schema';
import type { Substep } from '../shared/steps';
import type { Target } from './api';

/** One property of a bucket, with the calls that S3 has for it. */
export interface Setting<T> {
  schema: z.ZodType<T>;
  /** Whether this value says the same as leaving the property out. */
  isDefault?(value: T): boolean;
  /** From one value to another, with one write in each substep. `previous` may never have been applied. */
  substeps(target: Target, value: T | undefined, previous: T | undefined): Substep[];
  /** In the template's shape, and undefined when it is not set. */
  read(target: Target, declared: T | undefined): Promise<unknown>;
}

interface Calls<T> extends Pick<Setting<T>, 'isDefault' | 'read'> {
  put(target: Target, value: T, previous: T | undefined): Promise<unknown>;
  /** Back to what a new bucket has. */
  reset(target: Target, previous: T | undefined): Promise<unknown>;
}

/** A setting that one call writes whole. */
export function setting<T>(schema: z.ZodType<T>, calls: Calls<T>): Setting<T> {
  return {
    ...calls,
    schema,
    substeps: (target, value, previous) => [
      () => (value === undefined ? calls.reset(target, previous) : calls.put(target, value, previous)),
    ],
  };
}

export const tagFilter = z.strictObject({ Key: text, Value: text });
export const tagFilters = z.array(tagFilter).optional();

type Filter<C> = Partial<C> & { Tag?: Tag; And?: Partial<C> & { Tags?: Tag[] } };

/** S3 wants a lone condition bare and several under `And`. Undefined when there is none. */
export function toFilter<C extends object>(conditions: C, tags: Tag[] = []): Filter<C> | undefined {
  const given = Object.entries(conditions).filter(([, value]) => value !== undefined && value !== '');
  const fields = Object.fromEntries(given) as Partial<C>;
  if (given.length + tags.length > 1) return { And: { ...fields, Tags: unlessEmpty(tags) } } as Filter<C>;
  return given.length + tags.length === 0 ? undefined : { ...fields, Tag: tags[0] };
}

/** A filter's conditions as a template has them: side by side, with the tags as `TagFilters`. */
export function fromFilter(filter: { Prefix?: string; Tag?: Tag; And?: { Tags?: Tag[] } } = {}): object {
  const { Tag: tag, And: { Tags: tags = [], ...joined } = {}, ...lone } = filter;
  const conditions = { ...lone, ...joined };
  return { ...conditions, Prefix: conditions.Prefix || undefined, TagFilters: unlessEmpty(tag ? [tag] : tags) };
}
