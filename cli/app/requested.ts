import { CdkwaveError } from '../../lambdas/contract/errors';
import { type RequestedStack, requestedStack } from '../../lambdas/contract/request';
import { usage } from '../options';
import type { App, AppStack } from './assembly';
import { dependencyPlaces } from './select';
import { stagesOf } from './stages';

/** The chosen stacks as a run names them, if this control plane can take them all. */
export function requestedStacks(
  app: App,
  chosen: AppStack[],
  here: { account: string; region: string },
  stagePatterns?: string[],
): RequestedStack[] {
  const problems = chosen
    .filter(({ account }) => account !== undefined && account !== here.account)
    .map(({ id, account }) => ({ where: id, message: `is for account ${account}` }));
  if (problems.length > 0) {
    throw new CdkwaveError(
      'WRONG_ACCOUNT',
      `This control plane serves only account ${here.account}. For a stack of another account, use that account's credentials (--profile) and control plane.`,
      { problems },
    );
  }
  const dependencies = dependencyPlaces(app.stacks, chosen);
  const stages = stagePatterns && stagesOf(app.stacks, chosen, stagePatterns);
  const idsByTarget = new Map<string, string>();
  return chosen.map(({ id, name, account, region = here.region, artifact }, place) => {
    const target = `${name} in ${region}`;
    const twin = idsByTarget.get(target);
    if (twin) throw usage(`${twin} and ${id} are both the stack ${target}. Choose one, or rename one.`);
    idsByTarget.set(target, id);
    const { terminationProtection } = artifact;
    const parsed = requestedStack.safeParse({
      name,
      region,
      account,
      dependencies: dependencies[place],
      terminationProtection,
      stage: stages?.[place],
    });
    if (parsed.success) return parsed.data;
    throw usage(`${id} cannot be the stack ${target}: ${parsed.error.issues[0]?.message}. Correct it in the app.`);
  });
}
