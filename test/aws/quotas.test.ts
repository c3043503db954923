import { faultOf } from '../../lambdas/aws/faults';

test.each([
  ['refused', 'LimitExceededException', 429, 'Maximum number of Resources for this API has been reached.'],
  ['refused', 'LimitExceededException', 429, 'Limit exceeded.'],
  ['refused', 'TooManyRequestsException', 429, 'Maximum number of Routes for this API has been reached.'],
  ['refused', 'ParameterLimitExceeded', 429, 'You have exceeded the number of parameters for this account.'],
  ['refused', 'ConcurrentResourcesLimitExceededException', 429, ''],
  ['throttled', 'TooManyRequestsException', 429, 'Too Many Requests'],
  ['throttled', 'LimitExceededException', 400, 'Rate exceeded for stream events'],
  ['throttled', 'RequestLimitExceeded', 503, 'Request limit exceeded.'],
  ['throttled', 'PriorRequestNotCompleteException', 429, ''],
  ['throttled', 'KmsThrottled', 400, ''],
])('a call was %s if it gets %s with status %i and "%s"', (fault, name, httpStatusCode, message) => {
  expect(faultOf(Object.assign(new Error(message), { name, $metadata: { httpStatusCode } }))).toBe(fault);
});
