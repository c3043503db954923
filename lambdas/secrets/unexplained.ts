import { isObject, type Json, type JsonObject, stringsIn } from '../contract/json';
import { type Difference, unpacked } from '../contract/likeness';
import { isAwsName } from './public';
import { isDistinctive } from './spellings';
import { isPolicyWord } from './withheld';

// A resource that is imported was set up by someone else, perhaps with a secret that the template does not name. No
// reference tells us its value, so we go by what the resource holds and the template does not.

/** Numbers, times and addresses; AWS's constants; its ids; regions and zones; the names of its runtimes. */
const SETTING =
  /^([\d.:/TZ -]+|[A-Z]+(_[A-Z0-9]+)+|[a-z]+(-[a-z]+)?-([0-9a-f]{8}|[0-9a-f]{17})|[a-z]{2,4}(-[a-z]+){1,2}-\d[a-z]?|[a-z]+\d+\.[\dx]+)$/;

/** The texts in AWS's side of these differences that could be secrets. `made` is what AWS tells everyone of it. */
export function possibleSecrets(found: Difference[], made: { physicalId: string; attributes: JsonObject }): string[] {
  const declared = new Set(found.flatMap(({ before }) => textsIn(before, '')));
  const attributes = stringsIn(made.attributes);
  const names = [made.physicalId, ...attributes.filter(isAwsName)];
  const isPublic = (text: string): boolean =>
    SETTING.test(text) || isAwsName(text) || attributes.includes(text) || names.some((name) => name.includes(text));
  const texts = new Set(found.flatMap(({ path, after }) => textsIn(after, path.at(-1) ?? '')));
  return [...texts].filter((text) => isDistinctive(text) && !declared.has(text) && !isPublic(text));
}

function textsIn(given: Json | undefined, key: string): string[] {
  const value = unpacked(given);
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, key));
  if (isObject(value)) return Object.entries(value).flatMap(([name, item]) => textsIn(item, name));
  return typeof value === 'string' && !isPolicyWord(key) ? [value] : [];
}
