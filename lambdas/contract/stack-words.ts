import { placeOf } from './accounts';
import { logicalIdOf, recordName, scopeOf } from './address';
import type { StackRef } from './keys';

// How a message says which stack it means. Of a stack in the home account it says no more than ever.

/** For the end of a suggested command: nothing, or ` --stack-account 222233334444`. */
export function accountFlag({ account }: Pick<StackRef, 'account'>): string {
  return account === undefined ? '' : ` --stack-account ${account}`;
}

/** Such as `--stack-region us-east-1 --stack-account 222233334444`. */
export function placeFlags(stack: Pick<StackRef, 'region' | 'account'>): string {
  return `--stack-region ${stack.region}${accountFlag(stack)}`;
}

/** The command that drops one resource from state, and leaves it in AWS. */
export function commandToForget(stack: StackRef, address: string): string {
  const record = recordName(stack.name, scopeOf(address));
  return `cdkwave state orphan '${record}' ${placeFlags(stack)} --resource ${logicalIdOf(address)}`;
}

/**
 * A stack for a suggested command that reads the app, and so takes no `--stack-account`. Its construct path tells it from
 * a namesake in another account, and is used unless a shell would take it apart.
 */
export function nameInApp({ name, inApp }: { name: string; inApp?: { path: string } }): string {
  return inApp && /^\w[\w./-]*$/.test(inApp.path) ? inApp.path : name;
}

/** Such as `Shop (us-east-1)` or `Shop (222233334444/us-east-1)`. */
export function withPlace(name: string, stack: Pick<StackRef, 'region' | 'account'>): string {
  return `${name} (${placeOf(stack)})`;
}

/** Where a bare name is usual: `Shop`, or `Shop (222233334444)`. */
export function withAccount(name: string, { account }: Pick<StackRef, 'account'>): string {
  return account === undefined ? name : `${name} (${account})`;
}

/** The commands whose names make no sense as nouns. */
const REQUESTS = new Map([
  ['state orphan', 'to forget the resources of'],
  ['state orphan --resource', 'to forget some resources of'],
  ['state refresh-observed', 'to take a new baseline of'],
]);

/** A run, to follow "the": `deploy of Shop`, or `request to forget the resources of Shop`. */
export function runOn(action: string, subject: string): string {
  return REQUESTS.has(action) ? `request ${REQUESTS.get(action)} ${subject}` : `${action} of ${subject}`;
}
