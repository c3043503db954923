import { CloudFormationClient, ListChangeSetsCommand, type Stack } from '@aws-sdk/client-cloudformation';
import type { Aws } from '../../aws/aws';
import { describeStack, isEmpty, listResources } from '../../aws/cloudformation';
import { own } from '../../contract/json';
import type { HandoverMark } from '../handover-mark';

export const CHANGE_SET_PREFIX = 'cdkwave-export-';

/** What CloudFormation has under one stack's name. */
export interface Standing {
  stack?: Stack;
  resources: Awaited<ReturnType<typeof listResources>>;
}

export async function lookAt(aws: Aws, name: string): Promise<Standing> {
  const client = aws.client(CloudFormationClient);
  const stack = await describeStack(client, name);
  return { stack, resources: !stack || isEmpty(stack) ? new Map() : await listResources(client, name) };
}

/** A stack that has only change sets so far. */
export function isDraft(stack: Stack | undefined): boolean {
  return stack?.StackStatus === 'REVIEW_IN_PROGRESS';
}

/** Whether a stack is one that no export of ours made. A draft is ours if all of its change sets are. */
export async function isAnothers(
  aws: Aws,
  { stack }: Standing,
  scope: string,
  mark: HandoverMark | undefined,
): Promise<boolean> {
  if (!stack || stack.StackId === own(mark?.stacks, scope)) return false;
  if (!isDraft(stack)) return true;
  const command = new ListChangeSetsCommand({ StackName: stack.StackName });
  const { Summaries = [] } = await aws.client(CloudFormationClient).send(command);
  return Summaries.some(({ ChangeSetName = '' }) => !ChangeSetName.startsWith(CHANGE_SET_PREFIX));
}
