import { Call } from '../../apply/call';
import { Journal } from '../../apply/journal';
import { accessTo, loadKeys, loadStack, stackIdOf } from '../../apply/load';
import { Ownership } from '../../apply/ownership';
import { canDrift, checkDrift } from '../../apply/read-back/check';
import { emptyResult } from '../../apply/result';
import type { ResourceServices } from '../../apply/services';
import type { StackJob } from '../../apply/stack-job';
import { secretSource } from '../../aws/values';
import { inParallel } from '../../contract/parallel';
import type { StackResult } from '../../contract/results';
import { noState, refuseMissingRecords } from '../missing-records';

const READS_AT_ONCE = 25;

/**
 * Plain `drift`. It takes no lock, writes no state, and its calls can only read. It runs in the wave Lambda because
 * masking what AWS gives back takes the secrets themselves, which the plan Lambda may not read.
 */
export async function reportDrift(services: ResourceServices, job: StackJob): Promise<StackResult> {
  const { clock, clients } = services;
  const { stack } = job;
  const deadline = clock.now() + services.budgetMs;
  const journal = await Journal.read(services, stack);
  const { tree, working } = await loadStack(services, stack, journal.entries);
  if (!tree.exists && working.state.resources.size === 0) throw noState(stack);
  refuseMissingRecords(working);
  if (working.run) {
    const message = `Run ${working.run.runId} has not finished with ${stack.name}, so what it is changing may show as drift.`;
    await job.publish([job.event('open', 'WARNING', { message })]);
  }
  await loadKeys(services, working, journal);
  const access = accessTo(services, stack, secretSource(clients.in(stack.region)));
  const stackId = stackIdOf(access, working, job.runId);
  const outOfTime = {
    ...access,
    aws: () => ({
      client: () => {
        throw new Error('The time for this stack ran out first.');
      },
    }),
  };

  const context = { working, ownership: new Ownership(working, services, access) };
  const drift = await inParallel(
    [...working.state.resources].filter(([, record]) => canDrift(record)),
    async ([address, record]) => {
      const call = Call.reading(clock.now() < deadline ? access : outOfTime, stackId, address, record);
      return (await checkDrift(call, context, address, record)).finding;
    },
    Math.min(READS_AT_ONCE, job.run.options.concurrency),
  );
  return emptyResult(stack, { status: 'succeeded', drift, durationMs: job.elapsedMs });
}
