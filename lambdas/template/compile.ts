import { enclosing, isWithin, NESTED_STACK, recordName, scopeOf } from '../contract/address';
import type { Problem } from '../contract/errors';
import { isObject, mapValues, own } from '../contract/json';
import { Budget, TooLarge } from './budget';
import type { CompiledStack, CompileInput, Lookups, Need } from './compiled';
import { Patterns } from './java-pattern';
import { bytesIn, countOf, exceededLimits, exceededTreeLimit, exceededTreeSize, MAX_NESTED_STACKS } from './limits';
import { LookupCache } from './lookup-cache';
import { checkNestedOutputs, OUTPUTS } from './names';
import { compileNested, compileTemplate, scopeAt } from './one-template';
import { orderImports, ownExportsOf, sameExports } from './own-exports';
import { referencesIn } from './resolve';
import { siteAt, type Compilation, type OwnExports } from './scope';
import { fromExpression } from './values';

export interface CompileResult {
  /** With problems it is incomplete, and must not be deployed. */
  stack: CompiledStack;
  problems: Problem[];
  /** What the deferred nested stacks lack. With an answer to one of these, compiling again gets further. */
  needs: Need[];
}

const MAX_EXPORT_PASSES = 100;

/**
 * Evaluates a tree of templates as far as it can be before any resource exists, and collects every problem. It rejects
 * only when a lookup throws something other than a `CdkwaveError`.
 */
export async function compileStack(input: CompileInput, lookups: Lookups): Promise<CompileResult> {
  const refused = checkLimits(input);
  if (refused.length > 0) return { stack: emptyStack(input), problems: refused, needs: [] };

  const bytes = Object.values(input.templates).reduce((sum, template) => sum + bytesIn(template), 0);
  const [message] = exceededTreeSize(bytes);
  if (message) return { stack: emptyStack(input), problems: [{ where: input.stackName, message }], needs: [] };
  try {
    return await compileTree(input, lookups, bytes);
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    return {
      stack: emptyStack(input),
      problems: [{ where: error.where ?? input.stackName, message: error.message }],
      needs: [],
    };
  }
}

async function compileTree(input: CompileInput, lookups: Lookups, templateBytes: number): Promise<CompileResult> {
  const [cache, patterns] = [new LookupCache(), new Patterns()];
  const isTree = JSON.stringify(input.templates).includes(NESTED_STACK) || input.only !== undefined;
  let ownExports: OwnExports | undefined;
  let changes = 0;
  const pass = (): Compilation => {
    // Compiled forms are longer than written ones: a reference holds a whole address, for one.
    const budget = new Budget(2 * templateBytes);
    const found = { stack: emptyStack(input), problems: [], exports: new Map(), needs: [], importOrder: [] };
    const compilation: Compilation = { input, lookups, cache, patterns, budget, isTree, ownExports, ...found };
    if (input.only) compileAgain(compilation, input.only.scope, input.only.earlier);
    else compileTemplate(scopeAt(compilation, ''), input.parameters);
    return compilation;
  };
  // An import may be met before the template that exports it, so passes go on until they agree on the exports.
  const isFinal = (compilation: Compilation): boolean => {
    ownExports = ownExportsOf(compilation.stack);
    if (!compilation.readsOwnExports || sameExports(compilation.ownExports, ownExports)) return true;
    if (++changes > MAX_EXPORT_PASSES)
      throw new TooLarge('exports and imports depend on each other without end. Give the exports plain names');
    return false;
  };
  const compilation = await cache.settle(pass, isFinal);
  orderImports(compilation);

  const { stack, problems, needs } = compilation;
  const tooMany = exceededTreeLimit(Object.keys(stack.resources).length);
  return {
    stack: { ...stack, warnings: [...new Set(stack.warnings)] },
    problems: distinct([...tooMany.map((message) => ({ where: input.stackName, message })), ...problems]),
    needs,
  };
}

/** Compiles one nested stack from its row as that was compiled earlier. */
function compileAgain(compilation: Compilation, scope: string, earlier: CompiledStack): void {
  const { stack, exports, input } = compilation;
  const isOutside = ([address]: [string, unknown]): boolean => !isWithin(address, scope);
  stack.resources = Object.fromEntries(Object.entries(earlier.resources).filter(isOutside));
  stack.scopes = Object.fromEntries(
    Object.entries(earlier.scopes).filter((each) => isOutside(each) && each[0] !== scope),
  );
  for (const [exportName, { scope: other, name, output }] of ownExportsOf(stack).byName)
    if (!output.undecided) exports.set(exportName, `${recordName(input.stackName, other)}/Outputs/${name}`);

  const row = structuredClone(own(stack.resources, scope));
  if (!row) throw new Error('A nested stack is to be compiled again, and has no row.');
  stack.resources[scope] = row;
  compileNested(
    compilation,
    scope,
    row,
    mapValues(row.properties, (each) => fromExpression(each) ?? null),
  );
  checkReadOutputs(compilation, scope);
}

/** The outputs that the rest of the tree was taken on trust to read. */
function checkReadOutputs(compilation: Compilation, scope: string): void {
  const { resources } = compilation.stack;
  for (const [address, { path, properties, undecided }] of Object.entries(resources)) {
    if (isWithin(address, scope) || undecided) continue;
    const site = siteAt(scopeAt(compilation, scopeOf(address)), path);
    for (const { address: read, attribute = '' } of referencesIn(properties)) {
      if (read === scope && attribute.startsWith(OUTPUTS))
        site.nestedOutputs.push({ address: scope, output: attribute.slice(OUTPUTS.length), at: 'Properties' });
    }
    checkNestedOutputs(site);
  }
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

function distinct(problems: Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [JSON.stringify(problem), problem])).values()];
}
