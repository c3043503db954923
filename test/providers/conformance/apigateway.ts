import { make, type Row, TAGS } from '../../support/conformance';
import { allow, trust } from '../life-cycle-tools';

const LAMBDA = 'arn:aws:apigateway:us-east-1:lambda:path/2015-03-31/functions/arn:aws:lambda:us-east-1:000000000000';
const uri = (name: string) => `${LAMBDA}:function:${name}/invocations`;
const api = () => make('AWS::ApiGateway::RestApi');
const role = async (RoleName: string) =>
  (await make('AWS::IAM::Role', { RoleName, AssumeRolePolicyDocument: trust('apigateway.amazonaws.com') })).Arn;

export const rows: Row[] = [
  {
    type: 'AWS::ApiGateway::RestApi',
    setUp: () => ({
      create: {
        Name: 'one',
        Description: 'one',
        ApiKeySourceType: 'AUTHORIZER',
        BinaryMediaTypes: ['image~1png', 'application/pdf'],
        EndpointConfiguration: { Types: ['REGIONAL'] },
        MinimumCompressionSize: 0,
        Policy: allow('execute-api:Invoke', { Principal: '*', Resource: 'execute-api:/*' }),
        Tags: TAGS.create,
      },
      update: { Name: 'two', MinimumCompressionSize: 100, DisableExecuteApiEndpoint: true, Tags: TAGS.update },
      remove: {
        Description: undefined,
        ApiKeySourceType: undefined,
        MinimumCompressionSize: undefined,
        DisableExecuteApiEndpoint: undefined,
        Policy: undefined,
        Tags: undefined,
      },
    }),
  },
  {
    type: 'AWS::ApiGateway::Resource',
    skip: { update: 'Every change replaces it.', remove: 'Every property is required.' },
    async setUp() {
      const { RestApiId, RootResourceId } = await api();
      return { create: { RestApiId, ParentId: RootResourceId, PathPart: '{proxy+}' } };
    },
  },
  {
    type: 'AWS::ApiGateway::Method',
    async setUp() {
      const { RestApiId, RootResourceId } = await api();
      const origin = 'method.response.header.Access-Control-Allow-Origin';
      return {
        create: {
          RestApiId,
          ResourceId: RootResourceId,
          HttpMethod: 'GET',
          ApiKeyRequired: true,
          AuthorizationType: 'AWS_IAM',
          RequestParameters: { 'method.request.querystring.page': false },
          MethodResponses: [{ StatusCode: '204', ResponseParameters: { [origin]: true } }],
          Integration: {
            Type: 'MOCK',
            RequestTemplates: { 'application/json': '{ statusCode: 200 }' },
            IntegrationResponses: [{ StatusCode: '204', ResponseParameters: { [origin]: "'*'" } }],
          },
        },
        update: {
          MethodResponses: [{ StatusCode: '500' }, { StatusCode: '200' }],
          Integration: { Type: 'AWS_PROXY', IntegrationHttpMethod: 'POST', Uri: uri('one'), TimeoutInMillis: 5000 },
        },
        remove: {
          ApiKeyRequired: undefined,
          AuthorizationType: undefined,
          RequestParameters: undefined,
          MethodResponses: undefined,
          Integration: undefined,
        },
      };
    },
  },
  {
    type: 'AWS::ApiGateway::Deployment',
    setUp: async () => ({
      create: { RestApiId: (await api()).Ref, Description: 'one' },
      update: { Description: 'two' },
      remove: { Description: undefined },
    }),
  },
  {
    type: 'AWS::ApiGateway::Stage',
    unread: { Tags: 'The emulator shows a stage with the tags that it was made with.' },
    async setUp() {
      const RestApiId = (await api()).Ref;
      const deployment = async () => (await make('AWS::ApiGateway::Deployment', { RestApiId })).Ref;
      const all = { ResourcePath: '/*', HttpMethod: '*', DataTraceEnabled: false, ThrottlingRateLimit: 10 };
      return {
        create: {
          RestApiId,
          StageName: 'prod',
          DeploymentId: await deployment(),
          AccessLogSetting: { DestinationArn: 'arn:aws:logs:us-east-1:000000000000:log-group:a', Format: '$context.a' },
          MethodSettings: [
            { ...all, MetricsEnabled: true },
            { ResourcePath: '/~1pets~1{id}', HttpMethod: 'GET', ThrottlingBurstLimit: 5 },
          ],
          TracingEnabled: true,
          Variables: { changes: '1', goes: '1' },
        },
        update: {
          DeploymentId: await deployment(),
          MethodSettings: [{ ResourcePath: '/', HttpMethod: 'GET', LoggingLevel: 'INFO' }, all],
          Variables: { changes: '2', comes: '1' },
        },
        remove: {
          AccessLogSetting: undefined,
          MethodSettings: undefined,
          TracingEnabled: undefined,
          Variables: undefined,
        },
      };
    },
  },
  {
    type: 'AWS::ApiGateway::Authorizer',
    setUp: async () => ({
      create: {
        RestApiId: (await api()).Ref,
        Name: 'one',
        Type: 'TOKEN',
        AuthorizerUri: uri('one'),
        AuthorizerResultTtlInSeconds: 0,
        IdentitySource: 'method.request.header.Authorization',
        IdentityValidationExpression: '^Bearer ',
      },
      update: { Name: 'two', AuthorizerUri: uri('two') },
      remove: { AuthorizerResultTtlInSeconds: undefined, IdentityValidationExpression: undefined },
    }),
  },
  {
    type: 'AWS::ApiGateway::Account',
    skip: { remove: 'Its one property is all that there is of it.' },
    setUp: async () => ({
      create: { CloudWatchRoleArn: await role('api-logs-one') },
      update: { CloudWatchRoleArn: await role('api-logs-two') },
    }),
  },
];
