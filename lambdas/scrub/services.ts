import type { Services } from '../apply/services';
import type { DecisionServices } from '../approval/decisions';
import type { Clients } from '../aws/clients';
import { CdkwaveError, errorFields, type Failure } from '../contract/errors';
import type { Vault } from '../store/vault';
import type { Versions } from '../store/versions';

/** What scrub's tasks work with, for one invocation. */
export interface ScrubServices extends Services, Pick<DecisionServices, 'statusOf'> {
  /** Of the state bucket. */
  versions: Versions;
  clients: Clients;
  vault: Vault;
}

/** Only our own messages are passed on: any other may quote what was being read. */
export function safeFailure(error: unknown): Failure {
  if (error instanceof CdkwaveError) return { code: error.code, message: error.message };
  return { code: 'INTERNAL', message: `Scrub could not finish (${nameOf(error)}). Run it again.` };
}

export function nameOf(error: unknown): string {
  const { name = 'Error', cause } = errorFields(error);
  if (!(error instanceof CdkwaveError)) return name;
  return cause === undefined ? error.code : nameOf(cause);
}
