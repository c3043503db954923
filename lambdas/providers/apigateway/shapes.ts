import { changed } from '../shared/properties';

type Camel<T> = { [K in keyof T & string as Uncapitalize<K>]: T[K] };
type Pascal<T> = { [K in keyof T & string as Capitalize<K>]: T[K] };

/** A template's names as the REST API's SDK spells them. Nested values stay as they are. */
export function camel<T extends object>(value: T): Camel<T> {
  return withInitials(value, (letter) => letter.toLowerCase()) as Camel<T>;
}

/** These fields of an answer, as a template spells them. */
export function pascal<T extends object, K extends keyof T>(answer: T, ...names: K[]): Pascal<Pick<T, K>> {
  const picked = Object.fromEntries(names.map((name) => [name, answer[name]]));
  return withInitials(picked, (letter) => letter.toUpperCase()) as Pascal<Pick<T, K>>;
}

function withInitials(value: object, change: (letter: string) => string): object {
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name.replace(/^./, change), each]));
}

/** Items in the order of their keys in the template, and then those that it does not have. */
export function inOrderOf<T>(declaredKeys: string[], byKey: Record<string, T> = {}): [key: string, item: T][] {
  const place = (key: string): number => (declaredKeys.includes(key) ? declaredKeys.indexOf(key) : declaredKeys.length);
  return Object.entries(byKey).sort(([a], [b]) => place(a) - place(b));
}

/**
 * The properties that an update changes, as they are and as they should be. Starting from what AWS has makes the
 * update safe to repeat, since a patch may not remove what is already gone.
 */
export function outdated<P extends object>(
  request: { previous: P; properties: P },
  live: Partial<P>,
): [from: Partial<P>, to: Partial<P>] {
  const changing = (values: Partial<P>): Partial<P> =>
    Object.fromEntries(Object.entries(values).filter(([name]) => changed(request, name as keyof P))) as Partial<P>;
  return [changing(live), changing(request.properties)];
}
