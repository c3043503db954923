import { join } from 'node:path';
import { CfnOutput, Duration, RemovalPolicy, Stack, type StackProps } from 'aws-cdk-lib';
import { CognitoUserPoolsAuthorizer, EndpointType, LambdaIntegration, RestApi } from 'aws-cdk-lib/aws-apigateway';
import { UserPool } from 'aws-cdk-lib/aws-cognito';
import { Code, Function, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';

export interface RestApiStackProps extends StackProps {
  /** A later version of the app: stricter sign-in, a higher rate limit, and `/me` in place of `/whoami`. */
  updated: boolean;
}

/** A function greets the users of a pool, who call the API with their ID token. */
export class RestApiStack extends Stack {
  constructor(scope: Construct, id: string, props: RestApiStackProps) {
    super(scope, id, props);
    const { updated } = props;
    const removalPolicy = RemovalPolicy.DESTROY;

    const users = new UserPool(this, 'Users', { passwordPolicy: { minLength: updated ? 12 : 8 }, removalPolicy });
    const client = users.addClient('Web', {
      authFlows: { userPassword: true },
      disableOAuth: true,
      idTokenValidity: Duration.minutes(updated ? 30 : 60),
    });

    const greeter = new Function(this, 'Greeter', {
      runtime: Runtime.NODEJS_24_X,
      handler: 'index.handler',
      code: Code.fromAsset(join(__dirname, 'handler')),
      logGroup: new LogGroup(this, 'GreeterLogs', { retention: RetentionDays.ONE_WEEK, removalPolicy }),
    });

    const api = new RestApi(this, 'Api', {
      description: updated ? 'Greets users, second edition' : 'Greets users',
      endpointTypes: [EndpointType.REGIONAL],
      // That role is one setting for the whole region, which an example has no business changing.
      cloudWatchRole: false,
      deployOptions: { throttlingRateLimit: updated ? 100 : 50, throttlingBurstLimit: 20 },
      defaultIntegration: new LambdaIntegration(greeter),
      defaultMethodOptions: {
        authorizer: new CognitoUserPoolsAuthorizer(this, 'Authorizer', { cognitoUserPools: [users] }),
      },
    });
    api.root.addResource('greeting').addMethod('GET');
    api.root.addResource(updated ? 'me' : 'whoami').addMethod('GET');

    new CfnOutput(this, 'RestApiId', { value: api.restApiId });
    new CfnOutput(this, 'UserPoolId', { value: users.userPoolId });
    new CfnOutput(this, 'ClientId', { value: client.userPoolClientId });
  }
}
