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
import { matchesError } from '../shared/errors';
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
    gatewayCall(checkpoint, async () => {
      // The slot was free or the stack's own, so one that is there comes from an earlier try or another logical id.
      await put(context, properties).catch(ignoreAlreadyExists);
      return { physicalId: idOf(properties), attributes: {} };
    }),

  complete: write,
  update: write,

  delete: (context, { properties, keep, checkpoint }) =>
    gatewaySubsteps(checkpoint, !keep.has(slotOf(properties)) && (() => remove(context, properties))),

  async read(context, { properties }) {
    const live = await get(context, properties);
    return live && { properties: methodProperties(live, properties), attributes: {} };
  },
};

/**
 * Builds the method up from nothing. Its parts refer to each other, and AWS checks those references at every call, so
 * patches would have to take it apart as well. Callers notice nothing: a stage serves its deployment's copy.
 */
function write(context: Context, { properties, checkpoint }: Existing<MethodProperties>): Promise<Step<undefined>> {
  const gateway = context.aws.client(APIGatewayClient);
  const { Integration, MethodResponses = [], ...bare } = properties;
  const { IntegrationResponses = [], ...integration } = Integration ?? { Type: undefined };
  const key = keyOf(properties);
  return gatewaySubsteps(
    checkpoint,
    async () => {
      const live = await get(context, bare);
      if (live && sameValue(methodProperties(live, bare), toJson(bare))) return;
      if (live) await remove(context, bare);
      await put(context, bare);
    },
    ...MethodResponses.map(
      (response) => () =>
        gateway.send(new PutMethodResponseCommand({ ...key, ...camel(response) })).catch(ignoreAlreadyExists),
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

function ignoreAlreadyExists(error: unknown): void {
  if (!matchesError(error, [ALREADY_EXISTS])) throw error;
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
