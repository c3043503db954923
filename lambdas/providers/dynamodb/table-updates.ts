import type { TableDescription, UpdateGlobalSecondaryIndexAction, UpdateTableInput } from '@aws-sdk/client-dynamodb';
import { changed } from '../shared/properties';
import { refuseRemoval } from '../shared/removals';
import {
  type Capacity,
  type GlobalIndex,
  indexNamed,
  type TableChange,
  toApiEncryption,
  toApiIndex,
} from './table-schema';

/** What to send to UpdateTable, given the table as it is now. Undefined when nothing needs to change. */
export type TableUpdate = (live: TableDescription) => Omit<UpdateTableInput, 'TableName'> | undefined;

type Throughput = Omit<UpdateGlobalSecondaryIndexAction, 'IndexName'>;
type LiveThroughput = Pick<TableDescription, 'ProvisionedThroughput'> & Omit<Throughput, 'ProvisionedThroughput'>;

const NO_LIMIT = -1;

/**
 * UpdateTable takes one kind of change at a time, and refuses one that changes nothing. What the template did not
 * change is left alone, because auto scaling owns the capacity and other tools may have added indexes.
 */
export function tableUpdates(change: TableChange): TableUpdate[] {
  const { previous, properties } = change;
  const { TableClass = 'STANDARD', DeletionProtectionEnabled = false, GlobalSecondaryIndexes = [] } = properties;
  const removed = (previous.GlobalSecondaryIndexes ?? []).filter(({ IndexName }) => !indexNamed(properties, IndexName));
  // With provisioned billing there is no default capacity to go back to.
  if ((properties.BillingMode ?? 'PROVISIONED') === 'PROVISIONED' && !changed(change, 'BillingMode'))
    refuseRemoval(previous, properties, 'ProvisionedThroughput');
  const ifChanged = (name: keyof typeof properties, ...updates: TableUpdate[]): TableUpdate[] =>
    changed(change, name) ? updates : [];
  return [
    ...ifChanged('DeletionProtectionEnabled', (live) =>
      (live.DeletionProtectionEnabled ?? false) === DeletionProtectionEnabled
        ? undefined
        : { DeletionProtectionEnabled },
    ),
    ...removed.map(removeIndex),
    ...ifChanged('BillingMode', (live) => billing(live, properties)),
    ...throughputUpdates(previous, properties),
    ...GlobalSecondaryIndexes.flatMap((index) => indexUpdates(index, change)),
    ...ifChanged('StreamSpecification', ...streamUpdates(properties)),
    ...ifChanged('SSESpecification', (live) => encryption(live, properties)),
    ...ifChanged('TableClass', (live) =>
      (live.TableClassSummary?.TableClass ?? 'STANDARD') === TableClass ? undefined : { TableClass },
    ),
  ];
}

export function billingModeOf(live: TableDescription): string {
  return live.BillingModeSummary?.BillingMode ?? 'PROVISIONED';
}

/** A switch to provisioned capacity must bring the capacity of the table and of every index with it. */
function billing(live: TableDescription, properties: TableChange['properties']): ReturnType<TableUpdate> {
  const { BillingMode = 'PROVISIONED', ProvisionedThroughput, GlobalSecondaryIndexes = [] } = properties;
  if (billingModeOf(live) === BillingMode) return undefined;
  if (BillingMode !== 'PROVISIONED') return { BillingMode };
  const updates = GlobalSecondaryIndexes.filter(({ IndexName }) => indexNamed(live, IndexName)).map((index) => ({
    Update: { IndexName: index.IndexName, ProvisionedThroughput: index.ProvisionedThroughput },
  }));
  return { BillingMode, ProvisionedThroughput, GlobalSecondaryIndexUpdates: updates.length > 0 ? updates : undefined };
}

function removeIndex({ IndexName }: GlobalIndex): TableUpdate {
  return (live) => indexNamed(live, IndexName) && { GlobalSecondaryIndexUpdates: [{ Delete: { IndexName } }] };
}

