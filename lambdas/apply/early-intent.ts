import type { Call } from './call';
import { hasReusableId } from './identity';
import type { Intent } from './task';

/**
 * Whether an intent may be stored while its resource's ownership is being checked, and not after. That saves the wait
 * for one call where the check has to ask AWS. It is safe because nothing is sent until the check has passed, an intent
 * that it refuses is replaced, and an operation that is resumed after a crash is checked again. It is kept to plain
 * deletes, to which the check adds nothing.
 */
export function isStoredEarly({ provider }: Call, intent: Intent): boolean {
  return intent.kind === 'delete' && !intent.deleteFirst && hasReusableId(provider, intent.before);
}
