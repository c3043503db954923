import { CrossStack } from '../../apply/cross-stack';
import { nestedStackId } from '../../apply/stack-id';
import { networkLookups } from '../../aws/network-lookups';
import { remembering } from '../../aws/values';
import { CDK_METADATA, recordName, scopeOf } from '../../contract/address';
import type { Problem } from '../../contract/errors';
import { covers } from '../../contract/grants';
import { warning } from '../../contract/journal';
import type { Json, JsonObject } from '../../contract/json';
import { sealNoEchoOf } from '../../contract/no-echo';
import { keepingCdkdAssets } from '../../plan/cdkd-assets';
import { Forecast, type ForecastInput } from '../../plan/forecast';
import type { Plan, Source } from '../../plan/plan';
import { type Answerer, compileWithAnswers } from '../../template/answers';
import { compileStack } from '../../template/compile';
import type { CompiledStack, CompileInput, Lookups } from '../../template/compiled';
import { bytesIn, MAX_TREE_BYTES } from '../../template/limits';
import { needsMacroExpansion } from '../../template/transforms';
import type { PlanContext } from '../command';
import { Inputs, previewsOf } from './inputs';
import { passedDown } from './macro-stand-ins';
import { expandMacros } from './macros';
import { refuseMacrosOfPlanner } from './planner-macros';
import { readTemplateAt } from './s3-templates';

/** The templates to plan, with their macros expanded. */
export interface Tree extends Source, Pick<CompileInput, 'parameters' | 'previousParameters' | 'only'> {
  /** Whether a nested stack may be left to be planned at its turn. If not, one that needs that is a problem. */
  mayDefer: boolean;
  /** In place of the request's. */
  terminationProtection?: boolean;
}

export type Knowledge = Omit<ForecastInput, 'compiled'>;

export interface CompiledTree {
  compiled: CompiledStack;
  problems: Problem[];
  /** The tree's own, and those that were read from S3. */
  templates: Record<string, JsonObject>;
  /** The exports that were read from other stacks. */
  imports: Record<string, Json>;
  inputs?: Plan['inputs'];
}

/** For a compilation that is only looked at, and is never deployed. */
export interface StandIns {
  lookups(real: Lookups): Lookups;
  answererFor?: () => Answerer;
}

export function declaresNoEcho(templates: JsonObject): boolean {
  return JSON.stringify(templates).includes('"NoEcho"');
}

/** Compiles a tree as far as can be known now. A forecast says what each nested stack will find at its turn. */
export async function compileTree(
  context: PlanContext,
  tree: Tree,
  known: Knowledge,
  standIns?: StandIns,
): Promise<CompiledTree> {
  const { services, job, access, stackId } = context;
  const crossStack = await crossStackFor(context);
  const network = networkLookups(access.aws());
  const inputs = new Inputs(job);
  const real = inputs.noting({
    describe: (...question) => network.describe(...question),
    availabilityZones: remembering((region: string) => network.availabilityZones(region)),
    parameter: known.parameter,
    importValue: remembering((name: string) => crossStack.importValue(name)),
    stackOutput: (read) => crossStack.stackOutput(read),
  });
  const lookups = standIns?.lookups(real) ?? real;
  const templates = { ...tree.templates };
  const input: CompileInput = {
    ...tree,
    templates,
    stackName: job.stack.name,
    env: access.env,
    stackIdOf: (scope) => nestedStackId(stackId, scope),
    sealer: services.vault,
  };
  const toDeploy = (stack: CompiledStack): CompiledStack => {
    const resources = Object.entries(stack.resources).filter(([, { type }]) => type !== CDK_METADATA);
    return keepingCdkdAssets({ ...stack, resources: Object.fromEntries(resources) }, known.state, access.env);
  };
  let bytesRead = 0;
  const answererFor = (stack: CompiledStack): Answerer => {
    const forecast = new Forecast({ ...known, compiled: toDeploy(stack) });
    return async (need) => {
      if (need.kind !== 'template') return forecast.answerTo(need);
      // A custom resource, such as a bucket deployment, may be about to write the object.
      if (await forecast.followsUnknownWrites(need.scope)) return undefined;
      // The next compilation refuses a tree that has grown too large, so no more is read into memory.
      if (bytesRead > MAX_TREE_BYTES) return undefined;
      await addTemplate(context, templates, need.scope, await readTemplateAt(context, need.url, tree.qualifier));
      bytesRead += bytesIn(templates[need.scope] ?? {});
      return true;
    };
  };

  const { stack, problems } = await (tree.mayDefer
    ? compileWithAnswers(input, lookups, standIns?.answererFor ?? answererFor)
    : compileStack(input, lookups));
  return {
    compiled: toDeploy(stack),
    problems,
    templates,
    imports: Object.fromEntries(crossStack.imports),
    inputs: inputs.digests(templates),
  };
}

async function crossStackFor({ services, job, access, index, append }: PlanContext): Promise<CrossStack> {
  return new CrossStack({
    ...services,
    stack: job.stack,
    account: access.env.account,
    index,
    aws: access.aws(),
    cfnFallback: job.run.options.cfnFallback,
    previews: await previewsOf(job),
    warn: (text) => append(warning(text)),
  });
}

/** Does for a template from S3 what the CLI and the plan have done for the uploaded ones. */
async function addTemplate(
  context: PlanContext,
  templates: Record<string, JsonObject>,
  scope: string,
  template: JsonObject,
): Promise<void> {
  const { vault } = context.services;
  if (declaresNoEcho(template)) await vault.prepare();
  templates[scopeOf(scope)] = structuredClone(templates[scopeOf(scope)] ?? {});
  const secrets = { templates: { ...templates, [scope]: template }, parameters: {} };
  sealNoEchoOf(scope, secrets, (plaintext) => vault.seal(plaintext));
  // It joins the tree only once it is expanded, so that a failure is reported with its own cause.
  templates[scope] = await withMacrosExpanded(context, scope, template, passedDown(templates, scope));
}

export async function withMacrosExpanded(
  { services, job, access }: PlanContext,
  scope: string,
  template: JsonObject,
  parameters: Record<string, string>,
): Promise<JsonObject> {
  if (!needsMacroExpansion(template)) return template;
  const name = recordName(job.stack.name, scope);
  const { sender } = job.run;
  if (sender && !covers(sender.grants, { onlyLooks: false, accounts: [access.env.account] }))
    await refuseMacrosOfPlanner(template, name, access.env, access.aws());
  return expandMacros({
    ...services,
    template,
    parameters,
    name,
    aws: access.aws(),
    runId: job.runId,
    account: job.stack.account,
  });
}
