import * as z from 'zod';
import { handlerLog } from './logs';

/** Pipelines match on these, so a code never changes its meaning. docs/commands.md explains the common ones. */
export type ErrorCode =
  // The command line and the machine it runs on
  | 'USAGE'
  | 'APP_FAILED'
  | 'ASSET_FAILED'
  | 'NO_CREDENTIALS'
  | 'ACCESS_DENIED'
  | 'AWS_UNREACHABLE'
  | 'CONFIRMATION_REQUIRED'
  | 'NOT_FOUND'
  | 'LOCAL_FAILED'
  | 'BOOTSTRAP_FAILED'
  // The control plane
  | 'NO_CONTROL_PLANE'
  | 'VERSION_MISMATCH'
  | 'REQUEST_INVALID'
  | 'WRONG_ACCOUNT'
  | 'RUN_ABORTED'
  | 'RUN_CANCELLED'
  | 'RUN_REDRIVEN'
  | 'RUN_SUPERSEDED'
  | 'LOCK_TIMEOUT'
  | 'INTERNAL'
  // Templates and plans
  | 'TEMPLATE_INVALID'
  | 'MacroExpansionError'
  | 'PLAN_REFUSED'
  | 'PLAN_EXCEEDED'
  | 'TERMINATION_PROTECTED'
  | 'REFERENCE_UNRESOLVED'
  | 'ATTRIBUTE_UNRESOLVED'
  | 'OUTPUT_UNRESOLVED'
  | 'EXPORT_CONFLICT'
  | 'CLOUDFORMATION_STACK_EXISTS'
  | 'REVERT_REFUSED'
  | 'IMPORT_REFUSED'
  | 'EXPORT_REFUSED'
  | 'EXPORT_UNFINISHED'
  | 'MIGRATION_FAILED'
  // Approval
  | 'APPROVAL_REQUIRED'
  | 'APPROVAL_REJECTED'
  | 'APPROVAL_EXPIRED'
  | 'ANSWER_INVALID'
  | 'NO_SUCH_QUESTION'
  | 'NOT_AN_APPROVER'
  | 'WRONG_PLAN'
  | 'ALREADY_DECIDED'
  | 'QUESTION_CLOSED'
  | 'OWN_RUN'
  | 'ALREADY_APPROVED'
  | 'APPROVER_UNPROVED'
  | 'SHARED_ROLE'
  | 'SLACK_MEMBER_UNLINKED'
  // Resources
  | 'RESOURCE_FAILED'
  | 'RESOURCE_TIMEOUT'
  | 'ALARM_FIRED'
  | 'ALARM_UNREADABLE'
  | 'NAME_TAKEN'
  | 'NOT_OWNED'
  | 'OUTCOME_UNKNOWN'
  | 'ResourceUpdateNotSupportedError'
  | 'PartialFailureError'
  // Scrub
  | 'SCRUB_CROSS_STACK_READ_UNRESOLVED'
  | 'SCRUB_CROSS_STACK_PRODUCER_PLAINTEXT'
  | 'SCRUB_PRODUCER_RECORD_UNREADABLE'
  | 'SCRUB_CROSS_REGION_SECRET_UNRESOLVED'
  | 'SCRUB_NESTED_CHILD_UNRESOLVABLE'
  | 'SCRUB_NESTED_TEMPLATE_TREE_MALFORMED'
  | 'SCRUB_LEGACY_STATE_KEY_SURVIVES'
  | 'SCRUB_DROPPED_OUTPUT_READERS_UNVERIFIED'
  | 'SCRUB_EXPORT_INDEX_INCOMPLETE'
  | 'SCRUB_HISTORY_SURVIVES'
  | 'SCRUB_STACKS_FAILED'
  // State
  | 'STATE_DAMAGED'
  | 'STATE_RESOURCES_MALFORMED'
  | 'STATE_TOO_NEW'
  | 'SEALED_VALUE_MISSING'
  | 'FOREIGN_JOURNAL';

/** One thing that is wrong. `where` is a construct path when there is one, or else a place in the template. */
export const problem = z.object({ where: z.string(), message: z.string(), source: z.string().optional() });
export type Problem = z.infer<typeof problem>;

/** A call to AWS, by IAM's name for it, and what it was made on. */
export interface AwsCall {
  action: string;
  resource?: string;
}

/** A failure that a user can act on. Its message names the cause and the remedy, and is shown with no stack trace. */
export class CdkwaveError extends Error {
  override readonly name: string = 'CdkwaveError';
  readonly problems: Problem[];
  readonly call?: AwsCall;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options: { cause?: unknown; problems?: Problem[]; call?: AwsCall } = {},
  ) {
    super(message, { cause: options.cause });
    this.problems = options.problems ?? [];
    if (options.call) this.call = options.call;
  }
}

/** An error as it is stored and shown. */
export const failure = z.object({
  code: z.string(),
  message: z.string(),
  problems: z.array(problem).optional(),
  /** The resource that failed: its construct path, its logical id and its type. */
  path: z.string().optional(),
  logicalId: z.string().optional(),
  resourceType: z.string().optional(),
  /** The call that failed, where it was one of cdkwave's own, and what it was made on. */
  action: z.string().optional(),
  resource: z.string().optional(),
  awsErrorCode: z.string().optional(),
  requestId: z.string().optional(),
  log: handlerLog.optional(),
  /** `FILE:LINE:COLUMN` of the app's code that made the construct. The CLI adds it, here and to each problem. */
  source: z.string().optional(),
});
export type Failure = z.infer<typeof failure>;

/** The fields that the SDK puts on its errors. Read by shape, because each client has error classes of its own. */
export interface AwsErrorFields {
  name?: string;
  code?: string;
  message?: string;
  cause?: unknown;
  $metadata?: { httpStatusCode?: number; requestId?: string };
}

export function errorFields(error: unknown): AwsErrorFields {
  return typeof error === 'object' && error !== null ? error : { message: String(error) };
}

export function messageOf(error: unknown): string {
  const { message, code, name } = errorFields(error);
  return message || code || name || 'unknown error';
}

export function isNamed(error: unknown, ...names: string[]): boolean {
  return names.includes(errorFields(error).name ?? '');
}

export function toFailure(error: unknown, fallback: ErrorCode = 'INTERNAL'): Failure {
  const ours = error instanceof CdkwaveError ? error : undefined;
  const fields = errorFields(error);
  const aws = fields.$metadata ? fields : errorFields(fields.cause);
  return {
    code: ours?.code ?? fallback,
    message: messageOf(error),
    ...(ours?.problems.length ? { problems: firstOf(ours.problems) } : {}),
    ...ours?.call,
    ...(aws.$metadata ? { awsErrorCode: aws.name, requestId: aws.$metadata.requestId } : {}),
  };
}

/** A failure is copied into the run's result, its events and the stack's history, so it lists only so many. */
const MOST_PROBLEMS = 200;

function firstOf(problems: Problem[]): Problem[] {
  const more = problems.length - MOST_PROBLEMS;
  if (more <= 0) return problems;
  return [...problems.slice(0, MOST_PROBLEMS), { where: '', message: `${more} more are not listed.` }];
}
