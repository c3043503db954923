import {
  CreateTableCommand,
  type CreateTableInput,
  DeleteTableCommand,
  DynamoDBClient,
  type TableDescription,
  TagResourceCommand,
  UntagResourceCommand,
  UpdateTableCommand,
} from '@aws-sdk/client-dynamodb';
import { type CreateRequest, done, type Made, pending, type Provider } from '../provider';
import { explain, ignoring, present } from '../shared/errors';
import { arnOf, arnPattern, idLike, PLAIN } from '../shared/ids';
import { pick, toJson, unlessEmpty } from '../shared/properties';
import { runSubstep, runSubsteps, type Substep } from '../shared/steps';
import { tagSubsteps, tagListOrNone, toTagList } from '../shared/tags';
import { NOT_FOUND, TableHandle } from './table-handle';
import { liveProperties, liveTags } from './table-read';
import { type TableProperties, tableSchema, toApiEncryption, toApiIndex } from './table-schema';
import { refuseMovedExpiry, settingSubsteps } from './table-settings';
import { refuseReshapedIndexes, replaces } from './table-shape';
import { type TableUpdate, tableUpdates } from './table-updates';

const NEW_PRINCIPAL = { name: 'ValidationException', message: /invalid principal/i };
const TOO_MANY_AT_ONCE = { name: 'LimitExceededException', message: /simultaneous|concurrent/i };
/** For some seconds after its tags change, a table takes no other change. */
const BEING_TAGGED = { name: 'LimitExceededException', message: /being updated/i };
const RETRY = {
  transient: [NEW_PRINCIPAL, 'ContinuousBackupsUnavailableException'],
  busy: [TOO_MANY_AT_ONCE, BEING_TAGGED, 'ResourceInUseException'],
};
const SAME_KEY = { name: 'ValidationException', message: /already encrypted/i };
const PROTECTED = { name: 'ValidationException', message: /protected against deletion|deletion protection/i };

export const isTableId = idLike([PLAIN, arnPattern('dynamodb', 'table/[^/]+')], 'Arn');

type Steps = Required<Pick<Provider<TableProperties>, 'replaces' | 'find' | 'complete'>>;

export const table: Provider<TableProperties> & Steps = {
  type: 'AWS::DynamoDB::Table',
  schema: tableSchema,
  recovery: 'name',
  naming: { property: 'TableName', maxLength: 255 },
  tagProperty: 'Tags',
  volatile: ['StreamArn'],
  // A new index reads the whole table before it is active.
  timeoutMs: 6 * 3600_000,
  replaces,
  isId: isTableId,
  attributesOf: (name, env) => ({ Arn: arnOf(env, 'dynamodb', `table/${name}`), TableName: name }),

  async find({ aws }, { name }) {
    const live = new TableHandle(aws.client(DynamoDBClient), name);
    const description = await live.find();
    return description && { ...madeOf(description), tags: () => liveTags(live) };
  },

  create: ({ aws, now }, request) =>
    runSubstep(now, { busy: [TOO_MANY_AT_ONCE] }, request.checkpoint, async () => {
      const answer = await aws.client(DynamoDBClient).send(new CreateTableCommand(createInput(request)));
      return madeOf(present(answer.TableDescription, 'table description'));
    }),

  async complete({ aws, now }, { physicalId, properties, checkpoint }) {
    const live = new TableHandle(aws.client(DynamoDBClient), physicalId);
    const step = await runSubsteps(now, { ...RETRY, transient: [...RETRY.transient, NOT_FOUND] }, checkpoint, [
      () => live.whenIdle(),
      ...settingSubsteps(live, { previous: {}, properties }),
    ]);
    return step.status === 'done' ? done(madeOf(await live.describe()).attributes) : step;
  },

  async update({ aws, env, now }, request) {
    const client = aws.client(DynamoDBClient);
    const live = new TableHandle(client, request.physicalId);
    const ResourceArn = arnOf(env, 'dynamodb', `table/${live.name}`);
    const step = await runSubsteps(now, RETRY, request.checkpoint, [
      () => live.whenIdle((description) => refuseReshapedIndexes(description, request.properties)),
      () => refuseMovedExpiry(live, request),
      ...tableUpdates(request).map((update) => updateSubstep(live, update)),
      () => live.whenIdle(),
      ...tagSubsteps(request, {
        add: (tags) => client.send(new TagResourceCommand({ ResourceArn, Tags: toTagList(tags) })),
        remove: (TagKeys) => client.send(new UntagResourceCommand({ ResourceArn, TagKeys })),
      }),
      ...settingSubsteps(live, request),
    ]);
    return step.status === 'done' ? done(madeOf(await live.describe())) : step;
  },

  delete({ aws, now }, { physicalId, checkpoint }) {
    const live = new TableHandle(aws.client(DynamoDBClient), physicalId);
    return runSubsteps(now, RETRY, checkpoint, [
      () => deleteTable(live),
      async () => (await live.find()) && pending('The table is being deleted', 1000),
    ]);
  },

  async read({ aws }, { physicalId }) {
    const live = new TableHandle(aws.client(DynamoDBClient), physicalId);
    const description = await live.find();
    if (!description) return undefined;
    return { ...pick(madeOf(description), 'attributes', 'birthmark'), properties: await liveProperties(live) };
  },
};

function madeOf({ TableName, TableId, TableArn, StreamSpecification, LatestStreamArn }: TableDescription): Made {
  // DynamoDB goes on naming a stream after it is closed.
  const StreamArn = StreamSpecification?.StreamEnabled ? LatestStreamArn : undefined;
  return {
    physicalId: present(TableName, 'table name'),
    attributes: toJson({ Arn: TableArn, TableName, StreamArn }),
    birthmark: TableId,
  };
}

function createInput({ name, properties, tags }: CreateRequest<TableProperties>): CreateTableInput {
  const { StreamSpecification: stream } = properties;
  return {
    ...pick(properties, 'KeySchema', 'AttributeDefinitions', 'TableClass', 'DeletionProtectionEnabled'),
    ...pick(properties, 'BillingMode', 'ProvisionedThroughput', 'OnDemandThroughput', 'WarmThroughput'),
    TableName: name,
    LocalSecondaryIndexes: unlessEmpty(properties.LocalSecondaryIndexes ?? []),
    GlobalSecondaryIndexes: unlessEmpty((properties.GlobalSecondaryIndexes ?? []).map(toApiIndex)),
    StreamSpecification: stream && { StreamEnabled: true, StreamViewType: stream.StreamViewType },
    SSESpecification: properties.SSESpecification && toApiEncryption(properties),
    Tags: tagListOrNone(tags),
  };
}

function updateSubstep(live: TableHandle, update: TableUpdate): Substep {
  return () =>
    live.whenIdle(async (description) => {
      const input = update(description);
      if (!input) return;
      live.forget();
      // A key that is named by its alias cannot be compared with the description's ARN beforehand.
      await ignoring([SAME_KEY], live.client.send(new UpdateTableCommand({ TableName: live.name, ...input })));
    });
}

async function deleteTable({ client, name }: TableHandle): Promise<void> {
  const message =
    `Table ${name} has deletion protection. To delete it, turn that off with ` +
    `"aws dynamodb update-table --table-name ${name} --no-deletion-protection-enabled", then run again.`;
  await ignoring([NOT_FOUND], client.send(new DeleteTableCommand({ TableName: name }))).catch(
    explain(PROTECTED, message),
  );
}
