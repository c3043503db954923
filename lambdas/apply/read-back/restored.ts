import { CdkwaveError } from '../../contract/errors';
import { historyEntry } from '../../contract/history';
import type { StackRef } from '../../contract/keys';
import type { StateBucket } from '../../store/state-bucket';
import type { WorkingState } from '../working-state';

const answers = new WeakMap<WorkingState, Promise<boolean>>();

/**
 * Whether a stack's record is an earlier version, restored over that of a later deploy. Its resources may then hold secrets
 * that it does not name. A task asks the bucket once.
 */
export function wasRestored(bucket: StateBucket, working: WorkingState): Promise<boolean> {
  const answer = answers.get(working) ?? isBehindHistory(bucket, working.stack);
  answers.set(working, answer);
  answer.catch(() => answers.delete(working));
  return answer;
}

/** A deploy that commits a change writes the record, so that cannot be older than the deploy's start. */
async function isBehindHistory(bucket: StateBucket, stack: StackRef): Promise<boolean> {
  // The history is written after the record, so it is read before it.
  const history = await bucket.history(stack).catch((error: unknown) => {
    if (!(error instanceof CdkwaveError)) throw error;
    return [];
  });
  const { lastModified = Infinity } = (await bucket.record(stack))?.record ?? {};
  return history.some((run) => {
    const { command, committed, changed } = historyEntry.safeParse(run).data ?? {};
    const isDeploy = command === 'deploy' || command === 'revert';
    return isDeploy && committed && changed && Date.parse(run.startedAt) > lastModified;
  });
}
