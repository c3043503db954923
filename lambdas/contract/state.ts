import * as z from 'zod';
import { logicalIdOf, recordName, scopeOf } from './address';
import type { Problem } from './errors';
import { type Json, json, type JsonObject, jsonObject } from './json';
import { postponed, type StackPlace } from './postponed';

// cdkd's state record. Every object is loose, so that fields we do not know survive a rewrite.

/** The version that a new record gets, and the newest that we can read. */
export const STATE_VERSION = 9;
export const NEWEST_STATE_VERSION = 12;
/** The format of what we add under `cdkwave`, in records, the journal and the exports index. */
export const FORMAT = 1;

const strings = z.record(z.string(), z.string());
const policy = z.enum(['Delete', 'Retain', 'RetainExceptOnCreate', 'Snapshot']);
export type Policy = z.infer<typeof policy>;

/** The real text of each `***`, by its place in the object that holds this list. It is made of references alone. */
const sealedLeaves = z.array(z.object({ at: z.array(z.union([z.string(), z.number()])), value: z.string() }));
export type SealedLeaves = z.infer<typeof sealedLeaves>;

export const resourceRecord = z.looseObject({
  /** Checked when it is needed, so that one bad id does not block the whole stack: see `physicalIdOf`. */
  physicalId: z.unknown().optional(),
  resourceType: z.string().min(1),
  properties: jsonObject.default({}),
  attributes: jsonObject.optional(),
  /** Logical ids in the same record. */
  dependencies: z.array(z.string()).optional(),
  deletionPolicy: policy.optional(),
  updateReplacePolicy: policy.optional(),
  provisionedBy: z.enum(['sdk', 'cc-api']).optional(),
  cdkwave: z
    .looseObject({
      path: z.string().optional(),
      /** What `Ref` gives, where that is not the physical id. */
      ref: z.string().optional(),
      stackTags: strings.optional(),
      /** An update that failed and was not reverted. Some of it may have been applied. */
      attempted: z.object({ properties: jsonObject, stackTags: strings.optional() }).optional(),
      /** A resource that it depends on was deleted and made again, which may have taken this one with it. */
      suspect: z.boolean().optional(),
      /** The value of the operation's tag, on a resource that was given one. */
      token: z.string().optional(),
      /** What a later resource of the same id would not have in common with this one. */
      birthmark: z.string().optional(),
      /** A digest of the stack and the id that it was made or imported with. It shows when either has been edited. */
      madeAs: z.string().optional(),
      /** The digests of the names and slots that it has claimed among our stacks. */
      claims: z.array(z.string()).optional(),
      /** `import --resource` adopted it, so a person may have chosen its name though the template does not. */
      imported: z.boolean().optional(),
      /** Sealed: the texts that it held when it was imported and the template did not, any of which may be a secret. */
      inherited: z.array(z.string()).optional(),
      /** `observedProperties` is in the shape that our providers read, which cdkd's is not. */
      observed: z.boolean().optional(),
      /** What the handler of a custom resource that has moved knows it by. */
      origin: z.object({ stackId: z.string(), logicalId: z.string() }).optional(),
      /** A custom resource has moved and not been deployed since, so it may get another handler. */
      justMoved: z.boolean().optional(),
      /** It came to its address while a `--move` led from there to this construct, so that flag does not mean it. */
      afterMoveTo: z.string().optional(),
      pretended: z.boolean().optional(),
      sealed: sealedLeaves.optional(),
    })
    .optional(),
});
export type ResourceRecord = z.infer<typeof resourceRecord>;

export const orphanRecord = z.looseObject({
  logicalId: z.string(),
  orphanedAt: z.unknown().optional(),
  state: resourceRecord,
});
export type OrphanRecord = z.infer<typeof orphanRecord>;

const source = {
  sourceStack: z.string(),
  sourceRegion: z.string(),
  /** The id of the source's account, if that is not the reader's own. It may be the home account. */
  sourceAccount: z.string().optional(),
  /** The source's `changedAt` for this name when it was read. */
  changedAt: z.number().optional(),
  /** The templates no longer make this read. Only what a postponed clean-up has yet to delete depends on it. */
  kept: z.boolean().optional(),
};

