import {
  APIGatewayClient,
  type ApiKeySourceType,
  CreateRestApiCommand,
  DeleteRestApiCommand,
  type EndpointType,
  GetRestApiCommand,
  GetRestApisCommand,
  GetTagsCommand,
  type IpAddressType,
  type PatchOperation,
  type RestApi,
  UpdateRestApiCommand,
} from '@aws-sdk/client-api-gateway';
import * as z from 'zod';
import type { Environment } from '../../contract/environment';
import { isNamed } from '../../contract/errors';
import { type JsonObject, mapStrings, parseJson, sameValue } from '../../contract/json';
import { type Made, pending, type Provider } from '../provider';
import { findInPages, gatewayArn, gatewayCall, gatewaySubsteps, PAGE_SIZE, unlessMissing } from '../shared/api-gateway';
import { asDeclared } from '../shared/as-declared';
import { present } from '../shared/errors';
import { arnOf, idLike, PLAIN } from '../shared/ids';
import { pick, unlessEmpty } from '../shared/properties';
import { document, flag, number, oneOf, partial, tagList, text, textList } from '../shared/schema';
import { hasOperationTag, toTagList } from '../shared/tags';
import * as patch from './patch';
import { camel, outdated, pascal } from './shapes';
import { retag } from './tags';

const schema = partial({
  Name: text,
  Description: text,
  ApiKeySourceType: oneOf<ApiKeySourceType>(),
  BinaryMediaTypes: textList,
  DisableExecuteApiEndpoint: flag,
  EndpointConfiguration: partial({
    Types: z.array(oneOf<EndpointType>()),
    VpcEndpointIds: textList,
    IpAddressType: oneOf<IpAddressType>(),
  }),
  MinimumCompressionSize: number,
  Policy: document,
  Tags: tagList,
});
type Properties = z.infer<typeof schema>;

/** An account may delete one API in this time. */
const DELETE_INTERVAL_MS = 30_000;

export const restApi: Provider<Properties> = {
  type: 'AWS::ApiGateway::RestApi',
  schema,
  recovery: 'tag',
  // Names are not unique, so a chosen one is no identity.
  naming: { maxLength: 128 },
  tagProperty: 'Tags',
  isId: idLike(PLAIN, 'RestApiId'),
  attributesOf: (RestApiId) => ({ RestApiId }),

  async find({ aws }, request) {
    const gateway = aws.client(APIGatewayClient);
    const live = await findInPages(
      (position) => gateway.send(new GetRestApisCommand({ position, limit: PAGE_SIZE })),
      ({ tags }) => hasOperationTag(request, tags),
    );
    return live && madeOf(live);
  },

  create: ({ aws, now }, { name, properties, tags, checkpoint }) =>
    gatewayCall(now, checkpoint, async () => {
      const { EndpointConfiguration: endpoint, Policy } = properties;
      const command = new CreateRestApiCommand({
        ...camel(pick(properties, 'Description', 'DisableExecuteApiEndpoint', 'MinimumCompressionSize')),
        name: properties.Name ?? name,
        apiKeySource: properties.ApiKeySourceType,
        binaryMediaTypes: properties.BinaryMediaTypes?.map(mediaType),
        endpointConfiguration: endpoint && camel(endpoint),
        policy: Policy && JSON.stringify(Policy),
        tags: unlessEmpty(tags),
      });
      return madeOf(await aws.client(APIGatewayClient).send(command));
    }),

  update({ aws, env, now }, request) {
    const gateway = aws.client(APIGatewayClient);
    const restApiId = request.physicalId;
    return gatewaySubsteps(
      now,
      request.checkpoint,
      async () => {
        const live = await gateway.send(new GetRestApiCommand({ restApiId }));
        const patchOperations = patchOf(...outdated(request, propertiesOf(live, request.properties, env)));
        if (patchOperations.length > 0) await gateway.send(new UpdateRestApiCommand({ restApiId, patchOperations }));
      },
      ...retag(gateway, gatewayArn(env, `/restapis/${restApiId}`), request),
    );
  },

  delete: ({ aws, now }, { physicalId: restApiId, checkpoint }) =>
    gatewaySubsteps(now, checkpoint, () =>
      unlessMissing(aws.client(APIGatewayClient).send(new DeleteRestApiCommand({ restApiId }))).catch(
        (error: unknown) => {
          if (!isNamed(error, 'TooManyRequestsException')) throw error;
          return pending('API Gateway deletes one API of an account every 30 seconds', DELETE_INTERVAL_MS);
        },
      ),
    ),

  async read({ aws, env }, { physicalId: restApiId, properties }) {
    const gateway = aws.client(APIGatewayClient);
    const live = await unlessMissing(gateway.send(new GetRestApiCommand({ restApiId })));
    if (!live) return undefined;
    const { tags } = await gateway.send(new GetTagsCommand({ resourceArn: gatewayArn(env, `/restapis/${restApiId}`) }));
    const found = { ...propertiesOf(live, properties, env), Tags: toTagList(tags ?? {}) };
    const IpAddressType = [addressTypeOf(live.endpointConfiguration?.types?.[0])];
    return {
      attributes: madeOf(live).attributes,
      properties: asDeclared(found, properties, {
        ApiKeySourceType: ['HEADER'],
        DisableExecuteApiEndpoint: [false],
        IpAddressType,
      }),
    };
  },
};

