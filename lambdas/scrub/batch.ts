import { inParallel } from '../contract/parallel';
import { LONGEST_SCRUB_LOCK_WAIT_MS, runIdOf, type ScrubBatchInput, scrubRunKeys } from '../contract/scrub';
import { putOnce } from '../store/objects';
import { Cancellation } from './cancellation';
import { Examiner } from './examiner';
import { readPlan } from './plan';
import type { ScrubServices } from './services';
import { StackScrub } from './stack';
import { servicesFor } from './unlisted';

const STACKS_AT_ONCE = 8;
const LONGEST_PAUSE_MS = 15_000;

/** The `batch` task: scrubs a few stacks, and leaves what became of each for `index` and `report`. */
export async function batchTask(services: ScrubServices, input: ScrubBatchInput): Promise<{ stacks: number }> {
  const { runs, clock } = services;
  const runId = runIdOf(services, input);
  const plan = await readPlan(runs, runId);
  const places = plan?.batches[input.batch];
  // A redriven execution lost its locks when it first ended, so it does nothing.
  if (!plan || !places || services.execution.RedriveCount) return { stacks: 0 };

  const giveUpAt = clock.now() + Math.min(plan.options.lockTimeoutMs, LONGEST_SCRUB_LOCK_WAIT_MS);
  const examiner = new Examiner(servicesFor(services, plan), runId, plan, input.batch);
  const cancellation = new Cancellation(runs, runId);
  const scrubs = places.flatMap((place) =>
    plan.targets[place] ? [new StackScrub(examiner, cancellation, place, plan.targets[place])] : [],
  );
  // A stack checks for itself before it writes. Those that only read share a check.
  let checking: Promise<boolean> | undefined;
  await inParallel(
    scrubs,
    async (scrub, nth) => {
      if (nth % STACKS_AT_ONCE === 0) checking = cancellation.check();
      await checking;
      await scrub.start();
    },
    STACKS_AT_ONCE,
  );
  for (let pause = 1000; clock.now() < giveUpAt; pause = Math.min(LONGEST_PAUSE_MS, pause * 2)) {
    const waiting = scrubs.filter(({ isWaiting }) => isWaiting);
    if (waiting.length === 0) break;
    await clock.sleep(Math.min(pause, giveUpAt - clock.now()));
    await inParallel(waiting, (scrub) => scrub.retry(), STACKS_AT_ONCE);
  }
  await putOnce(runs, scrubRunKeys.batch(runId, input.batch), JSON.stringify(scrubs.map(({ outcome }) => outcome)));
  return { stacks: scrubs.length };
}
