import type * as sdk from '@aws-sdk/client-dynamodb';
import * as z from 'zod';
import { document, flag, number, oneOf, partial, tagList, text, textList } from '../shared/schema';

const keySchema = z.array(z.strictObject({ AttributeName: text, KeyType: oneOf<sdk.KeyType>() }));
const resourcePolicy = z.strictObject({ PolicyDocument: document });

const index = z.strictObject({
  IndexName: text,
  KeySchema: keySchema,
  Projection: partial({ ProjectionType: oneOf<sdk.ProjectionType>(), NonKeyAttributes: textList }),
});

/** What the table and each global index have for themselves. */
const capacity = partial({
  ProvisionedThroughput: z.strictObject({ ReadCapacityUnits: number, WriteCapacityUnits: number }),
  OnDemandThroughput: partial({ MaxReadRequestUnits: number, MaxWriteRequestUnits: number }),
  WarmThroughput: partial({ ReadUnitsPerSecond: number, WriteUnitsPerSecond: number }),
  ContributorInsightsSpecification: z.strictObject({
    Enabled: flag,
    Mode: oneOf<sdk.ContributorInsightsMode>().optional(),
  }),
});
export const globalIndex = index.extend(capacity.shape);

export const tableSchema = capacity
  .extend({
    TableName: text,
    AttributeDefinitions: z.array(
      z.strictObject({ AttributeName: text, AttributeType: oneOf<sdk.ScalarAttributeType>() }),
    ),
    LocalSecondaryIndexes: z.array(index),
    GlobalSecondaryIndexes: z.array(globalIndex),
    BillingMode: oneOf<sdk.BillingMode>(),
    TableClass: oneOf<sdk.TableClass>(),
    DeletionProtectionEnabled: flag,
    ResourcePolicy: resourcePolicy,
    StreamSpecification: z.strictObject({
      StreamViewType: oneOf<sdk.StreamViewType>(),
      ResourcePolicy: resourcePolicy.optional(),
    }),
    SSESpecification: z.strictObject({
      SSEEnabled: flag,
      SSEType: oneOf<sdk.SSEType>().optional(),
      KMSMasterKeyId: text.optional(),
    }),
    TimeToLiveSpecification: z.strictObject({ Enabled: flag, AttributeName: text.optional() }),
    PointInTimeRecoverySpecification: partial({ PointInTimeRecoveryEnabled: flag, RecoveryPeriodInDays: number }),
    KinesisStreamSpecification: z.strictObject({
      StreamArn: text,
      ApproximateCreationDateTimePrecision: oneOf<sdk.ApproximateCreationDateTimePrecision>().optional(),
    }),
    Tags: tagList,
  })
  .partial()
  .extend({ KeySchema: keySchema });

export type TableProperties = z.infer<typeof tableSchema>;
export type Capacity = z.infer<typeof capacity>;
export type GlobalIndex = z.infer<typeof globalIndex>;

export interface TableChange {
  previous: Partial<TableProperties>;
  properties: Partial<TableProperties>;
}

export function indexNamed<I extends { IndexName?: string }>(
  table: { GlobalSecondaryIndexes?: I[] },
  name: string | undefined,
): I | undefined {
  return table.GlobalSecondaryIndexes?.find(({ IndexName }) => IndexName === name);
}

export function toApiIndex(global: GlobalIndex): sdk.GlobalSecondaryIndex {
  const { ContributorInsightsSpecification: _, ...rest } = global;
  return rest;
}

export function toApiEncryption({ SSESpecification }: Partial<TableProperties>): sdk.SSESpecification {
  const { SSEEnabled = false, ...key } = SSESpecification ?? {};
  return { Enabled: SSEEnabled, ...key };
}
