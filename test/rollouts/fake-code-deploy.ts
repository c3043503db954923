import { refusal } from '../support/simulation/refusal';

const MINUTE = 60_000;

interface Alias {
  version: string;
  weights: Record<string, number>;
}

/**
 * CodeDeploy for Lambda, and the aliases that it moves, after their API references. It has one deployment group, and one
 * function, `shop`. A deployment moves on whenever `advance` finds that time has passed.
 */
export class FakeCodeDeploy {
  readonly aliases = new Map<string, Alias>();
  /** Each state that an alias has been in, such as `1`, or `1+2@0.1` with a tenth of the traffic on version 2. */
  readonly routes: string[] = [];
  readonly deployments: any[] = [];
  /** The shares of the traffic before the whole, and how long each lasts. */
  steps = [0.1];
  stepMs = 5 * MINUTE;
  /** The group's alarm `Errors` goes off once the new version has traffic. */
  alarming = false;
  autoRollback = true;
  /** A hook takes a minute, and succeeds unless it is here. */
  readonly failingHooks = new Set<string>();
  /** How long a new deployment is missing from listings. */
  listingLagMs = 0;

  constructor(private readonly now: () => number) {}

  readonly commands = {
    GetAliasCommand: ({ Name }: any) => this.shown(Name),
    CreateAliasCommand: (input: any) => {
      if (input.FunctionName !== 'shop') throw refusal('ResourceNotFoundException', 'Function not found');
      return this.put(input);
    },
    UpdateAliasCommand: (input: any) => (this.shown(input.Name), this.put(input)),
    DeleteAliasCommand: ({ Name }: any) => (this.aliases.delete(Name), {}),
    GetProvisionedConcurrencyConfigCommand: () => {
      throw refusal('ProvisionedConcurrencyConfigNotFoundException', 'It has none');
    },

    CreateDeploymentCommand: (input: any) => {
      this.checkGroup(input);
      if (this.deployments.some(isRunning)) throw refusal('DeploymentLimitExceededException', 'The group is busy');
      const { Resources, Hooks = [] } = JSON.parse(input.revision.appSpecContent.content);
      const [{ Properties }] = Object.values<any>(Resources[0]);
      const hooks = Object.assign({}, ...Hooks);
      const plan = [
        ...(hooks.BeforeAllowTraffic ? [{ hook: 'BeforeAllowTraffic', ms: MINUTE }] : []),
        ...this.steps.map((weight) => ({ weight, ms: this.stepMs })),
        { weight: 1, ms: 1000 },
        ...(hooks.AfterAllowTraffic ? [{ hook: 'AfterAllowTraffic', ms: MINUTE }] : []),
      ];
      return {
        deploymentId: this.add({ ...Properties, description: input.description, creator: 'user', hooks, plan }),
      };
    },
    GetDeploymentCommand: ({ deploymentId }: any) => {
      const { status, description, creator, errorInformation, rollbackInfo } = this.find(deploymentId);
      return { deploymentInfo: { deploymentId, status, description, creator, errorInformation, rollbackInfo } };
    },
    ListDeploymentsCommand: ({ includeOnlyStatuses, createTimeRange, nextToken = '0', ...group }: any) => {
      this.checkGroup(group);
      const ids = this.deployments
        .filter(({ at }) => at >= Number(createTimeRange?.start ?? 0) && at + this.listingLagMs <= this.now())
        .filter(({ status }) => includeOnlyStatuses?.includes(status) ?? true)
        .map(({ id }) => id);
      const next = Number(nextToken) + 1;
      return { deployments: ids.slice(next - 1, next), nextToken: next < ids.length ? `${next}` : undefined };
    },
    ListDeploymentTargetsCommand: ({ deploymentId }: any) => ({ targetIds: [`shop:${this.find(deploymentId).Alias}`] }),
    GetDeploymentTargetCommand: ({ deploymentId }: any) => {
      const { weight, events } = this.find(deploymentId);
      const lifecycleEvents = Object.entries(events).map(([name, status]) => ({ lifecycleEventName: name, status }));
      return {
        deploymentTarget: { lambdaTarget: { lifecycleEvents, lambdaFunctionInfo: { targetVersionWeight: weight } } },
      };
    },
    StopDeploymentCommand: ({ deploymentId, autoRollbackEnabled }: any) => {
      const deployment = this.find(deploymentId);
      if (!isRunning(deployment)) throw refusal('DeploymentAlreadyCompletedException', 'It has ended');
      deployment.stop ??= { at: this.now() + 3000, rollsBack: autoRollbackEnabled };
      return { status: 'Pending' };
    },
  };

