import { guessesInHealing } from '../../apply/healing';
import { attributesOf, catalogOf } from '../../apply/load';
import { NESTED_STACK } from '../../contract/address';
import { CdkwaveError, type Problem } from '../../contract/errors';
import { warning } from '../../contract/journal';
import { type JsonObject, mapValues, own } from '../../contract/json';
import type { Move } from '../../contract/moves';
import type { StackUpload } from '../../contract/request';
import { FORMAT, type StackFacts, type StackState } from '../../contract/state';
import { deferredScopes, isPreviewed } from '../../plan/deferred';
import { planDeploy } from '../../plan/deploy';
import { stateAfter } from '../../plan/moved-state';
import type { Source } from '../../plan/plan';
import { versionPart } from '../../plan/stack-versions';
import type { Catalog } from '../../providers/catalog';
import { templateHash } from '../../store/template-hash';
import { type CompiledScope, type CompiledStack, UNKNOWN } from '../../template/compiled';
import type { PlanContext, Planned } from '../command';
import { refuseMissingRecords, refuseToMakeAgain } from '../missing-records';
import { withRecreatedAddresses } from '../named-resources';
import { checkCloudFormationTwin } from './cloudformation-twin';
import {
  type CompiledTree,
  compileTree,
  declaresNoEcho,
  type Knowledge,
  type Tree,
  withMacrosExpanded,
} from './compile';
import { parametersFor } from './inputs';
import { passedDown } from './macro-stand-ins';
import {
  findIn,
  findsOwnMoves,
  mayHideMoves,
  stillMoving,
  surveyedFor,
  withHints,
  withMoves,
  withStandingFlags,
} from './moves';
import { withReaders } from './readers';
import { qualifierOf } from './s3-templates';
import { reviewUpdatePolicies } from './update-policies';

/** Plans a deploy of the app. `onTwin` is what to do if CloudFormation has a stack of the same name. */
export async function planApp(context: PlanContext, onTwin: 'refuse' | 'warn'): Promise<Planned> {
  const upload = uploadOf(context);
  const planned = await planUpload(context, upload, {
    mayDefer: true,
    moves: 'as asked',
    checks: () =>
      Promise.all([
        refuseToMakeAgain(context, Object.keys(upload.templates)),
        checkCloudFormationTwin(context, onTwin),
      ]),
  });
  return withReaders(context, planned);
}

export function uploadOf({ upload }: PlanContext): StackUpload {
  if (!upload) throw new Error('A command that plans templates must have the rule `readsApp`.');
  return upload;
}

interface UploadOptions {
  mayDefer?: boolean;
  /** Runs beside the first reads, and may refuse the stack. */
  checks?: () => Promise<unknown>;
  /** Stands in for what the record and the request say. */
  settled?: Partial<Tree>;
  /** The moves to make within the stack, or those that the run's options ask for. With either, others are hinted at. */
  moves?: Move[] | 'as asked';
}

/** From an upload to the work that would deploy it. Throws with every problem of the templates at once. */
export async function planUpload(
  context: PlanContext,
  upload: StackUpload,
  { mayDefer = false, checks, settled, moves }: UploadOptions = {},
): Promise<Planned> {
  const { job, working } = context;
  refuseMissingRecords(working);
  for (const text of [...(upload.warnings ?? []), ...guessesInHealing(working.state)]) context.append(warning(text));
  const [whole] = await Promise.all([treeOf(context, upload), checks?.()]);
  const tree = { ...whole, mayDefer, ...settled };
  const compileAgainst = async (state: StackState): Promise<[Knowledge, CompiledTree]> => {
    const known = { ...knowledgeOf(context, tree), state };
    return [known, await compileTree(context, tree, known)];
  };

  // What a nested stack will find at its turn depends on what moves, so with moves the templates are compiled twice.
  const unmoved = findsOwnMoves(context, moves) ? await compileAgainst(working.state) : undefined;
  const found = unmoved ? await findIn(context, unmoved[1], moves) : surveyedFor(context);
  const moving = await stillMoving(context, found?.moves ?? []);
  const [known, result] =
    unmoved && moving.moves.length === 0
      ? unmoved
      : await compileAgainst(stateAfter(job.stack.name, working.state, moving));
  await refuseToMakeAgain(
    context,
    Object.keys(result.templates).filter((scope) => !Object.hasOwn(tree.templates, scope)),
  );
  const planned = withMoves(job.stack.name, await planCompiled(context, tree, known, result), moving);
  const hints =
    found ?? (moves && mayHideMoves(context, planned.work.changes) ? await findIn(context, result, []) : undefined);
  return hints ? withHints(context, withStandingFlags(planned, hints), hints) : planned;
}

/** An upload with its macros expanded, and the parameters that the last deploy was given. */
export async function treeOf(context: PlanContext, upload: StackUpload): Promise<Tree> {
  const { services, working } = context;
  const { parameters: deployed = {}, givenParameters = [] } = working.state.facts.get('')?.cdkwave ?? {};
  const previousParameters = Object.fromEntries(
    Object.entries(deployed).filter(([name]) => givenParameters.includes(name)),
  );
  const [templates] = await Promise.all([
    expanded(context, upload, { ...previousParameters, ...upload.parameters }),
    declaresNoEcho(upload.templates) && services.vault.prepare(),
  ]);
  return { ...upload, templates, previousParameters, mayDefer: true, qualifier: qualifierOf(templates['']) };
}

