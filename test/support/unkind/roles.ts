import { randomUUID } from 'node:crypto';
import { type Call, type Effect, rewrite } from '../proxy';
import { field, functionOf, isRead, jsonAnswer, Spells, type Tools, type Wording } from './tools';

const CHANGES =
  /^(CreateRole|UpdateAssumeRolePolicy|PutRolePolicy|AttachRolePolicy|CreateInstanceProfile|AddRoleToInstanceProfile)$/;

const lambda = (message: string): Wording => [400, 'InvalidParameterValueException', message];

/** How a service refuses a request that names a role or a profile which it does not know yet. */
function wordingFor({ service, action }: Call, name: string): Wording | undefined {
  if (action === 'CreateEventSourceMapping')
    return lambda('The provided execution role does not have permissions to call ReceiveMessage on SQS');
  const wordings: Record<string, Wording> = {
    apigateway: [
      400,
      'BadRequestException',
      'Invalid policy document. Please check the policy syntax and ensure that Principals are valid.',
    ],
    ec2: [
      400,
      'InvalidParameterValue',
      `Value (${name}) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name`,
    ],
    lambda: lambda('The role defined for the function cannot be assumed by Lambda.'),
    s3: [400, 'MalformedPolicy', 'Invalid principal in policy'],
    sns: [400, 'InvalidParameter', 'Invalid parameter: Policy Error: PrincipalNotFound'],
    sqs: [400, 'InvalidAttributeValue', 'Invalid value for the parameter Policy.'],
  };
  return wordings[service];
}

/** What Cloud Control's handlers have said of a new role. Not all of them name it. */
const HANDLER_WORDINGS = [
  'One or more security group IDs are invalid. Check that the IDs are correct and try again.',
  "The operator role is invalid or doesn't have sufficient permissions. Verify the role and permissions and try again.",
  'IAM role ARN value is invalid or does not include the required permissions for: ENHANCED_MONITORING',
];

/** What the CDK's BucketDeployment answers when S3 denies it. */
const DENIED_HANDLER = "Command '['/opt/awscli/aws', 's3', 'cp']' returned non-zero exit status 1.";

/** Lambda accepts a function in a VPC, and only then finds that its role may not make a network interface. */
const asBroken = rewrite((body) => {
  const { Configuration, ...rest } = JSON.parse(body);
  const StateReason = 'The provided execution role does not have permissions to call CreateNetworkInterface on EC2';
  const state = { State: 'Failed', StateReasonCode: 'InsufficientRolePermissions', StateReason };
  return JSON.stringify({ ...rest, Configuration: { ...Configuration, ...state } });
});

/** Refuses what names a role or a profile that has just changed, and fails a custom resource whose handler has one. */
export function roles({ now, roleMs, draw, refuse, fired }: Tools): Effect {
  const changed = new Spells(now, roleMs);
  const roleOf = new Map<string | undefined, string>();
  /** Functions that could not be put into their VPC. Each stays so until it is deleted. */
  const broken = new Set<string | undefined>();
  /** The Cloud Control requests that it has failed, by client token and by request token. */
  const failed = new Map<string | undefined, object>();

  function failInCloudControl(call: Call) {
    const event = {
      TypeName: field(call, 'TypeName'),
      RequestToken: randomUUID(),
      Operation: call.action === 'CreateResource' ? 'CREATE' : 'UPDATE',
    };
    const StatusMessage = HANDLER_WORDINGS[Math.floor(draw('handler') * HANDLER_WORDINGS.length)];
    const ended = { ...event, OperationStatus: 'FAILED', ErrorCode: 'InvalidRequest', StatusMessage };
    failed.set(field(call, 'ClientToken'), ended).set(event.RequestToken, ended);
    fired(call.service);
    return jsonAnswer({ ProgressEvent: { ...event, OperationStatus: 'IN_PROGRESS' } });
  }

  async function failHandler({ body }: Call) {
    const { ResponseURL, RequestId, PhysicalResourceId = 'log-stream' } = JSON.parse(body);
    const response = { Status: 'FAILED', Reason: DENIED_HANDLER, RequestId, PhysicalResourceId };
    await (await fetch(ResponseURL, { method: 'PUT', body: Buffer.from(JSON.stringify(response)) })).arrayBuffer();
    fired('handler');
    return { status: 202, headers: {}, body: '' };
  }

  return async (call, forward) => {
    const { service, action, body } = call;
    if (service === 'iam') {
      const answer = await forward();
      if (CHANGES.test(action) && answer.status === 200)
        changed.begin(field(call, 'InstanceProfileName') ?? field(call, 'RoleName')!);
      return answer;
    }
    const isCloudControl = service === 'cloudcontrolapi';
    const earlier = isCloudControl && failed.get(field(call, 'ClientToken') ?? field(call, 'RequestToken'));
    if (earlier) return jsonAnswer({ ProgressEvent: earlier });
    if (action === 'GetFunction' && broken.has(functionOf(call))) return asBroken(call, forward);
    if (action === 'DeleteFunction')
      return forward().then((answer) => (answer.status < 300 && broken.delete(functionOf(call)), answer));
    if (isRead(call)) return forward();
    // A handler is denied by the clock alone, because waiting is the only defence.
    if (action === 'Invoke')
      return field(call, 'ResponseURL') && changed.ageOf(roleOf.get(functionOf(call))) < roleMs
        ? failHandler(call)
        : forward();

    if (service === 'lambda' && field(call, 'Role'))
      roleOf.set(functionOf(call), field(call, 'Role')!.replace(/.*\//, ''));
    // An instance has to wait for its network, and EC2 can take a minute to learn of a profile.
    const firstCallerMs = service === 'ec2' ? 60_000 : 15_000;
    const actsAs = action === 'CreateEventSourceMapping' ? roleOf.get(functionOf(call)) : undefined;
    const mayRefuse = isCloudControl ? /^(Create|Update)Resource$/.test(action) : wordingFor(call, '');
    const name =
      mayRefuse &&
      changed.keys().find((each) => (each === actsAs || body.includes(each)) && changed.meets(each, firstCallerMs));
    if (!name) return forward();
    if (action === 'CreateFunction' && body.includes('"subnet-'))
      return forward().then(
        (answer) => (answer.status < 300 && (broken.add(functionOf(call)), fired('vpc function')), answer),
      );
    return isCloudControl ? failInCloudControl(call) : refuse(call, wordingFor(call, name)!);
  };
}
