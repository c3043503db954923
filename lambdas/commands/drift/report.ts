import { isDeepStrictEqual } from 'node:util';
import { Call } from '../../apply/call';
import { Journal } from '../../apply/journal';
import { accessTo, loadKeys, loadStack, stackIdOf } from '../../apply/load';
import { Ownership } from '../../apply/ownership';
import { canDrift, checkDrift } from '../../apply/read-back/check';
import { emptyResult } from '../../apply/result';
import type { ResourceServices } from '../../apply/services';
import type { StackJob } from '../../apply/stack-job';
import type { WorkingState } from '../../apply/working-state';
import { secretSource } from '../../aws/values';
import { type DriftFinding, withoutCdkdTexts } from '../../contract/drift';
import { isSweepPart } from '../../contract/keys';
import { inParallel } from '../../contract/parallel';
import type { StackResult } from '../../contract/results';
import { MASK } from '../../contract/sealing';
import type { StackState } from '../../contract/state';
import { noState, refuseMissingRecords } from '../missing-records';
import { changerOf } from './in-flux';
import { keepDrift } from './keep';

const READS_AT_ONCE = 25;

/**
 * Plain `drift`. It takes no lock, writes no state, and its calls can only read. It runs in the wave Lambda because
 * masking what AWS gives back takes the secrets themselves, which the plan Lambda may not read.
 */
export async function reportDrift(services: ResourceServices, job: StackJob): Promise<StackResult> {
  const { clock, clients } = services;
  const { stack } = job;
  const startedAt = clock.now();
  const deadline = startedAt + services.budgetMs;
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

  const context = { services, working, ownership: new Ownership(working, services, access) };
  const drift = await inParallel(
    [...working.state.resources].filter(([, record]) => canDrift(record)),
    async ([address, record]) => {
      const call = Call.reading(clock.now() < deadline ? access : outOfTime, stackId, address, record);
      return [address, (await checkDrift(call, context, address, record)).finding] as const;
    },
    Math.min(READS_AT_ONCE, job.run.options.concurrency),
  );
  const isClean = drift.every(([, { status }]) => status === 'clean' || status === 'unsupported');
  const { working: now } = isClean
    ? { working }
    : await loadStack(services, stack, (await Journal.read(services, stack)).entries);
  const changer = isClean ? undefined : await changerOf(services, working, now, startedAt);
  const shown = changer?.leftNoTrace
    ? drift.map(([, each]) => withoutValues(each))
    : withoutValuesInFlux(working, now, drift);
  const changedBy = changer?.name;
  if (changedBy === undefined) await keepDrift(services, job, shown);
  else if (!working.run) {
    const message = `${stack.name} was being changed by ${changedBy}, so what differs need not be drift.`;
    await job.publish([job.event('changed', 'WARNING', { message })]);
  }
  const reported = isSweepPart(job.runId) ? shown.map(withoutCdkdTexts) : shown;
  return emptyResult(stack, { status: 'succeeded', drift: reported, changedBy, durationMs: job.elapsedMs });
}

/**
 * A run that is changing a resource, or has since the records were read, may have given it a secret that its record
 * does not name. So what was found in such a resource is hidden. `now` is the stack as it was loaded after the reading.
 */
function withoutValuesInFlux(
  { state }: WorkingState,
  now: WorkingState,
  findings: (readonly [address: string, finding: DriftFinding])[],
): DriftFinding[] {
  const changing = new Set([...now.operations.values()].map(({ operation }) => operation.address));
  const declaredIn = ({ resources }: StackState, address: string): unknown[] =>
    [resources.get(address)].flatMap((record) => [record?.properties, record?.cdkwave?.attempted]);
  return findings.map(([address, finding]) =>
    changing.has(address) || !isDeepStrictEqual(declaredIn(state, address), declaredIn(now.state, address))
      ? withoutValues(finding)
      : finding,
  );
}

function withoutValues(finding: DriftFinding): DriftFinding {
  return { ...finding, differences: finding.differences.map((each) => ({ ...each, after: each.after && MASK })) };
}
