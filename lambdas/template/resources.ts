import { addressIn } from '../contract/address';
import { type Json, type JsonObject, mapValues, own, valueAt } from '../contract/json';
import { defaultPolicyOf } from '../providers/catalog';
import type { CompiledResource, Policy } from './compiled';
import { exists } from './conditions';
import { checkReferences, evaluate } from './evaluate';
import { sortGraph } from './graph';
import { MAX_PATH_LENGTH } from './limits';
import { knownText } from './names';
import { attempt, keep, type Presence, report, type Scope, type Site, siteAt, waitsOnResource, warn } from './scope';
import { checkName, parseDeclaration, type ResourceDeclaration, resourceShape } from './shape';
import { atTurn, canDefer, defer } from './turn';
import { fail, FAILED, isRecord, Pending, show, toExpression, type Value, type ValueObject } from './values';

const POLICIES: Record<'DeletionPolicy' | 'UpdateReplacePolicy', Policy[]> = {
  DeletionPolicy: ['Delete', 'Retain', 'RetainExceptOnCreate', 'Snapshot'],
  UpdateReplacePolicy: ['Delete', 'Retain', 'Snapshot'],
};

export interface Row {
  logicalId: string;
  site: Site;
  /** `undefined` when they have a problem as a whole. */
  properties: ValueObject | undefined;
  resource: CompiledResource;
}

/** Compiles the resources of one template whose conditions hold. */
export function compileResources(scope: Scope, section: JsonObject): Row[] {
  const presence = new Map<string, Presence>();
  const present = Object.entries(section).flatMap(([logicalId, node]) => {
    const site = siteAt(scope, pathOf(scope, logicalId, node));
    const named = checkName(site, logicalId);
    if (scope.parameters.has(logicalId)) report(site, '', `A parameter is also named ${show(logicalId)}. Rename one.`);
    const declared = parseDeclaration(site, resourceShape, node);
    const wanted = named && declared ? exists(site, declared.Condition) : undefined;
    if (declared && wanted) {
      presence.set(logicalId, { is: 'present', type: declared.Type });
      return [{ logicalId, site, declared }];
    }
    const condition = typeof declared?.Condition === 'string' ? declared.Condition : 'Condition';
    presence.set(logicalId, wanted === false ? { is: 'absent', condition } : { is: 'failed' });
    return [];
  });
  scope.resources = presence;
  const rows = present.map(({ logicalId, site, declared }) => compileRow(logicalId, site, declared));
  checkCycles(rows);
  return rows;
}

function pathOf(scope: Scope, logicalId: string, node: Json): string {
  const metadata = valueAt(node, ['Metadata', 'aws:cdk:path']);
  const known = own(scope.compilation.input.paths, addressIn(scope.address, logicalId));
  const path = known ?? metadata;
  return typeof path === 'string' && path.length <= MAX_PATH_LENGTH ? path : logicalId;
}

function compileRow(logicalId: string, site: Site, declared: ResourceDeclaration): Row {
  const undecided: CompiledResource['undecided'] = site.tentative ? ['Condition'] : [];
  const deferPart = (part: (typeof undecided)[number], reason: string): void => {
    if (!canDefer(site.scope)) return;
    defer(site.scope, reason);
    undecided.push(part);
  };
  const properties = propertiesOf(site, declared.Properties ?? {});
  if (!properties) deferPart('Properties', "a resource's properties");
  for (const name of [declared.DependsOn ?? []].flat()) attempt(site, 'DependsOn', () => dependOn(site, name));
  const creationPolicy = settingsOf(site, declared, 'CreationPolicy');
  if (creationPolicy !== undefined) {
    const signals = isRecord(creationPolicy) && Object.hasOwn(creationPolicy, 'ResourceSignal');
    warn(site, `CreationPolicy is not applied${signals ? ', so no cfn-signal is waited for' : ''}.`);
  }
  const updatePolicy = settingsOf(site, declared, 'UpdatePolicy');
  const fallback = defaultPolicyOf(declared.Type, properties);
  const [deletionPolicy, updateReplacePolicy] = (['DeletionPolicy', 'UpdateReplacePolicy'] as const).map((key) => {
    const policy = policyOf(site, declared, key);
    if (policy instanceof Pending) deferPart(key, 'the policy');
    return typeof policy === 'string' ? policy : fallback;
  });
  const resource: CompiledResource = {
    type: declared.Type,
    path: site.where,
    properties: mapValues(properties ?? {}, toExpression),
    dependencies: [...site.reads].filter((name) => site.scope.resources?.get(name)?.is === 'present').sort(),
    ...(deletionPolicy ? { deletionPolicy } : {}),
    ...(updateReplacePolicy ? { updateReplacePolicy } : {}),
    ...(updatePolicy === undefined ? {} : { updatePolicy: toExpression(updatePolicy) }),
    ...(undecided.length > 0 ? { undecided } : {}),
  };
  return { logicalId, site, properties, resource };
}

