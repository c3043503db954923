import { type NewEntry, warning } from '../contract/journal';
import type { StackRef } from '../contract/keys';
import { inParallel } from '../contract/parallel';
import type { StackPlace } from '../contract/postponed';
import type { StackFacts } from '../contract/state';
import { isOutdated, isSameRead, readsIn, type Superseded, waitsOnlyInRing } from '../store/export-readers';
import type { ExportsIndex } from '../store/exports-index';
import { resumesNotice } from './postponed-result';
import type { StackJob } from './stack-job';

/** Another stack that still has an old value of one of ours. */
export interface Reader extends StackPlace, Pick<Superseded, 'kind' | 'name'> {}

/**
 * Who has not moved on from these exports and outputs. Every importer counts. `Fn::GetStackOutput` guards nothing, so
 * of its readers only `outputReaders` do.
 */
export async function readersOf(
  index: ExportsIndex,
  producer: StackRef,
  superseded: Superseded[],
  outputReaders: StackPlace[],
): Promise<Reader[]> {
  const [exports, outputs] = [
    superseded.filter(({ kind }) => kind === 'export'),
    superseded.filter(({ kind }) => kind === 'output'),
  ];
  const found = await Promise.all([
    importersOf(index, producer, exports),
    inParallel(outputs.length > 0 ? outputReaders : [], async ({ stack, region }) => {
      const { facts } = await index.recordsOf({ name: stack, region });
      const reads = readsIn(facts.values()).filter(
        (read) => read.producer === producer.name && read.region === producer.region,
      );
      return outputs
        .filter((each) => reads.some((read) => isOutdated(read, each)))
        .map(({ kind, name }): Reader => ({ stack, region, kind, name }));
    }),
  ]);
  return found.flat(2);
}

async function importersOf(index: ExportsIndex, producer: StackRef, exports: Superseded[]): Promise<Reader[]> {
  const importers = await index.importersOf(exports.map(({ name }) => name));
  const records = importers.length > 0 ? await index.records() : [];
  return importers
    .filter(({ stack, reads, isUnsettled }) => {
      const outdated = reads.filter((read) => exports.some((each) => isOutdated(read, each)));
      if (isUnsettled || outdated.some(({ kept }) => !kept)) return true;
      return outdated.length > 0 && !waitsOnlyInRing(stack, producer.name, records);
    })
    .map(({ stack, exportName }) => ({ stack, region: producer.region, kind: 'export', name: exportName }));
}

export function distinctStacks(places: StackPlace[]): StackPlace[] {
  return [...new Map(places.map(({ stack, region }) => [`${stack} ${region}`, { stack, region }])).values()];
}

/** The stacks that `before` reads something from which `after` does not. */
export function sourcesGivenUp(before: Iterable<StackFacts>, after: Iterable<StackFacts>): StackPlace[] {
  const staying = readsIn(after);
  const givenUp = readsIn(before).filter((read) => !staying.some((other) => isSameRead(read, other)));
  return distinctStacks(givenUp.map(({ producer, region }) => ({ stack: producer, region })));
}

/**
 * The stacks outside the run that have postponed their clean-up for this one, among the `sources` that it gives up, in
 * the order for their clean-ups. The plan gets a warning for each, because the run will then act on them too.
 */
export async function freedBy(
  { job, index, append }: { job: StackJob; index: ExportsIndex; append: (entry: NewEntry) => void },
  sources: StackPlace[],
): Promise<StackPlace[] | undefined> {
  const outside = sources.filter((source) => !job.run.stacks.some((each) => isAt(each, source)));
  const found = await inParallel(outside, async ({ stack: name, region }) => {
    const { postponed } = (await index.recordsOf({ name, region })).facts.get('')?.cdkwave ?? {};
    return postponed?.readers.some((each) => isAt(job.stack, each)) ? [{ name, region, postponed }] : [];
  });
  const waiting = found.flat();
  for (const { name, postponed } of waiting) append(warning(resumesNotice(name, postponed, job.stack.name)));

  const seen = new Set<StackRef>();
  const afterItsReaders = (producer: (typeof waiting)[number]): StackPlace[] => {
    if (seen.has(producer)) return [];
    seen.add(producer);
    const readers = waiting.filter((other) => producer.postponed.readers.some((each) => isAt(other, each)));
    return [...readers.flatMap(afterItsReaders), { stack: producer.name, region: producer.region }];
  };
  return waiting.length > 0 ? waiting.flatMap(afterItsReaders) : undefined;
}

export function isAt({ name, region }: StackRef, place: StackPlace): boolean {
  return name === place.stack && region === place.region;
}
