import { randomUUID } from 'node:crypto';
import { recordName, topLevelOf } from '../contract/address';
import { CdkwaveError, type Problem } from '../contract/errors';
import { type Json, own, sameValue } from '../contract/json';
import type { StackRef } from '../contract/keys';
import { masked } from '../contract/sealing';
import { type ExportIntentions, exportsOf, type StackFacts } from '../contract/state';
import {
  addExports,
  addImports,
  ExportsFile,
  type Index,
  type Registration,
  registrationOf,
  setRegistration,
} from './exports-file';
import { type Export, type Recorded, recordedBy, recordedIn, unfinishedWork } from './recorded-exports';
import { factsOf } from './stack-tree';
import type { StateBucket } from './state-bucket';

/** Gives the facts in a record, or nothing if there is no such record. */
export type FactsReader = (stack: StackRef) => Promise<StackFacts | undefined>;

/** Reads each record at most once. */
export function factsReader(bucket: StateBucket): FactsReader {
  const reads = new Map<string, ReturnType<FactsReader>>();
  return (stack) => {
    const key = bucket.keys.state(stack);
    const read = reads.get(key) ?? bucket.record(stack).then((found) => found && factsOf(found.record));
    reads.set(key, read);
    return read;
  };
}

/**
 * One region's exports and their readers, as one stack sees them. The index keeps producers and readers from racing, and
 * spares an ordinary deploy from reading other stacks. It never has the last word: whatever in it would refuse a run is
 * checked against that stack's records and journal, and a run that changes or removes an export reads every record.
 */
export class ExportsIndex {
  private readonly file: ExportsFile;
  private snapshot?: Promise<Index>;
  private everyRecord?: Promise<Recorded[]>;

  constructor(
    private readonly bucket: StateBucket,
    private readonly stack: StackRef,
  ) {
    this.file = new ExportsFile(bucket, stack.region);
  }

  /** The value comes from the producer's record: cdkd lists plain outputs here too, and a sealed value is masked. */
  async find(name: string, facts = factsReader(this.bucket)): Promise<Export | undefined> {
    return this.exportedBy(own((await this.read()).exports, name)?.producerStack, name, facts);
  }

  /** Looks for an export in every record. It is for a run that would otherwise fail. */
  async search(name: string): Promise<Export | undefined> {
    return (await this.records()).find(({ exports }) => exports.has(name))?.exports.get(name);
  }

  /** For each of these exports that another stack imports, why it cannot be changed or removed. */
  async inUse(names: string[]): Promise<Problem[]> {
    return names.length === 0 ? [] : this.readerProblems(await this.read(), names);
  }

  async conflicts({ exports, retires }: ExportIntentions): Promise<Problem[]> {
    const index = await this.read();
    return [...(await this.readerProblems(index, retires)), ...(await this.producerProblems(index, exports))];
  }

  /** Checks and records a run's intentions in one conditional write, so that a producer and a reader cannot race. */
  async reserve(intentions: ExportIntentions, beforeWrite: () => Promise<void>): Promise<void> {
    const { imports, exports, retires, mayChange } = intentions;
    await this.change(async (index) => {
      const problems = [
        ...(await this.readerProblems(index, retires)),
        ...(await this.producerProblems(index, exports)),
        ...(await this.importProblems(index, imports)),
      ];
      if (problems.length > 0) throw exportConflict(this.stack, problems);
      addImports(index, this.stack.name, Object.keys(imports));
      setRegistration(index, this.stack.name, { claims: exports, retiring: [...retires, ...mayChange] });
      // Another run may just have judged an earlier, identical registration of ours to be stale. Changing the file makes
      // that run's conditional write fail, so that it looks again.
      index.cdkwave.reservation = randomUUID();
      await beforeWrite();
    });
  }

  /** Brings the index into line with the stack's records. `keepImports` is for a stack that is left half deployed. */
  async sync(facts: Map<string, StackFacts>, keepImports: boolean, beforeWrite: () => Promise<void>): Promise<void> {
    const { name: stack, region } = this.stack;
    const imports = [...facts.values()].flatMap((each) => each.imports ?? []).map(({ exportName }) => exportName);
    const exports = [...facts].flatMap(([scope, each]) =>
      exportsOf(each).map(([name, value]): [string, Export] => [name, { value, producer: recordName(stack, scope) }]),
    );
    // With nothing to add, an index that is missing stays so: building it means reading every record.
    if (imports.length + exports.length === 0 && !(await this.file.exists())) return;
    await this.change(async (index) => {
      const others = Object.entries(index.exports).filter(([, entry]) => topLevelOf(entry.producerStack) !== stack);
      index.exports = Object.fromEntries(others);
      addExports(index, exports, region);
      setRegistration(index, stack, { claims: [], retiring: [], ...(!keepImports && { imports: [] }) });
      addImports(index, stack, imports);
      await beforeWrite();
    });
  }

  private async readerProblems(index: Index, names: string[]): Promise<Problem[]> {
    if (names.length === 0) return [];
    const records = (await this.records()).filter(({ stack }) => stack !== this.stack.name);
    const listed = new Set(names.flatMap((name) => this.others(index, 'imports', name)));
    await Promise.all([...listed].map((reader) => this.dropStaleImports(index, reader)));
    return names.flatMap((name) => {
      const recorded = records.filter(({ imports }) => imports.has(name)).map(({ stack }) => stack);
      const readers = [...new Set([...this.others(index, 'imports', name), ...recorded])];
      return readers.length > 0 ? [exportInUse(name, readers)] : [];
    });
  }

