import type { Phase, WaveContext } from '../../apply/context';
import { checkDrift, nextBaseline } from '../../apply/read-back/check';
import { readingPhase } from '../../apply/read-back/phase';

/** After a deploy's commit: reads back what it changed, as the baseline for `drift`. A read that fails leaves none. */
export function baselinePhase(context: WaveContext): Phase {
  const { plan, working, journal } = context;
  const changed = new Map(
    [...working.operations.values()]
      .filter(({ operation: { kind }, status }) => status === 'done' && ['create', 'update', 'adopt'].includes(kind))
      .map(({ operation }) => [operation.address, operation.before]),
  );
  const unobserved = [...changed.keys()].filter((address) => !working.state.resources.get(address)?.cdkwave?.observed);
  return readingPhase(
    context,
    'observe',
    plan.options.captureObservedState ? unobserved : [],
    async (call, address, record) => {
      const before = changed.get(address);
      const { live, birthmark } = await checkDrift(call, context, address, record, before === undefined);
      if (live)
        journal.append({
          type: 'observed',
          address,
          properties: nextBaseline(live, record, before, call.provider.tagProperty),
          birthmark,
        });
      return undefined;
    },
  );
}
