import { enclosing, NESTED_STACK } from '../contract/address';
import type { ValueChange } from '../contract/changes';
import type { Problem } from '../contract/errors';
import type { PendingDelete } from '../contract/journal';
import { type Json, type JsonObject, mapValues, own } from '../contract/json';
import { type ExportIntentions, exportsOf, outputsOf, type StackFacts, type StackState } from '../contract/state';
import { hasSecret } from '../secrets/withheld';
import { referencesIn } from '../template/resolve';
import { equivalent, isUnknown, storedAlike } from './compare';
import { describeOutputs, describeStep } from './describe';
import { describeUnresolved, factsWith } from './evaluate';
import { type Expectation, Forecast, type ForecastInput } from './forecast';
import type { PlannedScope, Step, Work } from './plan';
import { desiredRecord, needsRewriting } from './records';
import { nameClashes, recreateProblems, replacementProblems, unsealedMasks } from './refusals';
import { changeFor, lossesOf, orphansIn, removalsFrom, snapshotProblems } from './removals';

export interface DeployInput extends ForecastInput {
  stack: string;
  /** What earlier runs left to be deleted. */
  pendingDeletes: PendingDelete[];
  /** What the commit is to record for each scope, but for its outputs. */
  factsOf(scope: string): StackFacts;
  /** The exports that compiling read. */
  imports: Record<string, Json>;
}

export interface DeployPlan {
  work: Omit<Work, 'publicParameters' | 'seals'>;
  /** Why no plan can be made. */
  problems: Problem[];
  /** Why this plan can be shown but not run. */
  refusals: Problem[];
  warnings: string[];
  /** By scope. */
  outputChanges: Map<string, ValueChange[]>;
  /** There is nothing to send and nothing to record. */
  idle: boolean;
}

export async function planDeploy(input: DeployInput): Promise<DeployPlan> {
  const { stack, compiled, state, pendingDeletes, options, catalog, sealer } = input;
  const forecast = new Forecast(input);
  const expectations = await Promise.all(
    Object.entries(compiled.resources).map(([address, each]) => forecast.of(address, each)),
  );
  const steps = Object.fromEntries(expectations.map(({ address, step }) => [address, step]));
  const removals = removalsFrom(state, (address) => Object.hasOwn(steps, address));
  const losses = lossesOf(state, removals, pendingDeletes);

  const scopes = mapValues(compiled.scopes, ({ outputs }, scope): PlannedScope => ({
    outputs,
    facts: input.factsOf(scope),
  }));
  const expected = new Map<string, StackFacts>();
  const warnings: string[] = [];
  for (const [scope, planned] of Object.entries(scopes)) {
    const outputs = await forecast.outputsOf(scope);
    expected.set(scope, factsWith(planned, outputs.values));
    warnings.push(...describeUnresolved(stack, scope, outputs));
  }

  const changedScopes = new Set([
    ...[...expectations.filter(({ step }) => step.action !== 'none'), ...losses].flatMap(({ address }) =>
      enclosing(address),
    ),
    ...[...expected]
      .filter(([scope, facts]) => !equivalent(facts.outputs, state.facts.get(scope)?.outputs, sealer))
      .flatMap(([scope]) => [scope, ...enclosing(scope)]),
  ]);
  for (const { address, step } of expectations)
    if (changedScopes.has(address) && step.action === 'none') step.action = 'update';
  const after = expected.get('');
  const usesSecrets =
    Object.values(compiled.resources).some(({ properties }) => hasSecret(properties)) ||
    [...expected.values()].some(({ outputs }) => hasSecret(outputs));
  const doubt = usesSecrets ? 'changed' : 'unexplained';
  const outputChanges = new Map(
    [...expected].map(([scope, facts]) => [scope, describeOutputs(state.facts.get(scope), facts, sealer, doubt)]),
  );
  const changes = {
    resources: [
      ...expectations.flatMap((each) => describeStep(stack, each, sealer, doubt)),
      ...losses.map((loss) => changeFor(stack, loss)),
    ],
    outputs: outputChanges.get('') ?? [],
    orphans: orphansIn(stack, state),
  };
  const exports = Object.fromEntries([...expected.values()].flatMap(exportsOf));

  const isSettled = ({ step, record, properties }: Expectation): boolean =>
    step.action === 'none' &&
    record !== undefined &&
    !needsRewriting(record, desiredRecord(step, properties, record), sealer);
  return {
    work: {
      steps,
      removals,
      scopes,
      changes,
      exports: exportIntentions(input, steps, exports),
      expected: { outputs: after ? outputsOf(after) : {}, exports },
    },
    problems: forecast.problems,
    refusals: [
      ...expectations.flatMap((each) => replacementProblems(each, options, catalog)),
      ...nameClashes(expectations, state, catalog, sealer),
      ...recreateProblems(options, state, steps),
      ...snapshotProblems(losses, catalog),
      ...unsealedMasks(state),
    ],
    warnings,
    outputChanges,
    idle:
      losses.length === 0 &&
      !(options.strictGetatt && warnings.length > 0) &&
      expectations.every(isSettled) &&
      [...expected].every(([scope, facts]) => storedAlike(facts, state.facts.get(scope), sealer)),
  };
}

function exportIntentions(
  { compiled, state, imports, sealer }: DeployInput,
  steps: Record<string, Step>,
  next: JsonObject,
): ExportIntentions {
  const outputs = Object.values(compiled.scopes).flatMap((scope) => Object.values(scope.outputs));
  const readsSomethingNew = (name: string): boolean =>
    referencesIn(outputs.find(({ exportName }) => exportName === name)?.value ?? null).some(({ address }) => {
      const step = own(steps, address);
      return (
        step?.resource.type !== NESTED_STACK &&
        (step?.action === 'create' || (step?.replacement === 'certain' && !step.deleteFirst))
      );
    });
  const differing = exportsIn(state).filter(([name, value]) => !equivalent(value, own(next, name), sealer));
  const mayChange = differing
    .map(([name]) => name)
    .filter((name) => isUnknown(own(next, name)) && !readsSomethingNew(name));
  const retires = differing.map(([name]) => name).filter((name) => !mayChange.includes(name));
  return { imports, exports: outputs.flatMap(({ exportName }) => exportName ?? []), retires, mayChange };
}

export function exportsIn({ facts }: Pick<StackState, 'facts'>): [name: string, value: Json][] {
  return [...facts.values()].flatMap(exportsOf);
}
