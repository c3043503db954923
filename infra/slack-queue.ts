import { Duration, Stack, Validations } from 'aws-cdk-lib';
import { AwsIntegration, EndpointType, PassthroughBehavior, RestApi } from 'aws-cdk-lib/aws-apigateway';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { rolePath } from './names';
import { allow, deny } from './statements';

const FORM = 'application/x-www-form-urlencoded';

/** A header's name keeps the case that it was sent in, which depends on the version of HTTP. */
const HEADERS = ['X-Slack-Request-Timestamp', 'x-slack-request-timestamp', 'X-Slack-Signature', 'x-slack-signature'];

/** One line for each header, and then the body. `approval/slack-queue.ts` reads it back. */
const MESSAGE = [...HEADERS.map((name) => `$input.params('${name}')`), '$input.body']
  .map((part) => `$util.urlEncode(${part})`)
  .join('%0A');

const NAG: Record<string, string> = {
  APIG1: 'The function logs each click that fails, and a decision records who made it.',
  APIG2: "The function checks Slack's signature before it parses anything.",
  APIG3: 'The stage is throttled, and an unsigned request is dropped by the function.',
  APIG4: "Slack cannot sign for IAM. The function checks Slack's own signature.",
  APIG6: 'Logging needs a role for the whole account, which an app of the user may own.',
  COG4: "The function checks Slack's own signature.",
  SQS3: 'A click that cannot be recorded is tried until it expires, and its question stays open.',
};

export interface SlackQueueProps {
  handler: IFunction;
  deployRole: Role;
}

/**
 * A request URL that needs no Lambda to answer. Slack sends a click only once, so at the function's own URL it is lost
 * whenever the account is running all the Lambdas that it may. Here it waits in a queue until the function can run.
 */
export class SlackQueue extends Construct {
  readonly url: string;

  constructor(scope: Construct, id: string, { handler, deployRole }: SlackQueueProps) {
    super(scope, id);
    const stack = Stack.of(this);
    const queue = new Queue(this, 'Clicks', {
      encryption: QueueEncryption.SQS_MANAGED,
      enforceSSL: true,
      retentionPeriod: Duration.days(1),
      visibilityTimeout: Duration.seconds(20),
    });
    handler.addToRolePolicy(
      allow(['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'], [queue.queueArn]),
    );
    handler.addEventSourceMapping('Clicks', { eventSourceArn: queue.queueArn, batchSize: 1, maxConcurrency: 2 });

    const role = new Role(this, 'Role', {
      path: rolePath(this),
      assumedBy: new ServicePrincipal('apigateway.amazonaws.com'),
    });
    role.addToPolicy(allow(['sqs:SendMessage'], [queue.queueArn]));
    const api = new RestApi(this, 'Api', {
      restApiName: 'cdkwave-slack',
      endpointTypes: [EndpointType.REGIONAL],
      cloudWatchRole: false,
      deployOptions: { stageName: 'slack', throttlingRateLimit: 5, throttlingBurstLimit: 20 },
    });
    api.node.tryRemoveChild('Endpoint');
    const integration = new AwsIntegration({
      service: 'sqs',
      path: `${stack.account}/${queue.queueName}`,
      options: {
        credentialsRole: role,
        passthroughBehavior: PassthroughBehavior.NEVER,
        requestParameters: { 'integration.request.header.Content-Type': `'${FORM}'` },
        requestTemplates: { [FORM]: `Action=SendMessage&MessageBody=${MESSAGE}` },
        // Whatever is not a success must not look like one, or Slack would tell nobody that the click was lost.
        integrationResponses: [
          { selectionPattern: '2\\d\\d', statusCode: '200', responseTemplates: { 'application/json': '{}' } },
          { statusCode: '502', responseTemplates: { 'application/json': '{}' } },
        ],
      },
    });
    api.root
      .addResource('click')
      .addMethod('POST', integration, { methodResponses: [{ statusCode: '200' }, { statusCode: '502' }] });
    this.url = api.urlForPath('/click');

    const apiArn = stack.formatArn({ service: 'apigateway', account: '', resource: `/restapis/${api.restApiId}` });
    deployRole.addToPolicy(deny(['*'], [queue.queueArn, apiArn, `${apiArn}/*`]));
    for (const [rule, reason] of Object.entries(NAG))
      Validations.of(this).acknowledge({ id: `AwsSolutions-${rule}`, reason });
  }
}
