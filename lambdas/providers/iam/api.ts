import { isNamed } from '../../contract/errors';
import { type Json, parseJson } from '../../contract/json';
import { blockedByOthers, ignoring } from '../shared/errors';
import type { RetryRules, Substep } from '../shared/steps';

const NO_SUCH_ENTITY = 'NoSuchEntityException';

/** IAM is eventually consistent, so it may not yet know a role or a principal that was made a moment ago. */
export const IAM_RETRY = {
  transient: [
    NO_SUCH_ENTITY,
    'ConcurrentModificationException',
    'EntityTemporarilyUnmodifiableException',
    { name: 'MalformedPolicyDocumentException', message: /invalid principal/i },
  ],
} satisfies RetryRules;

const DELETE_CONFLICT = 'DeleteConflictException';

/** IAM may still count an attachment that was removed a moment ago. */
export const DELETE_RETRY: RetryRules = { transient: [...IAM_RETRY.transient, DELETE_CONFLICT] };

export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return ignoring([NO_SUCH_ENTITY], call);
}

/** IAM answers with URL-encoded documents. One that arrives as plain JSON may hold a `%` of its own. */
export function decodeDocument(document: string | undefined): Json | undefined {
  if (document === undefined) return undefined;
  return parseJson(document.trimStart().startsWith('{') ? document : decodeURIComponent(document));
}

/** IAM may still count a policy that the stack deleted a moment ago. */
const LAG_MS = 6000;

/**
 * The last substep of a delete. A conflict fails with the attachments that others added, or is retried if there are
 * none.
 */
export function deleteUnlessInUse(
  what: string,
  call: () => Promise<unknown>,
  listForeign: () => Promise<string[]>,
): Substep {
  return async (patience) => {
    try {
      await unlessMissing(call());
    } catch (error) {
      const foreign = isNamed(error, DELETE_CONFLICT) && patience.hasWaited(LAG_MS) ? await listForeign() : [];
      throw foreign.length > 0 ? blockedByOthers(what, foreign, error) : error;
    }
  };
}
