import { CrossStack } from '../apply/cross-stack';
import { hasSecretByName } from '../apply/foreign-outputs';
import { accountOf, inAccount } from '../apply/in-account';
import { remembering } from '../aws/values';
import { otherAccount, placeOf } from '../contract/accounts';
import { CdkwaveError } from '../contract/errors';
import { type Json, own, sameValue, stringsIn, valueAt } from '../contract/json';
import type { StackRef } from '../contract/keys';
import { stateRecord } from '../contract/state';
import { secretReferencesIn } from '../secrets/splices';
import { ExportsIndex } from '../store/exports-index';
import { factsOf } from '../store/stack-tree';
import type { CrossStackValue, Lookups } from '../template/compiled';
import { removalOf } from './accounts';
import { type Examination, examine } from './examine';
import { type Entries, readEntries } from './exports';
import { type Catalog, isShared, readCatalog } from './kept/catalog';
import { referencesKeptIn } from './kept/former';
import { HOLE } from './known';
import { idOf, readsKeptFilesWhole, scopeIn, type ScrubPlan, type Target } from './plan';
import { readRecords, type RecordFile } from './records';
import { SecretReader } from './secret-reader';
import { nameOf, type ScrubServices } from './services';
import { type Survey, surveyOf } from './survey';
import { isGap } from './wording';

/** Of the Lambda's 15 minutes. The rest is for writing. */
const SEARCH_MS = 600_000;

interface FirstLook {
  files: Promise<Map<string, RecordFile>>;
  examination: Promise<Examination>;
  /** The producers whose examination it has waited for. */
  awaited: Set<Target>;
}

/**
 * Examines the stacks of one batch and those that they read from. What it has read of an account, it shares between that
 * account's stacks alone.
 */
export class Examiner {
  readonly survey: (nothing: void) => Promise<Survey> = remembering(() =>
    surveyOf(this.services, this.runId, this.plan.targets),
  );
  readonly catalog: (nothing: void) => Promise<Catalog | undefined> = remembering(() =>
    readCatalog(this.services.runs, this.runId, this.batch),
  );
  private readonly sharedFile = remembering((key: string) => this.services.runs.get(key));
  private readonly entriesIn = remembering(({ region, account }: Omit<StackRef, 'name'>) =>
    readEntries(this.services.state.of(account), region),
  );
  private readonly keptReferences = remembering(async (stack: StackRef) => {
    const keys = own((await this.catalog())?.stacks, idOf(stack))?.state ?? [];
    return referencesKeptIn(this.servicesOf(stack).state.objects, keys, () => this.isOutOfTime);
  });
  private readonly startedAt: number;
  private readonly readers = new Map<string, SecretReader>();
  private readonly indexes = new Map<string, ExportsIndex>();
  private readonly looks = new Map<Target, FirstLook>();

  constructor(
    private readonly services: ScrubServices,
    readonly runId: string,
    readonly plan: ScrubPlan,
    private readonly batch: number,
  ) {
    this.startedAt = services.clock.now();
  }

  get isOutOfTime(): boolean {
    return this.services.clock.now() - this.startedAt > SEARCH_MS;
  }

  /** A file of the runs bucket. Those that several stacks search are read once. */
  async runFile(key: string): Promise<string | undefined> {
    const isOfSeveral = key.startsWith('responses/') || key.endsWith('/result.json') || isShared(key);
    return (await (isOfSeveral ? this.sharedFile(key) : this.services.runs.get(key)))?.body;
  }

  /** The references that a stack's kept files name. A large scrub goes without them, and so does another batch's stack. */
  async formerReferences({ name, region, account }: StackRef): Promise<string[]> {
    return this.plan.unlisted || !readsKeptFilesWhole(this.plan) ? [] : this.keptReferences({ name, region, account });
  }

  /** The state and the clients of the stack's account. */
  servicesOf({ account }: StackRef): ScrubServices {
    return inAccount(this.services, account);
  }

