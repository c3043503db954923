import { CloudControlClient, DeleteResourceCommand, type ProgressEvent } from '@aws-sdk/client-cloudcontrol';
import { isNamed, messageOf } from '../../contract/errors';
import type { JsonObject } from '../../contract/json';
import { type Context, done, type Existing, type Step } from '../provider';
import {
  clientToken,
  explanationOf,
  failureOf,
  hasEnded,
  mayPass,
  placeOf,
  statusOf,
  tryAgain,
  waitFor,
  waitIfBusy,
} from './requests';

export async function remove(context: Context, request: Existing<JsonObject>): Promise<Step<undefined>> {
  const at = placeOf(request.checkpoint);
  const command = new DeleteResourceCommand({
    TypeName: request.type,
    Identifier: request.physicalId,
    ClientToken: clientToken(request.token, at),
  });
  let event: ProgressEvent;
  try {
    event =
      at.requestToken === undefined
        ? ((await context.aws.client(CloudControlClient).send(command)).ProgressEvent ?? {})
        : await statusOf(context, at.requestToken);
  } catch (error) {
    if (isNamed(error, 'ResourceNotFoundException')) return done();
    return isNamed(error, 'RequestTokenNotFoundException') ? tryAgain(messageOf(error), at) : waitIfBusy(error, at);
  }
  if (!hasEnded(event)) return waitFor(event, at);
  if (event.OperationStatus === 'SUCCESS' || event.ErrorCode === 'NotFound') return done();
  if (mayPass(event, at)) return tryAgain(explanationOf(event), at);
  throw failureOf(event);
}
