import { nestedStackId, newStackId } from '../apply/stack-id';
import type { Environment } from '../contract/environment';
import type { Problem } from '../contract/errors';
import { isObject, type Json, type JsonObject, mapValues, own, stringsIn } from '../contract/json';
import type { Sealer } from '../contract/sealing';
import { type Answerer, compileWithAnswers } from '../template/answers';
import { type CompileResult, compileStack } from '../template/compile';
import type { CompiledStack, CompileInput, Lookups } from '../template/compiled';
import { resolvePublic } from '../template/dynamic-references';
import { referencesIn } from '../template/resolve';
import { sectionOf } from '../template/shape';
import { needsMacroExpansion } from '../template/transforms';
import { expectationOf, type RowAt } from './expectation';
import { HOLE } from './known';
import { noEchoIn, type Source } from './templates';
import type { Unknown } from './text';

/** Enough for any `Fn::Select` on a `NoEcho` list whose value was not given. */
const STAND_IN_ITEMS = 32;

/** A stack as one set of templates has it. */
export interface View {
  source: Source;
  compiled: CompiledStack;
  problems: Problem[];
  /** Its references are certainly those that were deployed. */
  exact: boolean;
  /** What becomes of an unknown value in an output that is declared as a reference. */
  outputs: Unknown;
  /** The top-level parameters that are sealed. */
  noEcho: string[];
  /** The names in its reads of other stacks. No secret goes into one that could be compiled. */
  readNames: Set<string>;
}

export interface Surroundings {
  stackName: string;
  stackId: string | undefined;
  env: Environment;
  sealer: Sealer;
  lookups: Pick<Lookups, 'parameter' | 'importValue' | 'stackOutput'>;
  /** A deploy that failed may have left records of other templates. */
  hasJournal: boolean;
  /** The stack's records, which tell what its nested stacks found at their turns. */
  rowAt?: RowAt;
  hasRecord?: (scope: string) => boolean;
  notificationArns?: string[];
}

export async function viewOf(source: Source, around: Surroundings): Promise<View> {
  const { stackName, env, sealer, lookups } = around;
  const stackId = around.stackId ?? newStackId(env, stackName, '');
  const top = source.templates[''] ?? {};
  const declared = sectionOf(top, 'Parameters');
  const parameters = Object.fromEntries(
    Object.entries(source.parameters).filter(([name]) => Object.hasOwn(declared, name)),
  );
  const problems: Problem[] = [];
  for (const name of noEchoIn(top)) {
    const declaration = own(declared, name);
    if (Object.hasOwn(parameters, name) || !isObject(declaration) || declaration.Default !== undefined) continue;
    // Where it goes can be seen without its value.
    parameters[name] = sealer.seal(
      Array(isList(declaration) ? STAND_IN_ITEMS : 1)
        .fill(HOLE)
        .join(','),
    );
    if (stringsIn(top.Conditions).includes(name)) {
      problems.push({ where: `${stackName}/Parameters/${name}`, message: `The parameter "${name}" has no value.` });
    }
  }
  if (Object.values(source.templates).some(needsMacroExpansion)) {
    problems.push({ where: stackName, message: 'It uses a macro, which only a deploy expands.' });
  }

  let readsParameterStore = false;
  const input: CompileInput = {
    stackName,
    env,
    sealer,
    templates: mapValues(source.templates, lenient),
    parameters,
    previousParameters: {},
    paths: {},
    notificationArns: around.notificationArns ?? [],
    stackIdOf: (scope) => nestedStackId(stackId, scope),
  };
  const reads: Lookups = {
    importValue: lookups.importValue,
    stackOutput: lookups.stackOutput,
    parameter: (name) => ((readsParameterStore = true), lookups.parameter(name)),
    // Neither is ever a secret, so EC2 need not be asked. A template may split a zone's name, which begins with its region.
    availabilityZones: async (region) => Array<string>(STAND_IN_ITEMS).fill(region + HOLE),
    describe: async () => [],
  };
  const result = await compileAsDeployed(input, reads, around);
  const scopes = Object.values(result.stack.scopes);
  const mayHaveMoved =
    readsParameterStore || around.hasJournal || scopes.some(({ outputReads }) => outputReads.length > 0);
  const exact = source.origin === 'deployed' && !mayHaveMoved;
  return {
    source,
    compiled: result.stack,
    problems: [...problems, ...result.problems],
    exact,
    outputs: exact || (['app', 'remembered'].includes(source.origin) && !source.stale) ? 'replace' : 'seal',
    noEcho: Object.keys(parameters).filter((name) => parameters[name]?.includes('{{resolve:sealed:')),
    readNames: new Set(scopes.flatMap(({ imports, outputReads }) => stringsIn([imports, outputReads]))),
  };
}

/**
 * Where the records cannot answer all that the nested stacks need, compiling without them says what is missing. A nested
 * stack that was never reached, or has been deleted, has nothing to examine and needs no answer.
 */
async function compileAsDeployed(
  input: CompileInput,
  lookups: Lookups,
  { rowAt = () => undefined, hasRecord = () => true }: Surroundings,
): Promise<CompileResult> {
  const answerTo: Answerer = async (need) => {
    if (need.kind !== 'value') return need.kind === 'parameter' ? lookups.parameter(need.name) : undefined;
    // A hole could pass through a comparison unseen, so the values that go in are checked too.
    const inputs = referencesIn(need.expression).map(({ address, attribute }): Json =>
      attribute === undefined ? { Ref: address } : { 'Fn::GetAtt': [address, attribute] },
    );
    const [value = null, ...read] = [need.expression, ...inputs].map((each) =>
      expectationOf(each, rowAt, input.sealer),
    );
    return stringsIn([value, read]).some((text) => text.includes(HOLE))
      ? undefined
      : resolvePublic(value, (name) => lookups.parameter(name));
  };
  const result = await compileWithAnswers(input, lookups, () => answerTo);
  const isLacking = Object.entries(result.stack.scopes).some(
    ([scope, { deferred }]) => deferred && (hasRecord(scope) || rowAt(scope)),
  );
  return isLacking ? compileStack(input, lookups) : result;
}

/** Without what only a deploy has to check: rules, constraints, and parameters that nothing reads. */
function lenient(template: JsonObject): JsonObject {
  const { Rules: _rules, Parameters: _parameters, ...rest } = template;
  const used = JSON.stringify(rest);
  const parameters = mapValues(sectionOf(template, 'Parameters'), (declared, name): Json => {
    if (!isObject(declared)) return declared;
    const { Type, Default, NoEcho } = declared;
    const hidden: JsonObject = NoEcho === undefined ? {} : { NoEcho };
    if (!used.includes(name)) return { Type: 'String', Default: '', ...hidden };
    const isLookup = typeof Type === 'string' && Type.startsWith('AWS::SSM::Parameter::Value');
    const type = isLookup ? Type : isList(declared) ? 'CommaDelimitedList' : 'String';
    return { Type: type, ...(Default === undefined ? {} : { Default }), ...hidden };
  });
  return { ...rest, Parameters: parameters };
}

function isList({ Type }: JsonObject): boolean {
  return typeof Type === 'string' && /^(List<|CommaDelimitedList$)/.test(Type);
}
