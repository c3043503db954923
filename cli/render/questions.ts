import type { Answer, Question } from '../../lambdas/contract/approval';
import { approveLink, type ControlPlaneInfo } from '../../lambdas/contract/control-plane';
import type { Text } from '../text';
import { changeLines } from './changes';

/** The plan that a question is about, shown before its prompt. */
export function questionLines({ stack, changes }: Question): Text[] {
  return changeLines(stack, changes, { recursive: true });
}

export function howToAnswer(asked: Question, info: ControlPlaneInfo, flags: string): Text[] {
  const { runId, question, stack, planHash } = asked;
  const input: Answer = { runId, question, planHash, decision: 'approve' };
  return [
    `  To approve:      cdkwave approve ${runId} --stack ${stack}${flags}`,
    `  To reject:       cdkwave reject ${runId} --stack ${stack}${flags}`,
    `  In the console:  start ${approveLink(info)}`,
    `                   with ${JSON.stringify(input)}`,
  ];
}
