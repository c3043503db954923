import type { PatchOperation } from '@aws-sdk/client-api-gateway';
import { own, sameValue } from '../../contract/json';

// API Gateway's patches look like JSON Patch, but every value is text and each kind of field takes its own operations.

type Scalar = string | number | boolean;

export function escaped(key: string): string {
  return key.replaceAll('~', '~0').replaceAll('/', '~1');
}

/** A single value cannot be removed, so one that is no longer wanted is replaced by its default. */
export function value(
  path: string,
  from: Scalar | undefined,
  to: Scalar | undefined,
  reset: Scalar = '',
): PatchOperation[] {
  return sameValue(from ?? reset, to ?? reset) ? [] : [{ op: 'replace', path, value: String(to ?? reset) }];
}

/** The properties in `resets`, each at its own name in camel case. */
export function values<K extends string>(
  from: Partial<Record<NoInfer<K>, Scalar>>,
  to: Partial<Record<NoInfer<K>, Scalar>>,
  resets: Record<K, Scalar>,
  parent = '',
): PatchOperation[] {
  return (Object.keys(resets) as K[]).flatMap((name) =>
    value(`${parent}/${name.charAt(0).toLowerCase()}${name.slice(1)}`, from[name], to[name], resets[name]),
  );
}

/** Additions come first, since some lists may never be empty. */
export function members(path: string, from: string[] = [], to: string[] = []): PatchOperation[] {
  const [had, wanted] = [Object.values(from), [...new Set(to)]];
  return [
    ...wanted.filter((item) => !had.includes(item)).map((item) => ({ op: 'add', path, value: item }) as const),
    ...had.filter((item) => !wanted.includes(item)).map((item) => ({ op: 'remove', path, value: item }) as const),
  ];
}

export function entries(
  path: string,
  from: Record<string, string> = {},
  to: Record<string, string> = {},
): PatchOperation[] {
  return Object.keys({ ...from, ...to }).flatMap((key): PatchOperation[] => {
    const [at, wanted] = [`${path}/${escaped(key)}`, own(to, key)];
    if (wanted === undefined) return [{ op: 'remove', path: at }];
    return own(from, key) === wanted ? [] : [{ op: 'replace', path: at, value: wanted }];
  });
}

/** A group of fields, which is removed as a whole and set one by one. */
export function section<T extends object>(
  path: string,
  from: T | undefined,
  to: T | undefined,
  fields: (from: Partial<T>, to: T, path: string) => PatchOperation[],
): PatchOperation[] {
  if (to && Object.keys(to).length > 0) return fields(from ?? {}, to, path);
  return from ? [{ op: 'remove', path }] : [];
}
