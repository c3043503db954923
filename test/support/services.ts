import { CreateRoleCommand, IAMClient } from '@aws-sdk/client-iam';
import { GetObjectCommand, ListBucketsCommand, S3Client } from '@aws-sdk/client-s3';
import { GetExecutionHistoryCommand, SFNClient } from '@aws-sdk/client-sfn';
import { ListTopicsCommand, SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, ListQueuesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { GetParameterCommand, GetParametersByPathCommand, SSMClient } from '@aws-sdk/client-ssm';
import { cli, type LocalControlPlane } from './control-plane';

// Reading results back from the emulator's services, with clients that share nothing with the providers.

/** Runs a command with `--json`, and gives its exit code with what it printed. */
export async function run(...args: string[]) {
  const { code, stdout, stderr } = await cli([...args, '--json']);
  return { code, stderr, ...JSON.parse(stdout || JSON.stringify({ stderr })) };
}

export async function valueOf(Name: string, region?: string) {
  const answer = await new SSMClient({ region }).send(new GetParameterCommand({ Name })).catch(() => undefined);
  return answer?.Parameter?.Value;
}

export async function parametersUnder(Path: string) {
  const names: string[] = [];
  let NextToken: string | undefined;
  do {
    const page = await new SSMClient().send(new GetParametersByPathCommand({ Path, Recursive: true, NextToken }));
    names.push(...page.Parameters!.map(({ Name }) => Name!));
    ({ NextToken } = page);
  } while (NextToken);
  return names;
}

export async function queuesNamed(QueueNamePrefix: string) {
  return (
    (await new SQSClient({ useQueueUrlAsEndpoint: false }).send(new ListQueuesCommand({ QueueNamePrefix })))
      .QueueUrls ?? []
  );
}

export async function topicsNamed(prefix: string) {
  const { Topics = [] } = await new SNSClient().send(new ListTopicsCommand());
  return Topics.map(({ TopicArn }) => TopicArn!).filter((arn) => arn.includes(`:${prefix}`));
}

/** Subscribes a new queue to the control plane's notices, and gives its URL. */
export async function inbox() {
  const [TopicArn] = await topicsNamed('cdkwave');
  const Endpoint = 'arn:aws:sqs:us-east-1:000000000000:inbox';
  const Statement = [
    { Effect: 'Allow', Principal: { Service: 'sns.amazonaws.com' }, Action: 'sqs:SendMessage', Resource: Endpoint },
  ];
  const creation = new CreateQueueCommand({
    QueueName: 'inbox',
    Attributes: { Policy: JSON.stringify({ Statement }) },
  });
  const { QueueUrl } = await new SQSClient().send(creation);
  await new SNSClient().send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint }));
  return QueueUrl!;
}

/** Makes a role that may do nothing, for a function where IAM is enforced, and gives its ARN. */
export async function functionRole(RoleName: string) {
  const Statement = [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service: 'lambda.amazonaws.com' } }];
  const creation = new CreateRoleCommand({ RoleName, AssumeRolePolicyDocument: JSON.stringify({ Statement }) });
  return (await new IAMClient().send(creation)).Role!.Arn!;
}

export async function bucketsNamed(prefix: string) {
  const { Buckets = [] } = await new S3Client().send(new ListBucketsCommand());
  return Buckets.map(({ Name }) => Name!).filter((name) => name.startsWith(prefix));
}

export async function recordOf({ info }: LocalControlPlane, stack: string, file = 'state.json') {
  const command = new GetObjectCommand({
    Bucket: info.stateBucket,
    Key: `${info.statePrefix}/${stack}/us-east-1/${file}`,
  });
  const answer = await new S3Client().send(command).catch(() => undefined);
  return answer && JSON.parse(await answer.Body!.transformToString());
}

/** The execution of a run, or with `stack`, of one of its stacks. */
export function executionOf({ info }: LocalControlPlane, runId: string, stack?: number) {
  const machine = stack === undefined ? info.runMachineArn : info.stackMachineArn;
  return `${machine.replace(':stateMachine:', ':execution:')}:${runId}${stack === undefined ? '' : `-${stack}`}`;
}

export async function historyOf(executionArn: string) {
  return (await new SFNClient().send(new GetExecutionHistoryCommand({ executionArn }))).events!;
}

/** The size of the largest input or output in a history. */
export function largestPayload(events: object[]) {
  const details = events.flatMap((event) => Object.entries(event).filter(([key]) => key.endsWith('Details')));
  return Math.max(
    ...details.flatMap(([, each]) => [each.input, each.output, each.parameters].map((text) => text?.length ?? 0)),
  );
}
