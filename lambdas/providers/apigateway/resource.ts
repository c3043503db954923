import {
  APIGatewayClient,
  CreateResourceCommand,
  DeleteResourceCommand,
  GetResourceCommand,
  GetResourcesCommand,
  type Resource,
} from '@aws-sdk/client-api-gateway';
import * as z from 'zod';
import { type Context, done, type Provider } from '../provider';
import {
  ALREADY_EXISTS,
  findInPages,
  gatewayCall,
  gatewaySubsteps,
  PAGE_SIZE,
  unlessMissing,
} from '../shared/api-gateway';
import { matchesError, present, updateNotSupported } from '../shared/errors';
import { idLike, PLAIN } from '../shared/ids';
import { changed, toJson } from '../shared/properties';
import { text } from '../shared/schema';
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
    gatewayCall(checkpoint, async () => {
      const made = await context.aws
        .client(APIGatewayClient)
        .send(new CreateResourceCommand(camel(properties)))
        .catch(async (error: unknown) => {
          // The slot was free or the stack's own, so this comes from an earlier try or from another logical id.
          const earlier = matchesError(error, [ALREADY_EXISTS]) && (await findByKey(context, properties));
          if (!earlier) throw error;
          return earlier;
        });
      const ResourceId = present(made.id, 'resource id');
      return { physicalId: ResourceId, attributes: { ResourceId } };
    }),

  async update(_context, request) {
    if (!changed(request, 'RestApiId', 'ParentId', 'PathPart')) return done();
    throw updateNotSupported('The path of an API resource', 'Give it a new logical id, so that it is replaced.');
  },

  delete({ aws }, { physicalId: resourceId, properties, keep, checkpoint }) {
    const command = new DeleteResourceCommand({ restApiId: properties.RestApiId, resourceId });
    const remove = (): Promise<unknown> => unlessMissing(aws.client(APIGatewayClient).send(command));
    return gatewaySubsteps(checkpoint, !keep.has(slotOf(properties)) && remove);
  },

  async read({ aws }, { physicalId: resourceId, properties: { RestApiId } }) {
    const command = new GetResourceCommand({ restApiId: RestApiId, resourceId });
    const live = await unlessMissing(aws.client(APIGatewayClient).send(command));
    return (
      live && {
        properties: toJson({ RestApiId, ...pascal(live, 'parentId', 'pathPart') }),
        attributes: { ResourceId: resourceId },
      }
    );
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
