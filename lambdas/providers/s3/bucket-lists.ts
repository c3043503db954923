import * as sdk from '@aws-sdk/client-s3';
import * as z from 'zod';
import { sameValue } from '../../contract/json';
import { ignoring } from '../shared/errors';
import { toJson, unlessEmpty } from '../shared/properties';
import { flag, number, oneOf, text } from '../shared/schema';
import type { Target } from './api';
import { fromFilter, type Setting, tagFilters, toFilter } from './setting';

interface ListCalls<T> {
  put(target: Target, item: T): Promise<unknown>;
  remove(target: Target, Id: string): Promise<unknown>;
  page(target: Target, ContinuationToken: string | undefined): Promise<{ items?: { Id?: string }[]; next?: string }>;
}

/** A property that is a list of configurations, each of which S3 stores under its id. */
function listSetting<T extends { Id: string }>(item: z.ZodType<T>, calls: ListCalls<T>): Setting<T[]> {
  const list = async (target: Target): Promise<{ Id?: string }[]> => {
    const all: { Id?: string }[] = [];
    let token: string | undefined;
    do {
      const { items = [], next } = await calls.page(target, token);
      all.push(...items);
      token = next;
    } while (token);
    return all;
  };
  // Only what is listed is deleted: an endpoint that lacks these calls takes the delete for DeleteBucket.
  const remove = async (target: Target, id: string): Promise<unknown> =>
    (await list(target)).some(({ Id }) => Id === id) && ignoring(['NoSuchConfiguration'], calls.remove(target, id));
  return {
    schema: z.array(item),
    substeps: (target, items = [], previous = []) => [
      ...previous.map(({ Id }) => !items.some((one) => one.Id === Id) && (() => remove(target, Id))),
      ...items.map(
        (one) => !previous.some((old) => sameValue(toJson(old), toJson(one))) && (() => calls.put(target, one)),
      ),
    ],
    read: async (target) => unlessEmpty(await list(target)),
  };
}

const filtered = z.strictObject({ Id: text, Prefix: text.optional(), TagFilters: tagFilters });

export const metrics = listSetting(filtered.extend({ AccessPointArn: text.optional() }), {
  put({ s3, at }, { Id, TagFilters, ...conditions }) {
    const Filter = toFilter(conditions, TagFilters) as sdk.MetricsFilter | undefined;
    return s3.send(new sdk.PutBucketMetricsConfigurationCommand({ ...at, Id, MetricsConfiguration: { Id, Filter } }));
  },
  remove: ({ s3, at }, Id) => s3.send(new sdk.DeleteBucketMetricsConfigurationCommand({ ...at, Id })),
  async page({ s3, at }, ContinuationToken) {
    const page = await s3.send(new sdk.ListBucketMetricsConfigurationsCommand({ ...at, ContinuationToken }));
    const items = page.MetricsConfigurationList?.map(({ Id, Filter }) => ({ Id, ...fromFilter(Filter) }));
    return { items, next: page.NextContinuationToken };
  },
});

export const tiering = listSetting(
  filtered.extend({
    Status: oneOf<sdk.IntelligentTieringStatus>(),
    Tierings: z.array(z.strictObject({ AccessTier: oneOf<sdk.IntelligentTieringAccessTier>(), Days: number })),
  }),
  {
    put({ s3, at }, { Prefix, TagFilters, ...rest }) {
      const IntelligentTieringConfiguration = { ...rest, Filter: toFilter({ Prefix }, TagFilters) };
      const input = { ...at, Id: rest.Id, IntelligentTieringConfiguration };
      return s3.send(new sdk.PutBucketIntelligentTieringConfigurationCommand(input));
    },
    remove: ({ s3, at }, Id) => s3.send(new sdk.DeleteBucketIntelligentTieringConfigurationCommand({ ...at, Id })),
    async page({ s3, at }, ContinuationToken) {
      const page = await s3.send(
        new sdk.ListBucketIntelligentTieringConfigurationsCommand({ ...at, ContinuationToken }),
      );
      const items = page.IntelligentTieringConfigurationList?.map(({ Filter, ...rest }) => ({
        ...rest,
        ...fromFilter(Filter),
      }));
      return { items, next: page.NextContinuationToken };
    },
  },
);

