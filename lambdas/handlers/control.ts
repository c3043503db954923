import { DescribeExecutionCommand, SFNClient } from '@aws-sdk/client-sfn';
import { isNamed } from '../contract/errors';
import { runInput, stackCursor } from '../contract/tasks';
import { lockTask } from '../run/lock';
import { orderTask } from '../run/order';
import { releaseTask } from '../run/release';
import { summaryTask } from '../run/summary';
import type { ExecutionStatus } from '../store/lock';
import { handlerFor, OWN_CLIENT } from './entry';

const sfn = new SFNClient(OWN_CLIENT);

async function statusOf(executionArn: string): Promise<ExecutionStatus> {
  try {
    return (await sfn.send(new DescribeExecutionCommand({ executionArn }))).status === 'RUNNING' ? 'running' : 'ended';
  } catch (error) {
    if (isNamed(error, 'ExecutionDoesNotExist')) return 'unknown';
    throw error;
  }
}

export const handler = handlerFor({
  order: (services, input) => orderTask(services, runInput.parse(input)),
  lock: (services, input) => lockTask({ ...services, statusOf }, stackCursor.parse(input)),
  release: (services, input) => releaseTask(services, stackCursor.parse(input)),
  summary: (services, input) => summaryTask(services, runInput.parse(input)),
});
