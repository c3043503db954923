import {
  DescribeExecutionCommand,
  SendTaskFailureCommand,
  SendTaskSuccessCommand,
  SFNClient,
  StartExecutionCommand,
  StopExecutionCommand,
} from '@aws-sdk/client-sfn';
import type { DecisionServices } from '../approval/decisions';
import { physicalNameOf, type Settings } from '../contract/control-plane';
import { environmentOf } from '../contract/environment';
import { isNamed } from '../contract/errors';
import type { StackExecutions } from '../run/run-services';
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

export function stackExecutions({ account, region }: Settings): StackExecutions {
  const prefix = `arn:${environmentOf(account, region).partition}:states:${region}:${account}`;
  const machine = physicalNameOf('stack');
  const arnOf = (name: string): string => `${prefix}:execution:${machine}:${name}`;
  const statusOf = (name: string): ReturnType<StackExecutions['statusOf']> => executions.statusOf(arnOf(name));
  return {
    statusOf,
    async start(name, cursor) {
      const input = { stateMachineArn: `${prefix}:stateMachine:${machine}`, name, input: JSON.stringify(cursor) };
      await sfn.send(new StartExecutionCommand(input)).catch((error: unknown) => {
        if (!isNamed(error, 'ExecutionAlreadyExists')) throw error;
      });
    },
    async stop(name) {
      await sfn.send(new StopExecutionCommand({ executionArn: arnOf(name) })).catch(async (error: unknown) => {
        if (!isNamed(error, 'ExecutionDoesNotExist') && (await statusOf(name)) === 'running') throw error;
      });
    },
  };
}

export function wake(token: string): Promise<void> {
  return executions.tokens.send(token);
}
