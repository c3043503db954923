import type { Aws } from '../aws/aws';
import type { Gate } from '../contract/approval';
import type { Settings } from '../contract/control-plane';
import { CdkwaveError } from '../contract/errors';
import type { RunOptions } from '../contract/request';
import { isPreviewed } from '../plan/deferred';
import { protectionOf } from '../plan/gates';
import type { Plan } from '../plan/plan';
import { pinAssets } from './pin-assets';

/** The questions of a command that is approved as a whole: the requester's confirmation, and an approver's decision. */
export function wholeStackGates({ stack, options, changes }: Plan, { protect }: Settings): Gate[] {
  const level = protectionOf(stack.name, protect)[0]?.level;
  const gates: Gate[] = [];
  if (options.confirm) gates.push({ scope: '', level: 'any-change', protected: false, confirmation: true, changes });
  if (level) gates.push({ scope: '', level, protected: true, changes });
  return gates;
}

export function overruled(stack: string): string {
  return `${stack} is protected, and --yes cannot answer for an approver.`;
}

/** Adds these questions to a plan, and pins the code that they approve. Throws if there is nobody to answer them. */
export async function withGates(plan: Plan, gates: Gate[], aws: Aws, warn: (text: string) => void): Promise<Plan> {
  if (gates.length === 0) return plan;
  if (gates.every(({ confirmation }) => confirmation)) return { ...plan, gates };

  const refusal = nobodyToAsk(
    gates.find(({ leaves }) => leaves)?.leaves?.[0] ?? plan.stack.name,
    plan.options,
    gates.some((gate) => gate.protected),
  );
  if (refusal) throw refusal;
  // A deferred nested stack's gate is given only so that it is refused early. It gets its real one at its turn.
  const asked = gates.filter(({ scope }) => !isPreviewed(scope, plan.scopes));
  return { ...plan, gates: asked, pins: await pinAssets(plan, aws, warn) };
}

/** Why a question about `name` could never be answered, if that is so. */
export function nobodyToAsk(name: string, options: RunOptions, isProtected: boolean): CdkwaveError | undefined {
  const { yes, approvalVia } = options;
  const wait = 'pass --approval-via slack or --approval-via console, and the run waits for an answer there';
  const refuse = (cause: string, remedy: string): CdkwaveError =>
    new CdkwaveError('APPROVAL_REQUIRED', `${cause} ${remedy}.`);
  // With --yes, the only questions are the control plane's.
  if (yes && (approvalVia === 'nowhere' || approvalVia === 'terminal'))
    return refuse(overruled(name), `To ask one, ${wait}`);
  if (approvalVia !== 'nowhere') return undefined;
  const remedy = isProtected ? `To ask an approver, ${wait}` : `Pass --yes to go ahead; or ${wait}`;
  return refuse(`${name} needs approval, and there is no terminal to ask on.`, remedy);
}
