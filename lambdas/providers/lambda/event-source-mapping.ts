import {
  CreateEventSourceMappingCommand,
  DeleteEventSourceMappingCommand,
  type EventSourceMappingConfiguration,
  GetEventSourceMappingCommand,
  LambdaClient,
  ListTagsCommand,
  paginateListEventSourceMappings,
  UpdateEventSourceMappingCommand,
} from '@aws-sdk/client-lambda';
import type { Environment } from '../../contract/environment';
import { CdkwaveError } from '../../contract/errors';
import { isObject, type Json, sameValue } from '../../contract/json';
import {
  type Context,
  type CreateRequest,
  type Found,
  type Made,
  OPERATION_TAG,
  pending,
  type Pending,
  type Provider,
  type Tags,
  type UpdateRequest,
} from '../provider';
import { present, updateNotSupported } from '../shared/errors';
import { arnOf, idLike, PLAIN } from '../shared/ids';
import { changed, changesOf, pick, toJson, unlessEmpty } from '../shared/properties';
import { refuseRemoval, withResets } from '../shared/removals';
import { retrying, runSubsteps } from '../shared/steps';
import { tagListOrNone } from '../shared/tags';
import { FUNCTION_BUSY, NOT_FOUND, retag, ROLE_NOT_READY, unlessMissing } from './api';
import {
  mappingDefaults,
  type MappingProperties,
  mappingSchema,
  pollerDefaults,
  SETTINGS,
} from './event-source-mapping-schema';

const IN_USE = 'ResourceInUseException';
const POLL_MS = 2000;
const KAFKA = ['AmazonManagedKafkaEventSourceConfig', 'SelfManagedKafkaEventSourceConfig'] as const;

export const eventSourceMapping: Provider<MappingProperties> = {
  type: 'AWS::Lambda::EventSourceMapping',
  schema: mappingSchema,
  recovery: 'tag',
  tagProperty: 'Tags',
  isId: idLike(PLAIN, 'Id'),
  attributesOf: (id, env) => madeOf(id, env).attributes,

  // UpdateEventSourceMapping takes neither list, and of Kafka's settings it can only set the schema registry.
  replaces: (previous, properties) => [
    ...['Topics', 'Queues'].filter((name) => changed({ previous, properties }, name)),
    ...KAFKA.filter((name) => changesBeyondSchemaRegistry(previous[name], properties[name])),
  ],

  find: (context, request) => unlessMissing(findByTag(context, request)),

  create: ({ aws, env, now }, { properties, tags, checkpoint }) =>
    retrying(now, [ROLE_NOT_READY], checkpoint, async () => {
      const { KmsKeyArn, StartingPositionTimestamp: seconds, SelfManagedEventSource: source, ...rest } = properties;
      const command = new CreateEventSourceMappingCommand({
        ...rest,
        KMSKeyArn: KmsKeyArn,
        StartingPositionTimestamp: seconds === undefined ? undefined : new Date(seconds * 1000),
        SelfManagedEventSource: source && {
          Endpoints: { KAFKA_BOOTSTRAP_SERVERS: source.Endpoints?.KafkaBootstrapServers },
        },
        Tags: unlessEmpty(tags),
      });
      return madeOf(present((await aws.client(LambdaClient).send(command)).UUID, 'mapping id'), env);
    }),

  complete: ({ aws, now }, { physicalId, properties, checkpoint }) =>
    runSubsteps(now, { transient: [NOT_FOUND] }, checkpoint, [
      () => waitUntilReady(aws.client(LambdaClient), physicalId, properties.Enabled ?? true),
    ]),

  update({ aws, env, now }, request) {
    const lambda = aws.client(LambdaClient);
    const { physicalId, properties } = request;
    const reconfigured = changed(request, 'FunctionName', 'Enabled', 'KmsKeyArn', ...SETTINGS, ...KAFKA);
    const enabling = changed(request, 'Enabled') && (properties.Enabled ?? true);
    return runSubsteps(now, { transient: [ROLE_NOT_READY], busy: [IN_USE, FUNCTION_BUSY] }, request.checkpoint, [
      reconfigured && (() => reconfigure(lambda, request)),
      reconfigured && (() => waitUntilReady(lambda, physicalId, enabling)),
      ...retag(lambda, mappingArn(physicalId, env), request),
    ]);
  },

  delete({ aws, now }, { physicalId: UUID, checkpoint }) {
    const lambda = aws.client(LambdaClient);
    return runSubsteps(now, { busy: [IN_USE] }, checkpoint, [
      () => unlessMissing(lambda.send(new DeleteEventSourceMappingCommand({ UUID }))),
      async () => (await unlessMissing(get(lambda, UUID))) && pending('The mapping is being deleted', POLL_MS),
    ]);
  },

  async read({ aws, env }, { physicalId, properties }) {
    const lambda = aws.client(LambdaClient);
    const live = await unlessMissing(get(lambda, physicalId));
    if (!live) return undefined;
    const { FunctionArn = '', StartingPositionTimestamp: start, SelfManagedEventSource: source } = live;
    return {
      attributes: madeOf(physicalId, env).attributes,
      properties: toJson({
        ...pick(live, ...SETTINGS, 'EventSourceArn', 'StartingPosition', 'Topics', 'Queues'),
        ...pick(live, ...KAFKA),
        FunctionName: FunctionArn.endsWith(`:${properties.FunctionName}`) ? properties.FunctionName : FunctionArn,
        Enabled: live.State !== 'Disabled' && live.State !== 'Disabling',
        KmsKeyArn: live.KMSKeyArn || undefined,
        StartingPositionTimestamp: start && start.getTime() / 1000,
        SelfManagedEventSource: source && {
          Endpoints: { KafkaBootstrapServers: source.Endpoints?.KAFKA_BOOTSTRAP_SERVERS },
        },
        Tags: tagListOrNone(await tagsOf(lambda, mappingArn(physicalId, env))),
      }),
    };
  },
};

