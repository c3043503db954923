import type { StackResult } from '../contract/results';
import type { Verdict } from './command';

/** Exit code 2 if a stack ended with something left over, and else 0. */
export function leftoverVerdict(stacks: StackResult[], wording: { cause?: string; remedy?: string } = {}): Verdict {
  if (!stacks.some(({ status }) => status === 'partial')) return { exitCode: 0 };
  const left = stacks.flatMap(({ leftovers }) => leftovers).filter(({ kind }) => kind !== 'retained').length;
  const cancelled = stacks.filter(({ status }) => status === 'cancelled').length;
  const message = [
    wording.cause ?? `${left} resource(s) that should be gone may still exist in AWS.`,
    wording.remedy ?? 'Follow the warning for each resource.',
    ...(cancelled > 0 ? [`${cancelled} stack(s) were cancelled.`] : []),
  ].join(' ');
  return { exitCode: 2, failure: { code: 'PartialFailureError', message } };
}
