import type { WorkingState } from '../apply/working-state';
import { placeOf } from '../contract/accounts';
import { recordName } from '../contract/address';
import { CdkwaveError } from '../contract/errors';
import type { StackRef } from '../contract/keys';
import { commandToForget, placeFlags } from '../contract/stack-words';
import type { PlanContext } from './command';

// A record that has been lost leaves its resources in AWS. Going on would make them a second time, or forget them.

const RESTORE = 'Restore its state.json from an earlier version in S3';

/** Refuses a stack that has a row for a nested stack with no record. */
export function refuseMissingRecords({ stack, state, run }: WorkingState): void {
  // A run that is still open may be half way through writing its records.
  const [scope] = run ? [] : (state.missingScopes ?? []);
  if (scope === undefined) return;
  const forget = commandToForget(stack, scope);
  throw new CdkwaveError(
    'STATE_DAMAGED',
    `The record of the nested stack ${recordName(stack.name, scope)} is missing, so its resources are not known. ${RESTORE}. Or forget the nested stack with "${forget}", and then import its resources or delete them by hand.`,
  );
}

/** Refuses to create a stack, or one of these nested stacks, that the bucket shows to be deployed already. */
export async function refuseToMakeAgain(context: PlanContext, scopes: string[]): Promise<void> {
  const bucket = context.services.state;
  const { stack, state, run } = context.working;
  if (run) return;
  const checks = scopes.map(async (scope) => {
    if (state.facts.has(scope) || state.resources.has(scope)) return;
    const name = recordName(stack.name, scope);
    if (scope === '' && (await wasDeployed(context))) {
      throw new CdkwaveError(
        'STATE_DAMAGED',
        `The record of ${name} is missing, though its history shows a deploy and no destroy. ${RESTORE}. Or start afresh with "cdkwave state orphan ${name} ${placeFlags(stack)}", and then import its resources or delete them by hand.`,
      );
    }
    if (scope !== '' && (await bucket.record({ ...stack, name }))) {
      throw new CdkwaveError(
        'STATE_DAMAGED',
        `The nested stack ${name} has a record, but its parent's record has no row for it. Restore the parent's state.json from a version in S3 that has. Or, if its resources are gone, delete ${bucket.keys.state({ ...stack, name })}.`,
      );
    }
  });
  await Promise.all(checks);
}

async function wasDeployed(context: PlanContext): Promise<boolean> {
  // A deploy by cdkd does not count, because its stack may since have been orphaned without a trace in the history.
  const last = await context.lastRun();
  return last?.committed === true && last.leaves === 'a record';
}

export function noState(stack: StackRef): CdkwaveError {
  return new CdkwaveError(
    'NOT_FOUND',
    `${stack.name} has no state in ${placeOf(stack)}. "cdkwave state list" shows the stacks that have.`,
  );
}
