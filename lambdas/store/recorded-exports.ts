import * as z from 'zod';
import { addressIn, NESTED_STACK, recordName, topLevelOf } from '../contract/address';
import { CdkwaveError } from '../contract/errors';
import { type Json, own } from '../contract/json';
import type { StackRef } from '../contract/keys';
import { inParallel } from '../contract/parallel';
import { exportsOf, type StackFacts } from '../contract/state';
import { factsOf } from './stack-tree';
import type { StateBucket } from './state-bucket';

// What the state records and journals say about exports. Where the exports index disagrees, these are right.

export interface Export {
  value: Json;
  /** The name of the record that has it, which may be a nested stack's. */
  producer: string;
  /** When it last changed under a reader, or came to this producer from another. */
  changedAt?: number;
  /** The producer's template no longer has it, and it stays only for its readers. */
  isDropped?: boolean;
}

/** What one record exports. */
export function exportsBy(producer: string, facts: StackFacts): [name: string, Export][] {
  return exportsOf(facts).map(([name, value]) => [
    name,
    {
      value,
      producer,
      changedAt: own(facts.cdkwave?.changedAt, name),
      isDropped: facts.cdkwave?.droppedExports?.includes(name),
    },
  ]);
}

/** Two stacks have one name while it moves from one to the other. Importers get that of the stack that took it. */
export function prevails(one: Export | undefined, other: Export | undefined): boolean {
  return one !== undefined && (other === undefined || (one.changedAt ?? 0) > (other.changedAt ?? 0));
}

/** Each name that these stacks export, from the stack whose export prevails. */
export function exportsAmong(records: Recorded[]): Map<string, Export> {
  const all = new Map<string, Export>();
  for (const [name, found] of records.flatMap(({ exports }) => [...exports]))
    if (prevails(found, all.get(name))) all.set(name, found);
  return all;
}

/** The exports and imports of a top-level stack and its nested stacks. */
export interface Recorded {
  stack: string;
  exports: Map<string, Export>;
  imports: Set<string>;
  /** By scope. */
  facts: Map<string, StackFacts>;
  /** False when one of its records is damaged or missing, so that there may be more. */
  isWhole: boolean;
}

export async function recordedBy(bucket: StateBucket, { name: stack, region }: StackRef): Promise<Recorded> {
  const recorded: Recorded = { stack, exports: new Map(), imports: new Set(), facts: new Map(), isWhole: true };
  const visit = async (scope: string): Promise<void> => {
    const name = recordName(stack, scope);
    const found = await bucket.record({ name, region }).catch(nullIfDamaged);
    if (found === null || (!found && name !== stack)) recorded.isWhole = false;
    if (!found) return;
    const facts = factsOf(found.record);
    recorded.facts.set(scope, facts);
    for (const [exportName, each] of exportsBy(name, facts)) recorded.exports.set(exportName, each);
    for (const { exportName } of facts.imports ?? []) recorded.imports.add(exportName);
    const rows = Object.entries(found.record.resources).filter(([, row]) => row.resourceType === NESTED_STACK);
    await Promise.all(rows.map(([logicalId]) => visit(addressIn(scope, logicalId))));
  };
  await visit('');
  return recorded;
}

/** Reads every record of a region, so an ordinary deploy must not come here. */
export async function recordedIn(bucket: StateBucket, region: string): Promise<Recorded[]> {
  const stacks = (await bucket.stacks()).filter((stack) => stack.region === region);
  const names = new Set(stacks.map(({ name }) => topLevelOf(name)));
  return inParallel([...names], (name) => recordedBy(bucket, { name, region }));
}

const journalHead = z.object({
  cdkwave: z.object({ pages: z.array(z.string()), entries: z.array(z.object({ type: z.string() })) }),
});

/**
 * How far a stack's records lag behind what was done to it.
 *
 * - `open`: a run is going on, or was stopped and has not been settled. A journal that cannot be read counts as open.
 * - `kept`: a run failed, and its changes have not been rolled back.
 */
export async function unfinishedWork(bucket: StateBucket, stack: StackRef): Promise<'open' | 'kept' | undefined> {
  const key = bucket.keys.journal(stack);
  const stored = await bucket.objects.get(key);
  if (!stored) return undefined;
  const head = parseUnlessDamaged(bucket, key, stored.body, journalHead)?.cdkwave;
  const has = (type: string): boolean | undefined => head?.entries.some((entry) => entry.type === type);
  // A journal that is closed has no pages.
  if (!head || head.pages.length > 0 || has('opened')) return 'open';
  return has('undoable') ? 'kept' : undefined;
}

export function parseUnlessDamaged<T>(
  bucket: StateBucket,
  key: string,
  body: string,
  schema: z.ZodType<T>,
): T | undefined {
  try {
    return bucket.parse(key, body, schema);
  } catch (error) {
    if (error instanceof CdkwaveError && error.code !== 'STATE_TOO_NEW') return undefined;
    throw error;
  }
}

/** One damaged record must not stop every other stack. */
function nullIfDamaged(error: unknown): null {
  if (error instanceof CdkwaveError) return null;
  throw error;
}
