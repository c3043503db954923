import { addressIn } from '../contract/address';
import type { Gate } from '../contract/approval';
import type { SecurityChanges } from '../contract/changes';
import { CdkwaveError } from '../contract/errors';
import { jsonObject } from '../contract/json';
import { changesByScope, gateFor, protectionOf } from '../plan/gates';
import type { Plan } from '../plan/plan';
import { securityChanges } from '../plan/security';
import type { Preparation, Prepared } from '../run/prepare-deploy';
import { pinAssets } from './pin-assets';

/** Adds to a plan the questions that it must ask. Throws if there is nobody to answer them. */
export async function withGates(preparation: Preparation, prepared: Prepared, plan: Plan): Promise<Plan> {
  const { access, append } = preparation;
  const warn = (text: string): void => append({ type: 'message', key: text, level: 'WARNING', text });
  const gates = await gatesOf(preparation, prepared, plan);
  const confirmations: Gate[] =
    plan.options.confirm && plan.command !== 'deploy'
      ? [{ scope: '', level: 'any-change', protected: false, confirmation: true, changes: plan.changes }]
      : [];
  if (gates.length === 0) return confirmations.length > 0 ? { ...plan, gates: confirmations } : plan;

  const { yes, approvalVia } = plan.options;
  const wait = 'pass --approval-via slack or --approval-via console, and the run waits for an answer there';
  const refuse = (cause: string, remedy: string): CdkwaveError =>
    new CdkwaveError('APPROVAL_REQUIRED', `${cause} ${remedy}.`);
  const { name } = plan.stack;
  // With --yes, the only gates are the control plane's.
  const overruled = `${name} is protected, and --yes cannot answer for an approver.`;
  if (yes && (approvalVia === 'nowhere' || approvalVia === 'terminal')) throw refuse(overruled, `To ask one, ${wait}`);
  if (yes && plan.command === 'deploy') warn(overruled);
  if (approvalVia === 'nowhere') {
    const remedy = gates.some((gate) => gate.protected)
      ? `To ask an approver, ${wait}`
      : `Pass --yes to go ahead; or ${wait}`;
    throw refuse(`${name} needs approval, and there is no terminal to ask on.`, remedy);
  }
  return { ...plan, gates: [...confirmations, ...gates], pins: await pinAssets(plan, access.aws(), warn) };
}

async function gatesOf(preparation: Preparation, prepared: Prepared, plan: Plan): Promise<Gate[]> {
  const { stack, command, options } = plan;
  const protection = protectionOf(stack.name, preparation.services.settings.protect);
  if (command !== 'deploy')
    return protection.slice(0, 1).map((level) => ({ scope: '', level, protected: true, changes: plan.changes }));

  const requested = options.yes || options.requireApproval === 'never' ? [] : [options.requireApproval];
  const levels = [...protection, ...requested];
  if (levels.length === 0) return [];
  const scopes = [...changesByScope(plan, prepared.outputChanges ?? new Map())].map(async ([scope, changes]) => {
    const asks = levels.includes('broadening') || gateFor(scope, changes, protection, requested).length > 0;
    const security = asks ? await securityOf(preparation, prepared, { ...plan, changes }) : [];
    return gateFor(scope, { ...changes, security }, protection, requested);
  });
  return (await Promise.all(scopes)).flat();
}

/** The security tables of each template that these changes touch. */
export async function securityOf(
  { services: { state }, ledger }: Preparation,
  { templates }: Prepared,
  { stack, scopes, steps, changes }: Plan,
): Promise<SecurityChanges[]> {
  const names = new Set(changes.resources.map((change) => change.stack));
  const tables = [...names].map(async (name) => {
    const scope = name.slice(stack.name.length + 1);
    const hash = ledger.state.facts.get(scope)?.cdkwave?.templateHash;
    const key = state.keys.template(stack, hash ?? '');
    const stored = hash === undefined ? undefined : await state.objects.get(key);
    return securityChanges({
      stack: name,
      changes: changes.resources.filter((change) => change.stack === name),
      deployed: stored && state.parse(key, stored.body, jsonObject),
      template: templates.get(scopes[scope]?.facts?.cdkwave?.templateHash ?? ''),
      scope,
      steps,
      recordOf: (logicalId) => ledger.state.resources.get(addressIn(scope, logicalId)),
    });
  });
  return (await Promise.all(tables)).flat();
}
