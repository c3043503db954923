import { decideTask } from '../approval/decisions';
import { decideCall, type Receipt } from '../contract/approval';
import { crashOf, ownServices } from './entry';
import { executions } from './executions';

/** Deployers and approvers call this directly, so it must never take a caller's word for anything. */
export async function handler(event: unknown): Promise<Receipt> {
  const call = decideCall.safeParse(event).data;
  if (!call) return { outcome: 'ANSWER_INVALID' };
  try {
    return await decideTask({ ...ownServices(), ...executions }, call);
  } catch (error) {
    throw crashOf(error);
  }
}
