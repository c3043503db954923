import type { Call, Effect } from '../proxy';
import { bucketOf, field, functionOf, isRead, type Tools, type Wording } from './tools';

/** For each service: what takes one change at a time, and what a second change is told. */
const ONE_AT_A_TIME: Record<string, [subject: (call: Call) => string | undefined | false, Wording]> = {
  apigateway: [
    ({ path }) => /^\/(?:restapis|v2\/apis)\/([^/]+)\/./.exec(path)?.[1],
    [409, 'ConflictException', 'Unable to complete operation due to concurrent modification. Please try again later.'],
  ],
  cloudcontrolapi: [
    (call) => field(call, 'Identifier'),
    [409, 'ConcurrentOperationException', 'Another resource operation is currently being performed on this resource.'],
  ],
  iam: [
    (call) => /^(Tag|Untag|Delete)Role$/.test(call.action) && field(call, 'RoleName'),
    [409, 'ConcurrentModification', 'Multiple requests to change this object were submitted simultaneously.'],
  ],
  lambda: [
    (call) => !/^(CreateFunction|Invoke|CreateEventSourceMapping)$/.test(call.action) && functionOf(call),
    [409, 'ResourceConflictException', 'The function could not be updated due to a concurrent update operation.'],
  ],
  route53: [
    ({ path }) => /\/hostedzone\/([^/]+)\/rrset/.exec(path)?.[1],
    [400, 'PriorRequestNotComplete', 'The request was rejected because Route 53 was still processing a prior request.'],
  ],
  s3: [
    (call) => call.action !== 'CreateBucket' && /^\/[^/]+\/?$/.test(call.path) && bucketOf(call),
    [
      409,
      'OperationAborted',
      'A conflicting conditional operation is currently in progress against this resource. Please try again.',
    ],
  ],
  ssm: [
    (call) =>
      /^(PutParameter|AddTagsToResource)$/.test(call.action) && (field(call, 'Name') ?? field(call, 'ResourceId')),
    [400, 'TooManyUpdates', 'There are concurrent updates for a resource that supports one update at a time.'],
  ],
};

/** Refuses a change while another to the same thing is under way. The first of each sort meets a stranger's change. */
export function conflicts({ refuse }: Tools): Effect {
  const [busy, met] = [new Set<string>(), new Set<string>()];
  return async (call, forward) => {
    const [subjectOf, wording] = ONE_AT_A_TIME[call.service] ?? [];
    const subject = !isRead(call) && subjectOf?.(call);
    if (!subject) return forward();
    const key = `${call.service} ${subject}`;
    const sort = `${key} ${call.method}`;
    const isFirst = !met.has(sort);
    met.add(sort);
    if (isFirst || busy.has(key)) return refuse(call, wording!);
    busy.add(key);
    return forward().finally(() => busy.delete(key));
  };
}