  advance() {
    // A rollback that a deployment starts is appended, and so has its turn too.
    for (const deployment of this.deployments) while (isRunning(deployment) && this.step(deployment));
  }

  /** False when nothing more is due. */
  private step(deployment: any) {
    const { plan, stop, hooks, events, current } = deployment;
    if (stop && stop.at <= Math.min(this.now(), deployment.dueAt))
      return this.end(deployment, 'Stopped', { code: 'MANUAL_STOP' }, stop.rollsBack);
    if (this.alarming && deployment.creator === 'user' && deployment.weight > 0) {
      const error = { code: 'ALARM_ACTIVE', message: 'Activated alarms: <Errors>' };
      return this.end(deployment, 'Stopped', error, this.autoRollback);
    }
    if (deployment.dueAt > this.now()) return false;
    if (current?.hook) events[current.hook] = this.failingHooks.has(hooks[current.hook]) ? 'Failed' : 'Succeeded';
    if (events[current?.hook] === 'Failed') {
      const error = { code: 'HOOK_EXECUTION_FAILURE', message: 'A lifecycle event failed.' };
      return this.end(deployment, 'Failed', error, this.autoRollback);
    }
    const next = (deployment.current = plan.shift());
    if (!next) return this.end(deployment, 'Succeeded', undefined, false);
    deployment.status = 'InProgress';
    deployment.dueAt += next.ms;
    if (next.hook) events[next.hook] = 'InProgress';
    if (next.weight) {
      const { Alias, CurrentVersion, TargetVersion } = deployment;
      deployment.weight = next.weight;
      if (next.weight === 1) this.route(Alias, TargetVersion, {});
      else this.route(Alias, CurrentVersion, { [TargetVersion]: next.weight });
    }
    return true;
  }

  private end(deployment: any, status: string, errorInformation: object | undefined, rollsBack: boolean) {
    Object.assign(deployment, { status, errorInformation });
    const { id, Alias, CurrentVersion: TargetVersion, TargetVersion: CurrentVersion } = deployment;
    const rollback = { creator: 'codeDeployRollback', rollbackInfo: { rollbackTriggeringDeploymentId: id } };
    const plan = [{ ms: MINUTE }, { weight: 1, ms: 0 }];
    if (rollsBack) this.add({ Alias, CurrentVersion, TargetVersion, ...rollback, plan });
    return false;
  }

  private add(fields: object) {
    const [id, at] = [`d-${this.deployments.length + 1}`, this.now()];
    this.deployments.push({ id, at, dueAt: at + 1000, status: 'Created', weight: 0, events: {}, ...fields });
    return id;
  }

  private checkGroup({ applicationName, deploymentGroupName }: any) {
    if (applicationName !== 'app') throw refusal('ApplicationDoesNotExistException', `No ${applicationName}`);
    if (deploymentGroupName !== 'group')
      throw refusal('DeploymentGroupDoesNotExistException', `No ${deploymentGroupName}`);
  }

  private find(deploymentId: string) {
    const found = this.deployments.find(({ id }) => id === deploymentId);
    if (!found) throw refusal('DeploymentDoesNotExistException', `No ${deploymentId}`);
    return found;
  }

  private shown(Name: string) {
    const alias = this.aliases.get(Name);
    if (!alias) throw refusal('ResourceNotFoundException', 'Alias not found');
    return {
      AliasArn: `arn:aws:lambda:us-east-1:111111111111:function:shop:${Name}`,
      FunctionVersion: alias.version,
      RoutingConfig: Object.keys(alias.weights).length > 0 ? { AdditionalVersionWeights: alias.weights } : undefined,
    };
  }

  private put({ Name, FunctionVersion, RoutingConfig }: any) {
    this.route(Name, FunctionVersion, RoutingConfig.AdditionalVersionWeights);
    return this.shown(Name);
  }

  private route(name: string, version: string, weights: Alias['weights']) {
    this.aliases.set(name, { version, weights });
    const route = [version, ...Object.entries(weights).map((each) => each.join('@'))].join('+');
    if (route !== this.routes.at(-1)) this.routes.push(route);
  }
}

const isRunning = ({ status }: any) => status === 'Created' || status === 'InProgress';
