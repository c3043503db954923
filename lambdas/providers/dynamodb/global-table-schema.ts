import * as z from 'zod';
import type { JsonObject } from '../../contract/json';
import { pick, toJson, unlessEmpty } from '../shared/properties';
import { number, partlyHandled, text } from '../shared/schema';
import { type Capacity, globalIndex, indexNamed, type TableProperties, tableSchema } from './table-schema';

// A global table with one replica is an ordinary table, with its settings split between the table and the replica.
// Provisioned capacity is not here, because a global table's is always auto scaled: that goes to Cloud Control.

const { shape } = tableSchema;
const shared = {
  WarmThroughput: shape.WarmThroughput,
  WriteOnDemandThroughputSettings: z.strictObject({ MaxWriteRequestUnits: number.optional() }).optional(),
};
const regional = {
  ContributorInsightsSpecification: shape.ContributorInsightsSpecification,
  ReadOnDemandThroughputSettings: z.strictObject({ MaxReadRequestUnits: number.optional() }).optional(),
};

const COMMON = [
  'TableName',
  'KeySchema',
  'AttributeDefinitions',
  'LocalSecondaryIndexes',
  'BillingMode',
  'TimeToLiveSpecification',
] as const;
const PER_REPLICA = [
  'TableClass',
  'DeletionProtectionEnabled',
  'PointInTimeRecoverySpecification',
  'KinesisStreamSpecification',
  'ResourcePolicy',
  'Tags',
] as const;

const replica = z.strictObject({
  ...pick(shape, ...PER_REPLICA),
  ...regional,
  Region: text,
  GlobalSecondaryIndexes: z.array(z.strictObject({ IndexName: text, ...regional })).optional(),
  SSESpecification: z.strictObject({ KMSMasterKeyId: text }).optional(),
  ReplicaStreamSpecification: z.strictObject({ ResourcePolicy: shape.ResourcePolicy }).optional(),
});

export const globalTableSchema = z.strictObject({
  ...pick(shape, ...COMMON),
  ...shared,
  GlobalSecondaryIndexes: z
    .array(z.strictObject({ ...pick(globalIndex.shape, 'IndexName', 'KeySchema', 'Projection'), ...shared }))
    .optional(),
  SSESpecification: shape.SSESpecification.unwrap().omit({ KMSMasterKeyId: true }).optional(),
  StreamSpecification: shape.StreamSpecification.unwrap().omit({ ResourcePolicy: true }).optional(),
  Replicas: partlyHandled(z.tuple([replica]), (replicas) =>
    Array.isArray(replicas) ? [...replicas.keys()].slice(1).map(String) : [],
  ),
});
export type GlobalTableProperties = z.infer<typeof globalTableSchema>;
type Shared = Pick<GlobalTableProperties, keyof typeof shared>;
type Regional = Pick<z.infer<typeof replica>, keyof typeof regional>;

export function toTable(global: GlobalTableProperties): TableProperties {
  const {
    Replicas: [local],
    SSESpecification: sse,
    StreamSpecification: stream,
  } = global;
  const indexes = global.GlobalSecondaryIndexes?.map((index) => ({
    ...pick(index, 'IndexName', 'KeySchema', 'Projection'),
    ...joined(index, indexNamed(local, index.IndexName) ?? {}),
  }));
  return toJson({
    ...pick(global, ...COMMON),
    ...pick(local, ...PER_REPLICA),
    ...joined(global, local),
    GlobalSecondaryIndexes: indexes,
    SSESpecification: (sse ?? local.SSESpecification) && { SSEEnabled: true, ...sse, ...local.SSESpecification },
    StreamSpecification: stream && { ...stream, ...local.ReplicaStreamSpecification },
  }) as TableProperties;
}

export function fromTable(table: TableProperties, Region: string): JsonObject {
  const { GlobalSecondaryIndexes: indexes, SSESpecification: sse, StreamSpecification: stream } = table;
  const local = {
    Region,
    ...pick(table, ...PER_REPLICA),
    ...regionalOf(table),
    GlobalSecondaryIndexes: indexes?.map((index) => ({ IndexName: index.IndexName, ...regionalOf(index) })),
    SSESpecification: sse?.KMSMasterKeyId && pick(sse, 'KMSMasterKeyId'),
    ReplicaStreamSpecification: stream?.ResourcePolicy && pick(stream, 'ResourcePolicy'),
  };
  return toJson({
    ...pick(table, ...COMMON),
    ...sharedOf(table),
    GlobalSecondaryIndexes: indexes?.map((index) => ({
      ...pick(index, 'IndexName', 'KeySchema', 'Projection'),
      ...sharedOf(index),
    })),
    SSESpecification: sse && pick(sse, 'SSEEnabled', 'SSEType'),
    StreamSpecification: stream && pick(stream, 'StreamViewType'),
    Replicas: [local],
  });
}

function joined(everywhere: Shared, here: Regional): Capacity {
  return {
    WarmThroughput: everywhere.WarmThroughput,
    ContributorInsightsSpecification: here.ContributorInsightsSpecification,
    OnDemandThroughput: unlessEmpty({
      ...everywhere.WriteOnDemandThroughputSettings,
      ...here.ReadOnDemandThroughputSettings,
    }),
  };
}

function sharedOf({ WarmThroughput, OnDemandThroughput }: Capacity): Shared {
  const { MaxWriteRequestUnits } = OnDemandThroughput ?? {};
  return {
    WarmThroughput,
    WriteOnDemandThroughputSettings: MaxWriteRequestUnits ? { MaxWriteRequestUnits } : undefined,
  };
}

function regionalOf({ ContributorInsightsSpecification, OnDemandThroughput }: Capacity): Regional {
  const { MaxReadRequestUnits } = OnDemandThroughput ?? {};
  return {
    ContributorInsightsSpecification,
    ReadOnDemandThroughputSettings: MaxReadRequestUnits ? { MaxReadRequestUnits } : undefined,
  };
}
