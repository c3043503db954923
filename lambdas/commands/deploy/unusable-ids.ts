import { Call } from '../../apply/call';
import { hasSoundId } from '../../apply/identity';
import { NESTED_STACK } from '../../contract/address';
import { inParallel } from '../../contract/parallel';
import { physicalIdOf } from '../../contract/state';
import { unusableId } from '../../plan/attributes';
import { keeps } from '../../plan/removals';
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

/**
 * Warns of each delete that will be skipped because the resource's id is malformed. The plan itself shows an id
 * that is missing. Only an id that someone has edited costs a call.
 */
export async function withSkippedDeletes(
  { job, working, access, stackId }: PlanContext,
  planned: Planned,
): Promise<Planned> {
  const skipped = await inParallel(planned.work.removals, async ({ address, policy }) => {
    const record = working.state.resources.get(address);
    if (!record || record.resourceType === NESTED_STACK || keeps(policy) || physicalIdOf(record) === undefined)
      return [];
    // What cannot be read now is judged when its turn comes.
    const isSound = await hasSoundId(Call.reading(access, stackId, address, record), job.stack, record).catch(
      () => true,
    );
    const name = record.cdkwave?.path ?? address;
    return isSound ? [] : [`The delete of ${name} will be skipped, because its record has a malformed physical id.`];
  });
  return { ...planned, warnings: [...(planned.warnings ?? []), ...skipped.flat()] };
}
