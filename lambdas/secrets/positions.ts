import { isObject, type Json, own, stringsIn } from '../contract/json';
import { covers } from '../contract/likeness';
import { readsAws } from '../template/secret-text';
import { holdsSecret, nameOf } from './live-values';
import { fillsBetween } from './splices';

export interface HeldSecrets {
  values: string[];
  /** False when a secret that can be rotated was not at its position, so that its value in AWS is not known. */
  complete: boolean;
}

/**
 * What a resource has at the positions where its record has a secret. That is the value that it was deployed with,
 * which after a rotation no reference gives any more. `resolved` is `declared` with today's values, where known.
 */
export function secretsHeldBy(live: Json | undefined, declared: Json, resolved?: Json): HeldSecrets {
  if (!holdsSecret(declared) || (resolved !== undefined && !holdsSecret(resolved) && covers(live, resolved)))
    return { values: [], complete: true };
  if (typeof declared === 'string' && live !== undefined && typeof live !== 'object' && !holdsSecret(live)) {
    const fills = fillsBetween(declared, String(live));
    return { values: fills ? [...fills.values()] : [String(live)], complete: fills !== undefined };
  }
  if (isObject(declared) && isObject(live)) {
    const today = isObject(resolved) ? resolved : undefined;
    return joined(Object.entries(declared).map(([key, item]) => secretsHeldBy(own(live, key), item, own(today, key))));
  }
  if (Array.isArray(declared) && Array.isArray(live)) {
    const today = Array.isArray(resolved) ? resolved : [];
    const twinOf = (item: Json, index: number): Json | undefined =>
      live.find((each) => covers(each, today[index] ?? item)) ??
      live.find((each) => nameOf(item) !== undefined && nameOf(each) === nameOf(item)) ??
      (live.length === 1 && declared.length === 1 ? live[0] : undefined);
    return joined(declared.map((item, index) => secretsHeldBy(twinOf(item, index), item, today[index])));
  }
  return { values: [], complete: !stringsIn(declared).some(readsAws) };
}

function joined(parts: HeldSecrets[]): HeldSecrets {
  return { values: parts.flatMap(({ values }) => values), complete: parts.every(({ complete }) => complete) };
}
