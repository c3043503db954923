import { Call } from '../apply/call';
import { Journal } from '../apply/journal';
import { Ownership } from '../apply/ownership';
import { refuseMissingRecords } from '../apply/missing-records';
import { emptyResult } from '../apply/report';
import { secretSource } from '../aws/values';
import { inParallel } from '../contract/parallel';
import { routeOf } from '../contract/state';
import type { StackCursor } from '../contract/tasks';
import { isSurveyed, survey } from '../drift/survey';
import type { ResourceServices } from './services';
import { noState, type StackJob } from './stack-job';
import { accessTo, loadKeys, loadStanding, stackIdOf } from './standing';

const READS_AT_ONCE = 25;

/**
 * Plain `drift`. It takes no lock, writes no state, and its calls can only read. It runs in the wave Lambda because
 * masking what AWS gives back takes the secrets themselves, which the plan Lambda may not read.
 */
export async function reportDrift(services: ResourceServices, job: StackJob): Promise<StackCursor> {
  const { clock, clients } = services;
  const { stack } = job;
  const deadline = clock.now() + services.budgetMs;
  const journal = await Journal.read(services, stack);
  const { tree, ledger } = await loadStanding(services, stack, journal.entries);
  if (!tree.exists && ledger.state.resources.size === 0) throw noState(stack);
  refuseMissingRecords(ledger);
  if (ledger.run) {
    const message = `Run ${ledger.run.runId} has not finished with ${stack.name}, so what it is changing may show as drift.`;
    await job.publish([job.event('open', 'WARNING', { message })]);
  }
  await loadKeys(services, ledger, journal);
  const access = accessTo(services, stack, secretSource(clients.in(stack.region)));
  const stackId = stackIdOf(access, ledger, job.runId);
  const outOfTime = {
    ...access,
    aws: () => ({
      client: () => {
        throw new Error('The time for this stack ran out first.');
      },
    }),
  };

  const context = { ledger, ownership: new Ownership(ledger, services, access) };
  const drift = await inParallel(
    [...ledger.state.resources].filter(([, record]) => isSurveyed(record)),
    async ([address, record]) => {
      const subject = { address, resourceType: record.resourceType, path: address, stackId, token: '' };
      const call = new Call(clock.now() < deadline ? access : outOfTime, subject, routeOf(record));
      return (await survey(call, context, address, record)).finding;
    },
    Math.min(READS_AT_ONCE, job.run.options.concurrency),
  );
  return job.end(emptyResult(stack, { status: 'succeeded', drift, durationMs: job.elapsedMs }));
}
