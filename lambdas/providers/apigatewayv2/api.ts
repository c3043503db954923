import {
  type Api,
  ApiGatewayV2Client,
  CreateApiCommand,
  DeleteApiCommand,
  DeleteCorsConfigurationCommand,
  GetApiCommand,
  GetApisCommand,
  type IpAddressType,
  type ProtocolType,
  UpdateApiCommand,
} from '@aws-sdk/client-apigatewayv2';
import * as z from 'zod';
import type { Environment } from '../../contract/environment';
import type { JsonObject } from '../../contract/json';
import type { Made, Provider } from '../provider';
import { findInPages, gatewayArn, gatewayCall, gatewaySubsteps, unlessMissing } from '../shared/api-gateway';
import { asDeclared } from '../shared/as-declared';
import { present } from '../shared/errors';
import { arnOf, idLike, PLAIN } from '../shared/ids';
import { changed, pick, unlessEmpty } from '../shared/properties';
import { withResets } from '../shared/removals';
import { flag, number, oneOf, partial, text, textList, textMap } from '../shared/schema';
import { hasOperationTag } from '../shared/tags';
import { differences, retag, tagsOf } from './calls';

const schema = z.strictObject({
  Name: text,
  ProtocolType: oneOf<ProtocolType>(),
  ApiKeySelectionExpression: text.optional(),
  CorsConfiguration: partial({
    AllowCredentials: flag,
    AllowHeaders: textList,
    AllowMethods: textList,
    AllowOrigins: textList,
    ExposeHeaders: textList,
    MaxAge: number,
  }).optional(),
  Description: text.optional(),
  DisableExecuteApiEndpoint: flag.optional(),
  DisableSchemaValidation: flag.optional(),
  IpAddressType: oneOf<IpAddressType>().optional(),
  RouteSelectionExpression: text.optional(),
  Version: text.optional(),
  Tags: textMap.optional(),
});
type Properties = z.infer<typeof schema>;

const RESETS = {
  Name: undefined,
  ApiKeySelectionExpression: '$request.header.x-api-key',
  CorsConfiguration: undefined,
  Description: '',
  DisableExecuteApiEndpoint: false,
  DisableSchemaValidation: false,
  IpAddressType: 'ipv4',
  RouteSelectionExpression: '$request.method $request.path',
  Version: '',
} as const;
const CORS_RESETS = {
  AllowCredentials: false,
  AllowHeaders: [],
  AllowMethods: [],
  AllowOrigins: [],
  ExposeHeaders: [],
  MaxAge: 0,
};

const DEFAULTS = {
  AllowCredentials: [false],
  ApiKeySelectionExpression: [RESETS.ApiKeySelectionExpression],
  DisableExecuteApiEndpoint: [false],
  DisableSchemaValidation: [false],
  IpAddressType: [RESETS.IpAddressType],
  MaxAge: [0],
  RouteSelectionExpression: [RESETS.RouteSelectionExpression],
};

export const api: Provider<Properties> = {
  type: 'AWS::ApiGatewayV2::Api',
  schema,
  recovery: 'tag',
  tagProperty: 'Tags',
  isId: idLike(PLAIN, 'ApiId'),
  attributesOf,

  async find({ aws, env }, request) {
    const gateway = aws.client(ApiGatewayV2Client);
    const live = await findInPages(
      (NextToken) => gateway.send(new GetApisCommand({ NextToken })),
      ({ Tags }) => hasOperationTag(request, Tags),
    );
    return live && madeOf(live, env);
  },

  create: ({ aws, env, now }, { properties, tags, checkpoint }) =>
    gatewayCall(now, checkpoint, async () => {
      const command = new CreateApiCommand({ ...properties, Tags: unlessEmpty(tags) });
      return madeOf(await aws.client(ApiGatewayV2Client).send(command), env);
    }),

  update({ aws, env, now }, request) {
    const gateway = aws.client(ApiGatewayV2Client);
    const { physicalId: ApiId, previous, properties } = request;
    const cors = unlessEmpty(properties.CorsConfiguration ?? {});
    const CorsConfiguration = cors && withResets(previous.CorsConfiguration, cors, CORS_RESETS);
    const changes = unlessEmpty(differences(previous, { ...properties, CorsConfiguration }, RESETS));
    const dropsCors = changed(request, 'CorsConfiguration') && !cors;
    return gatewaySubsteps(
      now,
      request.checkpoint,
      changes !== undefined && (() => gateway.send(new UpdateApiCommand({ ApiId, ...changes }))),
      dropsCors && (() => unlessMissing(gateway.send(new DeleteCorsConfigurationCommand({ ApiId })))),
      ...retag(gateway, gatewayArn(env, `/apis/${ApiId}`), request),
    );
  },

  delete: ({ aws, now }, { physicalId: ApiId, checkpoint }) =>
    gatewaySubsteps(now, checkpoint, () =>
      unlessMissing(aws.client(ApiGatewayV2Client).send(new DeleteApiCommand({ ApiId }))),
    ),

  async read({ aws, env }, { physicalId: ApiId, properties }) {
    const gateway = aws.client(ApiGatewayV2Client);
    const live = await unlessMissing(gateway.send(new GetApiCommand({ ApiId })));
    if (!live) return undefined;
    const { CorsConfiguration: cors } = live;
    // AWS gives header names back in lower case.
    const spelt = (name: 'AllowHeaders' | 'ExposeHeaders'): string[] | undefined =>
      cors?.[name]?.map(
        (header) => properties.CorsConfiguration?.[name]?.find((own) => own.toLowerCase() === header) ?? header,
      );
    const found = {
      ...pick(live, ...schema.keyof().options),
      CorsConfiguration: { ...cors, AllowHeaders: spelt('AllowHeaders'), ExposeHeaders: spelt('ExposeHeaders') },
      Tags: await tagsOf(gateway, gatewayArn(env, `/apis/${ApiId}`)),
    };
    return { properties: asDeclared(found, properties, DEFAULTS), attributes: madeOf(live, env).attributes };
  },
};

function attributesOf(ApiId: string, env: Environment): JsonObject {
  return { ApiId, ExecuteApiArn: arnOf(env, 'execute-api', ApiId) };
}

function madeOf({ ApiId, ApiEndpoint }: Partial<Api>, env: Environment): Made {
  const physicalId = present(ApiId, 'API id');
  return { physicalId, attributes: { ...attributesOf(physicalId, env), ...(ApiEndpoint && { ApiEndpoint }) } };
}
