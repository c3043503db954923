import {
  DeleteResourcePolicyCommand,
  DescribeContributorInsightsCommand,
  DescribeKinesisStreamingDestinationCommand,
  DescribeTimeToLiveCommand,
  DisableKinesisStreamingDestinationCommand,
  EnableKinesisStreamingDestinationCommand,
  type KinesisDataStreamDestination,
  PutResourcePolicyCommand,
  UpdateContinuousBackupsCommand,
  UpdateContributorInsightsCommand,
  UpdateKinesisStreamingDestinationCommand,
  UpdateTimeToLiveCommand,
} from '@aws-sdk/client-dynamodb';
import { CdkwaveError } from '../../contract/errors';
import { pending } from '../provider';
import { ignoring, updateNotSupported } from '../shared/errors';
import { changed } from '../shared/properties';
import type { Substep } from '../shared/steps';
import type { TableHandle } from './table-handle';
import { type Capacity, indexNamed, type TableChange, type TableProperties } from './table-schema';

const POLL_MS = 2000;

/** The settings that have calls of their own. Time to live is last, because it cannot be undone for an hour. */
export function settingSubsteps(table: TableHandle, change: TableChange): Substep[] {
  const { previous, properties } = change;
  const streamPolicy = properties.StreamSpecification?.ResourcePolicy;
  return [
    changed(change, 'ResourcePolicy') &&
      (async () => setPolicy(table, (await table.describe()).TableArn, properties.ResourcePolicy)),
    changed(change, 'StreamSpecification') &&
      properties.StreamSpecification !== undefined &&
      (streamPolicy ?? previous.StreamSpecification?.ResourcePolicy) !== undefined &&
      (async () => setPolicy(table, (await table.describe()).LatestStreamArn, streamPolicy)),
    recoverySubstep(table, change),
    ...insightsSubsteps(table, undefined, previous, properties),
    ...(properties.GlobalSecondaryIndexes ?? []).flatMap((index) =>
      insightsSubsteps(table, index.IndexName, indexNamed(previous, index.IndexName) ?? {}, index),
    ),
    ...(changed(change, 'KinesisStreamSpecification') ? kinesisSubsteps(table, change) : []),
    expiryOf(previous) !== expiryOf(properties) && (() => setExpiry(table, expiryOf(properties))),
  ];
}

function setPolicy(
  { client }: TableHandle,
  ResourceArn: string | undefined,
  policy: TableProperties['ResourcePolicy'],
): Promise<unknown> {
  return policy
    ? client.send(new PutResourcePolicyCommand({ ResourceArn, Policy: JSON.stringify(policy.PolicyDocument) }))
    : ignoring(['PolicyNotFoundException'], client.send(new DeleteResourcePolicyCommand({ ResourceArn })));
}

function recoverySubstep({ client, name }: TableHandle, { previous, properties }: TableChange): Substep {
  const [before, days] = [previous, properties].map(({ PointInTimeRecoverySpecification: recovery }) =>
    recovery?.PointInTimeRecoveryEnabled ? (recovery.RecoveryPeriodInDays ?? 35) : undefined,
  );
  const input = {
    TableName: name,
    PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: days !== undefined, RecoveryPeriodInDays: days },
  };
  return before !== days && (() => client.send(new UpdateContinuousBackupsCommand(input)));
}

function insightsSubsteps(
  table: TableHandle,
  IndexName: string | undefined,
  previous: Capacity,
  wanted: Capacity,
): Substep[] {
  const [before, mode] = [previous, wanted].map(({ ContributorInsightsSpecification: insights }) =>
    insights?.Enabled ? (insights.Mode ?? 'ACCESSED_AND_THROTTLED_KEYS') : undefined,
  );
  if (before === mode) return [];
  const target = { TableName: table.name, IndexName };
  const action = { ContributorInsightsAction: mode ? 'ENABLE' : 'DISABLE', ContributorInsightsMode: mode } as const;
  return [
    () => table.client.send(new UpdateContributorInsightsCommand({ ...target, ...action })),
    async () => {
      const live = await table.client.send(new DescribeContributorInsightsCommand(target));
      const status = live.ContributorInsightsStatus;
      if (status === 'FAILED') {
        const reason = live.FailureException?.ExceptionDescription ?? 'DynamoDB gave no reason';
        throw new CdkwaveError(
          'RESOURCE_FAILED',
          `Contributor Insights failed on ${IndexName ?? table.name}: ${reason}`,
        );
      }
      return status?.endsWith('ING') && pending(`Contributor Insights is ${status}`, POLL_MS);
    },
  ];
}

