import {
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  mapValues,
  sameValue,
  stringsIn,
  valueAt,
} from '../contract/json';
import { masked, type Sealer } from '../contract/sealing';
import { opened, readsAws } from '../template/secret-text';

/** One side of an update: its properties as they are stored, and with their secrets resolved today. */
export interface Side {
  stored: JsonObject;
  resolved: JsonObject;
}

/**
 * The previous properties as a provider is to see them. Providers send only what differs, and an old reference may
 * give today what the new one gives, as when a secret is rotated and its new version is then pinned. AWS still has the
 * value from before the rotation. So such a reference stays unresolved, which differs from any value.
 */
export function previousAsSeen(was: Side, will: Side, sealer: Sealer): JsonObject {
  const hidesChange = (text: string, path: JsonPath): boolean => {
    const isIt = (other: Json | undefined): boolean =>
      typeof other === 'string' && opened(other, sealer) === opened(text, sealer);
    if (!readsAws(text) || isIt(valueAt(will.stored, path))) return false;
    const [today, property] = [valueAt(was.resolved, path), path.slice(0, 1)];
    if (sameValue(today, valueAt(will.resolved, path))) return true;
    // Providers pair the items of a list by name or by value, and not by place.
    const isGone = !stringsIn(valueAt(will.stored, property)).some(isIt);
    return isGone && stringsIn(valueAt(will.resolved, property)).some((each) => each === today);
  };
  const visit = (node: Json, path: JsonPath): Json => {
    if (typeof node === 'string') return hidesChange(node, path) ? masked(node) : (valueAt(was.resolved, path) ?? node);
    if (isObject(node)) return mapValues(node, (item, key) => visit(item, [...path, key]));
    if (!Array.isArray(node)) return node;
    // An item is left out instead, or else the provider would ask AWS to remove the reference's text.
    return node.flatMap((item, index) =>
      typeof item === 'string' && hidesChange(item, [...path, index]) ? [] : [visit(item, [...path, index])],
    );
  };
  return visit(was.stored, []) as JsonObject;
}

/** `parsed` with the places at which `seen` differs from `resolved` put in, as far down as the two have one shape. */
export function overlaid(parsed: Json | undefined, resolved: Json | undefined, seen: Json): Json {
  if (sameValue(resolved, seen)) return parsed ?? seen;
  const hasOneShape =
    (isObject(parsed) && isObject(seen)) ||
    (Array.isArray(parsed) && Array.isArray(seen) && parsed.length === seen.length);
  if (!hasOneShape) return seen;
  const at = (item: Json, key: string | number): Json =>
    overlaid(valueAt(parsed, [key]), valueAt(resolved, [key]), item);
  return Array.isArray(seen) ? seen.map(at) : { ...(parsed as JsonObject), ...mapValues(seen as JsonObject, at) };
}
