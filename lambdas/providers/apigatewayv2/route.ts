import {
  type AuthorizationType,
  CreateRouteCommand,
  DeleteRouteCommand,
  DeleteRouteRequestParameterCommand,
  GetRouteCommand,
  GetRoutesCommand,
  type Route,
  UpdateRouteCommand,
} from '@aws-sdk/client-apigatewayv2';
import * as z from 'zod';
import { own } from '../../contract/json';
import { unlessEmpty } from '../shared/properties';
import { flag, oneOf, text, textList, textMap } from '../shared/schema';
import { differences, withRemovedBlank } from './calls';
import { keyed } from './keyed';

const schema = z.strictObject({
  ApiId: text,
  RouteKey: text,
  ApiKeyRequired: flag.optional(),
  AuthorizationScopes: textList.optional(),
  AuthorizationType: oneOf<AuthorizationType>().optional(),
  AuthorizerId: text.optional(),
  ModelSelectionExpression: text.optional(),
  OperationName: text.optional(),
  RequestModels: textMap.optional(),
  RequestParameters: z.record(z.string(), z.strictObject({ Required: flag })).optional(),
  RouteResponseSelectionExpression: text.optional(),
  Target: text.optional(),
});

export const route = keyed<z.infer<typeof schema>, 'RouteId', Partial<Route>>({
  type: 'AWS::ApiGatewayV2::Route',
  schema,
  slotKind: 'api-route',
  id: 'RouteId',
  defaults: { ApiKeyRequired: [false], AuthorizationType: ['NONE'] },
  keyOf: ({ RouteKey }) => RouteKey,
  list: (gateway, ApiId, NextToken) => gateway.send(new GetRoutesCommand({ ApiId, NextToken })),
  get: (gateway, ApiId, RouteId) => gateway.send(new GetRouteCommand({ ApiId, RouteId })),
  create: (gateway, properties) => gateway.send(new CreateRouteCommand(properties)),
  delete: (gateway, ApiId, RouteId) => gateway.send(new DeleteRouteCommand({ ApiId, RouteId })),

  async update(gateway, live, properties) {
    const key = { ApiId: properties.ApiId, RouteId: live.RouteId };
    for (const RequestParameterKey of Object.keys(live.RequestParameters ?? {})) {
      if (own(properties.RequestParameters, RequestParameterKey)) continue;
      await gateway.send(new DeleteRouteRequestParameterCommand({ ...key, RequestParameterKey }));
    }
    const RequestModels = withRemovedBlank(live.RequestModels, properties.RequestModels, '');
    const changes = differences(
      live,
      { ...properties, RequestModels: unlessEmpty(RequestModels) },
      {
        RouteKey: undefined,
        ApiKeyRequired: false,
        AuthorizationScopes: [],
        AuthorizationType: 'NONE',
        AuthorizerId: '',
        ModelSelectionExpression: '',
        OperationName: '',
        RequestModels: undefined,
        RequestParameters: undefined,
        RouteResponseSelectionExpression: '',
        Target: '',
      },
    );
    if (!unlessEmpty(changes)) return;
    // AWS takes a new authorizer only along with its type.
    const AuthorizationType = changes.AuthorizerId ? properties.AuthorizationType : undefined;
    await gateway.send(new UpdateRouteCommand({ ...key, AuthorizationType, ...changes }));
  },
});
