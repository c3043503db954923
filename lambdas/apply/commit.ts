import { type Failure, toFailure } from '../contract/errors';
import { mapValues } from '../contract/json';
import type { StackFacts } from '../contract/state';
import { equivalent } from '../plan/compare';
import { exportsIn } from '../plan/deploy';
import { describeUnresolved, evaluateOutputs, factsWith } from '../plan/evaluate';
import { exportConflict } from '../store/exports-index';
import type { WaveContext } from './context';

/**
 * Works out the outputs and passes the point of no return, or else stops the run. An output that cannot be resolved
 * never undoes the deploy: under `--strict-getatt` the earlier outputs stay, and the run fails after its clean-up.
 * With `refuseChangedExports`, it stops the run if an export that another stack reads has turned out to change.
 */
export async function commit(
  { plan, working, journal, evaluator, access, index }: WaveContext,
  { refuseChangedExports = false } = {},
): Promise<void> {
  const before = working.state.facts;
  // A scope that is not in the plan is on its way out, and offers nothing from here on.
  let facts: Record<string, StackFacts> = mapValues(Object.fromEntries(before), (each) => ({
    ...each,
    outputs: {},
    exportNames: [],
  }));
  const unresolved: string[] = [];
  for (const [scope, planned] of Object.entries(plan.scopes)) {
    const outputs = await evaluateOutputs(scope, planned.outputs, evaluator);
    facts[scope] = factsWith(planned, outputs.values);
    unresolved.push(...describeUnresolved(plan.stack.name, scope, outputs));
  }

  let failures: Failure[] = [];
  if (plan.options.strictGetatt && unresolved.length > 0) {
    failures = unresolved.map((message) => ({
      code: 'OUTPUT_UNRESOLVED',
      message: `${message} The resources are deployed, and the earlier outputs are kept.`,
    }));
    facts = mapValues(facts, (each, scope) =>
      Object.hasOwn(plan.scopes, scope) ? withOutputsOf(each, before.get(scope)) : each,
    );
  } else {
    for (const text of unresolved) journal.append({ type: 'message', key: text, level: 'WARNING', text });
  }

  const next = new Map(exportsIn({ facts: new Map(Object.entries(facts)) }));
  const changed = (refuseChangedExports ? exportsIn(working.state) : []).filter(
    ([name, value]) => !equivalent(value, next.get(name), access.vault),
  );
  const problems = await index.inUse(changed.map(([name]) => name));
  if (problems.length > 0)
    journal.append({ type: 'stopped', failure: toFailure(exportConflict(plan.stack, problems)) });
  else journal.append({ type: 'committed', facts, failures });
}

function withOutputsOf(facts: StackFacts, earlier: StackFacts | undefined): StackFacts {
  const cdkwave = facts.cdkwave && { ...facts.cdkwave, outputNames: earlier?.cdkwave?.outputNames };
  return { ...facts, outputs: earlier?.outputs ?? {}, exportNames: earlier ? earlier.exportNames : [], cdkwave };
}
