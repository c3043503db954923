import { CfnRule } from 'aws-cdk-lib/aws-events';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { physicalNameOf } from '../lambdas/contract/control-plane';
import { Arns } from './names';

export const ENDINGS_RULE = physicalNameOf('endings');

/** Tells the control function of a `run` or `stack` execution that did not end well, and may have told nobody. */
export function reportEndings(parent: Construct, control: IFunction): void {
  const scope = new Construct(parent, 'Endings');
  const arns = new Arns(scope);
  const rule = new CfnRule(scope, 'Rule', {
    name: ENDINGS_RULE,
    description: "Stops a stopped run's stacks, and tells a run of a stack that was stopped.",
    eventPattern: {
      source: ['aws.states'],
      'detail-type': ['Step Functions Execution Status Change'],
      detail: {
        status: ['ABORTED', 'TIMED_OUT', 'FAILED'],
        stateMachineArn: [arns.machine('run'), arns.machine('stack')],
      },
    },
    targets: [{ id: 'control', arn: control.functionArn }],
  });
  control.addPermission('Endings', {
    principal: new ServicePrincipal('events.amazonaws.com'),
    sourceArn: rule.attrArn,
  });
}
