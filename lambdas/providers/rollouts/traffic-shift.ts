import { createHash } from 'node:crypto';
import { CodeDeployClient, CreateDeploymentCommand, type LambdaTarget } from '@aws-sdk/client-codedeploy';
import { GetAliasCommand, LambdaClient } from '@aws-sdk/client-lambda';
import * as z from 'zod';
import { CdkwaveError } from '../../contract/errors';
import { unlessMissing } from '../lambda/api';
import { shortName } from '../lambda/qualified';
import { type Context, done, type Step } from '../provider';
import { ignoring } from '../shared/errors';
import { text } from '../shared/schema';
import { type Deployment, getDeployment, listDeployments, stopDeployment, targetOf, UNDER_WAY } from './deployments';
import { follow, followedIn, type Rollout, type RolloutRequest } from './rollout';

const settings = z.object({
  ApplicationName: text,
  DeploymentGroupName: text,
  BeforeAllowTrafficHook: text.optional(),
  AfterAllowTrafficHook: text.optional(),
});
type Settings = z.infer<typeof settings>;

const schema = z.object({ CodeDeployLambdaAliasUpdate: settings.optional() });
const alias = z.object({ FunctionName: text, Name: text, FunctionVersion: text });

type Request = RolloutRequest<z.infer<typeof schema>, { since: number }>;

const HOOKS = ['BeforeAllowTraffic', 'AfterAllowTraffic'] as const;
/** How far CodeDeploy's clock may be behind ours. */
const CLOCK_SKEW_MS = 5 * 60_000;
/** CodeDeploy allows two days for the traffic, and an hour for each hook. */
const LONGEST_SHIFT_MS = 51 * 60 * 60_000;

/**
 * `CodeDeployLambdaAliasUpdate`. CodeDeploy moves the alias to its new version, and the provider's update then sets the
 * rest. A rollback only stops what is still running, so it is that update which moves the alias back, at once.
 */
export const trafficShift: Rollout<Request['policy'], Request['prepared']> = {
  schema,
  timeoutMs: LONGEST_SHIFT_MS,
  describe: ({ CodeDeployLambdaAliasUpdate: given }, changed) =>
    given && changed.includes('FunctionVersion')
      ? 'shifts its traffic through CodeDeploy, at the pace and with the alarms of its deployment group'
      : undefined,
  prepare: (context) => Promise.resolve({ since: context.now() }),
  stop: (context, id) => stopDeployment(context, id, true),

  async before(context, request) {
    const given = settings.parse(request.policy.CodeDeployLambdaAliasUpdate);
    const group = { applicationName: given.ApplicationName, deploymentGroupName: given.DeploymentGroupName };
    const ours = context.rollingBack ? undefined : await findOurs(context, request, group);
    if (ours) return judge(context, request, given, ours);

    const running = await listDeployments(context, { ...group, includeOnlyStatuses: UNDER_WAY });
    for (const deployment of running) {
      if (!(await isAbandoned(context, request, deployment))) continue;
      // A rollback moves the alias itself. A deploy lets CodeDeploy finish putting the traffic back.
      if (context.rollingBack || deployment.creator !== 'codeDeployRollback')
        await stopDeployment(context, deployment.deploymentId, !context.rollingBack);
      return follow(request, `waiting for deployment ${deployment.deploymentId} to stop`);
    }
    if (context.rollingBack) return done();
    if (running[0]) return follow(request, `waiting for deployment ${running[0].deploymentId}, which has its group`);
    return start(context, request, given);
  },
};

/** CreateDeployment takes no client token, so a deployment's description says which resource and update it is for. */
function marksOf({ stackId, logicalId, token }: Request): { ofResource: string; ofUpdate: string } {
  const ofResource = `cdkwave ${createHash('sha256').update(`${stackId} ${logicalId}`).digest('hex').slice(0, 24)} `;
  return { ofResource, ofUpdate: `${ofResource}${token}` };
}

