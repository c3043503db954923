import { enclosing, isWithin, NESTED_STACK } from '../contract/address';
import type { ResourceChange, ValueChange } from '../contract/changes';
import type { Problem } from '../contract/errors';
import type { PendingDelete } from '../contract/journal';
import { type Json, type JsonObject, own } from '../contract/json';
import { type ExportIntentions, exportsOf, outputsOf, type StackFacts, type StackState } from '../contract/state';
import { hasSecret } from '../secrets/withheld';
import { ownExportsOf } from '../template/own-exports';
import { referencesIn } from '../template/resolve';
import { equivalent, isUnknown, storedAlike } from './compare';
import { dataWarnings } from './data-warnings';
import { mayAppear, undecidedLoss, withUndecided } from './deferred';
import { describeOutputs, describeStep } from './describe';
import { describeUnresolved, factsWith } from './evaluate';
import type { Expectation } from './expectation';
import { Forecast, type ForecastInput } from './forecast';
import { mayChange, unorderedWrites } from './parameter-writes';
import type { PlannedScope, Step, Work } from './plan';
import { desiredRecord, needsRewriting } from './records';
import { nameClashes, recreateProblems, replacementProblems, unsealedMasks } from './refusals';
import { changeFor, type Loss, lossesOf, orphansIn, removalsFrom, snapshotProblems } from './removals';
import { withoutVersions } from './stack-versions';

export interface DeployInput extends ForecastInput {
  stack: string;
  /** What earlier runs left to be deleted. */
  pendingDeletes: PendingDelete[];
  /** What the commit is to record for each scope, but for its outputs. */
  factsOf(scope: string): StackFacts;
  /** The exports that compiling read. */
  imports: Record<string, Json>;
  /** With `turn`: what the rest of the tree is expected to export. */
  otherExports?: JsonObject;
}

export interface DeployPlan {
  work: Omit<Work, 'seals'>;
  /** Why no plan can be made. */
  problems: Problem[];
  /** Why this plan can be shown but not run. */
  refusals: Problem[];
  /** Why each output that cannot be resolved will be skipped. */
  warnings: string[];
  /** What the diff, the question and the summary all warn of, such as a guess or a replacement that leaves data behind. */
  cautions: string[];
  /** By scope. */
  outputChanges: Map<string, ValueChange[]>;
  /** There is nothing to send and nothing to record. */
  idle: boolean;
}

/** Plans the whole tree, or with `turn`, that nested stack with its own row. */
export async function planDeploy(input: DeployInput): Promise<DeployPlan> {
  const { stack, compiled, state, options, sealer, turn = '' } = input;
  const isPlanned = (address: string): boolean => address === turn || isWithin(address, turn);
  const planned = <T>(all: Record<string, T>): [string, T][] =>
    Object.entries(all).filter(([address]) => isPlanned(address));

  const forecast = new Forecast(input);
  const expectations = await Promise.all(
    planned(compiled.resources).map(([address, each]) => forecast.of(address, each)),
  );
  const steps = Object.fromEntries(expectations.map(({ address, step }) => [address, step]));
  const missing = removalsFrom(state, (address) => !isPlanned(address) || Object.hasOwn(steps, address));
  const removals = missing.filter(({ address }) => !mayAppear(address, compiled.scopes));
  const undecidedLosses = lossesOf(
    state,
    missing.filter(({ address }) => mayAppear(address, compiled.scopes)),
    [],
  );
  const losses = lossesOf(
    state,
    removals,
    input.pendingDeletes.filter(({ address }) => isWithin(address, turn)),
  );

  const scopes: Record<string, PlannedScope> = {};
  const expected = new Map<string, StackFacts>();
  const warnings: string[] = [];
  for (const [scope, { outputs, deferred }] of planned(compiled.scopes)) {
    const values = await forecast.outputsOf(scope);
    scopes[scope] = { outputs, deferred, facts: input.factsOf(scope) };
    expected.set(scope, factsWith(scopes[scope], values.values));
    warnings.push(...describeUnresolved(stack, scope, values));
  }
  const cautions = [
    ...expectations.flatMap((each) => dataWarnings(each, options)),
    ...forecast.warnings,
    ...unorderedWrites(input.parameterReads, expectations),
  ];
  markUpdates(input, expectations, losses, expected);

  const { resources, outputChanges } = describe(input, expectations, expected);
  resources.push(
    ...undecidedLosses.map((loss) => undecidedLoss(stack, loss)),
    ...losses.map((loss) => changeFor(stack, loss)),
  );
  const top = expected.get('');
  const exports = { ...input.otherExports, ...Object.fromEntries([...expected.values()].flatMap(exportsOf)) };
  const isSettled = ({ step, record, properties }: Expectation): boolean =>
    step.action === 'none' &&
    record !== undefined &&
    !needsRewriting(record, desiredRecord(step, properties, record), sealer);
  return {
    work: {
      steps,
      removals,
      scopes,
      parameterReads: input.parameterReads,
      changes: { resources, outputs: outputChanges.get('') ?? [], orphans: orphansIn(stack, state) },
      exports: exportIntentions(input, steps, exports),
      expected: { outputs: top ? outputsOf(top) : {}, exports },
    },
    problems: forecast.problems,
    refusals: refusalsOf(input, expectations, losses, steps),
    warnings,
    cautions,
    outputChanges,
    idle:
      losses.length === 0 &&
      !(options.strictGetatt && warnings.length > 0) &&
      expectations.every(isSettled) &&
      [...expected].every(([scope, facts]) => storedAlike(facts, withoutVersions(state.facts.get(scope)), sealer)),
  };
}

