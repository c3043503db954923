import { approvalOf } from '../approval/approved';
import { pinAssets } from '../approval/pin-assets';
import type { PlanContext } from '../commands/command';
import type { Gate } from '../contract/approval';
import { hasChanges } from '../contract/changes';
import { warning } from '../contract/journal';
import type { Plan } from '../plan/plan';

// What `--ask-once` adds to a stack's two plans.

/** A preview, with what the stack would ask by itself. Its code is pinned whatever that is, since another stack may ask. */
export async function asPreview({ access, upload, append }: PlanContext, plan: Plan, gates: Gate[]): Promise<Plan> {
  const pins = hasChanges(plan.changes) ? await pinAssets(plan, access.aws(), (text) => append(warning(text))) : {};
  return { ...plan, gates, pins, upload };
}

/** The plan of a stack's turn, with the code that its release's approval fixed. That approval enters its record. */
export async function underApproval({ services, job, append }: PlanContext, plan: Plan): Promise<Plan> {
  const approval = await approvalOf(services.runs, job);
  if (!approval) return plan;
  if (!plan.gates?.some(({ scope }) => scope === ''))
    append({ type: 'decided', scope: '', decision: approval.decision, passes: true });
  return { ...plan, pins: { ...approval.preview.pins, ...plan.pins } };
}
