import { refuseRedrive, type Services } from '../apply/services';
import { type AcceptedRun, acceptedRun } from '../apply/stack-job';
import { rulesOf } from '../commands';
import { topLevelOf } from '../contract/address';
import { CdkwaveError, toFailure } from '../contract/errors';
import { runKeys } from '../contract/keys';
import { type RunRequest, runRequest, stackUpload } from '../contract/request';
import type { Ordered, RunInput } from '../contract/tasks';
import { dependenciesAmong, type Links, linksInState, linksInTemplates, reversed, tiersOf } from '../plan/stack-order';
import { getJson, putFirst } from '../store/objects';
import { StackTree } from '../store/stack-tree';
import { readUpload, refuseOtherAccount, refuseOtherContract } from '../store/upload';
import { conclude } from './summary';

/** The `order` task: accepts a request or refuses it, and sorts its stacks into tiers. The payload calls them `waves`. */
export async function orderTask(services: Services, input: RunInput): Promise<Ordered> {
  const { contract, runId } = input;
  try {
    refuseRedrive(services);
    const run = await accept(services, input);
    const stored = await putFirst(services.runs, runKeys.run(runId), run, acceptedRun);
    // A second execution with a copy of the input gets no stacks to run.
    return { contract, runId, waves: stored.startedAt === run.startedAt ? tiersOf(stored.after) : [] };
  } catch (error) {
    if (!(error instanceof CdkwaveError)) throw error;
    const stored = await getJson(services.runs, runKeys.run(runId), acceptedRun);
    if (!stored || stored.startedAt === services.execution.StartTime) {
      await conclude(services, runId, { exitCode: 1, failure: toFailure(error), stacks: [] });
    }
    return { contract, runId, waves: [] };
  }
}

async function accept(services: Services, { contract, runId, ...extra }: RunInput): Promise<AcceptedRun> {
  refuseOtherContract(contract, 'The CLI');
  if (Object.keys(extra).length > 0) {
    throw new CdkwaveError(
      'REQUEST_INVALID',
      'An execution takes only "contract" and "runId": its input can neither set an option nor approve a plan. Start runs with the CLI.',
    );
  }
  const request = await readUpload(services.runs, runKeys.request(runId), runRequest);
  check(request, services.settings.account);
  const needs = dependenciesAmong(
    request.stacks,
    request.stacks.length > 1 ? await linksOf(services, runId, request) : [],
  );
  return {
    ...request,
    startedAt: services.execution.StartTime,
    after: rulesOf(request.command).readersFirst ? reversed(needs) : needs,
  };
}

function check({ command, stacks }: RunRequest, ours: string): void {
  const seen = new Set<string>();
  for (const { name, region, account = ours } of stacks) {
    refuseOtherAccount(name, account, ours);
    if (name.includes('~') && !rulesOf(command).takesNestedNames) {
      throw new CdkwaveError(
        'REQUEST_INVALID',
        `${name} is a nested stack. Name its top-level stack, ${topLevelOf(name)}.`,
      );
    }
    if (seen.has(`${name} ${region}`))
      throw new CdkwaveError('REQUEST_INVALID', `Two stacks are named ${name} in ${region}. Rename one.`);
    seen.add(`${name} ${region}`);
  }
}

function linksOf(
  { runs, state, settings }: Services,
  runId: string,
  { command, stacks }: RunRequest,
): Promise<Links[]> {
  const { readersFirst, readsApp } = rulesOf(command);
  const none = { offers: [], reads: [] };
  return Promise.all(
    stacks.map(async (stack, index) => {
      try {
        if (readersFirst) return linksInState(stack, (await StackTree.load(state, stack)).state());
        if (!readsApp) return none;
        return linksInTemplates(
          stack,
          settings.account,
          await readUpload(runs, runKeys.upload(runId, index), stackUpload),
        );
      } catch (error) {
        // The stack's own plan meets the same fault, and then it stops that stack alone.
        if (error instanceof CdkwaveError) return none;
        throw error;
      }
    }),
  );
}
