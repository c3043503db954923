import type { Effect } from '../proxy';
import type { Tools, Wording } from './tools';

const RATE = 'Rate exceeded';
const WORDINGS: Record<string, Wording> = {
  apigateway: [429, 'TooManyRequestsException', 'Too Many Requests'],
  cloudformation: [400, 'Throttling', RATE],
  cloudfront: [400, 'Throttling', RATE],
  'cognito-idp': [400, 'TooManyRequestsException', RATE],
  ec2: [503, 'RequestLimitExceeded', 'Request limit exceeded.'],
  iam: [400, 'Throttling', RATE],
  lambda: [429, 'TooManyRequestsException', RATE],
  route53: [400, 'Throttling', RATE],
  s3: [503, 'SlowDown', 'Please reduce your request rate.'],
  sns: [429, 'Throttled', RATE],
  sqs: [400, 'RequestThrottled', 'Request is throttled.'],
};

/** Throttles the first call to each service, and a share of the others. */
export function throttling({ draw, refuse, throttleRate }: Tools): Effect {
  const seen = new Set<string>();
  return (call, forward) => {
    const { service, action } = call;
    const isFirst = !seen.has(service);
    seen.add(service);
    // Where the action has no name it has a path, with ids that differ from run to run.
    const isDrawn = draw(`${service} ${action.split(' ')[0]}`) < throttleRate;
    return isFirst || isDrawn ? refuse(call, WORDINGS[service] ?? [400, 'ThrottlingException', RATE]) : forward();
  };
}
