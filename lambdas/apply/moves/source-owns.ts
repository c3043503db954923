import { NESTED_STACK } from '../../contract/address';
import { CdkwaveError } from '../../contract/errors';
import { nameOf } from '../../contract/moves';
import { inParallel } from '../../contract/parallel';
import { commandToForget } from '../../contract/stack-words';
import { Call } from '../call';
import { stackLabel } from '../claims';
import type { WaveContext } from '../context';
import { Ownership } from '../ownership';
import type { Carried } from './records';
import type { Partner } from './transfer';

/**
 * A stack cannot give away what is no longer its own. A tag or a birthmark travels with its record, but the signs that a
 * record was restored or copied stay with its stack. So those are looked for before it leaves.
 */
export async function refuseUnlessSourceOwns(
  { services, access }: WaveContext,
  { working, stackId }: Partner,
  carried: Carried[],
): Promise<void> {
  const ownership = new Ownership(working, services, access);
  const resources = carried.filter(({ before }) => before.resourceType !== NESTED_STACK);
  await inParallel(resources, async ({ move: { from }, before }) => {
    const refusal = (why: string): CdkwaveError =>
      new CdkwaveError(
        'NOT_OWNED',
        `${nameOf(from)} cannot move, because ${why}. Forget it in ${from.stack} with "${commandToForget(working.stack, from.address)}".`,
      );
    const owner = await ownership.trueOwnerOf(Call.reading(access, stackId, from.address, before), before);
    if (owner) throw refusal(`it now belongs to ${stackLabel(owner)}, and can move only from there`);
    if ((await ownership.claims.hasMovedAway(before)) && !(await Call.read(access, stackId, from.address, before)))
      throw refusal('it has moved to another stack before, and has been deleted since');
  });
}
