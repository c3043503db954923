import * as z from 'zod';
import { decision } from './approval';
import { driftFinding } from './drift';
import { failure } from './errors';
import { attribution } from './history';
import { json, jsonObject } from './json';
import { handlerLog } from './logs';
import { move } from './moves';
import { leftover } from './results';
import { resourceRecord, stackFacts } from './state';

// What a stack's journal holds. It is stored, so a later release must be able to read every entry here.

/** The version of an S3 object that a plan was approved with, and the property that names the object. */
export const pin = z.object({ property: z.string(), bucket: z.string(), key: z.string(), version: z.string() });
export type Pin = z.infer<typeof pin>;

/** A field that this kind of operation does not have. Naming it lets code read the field from an operation of any kind. */
const absent = z
  .unknown()
  .transform(() => undefined)
  .optional();

const common = z.object({
  id: z.string(),
  runId: z.string(),
  address: z.string(),
  /** As users see it. One with no label, such as a change of dependencies alone, is neither shown nor counted. */
  label: z.enum(['CREATE', 'UPDATE', 'REPLACE', 'DELETE', 'IMPORT', 'MOVE']).optional(),
  resourceType: z.string(),
  path: z.string(),
  /** The client token, and the value of the operation's tag. */
  token: z.string(),
  stackId: z.string(),
  pin: pin.optional(),
  /** The values of its secrets when it began, sealed. An answer that is read after a rotation may repeat them. */
  sentSecrets: z.array(z.string()).optional(),
  /** It is part of a rollback. */
  rollback: z.boolean().optional(),
  /** No rollback undoes it. */
  final: z.boolean().optional(),
  /** The operation that no longer needs undoing once this one is done. */
  undoes: z.string().optional(),
  /** Slots that it gives up and must leave as they are, because they have become another's. */
  foreignSlots: z.array(z.string()).optional(),
  /** What the run's report says once this is done. */
  report: leftover.optional(),
  /** The record that it starts from, and the one that it leads to. */
  before: absent,
  after: absent,
  /** The live record that it takes the place of. That resource is deleted after the commit. */
  replaces: absent,
  /** The key of the pending delete or orphan that it acts on, in place of the live record. */
  discard: absent,
  /** It makes way for a resource of the same name, before the commit. */
  deleteFirst: absent,
});

/** An `UpdatePolicy` that an update follows. `prepared` is what was worked out for it before its first call. */
const rollout = z.object({ policy: jsonObject, prepared: jsonObject });

const [record, key, flag] = [resourceRecord.optional(), z.string().optional(), z.boolean().optional()];
const change = { before: resourceRecord, after: resourceRecord };

/**
 * Gives a resource another address, and makes no call. Its `address` is the one in this stack: where it goes, or with no
 * `after`, where it left for another stack. `facts` go with a nested stack's row, and are keyed by where that goes.
 * Those that were made at once have one `token`.
 */
const moveOperation = common.extend({
  kind: z.literal('move'),
  move,
  before: resourceRecord,
  after: record,
  facts: z.record(z.string(), stackFacts).optional(),
});

/**
 * Something done to one resource. It carries the records that it needs, so that a run with no app and no plan can
 * finish it or undo it.
 */
export const operation = z.discriminatedUnion('kind', [
  // `name` is the one that was generated for it. `gone` is the record of a resource that someone else has deleted.
  common.extend({
    kind: z.literal('create'),
    after: resourceRecord,
    replaces: record,
    gone: record,
    /** The addresses of the deployed resources that read it. */
    readers: z.array(z.string()).optional(),
    name: z.string().optional(),
  }),
  // An update of something that an earlier run left behind, which makes it part of the stack again.
  common.extend({ kind: z.literal('adopt'), ...change, replaces: record, discard: z.string() }),
  // With `orReplace`, one that AWS declines to make in place is dropped, and its task decides again.
  common.extend({ kind: z.literal('update'), ...change, rollout: rollout.optional(), orReplace: flag }),
  // With `unprotect`, its deletion protection is turned off first.
  common.extend({
    kind: z.literal('delete'),
    before: resourceRecord,
    discard: key,
    deleteFirst: flag,
    snapshot: flag,
    unprotect: flag,
  }),
  // Writes `after` to state, or with none removes the record. It makes no call.
  common.extend({ kind: z.literal('record'), before: record, after: record, discard: key }),
  // Undoes a replacement in state, and leaves the new resource to be deleted.
  common.extend({ kind: z.literal('restore'), ...change }),
  // Drops the record, or with `orphan` moves it to the stack's orphans, and leaves the resource in AWS.
  common.extend({ kind: z.literal('retain'), before: resourceRecord, discard: key, orphan: flag }),
  moveOperation,
  // Changes nothing. It stands for an operation that failed before it began, or was passed over.
  common.extend({ kind: z.literal('none'), before: record, discard: key, deleteFirst: flag }),
]);
export type Operation = z.infer<typeof operation>;
export type OperationOf<Kind extends Operation['kind']> = Extract<Operation, { kind: Kind }>;

/** A resource that exists, with its attributes as they may be stored. */
export const resource = z.object({
  physicalId: z.string(),
  attributes: jsonObject,
  ref: z.string().optional(),
  pretended: z.boolean().optional(),
  birthmark: z.string().optional(),
});
export type Resource = z.infer<typeof resource>;

