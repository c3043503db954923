import { writeState } from '../apply/close';
import type { WaveEnd } from '../apply/context';
import { Journal } from '../apply/journal';
import { loadStack } from '../apply/load';
import { settleTransfers } from '../apply/moves/transfer';
import type { ResourceServices } from '../apply/services';
import { StackJob } from '../apply/stack-job';
import { WorkingState } from '../apply/working-state';
import { rulesOf } from '../commands';
import { ExportsIndex } from '../store/exports-index';
import { StackTree } from '../store/stack-tree';

/** One invocation's hold on a stack. Whatever is appended to the journal shows in `working` at once. */
export interface Wave {
  services: ResourceServices;
  job: StackJob;
  journal: Journal;
  working: WorkingState;
  tree: StackTree;
  index: ExportsIndex;
  /** No task starts after this. */
  deadline: number;
}

/** Takes the journal over from the wave before, and loads the stack. Undefined if the lock has been lost. */
export async function openWave(
  services: ResourceServices,
  job: StackJob,
  journal: Journal,
  { settling }: { settling: boolean },
): Promise<Wave | undefined> {
  const deadline = services.clock.now() + services.budgetMs;
  const wasInterrupted = settling || journal.quietAt > 0;
  // The lock is checked after the journal is read, so that the first write fails if the lock has moved since.
  const fencing = job.lock.held().then(async (held) => {
    if (held && wasInterrupted) {
      journal.append({ type: 'interrupted', quietAt: journal.quietAt, by: settling ? job.runId : undefined });
      await journal.flush();
    }
    return held;
  });
  // That write fences the interrupted wave off. State is read after it, in case that wave was still writing.
  if (wasInterrupted) await fencing;
  const [held, { tree, working }] = await Promise.all([fencing, loadStack(services, job.stack, journal.entries)]);
  if (!held) return undefined;
  journal.onAppend = (entry) => working.apply(entry);
  await settleTransfers({ services, job, journal, working });
  return { services, job, journal, working, tree, index: new ExportsIndex(services.state, job.stack), deadline };
}

/** When the next wave should go on, if the run is paused or an interrupted wave's calls may still land. */
export function resumeTimeOf({ services, working }: Wave, end: WaveEnd): number | undefined {
  if (end.status === 'paused') return end.resumeAt;
  return services.clock.now() < working.quietAt ? working.quietAt : undefined;
}

/** Writes what the journal holds to the stack's records. */
export function writeRecords(wave: Wave): Promise<void> {
  const removesRecord = rulesOf(wave.working.run?.command).leaves === 'no record';
  return writeState({ ...wave, now: wave.services.clock.now(), removesRecord });
}
