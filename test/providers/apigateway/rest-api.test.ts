import * as sdk from '@aws-sdk/client-api-gateway';
import { mockClient } from 'aws-sdk-client-mock';
import { authorizer } from '../../../lambdas/providers/apigateway/authorizer';
import { deployment } from '../../../lambdas/providers/apigateway/deployment';
import { method } from '../../../lambdas/providers/apigateway/method';
import { resource } from '../../../lambdas/providers/apigateway/resource';
import { restApi } from '../../../lambdas/providers/apigateway/rest-api';
import { stage } from '../../../lambdas/providers/apigateway/stage';
import { callsOf, inputsOf, refusal } from '../../support/mocked-calls';
import { Driven } from '../../support/provider';
import { existing } from '../writes';

const gateway = mockClient(sdk.APIGatewayClient);
beforeEach(() => gateway.reset().onAnyCommand().resolves({}));

const patches = (command: unknown) =>
  inputsOf(gateway, command).flatMap(({ patchOperations }) =>
    patchOperations.map(({ op, path, value }: any) => [op, path, value].join(' ').trim()),
  );

describe('an API', () => {
  test.each([
    [
      'media types are added and removed by their escaped names',
      { binaryMediaTypes: ['image/png', 'image/gif'] },
      [{ BinaryMediaTypes: ['image/png', 'image/gif'] }, { BinaryMediaTypes: ['image~1png', '*/*'] }],
      ['add /binaryMediaTypes/*~1*', 'remove /binaryMediaTypes/image~1gif'],
    ],
    [
      'a removed endpoint configuration goes back to edge',
      { endpointConfiguration: { types: ['REGIONAL'], ipAddressType: 'dualstack' } },
      [{ EndpointConfiguration: { Types: ['REGIONAL'], IpAddressType: 'dualstack' } }, {}],
      ['replace /endpointConfiguration/types/REGIONAL EDGE', 'replace /endpointConfiguration/ipAddressType ipv4'],
    ],
    [
      'a private one stays dual-stack while its endpoints change',
      { endpointConfiguration: { types: ['PRIVATE'], ipAddressType: 'dualstack', vpcEndpointIds: ['a'] } },
      ['a', 'b'].map((id) => ({ EndpointConfiguration: { Types: ['PRIVATE'], VpcEndpointIds: [id] } })),
      ['add /endpointConfiguration/vpcEndpointIds b', 'remove /endpointConfiguration/vpcEndpointIds a'],
    ],
    [
      'a repeated update removes nothing twice, and leaves what someone else set',
      { description: 'by hand' },
      [{ BinaryMediaTypes: ['image/png'] }, {}],
      [],
    ],
  ])('%s', async (_, live: any, [previous, wanted]: any, expected) => {
    gateway.on(sdk.GetRestApiCommand).resolves({ id: 'id', ...live });
    await existing(restApi, 'id', previous).update(wanted);
    expect(patches(sdk.UpdateRestApiCommand)).toEqual(expected);
  });

  test('a policy that AWS has escaped and spelt out reads as declared, and another as it is', async () => {
    const policyFor = (Resource: string) => ({ Statement: [{ Effect: 'Allow', Resource }] });
    const arn = 'arn:aws:execute-api:us-east-1:000000000000:id/*';
    const policy = JSON.stringify(JSON.stringify(policyFor(arn)))
      .slice(1, -1)
      .replaceAll('/', '\\/');
    gateway.on(sdk.GetRestApiCommand).resolves({ id: 'id', policy });
    const read = async (Resource: string) => (await existing(restApi, 'id', { Policy: policyFor(Resource) }).read())!;
    expect((await read('execute-api:/*')).properties).toEqual({ Policy: policyFor('execute-api:/*') });
    expect((await read('execute-api:/prod/*')).properties).toEqual({ Policy: policyFor(arn) });
  });

  test('a delete that meets the rate limit waits for the next turn', async () => {
    const thing = existing(restApi, 'id', {});
    const send = () => Promise.reject(refusal('TooManyRequestsException'));
    const context = { ...thing.context, aws: { client: () => ({ send }) } as any };
    expect(await restApi.delete(context, thing.request())).toMatchObject({ status: 'pending', delayMs: 30_000 });
  });
});