async function findOurs(
  context: Context,
  request: Request,
  group: { applicationName: string; deploymentGroupName: string },
): Promise<Deployment | undefined> {
  const id = followedIn(request.checkpoint)?.id;
  if (id !== undefined) return getDeployment(context, id);
  const createTimeRange = { start: new Date(request.prepared.since - CLOCK_SKEW_MS) };
  const recent = await listDeployments(context, { ...group, createTimeRange });
  return recent.find(
    ({ description, creator }) => description === marksOf(request).ofUpdate && creator !== 'codeDeployRollback',
  );
}

/** Whether an earlier update of this alias started it, or CodeDeploy did to undo such a one. */
async function isAbandoned(context: Context, request: Request, deployment: Deployment): Promise<boolean> {
  const trigger = deployment.rollbackInfo?.rollbackTriggeringDeploymentId;
  const { description = '' } = trigger === undefined ? deployment : await getDeployment(context, trigger);
  const { ofResource, ofUpdate } = marksOf(request);
  return description.startsWith(ofResource) && description !== ofUpdate;
}

async function start(context: Context, request: Request, given: Settings): Promise<Step<undefined>> {
  const { FunctionName, Name, FunctionVersion: TargetVersion } = alias.parse(request.properties);
  const live = await unlessMissing(context.aws.client(LambdaClient).send(new GetAliasCommand({ FunctionName, Name })));
  if (!live || live.FunctionVersion === TargetVersion) return done();

  const name = shortName(FunctionName);
  const Properties = { Name: name, Alias: Name, CurrentVersion: live.FunctionVersion, TargetVersion };
  const hooks = HOOKS.flatMap((event) => (given[`${event}Hook`] ? [{ [event]: given[`${event}Hook`] }] : []));
  const appSpec = {
    version: '0.0',
    Resources: [{ [name]: { Type: 'AWS::Lambda::Function', Properties } }],
    Hooks: hooks.length > 0 ? hooks : undefined,
  };
  const command = new CreateDeploymentCommand({
    applicationName: given.ApplicationName,
    deploymentGroupName: given.DeploymentGroupName,
    description: marksOf(request).ofUpdate,
    revision: { revisionType: 'AppSpecContent', appSpecContent: { content: JSON.stringify(appSpec) } },
  });
  // A group runs one deployment at a time. The one that is in the way may be ours, and not be listed yet.
  const made = await ignoring(['DeploymentLimitExceededException'], context.aws.client(CodeDeployClient).send(command));
  if (!made?.deploymentId) return follow(request, 'waiting for CodeDeploy to take another deployment');
  const news = `deployment ${made.deploymentId} is to shift traffic from version ${live.FunctionVersion} to ${TargetVersion}`;
  return follow(request, news, made.deploymentId);
}

async function judge(
  context: Context,
  request: Request,
  given: Settings,
  { deploymentId, status = 'Created', errorInformation }: Deployment,
): Promise<Step<undefined>> {
  if (status === 'Succeeded') return done();
  const target = await targetOf(context, deploymentId);
  if (UNDER_WAY.includes(status)) return follow(request, progressOf(given, target), deploymentId);

  const hook = hookIn(given, target, 'Failed');
  const said = errorInformation?.message ?? errorInformation?.code ?? 'CodeDeploy gave no reason';
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    `CodeDeploy's deployment ${deploymentId} ${status === 'Stopped' ? 'was stopped' : 'failed'}${hook ? ` in ${hook}` : ''}: ${said.replace(/\.$/, '')}.`,
  );
}

function progressOf(given: Settings, target: LambdaTarget | undefined): string {
  const hook = hookIn(given, target, 'InProgress');
  if (hook) return `waiting for ${hook}`;
  const weight = target?.lambdaFunctionInfo?.targetVersionWeight ?? 0;
  // The API's reference calls it a percentage, while an alias's own weights are fractions.
  return `${Math.round(weight > 1 ? weight : weight * 100)}% of the traffic is on the new version`;
}

function hookIn(
  given: Settings,
  target: LambdaTarget | undefined,
  wanted: 'Failed' | 'InProgress',
): string | undefined {
  const event = HOOKS.find(
    (name) =>
      given[`${name}Hook`] &&
      target?.lifecycleEvents?.some(
        ({ lifecycleEventName, status }) => lifecycleEventName === name && status === wanted,
      ),
  );
  return event && `the ${event} hook ${given[`${event}Hook`]}`;
}
