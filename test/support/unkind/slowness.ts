import type { Call, Effect } from '../proxy';
import { field, functionOf, isRead, Spells, type Tools } from './tools';

interface Slow {
  service: string;
  /** The calls that start the work. */
  starts: RegExp;
  /** The id of the resource in a request or, failing that, in its answer. */
  id(call: Call, answer: string): string | undefined;
  /** An answer about the resource, as it reads while the work goes on. */
  meanwhile(answer: string): string;
}

const replacing = (from: RegExp, to: string) => (answer: string) => answer.replace(from, to);
const first = (pattern: RegExp) => (_: Call, answer: string) => pattern.exec(answer)?.[1];

const CREATING: Slow = {
  service: 'lambda',
  starts: /^CreateFunction$/,
  id: functionOf,
  meanwhile: replacing(/"State": ?"Active"/, '"State":"Pending"'),
};
const UPDATING: Slow = {
  service: 'lambda',
  starts: /^UpdateFunction(Code|Configuration)$/,
  id: functionOf,
  meanwhile: replacing(/"LastUpdateStatus": ?"Successful"/, '"LastUpdateStatus":"InProgress"'),
};

const SLOW: Slow[] = [
  CREATING,
  UPDATING,
  {
    service: 'lambda',
    starts: /^CreateEventSourceMapping$/,
    id: first(/"UUID": ?"([^"]+)/),
    meanwhile: replacing(/"State": ?"Enabled"/, '"State":"Creating"'),
  },
  {
    service: 'dynamodb',
    starts: /^CreateTable$/,
    id: (call) => field(call, 'TableName'),
    meanwhile: replacing(/"TableStatus": ?"ACTIVE"/, '"TableStatus":"CREATING"'),
  },
  {
    service: 'ec2',
    starts: /^CreateNatGateway$/,
    id: first(/<natGatewayId>([^<]+)/),
    meanwhile: replacing(/<state>available</, '<state>pending<'),
  },
  {
    service: 'ec2',
    starts: /^RunInstances$/,
    id: first(/<instanceId>([^<]+)/),
    meanwhile: replacing(/<code>16<\/code>\s*<name>running</, '<code>0</code><name>pending<'),
  },
  {
    service: 'cloudfront',
    starts: /^(POST|PUT) .*\/distribution(\/[^/]+\/config)?(\?|$)/,
    id: first(/<Id>([^<]+)/),
    meanwhile: replacing(/<Status>Deployed</, '<Status>InProgress<'),
  },
  {
    service: 'route53',
    starts: /^POST .*\/rrset/,
    id: first(/<Id>\/change\/([^<]+)/),
    meanwhile: replacing(/<Status>INSYNC</, '<Status>PENDING<'),
  },
  {
    service: 'cloudcontrolapi',
    starts: /^(Create|Update|Delete)Resource$/,
    id: first(/"RequestToken": ?"([^"]+)/),
    meanwhile: replacing(/"OperationStatus": ?"SUCCESS"/, '"OperationStatus":"IN_PROGRESS"'),
  },
];

/** A resource reads as unfinished for a while. A function that is takes no change meanwhile, and a new one no call. */
export function slowness({ now, slowMs, refuse, fired }: Tools): Effect {
  const spells = new Map(SLOW.map((slow) => [slow, new Spells(now, slowMs)]));
  const isAt = (slow: Slow, call: Call) => spells.get(slow)!.ageOf(functionOf(call)) < slowMs;

  return async (call, forward) => {
    const { service, action } = call;
    const notNow = (why: string) =>
      refuse(call, [409, 'ResourceConflictException', `The operation cannot be performed at this time. ${why}`]);
    if (service === 'lambda' && (UPDATING.starts.test(action) || action === 'Invoke')) {
      if (isAt(CREATING, call)) return notNow('The function is currently in the following state: Pending');
      if (action !== 'Invoke' && isAt(UPDATING, call))
        return notNow(`An update is in progress for resource: ${functionOf(call)}`);
    }
    const answer = await forward();
    const rows = answer.status < 300 ? SLOW.filter((slow) => slow.service === service) : [];
    if (rows.length === 0) return answer;
    let body = answer.body.toString();
    for (const slow of rows) {
      const [id, unfinished] = [slow.id(call, body), slow.meanwhile(body)];
      if (id && slow.starts.test(action)) spells.get(slow)!.begin(id);
      else if (unfinished !== body && isRead(call) && spells.get(slow)!.meets(id)) fired(service);
      else continue;
      body = unfinished;
    }
    return { ...answer, body };
  };
}