/** What a commit sets in a record, besides its resources. */
export const stackFacts = z.object({
  /** Output names and export names, in one map. */
  outputs: z.record(z.string(), json).default({}),
  /** Which keys of `outputs` may be imported. Absent means all of them. */
  exportNames: z.array(z.string()).optional(),
  imports: z.array(z.looseObject({ ...source, exportName: z.string() })).optional(),
  outputReads: z.array(z.looseObject({ ...source, outputName: z.string() })).optional(),
  cdkwave: z
    .looseObject({
      format: z.number(),
      stackId: z.string().optional(),
      /** The deployed template lies under this hash in the top-level stack's `templates/`. */
      templateHash: z.string().optional(),
      parameters: strings.optional(),
      /** Those that were given with `--parameters`. They are kept from deploy to deploy; the rest follow their defaults. */
      givenParameters: z.array(z.string()).optional(),
      /** Which keys of `outputs` are outputs' own names. */
      outputNames: z.array(z.string()).optional(),
      terminationProtection: z.boolean().optional(),
      /** By key of `outputs`, when it last changed under a reader. Readers copy it, which shows who has the new value. */
      changedAt: z.record(z.string(), z.number()).optional(),
      /** Those of `exportNames` that the template no longer has. They stay while the clean-up is postponed. */
      droppedExports: z.array(z.string()).optional(),
      postponed: postponed.optional(),
      sealed: sealedLeaves.optional(),
    })
    .optional(),
});
export type StackFacts = z.infer<typeof stackFacts>;

export const stateRecord = z.looseObject({
  version: z.number().int().positive(),
  stackName: z.string(),
  region: z.string().optional(),
  resources: z.record(z.string(), resourceRecord),
  orphans: z.array(orphanRecord).optional(),
  ...stackFacts.shape,
  parentStack: z.string().optional(),
  parentLogicalId: z.string().optional(),
  parentRegion: z.string().optional(),
  lastModified: z.number().optional(),
});
export type StateRecord = z.infer<typeof stateRecord>;

/** Undefined when the record's id is missing, blank or not a string. No call may be made with such a record. */
export function physicalIdOf(record: ResourceRecord): string | undefined {
  return typeof record.physicalId === 'string' && record.physicalId.trim() !== '' ? record.physicalId : undefined;
}

/** cdkd wrote it, and no deploy or import of ours has taken it over. Each of those gives a record its path. */
export function isFromCdkd(record: ResourceRecord): boolean {
  return !record.cdkwave?.path;
}

export type Route = NonNullable<ResourceRecord['provisionedBy']>;

export function routeOf(record: ResourceRecord): Route {
  return record.provisionedBy ?? 'sdk';
}

/** A copy of a record, with some of our own fields changed. */
export function annotated(record: ResourceRecord, fields: ResourceRecord['cdkwave']): ResourceRecord {
  return { ...record, cdkwave: { ...record.cdkwave, ...fields } };
}

/** A top-level stack and its nested stacks as one, with each sealed value as its reference. */
export interface StackState {
  /** By address. */
  resources: Map<string, ResourceRecord>;
  /** Here `logicalId` is an address. */
  orphans: OrphanRecord[];
  /** By scope. */
  facts: Map<string, StackFacts>;
  /** The addresses of records from before cdkd recorded `DeletionPolicy`. */
  withoutPolicies?: Set<string>;
  /** The nested stacks that have a row in their parent's record, and no record of their own. */
  missingScopes?: string[];
  /** The ids of replaced resources that cdkd has yet to delete. */
  supersededByCdkd?: string[];
}

/** The values that a record offers to `Fn::ImportValue`. */
export function exportsOf({ outputs, exportNames }: StackFacts): [name: string, value: Json][] {
  return Object.entries(outputs).filter(([name]) => exportNames?.includes(name) ?? true);
}

/** A record's outputs under their own names, without the export names that share their map. */
export function outputsOf({ outputs, exportNames, cdkwave }: StackFacts): JsonObject {
  const isOutput = (name: string): boolean => cdkwave?.outputNames?.includes(name) ?? !exportNames?.includes(name);
  return Object.fromEntries(Object.entries(outputs).filter(([name]) => isOutput(name)));
}

/** What a plan means to do with its region's exports. */
export interface ExportIntentions {
  /** With the values that the plan read. */
  imports: Record<string, Json>;
  exports: string[];
  /** Exports that it removes or changes. */
  retires: string[];
  /** Exports whose new value only the deploy can know. */
  mayChange: string[];
  /** The readers that do not stand in the way of these, because what they use is kept until they have moved on. */
  excused?: { exportName: string; stack: string }[];
  /** Why other stacks of the run do stand in the way. */
  objections?: Problem[];
  /** Of `exports`, the names that another stack has, and is giving up. */
  takes?: string[];
  /** The stacks of the run that read, with `Fn::GetStackOutput`, an output that may change. */
  outputReaders?: StackPlace[];
  /** The stacks outside the run whose postponed clean-up waits for this one. */
  frees?: StackPlace[];
}

/** The fields by which plans, reports and findings name a resource to their reader. */
export function labelsOf(
  stack: string,
  address: string,
  { resourceType, cdkwave }: ResourceRecord,
): Record<'stack' | 'logicalId' | 'path' | 'resourceType', string> {
  const logicalId = logicalIdOf(address);
  return { stack: recordName(stack, scopeOf(address)), logicalId, path: cdkwave?.path ?? logicalId, resourceType };
}
