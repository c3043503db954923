import { isObject } from '../contract/json';
import { changed } from './mechanics';

/**
 * The properties named in `defaults` that changed, for an API that leaves alone what it is not sent. A removed
 * property, or a removed field of one, is sent as its default.
 */
export function changesOf<P, K extends keyof P>(
  request: { previous: P; properties: P },
  defaults: { [Name in K]: P[Name] | undefined },
): Partial<Pick<P, K>> {
  const names = (Object.keys(defaults) as K[]).filter((name) => changed(request, name));
  const entries = names.map((name) => {
    const [value, fallback]: unknown[] = [request.properties[name], defaults[name]];
    return [name, isObject(value) && isObject(fallback) ? { ...fallback, ...value } : (value ?? fallback)];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Partial<Pick<P, K>>;
}

/** The fields of an SDK answer that a template spells the same way. */
export function pick<T extends object, K extends keyof T>(answer: T, ...names: K[]): Pick<T, K> {
  return Object.fromEntries(names.map((name) => [name, answer[name]])) as Pick<T, K>;
}
