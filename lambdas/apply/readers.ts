import { isDeepStrictEqual } from 'node:util';
import type { StackRef } from '../contract/keys';
import { inParallel } from '../contract/parallel';
import type { StackPlace } from '../contract/postponed';
import type { StackFacts } from '../contract/state';
import { isOutdated, isSameRead, readsIn, type Superseded, waitsOnlyInRing } from '../store/export-readers';
import type { ExportsIndex } from '../store/exports-index';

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

/** The stacks outside the run that have postponed their clean-up for `reader`, among the `sources` that it gives up. */
export async function waitingFor(
  index: ExportsIndex,
  reader: StackRef,
  sources: StackPlace[],
  run: { stacks: StackRef[] },
): Promise<StackPlace[] | undefined> {
  const outside = sources.filter(({ stack, region }) => !run.stacks.some((each) => isAt(each, { stack, region })));
  const waiting = await inParallel(outside, async (source) => {
    const { facts } = await index.recordsOf({ name: source.stack, region: source.region });
    const { readers = [] } = facts.get('')?.cdkwave?.postponed ?? {};
    return readers.some((each) => isAt(reader, each)) ? [{ source, readers }] : [];
  });
  const found = waiting.flat();
  // One of them may wait for another's clean-up too, and then comes after it.
  const ordered = new Set<StackPlace>();
  const visit = (each: (typeof found)[number], path: StackPlace[]): void => {
    if (ordered.has(each.source) || path.includes(each.source)) return;
    for (const other of found.filter(({ source }) => each.readers.some((one) => isDeepStrictEqual(one, source))))
      visit(other, [...path, each.source]);
    ordered.add(each.source);
  };
  for (const each of found) visit(each, []);
  return ordered.size > 0 ? [...ordered] : undefined;
}

export function resumesNotice(producer: string, reader: string): string {
  return `${producer} has kept old exports or resources for ${reader}. Once no stack needs them, this run deletes them, as the last deploy of ${producer} showed.`;
}

export function isAt({ name, region }: StackRef, place: StackPlace): boolean {
  return name === place.stack && region === place.region;
}
