import type { RunResult } from '../../lambdas/contract/results';
import type { Text } from '../text';
import { failureLines } from './failure';

export function scrubLines({ scrub, failure }: RunResult): Text[] {
  return [
    ...(scrub?.stacks.flatMap(({ lines }) => lines) ?? []),
    ...(scrub?.summary ?? []),
    ...(failure ? failureLines(failure) : []),
  ];
}
