import { addressIn, enclosing, NESTED_STACK, recordName } from '../contract/address';
import type { Problem } from '../contract/errors';
import { isObject, mapValues, own, type JsonObject } from '../contract/json';
import { Budget, TooLarge } from './budget';
import type { CompiledStack, CompileInput, Lookups } from './compiled';
import { checkRules, evaluateConditions } from './conditions';
import { expandLoops } from './for-each';
import { bytesIn, countOf, exceededLimits, exceededTreeLimit, exceededTreeSize, MAX_NESTED_STACKS } from './limits';
import { LookupCache } from './lookup-cache';
import { checkNestedOutputs } from './names';
import { compileOutputs } from './outputs';
import { bindParameters } from './parameters';
import { compileResources, type Row } from './resources';
import { placeIn, report, waitsOnResource, type Compilation, type Scope } from './scope';
import { checkSections, readMappings, sectionOf } from './shape';
import { usesLanguageExtensions } from './transforms';
import { FAILED, isRecord, measure, Pending, toExpression, type Value, type ValueObject } from './values';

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

  const bytes = Object.values(input.templates).reduce((sum, template) => sum + bytesIn(template), 0);
  const [message] = exceededTreeSize(bytes);
  if (message) return { stack: emptyStack(input), problems: [{ where: input.stackName, message }] };
  try {
    return await compileTree(input, lookups, bytes);
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    return { stack: emptyStack(input), problems: [{ where: error.where ?? input.stackName, message: error.message }] };
  }
}

async function compileTree(input: CompileInput, lookups: Lookups, templateBytes: number): Promise<CompileResult> {
  const cache = new LookupCache();
  const { stack, problems } = await cache.settle(() => {
    // Compiled forms are longer than written ones: a reference holds a whole address, for one.
    const budget = new Budget(2 * templateBytes);
    const compilation = { input, lookups, cache, budget, stack: emptyStack(input), problems: [], exports: new Map() };
    const inherited = { notificationArns: input.notificationArns, tagBytes: measure(input.tags ?? {}).size };
    compileTemplate(compilation, '', input.parameters, inherited);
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
    if (scope.split('~').length > MAX_NESTED_STACKS)
      return [{ where, message: `Stacks are nested more than ${MAX_NESTED_STACKS} deep. Flatten the tree.` }];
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

/** What a template gets from the stacks around it. */
interface Inherited {
  notificationArns: Value;
  /** The size of their tags, of which each resource gets a copy. */
  tagBytes: number;
}

/** Returns the parameters as they may be stored. */
function compileTemplate(
  compilation: Compilation,
  address: string,
  given: ValueObject | Pending,
  inherited: Inherited,
): ValueObject {
  const { input, stack, budget } = compilation;
  const template = own(input.templates, address) ?? {};
  const scope: Scope = {
    compilation,
    address,
    compiled: { stackId: input.stackIdOf(address), parameters: {}, outputs: {}, imports: [], outputReads: [] },
    languageExtensions: usesLanguageExtensions(template),
    notificationArns: inherited.notificationArns,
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
    budget.keepBytes(row.resource.path.length + inherited.tagBytes);
    if (row.resource.type === NESTED_STACK) compileNested(scope, row, inherited);
  }
  for (const row of rows) checkNestedOutputs(row.site);
  scope.compiled.outputs = compileOutputs(scope, sections.Outputs);
  return parameters;
}

function compileNested(parent: Scope, row: Row, inherited: Inherited): void {
  const address = addressIn(parent.address, row.logicalId);
  if (!Object.hasOwn(parent.compilation.input.templates, address)) {
    const remedy = "Define it with the CDK's NestedStack, or include its template with CfnInclude's loadNestedStacks.";
    report(row.site, '', `The nested stack's template is not in the cloud assembly. ${remedy}`);
    return;
  }
  const given = givenTo(row);
  const stored = compileTemplate(parent.compilation, address, given, {
    notificationArns: row.properties?.NotificationARNs ?? inherited.notificationArns,
    tagBytes: inherited.tagBytes + measure(row.properties?.Tags).size,
  });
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