describe('a resource', () => {
  const properties = { RestApiId: 'api', ParentId: 'root', PathPart: 'pets' };

  test('waits for as long as the API is being changed by another call', async () => {
    let refusals = 60;
    gateway.on(sdk.CreateResourceCommand).callsFake(() => {
      if (refusals-- === 0) return { id: 'new' };
      throw refusal('ConflictException', 'Unable to complete operation due to concurrent modification.');
    });
    expect((await new Driven(resource, properties).create()).made.physicalId).toBe('new');
  });

  test('is seen to be taken on a later page, but not by its name under another parent', async () => {
    const { context } = new Driven(resource, properties);
    gateway.on(sdk.GetResourcesCommand).resolves({ items: [{ parentId: 'other', pathPart: 'pets' }], position: '2' });
    gateway
      .on(sdk.GetResourcesCommand, { position: '2' })
      .resolves({ items: [{ parentId: 'root', pathPart: 'pets' }] });
    expect(await resource.occupied!(context, properties)).toHaveLength(1);
    expect(await resource.occupied!(context, { ...properties, ParentId: 'third' })).toEqual([]);
  });
});

describe('a method', () => {
  const key = { RestApiId: 'api', ResourceId: 'root', HttpMethod: 'GET' };
  const properties = {
    ...key,
    MethodResponses: [{ StatusCode: '200' }],
    Integration: { Type: 'HTTP', IntegrationHttpMethod: 'POST', IntegrationResponses: [{ StatusCode: '200' }] },
  };
  const parts = ['PutMethodResponse', 'PutIntegration', 'PutIntegrationResponse'];

  test('is put together in the order in which its parts refer to each other', async () => {
    gateway.on(sdk.GetMethodCommand).resolves({ authorizationType: 'NONE', apiKeyRequired: false });
    expect((await new Driven(method, properties).create()).made.physicalId).toBe('api|root|GET');
    expect(callsOf(gateway)).toEqual(['PutMethod', 'GetMethod', ...parts]);
    expect(inputsOf(gateway, sdk.PutIntegrationCommand)).toMatchObject([
      { httpMethod: 'GET', integrationHttpMethod: 'POST' },
    ]);
  });

  test('keeps nothing of the one that held its slot under another logical id', async () => {
    const conflict = refusal('ConflictException', 'Method already exists for this resource');
    gateway.on(sdk.PutMethodCommand).rejectsOnce(conflict).resolves({});
    gateway.on(sdk.GetMethodCommand).resolves({ authorizationType: 'AWS_IAM' });
    await new Driven(method, properties).create();
    expect(callsOf(gateway)).toEqual(['PutMethod', 'GetMethod', 'DeleteMethod', 'PutMethod', ...parts]);
  });
});

test.each([
  [resource, { RestApiId: 'api', ParentId: 'root', PathPart: 'pets' }],
  [method, { RestApiId: 'api', ResourceId: 'root', HttpMethod: 'GET' }],
  [authorizer, { RestApiId: 'api', Name: 'one', Type: 'TOKEN' }],
])('a part whose slot another resource now holds is not deleted (%#)', async (provider: any, properties) => {
  await existing(provider, 'id', properties).delete(provider.slots(properties));
  expect(callsOf(gateway)).toEqual([]);
});

