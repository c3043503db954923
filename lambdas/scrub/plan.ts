import * as z from 'zod';
import { placeOf } from '../contract/accounts';
import { topLevelOf } from '../contract/address';
import { failure } from '../contract/errors';
import type { StackRef } from '../contract/keys';
import { finding, scrubRequest, scrubRunKeys } from '../contract/scrub';
import { sender } from '../contract/sender';
import { getJson, type Objects } from '../store/objects';

// What scrub's tasks leave for each other in the runs bucket. None of it holds a value.

/** A top-level stack, and what the bucket's listing showed of it. */
const target = z.object({
  name: z.string(),
  region: z.string(),
  /** Absent for the home account. */
  account: z.string().optional(),
  /** Its record lies at the version 1 key. */
  legacy: z.boolean(),
  /** The scopes that have a record, a journal, and a purge that was cut short. */
  scopes: z.array(z.string()),
  journals: z.array(z.string()),
  purges: z.array(z.string()),
  remembered: z.boolean(),
  /** Its place in the request, when the app's templates were uploaded. */
  upload: z.number().optional(),
  malformedTree: z.boolean().optional(),
  /** The run scrubs it. Any other is only read, as a producer. */
  covered: z.boolean(),
});
export type Target = z.infer<typeof target>;

export const scrubPlan = scrubRequest.pick({ requester: true, options: true, parameters: true }).extend({
  /** Who IAM proved to have asked. Absent for the sweep, and if the requester is only claimed. */
  sender: sender.optional(),
  startedAt: z.string(),
  /** Why the state bucket could not be listed. `targets` then holds only the stacks of the request. */
  unlisted: z.string().optional(),
  /** By account, why its secrets cannot be read. No batch holds a stack of such an account. */
  unreachable: z.record(z.string(), failure).default({}),
  /** The removed accounts that have left only history. Nothing of theirs is covered. */
  retired: z.array(z.string()).optional(),
  /** Every stack of the bucket and of the request. */
  targets: z.array(target),
  /** Places in `targets`. */
  batches: z.array(z.array(z.number())),
  waves: z.array(z.array(z.number())),
});
export type ScrubPlan = z.infer<typeof scrubPlan>;

export const outcome = z.object({
  target: z.number(),
  state: z.enum(['examined', 'not-examined', 'not-deployed', 'busy', 'refused']),
  failure: failure.optional(),
  findings: z.array(finding),
  /** For `--verbose`. */
  notes: z.array(z.string()),
  purged: z.number(),
  /** Its upload was just what is deployed. */
  asDeployed: z.boolean().optional(),
});
export type Outcome = z.infer<typeof outcome>;
export const outcomes = z.array(outcome);

/** By the region, or the account and region, as `placeOf` has it. */
export const indexOutcome = z.record(
  z.string(),
  z.object({ written: z.boolean(), purged: z.number(), failure: failure.optional() }),
);
export type IndexOutcome = z.infer<typeof indexOutcome>;

export function readPlan(runs: Objects, runId: string): Promise<ScrubPlan | undefined> {
  return getJson(runs, scrubRunKeys.plan(runId), scrubPlan);
}

/** The same for a top-level stack and for those nested in it. */
export function idOf(stack: StackRef): string {
  return `${topLevelOf(stack.name)} ${placeOf(stack)}`;
}

/** Only templates, history or earlier S3 versions can be left of it. */
export function isGone({ scopes, journals, purges }: Target): boolean {
  return scopes.length + journals.length + purges.length === 0;
}

const MOST_STACKS_READ_WHOLE = 10;

/** A scrub of more stacks passes over the files that can hold nothing new, until it finds a plaintext elsewhere. */
export function readsKeptFilesWhole({ options, targets }: ScrubPlan): boolean {
  return options.purgeHistory || targets.filter(({ covered }) => covered).length <= MOST_STACKS_READ_WHOLE;
}

export function scopeIn(recordName: string): string {
  return recordName.split('~').slice(1).join('~');
}
