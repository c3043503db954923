import { executorFor } from '../executor';
import { loadKeys } from '../load';
import { settledKey } from '../result';
import { openPartner, type Own, type Partner } from './transfer';

/** Longer than the calls of a dead wave can take to land, and short enough for any wave to sleep through. */
const PATIENCE_MS = 90_000;

/**
 * The other stack of a move, with the operations that an interrupted run has left open there finished. Its own turn, at
 * which that would be done, may come only after this stack's. An operation that takes long stays open.
 */
export async function settledPartner(own: Own, name: string): Promise<Partner> {
  const { services, job } = own;
  const { clock } = services;
  const partner = await openPartner(own, name);
  const { journal, working } = partner;
  if (working.open().length === 0) return partner;

  // This changes resources, so the stack's own journal must not go on proving that nothing was changed.
  const interrupted = working.run?.runId ?? '';
  const text = `Run ${interrupted} of ${name} was interrupted. What it had begun is finished first, before any move.`;
  own.journal.append({ type: 'message', key: settledKey(interrupted, job.runId), level: 'NOTE', text });
  await own.journal.flush();
  journal.append({ type: 'interrupted', quietAt: working.quietAt, by: job.runId });
  await loadKeys(services, working, journal);
  const deadline = clock.now() + PATIENCE_MS;
  const executor = executorFor(services, job, { journal, working, deadline });
  let end = await executor.finishOpen();
  while (end.status === 'paused' && Math.max(end.resumeAt, clock.now()) < deadline) {
    await clock.sleep(Math.max(0, end.resumeAt - clock.now()));
    end = await executor.finishOpen();
  }
  await journal.signOff();
  return partner;
}
