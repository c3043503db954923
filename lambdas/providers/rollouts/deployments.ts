import {
  CodeDeployClient,
  type DeploymentInfo,
  type DeploymentStatus,
  GetDeploymentCommand,
  GetDeploymentTargetCommand,
  type LambdaTarget,
  type ListDeploymentsInput,
  ListDeploymentTargetsCommand,
  paginateListDeployments,
  StopDeploymentCommand,
} from '@aws-sdk/client-codedeploy';
import { inParallel } from '../../contract/parallel';
import type { Context } from '../provider';
import { ignoring, present } from '../shared/errors';
import { listAll } from '../shared/pages';

// Reading and stopping CodeDeploy's deployments.

export type Deployment = DeploymentInfo & { deploymentId: string };

export const UNDER_WAY: DeploymentStatus[] = ['Created', 'Queued', 'InProgress', 'Baking', 'Ready'];

export async function getDeployment({ aws }: Context, deploymentId: string): Promise<Deployment> {
  const { deploymentInfo } = await aws.client(CodeDeployClient).send(new GetDeploymentCommand({ deploymentId }));
  return { ...present(deploymentInfo, 'deployment'), deploymentId };
}

/** A group that does not exist has none. */
export async function listDeployments(context: Context, filter: ListDeploymentsInput): Promise<Deployment[]> {
  const pages = paginateListDeployments({ client: context.aws.client(CodeDeployClient) }, filter);
  const ids = await ignoring(
    ['ApplicationDoesNotExistException', 'DeploymentGroupDoesNotExistException'],
    listAll(pages, (page) => page.deployments),
  );
  return inParallel(ids ?? [], (id) => getDeployment(context, id));
}

/** The function that a deployment is about, with its share of the traffic and its hooks. Undefined until it begins. */
export async function targetOf({ aws }: Context, deploymentId: string): Promise<LambdaTarget | undefined> {
  const client = aws.client(CodeDeployClient);
  const read = async (): Promise<LambdaTarget | undefined> => {
    const [targetId] = (await client.send(new ListDeploymentTargetsCommand({ deploymentId }))).targetIds ?? [];
    if (targetId === undefined) return undefined;
    return (await client.send(new GetDeploymentTargetCommand({ deploymentId, targetId }))).deploymentTarget
      ?.lambdaTarget;
  };
  // It only adds detail to a message, so a deployment is never failed for want of it.
  return read().catch(() => undefined);
}

/** With `autoRollbackEnabled`, CodeDeploy puts the traffic back on the earlier version. */
export async function stopDeployment(
  { aws }: Context,
  deploymentId: string,
  autoRollbackEnabled: boolean,
): Promise<void> {
  const command = new StopDeploymentCommand({ deploymentId, autoRollbackEnabled });
  await ignoring(['DeploymentAlreadyCompletedException'], aws.client(CodeDeployClient).send(command));
}
