import {
  DescribeKeyCommand,
  type KeyMetadata,
  type KMSClient,
  paginateListKeys,
  paginateListResourceTags,
  type Tag,
} from '@aws-sdk/client-kms';
import { OPERATION_TAG, type Tags } from '../provider';
import { ignoring } from '../shared/errors';
import { listAll } from '../shared/pages';

export const NOT_FOUND = 'NotFoundException';

/** A key that is scheduled for deletion counts as gone. */
export async function usableKey(kms: KMSClient, KeyId: string): Promise<KeyMetadata | undefined> {
  const live = (await ignoring([NOT_FOUND], kms.send(new DescribeKeyCommand({ KeyId }))))?.KeyMetadata;
  return live?.KeyState?.endsWith('Deletion') ? undefined : live;
}

export function toApiTags(tags: Tags): Tag[] {
  return Object.entries(tags).map(([TagKey, TagValue]) => ({ TagKey, TagValue }));
}

export async function tagsOf(client: KMSClient, KeyId: string): Promise<Tags> {
  const tags = await listAll(paginateListResourceTags({ client }, { KeyId }), (page) => page.Tags);
  return Object.fromEntries(tags.map(({ TagKey = '', TagValue = '' }) => [TagKey, TagValue]));
}

/** KMS cannot search by tag, so every key is asked. Those of other owners may refuse to say. */
export async function keyTagged(client: KMSClient, operation: string): Promise<KeyMetadata | undefined> {
  for await (const { Keys = [] } of paginateListKeys({ client }, {})) {
    const ids = Keys.flatMap(({ KeyId }) => KeyId ?? []);
    const tags = await Promise.all(ids.map((id) => ignoring([NOT_FOUND, 'AccessDeniedException'], tagsOf(client, id))));
    const id = ids.find((_, index) => tags[index]?.[OPERATION_TAG] === operation);
    if (id !== undefined) return usableKey(client, id);
  }
  return undefined;
}
