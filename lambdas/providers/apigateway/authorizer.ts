import {
  APIGatewayClient,
  type Authorizer,
  type AuthorizerType,
  CreateAuthorizerCommand,
  DeleteAuthorizerCommand,
  GetAuthorizerCommand,
  GetAuthorizersCommand,
  UpdateAuthorizerCommand,
} from '@aws-sdk/client-api-gateway';
import * as z from 'zod';
import type { Context, Made, Provider } from '../provider';
import {
  findInPages,
  gatewayCall,
  gatewaySubsteps,
  PAGE_SIZE,
  refuseKeySwap,
  unlessMissing,
} from '../shared/api-gateway';
import { asDeclared } from '../shared/as-declared';
import { idLike, PLAIN, withIdAttribute } from '../shared/ids';
import { number, oneOf, text, textList } from '../shared/schema';
import { withCleanup } from '../shared/steps';
import * as patch from './patch';
import { camel, pascal } from './shapes';

const schema = z.strictObject({
  RestApiId: text,
  Name: text,
  Type: oneOf<AuthorizerType>(),
  AuthType: text.optional(),
  AuthorizerCredentials: text.optional(),
  AuthorizerResultTtlInSeconds: number.optional(),
  AuthorizerUri: text.optional(),
  IdentitySource: text.optional(),
  IdentityValidationExpression: text.optional(),
  ProviderARNs: textList.optional(),
});
type Properties = z.infer<typeof schema>;

const DEFAULT_TTL = 300;

/** Its name is unique within its API. */
export const authorizer: Provider<Properties> = {
  type: 'AWS::ApiGateway::Authorizer',
  schema,
  recovery: 'repeat',
  isId: idLike(PLAIN, 'AuthorizerId'),
  attributesOf: (AuthorizerId) => ({ AuthorizerId }),
  slots: (properties) => [slotOf(properties)],
  occupied: async (context, properties) => ((await findByKey(context, properties)) ? [slotOf(properties)] : []),

  create: (context, { properties, checkpoint }) =>
    withCleanup((exists) =>
      gatewayCall(context.now, checkpoint, async () => {
        // The engine has checked that no other owner has this name, so an existing one is this stack's, and is reused.
        const earlier = await findByKey(context, properties);
        if (!earlier)
          return madeOf(
            await context.aws.client(APIGatewayClient).send(new CreateAuthorizerCommand(camel(properties))),
          );
        exists(madeOf(earlier));
        await applyProperties(context, earlier, properties);
        return madeOf(earlier);
      }),
    ),

  update: (context, { physicalId, previous, properties, keep, checkpoint }) =>
    gatewaySubsteps(context.now, checkpoint, async () => {
      if (previous.Name !== properties.Name) refuseKeySwap(`the name ${previous.Name}`, slotOf(previous), keep);
      await applyProperties(context, await get(context, properties, physicalId), properties);
    }),

  delete({ aws, now }, { physicalId: authorizerId, properties, keep, checkpoint }) {
    const command = new DeleteAuthorizerCommand({ restApiId: properties.RestApiId, authorizerId });
    const remove = (): Promise<unknown> => unlessMissing(aws.client(APIGatewayClient).send(command));
    return gatewaySubsteps(now, checkpoint, !keep.has(slotOf(properties)) && remove);
  },

  async read(context, { physicalId, properties }) {
    const live = await unlessMissing(get(context, properties, physicalId));
    const defaults = { AuthType: [authTypeOf(properties)], AuthorizerResultTtlInSeconds: [DEFAULT_TTL] };
    if (!live) return undefined;
    return {
      properties: asDeclared({ RestApiId: properties.RestApiId, ...propertiesOf(live) }, properties, defaults),
      attributes: { AuthorizerId: physicalId },
    };
  },
};

function madeOf({ id }: Authorizer): Made {
  return withIdAttribute('AuthorizerId', id);
}

function slotOf({ RestApiId, Name }: Properties): string {
  return `api-authorizer:${RestApiId}/${Name}`;
}

function authTypeOf({ Type }: Properties): string {
  return Type === 'COGNITO_USER_POOLS' ? 'cognito_user_pools' : 'custom';
}

function get({ aws }: Context, { RestApiId: restApiId }: Properties, authorizerId: string): Promise<Authorizer> {
  return aws.client(APIGatewayClient).send(new GetAuthorizerCommand({ restApiId, authorizerId }));
}

function findByKey({ aws }: Context, { RestApiId: restApiId, Name }: Properties): Promise<Authorizer | undefined> {
  const gateway = aws.client(APIGatewayClient);
  return findInPages(
    (position) => gateway.send(new GetAuthorizersCommand({ restApiId, position, limit: PAGE_SIZE })),
    ({ name }) => name === Name,
  );
}

function propertiesOf(live: Authorizer): Partial<Properties> {
  return {
    ...pascal(live, 'name', 'type', 'authType', 'authorizerCredentials', 'authorizerResultTtlInSeconds'),
    ...pascal(live, 'authorizerUri', 'identitySource', 'identityValidationExpression', 'providerARNs'),
  };
}

async function applyProperties({ aws }: Context, live: Authorizer, to: Properties): Promise<void> {
  const from = propertiesOf(live);
  const patchOperations = [
    ...patch.values(from, to, {
      Name: '',
      Type: '',
      AuthType: authTypeOf(to),
      AuthorizerCredentials: '',
      AuthorizerResultTtlInSeconds: DEFAULT_TTL,
      AuthorizerUri: '',
      IdentitySource: '',
      IdentityValidationExpression: '',
    }),
    ...patch.members('/providerARNs', from.ProviderARNs, to.ProviderARNs),
  ];
  if (patchOperations.length === 0) return;
  const command = new UpdateAuthorizerCommand({ restApiId: to.RestApiId, authorizerId: live.id, patchOperations });
  await aws.client(APIGatewayClient).send(command);
}