describe('a deployment', () => {
  const inUse = refusal('BadRequestException', 'Active stages pointing to this deployment must be moved or deleted');

  test('that a stage still serves is not deleted, and the error names the stage', async () => {
    gateway.on(sdk.DeleteDeploymentCommand).rejects(inUse);
    const item = [
      { stageName: 'prod', deploymentId: 'next' },
      { stageName: 'by-hand', deploymentId: 'id' },
    ];
    gateway.on(sdk.GetStagesCommand).resolves({ item });
    await expect(existing(deployment, 'id', { RestApiId: 'api' }).delete()).rejects.toThrow('served by stage by-hand.');
    expect(callsOf(gateway)).toEqual(['DeleteDeployment', 'GetStages']);
  });

  test('whose stage has just moved on is deleted once AWS has noticed', async () => {
    gateway.on(sdk.DeleteDeploymentCommand).rejectsOnce(inUse).resolves({});
    await existing(deployment, 'id', { RestApiId: 'api' }).delete();
    expect(callsOf(gateway)).toEqual(['DeleteDeployment', 'GetStages', 'DeleteDeployment']);
  });
});

describe('a stage', () => {
  const key = { RestApiId: 'api', StageName: 'prod', DeploymentId: 'one' };

  test('that is there already is left alone', async () => {
    await expect(new Driven(stage, key).create()).rejects.toMatchObject({ code: 'NAME_TAKEN' });
    expect(callsOf(gateway)).toEqual(['GetStage']);
  });

  test('loses a field of a method setting by having the rest set again', async () => {
    const methodSettings = { '~1pets/GET': { metricsEnabled: true, throttlingRateLimit: 5, throttlingBurstLimit: -1 } };
    gateway.on(sdk.GetStageCommand).resolves({ methodSettings });
    const kept = { ResourcePath: '/~1pets', HttpMethod: 'GET', MetricsEnabled: true };
    const thing = existing(stage, 'id', { ...key, MethodSettings: [{ ...kept, ThrottlingRateLimit: 5 }] });
    expect((await thing.read())!.properties.MethodSettings).toEqual(thing.properties.MethodSettings);
    await thing.update({ ...key, MethodSettings: [kept] });
    expect(patches(sdk.UpdateStageCommand)).toEqual(['remove /~1pets/GET', 'replace /~1pets/GET/metrics/enabled true']);
  });

  test.each([
    [
      { CanarySetting: { DeploymentId: 'two', StageVariableOverrides: { a: '1' } } },
      ['replace /canarySettings/percentTraffic 0', 'replace /canarySettings/stageVariableOverrides/a 1'],
    ],
    [{}, ['remove /canarySettings']],
  ])('has its canary changed field by field, and removed as a whole (%#)', async (wanted, expected) => {
    gateway.on(sdk.GetStageCommand).resolves({ canarySettings: { deploymentId: 'two', percentTraffic: 10 } });
    const thing = existing(stage, 'id', { ...key, CanarySetting: { DeploymentId: 'two', PercentTraffic: 10 } });
    await thing.update({ ...key, ...wanted });
    expect(patches(sdk.UpdateStageCommand)).toEqual(expected);
  });
});

describe('an authorizer', () => {
  const properties = { RestApiId: 'api', Name: 'one', Type: 'COGNITO_USER_POOLS', ProviderARNs: ['old'] };

  test('gains its new pool before it loses the old one', async () => {
    gateway
      .on(sdk.GetAuthorizerCommand)
      .resolves({ id: 'id', name: 'one', type: 'COGNITO_USER_POOLS', providerARNs: ['old'] });
    await existing(authorizer, 'id', properties).update({ ...properties, ProviderARNs: ['new'] });
    expect(patches(sdk.UpdateAuthorizerCommand)).toEqual(['add /providerARNs new', 'remove /providerARNs old']);
  });

  test('is not renamed from under a resource that has taken it over', async () => {
    const renaming = existing(authorizer, 'id', properties).update(
      { ...properties, Name: 'two' },
      authorizer.slots!(properties as any),
    );
    await expect(renaming).rejects.toThrow('two deploys');
    expect(callsOf(gateway)).toEqual([]);
  });
});