/** What a forecast goes by, besides the templates. */
export function knowledgeOf({ services, job, working, access, stackId, append }: PlanContext, tree: Tree): Knowledge {
  return {
    state: working.state,
    tags: tree.tags,
    options: withRecreatedAddresses({ job, working }, tree.paths),
    catalog: catalogOf(access),
    attributes: attributesOf(access, stackId, job.run.options.strictGetatt, append),
    parameter: parametersFor({ job, access }),
    parameterReads: {},
    sealer: services.vault,
    turn: tree.only?.scope,
  };
}

/** Compares compiled templates with the stack as it stands. `otherExports` is for a nested stack's turn. */
export async function planCompiled(
  context: PlanContext,
  tree: Tree,
  known: Knowledge,
  { compiled, problems, templates, imports, inputs }: CompiledTree,
  otherExports?: JsonObject,
): Promise<Planned> {
  const { job, working } = context;
  const stack = job.stack.name;
  const warn = (text: string): void => context.append(warning(text));
  compiled.warnings.forEach(warn);
  if (problems.length > 0) throw invalid(stack, [...problems, ...(await unsupportedIn(compiled, known.catalog))]);

  const hashes = mapValues(templates, templateHash);
  const planned = await planDeploy({
    ...known,
    stack,
    compiled,
    imports,
    otherExports,
    pendingDeletes: [...working.owned.pendingDeletes.values()],
    factsOf: (scope) => factsOf(context, tree, scope, own(compiled.scopes, scope), own(hashes, scope)),
  });
  if (planned.problems.length > 0) throw invalid(stack, planned.problems);
  const policies = await reviewUpdatePolicies(stack, planned.work, known);
  if (policies.problems.length > 0) throw invalid(stack, policies.problems);
  policies.warnings.forEach(warn);
  planned.cautions.forEach(warn);
  if (planned.idle || job.isPreview) planned.warnings.forEach(warn);
  const root = own(planned.work.scopes, known.turn ?? '');
  if (root) root.version = versionPart({ ...tree, templates }, hashes, working.state, known.turn);
  const source = sourceForTurns({ ...tree, templates }, compiled);
  return {
    ...planned,
    work: { ...planned.work, source, inputs, seals: declaresNoEcho(templates) },
    templates: new Map(Object.entries(templates).map(([scope, template]) => [hashes[scope] ?? '', template])),
  };
}

/** What the commit is to record for a scope, but for its outputs. */
function factsOf(
  { job, stackId, working }: PlanContext,
  tree: Tree,
  scope: string,
  compiled: CompiledScope | undefined,
  hash: string | undefined,
): StackFacts {
  const { parameters = {}, imports = [], outputReads = [] } = compiled ?? {};
  const givenParameters = Object.keys(parameters).filter(
    (name) => Object.hasOwn(tree.parameters, name) || Object.hasOwn(tree.previousParameters, name),
  );
  const { terminationProtection = job.requested.terminationProtection } = tree;
  const top = { stackId, parameters, givenParameters, terminationProtection };
  const { changedAt } = working.state.facts.get(scope)?.cdkwave ?? {};
  return {
    outputs: {},
    imports,
    outputReads,
    cdkwave: { format: FORMAT, templateHash: hash, ...(changedAt && { changedAt }), ...(scope === '' && top) },
  };
}

/** The plan carries the templates of its deferred nested stacks, so that their turns never read the upload. */
function sourceForTurns(
  { templates, paths, tags, notificationArns, qualifier }: Tree,
  compiled: CompiledStack,
): Source | undefined {
  if (deferredScopes(compiled).length === 0) return undefined;
  const previewed = <T>(all: Record<string, T>): Record<string, T> =>
    Object.fromEntries(Object.entries(all).filter(([address]) => isPreviewed(address, compiled.scopes)));
  return { templates: previewed(templates), paths: previewed(paths), tags, notificationArns, qualifier };
}

async function expanded(
  context: PlanContext,
  { templates }: StackUpload,
  parameters: Record<string, string>,
): Promise<Record<string, JsonObject>> {
  const entries = Object.entries(templates).map(async ([scope, template]) => {
    const given = scope === '' ? parameters : passedDown(templates, scope);
    return [scope, await withMacrosExpanded(context, scope, template, given)] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** With other problems, no property can be trusted, but a type that nothing supports can still be told. */
async function unsupportedIn({ resources }: CompiledStack, catalog: Catalog): Promise<Problem[]> {
  const checks = Object.values(resources)
    .filter(({ type, undecided }) => type !== NESTED_STACK && !undecided)
    .map(async ({ type, path, properties }) => {
      const { route, problems } = await catalog.route({
        type,
        properties: mapValues(properties, () => UNKNOWN),
        anew: true,
      });
      return route === 'cc-api' ? problems.map((message) => ({ where: path, message })) : [];
    });
  return (await Promise.all(checks)).flat();
}

export function invalid(stack: string, problems: Problem[]): CdkwaveError {
  return new CdkwaveError('TEMPLATE_INVALID', `${stack} has ${problems.length} problem(s).`, {
    problems,
  });
}
