import { Duration } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import { LambdaInvoke } from 'aws-cdk-lib/aws-stepfunctions-tasks';
import type { Construct } from 'constructs';
import { LOOK_AGAIN_SECONDS } from '../lambdas/contract/control-plane';
import { type FunctionName, type TaskName, TASKS } from '../lambdas/contract/tasks';

export type Functions = Record<FunctionName, IFunction>;

/** A catcher that passes on the state's input and drops the error, whose text is not ours to carry around. */
export const WITHOUT_ERROR: sfn.CatchProps = { resultPath: sfn.JsonPath.DISCARD };

/** About an hour in all. A new account runs few Lambdas at once, and a wave can hold its place for 15 minutes. */
export const WHILE_THROTTLED: sfn.RetryProps = {
  interval: Duration.seconds(2),
  backoffRate: 2,
  maxDelay: Duration.seconds(60),
  maxAttempts: 120,
  jitterStrategy: sfn.JitterType.FULL,
};

/** Handlers return what went wrong as data, so an error here is a Lambda that crashed or timed out. */
const AFTER_A_CRASH: sfn.RetryProps = {
  errors: [sfn.Errors.ALL],
  interval: Duration.seconds(1),
  backoffRate: 2,
  maxAttempts: 5,
};

export interface TaskOptions {
  /** Where the answer goes. By default it replaces the state's input. */
  resultPath?: string;
  throttledRetries?: number;
}

/** A state that sends a `TaskEvent` to the task's function and outputs its answer. Every task is safe to run twice. */
export function lambdaTask(
  scope: Construct,
  functions: Functions,
  task: TaskName,
  comment: string,
  { resultPath, throttledRetries = WHILE_THROTTLED.maxAttempts }: TaskOptions = {},
): sfn.TaskStateBase {
  return new LambdaInvoke(scope, task, {
    comment,
    lambdaFunction: functions[functionOf(task)],
    payload: sfn.TaskInput.fromObject({ task, 'execution.$': '$$.Execution', 'input.$': '$' }),
    payloadResponseOnly: true,
    resultPath,
    retryOnServiceExceptions: false,
  })
    .addRetry({ ...WHILE_THROTTLED, maxAttempts: throttledRetries, errors: ['Lambda.TooManyRequestsException'] })
    .addRetry(AFTER_A_CRASH);
}

/**
 * A state that hands its function a task token, and waits for that to come back. What comes with the token is
 * dropped, since whoever holds one can send anything. No heartbeat is ever sent, so that timeout is only a way to wake.
 */
export function tokenTask(
  scope: Construct,
  functions: Functions,
  task: 'ask' | 'wait',
  timeoutSeconds: number,
  comment: string,
): sfn.TaskStateBase {
  const after = (seconds: number): sfn.Timeout => sfn.Timeout.duration(Duration.seconds(seconds));
  return new LambdaInvoke(scope, task, {
    comment,
    lambdaFunction: functions[functionOf(task)],
    integrationPattern: sfn.IntegrationPattern.WAIT_FOR_TASK_TOKEN,
    payload: sfn.TaskInput.fromObject({
      task,
      'execution.$': '$$.Execution',
      input: { 'cursor.$': '$', token: sfn.JsonPath.taskToken },
    }),
    taskTimeout: after(timeoutSeconds),
    heartbeatTimeout: timeoutSeconds > LOOK_AGAIN_SECONDS ? after(LOOK_AGAIN_SECONDS) : undefined,
    resultPath: sfn.JsonPath.DISCARD,
    retryOnServiceExceptions: false,
  })
    .addRetry({ errors: [sfn.Errors.TIMEOUT, sfn.Errors.HEARTBEAT_TIMEOUT], maxAttempts: 0 })
    .addRetry({ ...WHILE_THROTTLED, errors: ['Lambda.TooManyRequestsException'] })
    .addRetry(AFTER_A_CRASH);
}

/** Ends the execution as its last task says, with an `Ended`. A last task that keeps crashing fails it too. */
export function endAfter(scope: Construct, last: sfn.TaskStateBase, failure: sfn.FailProps): sfn.Choice {
  const failed = new sfn.Fail(scope, 'failed', failure);
  const end = new sfn.Choice(scope, 'succeeded?')
    .when(sfn.Condition.booleanEquals('$.succeeded', true), new sfn.Succeed(scope, 'succeeded'))
    .otherwise(failed);
  last.addCatch(failed, WITHOUT_ERROR).next(end);
  return end;
}

function functionOf(task: TaskName): FunctionName {
  const name = (Object.keys(TASKS) as FunctionName[]).find((name) => TASKS[name].some((own) => own === task));
  if (!name) throw new Error(`No function runs the task ${task}.`);
  return name;
}
