import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { recordName, topLevelOf } from '../contract/address';
import { CdkwaveError, type Problem } from '../contract/errors';
import { type Json, json, own, sameValue } from '../contract/json';
import type { StackRef } from '../contract/keys';
import { masked } from '../contract/sealing';
import { type ExportIntentions, exportsOf, FORMAT, type StackFacts } from '../contract/state';
import { update } from './objects';
import { factsOf } from './stack-tree';
import type { StateBucket } from './state-bucket';

/** What one top-level stack has to do with its region's exports, besides the values that it has published. */
const stake = z.object({
  /** Exports that it reads, or is about to. */
  imports: z.array(z.string()),
  /** Names that a run in progress is about to export. */
  claims: z.array(z.string()),
  /** Exports that a run in progress may change or remove. */
  retiring: z.array(z.string()),
});
type Stake = z.infer<typeof stake>;

const stored = z.looseObject({
  exports: z.record(z.string(), z.looseObject({ value: json, producerStack: z.string(), producerRegion: z.string() })),
  cdkwave: z.looseObject({ format: z.number(), stacks: z.record(z.string(), stake) }).optional(),
});
type Index = z.infer<typeof stored> & { cdkwave: { stacks: Record<string, Stake> } };

/** One region's exports and their readers. It is derived from the state records, and is rebuilt if it is missing. */
export class ExportsIndex {
  private readonly key: string;
  private snapshot?: Promise<Index>;

  constructor(
    private readonly bucket: StateBucket,
    private readonly stack: StackRef,
  ) {
    this.key = bucket.keys.exports(stack.region);
  }

  /** The value comes from the producer's record: cdkd lists plain outputs here too, and a sealed value is masked. */
  async find(name: string): Promise<{ value: Json; producer: string } | undefined> {
    return this.exported(await this.read(), name);
  }

  /** The other stacks that import an export. */
  async readersOf(name: string): Promise<string[]> {
    return this.others(await this.read(), 'imports', name);
  }

  async conflicts(intentions: ExportIntentions): Promise<Problem[]> {
    return this.conflictsIn(await this.read(), intentions);
  }

  /** Checks and records a run's intentions in one conditional write, so that a producer and a reader cannot race. */
  async reserve(intentions: ExportIntentions, beforeWrite: () => Promise<void>): Promise<void> {
    await this.change(async (index) => {
      const problems = await this.conflictsIn(index, intentions);
      for (const [name, value] of Object.entries(intentions.imports)) {
        const [producer] = this.others(index, 'retiring', name);
        if (producer !== undefined || !sameValue(own(index.exports, name)?.value, masked(value))) {
          const message = `${producer ?? 'Its producer'} is changing or removing it in another run. Deploy again when that run has ended.`;
          problems.push({ where: `Export ${name}`, message });
        }
      }
      if (problems.length > 0) throw exportConflict(this.stack, problems);
      const imports = [
        ...new Set([
          ...(own(index.cdkwave.stacks, this.stack.name)?.imports ?? []),
          ...Object.keys(intentions.imports),
        ]),
      ];
      const retiring = [...intentions.retires, ...intentions.mayChange];
      this.setStake(index, this.stack.name, { imports, claims: intentions.exports, retiring });
      await beforeWrite();
    });
  }

  /** Brings the index into line with the stack's records. `keepImports` is for a stack that is left half deployed. */
  async sync(facts: Map<string, StackFacts>, keepImports: boolean, beforeWrite: () => Promise<void>): Promise<void> {
    // With nothing to add, an index that is missing stays so: building it means reading every record.
    const isEmpty = [...facts.values()].every((each) => exportsOf(each).length === 0 && !each.imports?.length);
    if (isEmpty && !(await this.bucket.objects.get(this.key))) return;
    await this.change(async (index) => {
      const kept = keepImports ? (own(index.cdkwave.stacks, this.stack.name)?.imports ?? []) : [];
      const others = Object.entries(index.exports).filter(
        ([, entry]) => topLevelOf(entry.producerStack) !== this.stack.name,
      );
      index.exports = Object.fromEntries(others);
      this.setStake(index, this.stack.name, { imports: kept, claims: [], retiring: [] });
      for (const [scope, each] of facts) this.add(index, recordName(this.stack.name, scope), each);
      await beforeWrite();
    });
  }

