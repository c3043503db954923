import {
  DescribeExecutionCommand,
  SendTaskFailureCommand,
  SendTaskSuccessCommand,
  SFNClient,
} from '@aws-sdk/client-sfn';
import type { DecisionServices } from '../approval/decisions';
import { isNamed } from '../contract/errors';
import { OWN_CLIENT } from './entry';

const sfn = new SFNClient(OWN_CLIENT);

function unlessSpent(error: unknown): void {
  if (!isNamed(error, 'TaskTimedOut', 'TaskDoesNotExist')) throw error;
}

/** What our Lambdas ask of Step Functions. */
export const executions: Pick<DecisionServices, 'statusOf' | 'tokens'> = {
  async statusOf(executionArn) {
    try {
      const { status } = await sfn.send(new DescribeExecutionCommand({ executionArn }));
      return status === 'RUNNING' ? 'running' : 'ended';
    } catch (error) {
      if (isNamed(error, 'ExecutionDoesNotExist')) return 'unknown';
      throw error;
    }
  },
  tokens: {
    async send(taskToken) {
      await sfn.send(new SendTaskSuccessCommand({ taskToken, output: '{}' })).catch(unlessSpent);
    },
    async fail(taskToken) {
      await sfn.send(new SendTaskFailureCommand({ taskToken, error: 'INTERNAL' })).catch(unlessSpent);
    },
  },
};
