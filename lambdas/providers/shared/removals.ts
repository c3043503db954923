import { isObject, type Json, own } from '../../contract/json';
import { updateNotSupported } from './errors';

// Most update calls leave alone what they are not sent. A removed property is therefore sent as its default, or refused.

/** What each field goes back to, at any depth. A list is one value. */
export type FieldResets<T> = T extends unknown[] ? T : T extends object ? { [K in keyof T]?: FieldResets<T[K]> } : T;

/** The wanted value, with its reset in the place of each field that only the previous value has. */
export function withResets<T>(
  previous: T | undefined,
  wanted: T | undefined,
  resets: NoInfer<FieldResets<T>>,
): T | undefined {
  const fill = (had: Json | undefined, has: Json | undefined, reset: Json | undefined): Json | undefined => {
    if (had === undefined) return has;
    if (!isObject(had) || !isObject(reset)) return has ?? reset;
    const fields = isObject(has) ? has : {};
    const filled = Object.keys(reset).map((name) => [name, fill(own(had, name), own(fields, name), reset[name])]);
    return { ...fields, ...Object.fromEntries(filled.filter(([, value]) => value !== undefined)) } as Json;
  };
  return fill(previous as Json, wanted as Json, resets as Json) as T | undefined;
}

/** Fails if any of these is removed, because AWS has no way to unset it. */
export function refuseRemoval<T extends object>(
  previous: T | undefined,
  wanted: T | undefined,
  ...names: (keyof T & string)[]
): void {
  const removed = names.filter((name) => previous?.[name] !== undefined && wanted?.[name] === undefined);
  if (removed.length === 0) return;
  throw updateNotSupported(
    `Whether it has ${removed.join(' and ')}`,
    'AWS would keep the old value. Give it a value, or give the resource a new logical id.',
  );
}
