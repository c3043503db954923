import { drivesScaling } from '../../lambdas/commands/bake/watched';
import { ref } from '../support/apps';

test.each([
  ['AWS::ApplicationAutoScaling::ScalingPolicy', 'AlarmActions', true],
  ['AWS::AutoScaling::ScalingPolicy', 'OKActions', true],
  ['AWS::SNS::Topic', 'AlarmActions', false],
])('Before it is made, an alarm with an %s among its %s drives scaling: %s', (type, actions, expected) => {
  const steps: any = {
    Target: { resource: { type } },
    Alarm: { resource: { properties: { [actions]: [ref('Target')] } } },
  };
  expect(drivesScaling('Alarm', steps, { resources: new Map(), orphans: [], facts: new Map() })).toBe(expected);
});
