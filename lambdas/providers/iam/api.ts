import { type Json, parseJson } from '../../contract/json';
import { ignoring } from '../mechanics';
import type { Patience } from '../stages';

const NO_SUCH_ENTITY = 'NoSuchEntityException';

/** IAM is eventually consistent, so it may not yet know a role or a principal that was made a moment ago. */
export const IAM_PATIENCE = {
  passing: [
    { name: NO_SUCH_ENTITY },
    { name: 'ConcurrentModificationException' },
    { name: 'EntityTemporarilyUnmodifiableException' },
    { name: 'MalformedPolicyDocumentException', message: /invalid principal/i },
  ],
} satisfies Patience;

export const DELETE_CONFLICT = 'DeleteConflictException';

/** IAM may still count an attachment that was removed a moment ago. */
export const DELETE_PATIENCE: Patience = { passing: [...IAM_PATIENCE.passing, { name: DELETE_CONFLICT }] };

export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return ignoring([NO_SUCH_ENTITY], call);
}

/** IAM answers with URL-encoded documents. One that arrives as plain JSON may hold a `%` of its own. */
export function decodeDocument(document: string | undefined): Json | undefined {
  if (document === undefined) return undefined;
  return parseJson(document.trimStart().startsWith('{') ? document : decodeURIComponent(document));
}