  /** A run writes its records before it closes its journal, so they are read in the other order. */
  private async dropStaleImports(index: Index, name: string): Promise<void> {
    const reader = { ...this.stack, name };
    if (await unfinishedWork(this.bucket, reader)) return;
    const { imports, isWhole } = await recordedBy(this.bucket, reader);
    if (isWhole) setRegistration(index, name, { imports: [...imports] });
  }

  private async producerProblems(index: Index, names: string[]): Promise<Problem[]> {
    await this.dropEndedRuns(index, 'claims', names);
    const facts = factsReader(this.bucket);
    const problems: Problem[] = [];
    for (const name of names) {
      const where = `Export ${name}`;
      const [claimant] = this.others(index, 'claims', name);
      const listed = own(index.exports, name)?.producerStack;
      const isOurs = topLevelOf(listed ?? '') === this.stack.name;
      const found = isOurs ? undefined : await this.exportedBy(listed, name, facts);
      if (found) {
        problems.push({ where, message: `${found.producer} already exports this name. Give one of them another.` });
      } else if (claimant !== undefined) {
        const message = `An unfinished run of ${claimant} is about to export this name. Give one of them another. ${this.howToSettle(claimant)}`;
        problems.push({ where, message });
      }
    }
    return problems;
  }

  /** `imports` has the values that the plan read. */
  private async importProblems(index: Index, imports: Record<string, Json>): Promise<Problem[]> {
    await this.dropEndedRuns(index, 'retiring', Object.keys(imports));
    const facts = factsReader(this.bucket);
    const problems: Problem[] = [];
    for (const [name, value] of Object.entries(imports)) {
      const where = `Export ${name}`;
      const isListedAsRead = (): boolean => sameValue(own(index.exports, name)?.value, masked(value));
      const [producer] = this.others(index, 'retiring', name);
      if (producer !== undefined) {
        const message = `An unfinished run of ${producer} is changing or removing it. ${this.howToSettle(producer)} Then deploy ${this.stack.name} again.`;
        problems.push({ where, message });
        continue;
      }
      if (!isListedAsRead()) await this.correct(index, name, facts);
      if (!isListedAsRead()) {
        const message = `It was changed or removed after ${this.stack.name} was planned. Deploy ${this.stack.name} again.`;
        problems.push({ where, message });
      }
    }
    return problems;
  }

  /** Sets an entry to what the records say. */
  private async correct(index: Index, name: string, facts: FactsReader): Promise<void> {
    const found =
      (await this.exportedBy(own(index.exports, name)?.producerStack, name, facts)) ??
      (await this.exportedBy((await this.search(name))?.producer, name, facts));
    if (found) addExports(index, [[name, found]], this.stack.region);
    else delete index.exports[name];
  }

  /**
   * A run opens its journal before it reserves, and closes it after it has given its reservation up. One that was stopped
   * keeps both until it is settled, because it may have changed what its record does not show yet.
   */
  private async dropEndedRuns(index: Index, role: 'claims' | 'retiring', names: string[]): Promise<void> {
    const stacks = new Set(names.flatMap((name) => this.others(index, role, name)));
    for (const name of stacks) {
      if ((await unfinishedWork(this.bucket, { ...this.stack, name })) === 'open') continue;
      // The run may have ended since the index was read, and then what it did is only in its records.
      addExports(index, [...(await recordedBy(this.bucket, { ...this.stack, name })).exports], this.stack.region);
      setRegistration(index, name, { claims: [], retiring: [] });
    }
  }

  private howToSettle(stack: string): string {
    return `If "cdkwave runs" shows that run as going on, let it finish. If it was stopped, settle it: run its command again, or "cdkwave rollback ${stack} --stack-region ${this.stack.region}".`;
  }

  private async exportedBy(
    producer: string | undefined,
    name: string,
    facts: FactsReader,
  ): Promise<Export | undefined> {
    if (producer === undefined) return undefined;
    const found = await facts({ ...this.stack, name: producer });
    const value = found && exportsOf(found).find(([each]) => each === name)?.[1];
    return value === undefined ? undefined : { value, producer };
  }

  private others(index: Index, role: keyof Registration, name: string): string[] {
    const stacks = Object.keys(index.cdkwave.stacks);
    return stacks.filter((stack) => stack !== this.stack.name && registrationOf(index, stack)[role].includes(name));
  }

  private records(): Promise<Recorded[]> {
    return (this.everyRecord ??= recordedIn(this.bucket, this.stack.region));
  }

  private read(): Promise<Index> {
    return (this.snapshot ??= this.file.read());
  }

  private async change(edit: (index: Index) => Promise<void>): Promise<void> {
    await this.file.change(edit);
    this.snapshot = undefined;
  }
}

function exportInUse(name: string, readers: string[]): Problem {
  return {
    where: `Export ${name}`,
    message: `It cannot be changed or removed while it is imported by ${readers.join(', ')}. Deploy ${readers.length > 1 ? 'those stacks' : 'that stack'} without the import first, or destroy ${readers.length > 1 ? 'them' : 'it'}.`,
  };
}

export function exportConflict(stack: StackRef, problems: Problem[]): CdkwaveError {
  return new CdkwaveError('EXPORT_CONFLICT', `The exports of ${stack.name} conflict with other stacks.`, { problems });
}