/** A resource of ours that has no live record, and is still to be deleted. */
export const pendingDelete = z.object({
  key: z.string(),
  /** `predecessor` is the old resource of a replacement, and `leftover` one that a failed run created. */
  kind: z.enum(['predecessor', 'leftover']),
  runId: z.string(),
  address: z.string(),
  record: resourceRecord,
  /** It was there before the run that took it on, and may hold data, so it is never deleted. */
  adopted: z.boolean().optional(),
  /** Its create failed, so its id may be made up. */
  unfinished: z.boolean().optional(),
  /** The run that put it here, where that is not the run that made it. */
  since: z.string().optional(),
});
export type PendingDelete = z.infer<typeof pendingDelete>;

/** An operation was refused just after a role changed, and is tried again. */
export const retry = z.object({
  /** How many tokens its requests have used up. The next token follows from it. */
  count: z.number(),
  /** When the latest try was to begin. */
  at: z.number(),
  /** The refusal that it fails with if it is given up. */
  failure,
  /** What is still to begin: the `removal` of the resource that the last try half made, or the `request` itself. */
  due: z.enum(['removal', 'request']).optional(),
});
export type Retry = z.infer<typeof retry>;

export const progress = z.object({
  /** How many of the operation's stages are done. */
  stage: z.number(),
  checkpoint: json.optional(),
  resource: resource.optional(),
  resumeAt: z.number().optional(),
  /** A mutating call got no clear answer, so it may or may not have taken effect. */
  doubt: z.boolean().optional(),
  /** How often that has been so. */
  doubts: z.number().optional(),
  /** A mutating call of this stage has taken effect. */
  mutated: z.boolean().optional(),
  retry: retry.optional(),
});
export type Progress = z.infer<typeof progress>;

/** A finished operation that a rollback has to undo. A failed update is one, if some of it may have been applied. */
export const undoable = z.object({ operation, physicalId: z.string().optional(), failed: z.boolean().optional() });
export type Undoable = z.infer<typeof undoable>;

/** Moves that happen all at once or not at all. With `partner`, that stack's journal has the other half, under the same id. */
export const shift = z.object({
  id: z.string(),
  partner: z.string().optional(),
  operations: z.array(moveOperation),
  /** What is still to be undone about the resources that it puts back. */
  undoables: z.array(undoable).optional(),
});
export type Shift = z.infer<typeof shift>;

const entryOf = <T extends string, S extends z.ZodRawShape>(
  type: T,
  shape: S,
): z.ZodObject<{ type: z.ZodLiteral<T>; at: z.ZodNumber } & S> =>
  z.object({ type: z.literal(type), at: z.number(), ...shape });

export const entry = z.discriminatedUnion('type', [
  // What earlier runs left for later ones, oldest first
  entryOf('undoable', { undoable }),
  entryOf('discard', { discard: pendingDelete }),
  // For the report. Each counts once, by its key.
  entryOf('leftover', { key: z.string(), leftover }),
  entryOf('message', { key: z.string(), level: z.enum(['NOTE', 'WARNING']), text: z.string() }),
  entryOf('guess', { key: z.string(), scope: z.string(), text: z.string() }),
  entryOf('surveyed', { address: z.string(), finding: driftFinding }),
  /** A new baseline for drift. */
  entryOf('observed', { address: z.string(), properties: jsonObject, birthmark: z.string().optional() }),
  // The steps of a run
  entryOf('opened', {
    runId: z.string(),
    command: z.string(),
    startedAt: z.string(),
    stackId: z.string(),
    stack: z.number(),
    /** For the stack's history, in case another run has to settle this one. */
    asked: attribution.optional(),
  }),
  entryOf('decided', { scope: z.string(), decision, passes: z.boolean() }),
  entryOf('wave', { turn: z.number() }),
  entryOf('reserving', {}),
  /** A revision of the plan has had its exports reserved, and its notes entered. */
  entryOf('revised', { number: z.number() }),
  /** The last change is done, and alarms are watched. `looked` follows each time that none had fired. */
  entryOf('baking', { until: z.number(), text: z.string() }),
  entryOf('looked', {}),
  entryOf('stopped', { failure }),
  entryOf('rollingBack', {}),
  entryOf('committed', { facts: z.record(z.string(), stackFacts), failures: z.array(failure) }),
  entryOf('closing', {}),
  /** A wave died. Its calls may land until `quietAt`. With `by`, another run has come to settle this one. */
  entryOf('interrupted', { quietAt: z.number(), by: z.string().optional() }),
  /** Announces a shift, which changes nothing until `moved` says that it has happened. */
  entryOf('moving', { shift }),
  entryOf('moved', { id: z.string(), happened: z.boolean() }),
  // The steps of an operation
  entryOf('intent', { operation }),
  entryOf('progress', { id: z.string(), progress }),
  entryOf('done', { id: z.string(), resource: resource.optional() }),
  entryOf('failed', {
    id: z.string(),
    failure,
    /** What a create made before it failed. */
    resource: resource.optional(),
    /** An update may be partly applied, or a create may have made something that we cannot find. */
    uncertain: z.boolean().optional(),
  }),
  /** The log that goes with an operation's failure. */
  entryOf('logged', { id: z.string(), log: handlerLog }),
  /** A create that is known not to have happened, and is no longer wanted. */
  entryOf('abandoned', { id: z.string() }),
]);
export type Entry = z.infer<typeof entry>;

/** An entry before it is given its time. */
export type NewEntry = Entry extends infer E ? (E extends Entry ? Omit<E, 'at'> : never) : never;

/** A warning for the run's report. Those that share a key are given once. */
export function warning(text: string, key = text): NewEntry {
  return { type: 'message', key, level: 'WARNING', text };
}
