import { Validations } from 'aws-cdk-lib';
import { CfnManagedPolicy, CfnPolicy } from 'aws-cdk-lib/aws-iam';
import { CfnFunction } from 'aws-cdk-lib/aws-lambda';
import { CfnBucket } from 'aws-cdk-lib/aws-s3';
import { CfnStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct, IConstruct } from 'constructs';

type Acknowledgement = [rule: string, applies: (construct: IConstruct) => boolean, reason: string];

const at = (path: string) => (construct: IConstruct) => construct.node.path.endsWith(`/${path}`);
const isPolicy = (construct: IConstruct): boolean =>
  construct instanceof CfnPolicy || construct instanceof CfnManagedPolicy;
const isMachine = (construct: IConstruct): boolean => construct instanceof CfnStateMachine;

/** Where the control plane departs from cdk-nag's AWS Solutions pack, and why. */
const ACKNOWLEDGEMENTS: Acknowledgement[] = [
  [
    'IAM4',
    at('Roles/deploy'),
    "It deploys any app, as the CDK's own execution role does. Only the wave function can assume it, and it is denied the control plane.",
  ],
  ['IAM4', at('Roles/plan'), 'A plan reads resources of any type. Secret values and stored data are denied to it.'],
  [
    'IAM5',
    isPolicy,
    "Wildcards stand for names that exist only at run time: keys under a fixed folder, executions of one machine, versions of one function, the CDK's roles in any region, and the secrets and macros that a template names.",
  ],
  [
    'S1',
    (construct) => construct instanceof CfnBucket,
    'Every write to state is kept as a version, and each run records its requester. Access logs would need a third bucket that only grows; CloudTrail data events serve those who need them.',
  ],
  [
    'SF1',
    isMachine,
    'Step Functions keeps the whole history of a standard execution for 90 days, and the functions log each task.',
  ],
  ['SF2', isMachine, 'The events of a run time every operation, and "cdkwave report" draws them.'],
  [
    'L1',
    (construct) => construct instanceof CfnFunction,
    'The runtime is pinned, and moves with a release of cdkwave.',
  ],
];

export function acknowledge(scope: Construct): void {
  for (const construct of scope.node.findAll()) {
    for (const [rule, , reason] of ACKNOWLEDGEMENTS.filter(([, applies]) => applies(construct))) {
      Validations.of(construct).acknowledge({ id: `AwsSolutions-${rule}`, reason });
    }
  }
}
