import { CdkwaveError, type ErrorCode, errorFields } from '../../contract/errors';

/** An error's name, with a pattern for its message where AWS gives one name to several errors. */
export type ErrorMatch = string | { name: string; message: RegExp };

export function matchesError(error: unknown, matches: ErrorMatch[]): boolean {
  const { name, message = '' } = errorFields(error);
  return matches.some((each) =>
    typeof each === 'string' ? each === name : each.name === name && each.message.test(message),
  );
}

/** The call's answer, or undefined if it fails with one of these errors, such as "not found" or "already exists". */
export async function ignoring<T>(matches: ErrorMatch[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (matchesError(error, matches)) return undefined;
    throw error;
  }
}

/** A `catch` handler that replaces one of AWS's errors with a message that names the remedy. */
export function explain(
  match: ErrorMatch,
  message: string,
  code: ErrorCode = 'RESOURCE_FAILED',
): (cause: unknown) => never {
  return (cause) => {
    throw matchesError(cause, [match]) ? new CdkwaveError(code, message, { cause }) : cause;
  };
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

/** The error of a delete that finds unexpected content in a resource that has no id or tags to prove its owner. */
export function mayBeForeign(finding: string): CdkwaveError {
  return new CdkwaveError(
    'RESOURCE_FAILED',
    `${finding}, so it may be someone else's and was left alone. Delete it by hand and run again, or keep it with "cdkwave state orphan --resource".`,
  );
}
