import { isObject, type Json, own, sameValue } from '../../contract/json';

/** Whether any of these properties differs. */
export function changed<P>(request: { previous: P; properties: P }, ...names: (keyof P)[]): boolean {
  return names.some((name) => !sameValue(request.previous[name] as Json, request.properties[name] as Json));
}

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

/** Several services refuse an empty list or map where they accept none. */
export function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

/** SDK answers as plain JSON, without their undefined fields. */
export function toJson<T extends Json>(value: object): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Renames these keys at every depth. */
export function renameKeys(value: Json, names: Record<string, string>): Json {
  if (Array.isArray(value)) return value.map((item) => renameKeys(item, names));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [own(names, key) ?? key, renameKeys(item, names)]),
  );
}
