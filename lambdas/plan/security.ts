import { stripVTControlCharacters } from 'node:util';
import { addressIn, outputNameIn } from '../contract/address';
import { shortPath } from '../contract/change-text';
import { KNOWN_AFTER_DEPLOY, type ResourceChange, type SecurityChanges } from '../contract/changes';
import {
  isObject,
  type Json,
  type JsonObject,
  mapStrings,
  own,
  parseJson,
  sameValue,
  stringsIn,
  valueAt,
} from '../contract/json';
import { MASK, masked } from '../contract/sealing';
import { isFromCdkd, type ResourceRecord } from '../contract/state';
import { withheld } from '../secrets/withheld';
import { UNKNOWN } from '../template/compiled';
import { referencesIn } from '../template/resolve';
import { callIn } from '../template/values';
import type { PlannedScope, Step } from './plan';

export interface SecurityInput {
  /** The scope's record name. */
  stack: string;
  /** What the plan changes in this one template. */
  changes: ResourceChange[];
  /** Absent for a new stack, and for one that cdkd deployed. */
  deployed: JsonObject | undefined;
  /** Absent for a nested stack that is being removed. */
  template: JsonObject | undefined;
  /** The template's place in its top-level stack, and that stack's steps. They say what an unknown value reads. */
  scope?: string;
  steps?: Record<string, Step>;
  scopes?: Record<string, PlannedScope>;
  recordOf(logicalId: string): ResourceRecord | undefined;
}

const POLICY_PROPERTY = /(PolicyDocument|PolicyText|^(Key|Resource)?Policy)$/;
const UNEXAMINED = {
  title: 'Unexamined Changes',
  header: ['', 'Cause'],
  rows: [['?', 'A policy has a form that cannot be compared. Read its change in "cdkwave diff".']],
};

/** The CDK CLI's security tables for one template, or nothing if no permission or network rule changes. */
export async function securityChanges(input: SecurityInput): Promise<SecurityChanges[]> {
  const { stack, changes } = input;
  if (changes.length === 0) return [];
  const { fullDiff } = await import('@aws-cdk/cloudformation-diff');
  const sides = changes.map((change) => ({ id: change.logicalId, ...sidesOf(change, input) }));
  const template = (side: 'before' | 'after'): JsonObject => ({
    Resources: Object.fromEntries(
      sides.flatMap((each) => (each[side] ? [[each.id, withPoliciesParsed(masked(each[side]))]] : [])),
    ),
  });
  try {
    const {
      iamChanges: iam,
      securityGroupChanges,
      permissionsBroadened,
    } = fullDiff(template('before'), template('after'));
    const tables = Object.entries({
      'IAM Statement Changes': iam.summarizeStatements(),
      'IAM Policy Changes': iam.summarizeManagedPolicies(),
      'IAM Identity Center Permission Set Changes': iam.summarizeSsoPermissionSets(),
      'IAM Identity Center Assignment Changes': iam.summarizeSsoAssignments(),
      'IAM Identity Center Access Control Changes': iam.summarizeSsoInstanceACAConfigs(),
      'Security Group Changes': securityGroupChanges.summarize(),
    })
      .filter(([, rows]) => rows.length > 1)
      .map(([title, [header = [], ...rows]]) => ({
        title,
        header,
        rows: rows.map((row) => row.map((cell) => withPaths(stripVTControlCharacters(String(cell ?? '')), input))),
      }));
    // The library takes a statement that it cannot read for a denial.
    const unread = iam.statements.additions.some(({ effect }) => String(effect) === 'Unknown');
    if (sides.some(hasOpaquePolicy)) return [{ stack, broadens: true, tables: [...tables, UNEXAMINED] }];
    return tables.length > 0 ? [{ stack, broadens: permissionsBroadened || unread, tables }] : [];
  } catch {
    // The library throws on some valid templates. What could not be read is not known to be harmless.
    return [{ stack, broadens: true, tables: [UNEXAMINED] }];
  }
}

/** `${Queue4A7E3555.Arn}` as `cdk diff` has it: `${Queue.Arn}`. */
function withPaths(cell: string, input: SecurityInput): string {
  return cell.replace(/(?<=\$\{)[A-Za-z0-9]+(?=[.}])/g, (logicalId) => {
    const step = own(input.steps, addressIn(input.scope ?? '', logicalId));
    const path = step?.resource.path ?? input.recordOf(logicalId)?.cdkwave?.path ?? '';
    return shortPath(path, input.stack) || logicalId;
  });
}

/** Whether a new or changed policy is one function or one hidden value, in which the library sees no statement. */
function hasOpaquePolicy({ before, after }: ReturnType<typeof sidesOf>): boolean {
  return Object.entries(isObject(after?.Properties) ? after.Properties : {}).some(([name, value]) => {
    if (!POLICY_PROPERTY.test(name) || sameValue(value, valueAt(before, ['Properties', name]))) return false;
    return typeof value === 'string'
      ? [KNOWN_AFTER_DEPLOY, MASK, '{{resolve:'].some((start) => value.startsWith(start))
      : isObject(value) && Object.keys(value).some((key) => key === 'Ref' || key.startsWith('Fn::'));
  });
}

