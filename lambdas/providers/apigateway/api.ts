import { CdkwaveError } from '../../contract/errors';
import type { Environment } from '../../contract/environment';
import type { Json } from '../../contract/json';
import { OPERATION_TAG, type Step, type Tags } from '../provider';
import { ignoring } from '../shared/errors';
import { inStages, oneCall, type Stage } from '../shared/steps';

// What both versions of API Gateway have in common.

const PATIENCE = {
  passing: [
    // A role that was made a moment ago, or the account's role for logs, which takes as long to be noticed.
    { name: 'BadRequestException', message: /assume the provided role|role ARN (does not have|must be set)/i },
    // A deployment takes in every method, and one may be half made by an operation that it does not depend on.
    { name: 'BadRequestException', message: /No integration defined for method/i },
    { name: 'NotFoundException', message: /Unable to find Route by key/i },
  ],
  // An API takes one change at a time. The same error name also means "already exists", which never passes.
  busy: [{ name: 'ConflictException', message: /concurrent|in progress|try again/i }],
};

export const ALREADY_THERE = { name: 'ConflictException', message: /already (exists|has this name)/i };

export function inTurn(checkpoint: Json | undefined, ...stages: Stage[]): Promise<Step<undefined>> {
  return inStages(PATIENCE, checkpoint, stages);
}

/** `inTurn` for one stage whose result is wanted. */
export function making<T>(checkpoint: Json | undefined, make: () => Promise<T>): Promise<Step<T>> {
  return oneCall(PATIENCE, checkpoint, make);
}

export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return ignoring(['NotFoundException'], call);
}

export function gatewayArn(env: Environment, path: string): string {
  return `arn:${env.partition}:apigateway:${env.region}::${path}`;
}

export interface Page<T> {
  items?: T[];
  position?: string;
}

export const PAGE_SIZE = 500;

/** The first item that fits. There is none when the API that would hold it is gone. */
export async function search<T>(
  list: (position: string | undefined) => Promise<Page<T>>,
  fits: (item: T) => boolean,
): Promise<T | undefined> {
  let page: Page<T> | undefined;
  do {
    page = await unlessMissing(list(page?.position));
    const found = page?.items?.find(fits);
    if (found) return found;
  } while (page?.position);
  return undefined;
}

/** For a stage that is there before its create. */
export function stageTaken(name: string, apiId: string): CdkwaveError {
  return new CdkwaveError(
    'NAME_TAKEN',
    `API ${apiId} already has a stage ${name}, which was left alone. Choose another name, or delete that stage.`,
  );
}

/** Whoever takes over a key takes over the thing that has it, so that thing cannot also move to a new key. */
export function refuseHandover(what: string, oldSlot: string, keep: ReadonlySet<string>): void {
  if (!keep.has(oldSlot)) return;
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    `Another resource of the stack takes ${what} in the deploy that changes it here. Make the two changes in two deploys.`,
  );
}

/** Whether these are the tags of what this create made. */
export function isFrom(request: { tags: Tags }, tags: Tags | undefined): boolean {
  return request.tags[OPERATION_TAG] !== undefined && tags?.[OPERATION_TAG] === request.tags[OPERATION_TAG];
}