function propertiesOf(site: Site, node: JsonObject): ValueObject | undefined {
  const written = evaluate(site, node, 'Properties');
  const isCall = written instanceof Pending;
  const value =
    (isCall ? attempt(site, 'Properties', () => atTurn(site.scope, written, "a resource's properties")) : written) ??
    {};
  keep(site, value);
  if (isRecord(value)) {
    for (const [name, member] of Object.entries(value)) checkReferences(site, member, `Properties.${name}`);
    return value;
  }
  if (value === FAILED) return undefined;
  const message = value instanceof Pending ? waitsOnResource('Which properties it has') : 'expected an object.';
  report(site, 'Properties', message);
  return undefined;
}

/** Undefined for a policy that is absent or empty. What it refers to comes before the resource, as for a property. */
function settingsOf(
  site: Site,
  declared: ResourceDeclaration,
  key: 'CreationPolicy' | 'UpdatePolicy',
): Value | undefined {
  const node = declared[key];
  const value = node === undefined ? undefined : evaluate(site, node, key);
  if (value === undefined || value === null || value === FAILED) return undefined;
  if (!isRecord(value) && !(value instanceof Pending)) return void report(site, key, 'expected an object.');
  keep(site, value);
  checkReferences(site, value, key);
  return isRecord(value) && Object.keys(value).length === 0 ? undefined : value;
}

function dependOn(site: Site, node: Json): void {
  const name = knownText(site, evaluate(site, node, 'DependsOn') ?? FAILED, 'Each name');
  if (name === undefined) return;
  if (!site.scope.resources?.has(name)) fail(`${show(name)} is not a resource of this template. Correct or remove it.`);
  site.reads.add(name);
}

function policyOf(site: Site, declared: ResourceDeclaration, key: keyof typeof POLICIES): Policy | Pending | undefined {
  const node = declared[key];
  return attempt(site, key, () => {
    const value = node === undefined ? undefined : evaluate(site, node, key);
    if (value === undefined || value === null) return undefined;
    const text = knownText(site, value, 'The policy');
    if (text === undefined) return FAILED;
    const found = POLICIES[key].find((allowed) => allowed === text);
    return found ?? fail(`${show(text)} is not a policy. Use one of ${POLICIES[key].join(', ')}.`);
  });
}

/** A nested stack's row depends on all that its parameters read, so no cycle escapes a check of each template. */
function checkCycles(rows: Row[]): void {
  const sites = new Map(rows.map((row) => [row.logicalId, row.site]));
  const { cycles } = sortGraph(new Map(rows.map((row) => [row.logicalId, row.resource.dependencies])));
  for (const cycle of cycles) {
    const members = cycle.flatMap((logicalId) => sites.get(logicalId) ?? []);
    const path = members.map((site) => site.where).join(' → ');
    // No plan can be made around a cycle, so one is reported even among tentative resources.
    const message = `Dependency cycle: ${path}. Remove one reference or DependsOn among them.`;
    members[0]?.scope.compilation.problems.push({ where: members[0].where, message });
  }
}
