import * as sfn from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { REFUSALS } from '../lambdas/contract/approval';
import { type Functions, lambdaTask, WITHOUT_ERROR } from './task';

/**
 * One execution is one answer to a question, from an approver who has only the AWS console.
 *
 *     approve (check → record → send the token) → recorded, or a failure that names the refusal
 *
 * Its input is an `Answer`, which the question's notice spells out.
 */
export function approveDefinition(scope: Construct, functions: Functions): sfn.IChainable {
  const approve = lambdaTask(scope, functions, 'approve', 'Check the answer, record the decision, and wake the run.');
  const crashed = new sfn.Fail(scope, 'crashed', {
    error: 'INTERNAL',
    cause: 'The answer may not have been recorded. Start another execution with the same input.',
  });
  const outcomeIs = (outcome: string): sfn.Condition => sfn.Condition.stringEquals('$.outcome', outcome);

  const route = new sfn.Choice(scope, 'recorded?').when(outcomeIs('RECORDED'), new sfn.Succeed(scope, 'recorded'));
  for (const [error, cause] of Object.entries(REFUSALS)) {
    route.when(outcomeIs(error), new sfn.Fail(scope, error, { error, cause }));
  }
  return approve.addCatch(crashed, WITHOUT_ERROR).next(route.otherwise(crashed));
}
