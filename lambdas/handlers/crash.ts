import * as z from 'zod';
import { redact } from '../apply/redaction';
import { callOf, describeCall, isDenied, ownDenial } from '../contract/calls';
import type { Settings } from '../contract/control-plane';
import { crashKeys } from '../contract/crashes';
import { environmentOf } from '../contract/environment';
import { CdkwaveError, errorFields, type Failure, toFailure } from '../contract/errors';
import { RUN_ID, type TaskEvent } from '../contract/tasks';

/** What may be said of a crash: the call, and the error's name. Never the error's message, which may quote a request. */
export function describeCrash(error: unknown): Failure {
  const { name = 'Error', code, cause } = errorFields(error);
  const denied = [error, cause].find(isDenied);
  if (denied) return toFailure(ownDenial(denied));
  const call = callOf(error);
  const kind = name === 'Error' || error instanceof CdkwaveError ? (code ?? name) : name;
  const message = call ? `Its call of ${describeCall(call)} failed with ${kind}.` : `It threw ${kind}.`;
  return toFailure(new CdkwaveError('INTERNAL', message, { cause: error, call }));
}

/** A resource's name may have been built from a secret. */
export function withSecretsMasked(failure: Failure, secrets: Iterable<string>, { account, region }: Settings): Failure {
  const { message, resource } = failure;
  if (resource === undefined) return failure;
  const masked = redact(resource, [...secrets], environmentOf(account, region));
  return { ...failure, resource: masked, message: message.replaceAll(resource, () => masked) };
}

const ids = z.object({
  runId: z.string().regex(RUN_ID).optional(),
  stack: z.number().optional(),
  batch: z.number().optional(),
  turn: z.number().optional(),
});

/** Where a task's crash is noted. Each input has some of these ids, and `ask` has them in its cursor. */
export function noteFor({ task, execution, input }: TaskEvent): { key: string; turn?: number } {
  const found = z.object({ cursor: ids }).safeParse(input).data?.cursor ?? ids.safeParse(input).data;
  const { runId = execution.Id.slice(execution.Id.lastIndexOf(':') + 1), stack, batch, turn } = found ?? {};
  return { key: crashKeys.note(runId, task, stack ?? batch), turn };
}
