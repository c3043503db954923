import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { DEFAULT_APPROVAL_TIMEOUT_SECONDS } from '../lambdas/contract/control-plane';
import type { StackCursor } from '../lambdas/contract/tasks';
import { endAfter, type Functions, lambdaTask, tokenTask, WITHOUT_ERROR } from './task';

/**
 * One execution deploys, destroys, rolls back or compares one stack.
 *
 *     lock     → lock      another run holds the stack
 *              → plan      the stack is ours
 *              → release   the wait timed out, or the stack is not to be touched
 *     plan     → wave      there is work to do, or a dead run's journal to settle first
 *              → release   a diff, a dry run, or a plan that was refused
 *     wave     → wave      only long waits remain, or the Lambda's time is nearly spent
 *              → plan      the dead run's journal is settled, or a deferred nested stack's turn has come
 *              → ask       a gate holds all that is left
 *              → release   the graph is done, or has been rolled back
 *     ask      → answer    the task token came back, or the wait timed out
 *     answer   → wave      a decision is stored: approved, rejected, expired or cancelled
 *              → ask       none is, whatever the token said
 *     release  → succeeded or failed
 *
 * Each task answers with a `StackCursor`: which task is next, and how long to sleep first. Everything else lies in S3,
 * so a turn of the loop costs the same few bytes and a fixed number of history events, whatever the size of the stack.
 *
 * The tasks are in lambdas/run/, one file each, and `answer` is beside `ask`. What differs by command is in
 * lambdas/commands/.
 */
export function stackDefinition(
  scope: Construct,
  functions: Functions,
  approvalTimeoutSeconds = DEFAULT_APPROVAL_TIMEOUT_SECONDS,
): sfn.IChainable {
  const lock = lambdaTask(scope, functions, 'lock', "Take the stack's lock, or say how long to wait for it.");
  const plan = lambdaTask(scope, functions, 'plan', 'Compare the template with state, and make a graph of operations.');
  const wave = lambdaTask(scope, functions, 'wave', 'Start each operation the moment its dependencies are done.');
  const ask = tokenTask(scope, functions, 'ask', approvalTimeoutSeconds, 'Put the question, and wait for a decision.');
  const answer = lambdaTask(scope, functions, 'answer', 'Go on only if a decision is stored.');
  const release = lambdaTask(scope, functions, 'release', "Record the stack's result, and free its lock.");

  const route = new sfn.Choice(scope, 'what next?')
    .when(nextIs('lock'), lock)
    .when(nextIs('plan'), plan)
    .when(nextIs('wave'), wave)
    .when(nextIs('ask'), ask)
    .otherwise(release);

  const woken = new sfn.Pass(scope, 'token came back', { result: sfn.Result.fromBoolean(true), resultPath: '$.woken' });
  ask.addCatch(answer, WITHOUT_ERROR).next(woken).next(answer);

  const sleep = new sfn.Wait(scope, 'sleep', {
    comment: 'No Lambda runs, and nothing is billed, while a lock or a slow resource is waited for.',
    time: sfn.WaitTime.secondsPath('$.waitSeconds'),
  });
  const sleepFirst = new sfn.Choice(scope, 'sleep first?')
    .when(sfn.Condition.numberGreaterThan('$.waitSeconds', 0), sleep.next(route))
    .otherwise(route);

  // A task that keeps crashing hands `release` its own input, whose `next` tells which task it was.
  for (const task of [lock, plan, wave, answer]) task.addCatch(release, WITHOUT_ERROR).next(sleepFirst);

  endAfter(scope, release, { error: 'StackFailed', cause: 'Run "cdkwave attach" with the run id to see why.' });
  return lock;
}

function nextIs(task: StackCursor['next']): sfn.Condition {
  return sfn.Condition.stringEquals('$.next', task);
}
