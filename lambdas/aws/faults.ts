import { errorFields } from '../contract/errors';

/**
 * - `throttled` and `unsent`: it did not happen, and may work later.
 * - `uncertain`: it may have happened.
 * - `refused`: it did not happen, and AWS said why.
 */
export type Fault = 'throttled' | 'unsent' | 'uncertain' | 'refused';

const THROTTLED = new Set([
  'Throttling',
  'ThrottlingException',
  'ThrottledException',
  'Throttled',
  'RequestThrottled',
  'RequestThrottledException',
  'TooManyRequestsException',
  'RequestLimitExceeded',
  'ProvisionedThroughputExceededException',
  'EC2ThrottledException',
  'PriorRequestNotComplete',
  'SlowDown',
  'TooManyUpdates',
]);
const UNSENT = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN']);
const CUT_OFF = new Set([
  'ECONNRESET',
  'EPIPE',
  'ETIMEDOUT',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'TimeoutError',
  'AbortError',
]);

export function faultOf(error: unknown): Fault {
  const { name = '', code = '', message = '', $metadata } = errorFields(error);
  const status = $metadata?.httpStatusCode;
  if (THROTTLED.has(name) || /^rate exceeded/i.test(message)) return 'throttled';
  if (status === 429 && !isQuota(name)) return 'throttled';
  if (UNSENT.has(code)) return 'unsent';
  if (CUT_OFF.has(code) || CUT_OFF.has(name)) return 'uncertain';
  // An error that comes with a 2xx is an answer that could not be read.
  return status !== undefined && (status >= 500 || status < 300) ? 'uncertain' : 'refused';
}

/** Whether an error of this name says that a quota is used up. Some come with a throttle's status, and waiting ends none. */
export function isQuota(name: string): boolean {
  return /^(Service)?(Limit|Quota)Exceeded(Exception)?$/.test(name);
}
