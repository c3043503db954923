import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Clock } from '../contract/clock';
import { CdkwaveError } from '../contract/errors';
import { type Entry, entry, type NewEntry } from '../contract/journal';
import type { StackRef } from '../contract/keys';
import { inParallel } from '../contract/parallel';
import { FORMAT } from '../contract/state';
import { Conflict, urlOf } from '../store/objects';
import type { StateBucket } from '../store/state-bucket';

/** A mutating call may start for this long after a write began, or for longer while writes are slow. */
const LEASE_MS = 3000;
const CLOCK_SKEW_MS = 1000;
const GATHERING_MS = 5;
const GATHERING_ROUNDS = 8;
/**
 * Older entries move to pages that are written once, so that the bytes written grow no faster than the work. Every write
 * repeats the head, so a smaller page means fewer bytes, but more objects for each wave to read.
 */
const PAGE_BYTES = 16 * 1024;
const PAGES_AT_ONCE = 50;

const entries = z.array(entry);
const head = z.object({
  format: z.number(),
  /** One more for each wave, and for each write. With `writer`, they keep any two bodies and their ETags apart. */
  epoch: z.number(),
  serial: z.number(),
  writer: z.string(),
  /** Until when the writer's calls may still take effect in AWS. 0 once it has ended its wave with none in flight. */
  quietAt: z.number(),
  /** How many of the run's events are known to be in its feed. */
  published: z.number(),
  pages: z.array(z.string()),
  entries,
});
type Head = z.infer<typeof head>;
const file = z.looseObject({
  stackName: z.unknown().optional(),
  region: z.unknown().optional(),
  cdkwave: head.optional(),
});

/** Another wave has written the journal, so this one must do nothing more. */
export class Fenced extends Error {
  override readonly name = 'Fenced';
}

export interface JournalHome {
  state: StateBucket;
  clock: Clock;
  settings: { callTimeoutSeconds: number };
}

/**
 * A stack's write-ahead journal. Each write is on condition that nobody else has written since this object read it or
 * last wrote it. After one write has failed, every later one does.
 */
export class Journal {
  /** Why no more can be written. */
  broken?: { error: unknown };
  published: number;
  onAppend?: (entry: Entry) => void;
  private readonly writer = randomUUID();
  private durable: number;
  private leaseEnd = 0;
  private lastWriteMs = 0;
  private writing?: Promise<void>;

  private constructor(
    private readonly home: JournalHome,
    private readonly stack: StackRef,
    private head: Head,
    private etag: string | null,
    readonly entries: Entry[],
  ) {
    this.head = { ...head, epoch: head.epoch + 1 };
    this.published = head.published;
    this.durable = entries.length;
  }

  /** A stack with no journal gives an empty one, which its first write creates. */
  static async read(home: JournalHome, stack: StackRef): Promise<Journal> {
    const { state } = home;
    const key = state.keys.journal(stack);
    const stored = await state.objects.get(key);
    if (!stored) {
      const empty = {
        format: FORMAT,
        epoch: 0,
        serial: 0,
        writer: '',
        quietAt: 0,
        published: 0,
        pages: [],
        entries: [],
      };
      return new Journal(home, stack, empty, null, []);
    }
    const { cdkwave, stackName = stack.name, region = stack.region } = state.parse(key, stored.body, file);
    if (!cdkwave) {
      const remedy = `Run "cdkd rollback ${stack.name}" or a cdkd deploy to the end, or delete that file to give up its rollback.`;
      throw new CdkwaveError(
        'FOREIGN_JOURNAL',
        `cdkd left a rollback journal at ${urlOf(state.objects, key)}. ${remedy}`,
      );
    }
    if (stackName !== stack.name || region !== stack.region) {
      throw new CdkwaveError(
        'STATE_DAMAGED',
        `${urlOf(state.objects, key)} does not belong there: it is the journal of another stack or region. Delete that copy.`,
      );
    }
    const pages = await inParallel(
      cdkwave.pages,
      (page) => state.objects.get(state.keys.journalPage(stack, page)),
      PAGES_AT_ONCE,
    );
    if (pages.includes(undefined)) {
      if ((await state.objects.get(key))?.etag !== stored.etag) return Journal.read(home, stack);
      const folder = urlOf(state.objects, `${state.keys.folder(stack)}journal/`);
      throw new CdkwaveError(
        'STATE_DAMAGED',
        `A page of the journal is missing from ${folder}. Restore it from its earlier version in S3.`,
      );
    }
    const earlier = pages.flatMap((page) => state.parse(key, page?.body ?? '', entries));
    return new Journal(home, stack, cdkwave, stored.etag, [...earlier, ...cdkwave.entries]);
  }

  /** Until when calls of the last writer may land, if it did not sign off. Read this before writing. */
  get quietAt(): number {
    return this.head.quietAt;
  }

