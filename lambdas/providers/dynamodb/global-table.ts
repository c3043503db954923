import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CdkwaveError } from '../../contract/errors';
import { type JsonObject, own } from '../../contract/json';
import { type Context, done, type Provider, type Request } from '../provider';
import { arnOf } from '../shared/ids';
import { toJson, unlessEmpty } from '../shared/properties';
import { fromTagList } from '../shared/tags';
import { fromTable, type GlobalTableProperties, globalTableSchema, toTable } from './global-table-schema';
import { isTableId, table } from './table';
import { TableHandle } from './table-handle';
import { indexNamed, type TableProperties } from './table-schema';

export const globalTable: Provider<GlobalTableProperties> = {
  type: 'AWS::DynamoDB::GlobalTable',
  schema: globalTableSchema,
  recovery: 'name',
  naming: { property: 'TableName', maxLength: 255 },
  // Its own tags are on its replica. Naming a property makes the engine pass the stack's and the operation's tags.
  tagProperty: 'Tags',
  volatile: table.volatile,
  timeoutMs: table.timeoutMs,
  isId: isTableId,
  replaces: (previous, desired) => table.replaces(previous, desired),
  attributesOf: (name, env) => ({ Arn: arnOf(env, 'dynamodb', `table/${name}`) }),

  find: (context, request) => table.find(context, asTable(request)),

  async create(context, request) {
    checkReplica(context, request.properties);
    return table.create(context, asTable(request));
  },

  async complete(context, request) {
    const step = await table.complete(context, asTable(request));
    return step.status === 'done' ? done({ ...step.value, ...(await idOf(context, request.physicalId)) }) : step;
  },

  async update(context, request) {
    checkReplica(context, request.properties);
    const before = asTable({ ...request, properties: request.previous, tags: request.previousTags });
    return table.update(context, { ...asTable(request), previous: before.properties, previousTags: before.tags });
  },

  async delete(context, request) {
    // Only a record that cdkd wrote can have more, and DeleteTable would leave the other replicas behind.
    if (request.properties.Replicas.length === 1) return table.delete(context, asTable(request));
    throw new CdkwaveError(
      'RESOURCE_FAILED',
      'It has several replicas, which only Cloud Control deletes. Set "provisionedBy" to "cc-api" in its state record.',
    );
  },

  async read(context, request) {
    const live = await table.read(context, asTable(request));
    if (!live) return undefined;
    const settings = live.properties as TableProperties;
    const declared = fromTagList(request.properties.Replicas[0].Tags);
    const tags = settings.Tags?.filter(
      ({ Key }) => own(declared, Key) !== undefined || own(request.tags, Key) === undefined,
    );
    return {
      properties: fromTable({ ...settings, Tags: unlessEmpty(tags ?? []) }, context.env.region),
      attributes: { ...live.attributes, ...(await idOf(context, request.physicalId)) },
      birthmark: live.birthmark,
    };
  },
};

function asTable<R extends Request<GlobalTableProperties>>(
  request: R,
): Omit<R, 'properties'> & { properties: TableProperties } {
  const properties = toTable(request.properties);
  return { ...request, properties, tags: { ...request.tags, ...fromTagList(properties.Tags) } };
}

async function idOf({ aws }: Context, name: string): Promise<JsonObject> {
  const { TableId } = await new TableHandle(aws.client(DynamoDBClient), name).describe();
  return toJson({ TableId });
}

/** Refuses the settings that an ordinary table in this region would have no place for. */
function checkReplica({ env }: Context, properties: GlobalTableProperties): void {
  const [{ Region, GlobalSecondaryIndexes = [], ReplicaStreamSpecification }] = properties.Replicas;
  const stray = GlobalSecondaryIndexes.find(({ IndexName }) => !indexNamed(properties, IndexName));
  const problem =
    (Region !== env.region && `is in ${Region}, and must be in the stack's region, ${env.region}`) ||
    (stray && `has settings for index ${stray.IndexName}, which the table does not have`) ||
    (ReplicaStreamSpecification?.ResourcePolicy &&
      !properties.StreamSpecification &&
      'has a policy for a stream that the table does not have');
  if (problem) throw new CdkwaveError('RESOURCE_FAILED', `Its only replica ${problem}. Correct it in the app.`);
}
