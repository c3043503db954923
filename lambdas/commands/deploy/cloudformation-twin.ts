import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import { describeStack } from '../../aws/cloudformation';
import { faultOf } from '../../aws/faults';
import { CdkwaveError, messageOf } from '../../contract/errors';
import type { PlanContext } from '../command';

/** A stack in one of these has no resources. */
const EMPTY = ['REVIEW_IN_PROGRESS', 'ROLLBACK_COMPLETE'];

/** A first deploy beside CloudFormation's stack of the same name would make everything a second time. */
export async function checkCloudFormationTwin(
  { job, working, access, append }: PlanContext,
  onTwin: 'refuse' | 'warn',
): Promise<void> {
  const { stack, run } = job;
  const isFirst = working.state.resources.size === 0 && !working.state.facts.get('')?.cdkwave?.templateHash;
  if (!isFirst || run.options.ignoreCloudformationStack) return;
  const warn = (text: string): void => append({ type: 'message', key: 'twin', level: 'WARNING', text });
  const twin = await describeStack(access.aws().client(CloudFormationClient), stack.name).catch((error: unknown) => {
    if (faultOf(error) !== 'refused') throw error;
    warn(
      `CloudFormation could not be asked whether it has a stack ${stack.name} too (cloudformation:DescribeStacks): ${messageOf(error)}`,
    );
    return undefined;
  });
  if (!twin || EMPTY.includes(twin.StackStatus ?? '')) return;
  const text = `CloudFormation has a stack ${stack.name} in ${stack.region}, so a deploy would make its resources a second time. Take them over with "cdkwave import ${stack.name}", or deploy with --ignore-cloudformation-stack to make new ones beside them.`;
  if (onTwin === 'warn') warn(text);
  else throw new CdkwaveError('CLOUDFORMATION_STACK_EXISTS', text);
}
