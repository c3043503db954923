import { topLevelOf } from '../contract/address';
import { CONTRACT_VERSION } from '../contract/control-plane';
import { CdkwaveError, toFailure } from '../contract/errors';
import { runKeys } from '../contract/keys';
import { readsApp, type RunRequest, runRequest, stackUpload } from '../contract/request';
import type { Ordered, RunInput } from '../contract/tasks';
import { dependenciesAmong, type Links, linksInState, linksInTemplates, reversed, wavesOf } from '../plan/stack-order';
import { getJson, putOnce } from '../store/objects';
import { StackTree } from '../store/stack-tree';
import type { Services } from './services';
import { type AcceptedRun, acceptedRun, refuseRedrive } from './stack-job';
import { conclude } from './summary';
import { readUpload } from './upload';

/** The `order` task: accepts a request or refuses it, and sorts its stacks into waves. */
export async function orderTask(services: Services, input: RunInput): Promise<Ordered> {
  const { contract, runId } = input;
  try {
    refuseRedrive(services);
    const run = await accept(services, input);
    const key = runKeys.run(runId);
    const standing = (await putOnce(services.runs, key, JSON.stringify(run)))
      ? run
      : await getJson(services.runs, key, acceptedRun);
    return { contract, runId, waves: standing?.startedAt === run.startedAt ? wavesOf(standing.after) : [] };
  } catch (error) {
    if (!(error instanceof CdkwaveError)) throw error;
    const standing = await getJson(services.runs, runKeys.run(runId), acceptedRun);
    if (!standing || standing.startedAt === services.execution.StartTime) {
      await conclude(services, runId, { exitCode: 1, failure: toFailure(error), stacks: [] });
    }
    return { contract, runId, waves: [] };
  }
}

async function accept(services: Services, { contract, runId, ...extra }: RunInput): Promise<AcceptedRun> {
  if (contract !== CONTRACT_VERSION) {
    const remedy =
      contract > CONTRACT_VERSION ? 'Run "cdkwave bootstrap" to upgrade the control plane.' : 'Upgrade the CLI.';
    throw new CdkwaveError(
      'VERSION_MISMATCH',
      `The CLI speaks contract ${contract}, and the control plane ${CONTRACT_VERSION}. ${remedy}`,
    );
  }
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
    after: request.command === 'destroy' ? reversed(needs) : needs,
  };
}

function check({ command, stacks }: RunRequest, ours: string): void {
  const seen = new Set<string>();
  for (const { name, region, account = ours } of stacks) {
    if (account !== ours) {
      throw new CdkwaveError(
        'WRONG_ACCOUNT',
        `${name} is for account ${account}, and this control plane serves only ${ours}. Use that account's credentials.`,
      );
    }
    if (name.includes('~') && command !== 'orphan') {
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
  const none = { offers: [], reads: [] };
  return Promise.all(
    stacks.map(async (stack, index) => {
      try {
        if (command === 'destroy') return linksInState(stack, (await StackTree.load(state, stack)).state());
        if (!readsApp(command)) return none;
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