  private async conflictsIn(index: Index, { exports, retires }: ExportIntentions): Promise<Problem[]> {
    const problems: Problem[] = [];
    for (const name of retires) {
      const readers = this.others(index, 'imports', name);
      if (readers.length > 0) problems.push(exportInUse(name, readers));
    }
    for (const name of exports) {
      const isOurs = topLevelOf(own(index.exports, name)?.producerStack ?? '') === this.stack.name;
      const producer =
        this.others(index, 'claims', name)[0] ?? (isOurs ? undefined : (await this.exported(index, name))?.producer);
      if (producer !== undefined) {
        problems.push({
          where: `Export ${name}`,
          message: `${producer} already exports this name. Give one of them another.`,
        });
      }
    }
    return problems;
  }

  private async exported(index: Index, name: string): Promise<{ value: Json; producer: string } | undefined> {
    const producer = own(index.exports, name)?.producerStack;
    const found = producer === undefined ? undefined : await this.bucket.record({ ...this.stack, name: producer });
    const value = found && new Map(exportsOf(factsOf(found.record))).get(name);
    return producer === undefined || value === undefined ? undefined : { value, producer };
  }

  private others(index: Index, role: keyof Stake, name: string): string[] {
    return Object.entries(index.cdkwave.stacks)
      .filter(([stack, each]) => stack !== this.stack.name && each[role].includes(name))
      .map(([stack]) => stack);
  }

  private add(index: Index, producerStack: string, facts: StackFacts): void {
    const producerRegion = this.stack.region;
    const entries = exportsOf(facts).map(
      ([name, value]) => [name, { value: masked(value), producerStack, producerRegion }] as const,
    );
    index.exports = { ...index.exports, ...Object.fromEntries(entries) };
    const before = own(index.cdkwave.stacks, topLevelOf(producerStack)) ?? { imports: [], claims: [], retiring: [] };
    const imports = [...new Set([...before.imports, ...(facts.imports ?? []).map(({ exportName }) => exportName)])];
    this.setStake(index, topLevelOf(producerStack), { ...before, imports });
  }

  private setStake(index: Index, stack: string, value: Stake): void {
    if (Object.values(value).some((names) => names.length > 0)) index.cdkwave.stacks[stack] = value;
    else delete index.cdkwave.stacks[stack];
  }

  private read(): Promise<Index> {
    this.snapshot ??= this.bucket.objects.get(this.key).then((found) => this.parse(found?.body));
    return this.snapshot;
  }

  private async change(edit: (index: Index) => Promise<void>): Promise<void> {
    await update(this.bucket.objects, this.key, async (body) => {
      const index = await this.parse(body);
      await edit(index);
      if (body !== undefined && isDeepStrictEqual(index, this.bucket.parse(this.key, body, stored))) return undefined;
      return JSON.stringify({ ...index, lastModified: Date.now() });
    });
    this.snapshot = undefined;
  }

  /** An index that is missing, or that only cdkd has written, knows no readers: they are found in the records. */
  private async parse(body: string | undefined): Promise<Index> {
    const { region } = this.stack;
    const parsed =
      body === undefined ? { indexVersion: 1, region, exports: {} } : this.bucket.parse(this.key, body, stored);
    const index: Index = { cdkwave: { format: FORMAT, stacks: {} }, ...parsed };
    if ('cdkwave' in parsed) return index;
    const stacks = (await this.bucket.stacks()).filter((stack) => stack.region === region);
    const records = await Promise.all(stacks.map((stack) => this.bucket.record(stack).catch(unlessDamaged)));
    for (const found of records) if (found) this.add(index, found.record.stackName, factsOf(found.record));
    return index;
  }
}

/** One damaged record must not stop every other stack. Its own next run adds it, once it is repaired. */
function unlessDamaged(error: unknown): undefined {
  if (error instanceof CdkwaveError) return undefined;
  throw error;
}

export function exportInUse(name: string, readers: string[]): Problem {
  return {
    where: `Export ${name}`,
    message: `It cannot be changed or removed while it is imported by ${readers.join(', ')}. Deploy ${readers.length > 1 ? 'those stacks' : 'that stack'} without the import first, or destroy ${readers.length > 1 ? 'them' : 'it'}.`,
  };
}

export function exportConflict(stack: StackRef, problems: Problem[]): CdkwaveError {
  return new CdkwaveError('EXPORT_CONFLICT', `The exports of ${stack.name} conflict with other stacks.`, { problems });
}
