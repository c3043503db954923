import { CdkwaveError, toFailure } from '../contract/errors';
import { exportsIn } from '../plan/deploy';
import type { WaveContext } from './context';

/**
 * Registers in the exports index what the run will import and which exports it may change, so that no other stack can
 * race it. A conflict stops the run. Each wave repeats this until the first operation has begun, and so does
 * the first wave of a plan that `isRevised`.
 */
export async function reserveExports(
  { plan, working, journal, index }: WaveContext,
  { isRevised = false } = {},
): Promise<void> {
  const { imports, exports } = plan.exports;
  const imported = [...working.state.facts.values()].some((facts) => facts.imports?.length);
  const involved = imported || Object.keys(imports).length + exports.length + exportsIn(working.state).length > 0;
  if (!involved || (working.operations.size > 0 && !isRevised) || working.failures.length > 0) return;
  if (!working.reserving) journal.append({ type: 'reserving' });
  await journal.flush();
  try {
    await index.reserve(plan.exports, () => journal.ensureLease());
  } catch (error) {
    if (!(error instanceof CdkwaveError)) throw error;
    journal.append({ type: 'stopped', failure: toFailure(error) });
  }
}
