import { CrossStack } from '../../apply/cross-stack';
import { guessesInHealing } from '../../apply/healing';
import { attributesOf, catalogOf } from '../../apply/load';
import { nestedStackId } from '../../apply/stack-id';
import { networkLookups } from '../../aws/network-lookups';
import { publicParameters } from '../../aws/values';
import { CDK_METADATA, NESTED_STACK, recordName } from '../../contract/address';
import { CdkwaveError, type Problem } from '../../contract/errors';
import { warning } from '../../contract/journal';
import { type JsonObject, mapValues } from '../../contract/json';
import type { PublicParameter } from '../../contract/lookups';
import type { StackUpload } from '../../contract/request';
import { FORMAT, type StackFacts } from '../../contract/state';
import { keepingCdkdAssets } from '../../plan/cdkd-assets';
import { planDeploy } from '../../plan/deploy';
import type { Catalog } from '../../providers/catalog';
import { templateHash } from '../../store/template-hash';
import { compileStack } from '../../template/compile';
import { type CompiledStack, type Lookups, UNKNOWN } from '../../template/compiled';
import { needsMacroExpansion } from '../../template/transforms';
import type { PlanContext, Planned } from '../command';
import { refuseMissingRecords, refuseToMakeAgain } from '../missing-records';
import { checkCloudFormationTwin } from './cloudformation-twin';
import { passedDown } from './macro-stand-ins';
import { expandMacros } from './macros';

/** Plans a deploy of the app. `onTwin` is what to do if CloudFormation has a stack of the same name. */
export function planApp(context: PlanContext, onTwin: 'refuse' | 'warn'): Promise<Planned> {
  const upload = uploadOf(context);
  return planUpload(context, upload, () =>
    Promise.all([refuseToMakeAgain(context, Object.keys(upload.templates)), checkCloudFormationTwin(context, onTwin)]),
  );
}

export function uploadOf({ upload }: PlanContext): StackUpload {
  if (!upload) throw new Error('A command that plans templates must have the rule `readsApp`.');
  return upload;
}

/**
 * From an upload to the work that would deploy it. Throws with every problem of the templates at once. `checks` runs
 * beside the first reads, and may refuse the stack.
 */
export async function planUpload(
  context: PlanContext,
  upload: StackUpload,
  checks?: () => Promise<unknown>,
): Promise<Planned> {
  const { services, job, working, access, index, stackId } = context;
  const { stack, run } = job;
  refuseMissingRecords(working);
  const warn = (text: string): void => context.append(warning(text));
  guessesInHealing(working.state).forEach(warn);
  const seals = JSON.stringify(upload.templates).includes('"NoEcho"');
  const { parameters: deployed = {}, givenParameters = [] } = working.state.facts.get('')?.cdkwave ?? {};
  const previousParameters = Object.fromEntries(
    Object.entries(deployed).filter(([name]) => givenParameters.includes(name)),
  );
  const [templates, previews] = await Promise.all([
    expanded(context, upload, { ...previousParameters, ...upload.parameters }),
    Promise.all(job.isPreview ? (run.after[job.cursor.stack] ?? []).map((other) => job.plan(other)) : []),
    seals && services.vault.prepare(),
    checks?.(),
  ]);

  const aws = access.aws();
  const pinned = new Map<string, PublicParameter>();
  const lookUp = publicParameters(aws);
  const parameter: Lookups['parameter'] = async (name) => {
    const found = await lookUp(name);
    pinned.set(name, found);
    return found;
  };
  const crossStack = new CrossStack({
    ...services,
    stack,
    account: access.env.account,
    index,
    aws,
    cfnFallback: run.options.cfnFallback,
    previews: previews.flatMap((plan) => plan ?? []),
    warn,
  });
  const { stack: whole, problems } = await compileStack(
    {
      ...upload,
      templates,
      stackName: stack.name,
      env: access.env,
      previousParameters,
      stackIdOf: (scope) => nestedStackId(stackId, scope),
      sealer: services.vault,
    },
    {
      ...networkLookups(aws),
      parameter,
      importValue: (name) => crossStack.importValue(name),
      stackOutput: (read) => crossStack.stackOutput(read),
    },
  );
  const resources = Object.fromEntries(Object.entries(whole.resources).filter(([, { type }]) => type !== CDK_METADATA));
  const compiled = keepingCdkdAssets({ ...whole, resources }, working.state, access.env);
  compiled.warnings.forEach(warn);
  const catalog = catalogOf(access);
  if (problems.length > 0) throw invalid(stack.name, [...problems, ...(await unsupportedIn(compiled, catalog))]);

  const hashes = mapValues(templates, templateHash);
  const factsOf = (scope: string): StackFacts => {
    const { parameters = {}, imports = [], outputReads = [] } = compiled.scopes[scope] ?? {};
    const given = Object.keys(parameters).filter(
      (name) => Object.hasOwn(upload.parameters, name) || Object.hasOwn(previousParameters, name),
    );
    const top = {
      stackId,
      parameters,
      givenParameters: given,
      terminationProtection: job.requested.terminationProtection,
    };
    return {
      outputs: {},
      imports,
      outputReads,
      cdkwave: { format: FORMAT, templateHash: hashes[scope], ...(scope === '' && top) },
    };
  };
  const planned = await planDeploy({
    stack: stack.name,
    compiled,
    state: working.state,
    pendingDeletes: [...working.owned.pendingDeletes.values()],
    tags: upload.tags,
    options: run.options,
    catalog,
    attributes: attributesOf(access, stackId, run.options.strictGetatt, context.append),
    parameter,
    sealer: services.vault,
    factsOf,
    imports: Object.fromEntries(crossStack.imports),
  });
  if (planned.problems.length > 0) throw invalid(stack.name, planned.problems);
  if (planned.idle || job.isPreview) planned.warnings.forEach(warn);
  return {
    ...planned,
    work: { ...planned.work, publicParameters: Object.fromEntries(pinned), seals },
    templates: new Map(Object.entries(templates).map(([scope, template]) => [hashes[scope] ?? '', template])),
  };
}

async function expanded(
  { services, job, access }: PlanContext,
  { templates }: StackUpload,
  parameters: Record<string, string>,
): Promise<Record<string, JsonObject>> {
  const entries = Object.entries(templates).map(async ([scope, template]) => {
    if (!needsMacroExpansion(template)) return [scope, template] as const;
    const request = {
      ...services,
      template,
      parameters: scope === '' ? parameters : passedDown(templates, scope),
      name: recordName(job.stack.name, scope),
      aws: access.aws(),
      runId: job.runId,
    };
    return [scope, await expandMacros(request)] as const;
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** With other problems, no property can be trusted, but a type that nothing supports can still be told. */
async function unsupportedIn({ resources }: CompiledStack, catalog: Catalog): Promise<Problem[]> {
  const checks = Object.values(resources)
    .filter(({ type }) => type !== NESTED_STACK)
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

function invalid(stack: string, problems: Problem[]): CdkwaveError {
  return new CdkwaveError('TEMPLATE_INVALID', `${stack} has ${problems.length} problem(s).`, {
    problems,
  });
}