/** A nested stack's row is updated when anything in it is, and so is whatever has something undecided. */
function markUpdates(
  { compiled, state, sealer }: DeployInput,
  expectations: Expectation[],
  losses: Loss[],
  expected: Map<string, StackFacts>,
): void {
  const isChanged = ([scope, facts]: [string, StackFacts]): boolean =>
    own(compiled.scopes, scope)?.deferred !== undefined ||
    !equivalent(facts.outputs, state.facts.get(scope)?.outputs, sealer);
  const changedScopes = new Set([
    ...[...expectations.filter(mayChange), ...losses].flatMap(({ address }) => enclosing(address)),
    ...[...expected].filter(isChanged).flatMap(([scope]) => [scope, ...enclosing(scope)]),
  ]);
  for (const { address, step } of expectations)
    if (step.action === 'none' && (changedScopes.has(address) || step.resource.undecided)) step.action = 'update';
}

function describe(
  { stack, compiled, state, sealer }: DeployInput,
  expectations: Expectation[],
  expected: Map<string, StackFacts>,
): { resources: ResourceChange[]; outputChanges: DeployPlan['outputChanges'] } {
  const usesSecrets =
    Object.values(compiled.resources).some(({ properties }) => hasSecret(properties)) ||
    [...expected.values()].some(({ outputs }) => hasSecret(outputs));
  const doubt = usesSecrets ? 'changed' : 'unexplained';
  return {
    resources: expectations.flatMap((each) => {
      const { deferred } = own(compiled.scopes, each.address) ?? {};
      return describeStep(stack, each, sealer, doubt).map((change) =>
        withUndecided(change, each.step.resource, deferred, each.record?.deletionPolicy),
      );
    }),
    outputChanges: new Map(
      [...expected].map(([scope, facts]) => [scope, describeOutputs(state.facts.get(scope), facts, sealer, doubt)]),
    ),
  };
}

/** A resource with something undecided is judged at its nested stack's turn. */
function refusalsOf(
  input: DeployInput,
  expectations: Expectation[],
  losses: Loss[],
  steps: Record<string, Step>,
): Problem[] {
  const { compiled, state, options, catalog, sealer, turn = '' } = input;
  const decided = expectations.filter(({ step }) => !step.resource.undecided);
  const isJudgedNow = ({ where }: Problem): boolean => isWithin(where, turn) && !mayAppear(where, compiled.scopes);
  return [
    ...decided.flatMap((each) => replacementProblems(each, options, catalog)),
    ...nameClashes(input.stack, decided, state, sealer),
    ...recreateProblems(options, state, steps).filter(isJudgedNow),
    ...snapshotProblems(losses, catalog, options),
    ...unsealedMasks(state),
  ];
}

/** For the whole tree, whichever part is planned. `next` has all its exports, as far as they are known. */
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
  const hasUnnamed = ownExportsOf(compiled).unnamedIn.length > 0;
  const mayStay = (name: string): boolean =>
    Object.hasOwn(next, name) ? isUnknown(own(next, name)) && !readsSomethingNew(name) : hasUnnamed;
  const differing = exportsIn(state).flatMap(([name, value]) =>
    equivalent(value, own(next, name), sealer) ? [] : name,
  );
  return {
    imports,
    exports: outputs.flatMap(({ exportName, undecided }) => (undecided ? [] : (exportName ?? []))),
    retires: differing.filter((name) => !mayStay(name)),
    mayChange: differing.filter(mayStay),
  };
}

export function exportsIn({ facts }: Pick<StackState, 'facts'>): [name: string, value: Json][] {
  return [...facts.values()].flatMap(exportsOf);
}
