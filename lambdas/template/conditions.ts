import { isObject, type Json, type JsonObject } from '../contract/json';
import { conditionNamed, evaluate } from './evaluate';
import { truthOf } from './functions';
import { sortGraph } from './graph';
import { attempt, placeIn, report, siteAt, waitsOnResource, warn, type Scope, type Site } from './scope';
import { parseDeclaration, ruleShape } from './shape';
import { atTurn, canDefer, defer } from './turn';
import { FAILED, Pending, show } from './values';

export function evaluateConditions(scope: Scope, section: JsonObject): void {
  const siteOf = (name: string): Site => siteAt(scope, placeIn(scope, 'Conditions', name), 'condition');
  const { order, cycles } = sortGraph(new Map(Object.entries(section).map(([name, node]) => [name, namedIn(node)])));
  for (const cycle of cycles) {
    report(
      siteOf(cycle[0] ?? ''),
      '',
      `Conditions form a cycle: ${cycle.join(' → ')}. Remove one of these references.`,
    );
  }
  if (cycles.length > 0) for (const name of order) scope.conditions.set(name, FAILED);
  for (const name of order)
    scope.conditions.set(name, decide(siteOf(name), section[name] ?? null, '', `the condition ${show(name)}`));
}

/**
 * Whether a resource or an output exists. `undefined` when that cannot be told, which is reported. One for which it is
 * decided at its nested stack's turn is taken to exist, and its site is marked as tentative.
 */
export function exists(site: Site, condition: Json | undefined): boolean | undefined {
  site.tentative = site.scope.tentative;
  const result = condition === undefined ? true : conditionNamed(site, condition, 'Condition');
  if (typeof result === 'boolean') return result;
  if (result === FAILED && canDefer(site.scope)) {
    defer(site.scope, `the condition ${show(condition)}`);
    site.tentative = true;
    return true;
  }
  if (result !== FAILED) report(site, 'Condition', waitsOnResource(`The condition ${show(condition)}`));
  return undefined;
}

export function checkRules(scope: Scope, section: JsonObject): void {
  for (const [name, node] of Object.entries(section)) {
    const site = siteAt(scope, placeIn(scope, 'Rules', name), 'rule');
    const rule = parseDeclaration(site, ruleShape, node);
    const check = (test: Json, at: string): boolean | Pending => {
      const result = decide(site, test, at, `the rule ${show(name)}`);
      if (result instanceof Pending && result !== FAILED) warn(site, `${at} waits on a resource, and is not checked.`);
      return result;
    };
    if (!rule || check(rule.RuleCondition ?? true, 'RuleCondition') !== true) continue;
    rule.Assertions.forEach(({ Assert, AssertDescription }, index) => {
      const at = `Assertions[${index}]`;
      if (check(Assert, at) !== false) return;
      report(site, at, `the rule does not hold. ${AssertDescription ?? 'Change the parameters that it checks.'}`);
    });
  }
}

function decide(site: Site, node: Json, at: string, reason: string): boolean | Pending {
  return attempt(site, at, () => {
    const value = atTurn(site.scope, evaluate(site, node, at), reason);
    return value instanceof Pending ? value : truthOf(value, site.scope.compilation.input.sealer);
  });
}

function namedIn(node: Json): string[] {
  if (typeof node !== 'object' || node === null) return [];
  const choice = isObject(node) ? node['Fn::If'] : undefined;
  const names = [isObject(node) ? node.Condition : undefined, Array.isArray(choice) ? choice[0] : undefined];
  return [...names.filter((name) => typeof name === 'string'), ...Object.values(node).flatMap(namedIn)];
}
