import type { NewEntry } from '../contract/journal';
import { type Postponed, type Postponement, refOf } from '../contract/postponed';
import type { StackResult } from '../contract/results';
import { withAccount } from '../contract/stack-words';
import type { Plan } from '../plan/plan';
import type { WorkingState } from './working-state';

/** Adds to a result what the stack keeps for its readers, and whose clean-up it no longer holds back. */
export function withPostponed(result: StackResult, plan: Plan, working: WorkingState): StackResult {
  const { frees } = plan.exports;
  const recorded = working.state.facts.get('')?.cdkwave?.postponed;
  const postponed = recorded && postponementOf(recorded);
  return {
    ...result,
    ...(frees && result.committed && { frees: frees.map(refOf) }),
    ...(postponed && { postponed, warnings: [...(result.warnings ?? []), warningOf(result, postponed)] }),
  };
}

function postponementOf({ readers, exportNames, shown }: Postponed): Postponement {
  return { readers: readers.map(refOf), exports: exportNames, resources: shown.map(({ path }) => path) };
}

/** For the plan of a reader whose run will finish `producer`'s clean-up. */
export function resumesNotice(producer: string, postponed: Postponed, reader: string): string {
  return `${producer} has kept ${whatIsKept(postponementOf(postponed))} for ${reader}. Once no stack needs that, this run removes it, as the last deploy of ${producer} showed.`;
}

export function waitingNote({ readers }: Postponed, key: string): NewEntry {
  const text = `Its clean-up waits for ${readers.map((each) => withAccount(each.stack, each)).join(', ')}.`;
  return { type: 'message', key, level: 'NOTE', text };
}

function whatIsKept({ exports, resources }: Postponement): string {
  const kept = Object.entries({ export: exports, resource: resources })
    .filter(([, names]) => names.length > 0)
    .map(([noun, names]) => `the old ${noun}${names.length > 1 ? 's' : ''} ${names.join(', ')}`);
  return kept.length > 0 ? kept.join(' and ') : 'what its old outputs depend on';
}

function warningOf(result: StackResult, postponed: Postponement): string {
  const stack = withAccount(result.stack, result);
  const names = postponed.readers.map((each) => withAccount(each.name, each));
  return `${stack} keeps ${whatIsKept(postponed)}, because ${names.join(', ')} ${names.length > 1 ? 'have' : 'has'} not moved on yet. To finish the clean-up, deploy ${[...names, stack].join(' and ')}.`;
}

/** One result for a stack's deploy and the clean-up pass after it. A stack that is in the run for that alone has no deploy. */
export function withCleanUp(applied: StackResult | undefined, cleaned: StackResult): StackResult {
  if (!applied) return { ...cleaned, committed: false };
  if (cleaned.status === 'cancelled') return applied;
  // A pass that failed before its commit has left all as it was.
  const isNewer = cleaned.committed || cleaned.status !== 'failed';
  const outdated = isNewer && applied.postponed && warningOf(applied, applied.postponed);
  const earlier = (applied.warnings ?? []).filter((text) => text !== outdated);
  const warnings = [...new Set([...earlier, ...(cleaned.warnings ?? [])])];
  return {
    ...applied,
    status: cleaned.status === 'succeeded' || applied.status === 'failed' ? applied.status : cleaned.status,
    failures: [...applied.failures, ...cleaned.failures],
    changed: cleaned.changed || applied.changed,
    counts: { ...applied.counts, deleted: applied.counts.deleted + cleaned.counts.deleted },
    nestedCounts: nestedCountsOf(applied, cleaned),
    leftovers: [...applied.leftovers, ...cleaned.leftovers],
    postponed: isNewer ? cleaned.postponed : applied.postponed,
    frees: applied.frees || cleaned.frees ? [...(applied.frees ?? []), ...(cleaned.frees ?? [])] : undefined,
    warnings: warnings.length > 0 ? warnings : undefined,
    durationMs: applied.durationMs + cleaned.durationMs,
  };
}

function nestedCountsOf(
  { nestedCounts: applied }: StackResult,
  { nestedCounts: cleaned }: StackResult,
): StackResult['nestedCounts'] {
  return applied && cleaned ? { ...applied, deleted: applied.deleted + cleaned.deleted } : (applied ?? cleaned);
}
