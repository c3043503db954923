import type {
  ConnectionType,
  ContentHandlingStrategy,
  IntegrationType,
  Method,
  ResponseTransferMode,
} from '@aws-sdk/client-api-gateway';
import * as z from 'zod';
import type { JsonObject } from '../../contract/json';
import { asDeclared } from '../shared/as-declared';
import { pick } from '../shared/properties';
import { flag, number, oneOf, text, textList, textMap } from '../shared/schema';
import { inOrderOf, pascal } from './shapes';

const texts = textMap.optional();
const flags = z.record(z.string(), flag).optional();
const contentHandling = oneOf<ContentHandlingStrategy>().optional();

const integration = z.strictObject({
  Type: oneOf<IntegrationType>(),
  CacheKeyParameters: textList.optional(),
  CacheNamespace: text.optional(),
  ConnectionId: text.optional(),
  ConnectionType: oneOf<ConnectionType>().optional(),
  ContentHandling: contentHandling,
  Credentials: text.optional(),
  IntegrationHttpMethod: text.optional(),
  IntegrationTarget: text.optional(),
  PassthroughBehavior: text.optional(),
  RequestParameters: texts,
  RequestTemplates: texts,
  ResponseTransferMode: oneOf<ResponseTransferMode>().optional(),
  TimeoutInMillis: number.optional(),
  Uri: text.optional(),
  IntegrationResponses: z
    .array(
      z.strictObject({
        StatusCode: text,
        ContentHandling: contentHandling,
        ResponseParameters: texts,
        ResponseTemplates: texts,
        SelectionPattern: text.optional(),
      }),
    )
    .optional(),
});

export const methodSchema = z.strictObject({
  RestApiId: text,
  ResourceId: text,
  HttpMethod: text,
  ApiKeyRequired: flag.optional(),
  AuthorizationScopes: textList.optional(),
  AuthorizationType: text.optional(),
  AuthorizerId: text.optional(),
  OperationName: text.optional(),
  RequestModels: texts,
  RequestParameters: flags,
  RequestValidatorId: text.optional(),
  Integration: integration.optional(),
  MethodResponses: z
    .array(z.strictObject({ StatusCode: text, ResponseModels: texts, ResponseParameters: flags }))
    .optional(),
});
export type MethodProperties = z.infer<typeof methodSchema>;

export function methodProperties(live: Method, declared: MethodProperties): JsonObject {
  const { methodIntegration: backend } = live;
  const codesOf = (responses: { StatusCode: string }[] = []): string[] => responses.map((each) => each.StatusCode);
  const found = {
    ...pick(declared, 'RestApiId', 'ResourceId', 'HttpMethod'),
    ...pascal(live, 'apiKeyRequired', 'authorizationScopes', 'authorizationType', 'authorizerId', 'operationName'),
    ...pascal(live, 'requestModels', 'requestParameters', 'requestValidatorId'),
    MethodResponses: inOrderOf(codesOf(declared.MethodResponses), live.methodResponses).map(([, response]) =>
      pascal(response, 'statusCode', 'responseModels', 'responseParameters'),
    ),
    Integration: backend && {
      ...pascal(backend, 'type', 'cacheKeyParameters', 'cacheNamespace', 'connectionId', 'connectionType', 'uri'),
      ...pascal(backend, 'contentHandling', 'credentials', 'integrationTarget', 'passthroughBehavior'),
      ...pascal(backend, 'requestParameters', 'requestTemplates', 'responseTransferMode', 'timeoutInMillis'),
      // A mock calls nothing, so AWS need not keep a verb for it.
      IntegrationHttpMethod: backend.type === 'MOCK' ? declared.Integration?.IntegrationHttpMethod : backend.httpMethod,
      IntegrationResponses: inOrderOf(
        codesOf(declared.Integration?.IntegrationResponses),
        backend.integrationResponses,
      ).map(([, response]) =>
        pascal(
          response,
          'statusCode',
          'contentHandling',
          'responseParameters',
          'responseTemplates',
          'selectionPattern',
        ),
      ),
    },
  };
  return asDeclared(found, declared, {
    ApiKeyRequired: [false],
    AuthorizationType: ['NONE'],
    CacheNamespace: [declared.ResourceId],
    ConnectionType: ['INTERNET'],
    PassthroughBehavior: ['WHEN_NO_MATCH'],
    ResponseTransferMode: ['BUFFERED'],
    TimeoutInMillis: [29_000],
  });
}