function changesBeyondSchemaRegistry(previous: Json = {}, desired: Json = {}): boolean {
  if (!isObject(previous) || !isObject(desired)) return !sameValue(previous, desired);
  const [{ SchemaRegistryConfig: had, ...was }, { SchemaRegistryConfig: has, ...will }] = [previous, desired];
  return !sameValue(was, will) || (had !== undefined && has === undefined);
}

function mappingArn(id: string, env: Environment): string {
  return arnOf(env, 'lambda', `event-source-mapping:${id}`);
}

function madeOf(Id: string, env: Environment): Made {
  return { physicalId: Id, attributes: { Id, EventSourceMappingArn: mappingArn(Id, env) } };
}

function get(lambda: LambdaClient, UUID: string): Promise<EventSourceMappingConfiguration> {
  return lambda.send(new GetEventSourceMappingCommand({ UUID }));
}

async function tagsOf(lambda: LambdaClient, Resource: string): Promise<Tags> {
  return (await unlessMissing(lambda.send(new ListTagsCommand({ Resource }))))?.Tags ?? {};
}

async function findByTag({ aws, env }: Context, request: CreateRequest<MappingProperties>): Promise<Found | undefined> {
  const operation = request.tags[OPERATION_TAG];
  if (operation === undefined) return undefined;
  const client = aws.client(LambdaClient);
  const { EventSourceArn, FunctionName } = request.properties;
  const filter = EventSourceArn ? { EventSourceArn } : { FunctionName };
  for await (const { EventSourceMappings = [] } of paginateListEventSourceMappings({ client }, filter)) {
    for (const { UUID = '' } of EventSourceMappings) {
      const tags = await tagsOf(client, mappingArn(UUID, env));
      if (tags[OPERATION_TAG] === operation) return { ...madeOf(UUID, env), tags: async () => tags };
    }
  }
  return undefined;
}

async function reconfigure(lambda: LambdaClient, request: UpdateRequest<MappingProperties>): Promise<void> {
  const { physicalId: UUID, previous, properties } = request;
  const defaults = mappingDefaults(properties);
  const { DocumentDBEventSourceConfig: source, ProvisionedPollerConfig: pollers } = properties;
  if (source) refuseRemoval(previous.DocumentDBEventSourceConfig, source, 'DatabaseName', 'CollectionName');
  const changes = changesOf(request, defaults);
  if (changes.ProvisionedPollerConfig && unlessEmpty(pollers ?? {}))
    changes.ProvisionedPollerConfig = withResets(previous.ProvisionedPollerConfig, pollers, pollerDefaults(properties));
  const removed = SETTINGS.filter((name) => properties[name] === undefined && changed(request, name));
  const live = removed.length > 0 ? await get(lambda, UUID) : {};
  for (const name of removed) {
    // A source that refused a setting also refuses its reset. Filters are hidden when their key cannot be used.
    if (live[name] === undefined && !(name === 'FilterCriteria' && live.FilterCriteriaError)) delete changes[name];
    else if (defaults[name] === undefined) {
      throw updateNotSupported(`The removal of ${name}`, 'Lambda cannot restore its default, so give it a value.');
    }
  }
  const kafka = KAFKA.filter((name) => changed(request, name)).map(
    (name) => [name, { SchemaRegistryConfig: properties[name]?.SchemaRegistryConfig }] as const,
  );
  if (!unlessEmpty(changes) && kafka.length === 0) return;
  const { KmsKeyArn: KMSKeyArn, ...settings } = changes;
  await lambda.send(
    new UpdateEventSourceMappingCommand({ UUID, KMSKeyArn, ...settings, ...Object.fromEntries(kafka) }),
  );
}

async function waitUntilReady(
  lambda: LambdaClient,
  UUID: string,
  mustBeEnabled: boolean,
): Promise<Pending | undefined> {
  const { State = '', StateTransitionReason: reason = '', LastProcessingResult } = await get(lambda, UUID);
  if (State === 'Enabled' || (State === 'Disabled' && !mustBeEnabled)) return undefined;
  // "Disabled by a user" is the state from before this update, so it is waited out. Any other reason is a failure.
  if (State === 'Deleting' || (State === 'Disabled' && !/user/i.test(reason))) {
    const why = [reason, LastProcessingResult].filter(Boolean).join(': ');
    throw new CdkwaveError('RESOURCE_FAILED', `Event source mapping ${UUID} is ${State}. Lambda says: ${why}`);
  }
  return pending(`The mapping is ${State}`, POLL_MS);
}
