import { isObject, type Json, mapValues, own } from '../../contract/json';
import { OPERATION_TAG, type Tags } from '../provider';
import { unlessEmpty } from './properties';

export interface TagChange {
  previousTags: Tags;
  tags: Tags;
}

interface TagCalls {
  add(tags: Tags): Promise<unknown>;
  remove(keys: string[]): Promise<unknown>;
}

/**
 * Brings tags from one set to another, and leaves alone any that someone else added. Each call is a substep: if the
 * second is refused because the first is still being applied, sending the first again would keep that so for ever.
 */
export function tagSubsteps(request: TagChange, calls: TagCalls): ((() => Promise<unknown>) | false)[] {
  const removed = Object.keys(request.previousTags).filter((key) => own(request.tags, key) === undefined);
  const added = Object.entries(request.tags).filter(([key, value]) => own(request.previousTags, key) !== value);
  return [
    removed.length > 0 && (() => calls.remove(removed)),
    added.length > 0 && (() => calls.add(Object.fromEntries(added))),
  ];
}

/** `tagSubsteps` in one go, for a service that takes one change straight after another. */
export async function syncTags(request: TagChange, calls: TagCalls): Promise<void> {
  for (const substep of tagSubsteps(request, calls)) if (substep) await substep();
}

export function toTagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

/** For a call that rejects an empty list, and for a `read`, which leaves out what is not set. */
export function tagListOrNone(tags: Tags): { Key: string; Value: string }[] | undefined {
  return unlessEmpty(toTagList(tags));
}

export function fromTagList(list: { Key?: string; Value?: string }[] | undefined): Tags {
  return Object.fromEntries((list ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
}

/** Templates give tags as a list of keys and values, or as a map. */
export function tagsIn(value: Json | undefined): Tags {
  const text = (each: Json | undefined): string => (typeof each === 'object' ? '' : String(each ?? ''));
  if (Array.isArray(value))
    return Object.fromEntries(value.filter(isObject).map(({ Key, Value }) => [text(Key), text(Value)]));
  return isObject(value) ? mapValues(value, text) : {};
}

/** Whether `tags` carry this request's operation tag, which proves that its create made the resource. */
export function hasOperationTag(request: { tags: Tags }, tags: Tags | undefined): boolean {
  return request.tags[OPERATION_TAG] !== undefined && tags?.[OPERATION_TAG] === request.tags[OPERATION_TAG];
}
