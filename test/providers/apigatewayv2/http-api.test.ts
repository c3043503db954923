import { APIGatewayClient, GetAccountCommand } from '@aws-sdk/client-api-gateway';
import * as sdk from '@aws-sdk/client-apigatewayv2';
import { mockClient } from 'aws-sdk-client-mock';
import { api } from '../../../lambdas/providers/apigatewayv2/api';
import { integration } from '../../../lambdas/providers/apigatewayv2/integration';
import { route } from '../../../lambdas/providers/apigatewayv2/route';
import { stage } from '../../../lambdas/providers/apigatewayv2/stage';
import { callsOf, inputsOf } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';
import { existing } from '../writes';

const gateway = mockClient(sdk.ApiGatewayV2Client);
mockClient(APIGatewayClient)
  .on(GetAccountCommand)
  .resolves({ throttleSettings: { burstLimit: 1250, rateLimit: 2500 } });
beforeEach(() => gateway.reset().onAnyCommand().resolves({}));

test('CORS headers that AWS has put in lower case read as declared', async () => {
  const properties = { Name: 'api', ProtocolType: 'HTTP', CorsConfiguration: { AllowHeaders: ['X-Id', 'Accept'] } };
  const CorsConfiguration = { AllowHeaders: ['accept', 'x-id'], AllowCredentials: false };
  gateway.on(sdk.GetApiCommand).resolves({ ApiId: 'id', Name: 'api', ProtocolType: 'HTTP', CorsConfiguration });
  expect((await existing(api, 'id', properties).read())!.properties).toEqual(properties);
});

describe('a stage', () => {
  const key = { ApiId: 'api', StageName: 'prod' };

  test("gets the account's limit in place of a removed one, and no WebSocket setting", async () => {
    const thing = existing(stage, 'id', {
      ...key,
      DefaultRouteSettings: { ThrottlingRateLimit: 5, ThrottlingBurstLimit: 1 },
    });
    await thing.update({ ...key, DefaultRouteSettings: { ThrottlingBurstLimit: 2 } });
    expect(inputsOf(gateway, sdk.UpdateStageCommand)).toEqual([
      { ...key, DefaultRouteSettings: { ThrottlingRateLimit: 2500, ThrottlingBurstLimit: 2 } },
    ]);
  });

  test.each([
    [undefined, ['']],
    ['old', ['', ' ']],
  ])('that shows the description %j after its removal is sent %j', async (Description, sent) => {
    gateway.on(sdk.UpdateStageCommand).resolves({ Description });
    await existing(stage, 'id', { ...key, Description: 'old' }).update(key);
    expect(inputsOf(gateway, sdk.UpdateStageCommand).map((input) => input.Description)).toEqual(sent);
  });

  test('that AWS leaves on a removed deployment fails, unless it now deploys by itself', async () => {
    gateway.on(sdk.UpdateStageCommand).resolves({ DeploymentId: 'old' });
    const thing = existing(stage, 'id', { ...key, DeploymentId: 'old' });
    await expect(thing.update(key)).rejects.toThrow('Whether it has DeploymentId cannot be changed');
    await expect(thing.update({ ...key, AutoDeploy: true })).resolves.toBeUndefined();
  });

  test('loses route settings and its log by calls of their own', async () => {
    const [rate, both] = [{ ThrottlingRateLimit: 5 }, { ThrottlingRateLimit: 5, DetailedMetricsEnabled: true }];
    const thing = existing(stage, 'id', {
      ...key,
      AccessLogSettings: { DestinationArn: 'arn', Format: '$context.requestId' },
      RouteSettings: { 'GET /goes': rate, 'GET /shrinks': both, 'GET /grows': rate },
    });
    const RouteSettings = { 'GET /shrinks': rate, 'GET /grows': both };
    await thing.update({ ...key, RouteSettings });
    expect(callsOf(gateway).slice(2)).toEqual(['UpdateStage', 'DeleteAccessLogSettings']);
    const cleared = inputsOf(gateway, sdk.DeleteRouteSettingsCommand).map(({ RouteKey }) => RouteKey);
    expect(cleared).toEqual(['GET /goes', 'GET /shrinks']);
    expect(inputsOf(gateway, sdk.UpdateStageCommand)).toEqual([{ ...key, RouteSettings }]);
  });
});

describe('a route', () => {
  const key = { ApiId: 'api', RouteKey: '$connect' };

  test.each([
    [{ a: 'A' }, { a: 'A', b: '' }],
    [undefined, { a: '', b: '' }],
  ])('going to the models %j is sent the others blank', async (wanted, sent) => {
    const RequestModels = { a: 'A', b: 'B' };
    gateway.on(sdk.GetRouteCommand).resolves({ RouteId: 'id', RouteKey: '$connect', RequestModels });
    await existing(route, 'id', { ...key, RequestModels }).update({ ...key, ...(wanted && { RequestModels: wanted }) });
    expect(inputsOf(gateway, sdk.UpdateRouteCommand)).toEqual([{ ApiId: 'api', RouteId: 'id', RequestModels: sent }]);
  });

  test('loses a request parameter by a call of its own', async () => {
    const RequestParameters = { 'route.request.header.a': { Required: true } };
    gateway.on(sdk.GetRouteCommand).resolves({ RouteId: 'id', RouteKey: '$connect', RequestParameters });
    await existing(route, 'id', { ...key, RequestParameters }).update(key);
    expect(callsOf(gateway)).toEqual(['GetRoute', 'DeleteRouteRequestParameter']);
  });

  test('under a new logical id takes over the old one, which is then not deleted', async () => {
    const Items = [{ RouteId: 'id', RouteKey: '$connect', Target: 'integrations/old', OperationName: 'old' }];
    gateway.on(sdk.GetRoutesCommand).resolves({ Items });
    expect((await new Driven(route, { ...key, Target: 'integrations/new' }).create()).made.physicalId).toBe('id');
    await existing(route, 'id', key).delete(route.slots!(key));
    expect(callsOf(gateway)).toEqual(['GetRoutes', 'UpdateRoute']);
    expect(inputsOf(gateway, sdk.UpdateRouteCommand)).toEqual([
      { ApiId: 'api', RouteId: 'id', Target: 'integrations/new', OperationName: '' },
    ]);
  });
});

test.each([
  ['HTTP', 30_000],
  ['WEBSOCKET', 29_000],
] as const)('an integration of a %s API goes back to %d ms, and blanks what goes', async (ProtocolType, timeout) => {
  gateway.on(sdk.GetApiCommand).resolves({ ProtocolType });
  const key = { ApiId: 'api', IntegrationType: 'HTTP_PROXY' };
  const thing = existing(integration, 'id', {
    ...key,
    TimeoutInMillis: 50,
    RequestParameters: { goes: '1', stays: '1' },
  });
  await thing.update({ ...key, RequestParameters: { stays: '1' } });
  expect(inputsOf(gateway, sdk.UpdateIntegrationCommand)).toEqual([
    { ...key, IntegrationId: 'id', TimeoutInMillis: timeout, RequestParameters: { goes: '', stays: '1' } },
  ]);
});