  /** When the oldest entry that is not stored yet was appended. Infinity if there is none. */
  get unstoredSince(): number {
    return this.entries[this.durable]?.at ?? Infinity;
  }

  /** Takes effect at once for this wave, and is stored by the next write. */
  append(added: NewEntry): void {
    const timed = { ...added, at: this.home.clock.now() };
    this.entries.push(timed);
    this.onAppend?.(timed);
  }

  /** Resolves once every entry so far is stored. Callers that arrive together share one write. */
  async flush(): Promise<void> {
    const needed = this.entries.length;
    await this.writeUntil(() => this.durable >= needed);
  }

  /** Resolves once an operation's intent is stored, with all that came before it. What came after need not be. */
  async flushIntent(id: string): Promise<void> {
    const needed = this.entries.findLastIndex((each) => each.type === 'intent' && each.operation.id === id) + 1;
    await this.writeUntil(() => this.durable >= needed);
  }

  /** Resolves when a mutating call may start: the last write is so recent that a later wave would wait for that call. */
  async ensureLease(): Promise<void> {
    await this.writeUntil(() => this.home.clock.now() < this.leaseEnd);
  }

  /** Stores everything, and says that no call is in flight and none will follow. */
  async signOff(): Promise<void> {
    await this.idle();
    if (this.durable < this.entries.length || this.head.quietAt !== 0) await this.write(false);
  }

  /** Ends a run: leaves only these entries for later runs, or with none deletes the journal. */
  async replaceWith(kept: NewEntry[]): Promise<void> {
    await this.idle();
    const { objects, keys } = this.home.state;
    const { pages } = this.head;
    if (kept.length > 0) {
      this.onAppend = undefined;
      this.entries.length = this.durable = this.published = 0;
      this.head = { ...this.head, pages: [], entries: [] };
      for (const each of kept) this.append(each);
      await this.write(false);
    } else if (this.etag !== null) {
      await this.fencing(objects.delete(keys.journal(this.stack), this.etag));
    }
    await inParallel(pages, (page) => objects.delete(keys.journalPage(this.stack, page)), PAGES_AT_ONCE);
  }

  private async idle(): Promise<void> {
    await this.writeUntil(() => this.writing === undefined);
  }

  private async writeUntil(satisfied: () => boolean): Promise<void> {
    while (!this.broken && !satisfied()) {
      this.writing ??= this.gather()
        .then(() => this.write(true))
        .finally(() => (this.writing = undefined));
      await this.writing;
    }
    if (this.broken) throw this.broken.error;
  }

  /** Waits a moment for more entries. They come in bursts, and one write for a whole burst is quicker than two in turn. */
  private async gather(): Promise<void> {
    for (let rounds = 0, seen = -1; seen < this.entries.length && rounds < GATHERING_ROUNDS; rounds++) {
      seen = this.entries.length;
      await this.home.clock.sleep(GATHERING_MS);
    }
  }

  private async write(active: boolean): Promise<void> {
    const { state, clock, settings } = this.home;
    const upTo = this.entries.length;
    const added = this.entries.slice(this.durable);
    const whole = { pages: this.head.pages, entries: [...this.head.entries, ...added] };
    const paging = this.writePage().then((page) => (page ? { pages: [...whole.pages, page], entries: added } : whole));
    // A page must exist before a head names it. A wave that goes on leaves that to its next write, and need not wait.
    const contents = active ? whole : await paging;
    const startedAt = clock.now();
    const leaseEnd = active ? startedAt + Math.max(LEASE_MS, 2 * this.lastWriteMs) : 0;
    const next: Head = {
      ...this.head,
      serial: this.head.serial + 1,
      writer: this.writer,
      quietAt: active ? leaseEnd + settings.callTimeoutSeconds * 1000 + CLOCK_SKEW_MS : 0,
      published: this.published,
      ...contents,
    };
    const body = JSON.stringify({ stackName: this.stack.name, region: this.stack.region, cdkwave: next });
    const writing = this.fencing(state.objects.put(state.keys.journal(this.stack), body, this.etag));
    const [etag, paged] = await Promise.all([writing, paging]);
    [this.etag, this.head, this.durable, this.leaseEnd] = [etag, { ...next, ...paged }, upTo, leaseEnd];
    this.lastWriteMs = clock.now() - startedAt;
  }

  /** Copies the head's entries to a new page if they fill one, and gives its name. */
  private async writePage(): Promise<string | undefined> {
    const { objects, keys } = this.home.state;
    const body = JSON.stringify(this.head.entries);
    if (body.length <= PAGE_BYTES) return undefined;
    const page = `${this.writer.slice(0, 8)}-${this.head.serial}`;
    await this.fencing(objects.put(keys.journalPage(this.stack, page), body));
    return page;
  }

  private async fencing<T>(write: Promise<T>): Promise<T> {
    try {
      return await write;
    } catch (error) {
      this.broken = { error: error instanceof Conflict ? new Fenced() : error };
      throw this.broken.error;
    }
  }
}
