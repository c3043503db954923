import { CONTRACT_VERSION } from '../../../lambdas/contract/control-plane';
import { runKeys } from '../../../lambdas/contract/keys';
import { type ScrubOptions, scrubResult } from '../../../lambdas/contract/scrub';
import { batchTask } from '../../../lambdas/scrub/batch';
import { indexTask } from '../../../lambdas/scrub/index-task';
import { listTask } from '../../../lambdas/scrub/list';
import { reportTask } from '../../../lambdas/scrub/report';
import type { SimulatedStack, Simulation } from '.';

/** Runs the `scrub` machine's real tasks. With no stacks, it examines the whole bucket. Undefined if it was stopped. */
export async function runScrub(sim: Simulation, app: SimulatedStack[] = [], options: Partial<ScrubOptions> = {}) {
  const runId = sim.upload('scrub', app, { all: app.length === 0, ...options }, { uploaded: true });
  const input = { contract: CONTRACT_VERSION, runId };
  const machine = sim.execute(`arn:aws:states:us-east-1:111111111111:execution:scrub:${runId}`, runId, async (task) => {
    const listed = await task('list', (services) => listTask(services, input));
    for (const wave of listed?.waves ?? [])
      await Promise.all(wave.map((batch) => task('batch', (services) => batchTask(services, { ...input, batch }))));
    await task('index', (services) => indexTask(services, input));
    await task('report', (services) => reportTask(services, input));
  });
  await sim.clock.until(machine);
  const stored = sim.runs.json(runKeys.result(runId));
  return stored ? scrubResult.parse(stored) : undefined;
}
