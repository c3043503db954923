import { CdkwaveError, errorFields, isNamed } from '../../contract/errors';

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
export interface ErrorMatch {
  name: string;
  message?: RegExp;
}

export function matchesError(error: unknown, refusals: ErrorMatch[]): boolean {
  const { name, message = '' } = errorFields(error);
  return refusals.some((refusal) => refusal.name === name && (refusal.message?.test(message) ?? true));
}

/** A field that the SDK types as optional, though AWS always sends it. */
export function present<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new CdkwaveError('RESOURCE_FAILED', `AWS's answer has no ${what}. Run it again.`);
  return value;
}

export function updateNotSupported(what: string, remedy: string): CdkwaveError {
  return new CdkwaveError('ResourceUpdateNotSupportedError', `${what} cannot be changed in place. ${remedy}`);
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
