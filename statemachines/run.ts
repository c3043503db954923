import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { DEFAULT_APPROVAL_TIMEOUT_SECONDS, LOOK_AGAIN_SECONDS } from '../lambdas/contract/control-plane';
import type { RunCursor } from '../lambdas/contract/tasks';
import { endAfter, type Functions, lambdaTask, tokenTask, WITHOUT_ERROR } from './task';

/**
 * One execution is one CLI command, over one or more stacks. Its name is the run's id.
 *
 *     order    → as dispatch, whose first turn it takes once it has accepted the request
 *     dispatch → wait      stacks are at work in executions of their own, or a release's question is open
 *              → summary   every stack has ended
 *              → succeeded or failed, if it has written the run's result itself
 *     wait     → dispatch  a stack has committed, ended or come to a question, or nothing has happened for a while
 *              → hear      the same, while a release's question is open
 *     hear     → dispatch
 *     summary  → succeeded or failed
 *
 * A task that keeps crashing leads to `summary`, which writes the result that the CLI is waiting for. How the stacks
 * stand lies in S3, so the payloads do not grow with them.
 */
export function runDefinition(
  scope: Construct,
  functions: Functions,
  approvalTimeoutSeconds = DEFAULT_APPROVAL_TIMEOUT_SECONDS,
): sfn.IChainable {
  const order = lambdaTask(
    scope,
    functions,
    'order',
    'Check the request, and start the stacks that wait for no other.',
  );
  const dispatch = lambdaTask(
    scope,
    functions,
    'dispatch',
    'Start each stack the moment those that it needs have committed.',
  );
  const lookAgain = Math.min(LOOK_AGAIN_SECONDS, approvalTimeoutSeconds);
  const wait = tokenTask(
    scope,
    functions,
    'wait',
    lookAgain,
    'Wait for news of a stack, or for a decision on the release.',
  );
  const hear = lambdaTask(scope, functions, 'hear', "Look for a decision on the release's question.");
  const summary = lambdaTask(scope, functions, 'summary', "Gather the stacks' results into the run's.");
  const end = endAfter(scope, summary, {
    error: 'RunFailed',
    cause: 'Run "cdkwave attach" with the run id to see why.',
  });

  const pause = new sfn.Wait(scope, 'pause', {
    comment: 'No time at all, until a run has taken so many turns that its history could fill up.',
    time: sfn.WaitTime.secondsPath('$.waitSeconds'),
  });
  const route = new sfn.Choice(scope, 'what next?')
    .when(nextIs('wait'), pause.next(wait))
    .when(nextIs('end'), end)
    .otherwise(summary);
  const woken = new sfn.Choice(scope, 'asking?').when(sfn.Condition.isPresent('$.stage'), hear).otherwise(dispatch);

  wait.addCatch(woken, WITHOUT_ERROR).next(woken);
  hear.addCatch(summary, WITHOUT_ERROR).next(dispatch);
  for (const task of [order, dispatch]) task.addCatch(summary, WITHOUT_ERROR).next(route);
  return order;
}

function nextIs(next: RunCursor['next']): sfn.Condition {
  return sfn.Condition.stringEquals('$.next', next);
}
