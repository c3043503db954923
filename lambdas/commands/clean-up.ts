import { cleanUp } from '../apply/clean-up';
import { FINISHED, type WaveContext, type WaveEnd } from '../apply/context';
import { postponing, withoutKept } from '../apply/postpone';
import { waitingNote } from '../apply/postponed-result';
import { freedBy, sourcesGivenUp } from '../apply/readers';
import { reserveExports } from '../apply/reserve-exports';
import type { WorkingState } from '../apply/working-state';
import { warning } from '../contract/journal';
import { mapValues } from '../contract/json';
import type { Postponed } from '../contract/postponed';
import { physicalIdOf } from '../contract/state';
import { noWork } from '../plan/plan';
import { changeFor, lossesOf } from '../plan/removals';
import { droppedExportsIn } from '../store/export-readers';
import type { CommandPhases, PlanContext, Planned } from './command';
import { refuseMissingRecords } from './missing-records';

// The pass that resumes a postponed clean-up. It reads no template and asks nothing: it deletes what the stack's last
// deploy showed, had approved and wrote into the record, and it does so only if no reader is left.

export const phases: CommandPhases = { plan, gates: async () => [], apply };

async function plan(context: PlanContext): Promise<Planned> {
  const { job, working, append } = context;
  const { state, owned } = working;
  const postponed = resumable(working);
  if (!postponed) {
    const text = `A failed run has left changes in ${job.stack.name}, so its clean-up waits. Deploy it again.`;
    if (owned.undoables.size > 0) append(warning(text));
    return { work: noWork(), idle: true };
  }
  refuseMissingRecords(working);
  const removals = postponed.removals.flatMap(({ address, policy, physicalId }) => {
    const record = state.resources.get(address);
    return record && physicalIdOf(record) === physicalId
      ? [{ address, policy, dependencies: record.dependencies }]
      : [];
  });
  const replaced = [...owned.pendingDeletes.values()].filter(({ kind }) => kind === 'predecessor');
  const resources = lossesOf(state, removals, replaced).map((loss) => changeFor(job.stack.name, loss));
  const givenUp = sourcesGivenUp(state.facts.values(), [...state.facts.values()].map(withoutKept));
  const none = noWork();
  return {
    work: {
      ...none,
      removals,
      changes: { ...none.changes, resources },
      // Reserving the dropped exports keeps new readers away between the last look and the deletes.
      exports: {
        ...none.exports,
        mayChange: droppedExportsIn(state.facts),
        frees: await freedBy(context, givenUp),
      },
    },
    options: { skipFinalSnapshot: postponed.skipFinalSnapshot ?? false, removeProtection: false },
    total: resources.length,
  };
}

/** Reserve → commit, which looks for readers again → delete, if it has found none. */
async function apply(context: WaveContext): Promise<WaveEnd> {
  const { working, journal } = context;
  if (working.phase === 'forward' && resumable(working)) {
    await reserveExports(context);
    if (working.hasFailed) return FINISHED;
    const facts = await postponing(context, mapValues(Object.fromEntries(working.state.facts), withoutKept));
    const still = facts['']?.cdkwave?.postponed;
    const text = 'Its readers have moved on, so its clean-up goes ahead.';
    journal.append(still ? waitingNote(still, 'resumed') : { type: 'message', key: 'resumed', level: 'NOTE', text });
    journal.append({ type: 'committed', facts, failures: [] });
  }
  return working.phase === 'committed' ? cleanUp(context, { resumes: true }) : FINISHED;
}

/** A run that failed since, and was not rolled back, may be using the old resources again. */
function resumable({ state, owned }: WorkingState): Postponed | undefined {
  return owned.undoables.size === 0 ? state.facts.get('')?.cdkwave?.postponed : undefined;
}
