import { isObject, type Json, mapValues, own } from '../../contract/json';
import { OPERATION_TAG, type Tags } from '../provider';

/** Brings tags from one set to another, and leaves alone any that someone else added. */
export async function syncTags(
  request: { previousTags: Tags; tags: Tags },
  calls: { add(tags: Tags): Promise<unknown>; remove(keys: string[]): Promise<unknown> },
): Promise<void> {
  const removed = Object.keys(request.previousTags).filter((key) => own(request.tags, key) === undefined);
  const added = Object.entries(request.tags).filter(([key, value]) => own(request.previousTags, key) !== value);
  if (removed.length > 0) await calls.remove(removed);
  if (added.length > 0) await calls.add(Object.fromEntries(added));
}

export function toTagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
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

/** Whether these are the tags of what this create made. */
export function hasOperationTag(request: { tags: Tags }, tags: Tags | undefined): boolean {
  return request.tags[OPERATION_TAG] !== undefined && tags?.[OPERATION_TAG] === request.tags[OPERATION_TAG];
}
