import { Call } from '../../apply/call';
import { hasSoundId } from '../../apply/identity';
import { NESTED_STACK } from '../../contract/address';
import { inParallel } from '../../contract/parallel';
import { unusableId } from '../../plan/attributes';
import type { PlanContext, Planned } from '../command';

/** A deploy fails when it comes to send an id that is missing or was edited wrongly. Its dry run foresees that. */
export async function foreseeUnusableIds(
  { job, working, access, stackId }: PlanContext,
  { work }: Planned,
): Promise<void> {
  if (!job.isPreview) return;
  await inParallel(Object.entries(work.steps), async ([address, { action, replacement, deleteFirst }]) => {
    const record = working.state.resources.get(address);
    const sendsId = deleteFirst || (action === 'update' && replacement !== 'certain');
    if (!sendsId || !record || record.resourceType === NESTED_STACK) return;
    if (!(await hasSoundId(Call.reading(access, stackId, address, record), job.stack, record)))
      throw unusableId(address);
  });
}
