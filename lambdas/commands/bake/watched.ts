import { own, stringsIn } from '../../contract/json';
import type { StackState } from '../../contract/state';
import type { Step } from '../../plan/plan';
import { referencesIn } from '../../template/resolve';

const ALARM_TYPE = /^AWS::CloudWatch::(Composite|Log)?Alarm$/;
const ACTIONS = ['AlarmActions', 'OKActions', 'InsufficientDataActions'];
/** The policies of EC2 Auto Scaling and of Application Auto Scaling both have such an ARN. */
const SCALING_POLICY = /^arn:[\w-]+:autoscaling:[^:]*:[^:]*:scalingPolicy:/;

/** The addresses of the alarms that a stack has once it is deployed, those of its nested stacks too. */
export function alarmsIn(steps: Record<string, Step>): string[] {
  return Object.keys(steps).filter((address) => ALARM_TYPE.test(own(steps, address)?.resource.type ?? ''));
}

/** Such an alarm fires whenever the load is high or low, which says nothing about a release. */
export function drivesScaling(address: string, steps: Record<string, Step>, { resources }: StackState): boolean {
  const planned = ACTIONS.map((name) => own(own(steps, address)?.resource.properties, name) ?? null);
  const recorded = ACTIONS.map((name) => own(resources.get(address)?.properties, name) ?? null);
  return (
    referencesIn(planned).some((read) => own(steps, read.address)?.resource.type.endsWith('::ScalingPolicy')) ||
    stringsIn([planned, recorded]).some((action) => SCALING_POLICY.test(action))
  );
}

export function nothingToWatch(stack: string, hasScalingAlarms: boolean): string {
  const has = hasScalingAlarms ? 'only alarms that drive scaling' : 'no alarm';
  return `${stack} has ${has}, so its bake watches nothing and only waits. Add an alarm, or name one with --alarm.`;
}
