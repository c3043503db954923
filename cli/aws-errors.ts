import { CdkwaveError, errorFields, messageOf } from '../lambdas/contract/errors';
import type { Configuration } from './configuration';

const NO_CREDENTIALS = ['CredentialsProviderError', 'TokenProviderError'];
const EXPIRED = ['ExpiredToken', 'ExpiredTokenException', 'RequestExpired', 'TokenRefreshRequired'];
const REJECTED = [
  'InvalidClientTokenId',
  'UnrecognizedClientException',
  'InvalidAccessKeyId',
  'InvalidToken',
  'SignatureDoesNotMatch',
  'InvalidSignatureException',
];
const DENIED = ['AccessDenied', 'AccessDeniedException'];
const NETWORK = [
  'ECONNREFUSED',
  'ECONNRESET',
  'ENOTFOUND',
  'EAI_AGAIN',
  'ETIMEDOUT',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'ENETDOWN',
  'EPIPE',
  'TimeoutError',
];
const THROTTLED = ['Throttling', 'ThrottlingException', 'SlowDown'];

function is(error: unknown, names: string[]): boolean {
  const { name = '', code = '' } = errorFields(error);
  return names.includes(name) || names.includes(code);
}

/** Whether the same call may well work in a moment. */
export function isTransient(error: unknown): boolean {
  const status = errorFields(error).$metadata?.httpStatusCode ?? 0;
  return is(error, NETWORK) || is(error, THROTTLED) || status === 429 || status >= 500;
}

/** Turns an SDK error that a user can act on into one that names its cause and remedy. Any other error comes back as it is. */
export function explain(cause: unknown, { profile, endpoint }: Configuration): unknown {
  if (cause instanceof CdkwaveError) return cause;
  const said = messageOf(cause).split('\n')[0]?.replace(/\.$/, '');
  const whose = profile ? ` for the profile "${profile}"` : '';
  const renew = 'Sign in again (such as with "aws sso login"), or choose other credentials with --profile.';
  if (is(cause, NO_CREDENTIALS)) {
    const remedy =
      'Sign in, pass --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. For the emulator, pass --local.';
    return new CdkwaveError('NO_CREDENTIALS', `No usable AWS credentials were found${whose} (${said}). ${remedy}`, {
      cause,
    });
  }
  if (is(cause, EXPIRED)) {
    return new CdkwaveError('NO_CREDENTIALS', `The AWS credentials${whose} have expired. ${renew}`, { cause });
  }
  if (is(cause, REJECTED)) {
    return new CdkwaveError('NO_CREDENTIALS', `AWS rejected the credentials${whose} (${said}). ${renew}`, { cause });
  }
  if (is(cause, DENIED)) {
    const remedy = "Check that the caller has the control plane's deployer policy.";
    return new CdkwaveError('ACCESS_DENIED', `AWS denied a call: ${said}. ${remedy}`, { cause });
  }
  if (is(cause, NETWORK)) {
    const message = endpoint
      ? `Nothing answers at ${URL.canParse(endpoint) ? new URL(endpoint).origin : 'AWS_ENDPOINT_URL'} (${said}). If that is the emulator, run "cdkwave local start". Otherwise check AWS_ENDPOINT_URL.`
      : `AWS could not be reached (${said}). Check the network and the region, then try again.`;
    return new CdkwaveError('AWS_UNREACHABLE', message);
  }
  if (isTransient(cause)) {
    return new CdkwaveError('AWS_UNREACHABLE', `AWS is not taking calls (${said}). Try again shortly.`, { cause });
  }
  if (is(cause, ['NoSuchBucket', 'StateMachineDoesNotExist'])) {
    const message = `A part of the control plane is missing (${said}). Install it again with "cdkwave bootstrap".`;
    return new CdkwaveError('NO_CONTROL_PLANE', message, { cause });
  }
  return cause;
}
