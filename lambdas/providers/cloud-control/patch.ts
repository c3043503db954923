import { escapePathComponent, type Operation } from 'fast-json-patch';
import { isObject, type Json, type JsonObject, own, sameValue } from '../../contract/json';
import { besideForeignTags } from './tags';
import type { Path, TypeSchema } from './type-schema';

/** One place in a resource: as AWS has it, as the template had it, and as the template has it. */
export interface Versions<T = Json | undefined> {
  live: T;
  previous: T;
  desired: T;
}

function valuesAt(value: Json | undefined, path: Path): Json[] {
  const [key, ...rest] = path;
  if (value === undefined || key === undefined) return value === undefined ? [] : [value];
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, path));
  return isObject(value) ? valuesAt(own(value, key), rest) : [];
}

/** The paths that start with this key, from there on. */
function below(paths: Path[], key: string): Path[] {
  return paths.filter(([first]) => first === key).map((path) => path.slice(1));
}

const isHere = (paths: Path[]): boolean => paths.some((path) => path.length === 0);

export function without<T extends Json>(value: T, paths: Path[]): T {
  if (Array.isArray(value)) return value.map((item) => without(item, paths)) as T;
  if (!isObject(value) || paths.length === 0) return value;
  const kept = Object.entries(value).filter(([key]) => !isHere(below(paths, key)));
  return Object.fromEntries(kept.map(([key, inner]) => [key, without(inner, below(paths, key))])) as T;
}

/** What the template changes and no patch may. */
export function fixedChanges(schema: TypeSchema, previous: JsonObject, desired: JsonObject): string[] {
  return [...schema.createOnly, ...schema.readOnly]
    .filter((path) => !sameValue(valuesAt(previous, path), valuesAt(desired, path)))
    .map((path) => path.join('.'));
}

/**
 * The template's change, as a patch that applies to the live resource. What the template did not change stays as AWS
 * has it. Cloud Control patches what it reads, so a write-only value that is not sent again would be lost.
 *
 * A changed value is sent even if AWS already shows it, since the request that put it there may yet fail.
 */
export function patchFor(schema: TypeSchema, versions: Versions<JsonObject>, tagProperty?: string): Operation[] {
  const visit = (
    pointer: string,
    { live, previous, desired }: Versions,
    fixed: Path[],
    unread: Path[],
  ): Operation[] => {
    if (isHere(fixed)) return [];
    const isFixed = (path: Path): boolean => fixed.some((start) => start.every((key, index) => key === path[index]));
    const resent = unread.some((path) => !isFixed(path) && valuesAt(desired, path).length > 0);
    if (sameValue(previous, desired) && !resent) return [];

    const isTags = tagProperty !== undefined && pointer === `/${tagProperty}`;
    const wanted = isTags ? besideForeignTags(live, previous, desired) : desired;
    const holdsFixed = fixed.some((path) => valuesAt(live, path).length > 0);
    const inParts = isObject(wanted) ? isObject(previous) || holdsFixed : wanted === undefined && holdsFixed;
    if (isObject(live) && inParts && !isTags && !isHere(unread)) {
      const [was, will] = [isObject(previous) ? previous : {}, isObject(wanted) ? wanted : {}];
      return Object.keys({ ...was, ...will }).flatMap((key) =>
        visit(
          `${pointer}/${escapePathComponent(key)}`,
          { live: own(live, key), previous: own(was, key), desired: own(will, key) },
          below(fixed, key),
          below(unread, key),
        ),
      );
    }
    if (wanted === undefined) return live === undefined ? [] : [{ op: 'remove', path: pointer }];
    return [{ op: 'add', path: pointer, value: without(wanted, unread.filter(isFixed)) }];
  };
  return visit('', versions, [...schema.createOnly, ...schema.readOnly], schema.writeOnly);
}
