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
  'KmsThrottled',
  'KmsThrottlingException',
  'KMSThrottlingException',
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
  if (/^rate exceeded/i.test(message)) return 'throttled';
  if ((status === 429 || THROTTLED.has(name)) && !isQuota(name, message)) return 'throttled';
  if (UNSENT.has(code)) return 'unsent';
  if (CUT_OFF.has(code) || CUT_OFF.has(name)) return 'uncertain';
  // An error that comes with a 2xx is an answer that could not be read.
  return status !== undefined && (status >= 500 || status < 300) ? 'uncertain' : 'refused';
}

/** Whether an error says that a quota is used up. Some come with a throttle's status, and waiting ends none. */
export function isQuota(name: string, message: string): boolean {
  // Version 2 of API Gateway has one error for both a throttle and a quota.
  if (name === 'TooManyRequestsException') return /maximum number of/i.test(message);
  return /(Limit|Quota)Exceeded(Exception|Fault)?$/.test(name) && !THROTTLED.has(name);
}
