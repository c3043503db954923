import { type APIGatewayClient, TagResourceCommand, UntagResourceCommand } from '@aws-sdk/client-api-gateway';
import type { Substep } from '../shared/steps';
import { tagSubsteps, type TagChange } from '../shared/tags';

export function retag(gateway: APIGatewayClient, resourceArn: string, request: TagChange): Substep[] {
  return tagSubsteps(request, {
    add: (tags) => gateway.send(new TagResourceCommand({ resourceArn, tags })),
    remove: (tagKeys) => gateway.send(new UntagResourceCommand({ resourceArn, tagKeys })),
  });
}
