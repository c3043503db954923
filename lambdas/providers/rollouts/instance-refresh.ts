import {
  AutoScalingClient,
  CancelInstanceRefreshCommand,
  DescribeAutoScalingGroupsCommand,
  DescribeInstanceRefreshesCommand,
  type InstanceRefresh,
  type RefreshPreferences,
  StartInstanceRefreshCommand,
} from '@aws-sdk/client-auto-scaling';
import { CdkwaveError, isNamed } from '../../contract/errors';
import { type Context, done, type Step } from '../provider';
import { ignoring } from '../shared/errors';
import { ALL_AT_ONCE, type GroupPolicy, groupPolicy, preferencesFor } from './group-policy';
import { follow, followedIn, type Rollout, type RolloutRequest } from './rollout';

type Prepared = {
  /** The id of the group's latest refresh before this update, or '' if it had none. Ours is among the later ones. */
  latest: string;
  size: number;
  /** Auto Scaling can tell which instances have the change. */
  isComparable: boolean;
  /** In a rollback: the same of the update that is undone. */
  undoing?: { latest: string; size: number };
};
type Request = RolloutRequest<GroupPolicy, Prepared>;

const COMPARABLE = ['LaunchTemplate', 'MixedInstancesPolicy'];
/** The properties that only new instances take on. */
const OF_INSTANCES = [...COMPARABLE, 'LaunchConfigurationName', 'PlacementGroup', 'VPCZoneIdentifier'];
const CANCELLABLE = ['Pending', 'InProgress', 'Baking'];
const UNDER_WAY = [...CANCELLABLE, 'Cancelling', 'RollbackInProgress'];

/** An Auto Scaling group's rolling or replacing update: the group is updated, and then its instances are refreshed. */
export const instanceRefresh: Rollout<GroupPolicy, Prepared> = {
  schema: groupPolicy,
  timeoutMs: 48 * 60 * 60_000,
  stop,

  describe(policy, changed) {
    if (!preferencesFor(policy, 1) || !changed.some((name) => OF_INSTANCES.includes(name))) return undefined;
    const pace = policy.AutoScalingReplacingUpdate?.WillReplace ? 'new ones first, in the same group' : 'in batches';
    return `replaces its instances by an instance refresh, ${pace}`;
  },

  async prepare(context, { physicalId, properties, changed, undoing }) {
    const [latest] = await refreshesOf(context, physicalId);
    const describe = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [physicalId] });
    const [live] = (await context.aws.client(AutoScalingClient).send(describe)).AutoScalingGroups ?? [];
    const coming = (name: 'DesiredCapacity' | 'MinSize' | 'MaxSize'): number =>
      Number((changed.includes(name) ? properties[name] : undefined) ?? live?.[name] ?? 0);
    return {
      latest: latest?.InstanceRefreshId ?? '',
      size: Math.max(coming('MinSize'), Math.min(coming('MaxSize'), coming('DesiredCapacity'))),
      isComparable:
        undoing?.isComparable ?? changed.every((name) => COMPARABLE.includes(name) || !OF_INSTANCES.includes(name)),
      ...(undoing && { undoing: { latest: undoing.latest, size: undoing.size } }),
    };
  },

  /** A rollback first ends the refresh that it undoes, which would go on replacing good instances. */
  async before(context, request) {
    const { physicalId, policy, prepared } = request;
    const { latest, undoing } = prepared;
    if (!undoing || undoing.latest === latest) return done();
    const last = (await refreshesOf(context, physicalId)).find(({ InstanceRefreshId }) => InstanceRefreshId === latest);
    if (!last || !UNDER_WAY.includes(last.Status ?? '') || !hasPreferences(last, preferencesFor(policy, undoing.size)))
      return done();
    await stop(context, latest, physicalId);
    return follow(request, `waiting for instance refresh ${latest} to stop`);
  },

  async after(context, request) {
    const { physicalId, policy, prepared, checkpoint } = request;
    const { latest, size, undoing, isComparable } = prepared;
    // The update that is undone did not get as far as a refresh.
    if (undoing?.latest === latest) return done();
    const preferences = undoing
      ? { ...ALL_AT_ONCE, InstanceWarmup: 0, SkipMatching: isComparable }
      : preferencesFor(policy, size);

    const all = await refreshesOf(context, physicalId);
    const id = followedIn(checkpoint)?.id;
    if (id !== undefined)
      return judge(request, id, all.find(({ InstanceRefreshId }) => InstanceRefreshId === id) ?? {});
    const end = all.findIndex(({ InstanceRefreshId }) => InstanceRefreshId === latest);
    const ours = (end < 0 ? all : all.slice(0, end)).findLast((each) => hasPreferences(each, preferences));
    if (ours?.InstanceRefreshId) return judge(request, ours.InstanceRefreshId, ours);

    const started = await start(context, physicalId, preferences);
    return started === undefined
      ? follow(request, 'waiting for another instance refresh of the group to end')
      : follow(request, `instance refresh ${started} has started`, started);
  },
};

