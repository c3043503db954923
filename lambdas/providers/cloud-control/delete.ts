import { CloudControlClient, DeleteResourceCommand, type ProgressEvent } from '@aws-sdk/client-cloudcontrol';
import { isNamed, messageOf } from '../../contract/errors';
import type { JsonObject } from '../../contract/json';
import { type Context, done, type Existing, type Step } from '../provider';
import {
  clientToken,
  explanationOf,
  failureOf,
  hasEnded,
  isRetryable,
  progressOf,
  statusOf,
  tryAgain,
  waitFor,
  waitIfBusy,
} from './requests';

export async function remove(context: Context, request: Existing<JsonObject>): Promise<Step<undefined>> {
  const progress = progressOf(request.checkpoint);
  const command = new DeleteResourceCommand({
    TypeName: request.type,
    Identifier: request.physicalId,
    ClientToken: clientToken(request.token, progress),
  });
  let event: ProgressEvent;
  try {
    event =
      progress.requestToken === undefined
        ? ((await context.aws.client(CloudControlClient).send(command)).ProgressEvent ?? {})
        : await statusOf(context, progress.requestToken);
  } catch (error) {
    if (isNamed(error, 'ResourceNotFoundException')) return done();
    return isNamed(error, 'RequestTokenNotFoundException')
      ? tryAgain(messageOf(error), progress)
      : waitIfBusy(error, progress);
  }
  if (!hasEnded(event)) return waitFor(event, progress);
  if (event.OperationStatus === 'SUCCESS' || event.ErrorCode === 'NotFound') return done();
  if (isRetryable(event, progress)) return tryAgain(explanationOf(event), progress);
  throw failureOf(event);
}
