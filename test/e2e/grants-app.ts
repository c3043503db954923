import { App, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, Table } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { ManagedPolicy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Code, Function, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { CustomState, DefinitionBody, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { scratchFolder } from '../support/apps';

/** Makes each call that it is sent, and answers "ok" or the error's message for each. */
const CALLER = `
import boto3, functools
client = functools.cache(boto3.client)
def attempt(service, method, parameters):
    try:
        getattr(client(service), method)(**parameters)
        return 'ok'
    except Exception as error:
        return str(error)
def handler(calls, context):
    return [attempt(*call) for call in calls or []]
`;

/** A function, a state machine and what they use. With `granted`, each has what the CDK's own grants give it. */
export function grantsApp(granted: boolean) {
  const outdir = scratchFolder();
  const app = new App({ outdir, autoSynth: false, analyticsReporting: false });
  const stack = new Stack(app, 'Grants');
  const removalPolicy = RemovalPolicy.DESTROY;
  const python = (functionName: string, source: string) =>
    new Function(stack, functionName, {
      functionName,
      runtime: Runtime.PYTHON_3_13,
      handler: 'index.handler',
      code: Code.fromInline(source),
      timeout: Duration.minutes(2),
    });

  const caller = python('caller', CALLER);
  const callee = python('callee', 'def handler(event, context): pass');
  const partitionKey = { name: 'id', type: AttributeType.STRING };
  const table = new Table(stack, 'Table', { tableName: 'orders', partitionKey, removalPolicy });
  const bucket = new Bucket(stack, 'Bucket', { bucketName: 'files', enforceSSL: true, removalPolicy });
  const queue = new Queue(stack, 'Queue', { queueName: 'jobs', enforceSSL: true });
  const topic = new Topic(stack, 'Topic', { topicName: 'news' });
  const key = new Key(stack, 'Key', { alias: 'app', removalPolicy });
  const secret = new Secret(stack, 'Secret', { secretName: 'db' });
  const parameter = new StringParameter(stack, 'Parameter', { parameterName: '/app/a', stringValue: 'x' });
  const logs = new LogGroup(stack, 'Logs', { logGroupName: 'audit', removalPolicy });
  const bus = new EventBus(stack, 'Bus', { eventBusName: 'app' });
  const send = new CustomState(stack, 'Send', {
    stateJson: {
      Type: 'Task',
      Resource: 'arn:aws:states:::sqs:sendMessage',
      Parameters: { QueueUrl: queue.queueUrl, MessageBody: 'x' },
    },
  });
  const definitionBody = DefinitionBody.fromChainable(send);
  const machine = new StateMachine(stack, 'Machine', { stateMachineName: 'sender', definitionBody });
  caller.role!.addManagedPolicy(ManagedPolicy.fromAwsManagedPolicyName('AmazonPollyReadOnlyAccess'));

  if (granted) {
    table.grantReadData(caller);
    table.grant(caller, 'dynamodb:PartiQLSelect');
    bucket.grantPut(caller, 'in/*');
    const ownFolder = bucket.arnForObjects('${aws:PrincipalAccount}/*');
    caller.addToRolePolicy(new PolicyStatement({ actions: ['s3:PutObject'], resources: [ownFolder] }));
    queue.grantSendMessages(caller);
    topic.grantPublish(caller);
    key.grantEncrypt(caller);
    secret.grantRead(caller);
    parameter.grantRead(caller);
    logs.grantRead(caller);
    logs.grant(caller, 'logs:StartQuery');
    bus.grantPutEventsTo(caller);
    callee.grantInvoke(caller);
    machine.grantStartExecution(caller);
    queue.grantSendMessages(machine);
  }
  app.synth();
  return outdir;
}