  /** The exports index that lists the stack's exports. */
  entriesOf({ region, account }: StackRef): Promise<Entries> {
    return this.entriesIn({ region, account });
  }

  readerFor(stack: StackRef): SecretReader {
    const { clients, vault } = this.servicesOf(stack);
    const reader = this.readers.get(placeOf(stack)) ?? new SecretReader(clients.in(stack.region), vault);
    this.readers.set(placeOf(stack), reader);
    return reader;
  }

  /** The stack as it was when this batch first read it. */
  first(target: Target): Promise<Examination> {
    return this.look(target).examination;
  }

  /** The stack as it is now. */
  async again(target: Target): Promise<Examination> {
    return this.examine(target, await readRecords(this.servicesOf(target).state, target), new Set());
  }

  private look(target: Target): FirstLook {
    let look = this.looks.get(target);
    if (!look) {
      const [files, awaited] = [readRecords(this.servicesOf(target).state, target), new Set<Target>()];
      look = { files, awaited, examination: files.then((read) => this.examine(target, read, awaited)) };
      look.examination.catch(() => undefined);
      this.looks.set(target, look);
    }
    return look;
  }

  private examine(target: Target, files: Map<string, RecordFile>, awaited: Set<Target>): Promise<Examination> {
    const { runId, plan } = this;
    const services = this.servicesOf(target);
    const reader = this.readerFor(target);
    const refOf = (name: string, region: string, account = target.account): StackRef => ({
      name,
      region,
      account: otherAccount(account, services.settings.account),
    });
    const reads = (doubt: (why: string) => void): Pick<Lookups, 'importValue' | 'stackOutput'> => {
      const read = async (
        likely: StackRef | undefined,
        key: string,
        search: (reads: CrossStack) => Promise<CrossStackValue>,
      ): Promise<CrossStackValue> => {
        const from = (producer: StackRef): Promise<CrossStackValue | undefined> =>
          this.valueFrom(producer, key, target, awaited, doubt);
        const direct = likely && (await from(likely));
        if (direct) return direct;
        const found = await search(this.crossStack(target)).catch((error: unknown) => {
          throw unresolved(target, error);
        });
        const { source } = found;
        return (source && (await from(refOf(source.stack, source.region, source.account)))) ?? found;
      };
      return {
        importValue: async (name) => {
          const recorded = [...files.values()]
            .flatMap(({ record }) => record.imports ?? [])
            .find(({ exportName }) => exportName === name);
          const entries = recorded ? undefined : await this.entriesOf(target).catch(() => undefined);
          const producer = recorded?.sourceStack ?? own(entries, name)?.producerStack;
          const likely = producer === undefined ? undefined : refOf(producer, target.region);
          return read(likely, name, (each) => each.importValue(name));
        },
        stackOutput: async (asked) => {
          const producer = refOf(asked.stack, asked.region, asked.roleArn?.split(':')[4]);
          const value = (): Promise<CrossStackValue> => read(producer, asked.output, (each) => each.stackOutput(asked));
          return producer.account === target.account ? value() : fromElsewhere(services, producer, value, doubt);
        },
      };
    };
    const formerReferences = (): Promise<string[]> => this.formerReferences(target);
    return examine({ services, runId, plan, reader, reads, formerReferences }, target, files);
  }

