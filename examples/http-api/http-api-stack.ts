import { join } from 'node:path';
import { CfnOutput, Duration, RemovalPolicy, Stack, type StackProps } from 'aws-cdk-lib';
import { CorsHttpMethod, HttpApi, HttpMethod } from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { Code, Function, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';

export interface HttpApiStackProps extends StackProps {
  /** A later version of the app: another greeting, a shorter timeout, no CORS, and a route that takes a name. */
  updated: boolean;
}

/** A function greets whoever calls the API. */
export class HttpApiStack extends Stack {
  constructor(scope: Construct, id: string, props: HttpApiStackProps) {
    super(scope, id, props);
    const { updated } = props;

    const greeter = new Function(this, 'Greeter', {
      runtime: Runtime.NODEJS_24_X,
      handler: 'index.handler',
      code: Code.fromAsset(join(__dirname, 'handler')),
      environment: { GREETING: updated ? 'Welcome' : 'Hello' },
      logGroup: new LogGroup(this, 'GreeterLogs', {
        retention: RetentionDays.ONE_WEEK,
        removalPolicy: RemovalPolicy.DESTROY,
      }),
    });

    const api = new HttpApi(this, 'Api', {
      description: updated ? 'Greets callers, second edition' : 'Greets callers',
      corsPreflight: updated
        ? undefined
        : { allowOrigins: ['https://example.com'], allowMethods: [CorsHttpMethod.GET] },
    });
    const integration = new HttpLambdaIntegration('Greeter', greeter, { timeout: Duration.seconds(updated ? 5 : 10) });
    for (const path of updated ? ['/greeting', '/greeting/{name}'] : ['/greeting']) {
      api.addRoutes({ path, methods: [HttpMethod.GET], integration });
    }

    new CfnOutput(this, 'ApiId', { value: api.apiId });
    new CfnOutput(this, 'Endpoint', { value: api.apiEndpoint });
  }
}
