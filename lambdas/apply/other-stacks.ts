import { isSameStack } from '../contract/accounts';
import { topLevelOf } from '../contract/address';
import { CdkwaveError } from '../contract/errors';
import type { StackRef } from '../contract/keys';
import { inParallel } from '../contract/parallel';
import type { ResourceRecord } from '../contract/state';
import { StackTree } from '../store/stack-tree';
import { Journal, type JournalHome } from './journal';
import { scopesIn } from './journal-scopes';
import { withVerdicts } from './moves/pending';
import { WorkingState } from './working-state';

/** A resource that another top-level stack owns. */
export interface Held {
  stack: StackRef;
  record: ResourceRecord;
}

/** A stack's records with its journal played over them, read without its lock. Sealed values stay sealed. */
export async function readWorkingState(home: JournalHome, stack: StackRef): Promise<WorkingState> {
  // The journal comes first. A run that ends in between has written its records by then, so nothing is missed.
  const entries = await withVerdicts(home.state, (await Journal.read(home, stack)).entries);
  const tree = await StackTree.load(home.state, stack, scopesIn(stack, entries));
  return new WorkingState(stack, tree.state(), entries);
}

/** What a stack has, and the replaced resources that it could still go back to. What it left behind is free. */
export function recordsHeldIn({ state, owned }: WorkingState): ResourceRecord[] {
  const replaced = [...owned.pendingDeletes.values()].filter(({ kind }) => kind === 'predecessor');
  return [...state.resources.values(), ...replaced.map(({ record }) => record)];
}

/** What every other stack of the account holds, in all regions. Throws if a record or a journal cannot be read. */
export async function resourcesOfOthers(home: JournalHome, own: StackRef): Promise<Held[]> {
  const { state } = home;
  const isOther = ({ name, region }: StackRef): boolean => !isSameStack(state.ref(topLevelOf(name), region), own);
  const unfinished = (await state.having('rollback-journal.json')).filter(isOther);
  const inJournals = await inParallel(unfinished, async (stack) => {
    const working = await readWorkingState(home, stack).catch(unlessCdkdJournal);
    return (working ? recordsHeldIn(working) : []).map((record) => ({ stack, record }));
  });
  const inRecords = await inParallel((await state.stacks()).filter(isOther), async ({ name, region }) => {
    const resources = (await state.record({ name, region }))?.record.resources ?? {};
    return Object.values(resources).map((record) => ({ stack: state.ref(topLevelOf(name), region), record }));
  });
  return [...inRecords, ...inJournals].flat();
}

/** cdkd keeps its records current, so its journal adds nothing to them. */
function unlessCdkdJournal(error: unknown): undefined {
  if (error instanceof CdkwaveError && error.code === 'FOREIGN_JOURNAL') return undefined;
  throw error;
}