  /** An output as it is once its stack is scrubbed, whether or not that has been written yet. */
  private async valueFrom(
    from: StackRef,
    key: string,
    consumer: Target,
    awaited: Set<Target>,
    doubt: (why: string) => void,
  ): Promise<CrossStackValue | undefined> {
    const holders = this.plan.targets.filter((each) => idOf(each) === idOf(from) && each.scopes.length > 0);
    const [producer] = holders;
    if (!producer) return undefined;
    const look = this.look(producer);
    const files = await look.files.catch((error: unknown) => {
      throw unreadable(consumer, from.name, error);
    });
    const file = files.get(scopeIn(from.name));
    const stored = file && own(factsOf(file.record).outputs, key);
    if (!file || stored === undefined) return undefined;
    const source = { stack: from.name, region: from.region };
    await this.services.vault.load(stored);
    if (this.leadsTo(producer, awaited)) return { value: stored, source };

    awaited.add(producer);
    const examination = await look.examination.catch(() => undefined);
    if (!examination?.views.length || examination.skipped.includes(file.scope)) {
      doubt(`It reads from ${from.name}, which could not be examined. Scrub that stack with its app.`);
      return { value: stored, source };
    }
    const scrubbed: Json = own(factsOf(stateRecord.parse(file.edited)).outputs, key) ?? stored;
    const isChanged = valueAt(file.edited, ['outputs', key]) !== undefined && !sameValue(scrubbed, stored);
    if (isChanged && !producer.covered) {
      throw new CdkwaveError(
        'SCRUB_CROSS_STACK_PRODUCER_PLAINTEXT',
        `${consumer.name} reads a value that ${from.name} still stores in plaintext, or with a spliced reference. Scrub ${producer.name} first, or pass --all.`,
      );
    }
    // That account's secrets may be out of reach, and then this stack cannot be searched for them either.
    if (producer.account !== consumer.account && examination.log.findings.some(isGap))
      doubt(`It reads from ${from.name} (${placeOf(from)}), which was not fully examined. Scrub that stack.`);
    if (examination.log.leavesSplices && stringsIn(scrubbed).flatMap(secretReferencesIn).length > 0)
      doubt(`What it reads from ${from.name} may hold a spliced reference. Deploy that stack, and then this one.`);
    return { value: scrubbed, source };
  }

  /** Whether waiting for this producer would close a circle of stacks that read each other. */
  private leadsTo(producer: Target, asker: Set<Target>): boolean {
    const reached = new Set([producer]);
    for (const each of reached) {
      const next = this.looks.get(each)?.awaited;
      if (next === asker) return true;
      for (const other of next ?? []) reached.add(other);
    }
    return false;
  }

  /** The search that a deploy makes, which ends at CloudFormation. */
  private crossStack(stack: Target): CrossStack {
    const services = this.servicesOf(stack);
    const { state, clients } = services;
    const index = this.indexes.get(placeOf(stack)) ?? new ExportsIndex(state, stack);
    this.indexes.set(placeOf(stack), index);
    const aws = clients.in(stack.region);
    return new CrossStack({
      ...services,
      stack,
      account: accountOf(services),
      index,
      aws,
      cfnFallback: true,
      onlyExamines: true,
      previews: [],
      warn: () => undefined,
    });
  }
}

/** An output of another account's stack. It is left unknown where a reference in it would name a secret of the reader's. */
async function fromElsewhere(
  { settings }: ScrubServices,
  producer: StackRef,
  read: () => Promise<CrossStackValue>,
  doubt: (why: string) => void,
): Promise<CrossStackValue> {
  const found = removalOf(settings, producer.account) ? undefined : await read();
  if (found && !hasSecretByName(found.value)) return found;
  const why = found
    ? "and that output names a secret of that stack's account. Refer to the secret by its ARN, and deploy both"
    : 'whose account has not been added to this control plane. Add it, or deploy this stack without the read';
  doubt(`It reads from ${producer.name} in account ${producer.account ?? settings.account}, ${why}.`);
  return { value: HOLE };
}

function unresolved(consumer: Target, error: unknown): CdkwaveError {
  if (!(error instanceof CdkwaveError) || error.code !== 'REFERENCE_UNRESOLVED')
    return unreadable(consumer, 'another stack', error);
  return new CdkwaveError(
    'SCRUB_CROSS_STACK_READ_UNRESOLVED',
    `${consumer.name} reads a value that cannot be resolved. ${error.message}`,
  );
}

function unreadable(consumer: Target, producer: string, error: unknown): CdkwaveError {
  return new CdkwaveError(
    'SCRUB_PRODUCER_RECORD_UNREADABLE',
    `${consumer.name} reads from ${producer}, whose record cannot be read (${nameOf(error)}). Repair that record, then scrub again.`,
  );
}