/** A table streams to one destination at a time, so the old one is closed before the new one is opened. */
function kinesisSubsteps({ client, name: TableName }: TableHandle, { previous, properties }: TableChange): Substep[] {
  const oldArn = previous.KinesisStreamSpecification?.StreamArn;
  const { StreamArn, ApproximateCreationDateTimePrecision: precision = 'MILLISECOND' } =
    properties.KinesisStreamSpecification ?? {};
  const whenSteady =
    (arn: string, act: (live: KinesisDataStreamDestination | undefined) => unknown): Substep =>
    async () => {
      const answer = await client.send(new DescribeKinesisStreamingDestinationCommand({ TableName }));
      const all = answer.KinesisDataStreamDestinations ?? [];
      const moving = all.find(({ DestinationStatus }) => DestinationStatus?.endsWith('ING'));
      if (moving) return pending(`The Kinesis destination is ${moving.DestinationStatus}`, POLL_MS);
      const entries = all.filter((destination) => destination.StreamArn === arn);
      return act(entries.find(isActive) ?? entries[0]);
    };
  const close = (arn: string): Substep[] => [
    whenSteady(
      arn,
      (live) =>
        isActive(live) && client.send(new DisableKinesisStreamingDestinationCommand({ TableName, StreamArn: arn })),
    ),
    whenSteady(arn, (live) => isActive(live) && pending('The Kinesis destination is still active', POLL_MS)),
  ];
  const open = (arn: string): Substep[] => [
    whenSteady(arn, (live) => {
      const target = { TableName, StreamArn: arn };
      const settings = { ApproximateCreationDateTimePrecision: precision };
      if (!isActive(live)) {
        const input = { ...target, EnableKinesisStreamingConfiguration: settings };
        return client.send(new EnableKinesisStreamingDestinationCommand(input));
      }
      if ((live?.ApproximateCreationDateTimePrecision ?? 'MILLISECOND') === precision) return undefined;
      const input = { ...target, UpdateKinesisStreamingConfiguration: settings };
      return client.send(new UpdateKinesisStreamingDestinationCommand(input));
    }),
    whenSteady(arn, (live) => {
      if (live?.DestinationStatus === 'ENABLE_FAILED') {
        const reason = live.DestinationStatusDescription ?? 'DynamoDB gave no reason';
        throw new CdkwaveError('RESOURCE_FAILED', `Table ${TableName} cannot stream to ${arn}: ${reason}`);
      }
      return !isActive(live) && pending('The Kinesis destination is not active yet', POLL_MS);
    }),
  ];
  return [...(oldArn && oldArn !== StreamArn ? close(oldArn) : []), ...(StreamArn ? open(StreamArn) : [])];
}

export function isActive(destination: KinesisDataStreamDestination | undefined): boolean {
  return destination?.DestinationStatus === 'ACTIVE';
}

/** The attribute by which items expire, if they do. */
function expiryOf({ TimeToLiveSpecification: ttl }: Partial<TableProperties>): string | undefined {
  return ttl?.Enabled ? (ttl.AttributeName ?? '') : undefined;
}

export async function liveExpiry({ client, name }: TableHandle): Promise<string | undefined> {
  const { TimeToLiveDescription: live } = await client.send(new DescribeTimeToLiveCommand({ TableName: name }));
  return live?.TimeToLiveStatus?.startsWith('ENABL') ? live.AttributeName : undefined;
}

export async function refuseMovedExpiry(table: TableHandle, { previous, properties }: TableChange): Promise<void> {
  const wanted = expiryOf(properties);
  if (wanted === undefined || wanted === expiryOf(previous) || ((await liveExpiry(table)) ?? wanted) === wanted) return;
  throw updateNotSupported(
    'The attribute of an enabled time to live',
    'Deploy with it disabled, wait an hour, then deploy with the new attribute.',
  );
}

async function setExpiry(table: TableHandle, wanted: string | undefined): Promise<void> {
  const live = await liveExpiry(table);
  if (live === wanted) return;
  const TimeToLiveSpecification = { Enabled: wanted !== undefined, AttributeName: wanted ?? live };
  await table.client.send(new UpdateTimeToLiveCommand({ TableName: table.name, TimeToLiveSpecification }));
}
