import { addressIn, enclosing, NESTED_STACK, recordName } from '../contract/address';
import type { Problem } from '../contract/errors';
import { isObject, mapValues, own, type JsonObject } from '../contract/json';
import type { CompiledStack, CompileInput, Lookups } from './compiled';
import { checkRules, evaluateConditions } from './conditions';
import { expandLoops } from './for-each';
import { countOf, exceededLimits, exceededTreeLimit } from './limits';
import { LookupCache } from './lookup-cache';
import { checkNestedOutputs } from './names';
import { compileOutputs } from './outputs';
import { bindParameters } from './parameters';
import { compileResources, type Row } from './resources';
import { placeIn, report, waitsOnResource, type Compilation, type Scope } from './scope';
import { checkSections, readMappings, sectionOf } from './shape';
import { usesLanguageExtensions } from './transforms';
import { FAILED, isRecord, Pending, toExpression, type Value, type ValueObject } from './values';

export interface CompileResult {
  /** With problems it is incomplete, and must not be deployed. */
  stack: CompiledStack;
  problems: Problem[];
}

/**
 * Evaluates a tree of templates as far as it can be before any resource exists, and collects every problem. It rejects
 * only when a lookup throws something other than a `CdkwaveError`.
 */
export async function compileStack(input: CompileInput, lookups: Lookups): Promise<CompileResult> {
  const refused = checkLimits(input);
  if (refused.length > 0) return { stack: emptyStack(input), problems: refused };

  const cache = new LookupCache();
  const { stack, problems } = await cache.settle(() => {
    const compilation = { input, lookups, cache, stack: emptyStack(input), problems: [], exports: new Map() };
    compileTemplate(compilation, '', input.parameters, input.notificationArns);
    return compilation;
  });
  const tooMany = exceededTreeLimit(Object.keys(stack.resources).length);
  return {
    stack: { ...stack, warnings: [...new Set(stack.warnings)] },
    problems: distinct([...tooMany.map((message) => ({ where: input.stackName, message })), ...problems]),
  };
}

function emptyStack(input: CompileInput): CompiledStack {
  const top = { stackId: input.stackIdOf(''), parameters: {}, outputs: {}, imports: [], outputReads: [] };
  return { resources: {}, scopes: { '': top }, warnings: [] };
}

function checkLimits({ stackName, templates }: CompileInput): Problem[] {
  const problems: Problem[] = [];
  let unconditional = 0;
  for (const [scope, template] of Object.entries<unknown>({ '': undefined, ...templates })) {
    const where = recordName(stackName, scope);
    const messages = isObject(template)
      ? exceededLimits(template)
      : ['The template is missing, or is not a JSON object. Synthesize the app again.'];
    problems.push(...messages.map((message) => ({ where, message })));
    // With conditions, the count is known only once they are evaluated.
    if (isObject(template) && !hasConditions(templates, scope)) unconditional += countOf(template.Resources);
  }
  return [...problems, ...exceededTreeLimit(unconditional).map((message) => ({ where: stackName, message }))];
}

function hasConditions(templates: CompileInput['templates'], scope: string): boolean {
  return ['', ...enclosing(scope), scope].some((around) => countOf(own(templates, around)?.Conditions) > 0);
}

/** Returns the parameters as they may be stored. */
function compileTemplate(
  compilation: Compilation,
  address: string,
  given: ValueObject | Pending,
  notificationArns: Value,
): ValueObject {
  const { input, stack } = compilation;
  const template = own(input.templates, address) ?? {};
  const scope: Scope = {
    compilation,
    address,
    compiled: { stackId: input.stackIdOf(address), parameters: {}, outputs: {}, imports: [], outputReads: [] },
    languageExtensions: usesLanguageExtensions(template),
    notificationArns,
    parameters: new Map(),
    mappings: new Map(),
    conditions: new Map(),
  };
  const expanded = (name: 'Conditions' | 'Resources' | 'Outputs'): JsonObject =>
    expandLoops(scope, name, sectionOf(template, name));

  checkSections(scope, template);
  const parameters = bindParameters(scope, sectionOf(template, 'Parameters'), given);
  if (address === '') scope.compiled.parameters = textsIn(parameters);
  readMappings(scope, sectionOf(template, 'Mappings'));
  evaluateConditions(scope, expanded('Conditions'));
  checkRules(scope, sectionOf(template, 'Rules'));

  const sections = { Resources: expanded('Resources'), Outputs: expanded('Outputs') };
  const exceeded = scope.languageExtensions ? exceededLimits({ ...template, ...sections }) : [];
  compilation.problems.push(...exceeded.map((message) => ({ where: placeIn(scope), message })));
  if (exceeded.length > 0) return parameters;

  stack.scopes[address] = scope.compiled;
  const rows = compileResources(scope, sections.Resources);
  for (const row of rows) {
    stack.resources[addressIn(address, row.logicalId)] = row.resource;
    if (row.resource.type === NESTED_STACK) compileNested(scope, row);
  }
  for (const row of rows) checkNestedOutputs(row.site);
  scope.compiled.outputs = compileOutputs(scope, sections.Outputs);
  return parameters;
}

function compileNested(parent: Scope, row: Row): void {
  const address = addressIn(parent.address, row.logicalId);
  if (!Object.hasOwn(parent.compilation.input.templates, address)) {
    const remedy = "Define it with the CDK's NestedStack, or include its template with CfnInclude's loadNestedStacks.";
    report(row.site, '', `The nested stack's template is not in the cloud assembly. ${remedy}`);
    return;
  }
  const given = givenTo(row);
  const notificationArns = row.properties?.NotificationARNs ?? parent.notificationArns;
  const stored = compileTemplate(parent.compilation, address, given, notificationArns);
  if (isRecord(given) && row.properties?.Parameters) {
    // The row is stored too, so what the child declares as NoEcho must be sealed here as well.
    row.resource.properties.Parameters = toExpression(mapValues(given, (value, name) => own(stored, name) ?? value));
  }
}

function givenTo({ site, properties }: Row): ValueObject | Pending {
  const given = properties ? (properties.Parameters ?? {}) : FAILED;
  if (given === FAILED) return FAILED;
  if (isRecord(given)) return given;
  const fault = given instanceof Pending ? waitsOnResource('Which parameters it has') : 'expected an object.';
  return report(site, 'Properties.Parameters', fault);
}

function textsIn(values: ValueObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
}

function distinct(problems: Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()];
}