const destination = z.strictObject({ BucketArn: text, BucketAccountId: text.optional(), Prefix: text.optional() });

export const inventory = listSetting(
  z.strictObject({
    Id: text,
    Enabled: flag,
    Prefix: text.optional(),
    Destination: destination.extend({ Format: oneOf<sdk.InventoryFormat>() }),
    IncludedObjectVersions: oneOf<sdk.InventoryIncludedObjectVersions>(),
    OptionalFields: z.array(oneOf<sdk.InventoryOptionalField>()).optional(),
    ScheduleFrequency: oneOf<sdk.InventoryFrequency>(),
  }),
  {
    put({ s3, at }, { Enabled, Prefix, Destination, ScheduleFrequency, ...rest }) {
      const { BucketArn, BucketAccountId, ...place } = Destination;
      const InventoryConfiguration = {
        ...rest,
        IsEnabled: Enabled,
        Filter: Prefix ? { Prefix } : undefined,
        Destination: { S3BucketDestination: { ...place, Bucket: BucketArn, AccountId: BucketAccountId } },
        Schedule: { Frequency: ScheduleFrequency },
      };
      return s3.send(new sdk.PutBucketInventoryConfigurationCommand({ ...at, Id: rest.Id, InventoryConfiguration }));
    },
    remove: ({ s3, at }, Id) => s3.send(new sdk.DeleteBucketInventoryConfigurationCommand({ ...at, Id })),
    async page({ s3, at }, ContinuationToken) {
      const page = await s3.send(new sdk.ListBucketInventoryConfigurationsCommand({ ...at, ContinuationToken }));
      const items = page.InventoryConfigurationList?.map(({ IsEnabled, Filter, Destination, Schedule, ...rest }) => {
        const { Bucket, AccountId, Format, Prefix } = Destination?.S3BucketDestination ?? {};
        return {
          ...rest,
          Enabled: IsEnabled,
          Prefix: Filter?.Prefix,
          Destination: { BucketArn: Bucket, BucketAccountId: AccountId, Format, Prefix },
          ScheduleFrequency: Schedule?.Frequency,
        };
      });
      return { items, next: page.NextContinuationToken };
    },
  },
);

const dataExport = z.strictObject({
  OutputSchemaVersion: oneOf<sdk.StorageClassAnalysisSchemaVersion>(),
  Destination: destination.extend({ Format: oneOf<sdk.AnalyticsS3ExportFileFormat>() }),
});

function toDataExport(value: z.infer<typeof dataExport>): sdk.StorageClassAnalysisDataExport {
  const { BucketArn, ...place } = value.Destination;
  return { ...value, Destination: { S3BucketDestination: { ...place, Bucket: BucketArn } } };
}

function fromDataExport(live: sdk.StorageClassAnalysisDataExport): object {
  const { Bucket, ...place } = live.Destination?.S3BucketDestination ?? {};
  return { ...live, Destination: { ...place, BucketArn: Bucket } };
}

export const analytics = listSetting(
  filtered.extend({ StorageClassAnalysis: z.strictObject({ DataExport: dataExport.optional() }) }),
  {
    put({ s3, at }, { Id, Prefix, TagFilters, StorageClassAnalysis: { DataExport } }) {
      const AnalyticsConfiguration = {
        Id,
        Filter: toFilter({ Prefix }, TagFilters) as sdk.AnalyticsFilter | undefined,
        StorageClassAnalysis: { DataExport: DataExport && toDataExport(DataExport) },
      };
      return s3.send(new sdk.PutBucketAnalyticsConfigurationCommand({ ...at, Id, AnalyticsConfiguration }));
    },
    remove: ({ s3, at }, Id) => s3.send(new sdk.DeleteBucketAnalyticsConfigurationCommand({ ...at, Id })),
    async page({ s3, at }, ContinuationToken) {
      const page = await s3.send(new sdk.ListBucketAnalyticsConfigurationsCommand({ ...at, ContinuationToken }));
      const items = page.AnalyticsConfigurationList?.map(({ Id, Filter, StorageClassAnalysis: analysis }) => ({
        Id,
        ...fromFilter(Filter),
        StorageClassAnalysis: { DataExport: analysis?.DataExport && fromDataExport(analysis.DataExport) },
      }));
      return { items, next: page.NextContinuationToken };
    },
  },
);
