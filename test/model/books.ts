import type { Leftover } from '../../lambdas/contract/results';
import type { MemoryBucket } from '../support/simulation/bucket';
import type { Thing } from '../support/simulation/cloud';

export const INDEX = 'cdkd/_index/us-east-1/exports.json';
export const keyOf = (record: string, file = 'state.json') => `cdkd/${record}/us-east-1/${file}`;

export interface Row {
  physicalId: string;
  resourceType: string;
  properties: any;
  cdkwave?: any;
}

/** What the product has written down about a stack and its nested stack. The checks hold it against the truth. */
export class Books {
  constructor(
    private readonly bucket: MemoryBucket,
    private readonly stack: string,
  ) {}

  /** The keys of its records. */
  records() {
    return [keyOf(this.stack), keyOf(`${this.stack}~Child`)].filter((key) => this.bucket.objects.has(key));
  }

  /** By address. */
  rows(): Map<string, Row> {
    const rowsOf = (record: string, prefix: string) =>
      Object.entries<Row>(this.bucket.json(keyOf(record))?.resources ?? {}).map(
        ([logicalId, row]) => [prefix + logicalId, row] as const,
      );
    return new Map([...rowsOf(this.stack, ''), ...rowsOf(`${this.stack}~Child`, 'Child~')]);
  }

  /** `open` holds a run that was stopped, and `kept` only what ended runs have handed on. */
  journal(): 'none' | 'open' | 'kept' {
    const head = this.bucket.json(keyOf(this.stack, 'rollback-journal.json'))?.cdkwave;
    if (!head) return 'none';
    return head.pages.length > 0 || head.entries.some(({ type }: any) => type === 'opened') ? 'open' : 'kept';
  }

  /** Whether its open run has committed, with nothing left that a failed run made. No rollback can do anything then. */
  isPastUndoing() {
    const journal = this.journalText();
    return (
      this.journal() === 'open' &&
      journal.includes('"type":"committed"') &&
      !/"kind":"leftover"|"type":"failed"/.test(journal)
    );
  }

  /** Whether this run has taken over the open journal of a stopped one, and has moved nothing out of it yet. */
  isBeingSettledBy(runId: string) {
    const journal = this.journalText();
    return journal.includes(`"by":"${runId}"`) && !journal.includes(`"id":"${runId} move `);
  }

  /** Whether a record or the journal has this id, or the token with which the thing was made. */
  name({ id, madeBy }: Pick<Thing, 'id' | 'madeBy'>) {
    const journal = [...this.bucket.objects.keys()].filter((key) => this.isJournal(key));
    const text = [...this.records(), ...journal].map((key) => this.bucket.objects.get(key)!.body).join();
    return new RegExp(`"physicalId": ?"${id}"`).test(text) || (madeBy !== undefined && text.includes(madeBy));
  }

  /** The reports that the journal keeps for the next run that ends. A run that is refused hands those on. */
  handedOn(): Leftover[] {
    const entries = this.bucket.json(keyOf(this.stack, 'rollback-journal.json'))?.cdkwave.entries ?? [];
    return entries.flatMap(({ leftover }: any) => leftover ?? []);
  }

  /** Whether one of those is about the create that made a thing. */
  willReport(thing: Thing) {
    const logicalId = this.addressOf(thing)?.split('~').at(-1);
    return this.handedOn().some((report) => report.physicalId === undefined && report.logicalId === logicalId);
  }

  /** The operations that the journal has held since this many writes to the bucket. */
  intents(since = 0): any[] {
    return this.bucket.written
      .slice(since)
      .filter(({ key }) => this.isJournal(key))
      .flatMap(({ body }) => intentsIn(JSON.parse(body)));
  }

  /** The address of the create that made a thing. */
  addressOf({ madeBy }: Thing): string | undefined {
    const write = this.bucket.written.find(({ key, body }) => madeBy && this.isJournal(key) && body.includes(madeBy));
    return write && intentsIn(JSON.parse(write.body)).find(({ token }) => token === madeBy)?.address;
  }

  private journalText() {
    return [...this.bucket.objects]
      .filter(([key]) => this.isJournal(key))
      .map(([, { body }]) => body)
      .join();
  }

  private isJournal(key: string) {
    return key === keyOf(this.stack, 'rollback-journal.json') || key.startsWith(keyOf(this.stack, 'journal/'));
  }
}

function intentsIn(value: any): any[] {
  if (typeof value !== 'object' || value === null) return [];
  return value.type === 'intent' ? [value.operation] : Object.values(value).flatMap(intentsIn);
}
