import { refusal } from '../support/simulation/refusal';

const LAUNCH_MS = 60_000;
const isRunning = ({ Status }: any) => ['Pending', 'InProgress', 'Cancelling'].includes(Status);

/** The instance refreshes of one group, after Auto Scaling's API reference. An instance is its template's version. */
export class FakeAutoScaling {
  instances: string[] = [];
  /** Oldest first. */
  readonly refreshes: any[] = [];
  /** How many instances were replaced together, each time. */
  readonly batches: number[] = [];
  /** The last instance of this version does not become healthy. */
  unhealthy?: string;

  constructor(
    private readonly now: () => number,
    private readonly group: () => any,
  ) {}

  readonly commands = {
    DescribeAutoScalingGroupsCommand: () => {
      const sizes = ['MinSize', 'MaxSize', 'DesiredCapacity'].map((name) => [name, Number(this.group()[name])]);
      return { AutoScalingGroups: [Object.fromEntries(sizes)] };
    },
    DescribeInstanceRefreshesCommand: () => ({ InstanceRefreshes: structuredClone(this.refreshes.toReversed()) }),
    StartInstanceRefreshCommand: ({ Preferences: given }: any) => {
      if (this.refreshes.some(isRunning)) throw refusal('InstanceRefreshInProgressFault', 'One is in progress');
      const Preferences = { MinHealthyPercentage: 90, MaxHealthyPercentage: 100, InstanceWarmup: 0, ...given };
      const { MinHealthyPercentage: least, MaxHealthyPercentage: most, SkipMatching } = Preferences;
      if (least > 100 || most < 100 || most - least > 100) throw refusal('ValidationError', 'Out of range');
      const version = this.group().LaunchTemplate.Version;
      const left = [...this.instances.keys()].filter((place) => !SkipMatching || this.instances[place] !== version);
      const InstanceRefreshId = `r-${this.refreshes.length + 1}`;
      const progress = { left, total: left.length, dueAt: this.now() + LAUNCH_MS };
      this.refreshes.push({ InstanceRefreshId, Status: 'Pending', Preferences, ...progress });
      return { InstanceRefreshId };
    },
    CancelInstanceRefreshCommand: () => {
      const active = this.refreshes.find(isRunning);
      if (!active) throw refusal('ActiveInstanceRefreshNotFoundFault', 'None is in progress');
      active.Status = 'Cancelling';
      return { InstanceRefreshId: active.InstanceRefreshId };
    },
  };

  advance() {
    const refresh = this.refreshes.find(isRunning);
    while (refresh && isRunning(refresh) && refresh.dueAt <= this.now()) this.step(refresh);
  }

  private step(refresh: any) {
    if (refresh.Status === 'Cancelling') return void (refresh.Status = 'Cancelled');
    const { MinHealthyPercentage, MaxHealthyPercentage, InstanceWarmup } = refresh.Preferences;
    const size = this.instances.length;
    const room = Math.floor((size * MaxHealthyPercentage) / 100) - Math.ceil((size * MinHealthyPercentage) / 100);
    const batch: number[] = refresh.left.splice(0, Math.max(1, room));
    const version = this.group().LaunchTemplate.Version;
    if (version === this.unhealthy && refresh.left.length === 0)
      return void Object.assign(refresh, { Status: 'Failed', StatusReason: 'An instance failed its health check.' });
    for (const place of batch) this.instances[place] = version;
    this.batches.push(batch.length);
    refresh.PercentageComplete = Math.floor(100 - (100 * refresh.left.length) / (refresh.total || 1));
    refresh.Status = refresh.left.length === 0 ? 'Successful' : 'InProgress';
    refresh.dueAt += LAUNCH_MS + InstanceWarmup * 1000;
  }
}