function madeOf({ id, rootResourceId }: RestApi): Made {
  const RestApiId = present(id, 'API id');
  return {
    physicalId: RestApiId,
    attributes: { RestApiId, ...(rootResourceId && { RootResourceId: rootResourceId }) },
  };
}

/** A template may write the slash as a patch would. */
function mediaType(written: string): string {
  return written.replaceAll('~1', '/');
}

function addressTypeOf(type: EndpointType | undefined): IpAddressType {
  return type === 'PRIVATE' ? 'dualstack' : 'ipv4';
}

function propertiesOf(live: RestApi, declared: Properties, env: Environment): Properties {
  const { endpointConfiguration: endpoint } = live;
  return {
    ...pascal(live, 'name', 'description', 'disableExecuteApiEndpoint', 'minimumCompressionSize'),
    ApiKeySourceType: live.apiKeySource,
    BinaryMediaTypes: Object.values(live.binaryMediaTypes ?? []).map(
      (type) => declared.BinaryMediaTypes?.find((written) => mediaType(written) === type) ?? type,
    ),
    EndpointConfiguration: endpoint && pascal(endpoint, 'types', 'vpcEndpointIds', 'ipAddressType'),
    Policy: policyOf(live, declared.Policy, env),
  };
}

/** It comes back escaped as the inside of a JSON string, and with `execute-api:/` spelt out as the API's ARN. */
function policyOf({ id, policy }: RestApi, declared: JsonObject | undefined, env: Environment): JsonObject | undefined {
  if (!policy) return undefined;
  const found = document.parse(parseJson(`"${policy}"`));
  const spelt = (value: JsonObject): JsonObject =>
    mapStrings(value, (each) => each.replace(/^execute-api:\//, () => arnOf(env, 'execute-api', `${id}/`)));
  return declared && sameValue(spelt(declared), spelt(found)) ? declared : found;
}

function patchOf(from: Properties, to: Properties): PatchOperation[] {
  const [had, wanted] = [from, to].map(({ BinaryMediaTypes }) => BinaryMediaTypes?.map(mediaType));
  const [was = {}, will = {}] = [from.EndpointConfiguration, to.EndpointConfiguration];
  const type = will.Types?.[0];
  return [
    ...patch.value('/name', from.Name, to.Name ?? from.Name),
    ...patch.values(from, to, { Description: '', DisableExecuteApiEndpoint: false, MinimumCompressionSize: '' }),
    ...patch.value('/apiKeySource', from.ApiKeySourceType, to.ApiKeySourceType, 'HEADER'),
    ...patch.value('/policy', JSON.stringify(from.Policy), JSON.stringify(to.Policy)),
    ...patch
      .members('/binaryMediaTypes', had, wanted)
      .map(({ op, path, value = '' }) => ({ op, path: `${path}/${patch.escaped(value)}` })),
    ...patch.value(`/endpointConfiguration/types/${was.Types?.[0]}`, was.Types?.[0], type, 'EDGE'),
    ...patch.value('/endpointConfiguration/ipAddressType', was.IpAddressType, will.IpAddressType, addressTypeOf(type)),
    ...patch.members('/endpointConfiguration/vpcEndpointIds', was.VpcEndpointIds, will.VpcEndpointIds),
  ];
}
