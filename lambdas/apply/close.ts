import { enclosing, NESTED_STACK } from '../contract/address';
import { type NewEntry, warning } from '../contract/journal';
import type { StackState } from '../contract/state';
import type { ExportsIndex } from '../store/exports-index';
import type { StackTree } from '../store/stack-tree';
import type { Journal } from './journal';
import { orphanKey } from './owned-resources';
import type { WorkingState } from './working-state';

export interface Closing {
  working: WorkingState;
  journal: Journal;
  tree: StackTree;
  index: ExportsIndex;
  now: number;
  /** The journal's command removes the stack's record once it has committed and no resource remains. */
  removesRecord: boolean;
}

/**
 * Writes what the journal holds to the state records and the exports index. Every part can be done twice, and the caller replaces
 * the journal only afterwards, so a wave that dies in here is simply followed by another.
 */
export async function writeState({ working, journal, tree, index, now, removesRecord }: Closing): Promise<void> {
  const gone = isGone(working, removesRecord);
  if (!working.closing) {
    for (const orphan of gone ? working.state.orphans : []) {
      const leftover = working.reports.retained(
        { address: orphan.logicalId, record: orphan.state },
        'an earlier rollback retained it',
      );
      journal.append({ type: 'leftover', key: orphanKey(orphan), leftover });
    }
    if (gone && working.state.supersededByCdkd?.length) {
      const text = `cdkd had replaced these resources and not deleted them yet, and they are no longer tracked: ${working.state.supersededByCdkd.join(', ')}. Delete them by hand.`;
      journal.append(warning(text, 'superseded'));
    }
    journal.append({ type: 'closing' });
  }
  await journal.flush();
  const fenced = (): Promise<void> => journal.ensureLease();
  await tree.save(gone ? undefined : working.state, now, fenced);
  if (working.reserving)
    await index.sync(gone ? new Map() : survivingFacts(working.state), working.owned.undoables.size > 0, fenced);
}

/** What the next run needs of this journal: what a rollback could undo, and what is still to be deleted. */
export function handedOn({ owned, leftovers }: WorkingState): NewEntry[] {
  // Once the old resource of a replacement has been reported as a leftover, deleting it is up to the user.
  const pendingDeletes = [...owned.pendingDeletes.values()].filter(
    ({ key }) => leftovers.get(key)?.kind !== 'predecessor',
  );
  return [
    ...[...owned.undoables.values()].map((undoable): NewEntry => ({ type: 'undoable', undoable })),
    ...pendingDeletes.map((discard): NewEntry => ({ type: 'discard', discard })),
  ];
}

/** A stack that was destroyed has no record, and neither has one whose first deploy left nothing. */
function isGone({ state, phase }: WorkingState, removesRecord: boolean): boolean {
  if (state.resources.size > 0) return false;
  if (phase === 'committed') return removesRecord;
  const facts = state.facts.get('');
  return (
    state.orphans.length === 0 &&
    facts?.cdkwave?.templateHash === undefined &&
    Object.keys(facts?.outputs ?? {}).length === 0
  );
}

export function survivingFacts({ resources, facts }: StackState): StackState['facts'] {
  const scopes = new Set(
    [...resources].flatMap(([address, row]) => [
      ...enclosing(address),
      ...(row.resourceType === NESTED_STACK ? [address] : []),
    ]),
  );
  return new Map([...facts].filter(([scope]) => scope === '' || scopes.has(scope)));
}
