import { isObject, type Json, type JsonObject, own, sameValue } from '../../contract/json';
import type { Tags } from '../provider';
import { fromTagList } from '../shared/tags';
import { specOf } from '../spec';
import { declares } from './shape';
import type { TypeSchema } from './type-schema';

function keyOf(tag: Json): Json | undefined {
  return isObject(tag) ? tag.Key : undefined;
}

/** Adds the tags that the template does not give itself. Its own stay as written, with their `PropagateAtLaunch`. */
export function withTags(type: string, schema: TypeSchema, properties: JsonObject, tags: Tags): JsonObject {
  const { property = '', variant } = specOf(type)?.tags ?? {};
  const given = own(properties, property) ?? (variant === 'map' ? {} : []);
  const has = (key: string): boolean =>
    Array.isArray(given)
      ? given.some((tag) => sameValue(keyOf(tag), key))
      : isObject(given) && Object.hasOwn(given, key);
  const more = Object.entries(tags).filter(([key]) => key !== '' && !has(key));
  if (more.length === 0 || !declares(schema, property)) return properties;
  if (isObject(given)) return { ...properties, [property]: { ...given, ...Object.fromEntries(more) } };
  if (!Array.isArray(given)) return properties;
  const rest: JsonObject = variant === 'asg' ? { PropagateAtLaunch: true } : {};
  return { ...properties, [property]: [...given, ...more.map(([Key, Value]) => ({ Key, Value, ...rest }))] };
}

/** The tags that we want, and those on the resource that were never ours. Undefined when that is none. */
export function besideForeignTags(
  live: Json | undefined,
  previous: Json | undefined,
  desired: Json | undefined,
): Json | undefined {
  const listOf = (tags: Json | undefined): Json[] => (Array.isArray(tags) ? tags : []);
  if (Array.isArray(live) && !isObject(desired)) {
    const ours = [...listOf(previous), ...listOf(desired)].map(keyOf);
    const foreign = live.filter((tag) => keyOf(tag) !== undefined && !ours.includes(keyOf(tag)));
    return foreign.length > 0 ? [...listOf(desired), ...foreign] : desired;
  }
  if (!isObject(live) || Array.isArray(desired)) return desired;
  const foreign = Object.entries(live).filter(([key]) => !isObject(previous) || !Object.hasOwn(previous, key));
  return foreign.length > 0 ? { ...Object.fromEntries(foreign), ...(isObject(desired) ? desired : {}) } : desired;
}

export function tagsOf(type: string, model: JsonObject): Tags {
  const tags = own(model, specOf(type)?.tags?.property ?? '');
  if (Array.isArray(tags)) return fromTagList(tags.filter(isObject));
  return isObject(tags) ? (tags as Tags) : {};
}
