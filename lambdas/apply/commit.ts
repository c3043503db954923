import { type Failure, toFailure } from '../contract/errors';
import { mapValues } from '../contract/json';
import { outputsOf, type StackFacts } from '../contract/state';
import { describeUnresolved, evaluateOutputs, factsWith } from '../plan/evaluate';
import { inUse } from '../store/export-readers';
import { exportConflict } from '../store/exports-index';
import type { WaveContext } from './context';
import { changedIn, postponing, withoutKept } from './postpone';
import { waitingNote } from './postponed-result';

/**
 * Works out the outputs and passes the point of no return, or else stops the run. An output that cannot be resolved
 * never undoes the deploy: under `--strict-getatt` the earlier outputs stay, and the run fails after its clean-up.
 * With `refuseChangedExports`, it stops the run if an export has turned out to change under a reader that the plan has
 * not excused. While any reader has an old value, the commit postpones the clean-up.
 */
export async function commit(context: WaveContext, { refuseChangedExports = false } = {}): Promise<void> {
  const { plan, working, journal, access, index } = context;
  const before = working.state.facts;
  const { facts, unresolved } = await factsToCommit(context);
  const stop = (failure: Failure): void => journal.append({ type: 'stopped', failure });

  const changed = refuseChangedExports ? changedIn(before, facts, access.vault).exports : [];
  const problems = inUse(await index.importersOf(changed), plan.exports.excused);
  if (problems.length > 0) return stop(toFailure(exportConflict(plan.stack, problems)));

  // A plan with no scopes is the end of the stack.
  const next = Object.hasOwn(plan.scopes, '') ? await postponing(context, facts) : facts;
  const postponed = next['']?.cdkwave?.postponed;
  if (!plan.options.strictGetatt || unresolved.length === 0) {
    for (const text of unresolved) journal.append({ type: 'message', key: text, level: 'WARNING', text });
    if (postponed) journal.append(waitingNote(postponed, 'postponed'));
    return journal.append({ type: 'committed', facts: next, failures: [] });
  }
  const code = 'OUTPUT_UNRESOLVED';
  // The earlier outputs would stay, so their readers would have nothing to move on to.
  if (postponed)
    return stop({ code, message: `${unresolved.join(' ')} Other stacks need the new outputs. Correct it.` });
  journal.append({
    type: 'committed',
    facts: mapValues(next, (each, scope) =>
      Object.hasOwn(plan.scopes, scope) ? withOutputsOf(each, before.get(scope)) : each,
    ),
    failures: unresolved.map((message) => ({
      code,
      message: `${message} The resources are deployed, and the earlier outputs are kept.`,
    })),
  });
}

async function factsToCommit({
  plan,
  working,
  evaluator,
}: WaveContext): Promise<{ facts: Record<string, StackFacts>; unresolved: string[] }> {
  // A scope that is not in the plan is on its way out, and exports nothing from here on. One that is to move to
  // another stack takes its outputs with it.
  const isMoving = (scope: string): boolean =>
    plan.moves?.some(({ from }) => from.stack === plan.stack.name && from.address === scope) === true;
  const facts: Record<string, StackFacts> = mapValues(Object.fromEntries(working.state.facts), (each, scope) => ({
    ...withoutKept(each),
    outputs: isMoving(scope) ? outputsOf(each) : {},
    exportNames: [],
  }));
  const unresolved: string[] = [];
  for (const [scope, planned] of Object.entries(plan.scopes)) {
    const outputs = await evaluateOutputs(scope, planned.outputs, evaluator);
    facts[scope] = factsWith(planned, outputs.values);
    unresolved.push(...describeUnresolved(plan.stack.name, scope, outputs));
  }
  return { facts, unresolved };
}

function withOutputsOf(facts: StackFacts, before: StackFacts | undefined): StackFacts {
  const earlier = before && withoutKept(before);
  const cdkwave = facts.cdkwave && { ...facts.cdkwave, outputNames: earlier?.cdkwave?.outputNames };
  return { ...facts, outputs: earlier?.outputs ?? {}, exportNames: earlier ? earlier.exportNames : [], cdkwave };
}
