import { Duration } from 'aws-cdk-lib';
import { Effect, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { DefinitionBody, type IChainable, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import { LONGEST_RUN_DAYS } from '../lambdas/contract/control-plane';
import { approveDefinition } from '../statemachines/approve';
import { runDefinition } from '../statemachines/run';
import { scrubDefinition } from '../statemachines/scrub';
import { stackDefinition } from '../statemachines/stack';
import type { Functions } from '../statemachines/task';
import { Arns, rolePath, type MachineName, physicalName } from './names';

export function stateMachines(
  parent: Construct,
  functions: Functions,
  approvalTimeoutSeconds: number,
  stacksAtOnce?: number,
): Record<MachineName, StateMachine> {
  const stack = machine(parent, 'stack', (scope) => stackDefinition(scope, functions, approvalTimeoutSeconds));
  const run = machine(parent, 'run', (scope) => runDefinition(scope, functions, stack, stacksAtOnce));
  // The CDK's grant covers the executions of every machine whose name begins as the stack machine's does.
  const actions = ['states:DescribeExecution', 'states:StopExecution'];
  const notResources = [new Arns(parent).executions('stack')];
  run.addToRolePolicy(new PolicyStatement({ effect: Effect.DENY, actions, notResources }));
  const approve = machine(parent, 'approve', (scope) => approveDefinition(scope, functions));
  const scrub = machine(parent, 'scrub', (scope) => scrubDefinition(scope, functions));
  return { run, stack, approve, scrub };
}

/** The CDK gives the role what the definition's tasks need. */
function machine(parent: Construct, name: MachineName, define: (scope: Construct) => IChainable): StateMachine {
  const scope = new Construct(parent, name);
  return new StateMachine(scope, 'Machine', {
    stateMachineName: physicalName(name),
    definitionBody: DefinitionBody.fromChainable(define(scope)),
    timeout: Duration.days(LONGEST_RUN_DAYS),
    role: new Role(scope, 'Role', { path: rolePath(scope), assumedBy: new ServicePrincipal('states.amazonaws.com') }),
  });
}