/** Newest first. */
async function refreshesOf({ aws }: Context, AutoScalingGroupName: string): Promise<InstanceRefresh[]> {
  const command = new DescribeInstanceRefreshesCommand({ AutoScalingGroupName, MaxRecords: 100 });
  return (await aws.client(AutoScalingClient).send(command)).InstanceRefreshes ?? [];
}

/** A refresh takes no client token, tag or description, so only its preferences tell it from somebody else's. */
function hasPreferences({ Preferences: shown = {} }: InstanceRefresh, sent: RefreshPreferences = {}): boolean {
  return (['MinHealthyPercentage', 'MaxHealthyPercentage', 'InstanceWarmup'] as const).every(
    (name) => sent[name] === undefined || sent[name] === shown[name],
  );
}

/** Gives the new refresh's id, or undefined while the group has another. */
async function start(
  context: Context,
  AutoScalingGroupName: string,
  Preferences: RefreshPreferences | undefined,
): Promise<string | undefined> {
  const command = new StartInstanceRefreshCommand({ AutoScalingGroupName, Preferences });
  try {
    return (await context.aws.client(AutoScalingClient).send(command)).InstanceRefreshId;
  } catch (error) {
    if (isNamed(error, 'InstanceRefreshInProgressFault')) return undefined;
    // Not every launch template can be compared with instances. A rollback then replaces them all.
    if (!context.rollingBack || !Preferences?.SkipMatching || !isNamed(error, 'ValidationError')) throw error;
    return start(context, AutoScalingGroupName, { ...Preferences, SkipMatching: false });
  }
}

function judge(request: Request, id: string, refresh: InstanceRefresh): Step<undefined> {
  const { Status = 'Pending', StatusReason = 'Auto Scaling gave no reason', PercentageComplete = 0 } = refresh;
  if (Status === 'Successful') return done();
  if (UNDER_WAY.includes(Status)) return follow(request, `${PercentageComplete}% of its instances are replaced`, id);
  throw new CdkwaveError(
    'RESOURCE_FAILED',
    `Its instance refresh ${id} ended as ${Status}: ${StatusReason.replace(/\.$/, '')}.`,
  );
}

/** CancelInstanceRefresh takes no id, and would end whichever refresh the group has. */
async function stop(context: Context, id: string, AutoScalingGroupName: string): Promise<void> {
  const [current] = await refreshesOf(context, AutoScalingGroupName);
  if (current?.InstanceRefreshId !== id || !CANCELLABLE.includes(current.Status ?? '')) return;
  const command = new CancelInstanceRefreshCommand({ AutoScalingGroupName });
  await ignoring(['ActiveInstanceRefreshNotFoundFault'], context.aws.client(AutoScalingClient).send(command));
}
