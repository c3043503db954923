import {
  DescribeContinuousBackupsCommand,
  DescribeContributorInsightsCommand,
  DescribeKinesisStreamingDestinationCommand,
  GetResourcePolicyCommand,
  type GlobalSecondaryIndexDescription,
  ListTagsOfResourceCommand,
  type TableDescription,
} from '@aws-sdk/client-dynamodb';
import { type JsonObject, parseJson } from '../../contract/json';
import type { Tags } from '../provider';
import { ignoring } from '../shared/errors';
import { listAll, paginate } from '../shared/pages';
import { pick, toJson, unlessEmpty } from '../shared/properties';
import { fromTagList, tagListOrNone } from '../shared/tags';
import type { TableHandle } from './table-handle';
import { isActive, liveExpiry } from './table-settings';
import { billingModeOf } from './table-updates';

export async function liveProperties(table: TableHandle): Promise<JsonObject> {
  const live = await table.describe();
  const target = { TableName: table.name };
  const stream = live.StreamSpecification?.StreamEnabled ? live.StreamSpecification : undefined;
  const indexes = (live.GlobalSecondaryIndexes ?? []).map(async (index) => ({
    ...pick(index, 'IndexName', 'KeySchema', 'Projection'),
    ...(await capacityOf(table, index)),
  }));
  const [capacity, globalIndexes, expiry, backups, kinesis, policy, streamPolicy, tags] = await Promise.all([
    capacityOf(table, live),
    Promise.all(indexes),
    liveExpiry(table),
    table.client.send(new DescribeContinuousBackupsCommand(target)),
    table.client.send(new DescribeKinesisStreamingDestinationCommand(target)),
    policyOf(table, live.TableArn),
    stream && policyOf(table, live.LatestStreamArn),
    liveTags(table),
  ]);
  const recovery = backups.ContinuousBackupsDescription?.PointInTimeRecoveryDescription;
  const destination = kinesis.KinesisDataStreamDestinations?.find(isActive);
  const sse = live.SSEDescription;
  return toJson({
    ...pick(live, 'TableName', 'KeySchema', 'AttributeDefinitions'),
    ...capacity,
    BillingMode: billingModeOf(live),
    TableClass: live.TableClassSummary?.TableClass ?? 'STANDARD',
    DeletionProtectionEnabled: live.DeletionProtectionEnabled ?? false,
    GlobalSecondaryIndexes: unlessEmpty(globalIndexes),
    LocalSecondaryIndexes: unlessEmpty(
      (live.LocalSecondaryIndexes ?? []).map((index) => pick(index, 'IndexName', 'KeySchema', 'Projection')),
    ),
    StreamSpecification: stream && { StreamViewType: stream.StreamViewType, ResourcePolicy: streamPolicy },
    SSESpecification:
      sse && sse.Status !== 'DISABLED'
        ? { SSEEnabled: true, SSEType: sse.SSEType, KMSMasterKeyId: sse.KMSMasterKeyArn }
        : { SSEEnabled: false },
    TimeToLiveSpecification: { Enabled: expiry !== undefined, AttributeName: expiry },
    PointInTimeRecoverySpecification:
      recovery?.PointInTimeRecoveryStatus === 'ENABLED'
        ? { PointInTimeRecoveryEnabled: true, RecoveryPeriodInDays: recovery.RecoveryPeriodInDays }
        : { PointInTimeRecoveryEnabled: false },
    KinesisStreamSpecification: destination && pick(destination, 'StreamArn', 'ApproximateCreationDateTimePrecision'),
    ResourcePolicy: policy,
    Tags: tagListOrNone(tags),
  });
}

export async function liveTags(table: TableHandle): Promise<Tags> {
  const ResourceArn = (await table.describe()).TableArn;
  const pages = paginate(
    (NextToken) => table.client.send(new ListTagsOfResourceCommand({ ResourceArn, NextToken })),
    (page) => page.NextToken,
  );
  return fromTagList(await listAll(pages, (page) => page.Tags));
}

async function capacityOf(
  { client, name }: TableHandle,
  live: TableDescription | GlobalSecondaryIndexDescription,
): Promise<object> {
  const IndexName = 'IndexName' in live ? live.IndexName : undefined;
  const insights = await client.send(new DescribeContributorInsightsCommand({ TableName: name, IndexName }));
  const Enabled = insights.ContributorInsightsStatus?.startsWith('ENABL') ?? false;
  const { ProvisionedThroughput: units, OnDemandThroughput: limits = {}, WarmThroughput: warm } = live;
  return {
    ProvisionedThroughput: units?.ReadCapacityUnits
      ? pick(units, 'ReadCapacityUnits', 'WriteCapacityUnits')
      : undefined,
    OnDemandThroughput: unlessEmpty(Object.fromEntries(Object.entries(limits).filter(([, limit]) => limit > 0))),
    WarmThroughput: warm && pick(warm, 'ReadUnitsPerSecond', 'WriteUnitsPerSecond'),
    ContributorInsightsSpecification: { Enabled, Mode: Enabled ? insights.ContributorInsightsMode : undefined },
  };
}

async function policyOf({ client }: TableHandle, ResourceArn: string | undefined): Promise<JsonObject | undefined> {
  const answer = await ignoring(
    ['PolicyNotFoundException'],
    client.send(new GetResourcePolicyCommand({ ResourceArn })),
  );
  return answer?.Policy ? { PolicyDocument: parseJson(answer.Policy) } : undefined;
}
