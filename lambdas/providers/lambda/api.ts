import { type LambdaClient, TagResourceCommand, UntagResourceCommand } from '@aws-sdk/client-lambda';
import { type ErrorMatch, ignoring } from '../shared/errors';
import type { Substep } from '../shared/steps';
import { tagSubsteps, type TagChange } from '../shared/tags';

export const NOT_FOUND = 'ResourceNotFoundException';

/** Lambda tries out the execution role and its keys during the call, and may not see a new role or policy yet. */
export const ROLE_NOT_READY: ErrorMatch = {
  name: 'InvalidParameterValueException',
  message:
    /cannot be assumed|execution role|ensure the role can|KMS key is invalid for CreateGrant|ARN does not refer to a valid principal|throttled by EC2/i,
};

/** A function takes one change at a time. The same error name also means "already exists", which is not retried. */
export const FUNCTION_BUSY: ErrorMatch = {
  name: 'ResourceConflictException',
  message: /in progress|concurrent update|cannot be performed at this time/i,
};

export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return ignoring([NOT_FOUND], call);
}

export function retag(lambda: LambdaClient, Resource: string, request: TagChange): Substep[] {
  return tagSubsteps(request, {
    add: (Tags) => lambda.send(new TagResourceCommand({ Resource, Tags })),
    remove: (TagKeys) => lambda.send(new UntagResourceCommand({ Resource, TagKeys })),
  });
}
