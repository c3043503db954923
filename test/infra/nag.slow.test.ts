import { App, Stack } from 'aws-cdk-lib';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { AwsSolutionsChecks } from 'cdk-nag';
import { ControlPlane } from '../../infra';

test.each([
  {},
  { stateBucket: 'theirs', slackSecret: 'slack', slackChannel: 'C12345678', slackApprovers: 'U12345678' },
])("the control plane with %j passes cdk-nag's AWS Solutions pack, and excuses nothing else in its stack", (props) => {
  const app = new App({ autoSynth: false });
  const stack = new Stack(app, 'Own');
  new ControlPlane(stack, 'Plane', props);
  new Bucket(stack, 'Other', { enforceSSL: true });
  const { violations } = new AwsSolutionsChecks(app).validateScope(app);
  const found = violations.flatMap(({ ruleName, violatingResources }) =>
    violatingResources.map(({ constructPath }) => `${ruleName} ${constructPath}`),
  );
  expect(found).toEqual(['AwsSolutions-S1 Own/Other/Resource']);
});
