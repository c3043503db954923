import * as z from 'zod';
import { changes } from './changes';
import { driftFinding } from './drift';
import { driftSweepReport } from './drift-sweep';
import { failure } from './errors';
import { json } from './json';
import { handlerLog } from './logs';
import { postponement } from './postponed';
import { command, runOptions } from './request';
import { scrubReport } from './scrub';

/**
 * Something that is still in AWS, or may be, though the stack no longer wants it.
 *
 * - `skipped`: it should have been deleted, and was not. `message` says whether a later run tries again.
 * - `predecessor`: the old resource of a replacement. Nothing tries again.
 * - `retained`: its `DeletionPolicy`, or the user, asked for it to stay. It does not affect the exit code.
 */
export const leftover = z.object({
  kind: z.enum(['skipped', 'predecessor', 'retained']),
  /** `Parent~Child` inside a nested stack. */
  stack: z.string(),
  logicalId: z.string(),
  path: z.string(),
  resourceType: z.string(),
  physicalId: z.string().optional(),
  /** The cause in a few words, for its row: `skipped (state record has no physical id)`. */
  reason: z.string(),
  /** The whole warning, with the remedy last. */
  message: z.string(),
  /** For a custom resource whose Delete failed. */
  log: handlerLog.optional(),
});
export type Leftover = z.infer<typeof leftover>;

/** The stack's own resources. What happens inside a nested stack counts as one update of its row. */
export const counts = z.object({
  created: z.number(),
  /** Replacements included. */
  updated: z.number(),
  deleted: z.number(),
  unchanged: z.number(),
  /** Only `import` has it, and counts those of nested stacks too. */
  imported: z.number().optional(),
  /** Those that came to another address in this stack, nested stacks included. Absent when there are none. */
  moved: z.number().optional(),
});
export type Counts = z.infer<typeof counts>;

const nestedCounts = counts.pick({ created: true, updated: true, deleted: true });
export type NestedCounts = z.infer<typeof nestedCounts>;

export const stackResult = z.object({
  stack: z.string(),
  region: z.string(),
  /** Absent for the home account. */
  account: z.string().optional(),
  /** `partial`: nothing failed, but something was left over. `cancelled`: it never began. */
  status: z.enum(['succeeded', 'partial', 'failed', 'cancelled']),
  /** For a stack that was cancelled: what finishes the sentence "Cancelled, because ...". */
  cancelledBecause: z.string().optional(),
  /** The first real cause, then any others. */
  failures: z.array(failure),
  /** `kept`: changes are left in place for a later `cdkwave rollback`. Absent when there was nothing to undo. */
  rollback: z.enum(['completed', 'failed', 'kept']).optional(),
  /** The stack became what the run asked for. */
  committed: z.boolean(),
  /** Set on a stack that failed, when its journal proves that the run changed neither AWS nor a record. */
  unchanged: z.boolean().optional(),
  /** Whether the stack's history keeps changes of this run. Absent where the run opened no journal, or closed none. */
  changed: z.boolean().optional(),
  counts,
  /** What was done inside its nested stacks, at any depth. Absent when that is nothing. */
  nestedCounts: nestedCounts.optional(),
  leftovers: z.array(leftover),
  /** The stack has committed, and keeps old exports and resources that other stacks still use. */
  postponed: postponement.optional(),
  /** The stacks outside the run whose postponed clean-up was waiting for this one. */
  frees: postponement.shape.readers.optional(),
  /** How many `Fn::GetAtt` values were guessed, by record name. */
  guesses: z.record(z.string(), z.number()),
  /** The run's warnings, such as an output that was skipped. A preview has them in `changes`. */
  warnings: z.array(z.string()).optional(),
  /** Construct paths of the resources that the local emulator only pretended to make. */
  pretended: z.array(z.string()),
  /** By output name, with sealed values as `***`. */
  outputs: z.record(z.string(), json),
  /** For `diff` and `--dry-run`. */
  changes: changes.optional(),
  /** For `drift`: every resource, clean or not. */
  drift: z.array(driftFinding).optional(),
  /** For `drift`: the run that was changing the stack meanwhile, so that what differs need not be drift. */
  changedBy: z.string().optional(),
  durationMs: z.number(),
});
export type StackResult = z.infer<typeof stackResult>;

export const runResult = z.object({
  runId: z.string(),
  /** Absent, like `options`, when the request could not be read. */
  command: command.optional(),
  options: runOptions.optional(),
  exitCode: z.union([z.literal(0), z.literal(1), z.literal(2)]),
  /** Why the run as a whole failed, where no stack's failure says it: a refused request, or `PartialFailureError`. */
  failure: failure.optional(),
  /** In the order in which they ended, so the first one that failed holds the first cause. */
  stacks: z.array(stackResult),
  /** Only a scrub has it, in place of `command`, `options` and `stacks`. */
  scrub: scrubReport.optional(),
  /** Only the nightly drift sweep has it, in the same way. */
  driftSweep: driftSweepReport.optional(),
  startedAt: z.string(),
  finishedAt: z.string(),
});
export type RunResult = z.infer<typeof runResult>;
