import { survivingFacts } from '../apply/close';
import { rulesOf } from '../commands';
import type { Wave } from './open-wave';

/** A clean-up that is over by then is not worth a second write of the records. */
const PATIENCE_MS = 1000;

/**
 * Runs a wave's work. If the stack has committed and is slow to delete what it no longer needs, its records and exports
 * are written meanwhile, and the dispatcher is told: the stacks that wait for this one need no more than that.
 */
export async function withEarlyRecords<T extends { status: string }>(wave: Wave, work: () => Promise<T>): Promise<T> {
  const { services, job, journal, working } = wave;
  const { run, cursor } = job;
  const isAwaited = run.after.some((earlier) => earlier.includes(cursor.stack)) && !rulesOf(run.command).readersFirst;
  if (!isAwaited || cursor.pass !== 'apply' || working.phase === 'committed') return work();

  const hasCommitted = (): boolean => working.phase === 'committed' && !working.hasFailed;
  const over = new AbortController();
  const watching = (async (): Promise<boolean> => {
    for (let wasCommitted = false; !wasCommitted && !over.signal.aborted;) {
      wasCommitted = hasCommitted();
      await services.clock.sleep(PATIENCE_MS / 2, over.signal);
    }
    return !over.signal.aborted && (await writeAndTell(wave), true);
  })();
  watching.catch(() => undefined);
  const end = await work().finally(() => (over.abort(), watching));
  if (!(await watching) && end.status === 'paused' && hasCommitted() && !journal.broken) await writeAndTell(wave);
  return end;
}

async function writeAndTell({ services, job, journal, working, tree, index }: Wave): Promise<void> {
  // The records must never be ahead of the journal.
  const fenced = (): Promise<void> => journal.flush().then(() => journal.ensureLease());
  await tree.save(working.state, services.clock.now(), fenced);
  // What is still being deleted may use what the stack used to import.
  if (working.reserving) await index.sync(survivingFacts(working.state), true, fenced);
  await job.signal('committed');
}
