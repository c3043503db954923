import type { Services } from '../apply/services';
import type { DecisionServices } from '../approval/decisions';
import type { Clients } from '../aws/clients';
import { callOf, describeCall, isDenied, ownDenial } from '../contract/calls';
import { crashKeys, gaveUp } from '../contract/crashes';
import { CdkwaveError, errorFields, type Failure } from '../contract/errors';
import type { TaskName } from '../contract/tasks';
import { readCrash } from '../store/crashes';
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
  const ours = isDenied(error) ? ownDenial(error) : error;
  if (ours instanceof CdkwaveError) return { code: ours.code, message: ours.message, ...ours.call };
  const message = `Scrub could not finish (${nameOf(error)}). Run it again.`;
  const call = callOf(error);
  return call
    ? { code: 'INTERNAL', message: `The call of ${describeCall(call)} failed. ${message}`, ...call }
    : { code: 'INTERNAL', message };
}

/** The name of an error's first cause. A denial comes with its call, which is what has to be allowed. */
export function nameOf(error: unknown): string {
  const { name = 'Error', cause } = errorFields(error);
  if (error instanceof CdkwaveError) return cause === undefined ? error.code : nameOf(cause);
  const call = isDenied(error) ? callOf(error) : undefined;
  return call ? `${name} for ${describeCall(call)}` : name;
}

/** What to report of a task that the machine gave up. */
export async function crashedTask(
  { runs, settings }: ScrubServices,
  runId: string,
  task: TaskName,
  batch?: number,
): Promise<Failure> {
  const note = await readCrash(runs, crashKeys.note(runId, task, batch));
  return gaveUp(settings, task, note?.failure, task === 'list' ? 'No stack was examined.' : 'Scrub again.');
}
