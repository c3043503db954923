import * as z from 'zod';
import { valueChange } from './changes';

/** What `drift` does about what it finds. `refresh` is `state refresh-observed`. */
export const driftAction = z.enum(['report', 'accept', 'revert', 'refresh']);

export const driftFinding = z.object({
  /** `Parent~Child` inside a nested stack. */
  stack: z.string(),
  logicalId: z.string(),
  path: z.string(),
  resourceType: z.string(),
  physicalId: z.string().optional(),
  /** `unreadable`: the read failed. `unsupported`: there is nothing in AWS to read, as for a custom resource. */
  status: z.enum(['clean', 'drifted', 'deleted', 'unreadable', 'unsupported']),
  /** `name` is a path such as `Environment.Variables.MODE`; `before` is what is recorded, and `after` what AWS has. */
  differences: z.array(valueChange),
  /** Properties that AWS does not give back, such as a function's code. */
  notCompared: z.array(z.string()),
  reason: z.string().optional(),
  /** The run did nothing about it, because it was not approved as it now is. */
  left: z.boolean().optional(),
  /** Only in the journal: it was read for a question, and has not been looked at since. */
  preview: z.boolean().optional(),
  /** Set once state and AWS agree again. */
  resolution: z.enum(['accepted', 'reverted']).optional(),
});
export type DriftFinding = z.infer<typeof driftFinding>;

export function isDrift({ status, resolution }: DriftFinding): boolean {
  return (status === 'drifted' || status === 'deleted') && resolution === undefined;
}
