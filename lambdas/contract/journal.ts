import * as z from 'zod';
import { decision } from './approval';
import { driftFinding } from './drift';
import { failure } from './errors';
import { json, jsonObject } from './json';
import { leftover } from './results';
import { resourceRecord, stackFacts } from './state';

// What a stack's journal holds. It is stored, so a later release must be able to read every entry here.

/** The version of an S3 object that a plan was approved with, and the property that names the object. */
export const pin = z.object({ property: z.string(), bucket: z.string(), key: z.string(), version: z.string() });
export type Pin = z.infer<typeof pin>;

/**
 * Something done to one resource. It carries the records that it needs, so that a run with no app and no plan can
 * finish it or undo it.
 *
 * - `create`, `update`, `delete`: as they say.
 * - `adopt`: an update of something that an earlier run left behind, which makes it part of the stack again.
 * - `record`: writes `after` to state, or removes the row, with no call.
 * - `restore`: undoes a replacement in state, and leaves the new resource to be deleted.
 * - `retain`: drops the record and leaves the resource in AWS.
 * - `none`: changes nothing. It stands for an operation that failed before it began, or was passed over.
 */
export const operation = z.object({
  id: z.string(),
  runId: z.string(),
  address: z.string(),
  kind: z.enum(['create', 'adopt', 'update', 'delete', 'record', 'restore', 'retain', 'none']),
  /** As users see it. One with no label, such as a change of dependencies alone, is neither shown nor counted. */
  label: z.enum(['CREATE', 'UPDATE', 'REPLACE', 'DELETE', 'IMPORT']).optional(),
  resourceType: z.string(),
  path: z.string(),
  before: resourceRecord.optional(),
  after: resourceRecord.optional(),
  /** The live record that a `create` or `adopt` takes the place of. It is deleted after the commit. */
  replaces: resourceRecord.optional(),
  /** The client token, and the value of the operation's tag. */
  token: z.string(),
  stackId: z.string(),
  /** A create's generated name. */
  name: z.string().optional(),
  pin: pin.optional(),
  /** It acts on this discard, and not on the live record. */
  discard: z.string().optional(),
  /** It is part of a rollback. */
  rollback: z.boolean().optional(),
  /** No rollback undoes it. */
  final: z.boolean().optional(),
  /** The operation that no longer needs undoing once this one is done. */
  undoes: z.string().optional(),
  /** A delete that makes way for a resource of the same name, before the commit. */
  deleteFirst: z.boolean().optional(),
  snapshot: z.boolean().optional(),
  /** Slots that it gives up and must leave as they are, because they have become another's. */
  foreignSlots: z.array(z.string()).optional(),
  /** A `retain` that moves the record to `orphans`. */
  orphan: z.boolean().optional(),
  /** What the run's report says once this is done. */
  report: leftover.optional(),
});
export type Operation = z.infer<typeof operation>;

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
export const discard = z.object({
  key: z.string(),
  /** The old resource of a replacement, or something that a failed run made. */
  kind: z.enum(['predecessor', 'leftover']),
  runId: z.string(),
  address: z.string(),
  record: resourceRecord,
  /** It was there before the run that took it on, and may hold data, so it is never deleted. */
  adopted: z.boolean().optional(),
  /** The run that put it here, where that is not the run that made it. */
  since: z.string().optional(),
});
export type Discard = z.infer<typeof discard>;

export const progress = z.object({
  /** How many of the operation's stages are done. */
  stage: z.number(),
  checkpoint: json.optional(),
  resource: resource.optional(),
  resumeAt: z.number().optional(),
  /** A mutating call may have taken effect without our hearing of it. */
  doubt: z.boolean().optional(),
  /** How often that has been so. */
  doubts: z.number().optional(),
  /** A mutating call of this stage has taken effect. */
  mutated: z.boolean().optional(),
});
export type Progress = z.infer<typeof progress>;

/** A finished operation that a rollback has to undo. A failed update is one, if some of it may have been applied. */
export const undoable = z.object({ operation, physicalId: z.string().optional(), failed: z.boolean().optional() });
export type Undoable = z.infer<typeof undoable>;

const entryOf = <T extends string, S extends z.ZodRawShape>(
  type: T,
  shape: S,
): z.ZodObject<{ type: z.ZodLiteral<T>; at: z.ZodNumber } & S> =>
  z.object({ type: z.literal(type), at: z.number(), ...shape });

export const entry = z.discriminatedUnion('type', [
  // What settled runs handed on, oldest first
  entryOf('undoable', { undoable }),
  entryOf('discard', { discard }),
  // For the report. Each counts once, by its key.
  entryOf('leftover', { key: z.string(), leftover }),
  entryOf('message', { key: z.string(), level: z.enum(['NOTE', 'WARNING']), text: z.string() }),
  entryOf('guess', { key: z.string(), scope: z.string(), text: z.string() }),
  entryOf('surveyed', { address: z.string(), finding: driftFinding }),
  /** A new baseline for drift. */
  entryOf('observed', { address: z.string(), properties: jsonObject, birthmark: z.string().optional() }),
  // The course of a run
  entryOf('opened', {
    runId: z.string(),
    command: z.string(),
    startedAt: z.string(),
    stackId: z.string(),
    stack: z.number(),
  }),
  entryOf('decided', { scope: z.string(), decision, passes: z.boolean() }),
  entryOf('wave', { turn: z.number() }),
  entryOf('reserving', {}),
  entryOf('stopped', { failure }),
  entryOf('rollingBack', {}),
  entryOf('committed', { facts: z.record(z.string(), stackFacts), failures: z.array(failure) }),
  entryOf('closing', {}),
  /** A wave died. Its calls may land until `quietAt`. With `by`, another run has come to settle this one. */
  entryOf('interrupted', { quietAt: z.number(), by: z.string().optional() }),
  // The course of an operation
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
  /** A create that is known not to have happened, and is no longer wanted. */
  entryOf('abandoned', { id: z.string() }),
]);
export type Entry = z.infer<typeof entry>;

/** An entry before it is given its time. */
export type NewEntry = Entry extends infer E ? (E extends Entry ? Omit<E, 'at'> : never) : never;
