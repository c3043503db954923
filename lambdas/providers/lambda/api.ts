import { type LambdaClient, TagResourceCommand, UntagResourceCommand } from '@aws-sdk/client-lambda';
import { sameValue } from '../../contract/json';
import { done, type Provider, type Tags } from '../provider';
import { type ErrorMatch, ignoring, updateNotSupported } from '../shared/errors';
import { toJson } from '../shared/properties';
import { syncTags } from '../shared/tags';

export const NOT_FOUND = 'ResourceNotFoundException';

/** Lambda tries out the execution role and its keys during the call, and may not see a new role or policy yet. */
export const ROLE_NOT_READY: ErrorMatch = {
  name: 'InvalidParameterValueException',
  message:
    /cannot be assumed|execution role|ensure the role can|KMS key is invalid for CreateGrant|ARN does not refer to a valid principal|throttled by EC2/i,
};

/** A function takes one change at a time. The same error name also means "already exists", which never passes. */
export const FUNCTION_BUSY: ErrorMatch = {
  name: 'ResourceConflictException',
  message: /in progress|concurrent update|cannot be performed at this time/i,
};

export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return ignoring([NOT_FOUND], call);
}

/** The `update` of a type of which every change is a replacement. */
export function immutable<P extends object>(what: string): Provider<P>['update'] {
  return async (_context, { previous, properties }) => {
    if (sameValue(toJson(previous), toJson(properties))) return done();
    throw updateNotSupported(what, 'Give it a new logical id, so that it is replaced.');
  };
}

export function retag(
  lambda: LambdaClient,
  Resource: string,
  request: { previousTags: Tags; tags: Tags },
): Promise<void> {
  return syncTags(request, {
    add: (Tags) => lambda.send(new TagResourceCommand({ Resource, Tags })),
    remove: (TagKeys) => lambda.send(new UntagResourceCommand({ Resource, TagKeys })),
  });
}
