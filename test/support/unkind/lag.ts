import type { Answer, Call, Effect } from '../proxy';
import { bucketOf, field, isRead, Spells, type Tools, type Wording } from './tools';

const EC2_KINDS: Record<string, [create: string, element: string, code: string, what: string]> = {
  vpc: ['CreateVpc', 'vpcId', 'InvalidVpcID', 'vpc ID'],
  subnet: ['CreateSubnet', 'subnetId', 'InvalidSubnetID', 'subnet ID'],
  sg: ['CreateSecurityGroup', 'groupId', 'InvalidGroup', 'security group'],
  rtb: ['CreateRouteTable', 'routeTableId', 'InvalidRouteTableID', 'routeTable ID'],
  igw: ['CreateInternetGateway', 'internetGatewayId', 'InvalidInternetGatewayID', 'internetGateway ID'],
  eipalloc: ['AllocateAddress', 'allocationId', 'InvalidAllocationID', 'allocation ID'],
  i: ['RunInstances', 'instanceId', 'InvalidInstanceID', 'instance ID'],
};

interface Service {
  /** The id of what a call has made. */
  made(call: Call, answer: string): string | undefined | false;
  /** The ids that a call is about. */
  about(call: Call): (string | undefined)[];
  unknown(id: string): Wording;
}

/** The services that are documented as eventually consistent. */
const SERVICES: Record<string, Service> = {
  dynamodb: {
    made: (call) => call.action === 'CreateTable' && field(call, 'TableName'),
    about: (call) => (call.action === 'DescribeTable' ? [field(call, 'TableName')] : []),
    unknown: (id) => [400, 'ResourceNotFoundException', `Requested resource not found: Table: ${id} not found`],
  },
  ec2: {
    made({ action }, answer) {
      const element = Object.values(EC2_KINDS).find(([create]) => create === action)?.[1];
      return element && new RegExp(`<${element}>([^<]+)`).exec(answer)?.[1];
    },
    // A filter that matches nothing is no error.
    about: ({ body }) => [...new URLSearchParams(body)].flatMap(([name, id]) => (/Id(\.\d+)?$/.test(name) ? id : [])),
    unknown(id) {
      const [, , code, what] = EC2_KINDS[id.split('-')[0]];
      return [400, `${code}.NotFound`, `The ${what} '${id}' does not exist`];
    },
  },
  iam: {
    made: (call) => call.action === 'CreateRole' && field(call, 'RoleName'),
    about: (call) => [field(call, 'RoleName')],
    unknown: (id) => [404, 'NoSuchEntity', `The role with name ${id} cannot be found.`],
  },
  s3: {
    made: (call) => call.action === 'CreateBucket' && bucketOf(call),
    about: (call) => (/^\/[^/]+\/?$/.test(call.path) ? [bucketOf(call)] : []),
    unknown: () => [404, 'NoSuchBucket', 'The specified bucket does not exist'],
  },
  sqs: {
    made: (call) => call.action === 'CreateQueue' && field(call, 'QueueName'),
    about: (call) => [field(call, 'QueueUrl')?.replace(/.*\//, '')],
    unknown: () => [400, 'QueueDoesNotExist', 'The specified queue does not exist.'],
  },
};

/** What was just made is said not to exist, and what was just changed reads as it did before. */
export function lag({ now, lagMs, refuse, fired }: Tools): Effect {
  const [unseen, changed] = [new Spells(now, lagMs), new Spells(now, lagMs)];
  /** By id, the answers to reads since its last change, and those from before it. */
  const [fresh, stale] = [new Map<string, Map<string, Answer>>(), new Map<string, Map<string, Answer> | undefined>()];

  return async (call, forward) => {
    const service = SERVICES[call.service];
    if (!service) return forward();
    const ids = service.about(call).filter((id) => id !== undefined);
    const hidden = ids.find((id) => unseen.meets(id));
    if (hidden) return refuse(call, service.unknown(hidden));

    const [id] = ids;
    const request = `${call.action} ${call.body}`;
    const isLagging = changed.ageOf(id) < lagMs;
    const earlier = isRead(call) && isLagging && stale.get(id)?.get(request);
    if (earlier) return (fired(`${call.service} stale`), earlier);

    const answer = await forward();
    const made = answer.status < 300 && service.made(call, answer.body.toString());
    if (made) unseen.begin(made);
    else if (id && isRead(call)) fresh.set(id, (fresh.get(id) ?? new Map()).set(request, answer));
    else if (id && answer.status < 300) {
      if (!isLagging) stale.set(id, fresh.get(id));
      fresh.delete(id);
      changed.begin(id);
    }
    return answer;
  };
}
