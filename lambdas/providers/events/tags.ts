import {
  type EventBridgeClient,
  ListTagsForResourceCommand,
  TagResourceCommand,
  UntagResourceCommand,
} from '@aws-sdk/client-eventbridge';
import type { Tags } from '../provider';
import type { Substep } from '../shared/steps';
import { fromTagList, tagSubsteps, type TagChange, toTagList } from '../shared/tags';

export async function tagsOf(events: EventBridgeClient, ResourceARN: string): Promise<Tags> {
  return fromTagList((await events.send(new ListTagsForResourceCommand({ ResourceARN }))).Tags);
}

export function retag(events: EventBridgeClient, ResourceARN: string, request: TagChange): Substep[] {
  return tagSubsteps(request, {
    add: (tags) => events.send(new TagResourceCommand({ ResourceARN, Tags: toTagList(tags) })),
    remove: (TagKeys) => events.send(new UntagResourceCommand({ ResourceARN, TagKeys })),
  });
}
