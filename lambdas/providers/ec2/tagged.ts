import {
  CreateTagsCommand,
  DeleteTagsCommand,
  EC2Client,
  type Filter,
  type ResourceType,
  type Tag,
  type TagSpecification,
} from '@aws-sdk/client-ec2';
import type { Json, JsonObject } from '../../contract/json';
import {
  type Context,
  type CreateRequest,
  type DeleteRequest,
  done,
  type Made,
  OPERATION_TAG,
  type Provider,
  type Step,
  type Tags,
} from '../provider';
import type { ErrorMatch } from '../shared/errors';
import { toJson, unlessEmpty } from '../shared/properties';
import { retrying, runSubstepsThen, type Substep } from '../shared/steps';
import { fromTagList, syncTags, type TagChange, tagListOrNone, toTagList } from '../shared/tags';
import { mustExist, NOT_VISIBLE_YET, unlessMissing, where } from './api';

/** From one set of properties to another. Just after a create, `previous` is empty. */
export interface Change<P> {
  id: string;
  previous: Partial<P>;
  properties: P;
  isNew: boolean;
  wait: Context['wait'];
}

type Traits<P> = Pick<Provider<P>, 'type' | 'schema' | 'isId' | 'attributesOf' | 'replaces' | 'volatile' | 'timeoutMs'>;

/** An EC2 resource that has an id and tags of its own. `L` is how EC2 describes one. */
export interface Tagged<P, L> extends Traits<P> {
  resourceType: ResourceType;
  /** Errors to retry, besides `NOT_VISIBLE_YET`. */
  transient?: ErrorMatch[];
  /** The id that EC2 knows, where the physical id is composite. */
  idIn?(physicalId: string): string;
  describe(ec2: EC2Client, ids: string[] | undefined, Filters?: Filter[]): Promise<L[] | undefined>;
  /** Whether it is deleted. EC2 still lists some resources for a while afterwards. */
  isGone?(live: L): boolean;
  madeOf(live: L): Made;
  /** Attributes that take further calls. */
  extraAttributes?(ec2: EC2Client, live: L): Promise<object>;
  /** Attributes that other resources change later. They are never recorded, so a reference reads them afresh. */
  unrecorded?(live: L): object;
  create(ec2: EC2Client, request: CreateRequest<P>, tags: TagSpecification[] | undefined): Promise<Made>;
  /** Applies what the create call does not take, and what an update changes. */
  configure?(ec2: EC2Client, change: Change<P>): Substep[];
  delete(ec2: EC2Client, id: string, request: DeleteRequest<P> & Pick<Context, 'now'>): Promise<Step<undefined>>;
  /** Its properties but for the tags. */
  read(ec2: EC2Client, live: L, declared: P): Promise<object> | object;
}

/** Builds the provider. The create sends the operation's tag, by which the resource is found if the answer is lost. */
export function tagged<P, L extends { Tags?: Tag[] }>(kind: Tagged<P, L>): Provider<P> {
  const { type, schema, isId, attributesOf, replaces, volatile, timeoutMs } = kind;
  const transient = [...NOT_VISIBLE_YET, ...(kind.transient ?? [])];
  const idIn = (physicalId: string): string => kind.idIn?.(physicalId) ?? physicalId;
  const get = async (ec2: EC2Client, id: string): Promise<L | undefined> =>
    (await unlessMissing(kind.describe(ec2, [id])))?.[0];
  const attributesFrom = async (ec2: EC2Client, live: L): Promise<JsonObject> =>
    toJson({ ...kind.madeOf(live).attributes, ...(await kind.extraAttributes?.(ec2, live)) });

  function configure(
    now: Context['now'],
    ec2: EC2Client,
    change: Change<P>,
    request: { checkpoint?: Json },
    first: Substep,
  ): Promise<Step<JsonObject>> {
    const substeps = [first, ...(kind.configure?.(ec2, change) ?? [])];
    return runSubstepsThen(now, { transient }, request.checkpoint, substeps, async () =>
      attributesFrom(ec2, mustExist(await get(ec2, change.id), change.id)),
    );
  }

  return {
    type,
    schema,
    recovery: 'tag',
    tagProperty: 'Tags',
    isId,
    attributesOf,
    replaces,
    volatile,
    timeoutMs,

    async find({ aws }, { tags }) {
      const operation = tags[OPERATION_TAG];
      if (operation === undefined) return undefined;
      const { Filters } = where({ [`tag:${OPERATION_TAG}`]: operation });
      const candidates = await kind.describe(aws.client(EC2Client), undefined, Filters);
      const live = candidates?.find(
        (each) => fromTagList(each.Tags)[OPERATION_TAG] === operation && !kind.isGone?.(each),
      );
      return live && { ...kind.madeOf(live), tags: async () => fromTagList(live.Tags) };
    },

    create: ({ aws, now }, request) =>
      retrying(now, transient, request.checkpoint, () =>
        kind.create(aws.client(EC2Client), request, tagSpecifications(kind.resourceType, request.tags)),
      ),

    complete({ aws, now, wait }, request) {
      const change = { id: idIn(request.physicalId), previous: {}, properties: request.properties, isNew: true, wait };
      return configure(now, aws.client(EC2Client), change, request, false);
    },

    async update({ aws, now, wait }, request) {
      const ec2 = aws.client(EC2Client);
      const { physicalId, previous, properties } = request;
      const change = { id: idIn(physicalId), previous, properties, isNew: false, wait };
      const step = await configure(now, ec2, change, request, () => retag(ec2, change.id, request));
      return step.status === 'done' ? done({ attributes: step.value }) : step;
    },

    delete: ({ aws, now }, request) =>
      kind.delete(aws.client(EC2Client), idIn(request.physicalId), { ...request, now }),

    async read({ aws }, { physicalId, properties }) {
      const ec2 = aws.client(EC2Client);
      const live = await get(ec2, idIn(physicalId));
      if (!live || kind.isGone?.(live)) return undefined;
      const [settings, attributes] = await Promise.all([kind.read(ec2, live, properties), attributesFrom(ec2, live)]);
      return {
        properties: toJson({ ...settings, Tags: tagListOrNone(fromTagList(live.Tags)) }),
        attributes: toJson({ ...attributes, ...kind.unrecorded?.(live) }),
        birthmark: kind.madeOf(live).birthmark,
      };
    },
  };
}

export function tagSpecifications(ResourceType: ResourceType, tags: Tags): TagSpecification[] | undefined {
  return unlessEmpty(tags) && [{ ResourceType, Tags: toTagList(tags) }];
}

function retag(ec2: EC2Client, id: string, request: TagChange): Promise<void> {
  return syncTags(request, {
    add: (tags) => ec2.send(new CreateTagsCommand({ Resources: [id], Tags: toTagList(tags) })),
    remove: (keys) => ec2.send(new DeleteTagsCommand({ Resources: [id], Tags: keys.map((Key) => ({ Key })) })),
  });
}

/** A substep that writes a setting if it differs from before. A removed one is written as `fallback`, AWS's default. */
export function setting<P, V>(
  { previous, properties }: Change<P>,
  valueIn: (properties: Partial<P>) => V | undefined,
  fallback: V,
  write: (value: V) => Promise<unknown>,
): Substep {
  const value = valueIn(properties) ?? fallback;
  return value !== (valueIn(previous) ?? fallback) && (() => write(value));
}
