import {
  type Authorizer,
  type AuthorizerType,
  CreateAuthorizerCommand,
  DeleteAuthorizerCommand,
  GetAuthorizerCommand,
  GetAuthorizersCommand,
  UpdateAuthorizerCommand,
} from '@aws-sdk/client-apigatewayv2';
import * as z from 'zod';
import { unlessEmpty } from '../shared/properties';
import { refuseRemoval } from '../shared/removals';
import { flag, number, oneOf, partial, text, textList } from '../shared/schema';
import { differences } from './calls';
import { keyed } from './keyed';

const schema = z.strictObject({
  ApiId: text,
  Name: text,
  AuthorizerType: oneOf<AuthorizerType>(),
  AuthorizerCredentialsArn: text.optional(),
  AuthorizerPayloadFormatVersion: text.optional(),
  AuthorizerResultTtlInSeconds: number.optional(),
  AuthorizerUri: text.optional(),
  EnableSimpleResponses: flag.optional(),
  IdentitySource: textList.optional(),
  IdentityValidationExpression: text.optional(),
  JwtConfiguration: partial({ Issuer: text, Audience: textList }).optional(),
});

export const authorizer = keyed<z.infer<typeof schema>, 'AuthorizerId', Partial<Authorizer>>({
  type: 'AWS::ApiGatewayV2::Authorizer',
  schema,
  slotKind: 'api-authorizer',
  id: 'AuthorizerId',
  defaults: { AuthorizerResultTtlInSeconds: [0], EnableSimpleResponses: [false] },
  keyOf: ({ Name }) => Name,
  list: (gateway, ApiId, NextToken) => gateway.send(new GetAuthorizersCommand({ ApiId, NextToken })),
  get: (gateway, ApiId, AuthorizerId) => gateway.send(new GetAuthorizerCommand({ ApiId, AuthorizerId })),
  create: (gateway, { IdentitySource = [], ...rest }) =>
    gateway.send(new CreateAuthorizerCommand({ ...rest, IdentitySource })),
  delete: (gateway, ApiId, AuthorizerId) => gateway.send(new DeleteAuthorizerCommand({ ApiId, AuthorizerId })),

  check(previous, properties) {
    // What only another type needs is ignored.
    if (properties.AuthorizerType === 'JWT')
      refuseRemoval(previous.JwtConfiguration, properties.JwtConfiguration, 'Issuer', 'Audience');
    else refuseRemoval(previous, properties, 'AuthorizerUri', 'AuthorizerPayloadFormatVersion');
  },

  async update(gateway, live, properties) {
    // The fields with no default are those that its type either requires or ignores.
    const changes = differences(live, properties, {
      Name: undefined,
      AuthorizerType: undefined,
      AuthorizerCredentialsArn: '',
      AuthorizerPayloadFormatVersion: undefined,
      AuthorizerResultTtlInSeconds: 0,
      AuthorizerUri: undefined,
      EnableSimpleResponses: false,
      IdentitySource: [],
      IdentityValidationExpression: '',
      JwtConfiguration: undefined,
    });
    const key = { ApiId: properties.ApiId, AuthorizerId: live.AuthorizerId };
    if (unlessEmpty(changes)) await gateway.send(new UpdateAuthorizerCommand({ ...key, ...changes }));
  },
});