function indexUpdates(index: GlobalIndex, { previous, properties }: TableChange): TableUpdate[] {
  const { IndexName } = index;
  const keys = index.KeySchema.map(({ AttributeName }) => AttributeName);
  const create: TableUpdate = (live) =>
    indexNamed(live, IndexName)
      ? undefined
      : {
          AttributeDefinitions: properties.AttributeDefinitions?.filter((one) => keys.includes(one.AttributeName)),
          GlobalSecondaryIndexUpdates: [{ Create: toApiIndex(index) }],
        };
  const updates = throughputUpdates(indexNamed(previous, IndexName) ?? {}, index).map(
    (update): TableUpdate =>
      (live) => {
        const existing = indexNamed(live, IndexName);
        const throughput = existing && update(live, existing);
        return throughput && { GlobalSecondaryIndexUpdates: [{ Update: { IndexName, ...throughput } }] };
      },
  );
  return [create, ...updates];
}

function throughputUpdates(
  previous: Capacity,
  properties: Capacity,
): ((table: TableDescription, live?: LiveThroughput) => Throughput | undefined)[] {
  const kinds = [
    ['ProvisionedThroughput', provisioned],
    ['OnDemandThroughput', onDemand],
    ['WarmThroughput', warm],
  ] as const;
  return kinds
    .filter(([name]) => changed({ previous, properties }, name))
    .map(([name, update]) => (table, live = table) => {
      const isMoot = properties[name] === undefined && billingModeOf(table) === 'PROVISIONED';
      return isMoot ? undefined : update(properties, live);
    });
}

function provisioned({ ProvisionedThroughput: wanted }: Capacity, live: LiveThroughput): Throughput | undefined {
  const { ReadCapacityUnits, WriteCapacityUnits } = live.ProvisionedThroughput ?? {};
  if (!wanted) return undefined;
  const same = wanted.ReadCapacityUnits === ReadCapacityUnits && wanted.WriteCapacityUnits === WriteCapacityUnits;
  return same ? undefined : { ProvisionedThroughput: wanted };
}

function onDemand({ OnDemandThroughput: wanted }: Capacity, live: LiveThroughput): Throughput | undefined {
  const { MaxReadRequestUnits = NO_LIMIT, MaxWriteRequestUnits = NO_LIMIT } = wanted ?? {};
  const { MaxReadRequestUnits: reads = NO_LIMIT, MaxWriteRequestUnits: writes = NO_LIMIT } =
    live.OnDemandThroughput ?? {};
  if (reads === MaxReadRequestUnits && writes === MaxWriteRequestUnits) return undefined;
  return { OnDemandThroughput: { MaxReadRequestUnits, MaxWriteRequestUnits } };
}

/** Warm throughput is a floor that only ever rises, by itself too, so a table that has more already meets it. */
function warm({ WarmThroughput: wanted }: Capacity, live: LiveThroughput): Throughput | undefined {
  const raised = (['ReadUnitsPerSecond', 'WriteUnitsPerSecond'] as const)
    .filter((name) => (wanted?.[name] ?? 0) > (live.WarmThroughput?.[name] ?? 0))
    .map((name) => [name, wanted?.[name]] as const);
  return raised.length > 0 ? { WarmThroughput: Object.fromEntries(raised) } : undefined;
}

/** A stream's view cannot change: the stream is closed, and another is opened. */
function streamUpdates({ StreamSpecification }: TableChange['properties']): TableUpdate[] {
  const StreamViewType = StreamSpecification?.StreamViewType;
  return [
    ({ StreamSpecification: live }) =>
      live?.StreamEnabled && live.StreamViewType !== StreamViewType
        ? { StreamSpecification: { StreamEnabled: false } }
        : undefined,
    ({ StreamSpecification: live }) =>
      StreamViewType && !(live?.StreamEnabled && live.StreamViewType === StreamViewType)
        ? { StreamSpecification: { StreamEnabled: true, StreamViewType } }
        : undefined,
  ];
}

function encryption(live: TableDescription, properties: TableChange['properties']): ReturnType<TableUpdate> {
  const wanted = toApiEncryption(properties);
  const key = live.SSEDescription?.Status === 'ENABLED' ? (live.SSEDescription.KMSMasterKeyArn ?? '') : undefined;
  const same = wanted.Enabled ? key !== undefined && key === wanted.KMSMasterKeyId : key === undefined;
  return same ? undefined : { SSESpecification: wanted };
}
