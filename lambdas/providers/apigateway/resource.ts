import {
  APIGatewayClient,
  CreateResourceCommand,
  DeleteResourceCommand,
  GetResourceCommand,
  GetResourcesCommand,
  type Resource,
} from '@aws-sdk/client-api-gateway';
import * as z from 'zod';
import type { Context, Provider } from '../provider';
import {
  ALREADY_EXISTS,
  findInPages,
  gatewayCall,
  gatewaySubsteps,
  PAGE_SIZE,
  unlessMissing,
} from '../shared/api-gateway';
import { matchesError } from '../shared/errors';
import { idLike, PLAIN, withIdAttribute } from '../shared/ids';
import { toJson } from '../shared/properties';
import { text } from '../shared/schema';
import { immutable } from '../shared/steps';
import { camel, pascal } from './shapes';

const schema = z.strictObject({ RestApiId: text, ParentId: text, PathPart: text });
type Properties = z.infer<typeof schema>;

export const resource: Provider<Properties> = {
  type: 'AWS::ApiGateway::Resource',
  schema,
  recovery: 'repeat',
  isId: idLike(PLAIN, 'ResourceId'),
  attributesOf: (ResourceId) => ({ ResourceId }),
  slots: (properties) => [slotOf(properties)],
  occupied: async (context, properties) => ((await findByKey(context, properties)) ? [slotOf(properties)] : []),

  create: (context, { properties, checkpoint }) =>
    gatewayCall(context.now, checkpoint, async () => {
      const made = await context.aws
        .client(APIGatewayClient)
        .send(new CreateResourceCommand(camel(properties)))
        .catch(async (error: unknown) => {
          // The engine has checked that no other owner has this path, so the existing resource is reused.
          const earlier = matchesError(error, [ALREADY_EXISTS]) && (await findByKey(context, properties));
          if (!earlier) throw error;
          return earlier;
        });
      return withIdAttribute('ResourceId', made.id);
    }),

  update: immutable('The path of an API resource'),

  delete({ aws, now }, { physicalId: resourceId, properties, keep, checkpoint }) {
    const command = new DeleteResourceCommand({ restApiId: properties.RestApiId, resourceId });
    const remove = (): Promise<unknown> => unlessMissing(aws.client(APIGatewayClient).send(command));
    return gatewaySubsteps(now, checkpoint, !keep.has(slotOf(properties)) && remove);
  },

  async read({ aws }, { physicalId: resourceId, properties: { RestApiId } }) {
    const command = new GetResourceCommand({ restApiId: RestApiId, resourceId });
    const live = await unlessMissing(aws.client(APIGatewayClient).send(command));
    if (!live) return undefined;
    return {
      properties: toJson({ RestApiId, ...pascal(live, 'parentId', 'pathPart') }),
      attributes: { ResourceId: resourceId },
    };
  },
};

function slotOf({ RestApiId, ParentId, PathPart }: Properties): string {
  return `api-resource:${RestApiId}/${ParentId}/${PathPart}`;
}

function findByKey({ aws }: Context, { RestApiId, ParentId, PathPart }: Properties): Promise<Resource | undefined> {
  const gateway = aws.client(APIGatewayClient);
  return findInPages(
    (position) => gateway.send(new GetResourcesCommand({ restApiId: RestApiId, position, limit: PAGE_SIZE })),
    ({ parentId, pathPart }) => parentId === ParentId && pathPart === PathPart,
  );
}
