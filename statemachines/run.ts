import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import { StepFunctionsStartExecution } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import type { Construct } from 'constructs';
import type { StackCursor } from '../lambdas/contract/tasks';
import { endAfter, type Functions, lambdaTask, WHILE_THROTTLED, WITHOUT_ERROR } from './task';

const STACKS_AT_ONCE = 10;

/** Errors of the call that starts an execution. One that started and then failed is `States.TaskFailed`. */
const COULD_NOT_START = [
  'StepFunctions.AWSStepFunctionsException',
  'StepFunctions.ExecutionLimitExceededException',
  'StepFunctions.SdkClientException',
  'StepFunctions.ThrottlingException',
];

const RUN = { 'contract.$': '$.contract', 'runId.$': '$.runId' };
const FIRST_TURN = { next: 'lock', waitSeconds: 0, turn: 0 } satisfies Partial<StackCursor>;

/**
 * One execution is one CLI command, over one or more stacks. Its name is the run's id.
 *
 *     order → for each tier of stacks, in turn → for each of its stacks, side by side → a `stack` execution
 *           → summary → succeeded or failed
 *
 * Every way leads to `summary`, which writes the result that the CLI is waiting for. Stacks leave their results in S3,
 * so none is passed along here and the payloads do not grow with them.
 */
export function runDefinition(
  scope: Construct,
  functions: Functions,
  stackMachine: sfn.IStateMachine,
  stacksAtOnce = STACKS_AT_ONCE,
): sfn.IChainable {
  const order = lambdaTask(scope, functions, 'order', 'Check the request, and sort its stacks into tiers.');
  const summary = lambdaTask(scope, functions, 'summary', "Gather the stacks' results into the run's.");

  const stack = new StepFunctionsStartExecution(scope, 'stack', {
    comment: 'Run one stack to its end. A name can be used only once, so no retry starts a stack twice.',
    stateMachine: stackMachine,
    integrationPattern: sfn.IntegrationPattern.RUN_JOB,
    name: sfn.JsonPath.format('{}-{}', sfn.JsonPath.stringAt('$.runId'), sfn.JsonPath.stringAt('$.stack')),
    input: sfn.TaskInput.fromObject({ ...RUN, 'stack.$': '$.stack', ...FIRST_TURN }),
    resultPath: sfn.JsonPath.DISCARD,
    outputPath: sfn.JsonPath.DISCARD,
  });
  const carryOn = new sfn.Pass(scope, 'carry on', {
    comment: 'An uncaught failure would stop the stacks beside this one in the middle of their work.',
    outputPath: sfn.JsonPath.DISCARD,
  });
  stack
    .addRetry({
      ...WHILE_THROTTLED,
      errors: COULD_NOT_START,
    })
    .addCatch(carryOn, WITHOUT_ERROR);

  const eachStack = new sfn.Map(scope, 'each stack', {
    itemsPath: '$.stacks',
    itemSelector: { ...RUN, 'stack.$': '$$.Map.Item.Value' },
    maxConcurrency: stacksAtOnce,
    resultPath: sfn.JsonPath.DISCARD,
    outputPath: sfn.JsonPath.DISCARD,
  }).itemProcessor(stack);

  const eachTier = new sfn.Map(scope, 'each tier of stacks', {
    comment: 'A stack comes in a later tier than those it depends on. A refused request has no tiers.',
    itemsPath: '$.waves',
    itemSelector: { ...RUN, 'stacks.$': '$$.Map.Item.Value' },
    maxConcurrency: 1,
    resultPath: sfn.JsonPath.DISCARD,
  }).itemProcessor(eachStack);

  order.addCatch(summary, WITHOUT_ERROR).next(eachTier);
  eachTier.addCatch(summary, WITHOUT_ERROR).next(summary);
  endAfter(scope, summary, { error: 'RunFailed', cause: 'Run "cdkwave attach" with the run id to see why.' });
  return order;
}
