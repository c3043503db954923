import {
  CloudControlClient,
  type OperationStatus,
  paginateListResourceRequests,
  type ProgressEvent,
  UpdateResourceCommand,
} from '@aws-sdk/client-cloudcontrol';
import { CdkwaveError, isNamed, messageOf } from '../../contract/errors';
import { type Json, type JsonObject, own, sameValue } from '../../contract/json';
import { type Context, done, type Made, type Step, type UpdateRequest } from '../provider';
import { updateNotSupported } from '../shared/errors';
import { attachmentListsOf, itemsBesides, itemsOf } from '../shared/iam-attachments';
import { specOf } from '../spec';
import { listAll } from '../shared/pages';
import { readModel } from './model';
import { fixedChanges, patchFor, type Versions } from './patch';
import {
  causeOf,
  clientToken,
  explanationOf,
  failureOf,
  hasEnded,
  isRetryable,
  type Progress,
  progressOf,
  statusOf,
  tryAgain,
  waitFor,
  waitIfBusy,
} from './requests';
import type { ResourceType } from './resource-type';

const REMEDY = 'Undo the change, or give the construct a new id so that the resource is made anew.';

export async function update(
  type: ResourceType,
  context: Context,
  request: UpdateRequest<JsonObject>,
): Promise<Step<Made | undefined>> {
  const progress = progressOf(request.checkpoint);
  let event: ProgressEvent | undefined;
  try {
    event = await (progress.requestToken === undefined
      ? send(type, context, request, progress)
      : statusOf(context, progress.requestToken));
  } catch (cause) {
    if (isNamed(cause, 'RequestTokenNotFoundException', 'ClientTokenConflictException'))
      return tryAgain(messageOf(cause), progress);
    if (isNamed(cause, 'NotUpdatableException', 'UnsupportedActionException'))
      throw notUpdatable(messageOf(cause), cause);
    return waitIfBusy(cause, progress);
  }
  if (!event) return done();
  if (!hasEnded(event)) return waitFor(event, progress);
  if (event.OperationStatus === 'SUCCESS')
    return done(await type.made(context, request.physicalId, request.properties, event.ResourceModel));
  if (event.ErrorCode === 'NotUpdatable') throw notUpdatable(explanationOf(event), causeOf(event));
  if (isRetryable(event, progress)) return tryAgain(explanationOf(event), progress);
  throw failureOf(event);
}

/** The request that carries out the update. Undefined when none is needed. */
async function send(
  type: ResourceType,
  context: Context,
  request: UpdateRequest<JsonObject>,
  progress: Progress,
): Promise<ProgressEvent | undefined> {
  const { physicalId: Identifier } = request;
  const schema = await type.schema(context);
  const previous = await type.desiredState(context, request.previous, request.previousTags);
  const desired = await type.desiredState(context, request.properties, request.tags);
  if (sameValue(previous, desired)) return undefined;
  if (!schema.handlers.includes('update')) throw updateNotSupported(`A resource of type ${type.name}`, REMEDY);
  const fixed = fixedChanges(schema, previous, desired);
  if (fixed.length > 0) throw updateNotSupported(fixed.join(', '), REMEDY);

  const live = await readModel(context, type.name, Identifier);
  if (!live) {
    const remedy = 'Drop its record with "cdkwave state orphan --resource", and deploy again to make it anew.';
    throw new CdkwaveError('NOT_FOUND', `${Identifier} no longer exists, so it cannot be updated. ${remedy}`);
  }
  const patch = patchFor(
    schema,
    besideForeignAttachments(type.name, { live, previous, desired }),
    specOf(type.name)?.tags?.property,
  );
  // What was to be removed is gone, perhaps through a request of ours that is still running.
  if (patch.length === 0) return latestUpdate(context, request, ['PENDING', 'IN_PROGRESS']);

  const command = new UpdateResourceCommand({
    TypeName: type.name,
    Identifier,
    PatchDocument: JSON.stringify(patch),
    ClientToken: clientToken(request.token, progress),
  });
  try {
    return (await context.aws.client(CloudControlClient).send(command)).ProgressEvent ?? {};
  } catch (error) {
    // We sent this update before, and the patch differs now because it has begun to take effect.
    const earlier = isNamed(error, 'ClientTokenConflictException') && (await latestUpdate(context, request));
    if (!earlier) throw error;
    return earlier;
  }
}

/** IAM's handlers detach whatever a changed list leaves out, so what others attached is sent back with ours. */
function besideForeignAttachments(
  type: string,
  { live, previous, desired }: Versions<JsonObject>,
): Versions<JsonObject> {
  const lists = attachmentListsOf(type).flatMap((list): [string, Json][] => {
    const [had, wanted] = [itemsOf(previous, list), itemsOf(desired, list)];
    const foreign = itemsBesides(itemsOf(live, list), [...had, ...wanted]);
    return foreign.length > 0 && !sameValue(own(previous, list), own(desired, list))
      ? [[list, [...wanted, ...foreign]]]
      : [];
  });
  return { live, previous, desired: { ...desired, ...Object.fromEntries(lists) } };
}

async function latestUpdate(
  { aws }: Context,
  { type, physicalId }: UpdateRequest<JsonObject>,
  OperationStatuses?: OperationStatus[],
): Promise<ProgressEvent | undefined> {
  const pages = paginateListResourceRequests(
    { client: aws.client(CloudControlClient), pageSize: 100 },
    { ResourceRequestStatusFilter: { Operations: ['UPDATE'], OperationStatuses } },
  );
  const all = await listAll(pages, (page) => page.ResourceRequestStatusSummaries);
  const events = all.filter((each) => each.TypeName === type && each.Identifier === physicalId);
  return events.sort((a, b) => Number(a.EventTime) - Number(b.EventTime)).at(-1);
}

function notUpdatable(message: string, cause: unknown): CdkwaveError {
  return Object.assign(updateNotSupported('It', `${message.replace(/\.$/, '')}. ${REMEDY}`), { cause });
}
