import { recordName } from '../contract/address';
import { CdkwaveError, type Problem } from '../contract/errors';
import type { JsonObject } from '../contract/json';
import { type Budget, TooLarge } from './budget';
import type { CompiledOutput, CompiledScope, CompiledStack, CompileInput, Lookups, Need } from './compiled';
import type { Patterns } from './java-pattern';
import type { LookupCache } from './lookup-cache';
import { FAILED, measure, Pending, type Optional, type Value } from './values';

/** One pass over a tree of templates. */
export interface Compilation {
  input: CompileInput;
  lookups: Lookups;
  cache: LookupCache;
  patterns: Patterns;
  budget: Budget;
  stack: CompiledStack;
  problems: Problem[];
  /** Where each export name is declared. */
  exports: Map<string, string>;
  /** The stack may have nested stacks. */
  isTree: boolean;
  /** The needs that had no answer. */
  needs: Need[];
  /** The tree's exports as the pass before this one found them. Absent in the first pass. */
  ownExports?: OwnExports;
  /** It met an import that the tree's own exports may serve, so it is right only if `ownExports` was. */
  readsOwnExports?: boolean;
  /** What the tree's imports of its own exports add to its dependencies, as addresses in one template. */
  importOrder: { reader: string; after: string }[];
}

export interface OwnExports {
  byName: Map<string, { scope: string; name: string; output: CompiledOutput }>;
  /** The nested stacks that may export names which are not known yet. */
  unnamedIn: string[];
}

/** What is known of one template so far. */
export interface Scope {
  compilation: Compilation;
  address: string;
  compiled: CompiledScope;
  languageExtensions: boolean;
  notificationArns: Value;
  parameters: Map<string, { type: string; value: Value }>;
  /** `undefined` for one that is malformed. */
  mappings: Map<string, JsonObject | undefined>;
  conditions: Map<string, boolean | Pending>;
  /** Absent while conditions and rules are evaluated, which may not read resources. */
  resources?: Map<string, Presence>;
  /** As for a site, but for everything in the template. */
  tentative?: boolean;
}

export type Presence = { is: 'present'; type: string } | { is: 'absent'; condition: string } | { is: 'failed' };

/** One resource, output, condition or rule, and what evaluating it has met. */
export interface Site {
  scope: Scope;
  where: string;
  kind: 'value' | 'condition' | 'rule';
  /** The logical ids that it reads. */
  reads: Set<string>;
  nestedOutputs: { address: string; output: string; at: string }[];
  /** Only an output has this: the reads of other stacks that found nothing, which are no problem there. */
  unresolved?: string[];
  /** It may turn out not to exist, so its problems are left until its nested stack's turn. */
  tentative?: boolean;
}

export function siteAt(scope: Scope, where: string, kind: Site['kind'] = 'value'): Site {
  return { scope, where, kind, reads: new Set(), nestedOutputs: [] };
}

/** Names a part of a template that has no construct path: `Stack/Parameters/Name`. */
export function placeIn(scope: Scope, ...parts: string[]): string {
  return [recordName(scope.compilation.input.stackName, scope.address), ...parts].join('/');
}

/** `at` is the position inside the site, or ''. */
export function report(site: Site, at: string, message: string): Pending {
  if (site.tentative || site.scope.tentative) return FAILED;
  site.scope.compilation.budget.keepBytes(site.where.length + at.length + message.length);
  site.scope.compilation.problems.push({ where: site.where, message: at ? `${at}: ${message}` : message });
  return FAILED;
}

/** Counts a value that goes into the plan. */
export function keep(site: Site, value: Value): void {
  attempt(site, '', () => site.scope.compilation.budget.keepBytes(measure(value).size));
}

export function warn(site: Site, message: string): void {
  if (site.tentative || site.scope.tentative) return;
  site.scope.compilation.budget.keepBytes(site.where.length + message.length);
  site.scope.compilation.stack.warnings.push(`${site.where}: ${message}`);
}

/** Turns a failure that the user can act on into a problem, so that the rest is still looked at. */
export function attempt<T extends Optional | void>(site: Site, at: string, work: () => T): T | Pending {
  try {
    return work();
  } catch (error) {
    if (error instanceof TooLarge) throw Object.assign(error, { where: error.where ?? site.where });
    if (error instanceof CdkwaveError) return report(site, at, error.message);
    throw error;
  }
}

export function waitsOnResource(what: string): string {
  return (
    `${what} must be known before its template is deployed, but it waits on a resource. Use a literal, a mapping or ` +
    'a parameter with a known value, or move the resource to an earlier stack.'
  );
}
