import { DescribeTableCommand, type DynamoDBClient, type TableDescription } from '@aws-sdk/client-dynamodb';
import { CdkwaveError } from '../../contract/errors';
import { pending, type Pending } from '../provider';
import { ignoring, present } from '../shared/errors';

export const NOT_FOUND = 'ResourceNotFoundException';

const TABLE_POLL_MS = 1000;
const INDEX_POLL_MS = 10_000;

/** A table as one step sees it. It is described again only after a change. */
export class TableHandle {
  private description: TableDescription | undefined;

  constructor(
    readonly client: DynamoDBClient,
    readonly name: string,
  ) {}

  async describe(): Promise<TableDescription> {
    this.description ??= (await this.client.send(new DescribeTableCommand({ TableName: this.name }))).Table;
    return present(this.description, 'table description');
  }

  find(): Promise<TableDescription | undefined> {
    return ignoring([NOT_FOUND], this.describe());
  }

  forget(): void {
    this.description = undefined;
  }

  /** Runs `act` if nothing about the table is changing, and is pending otherwise. */
  async whenIdle(act?: (live: TableDescription) => unknown): Promise<unknown> {
    const live = await this.describe();
    return this.activity(live) ?? act?.(live);
  }

  private activity(live: TableDescription): Pending | undefined {
    const { TableStatus: status } = live;
    if (status === 'CREATING' || status === 'UPDATING') return pending(`The table is ${status}`, TABLE_POLL_MS);
    if (status !== 'ACTIVE') {
      const reason = live.ArchivalSummary?.ArchivalReason;
      throw new CdkwaveError(
        'RESOURCE_FAILED',
        `Table ${this.name} is ${status}${reason ? ` (${reason})` : ''}. Make it active again, then run again.`,
      );
    }
    const index = live.GlobalSecondaryIndexes?.find(({ IndexStatus }) => IndexStatus !== 'ACTIVE');
    if (index) return pending(`Index ${index.IndexName} is ${index.IndexStatus}`, INDEX_POLL_MS);
    if (live.SSEDescription?.Status?.endsWith('ING')) return pending("The table's key is changing", INDEX_POLL_MS);
    const warming = [live, ...(live.GlobalSecondaryIndexes ?? [])].some(
      (one) => one.WarmThroughput?.Status === 'UPDATING',
    );
    return warming ? pending('Warm throughput is rising', INDEX_POLL_MS) : undefined;
  }
}
