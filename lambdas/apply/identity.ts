import { createHash } from 'node:crypto';
import { own, sameValue } from '../contract/json';
import type { StackRef } from '../contract/keys';
import { hasReference } from '../contract/references';
import { annotated, physicalIdOf, type ResourceRecord } from '../contract/state';
import { identityOf } from '../plan/compare';
import type { Identity, Provider } from '../providers/provider';
import { tagsIn } from '../providers/shared/tags';
import { namesBehindArn } from '../providers/type-facts';
import type { Call } from './call';

// How one resource is told from another.

export function digestOf(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
}

function madeAsOf({ name, region }: StackRef, record: ResourceRecord): string {
  return digestOf(name, region, physicalIdOf(record) ?? '').slice(0, 12);
}

/** Ties a record to the stack and the id that it has now, so that a later edit of either shows. */
export function signed(stack: StackRef, record: ResourceRecord): ResourceRecord {
  return annotated(record, { madeAs: madeAsOf(stack, record) });
}

/** Whether someone has changed a record's id, or copied it from another stack. Unsigned records cannot show it. */
export function wasEdited(stack: StackRef, record: ResourceRecord): boolean {
  const madeAs = record.cdkwave?.madeAs;
  return madeAs !== undefined && madeAs !== madeAsOf(stack, record);
}

/** Whether a later resource could have this one's id. Nobody draws a generated name twice, and AWS reuses no id. */
export function hasReusableId(provider: Provider, record: ResourceRecord): boolean {
  const { resourceType, properties, cdkwave } = record;
  if (provider.slots || provider.sharedIds || cdkwave?.pretended) return false;
  if (!provider.naming)
    return (
      identityOf(resourceType, properties, provider) !== undefined ||
      (provider.recovery === 'tag' && provider.identify !== undefined) ||
      (provider.tagProperty !== undefined && isArnOfChosenName(record))
    );
  const name = own(properties, provider.naming.property ?? '');
  if (name === undefined) return cdkwave?.imported === true;
  if (typeof name === 'object') return false;
  const id = physicalIdOf(record) ?? '';
  return hasReference(`${name}`) || id.toLowerCase().includes(`${name}`.toLowerCase());
}

function isArnOfChosenName(record: ResourceRecord): boolean {
  const id = physicalIdOf(record)?.toLowerCase() ?? '';
  return namesBehindArn(record.resourceType, record.properties).some((name) =>
    [':', '/'].some((separator) => id.endsWith(separator + name.toLowerCase())),
  );
}

/** The birthmark and tags of the resource that has a record's id now, by the cheapest call. Undefined if none has. */
export async function identityNow(call: Call, record: ResourceRecord): Promise<Identity | undefined> {
  const { provider, context } = call;
  const request = await call.creation(record, undefined, 'recorded');
  if (provider.identify) return provider.identify(context, request);
  // Such a type's id is its name. The name in the properties may differ, if it is built from a secret.
  if (provider.naming?.property && provider.find)
    return provider.find(context, { ...request, name: request.physicalId });
  const live = await provider.read(context, request);
  const tags = own(live?.properties, provider.tagProperty ?? '');
  return live && { birthmark: live.birthmark, tags: provider.tagProperty ? async () => tagsIn(tags) : undefined };
}

/**
 * Whether a record's id can be sent to AWS. A service answers "not found" to a malformed one, which would read as a
 * delete that worked. So does an id that someone has edited wrongly, while the real resource lives on.
 */
export async function hasSoundId(call: Call, stack: StackRef, record: ResourceRecord): Promise<boolean> {
  const physicalId = physicalIdOf(record);
  if (physicalId === undefined) return false;
  const isEdited = wasEdited(stack, record);
  if (record.cdkwave?.madeAs !== undefined && !isEdited) return true;
  // An edited id is judged by itself: whoever repaired it may have left the attributes as they were.
  if (call.provider.isId?.(physicalId, isEdited ? undefined : record) === false) return false;
  if (!isEdited) return true;
  return (await call.provider.read(call.context, await call.existing(record, 'recorded'))) !== undefined;
}

/** Whether two records stand for one resource, given that they are in one region or of a global type. */
export function isSameResource(provider: Provider, a: ResourceRecord, b: ResourceRecord): boolean {
  if (a.resourceType !== b.resourceType || physicalIdOf(a) !== physicalIdOf(b)) return false;
  if (provider.sharedIds) return sameValue(a.properties, b.properties);
  if (provider.naming) return true;
  // An id such as a stage's name is unique only within a parent.
  const [first, second] = [a, b].map(({ resourceType, properties }) => identityOf(resourceType, properties, provider));
  return !first || !second || sameValue(first, second);
}

/** Whether a record with the same id as ours has another birthmark, or failing that, lacks our tag. */
export function isProvedAnother({ cdkwave: ours }: ResourceRecord, { cdkwave: theirs }: ResourceRecord): boolean {
  if (ours?.birthmark !== undefined && theirs?.birthmark !== undefined) return ours.birthmark !== theirs.birthmark;
  return ours?.token !== undefined && ours.token !== theirs?.token;
}

/** Whether these texts have a resource's id or its ARN. */
export function isNamedIn(texts: Set<string>, record: ResourceRecord): boolean {
  const arn = own(record.attributes, 'Arn');
  return texts.has(physicalIdOf(record) ?? '\0') || (typeof arn === 'string' && texts.has(arn));
}
