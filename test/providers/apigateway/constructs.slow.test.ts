import { App, Duration, Size, Stack, Tags } from 'aws-cdk-lib';
import * as rest from 'aws-cdk-lib/aws-apigateway';
import * as http from 'aws-cdk-lib/aws-apigatewayv2';
import * as authorizers from 'aws-cdk-lib/aws-apigatewayv2-authorizers';
import * as integrations from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import * as cognito from 'aws-cdk-lib/aws-cognito';
import { Code, Function, Runtime } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { providers as v1 } from '../../../lambdas/providers/apigateway';
import { providers as v2 } from '../../../lambdas/providers/apigatewayv2';
import { providers as pools } from '../../../lambdas/providers/cognito';

function richTemplate() {
  const app = new App();
  const stack = new Stack(app, 'Rich');
  const handler = new Function(stack, 'Handler', {
    runtime: Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code: Code.fromInline('1'),
  });
  const logs = new LogGroup(stack, 'Logs');
  Tags.of(stack).add('team', 'shop');

  const pool = new cognito.UserPool(stack, 'Pool', {
    selfSignUpEnabled: true,
    signInAliases: { email: true, phone: true },
    signInCaseSensitive: false,
    signInPolicy: { allowedFirstAuthFactors: { password: true, passkey: true } },
    passkeyRelyingPartyId: 'example.com',
    mfa: cognito.Mfa.OPTIONAL,
    mfaSecondFactor: { sms: true, otp: true },
    keepOriginal: { email: true },
    standardAttributes: { email: { required: true } },
    customAttributes: {
      age: new cognito.NumberAttribute({ min: 0 }),
      plan: new cognito.StringAttribute({ maxLen: 9 }),
    },
    deviceTracking: { challengeRequiredOnNewDevice: true, deviceOnlyRememberedOnUserPrompt: true },
    email: cognito.UserPoolEmail.withSES({ fromEmail: 'hello@example.com', sesRegion: 'us-east-1' }),
    featurePlan: cognito.FeaturePlan.PLUS,
    standardThreatProtectionMode: cognito.StandardThreatProtectionMode.AUDIT_ONLY,
    userInvitation: { emailSubject: 'Welcome' },
    lambdaTriggers: { preSignUp: handler },
    deletionProtection: true,
  });
  pool.addTrigger(cognito.UserPoolOperation.PRE_TOKEN_GENERATION_CONFIG, handler, cognito.LambdaVersion.V2_0);
  const client = pool.addClient('Client', {
    generateSecret: true,
    accessTokenValidity: Duration.minutes(5),
    preventUserExistenceErrors: true,
    refreshTokenRotationGracePeriod: Duration.seconds(10),
  });

  new rest.LambdaRestApi(stack, 'Rest', {
    handler,
    binaryMediaTypes: ['image/*'],
    minCompressionSize: Size.kibibytes(1),
    defaultCorsPreflightOptions: { allowOrigins: ['https://a.example.com', 'https://b.example.com'] },
    defaultMethodOptions: { authorizer: new rest.TokenAuthorizer(stack, 'Token', { handler }) },
    deployOptions: {
      accessLogDestination: new rest.LogGroupLogDestination(logs),
      cachingEnabled: true,
      loggingLevel: rest.MethodLoggingLevel.INFO,
      methodOptions: { '/pets/GET': { throttlingRateLimit: 5 } },
      tracingEnabled: true,
    },
  });

  const httpApi = new http.HttpApi(stack, 'Http', {
    corsPreflight: { allowOrigins: ['*'], maxAge: Duration.hours(1) },
    defaultAuthorizer: new authorizers.HttpUserPoolAuthorizer('Pool', pool, { userPoolClients: [client] }),
    defaultIntegration: new integrations.HttpLambdaIntegration('Fallback', handler),
  });
  httpApi.addRoutes({
    path: '/out',
    authorizer: new authorizers.HttpLambdaAuthorizer('Lambda', handler),
    integration: new integrations.HttpUrlIntegration('Out', 'https://example.com', {
      parameterMapping: new http.ParameterMapping().removeHeader('cookie'),
    }),
  });
  httpApi.addStage('Beta', { stageName: 'beta', throttle: { rateLimit: 5 }, detailedMetricsEnabled: true });
  const webSocketApi = new http.WebSocketApi(stack, 'Socket', {
    connectRouteOptions: {
      integration: new integrations.WebSocketLambdaIntegration('Connect', handler),
      authorizer: new authorizers.WebSocketLambdaAuthorizer('Socket', handler),
    },
  });
  new http.WebSocketStage(stack, 'SocketStage', { webSocketApi, stageName: 'prod', autoDeploy: true });
  return app.synth().getStackByName('Rich').template;
}

test("the providers take all that the CDK's constructs for APIs and user pools emit", () => {
  const resolved = JSON.parse(JSON.stringify(richTemplate().Resources), (_, value) =>
    /^(Ref|Fn::)/.test(Object.keys(value)[0] ?? '') ? 'resolved' : value,
  );
  for (const { type, schema } of [...v1, ...v2, ...pools]) {
    const issues = Object.values<any>(resolved)
      .filter(({ Type }) => Type === type)
      .map(({ Properties }) => schema.safeParse(Properties).error?.message);
    expect([type, new Set(issues)]).toEqual([type, new Set([undefined])]);
  }
});
