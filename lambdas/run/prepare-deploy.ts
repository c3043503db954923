import type { Access } from '../apply/call';
import type { Ledger } from '../apply/ledger';
import { refuseMissingRecords, refuseToMakeAgain } from '../apply/missing-records';
import { nestedStackId } from '../apply/stack-id';
import { networkLookups } from '../aws/network-lookups';
import { publicParameters } from '../aws/values';
import { CDK_METADATA, NESTED_STACK, recordName } from '../contract/address';
import type { ValueChange } from '../contract/changes';
import { CdkwaveError, type Problem } from '../contract/errors';
import type { NewEntry } from '../contract/journal';
import { type JsonObject, mapValues } from '../contract/json';
import type { StackUpload } from '../contract/request';
import { FORMAT, type StackFacts } from '../contract/state';
import { refuseCloudFormationTwin } from '../import/cloudformation-twin';
import type { Catalog } from '../plan/catalog';
import { keepingCdkdAssets } from '../plan/cdkd-assets';
import { planDeploy } from '../plan/deploy';
import type { PublicParameter, Work } from '../plan/plan';
import type { ExportsIndex } from '../store/exports-index';
import { templateHash } from '../store/template-hash';
import { compileStack } from '../template/compile';
import { type CompiledStack, type Lookups, UNKNOWN } from '../template/compiled';
import { needsMacroExpansion } from '../template/transforms';
import { CrossStack } from './cross-stack';
import { guessesInHealing } from './healing';
import { passedDown } from './macro-stand-ins';
import { expandMacros } from './macros';
import type { ResourceServices } from './services';
import type { StackJob } from './stack-job';
import { attributesOf, catalogOf } from './standing';

export interface Preparation {
  services: ResourceServices;
  job: StackJob;
  ledger: Ledger;
  access: Access;
  index: ExportsIndex;
  stackId: string;
  /** Adds a warning or a guess to the run's report. */
  append: (entry: NewEntry) => void;
}

export interface Prepared {
  work: Work;
  /** Why it can be shown but not run. */
  refusals: Problem[];
  idle: boolean;
  /** An import takes over CloudFormation's. */
  stackId?: string;
  /** By scope. Only a deploy has them. */
  outputChanges?: Map<string, ValueChange[]>;
  /** Why each output that cannot be resolved will be skipped. Only a deploy has them. */
  warnings?: string[];
  /** The templates to keep, by their hash. */
  templates: Map<string, JsonObject>;
}

/** From an upload to the work that would deploy it. Throws with every problem of the templates at once. */
export async function prepareDeploy(preparation: Preparation, upload: StackUpload): Promise<Prepared> {
  const { services, job, ledger, access, index, stackId } = preparation;
  const { stack, run } = job;
  refuseMissingRecords(ledger);
  const warn = (text: string): void => preparation.append({ type: 'message', key: text, level: 'WARNING', text });
  guessesInHealing(ledger.state).forEach(warn);
  const seals = JSON.stringify(upload.templates).includes('"NoEcho"');
  const { parameters: deployed = {}, givenParameters = [] } = ledger.state.facts.get('')?.cdkwave ?? {};
  const previousParameters = Object.fromEntries(
    Object.entries(deployed).filter(([name]) => givenParameters.includes(name)),
  );
  const [templates, previews] = await Promise.all([
    expanded(preparation, upload, { ...previousParameters, ...upload.parameters }),
    Promise.all(job.isPreview ? (run.after[job.cursor.stack] ?? []).map((other) => job.plan(other)) : []),
    seals && services.vault.prepare(),
    run.command !== 'import' && refuseToMakeAgain(services.state, ledger, Object.keys(upload.templates)),
    run.command !== 'import' && refuseCloudFormationTwin(preparation),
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
  const compiled = keepingCdkdAssets({ ...whole, resources }, ledger.state, access.env);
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
    state: ledger.state,
    discards: [...ledger.holdings.discards.values()],
    tags: upload.tags,
    options: run.options,
    catalog,
    attributes: attributesOf(access, stackId, run.options.strictGetatt, preparation.append),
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
  { services, job, access }: Preparation,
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
