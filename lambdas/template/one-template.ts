import { addressIn, enclosing, NESTED_STACK } from '../contract/address';
import { mapValues, own, type JsonObject } from '../contract/json';
import type { CompiledResource } from './compiled';
import { checkRules, evaluateConditions } from './conditions';
import { expandLoops } from './for-each';
import { exceededLimits } from './limits';
import { checkNestedOutputs, knownText } from './names';
import { compileOutputs } from './outputs';
import { bindParameters } from './parameters';
import { compileResources } from './resources';
import { attempt, placeIn, siteAt, waitsOnResource, type Compilation, type Site, type Scope } from './scope';
import { checkSections, readMappings, sectionOf } from './shape';
import { usesLanguageExtensions } from './transforms';
import { answerTo, atTurn, canDefer, defer, deferAll, resolvedAtTurn } from './turn';
import {
  fail,
  FAILED,
  fromExpression,
  isKnown,
  isRecord,
  measure,
  type Optional,
  Pending,
  toExpression,
  type Value,
  type ValueObject,
} from './values';

/** A template that is about to be compiled, with what it inherits from the rows around it. */
export function scopeAt(compilation: Compilation, address: string): Scope {
  const { input, stack } = compilation;
  const rows = [address, ...enclosing(address)].flatMap((each) => own(stack.resources, each) ?? []);
  const arns = rows.map(({ properties }) => properties.NotificationARNs).find((each) => each !== undefined);
  return {
    compilation,
    address,
    compiled: { stackId: input.stackIdOf(address), parameters: {}, outputs: {}, imports: [], outputReads: [] },
    languageExtensions: usesLanguageExtensions(own(input.templates, address) ?? {}),
    notificationArns: fromExpression(arns ?? input.notificationArns) ?? [],
    parameters: new Map(),
    mappings: new Map(),
    conditions: new Map(),
    tentative: rows.some(({ undecided = [] }) => undecided.includes('Condition') || undecided.includes('Properties')),
  };
}

/** The size of the tags of a template and of the stacks around it, of which each resource gets a copy. */
function tagBytesOf({ compilation: { input, stack }, address }: Scope): number {
  const tags = [address, ...enclosing(address)].map((each) => own(stack.resources, each)?.properties.Tags);
  return measure([input.tags ?? {}, ...tags]).size;
}

/** Returns the parameters as they may be stored. */
export function compileTemplate(scope: Scope, given: ValueObject | Pending): ValueObject {
  const { compilation, address } = scope;
  const { input, stack, budget } = compilation;
  const template = own(input.templates, address) ?? {};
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
  const tagBytes = tagBytesOf(scope);
  for (const { logicalId, resource, properties } of rows) {
    stack.resources[addressIn(address, logicalId)] = resource;
    budget.keepBytes(resource.path.length + tagBytes);
    if (resource.type === NESTED_STACK) compileNested(compilation, addressIn(address, logicalId), resource, properties);
  }
  for (const row of rows) checkNestedOutputs(row.site);
  scope.compiled.outputs = compileOutputs(scope, sections.Outputs);
  return parameters;
}

/** `properties` are the row's, and are absent when they have a problem as a whole. */
export function compileNested(
  compilation: Compilation,
  address: string,
  row: CompiledResource,
  properties: ValueObject | undefined,
): void {
  const scope = scopeAt(compilation, address);
  const site = siteAt(scope, row.path);
  if (!Object.hasOwn(compilation.input.templates, address)) {
    attempt(site, '', () => askForTemplate(site, properties ? properties.TemplateURL : FAILED));
    return;
  }
  if (!isKnown(properties?.Tags) && canDefer(scope)) {
    const tags = attempt(site, 'Properties.Tags', () => atTurn(scope, properties?.Tags, 'its tags'));
    if (tags === FAILED) defer(scope, 'its tags');
    else row.properties.Tags = toExpression(tags ?? []);
  }
  const given = attempt(site, 'Properties.Parameters', () => givenTo(scope, properties));
  const stored = compileTemplate(scope, given);
  if (!isRecord(given) || !properties?.Parameters) return;
  // The row is stored too, so what the child declares as NoEcho must be sealed here as well.
  const storedAs = (value: Value, name: string): Value => {
    const text = own(stored, name);
    return text === undefined || text === FAILED ? value : text;
  };
  row.properties.Parameters = toExpression(mapValues(given, storedAs));
}

function askForTemplate(site: Site, given: Optional): void {
  const { scope } = site;
  if (given === undefined || !canDefer(scope)) {
    const remedy = "Define it with the CDK's NestedStack, or include its template with CfnInclude's loadNestedStacks.";
    fail(`The nested stack's template is not in the cloud assembly. ${remedy}`);
  }
  const isFromSsm = JSON.stringify(toExpression(given)).includes('{{resolve:ssm:');
  const url = knownText(site, isFromSsm ? resolvedAtTurn(scope, given, 'its TemplateURL') : given, 'Its TemplateURL');
  if (url !== undefined) answerTo(scope, { scope: scope.address, kind: 'template', url });
  deferAll(scope, url === undefined ? 'its TemplateURL' : 'its template');
  scope.compilation.stack.scopes[scope.address] = scope.compiled;
}

function givenTo(scope: Scope, properties: ValueObject | undefined): ValueObject | Pending {
  const written = properties ? properties.Parameters : FAILED;
  const given = (written instanceof Pending ? atTurn(scope, written, 'its parameters') : written) ?? {};
  if (given === FAILED) return FAILED;
  if (isRecord(given)) return given;
  return fail(given instanceof Pending ? waitsOnResource('Which parameters it has') : 'expected an object.');
}

function textsIn(values: ValueObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
}
