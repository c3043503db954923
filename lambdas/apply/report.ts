import { recordName, scopeOf } from '../contract/address';
import type { StackRef } from '../contract/keys';
import type { Counts, StackResult } from '../contract/results';
import { masked } from '../contract/sealing';
import { outputsOf } from '../contract/state';
import type { Plan } from '../plan/plan';
import type { Ledger } from './ledger';

/** A stack's result before anything is known of it. */
export function emptyResult({ name, region }: StackRef, fields: Partial<StackResult>): StackResult {
  const counts = { created: 0, updated: 0, deleted: 0, unchanged: 0 };
  return {
    stack: name,
    region,
    status: 'failed',
    failures: [],
    committed: false,
    counts,
    leftovers: [],
    guesses: {},
    pretended: [],
    outputs: {},
    durationMs: 0,
    ...fields,
  };
}

/** How a run has ended for one stack. */
export function resultOf(plan: Plan, ledger: Ledger, durationMs: number): StackResult {
  const leftovers = [...ledger.leftovers.values()];
  const { failures, phase, state } = ledger;
  const unfinished = plan.command === 'rollback' && !isUndone(ledger);
  // A rollback that could not finish has left something undone, which is not a failure of its own.
  const failed = failures.length > 0 && (plan.command !== 'rollback' || phase === 'forward');
  const guesses: Record<string, number> = {};
  for (const scope of ledger.guesses.values()) {
    const name = recordName(plan.stack.name, scope);
    guesses[name] = (Object.hasOwn(guesses, name) ? (guesses[name] ?? 0) : 0) + 1;
  }
  const facts = state.facts.get('');
  return emptyResult(plan.stack, {
    status: failed
      ? 'failed'
      : unfinished || leftovers.some(({ kind }) => kind !== 'retained')
        ? 'partial'
        : 'succeeded',
    failures,
    rollback: rollbackOf(plan, ledger),
    committed: phase === 'committed',
    counts: countsOf(plan, ledger),
    leftovers,
    guesses,
    pretended: [...state.resources]
      .filter(([, record]) => record.cdkwave?.pretended)
      .map(([address, record]) => record.cdkwave?.path ?? address),
    outputs: facts ? masked(outputsOf(facts)) : {},
    drift: plan.command === 'drift' ? [...ledger.findings.values()] : undefined,
    durationMs,
  });
}

/** Whether every step of the rollback that began did what it was meant to. */
export function isUndone({ operations }: Ledger): boolean {
  return [...operations.values()].every(
    ({ operation, status }) =>
      !operation.rollback || (status === 'done' && !(operation.kind === 'none' && operation.report)),
  );
}

export function hasWorkToUndo({ holdings }: Ledger, runId: string): boolean {
  return [...[...holdings.undoables.values()].map(({ operation }) => operation), ...holdings.discards.values()].some(
    (each) => each.runId === runId,
  );
}

function rollbackOf(plan: Plan, ledger: Ledger): StackResult['rollback'] {
  if (ledger.phase === 'rollback') return isUndone(ledger) ? 'completed' : 'failed';
  return ledger.phase === 'forward' && ledger.failures.length > 0 && hasWorkToUndo(ledger, plan.runId)
    ? 'kept'
    : undefined;
}

function countsOf(plan: Plan, { operations }: Ledger): Counts {
  const finished = [...operations.values()].filter(({ status }) => status === 'done').map(({ operation }) => operation);
  const undone = new Set(finished.map(({ undoes }) => undoes));
  const standing = finished.filter(
    ({ id, address, rollback = false }) =>
      scopeOf(address) === '' && !undone.has(id) && rollback === (plan.command === 'rollback'),
  );
  const deleted = standing.filter(
    ({ label, report, discard, deleteFirst }) => label === 'DELETE' && !report && !deleteFirst && discard === undefined,
  );
  const touched = new Set(
    [...operations.values()].filter(({ operation }) => operation.label).map(({ operation }) => operation.address),
  );
  return {
    created: standing.filter(({ label }) => label === 'CREATE').length,
    updated: standing.filter(({ label }) => label === 'UPDATE' || label === 'REPLACE').length,
    deleted: deleted.length,
    imported: plan.command === 'import' ? finished.length : undefined,
    unchanged: Object.entries(plan.steps).filter(
      ([address, { action }]) => scopeOf(address) === '' && action !== 'create' && !touched.has(address),
    ).length,
  };
}
