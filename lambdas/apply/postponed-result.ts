import { NESTED_STACK } from '../contract/address';
import type { Postponement, StackPlace } from '../contract/postponed';
import type { StackResult } from '../contract/results';
import type { Plan } from '../plan/plan';
import type { WorkingState } from './working-state';

/** Adds to a result what the stack keeps for its readers, and whose clean-up it no longer holds back. */
export function withPostponed(result: StackResult, plan: Plan, working: WorkingState): StackResult {
  const { frees } = plan.exports;
  const postponed = postponementOf(working);
  return {
    ...result,
    ...(frees && result.committed && { frees: frees.map(asRef) }),
    ...(postponed && { postponed, warnings: [...(result.warnings ?? []), warningOf(result.stack, postponed)] }),
  };
}

export function postponementOf({ state, owned }: Pick<WorkingState, 'state' | 'owned'>): Postponement | undefined {
  const postponed = state.facts.get('')?.cdkwave?.postponed;
  if (!postponed) return undefined;
  const kept = [
    ...postponed.removals.map(({ address }) => ({ address, record: state.resources.get(address) })),
    ...[...owned.pendingDeletes.values()].filter(({ kind }) => kind === 'predecessor'),
  ];
  return {
    readers: postponed.readers.map(asRef),
    exports: postponed.exportNames,
    resources: kept.flatMap(({ address, record }) =>
      record && record.resourceType !== NESTED_STACK ? (record.cdkwave?.path ?? address) : [],
    ),
  };
}

function asRef({ stack, region }: StackPlace): Postponement['readers'][number] {
  return { name: stack, region };
}

function warningOf(stack: string, { readers, exports, resources }: Postponement): string {
  const names = readers.map(({ name }) => name);
  const kept = [
    ...(exports.length > 0 ? [`the old export${exports.length > 1 ? 's' : ''} ${exports.join(', ')}`] : []),
    ...(resources.length > 0 ? [`the old resource${resources.length > 1 ? 's' : ''} ${resources.join(', ')}`] : []),
  ];
  const what = kept.length > 0 ? kept.join(' and ') : 'what its old outputs depend on';
  return `${stack} keeps ${what}, because ${names.join(', ')} ${names.length > 1 ? 'have' : 'has'} not moved on yet. To finish the clean-up, deploy ${[...names, stack].join(' and ')}.`;
}

/** One result for a stack's deploy and the clean-up pass after it. A stack that is in the run for that alone has no deploy. */
export function withCleanUp(applied: StackResult | undefined, cleaned: StackResult): StackResult {
  if (!applied) return { ...cleaned, committed: false };
  if (cleaned.status === 'cancelled') return applied;
  // A pass that failed before its commit has left all as it was.
  const isNewer = cleaned.committed || cleaned.status !== 'failed';
  const outdated = isNewer && applied.postponed && warningOf(applied.stack, applied.postponed);
  const earlier = (applied.warnings ?? []).filter((text) => text !== outdated);
  const warnings = [...new Set([...earlier, ...(cleaned.warnings ?? [])])];
  return {
    ...applied,
    status: cleaned.status === 'succeeded' || applied.status === 'failed' ? applied.status : cleaned.status,
    failures: [...applied.failures, ...cleaned.failures],
    counts: { ...applied.counts, deleted: applied.counts.deleted + cleaned.counts.deleted },
    leftovers: [...applied.leftovers, ...cleaned.leftovers],
    postponed: isNewer ? cleaned.postponed : applied.postponed,
    frees: applied.frees || cleaned.frees ? [...(applied.frees ?? []), ...(cleaned.frees ?? [])] : undefined,
    warnings: warnings.length > 0 ? warnings : undefined,
    durationMs: applied.durationMs + cleaned.durationMs,
  };
}
