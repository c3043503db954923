import { type AwsCall, CdkwaveError, errorFields, isNamed } from './errors';

// Which AWS call an error came from. An SDK error does not say, and its message may quote what was being sent.

/** The fields of a request that name what it acts on. None of them holds a value. */
const TARGETS = [
  'KeyId',
  'RoleArn',
  'TopicArn',
  'SecretId',
  'FunctionName',
  'StackName',
  'TypeName',
  'Name',
  'stateMachineArn',
  'executionArn',
];

/** Where IAM's name for a service, or for an action, is not the SDK's. */
const IAM_NAMES: Partial<Record<string, string>> = {
  sfn: 'states',
  cloudcontrol: 'cloudformation',
  'lambda:Invoke': 'lambda:InvokeFunction',
  's3:DeleteObjects': 's3:DeleteObject',
  's3:GetBucketEncryption': 's3:GetEncryptionConfiguration',
  's3:ListObjectsV2': 's3:ListBucket',
  's3:ListObjectVersions': 's3:ListBucketVersions',
};

const DENIALS = [
  'AccessDenied',
  'AccessDeniedException',
  'AuthorizationError',
  'AuthorizationErrorException',
  'KMS.AccessDeniedException',
  'UnauthorizedOperation',
];
const IAM_WORDING =
  /not authorized to perform:? ([\w-]+:\w+)(?: on resource: "?(arn:[^\s"]*[^\s".,]|\*(?=[\s".]|$)))?/i;
const ORGANIZATIONS = /(service|resource) control policy/;
const OTHER_POLICIES = /permissions boundary|(VPC endpoint|session|resource-based|identity-based) policy/;

interface LoggedFailure {
  clientName?: string;
  commandName?: string;
  input?: Partial<Record<string, unknown>>;
  error?: unknown;
}

interface Recorder extends Record<'debug' | 'info' | 'warn', () => void> {
  error(logged: LoggedFailure): void;
}

const calls = new WeakMap<object, { call: AwsCall; isOwn: boolean }>();
const ignore = (): void => undefined;

function recorder(isOwn: boolean): Recorder {
  return {
    debug: ignore,
    info: ignore,
    warn: ignore,
    error({ clientName, commandName, input = {}, error }) {
      // A call that fetches credentials fails inside the one that needs them, and is recorded first.
      if (!clientName || !commandName || typeof error !== 'object' || error === null || calls.has(error)) return;
      const service = clientName.replace(/Client$/, '').toLowerCase();
      const action = `${IAM_NAMES[service] ?? service}:${commandName.replace(/Command$/, '')}`;
      const inS3 = input.Bucket && `s3://${[input.Bucket, input.Key ?? input.Prefix].filter(Boolean).join('/')}`;
      const resource = [inS3, ...TARGETS.map((name) => input[name])].find((each) => typeof each === 'string');
      calls.set(error, { call: { action: IAM_NAMES[action] ?? action, resource }, isOwn });
    },
  };
}

/** Give this to an SDK client as its `logger`. It prints nothing, and remembers the call of each error for `callOf`. */
export const CALL_RECORDER = recorder(true);
/** The same, for a client that acts on the user's resources and not on the control plane's. */
export const RESOURCE_CALL_RECORDER = recorder(false);

export function isDenied(error: unknown): boolean {
  return isNamed(error, ...DENIALS);
}

/** The call behind an error or its causes. IAM's own words win: a read of S3 may be denied for its KMS key. */
export function callOf(error: unknown): AwsCall | undefined {
  if (typeof error !== 'object' || error === null) return undefined;
  const { message = '', cause } = errorFields(error);
  const sent = calls.get(error)?.call;
  const [, action, resource] = (isDenied(error) && IAM_WORDING.exec(message)) || [];
  if (action === undefined) return sent ?? callOf(cause);
  return { action, resource: resource ?? (action === sent?.action ? sent.resource : undefined) };
}

export function describeCall({ action, resource }: AwsCall): string {
  return resource === undefined ? action : `${action} on ${resource}`;
}

/**
 * `ACCESS_DENIED`, for an error that `isDenied`. It takes only the action, the resource and the kind of policy from AWS's
 * message. `remedy` gives way when the organization is the cause, since no grant can help then.
 */
export function denial(cause: unknown, whom: string, remedy: string): CdkwaveError {
  const { message = '' } = errorFields(cause);
  const call = callOf(cause);
  const ofOrganization = ORGANIZATIONS.exec(message)?.[0];
  const policy = ofOrganization ? `a ${ofOrganization} of your organization` : OTHER_POLICIES.exec(message)?.[0];
  const why = policy === undefined ? '' : ofOrganization ? `, by ${policy}` : `, by its ${policy}`;
  const next = ofOrganization ? "Ask the organization's administrators to allow that call." : remedy;
  const text = `AWS denied ${whom} ${call ? describeCall(call) : 'a call'}${why}. ${next}`;
  return new CdkwaveError('ACCESS_DENIED', text, { cause, call });
}

/** The denial of a call that one of our Lambdas makes for its own work. */
export function ownDenial(cause: unknown): CdkwaveError {
  const remedy = `Allow it in the policies of your organization, the bucket and its key. "cdkwave doctor" checks the last two.`;
  return denial(cause, 'the control plane', remedy);
}

/** An operation also uses our buckets, as for a claim. A denial there is no fault of its resource, and must not look so. */
export function unlessOwnDenial(error: unknown): unknown {
  return isDenied(error) && calls.get(error as object)?.isOwn ? ownDenial(error) : error;
}
