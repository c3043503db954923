import {
  APIGatewayClient,
  DeleteMethodCommand,
  GetMethodCommand,
  type Method,
  PutIntegrationCommand,
  PutIntegrationResponseCommand,
  PutMethodCommand,
  PutMethodResponseCommand,
} from '@aws-sdk/client-api-gateway';
import { sameValue } from '../../contract/json';
import type { Context, Existing, Provider, Step } from '../provider';
import { ALREADY_EXISTS, gatewayCall, gatewaySubsteps, unlessMissing } from '../shared/api-gateway';
import { ignoring } from '../shared/errors';
import { pick, toJson } from '../shared/properties';
import { type MethodProperties, methodProperties, methodSchema } from './method-schema';
import { camel } from './shapes';

export const method: Provider<MethodProperties> = {
  type: 'AWS::ApiGateway::Method',
  schema: methodSchema,
  recovery: 'repeat',
  slots: (properties) => [slotOf(properties)],
  occupied: async (context, properties) => ((await get(context, properties)) ? [slotOf(properties)] : []),

  create: (context, { properties, checkpoint }) =>
    gatewayCall(context.now, checkpoint, async () => {
      // The engine has checked that no other owner has this method, so an existing one is this stack's, and is reused.
      await ignoring([ALREADY_EXISTS], put(context, properties));
      return { physicalId: idOf(properties), attributes: {} };
    }),

  complete: write,
  update: write,

  delete: (context, { properties, keep, checkpoint }) =>
    gatewaySubsteps(context.now, checkpoint, !keep.has(slotOf(properties)) && (() => remove(context, properties))),

  async read(context, { properties }) {
    const live = await get(context, properties);
    return live && { properties: methodProperties(live, properties), attributes: {} };
  },
};

/**
 * Rebuilds the whole method, because its parts refer to each other and AWS checks those references at every call.
 * Clients notice nothing, since a stage serves the copy in its deployment.
 */
function write(context: Context, { properties, checkpoint }: Existing<MethodProperties>): Promise<Step<undefined>> {
  const gateway = context.aws.client(APIGatewayClient);
  const { Integration, MethodResponses = [], ...bare } = properties;
  const { IntegrationResponses = [], ...integration } = Integration ?? { Type: undefined };
  const key = keyOf(properties);
  return gatewaySubsteps(
    context.now,
    checkpoint,
    async () => {
      const live = await get(context, bare);
      if (live && sameValue(methodProperties(live, bare), toJson(bare))) return;
      if (live) await remove(context, bare);
      await put(context, bare);
    },
    ...MethodResponses.map(
      (response) => () =>
        ignoring([ALREADY_EXISTS], gateway.send(new PutMethodResponseCommand({ ...key, ...camel(response) }))),
    ),
    Integration !== undefined && (() => gateway.send(new PutIntegrationCommand({ ...key, ...camel(integration) }))),
    ...IntegrationResponses.map(
      (response) => () => gateway.send(new PutIntegrationResponseCommand({ ...key, ...camel(response) })),
    ),
  );
}

function idOf({ RestApiId, ResourceId, HttpMethod }: MethodProperties): string {
  return [RestApiId, ResourceId, HttpMethod].join('|');
}

function slotOf(properties: MethodProperties): string {
  return `api-method:${idOf(properties)}`;
}

function keyOf(properties: MethodProperties): Record<'restApiId' | 'resourceId' | 'httpMethod', string> {
  return camel(pick(properties, 'RestApiId', 'ResourceId', 'HttpMethod'));
}

function get({ aws }: Context, properties: MethodProperties): Promise<Method | undefined> {
  return unlessMissing(aws.client(APIGatewayClient).send(new GetMethodCommand(keyOf(properties))));
}

function put({ aws }: Context, properties: MethodProperties): Promise<unknown> {
  const { Integration: _integration, MethodResponses: _responses, AuthorizationType = 'NONE', ...rest } = properties;
  return aws.client(APIGatewayClient).send(new PutMethodCommand(camel({ ...rest, AuthorizationType })));
}

function remove({ aws }: Context, properties: MethodProperties): Promise<unknown> {
  return unlessMissing(aws.client(APIGatewayClient).send(new DeleteMethodCommand(keyOf(properties))));
}
