import { make, type Row } from '../../support/conformance';

const FUNCTION = 'arn:aws:lambda:us-east-1:000000000000:function';
const api = async () => (await make('AWS::ApiGatewayV2::Api', { Name: 'api', ProtocolType: 'HTTP' })).Ref;
const [before, after] = [
  { changes: '1', goes: '1' },
  { changes: '2', comes: '1' },
];

export const rows: Row[] = [
  {
    type: 'AWS::ApiGatewayV2::Api',
    setUp: () => ({
      create: {
        Name: 'one',
        ProtocolType: 'HTTP',
        Description: 'one',
        CorsConfiguration: { AllowOrigins: ['https://example.com'], AllowHeaders: ['Authorization'] },
        Tags: before,
      },
      update: { Name: 'two', DisableExecuteApiEndpoint: true, CorsConfiguration: { AllowOrigins: ['*'] }, Tags: after },
      remove: {
        Description: undefined,
        DisableExecuteApiEndpoint: undefined,
        CorsConfiguration: undefined,
        Tags: undefined,
      },
    }),
  },
  {
    type: 'AWS::ApiGatewayV2::Stage',
    setUp: async () => ({
      create: {
        ApiId: await api(),
        StageName: '$default',
        AutoDeploy: true,
        DefaultRouteSettings: { DetailedMetricsEnabled: true, ThrottlingBurstLimit: 5, ThrottlingRateLimit: 10 },
        StageVariables: before,
        Tags: before,
      },
      update: { Description: 'two', StageVariables: after, Tags: after },
      remove: {
        AutoDeploy: undefined,
        Description: undefined,
        DefaultRouteSettings: undefined,
        StageVariables: undefined,
        Tags: undefined,
      },
    }),
  },
  {
    type: 'AWS::ApiGatewayV2::Route',
    setUp: async () => ({
      create: {
        ApiId: await api(),
        RouteKey: 'GET /one',
        AuthorizationType: 'JWT',
        AuthorizerId: 'abc123',
        AuthorizationScopes: ['read'],
      },
      update: { RouteKey: 'GET /two', Target: 'integrations/abc123' },
      remove: { AuthorizationType: undefined, AuthorizerId: undefined, AuthorizationScopes: undefined },
    }),
  },
  {
    type: 'AWS::ApiGatewayV2::Integration',
    setUp: async () => ({
      create: {
        ApiId: await api(),
        IntegrationType: 'AWS_PROXY',
        IntegrationUri: `${FUNCTION}:one`,
        PayloadFormatVersion: '2.0',
        Description: 'one',
        RequestParameters: { 'append:header.a': '1' },
        ResponseParameters: { 500: { ResponseParameters: [{ Destination: 'overwrite:statuscode', Source: '503' }] } },
      },
      update: {
        IntegrationUri: `${FUNCTION}:two`,
        TimeoutInMillis: 5000,
        RequestParameters: { 'append:header.b': '2' },
      },
      remove: {
        Description: undefined,
        RequestParameters: undefined,
        ResponseParameters: undefined,
        TimeoutInMillis: undefined,
      },
    }),
  },
  {
    type: 'AWS::ApiGatewayV2::Authorizer',
    setUp: async () => ({
      create: {
        ApiId: await api(),
        Name: 'one',
        AuthorizerType: 'REQUEST',
        AuthorizerUri: `${FUNCTION}:one`,
        AuthorizerPayloadFormatVersion: '2.0',
        AuthorizerResultTtlInSeconds: 60,
        EnableSimpleResponses: true,
        IdentitySource: ['$request.header.Authorization'],
      },
      update: { Name: 'two', IdentitySource: ['$request.header.Token'] },
      remove: { AuthorizerResultTtlInSeconds: undefined, EnableSimpleResponses: undefined },
    }),
  },
];
