import { type APIGatewayClient, TagResourceCommand, UntagResourceCommand } from '@aws-sdk/client-api-gateway';
import { syncTags, type TagChange } from '../shared/tags';

export function retag(gateway: APIGatewayClient, resourceArn: string, request: TagChange): Promise<void> {
  return syncTags(request, {
    add: (tags) => gateway.send(new TagResourceCommand({ resourceArn, tags })),
    remove: (tagKeys) => gateway.send(new UntagResourceCommand({ resourceArn, tagKeys })),
  });
}
