import { stringsIn } from '../../contract/json';
import { inParallel } from '../../contract/parallel';
import type { WaveContext } from '../context';
import { isNamedIn } from '../identity';
import { readWorkingState } from '../other-stacks';

/**
 * The stacks that have given this one a resource, and still name one that it has replaced. They read it by `Ref` while
 * it was theirs, so no export tells that they use it.
 */
export async function giversStillUsing({ plan, working, services }: WaveContext): Promise<string[]> {
  const { name, region } = plan.stack;
  const replaced = [...working.owned.pendingDeletes.values()].filter(({ kind }) => kind === 'predecessor');
  const givers = new Set([
    ...(plan.moves ?? []).flatMap(({ from, to }) => (to.stack === name && from.stack !== name ? [from.stack] : [])),
    ...(working.state.facts.get('')?.cdkwave?.postponed?.givers ?? []),
  ]);
  const using = await inParallel(replaced.length > 0 ? [...givers] : [], async (giver) => {
    const { resources, facts } = (await readWorkingState(services, { name: giver, region })).state;
    // What the giver has only yet to delete may itself be waiting for this stack.
    const removed = facts.get('')?.cdkwave?.postponed?.removals.map(({ address }) => address) ?? [];
    const staying = [...resources].filter(([address]) => !removed.includes(address));
    const named = new Set(staying.flatMap(([, { properties }]) => stringsIn(properties)));
    return replaced.some(({ record }) => isNamedIn(named, record)) ? [giver] : [];
  });
  return using.flat();
}
