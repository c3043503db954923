import type { Gate } from '../contract/approval';
import type { Changes } from '../contract/changes';
import type { DriftFinding } from '../contract/drift';
import type { Environment } from '../contract/environment';
import type { Failure } from '../contract/errors';
import type { NewEntry, Pin } from '../contract/journal';
import type { JsonObject } from '../contract/json';
import type { StackRef } from '../contract/keys';
import type { PublicParameter } from '../contract/lookups';
import type { Move } from '../contract/moves';
import type { Command, RunOptions, StackUpload } from '../contract/request';
import type { ExportIntentions, Policy, Route, StackFacts } from '../contract/state';
import type { CompiledOutput, CompiledResource, Deferral } from '../template/compiled';
import type { Handover } from './handover';
import type { Arrival } from './moved-state';
import type { VersionPart } from './stack-versions';

/** What is expected of one resource of the template. The wave works its values out again, and may find more to do. */
export interface Step {
  resource: CompiledResource;
  route: Route;
  /** The tags that it gets from its stack. Absent when there are none, or its type has no tags. */
  stackTags?: Record<string, string>;
  action: 'create' | 'update' | 'none';
  /** Without this, a wave that finds a replacement necessary fails. */
  replacement?: 'certain' | 'possible';
  /** `--recreate-via-*` names it. */
  recreate?: boolean;
  /** Its name stays, so the old resource has to go first. */
  deleteFirst?: boolean;
  /** Where it comes from, if it moves to an address that had a resource. */
  movedFrom?: string;
  /** The construct to which a `--move` of this run leads from its address. */
  afterMoveTo?: string;
}

/** A resource that the stack is to be rid of. */
export interface Removal {
  address: string;
  policy: Policy;
  /** For a report's critical path. */
  dependencies?: string[];
}

export interface PlannedScope {
  outputs: Record<string, CompiledOutput>;
  /** What the commit records, but for the outputs' values. */
  facts: StackFacts;
  /** Its steps and outputs are only a preview, and it is planned again at its turn. */
  deferred?: Deferral;
  /** For the version that the commit keeps. The top has it, and a nested stack once it is planned at its turn. */
  version?: VersionPart;
}

/** What templates are planned from, apart from the top-level stack's parameters. */
export interface Source extends Omit<StackUpload, 'parameters'> {
  /** The app's CDK bootstrap, whose lookup role reads templates in S3. */
  qualifier: string;
}

/** By the address of a resource or an output, the SSM parameters that it read, by name. */
export type ParameterReads = Record<string, Record<string, PublicParameter>>;

/** Everything that the waves of one stack need. They never read an upload, so one that is swapped changes nothing. */
export interface Plan {
  runId: string;
  command: Command;
  options: RunOptions;
  stack: StackRef;
  env: Environment;
  stackId: string;
  /** By address. */
  steps: Record<string, Step>;
  removals: Removal[];
  /** Within this stack, into it and out of it. All else in the plan goes by the addresses after them. */
  moves?: Move[];
  /** What the moves from other stacks bring, as it was when this was planned, by the address that it comes to. */
  arrivals?: Record<string, Arrival>;
  scopes: Record<string, PlannedScope>;
  exports: ExportIntentions;
  /** The deploy uses these values, whatever they are by then. It reads any other parameter at the reader's turn. */
  parameterReads?: ParameterReads;
  /** The same for every reader, in a plan that an earlier release stored. */
  publicParameters?: Record<string, PublicParameter>;
  /** With `--ask-once`: a digest of each template, and of each known value that they read from outside the stack. */
  inputs?: Record<string, string>;
  /** In a preview of `--ask-once`: what it was made from. The stack's turn plans this, and never reads the upload again. */
  upload?: StackUpload;
  /** Only with deferred nested stacks, and only their templates. */
  source?: Source;
  /** Present once a nested stack has been planned at its turn. With `failure` it could not be, and the run fails. */
  revision?: { number: number; notes: NewEntry[]; failure?: Failure };
  /** Finishing its expressions may seal a value. */
  seals: boolean;
  changes: Changes;
  /** Only an import has it. */
  adoption?: {
    /** By address, as CloudFormation or the user gave them. */
    ids: Record<string, string>;
    /** With these the stack is all that the app wants, so its outputs are recorded too. */
    whole: boolean;
    /** Of the CloudFormation stack that the ids are from, as it was. */
    fingerprint?: string;
    /** The CloudFormation stacks to retire, parents first. */
    retire: string[];
  };
  /** Only an export has it. */
  handover?: Handover;
  /** The scopes that ask before anything in them is done. */
  gates?: Gate[];
  /** What a `drift` that asks has found, by address. Its first wave adds this, and the changes that follow from it. */
  survey?: Record<string, DriftFinding>;
  /** By address. Only a plan that asks has them. */
  pins?: Record<string, Pin>;
  /** The top-level outputs and all exports as far as they are known, for previews of the stacks that read them. */
  expected: { outputs: JsonObject; exports: JsonObject };
}

/** The part of a plan that depends on the command. */
export type Work = Omit<Plan, 'runId' | 'command' | 'options' | 'stack' | 'env' | 'stackId'>;

export function noWork(): Work {
  return {
    steps: {},
    removals: [],
    scopes: {},
    seals: false,
    exports: { imports: {}, exports: [], retires: [], mayChange: [] },
    changes: { resources: [], outputs: [], orphans: [] },
    expected: { outputs: {}, exports: {} },
  };
}
