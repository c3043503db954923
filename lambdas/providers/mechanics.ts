import { faultOf } from '../aws/faults';
import { CdkwaveError, errorFields, isNamed, messageOf } from '../contract/errors';
import type { Environment } from '../contract/environment';
import { isObject, type Json, mapValues, own, sameValue } from '../contract/json';
import { FailedAfterMaking, type Made, type Pending, pending, type Tags } from './provider';

/** The call's answer, or undefined if AWS answers with one of these errors: for "not found" and "already so". */
export async function ignoring<T>(errorNames: string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isNamed(error, ...errorNames)) return undefined;
    throw error;
  }
}

/** A refusal that passes by itself, such as a new role that a service cannot assume yet. */
export interface PassingRefusal {
  name: string;
  message?: RegExp;
}

export function isRefusal(error: unknown, refusals: PassingRefusal[]): boolean {
  const { name, message = '' } = errorFields(error);
  return refusals.some((refusal) => refusal.name === name && (refusal.message?.test(message) ?? true));
}

const PASSING_REFUSAL_TRIES = 40;
const PASSING_REFUSAL_DELAY_MS = 2000;

/**
 * Runs a step, and turns a passing refusal into `pending`. Some of them read the same as a lasting mistake, so after
 * a minute or two the error stands. It counts its tries in the checkpoint.
 */
export async function patiently<T>(
  refusals: PassingRefusal[],
  checkpoint: Json | undefined,
  step: () => Promise<T>,
): Promise<T | Pending> {
  try {
    return await step();
  } catch (error) {
    const tries = typeof checkpoint === 'number' ? checkpoint : 0;
    if (!isRefusal(error, refusals) || tries >= PASSING_REFUSAL_TRIES) throw error;
    return pending(errorFields(error).message ?? '', PASSING_REFUSAL_DELAY_MS, tries + 1);
  }
}

/** Whether any of these properties differs. */
export function changed<P>(request: { previous: P; properties: P }, ...names: (keyof P)[]): boolean {
  return names.some((name) => !sameValue(request.previous[name] as Json, request.properties[name] as Json));
}

/** Brings tags from one set to another, and leaves alone any that someone else added. */
export async function syncTags(
  request: { previousTags: Tags; tags: Tags },
  calls: { add(tags: Tags): Promise<unknown>; remove(keys: string[]): Promise<unknown> },
): Promise<void> {
  const removed = Object.keys(request.previousTags).filter((key) => own(request.tags, key) === undefined);
  const added = Object.entries(request.tags).filter(([key, value]) => own(request.previousTags, key) !== value);
  if (removed.length > 0) await calls.remove(removed);
  if (added.length > 0) await calls.add(Object.fromEntries(added));
}

export function toTagList(tags: Tags): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

export function fromTagList(list: { Key?: string; Value?: string }[] | undefined): Tags {
  return Object.fromEntries((list ?? []).map(({ Key = '', Value = '' }) => [Key, Value]));
}

/** Several services refuse an empty list or map where they accept none. */
export function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

export function arnOf(env: Environment, service: string, resource: string): string {
  return `arn:${env.partition}:${service}:${env.region}:${env.account}:${resource}`;
}

/** A field that the SDK types as optional, though AWS always sends it. */
export function present<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new CdkwaveError('RESOURCE_FAILED', `AWS's answer has no ${what}. Run it again.`);
  return value;
}

/** SDK answers as plain JSON, without their undefined fields. */
export function toJson<T extends Json>(value: object): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

export function updateNotSupported(what: string, remedy: string): CdkwaveError {
  return new CdkwaveError('ResourceUpdateNotSupportedError', `${what} cannot be changed in place. ${remedy}`);
}

/** Templates give tags as a list of keys and values, or as a map. */
export function tagsIn(value: Json | undefined): Tags {
  const text = (each: Json | undefined): string => (typeof each === 'object' ? '' : String(each ?? ''));
  if (Array.isArray(value))
    return Object.fromEntries(value.filter(isObject).map(({ Key, Value }) => [text(Key), text(Value)]));
  return isObject(value) ? mapValues(value, text) : {};
}

/** A creation time as a birthmark. */
export function bornAt(time: Date | number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

/** The error of a delete that would have to remove what someone else attached. */
export function blockedByOthers(what: string, foreign: string[], cause?: unknown): CdkwaveError {
  return new CdkwaveError(
    'RESOURCE_FAILED',
    `${what} cannot be deleted, because it still has: ${foreign.join(', ')}. ` +
      'These are not among its own properties. Take them off it, then run again.',
    { cause },
  );
}

/** The error of a delete that finds other content where only content can show whose the thing is. */
export function mayBeForeign(finding: string): CdkwaveError {
  return new CdkwaveError(
    'RESOURCE_FAILED',
    `${finding}, so it may be someone else's and was left alone. Delete it by hand and run again, or keep it with "cdkwave state orphan --resource".`,
  );
}

/**
 * For a create that goes on after something exists. Once `step` has reported that through `exists`, AWS's refusal of a
 * later call hands it to the engine to clean up. Any other error stays as it is, so that the create is sent again.
 */
export async function keepingTrack<T>(step: (exists: (made: Made) => void) => Promise<T>): Promise<T> {
  let made: Made | undefined;
  try {
    return await step((known) => (made = known));
  } catch (error) {
    if (!made || !errorFields(error).$metadata || faultOf(error) !== 'refused') throw error;
    throw Object.assign(new FailedAfterMaking(messageOf(error), made), { cause: error });
  }
}