/** Providers take a policy as JSON text too, and the library sees no statement in that. */
function withPoliciesParsed(resource: Json): Json {
  return mapStrings(resource, (text, path) =>
    /Policy(Document|Text)?$/.test(String(path.at(-1))) && /^\s*\{\s*"/.test(text) ? parseJson(text) : text,
  );
}

/**
 * A resource as the two templates have it. Their text does not show what a parameter, a condition or an import has
 * changed, so where the text reads one of those, is the same, or is not at hand, the plan's values stand in for it.
 */
function sidesOf(change: ResourceChange, input: SecurityInput): { before?: JsonObject; after?: JsonObject } {
  const { logicalId, resourceType, action, properties } = change;
  const record = action === 'create' ? undefined : input.recordOf(logicalId);
  const [was, will] = [input.deployed, input.template].map((template) => {
    const written = valueAt(template, ['Resources', logicalId]);
    return isObject(written) ? (isObject(written.Properties) ? written.Properties : {}) : undefined;
  });
  if (action === 'delete') {
    const Properties =
      was ?? (record && withheld(record.properties, undefined, isFromCdkd(record) ? 'unexplained' : 'none'));
    return Properties ? { before: { Type: resourceType, Properties } } : {};
  }
  const { scope = '', steps } = input;
  const compiled = own(steps, addressIn(scope, logicalId))?.resource.properties;
  const hasText = will !== undefined && (was !== undefined || !record);
  const before = new Map(Object.entries((hasText ? was : record?.properties) ?? {}));
  const after = new Map(Object.entries((hasText ? will : record?.properties) ?? {}));
  for (const { name, before: old = null, after: next = null } of properties) {
    const sameText = hasText && record !== undefined && sameValue(own(was, name), own(will, name));
    if (hasText && !sameText && !readsOutside(own(will, name), input.template)) continue;
    const value = mapStrings(next, (text, path) => {
      if (!text.includes(KNOWN_AFTER_DEPLOY)) return text === MASK && sameValue(old, next) ? `${MASK} (changed)` : text;
      const call = callAt(own(compiled, name), next, path);
      const readsNew = referencesIn(call ?? null).some(({ address }) => own(steps, address)?.action === 'create');
      // The same reference to a resource that is being replaced grants nothing new.
      const same =
        sameText && !readsNew && !isDecidedLater(call ?? own(compiled, name), input) ? valueAt(old, path) : undefined;
      return same ?? (call ? asWritten(call, scope) : text);
    });
    before.set(name, old);
    after.set(name, value);
  }
  const side = (Type: string, values: typeof before): JsonObject => ({
    Type,
    Properties: Object.fromEntries([...values].filter(([, value]) => value !== null)),
  });
  return { before: record && side(record.resourceType, before), after: side(resourceType, after) };
}

/** Whether an unknown value may be anything, because it comes from an SSM parameter or from a decision at a turn. */
function isDecidedLater(expression: Json | undefined, input: SecurityInput): boolean {
  if (stringsIn(expression).some((text) => text.includes(UNKNOWN) || text.includes('{{resolve:ssm:'))) return true;
  return referencesIn(expression ?? null).some(({ address, attribute = '' }) => {
    const nested = own(input.scopes, address);
    const output = own(nested?.outputs, outputNameIn(attribute));
    return output ? isDecidedLater(output.value, input) : nested?.deferred !== undefined;
  });
}

/** The function that gives the value at `path`, provided that the expression and its value have one shape up to there. */
function callAt(
  expression: Json | undefined,
  value: Json | undefined,
  path: (string | number)[],
): JsonObject | undefined {
  const [key, ...rest] = path;
  if (isObject(expression) && callIn(expression)) return key === undefined ? expression : undefined;
  if (key === undefined || (Array.isArray(expression) && expression.length !== (value as Json[]).length))
    return undefined;
  return callAt(valueAt(expression, [key]), valueAt(value, [key]), rest);
}

/** A compiled expression with its own template's resources under their logical ids again. */
function asWritten(call: JsonObject, scope: string): Json {
  return mapStrings(call, (text) =>
    text.startsWith(`${scope}~`) ? text.slice(scope.length + 1) : text.replaceAll(UNKNOWN, KNOWN_AFTER_DEPLOY),
  );
}

function readsOutside(expression: Json | undefined, template: JsonObject | undefined): boolean {
  const text = JSON.stringify(expression ?? null);
  const names = [...text.matchAll(/(?:"Ref":"|\$\{)(\w+)/g)].map(([, name = '']) => name);
  return (
    /"Fn::(If|FindInMap|ImportValue|GetStackOutput)"|\{\{resolve:/.test(text) ||
    names.some((name) => valueAt(template, ['Parameters', name]) !== undefined)
  );
}
