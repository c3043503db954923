import { CloudControlClient, GetResourceRequestStatusCommand, type ProgressEvent } from '@aws-sdk/client-cloudcontrol';
import * as z from 'zod';
import { CdkwaveError, type ErrorCode, isNamed, messageOf } from '../../contract/errors';
import type { Json } from '../../contract/json';
import { type Context, type Pending, pending } from '../provider';
import { toJson } from '../shared/properties';

const progressSchema = z.object({
  /** How many requests have ended without effect. The next one's client token follows from it. */
  tries: z.number().default(0),
  requestToken: z.string().optional(),
  polls: z.number().default(0),
  /** For a create: another resource may have had this identifier, so what a failure leaves may not be ours. */
  contested: z.boolean().optional(),
});
/** The checkpoint of a Cloud Control operation. A lost one is rebuilt, because the client tokens repeat. */
export type Progress = z.infer<typeof progressSchema>;

/** For how long a handler's transient failures are borne, as the sum of the waits between its tries. */
const PATIENCE_MS = 105_000;
const FIRST_POLL_MS = 250;
const LONGEST_POLL_MS = 5000;
const LONGEST_BACK_OFF_MS = 15_000;

/** The handler could not tell what became of its own call. */
export const UNCLEAR_CODES = ['NetworkFailure', 'ServiceInternalError', 'ServiceTimeout'];
const TRANSIENT_CODES = ['Throttling', 'ResourceConflict', ...UNCLEAR_CODES];
/** How some services say that they do not know a role yet. The engine needs no wording for one that this run changed. */
const NEW_ROLE =
  /(cannot|can't|could not|unable to|not authorized to|failed to) (be )?assume|sts:AssumeRole|invalid principal|invalid iam instance profile|role.{0,80}(trust|does not have permission)/i;

export function progressOf(checkpoint: Json | undefined): Progress {
  return progressSchema.parse(checkpoint ?? {});
}

export function clientToken(token: string, { tries }: Progress): string {
  return tries === 0 ? token : `${token}-${tries}`;
}

export async function statusOf({ aws }: Context, RequestToken: string): Promise<ProgressEvent> {
  const answer = await aws.client(CloudControlClient).send(new GetResourceRequestStatusCommand({ RequestToken }));
  return answer.ProgressEvent ?? { RequestToken };
}

export function hasEnded({ OperationStatus }: ProgressEvent): boolean {
  return OperationStatus === 'SUCCESS' || OperationStatus === 'FAILED' || OperationStatus === 'CANCEL_COMPLETE';
}

export function waitFor(event: ProgressEvent, progress: Progress): Pending {
  const requestToken = event.RequestToken ?? progress.requestToken;
  const ownDelay = Math.min(LONGEST_POLL_MS, FIRST_POLL_MS * 1.5 ** progress.polls);
  return pending(
    `Cloud Control has not finished request ${requestToken}${event.StatusMessage ? ` (${event.StatusMessage})` : ''}`,
    Math.max(ownDelay, (event.RetryAfter?.getTime() ?? 0) - Date.now()),
    toJson({ ...progress, requestToken, polls: ownDelay < LONGEST_POLL_MS ? progress.polls + 1 : progress.polls }),
  );
}

/** Cloud Control takes one request for a resource at a time. One that it turned away has not used its token. */
export function waitIfBusy(error: unknown, progress: Progress): Pending {
  if (!isNamed(error, 'ConcurrentOperationException', 'ResourceConflictException')) throw error;
  return pending(messageOf(error), LONGEST_POLL_MS, toJson(progress));
}

export function isRetryable({ ErrorCode, StatusMessage = '' }: ProgressEvent, progress: Progress): boolean {
  const transient = TRANSIENT_CODES.includes(ErrorCode ?? '') || /rate exceeded/i.test(StatusMessage);
  const waitedMs = Array.from({ length: progress.tries }, (_, tries) => backOffMs(tries)).reduce((a, b) => a + b, 0);
  return waitedMs + backOffMs(progress.tries) < PATIENCE_MS && (transient || NEW_ROLE.test(StatusMessage));
}

export function tryAgain(reason: string, { tries, contested }: Progress): Pending {
  return pending(reason, backOffMs(tries), toJson({ tries: tries + 1, contested }));
}

function backOffMs(tries: number): number {
  return Math.min(LONGEST_BACK_OFF_MS, 1000 * 2 ** tries);
}

export function explanationOf({ Operation, ErrorCode, StatusMessage }: ProgressEvent): string {
  const verb = Operation?.toLowerCase() ?? 'change';
  const said = (StatusMessage ?? (ErrorCode ? 'no reason was given' : 'the request was cancelled')).replace(/\.$/, '');
  return `Cloud Control could not ${verb} it${ErrorCode ? ` (${ErrorCode})` : ''}: ${said}.`;
}

/** A handler's failure in the form of an SDK error. Its request token is the id by which AWS can look it up. */
export function causeOf({ ErrorCode, OperationStatus, RequestToken }: ProgressEvent): object {
  return { name: ErrorCode ?? OperationStatus, $metadata: { requestId: RequestToken } };
}

export function failureOf(event: ProgressEvent, code: ErrorCode = 'RESOURCE_FAILED', remedy = ''): CdkwaveError {
  return new CdkwaveError(code, `${explanationOf(event)} ${remedy}`.trim(), { cause: causeOf(event) });
}
