import { overruled } from '../../approval/gating';
import { addressIn } from '../../contract/address';
import type { Gate } from '../../contract/approval';
import type { SecurityChanges } from '../../contract/changes';
import { warning } from '../../contract/journal';
import { jsonObject } from '../../contract/json';
import { certainPartOf, isPreviewed } from '../../plan/deferred';
import { changesByScope, gateFor, protectionOf } from '../../plan/gates';
import type { Plan } from '../../plan/plan';
import { securityChanges } from '../../plan/security';
import type { PlanContext, Planned } from '../command';

/** One question for each scope whose changes meet a level that the requester or the control plane has set. */
export async function deployGates(context: PlanContext, planned: Planned, plan: Plan): Promise<Gate[]> {
  const { stack, options } = plan;
  const protection = protectionOf(stack.name, context.services.settings.protect);
  const requested = options.yes || options.requireApproval === 'never' ? [] : [options.requireApproval];
  const levels = [...protection, ...requested];
  if (levels.length === 0) return [];
  const scopes = [...changesByScope(plan, planned.outputChanges ?? new Map())].map(async ([scope, all]) => {
    const changes = isPreviewed(scope, plan.scopes) ? certainPartOf(all) : all;
    const asks = levels.includes('broadening') || gateFor(scope, changes, protection, requested).length > 0;
    const security = asks ? await securityOf(context, planned, { ...plan, changes }) : [];
    return gateFor(scope, { ...changes, security }, protection, requested);
  });
  const gates = (await Promise.all(scopes)).flat();
  if (options.yes && gates.length > 0) context.append(warning(overruled(stack.name)));
  return gates;
}

/** The security tables of each template that these changes touch. */
export async function securityOf(
  { services: { state }, working }: PlanContext,
  { templates }: Planned,
  { stack, scopes, steps, changes }: Plan,
): Promise<SecurityChanges[]> {
  const names = new Set(changes.resources.map((change) => change.stack));
  const tables = [...names].map(async (name) => {
    const scope = name.slice(stack.name.length + 1);
    const hash = working.state.facts.get(scope)?.cdkwave?.templateHash;
    const key = state.keys.template(stack, hash ?? '');
    const stored = hash === undefined ? undefined : await state.objects.get(key);
    return securityChanges({
      stack: name,
      changes: changes.resources.filter((change) => change.stack === name),
      deployed: stored && state.parse(key, stored.body, jsonObject),
      template: templates?.get(scopes[scope]?.facts?.cdkwave?.templateHash ?? ''),
      scope,
      steps,
      scopes,
      recordOf: (logicalId) => working.state.resources.get(addressIn(scope, logicalId)),
    });
  });
  return (await Promise.all(tables)).flat();
}
