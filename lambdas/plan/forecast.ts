import { isWithin, NESTED_STACK, outputNameIn, scopeOf } from '../contract/address';
import { KNOWN_AFTER_DEPLOY } from '../contract/changes';
import { messageOf, type Problem } from '../contract/errors';
import { isObject, type Json, type JsonObject, mapValues, own, sameValue } from '../contract/json';
import type { PublicParameter } from '../contract/lookups';
import type { RunOptions } from '../contract/request';
import type { Sealer } from '../contract/sealing';
import type { ResourceRecord, Route, StackState } from '../contract/state';
import { type Catalog, isRefUnknown, mayWriteAnything, specOf } from '../providers/catalog';
import {
  type CompiledResource,
  type CompiledStack,
  type Lookups,
  type Need,
  type Reference,
  UNKNOWN,
} from '../template/compiled';
import { approachTo } from './approach';
import type { Attributes } from './attributes';
import { resourcesBefore } from './before';
import { equivalent, identityOf, isUnknown } from './compare';
import { isPreviewed } from './deferred';
import { evaluate, evaluateOutputs, type Evaluator, type Outputs } from './evaluate';
import type { Expectation } from './expectation';
import { mayChange, mayWriteParameters, UNKNOWN_PARAMETER, writtenBy } from './parameter-writes';
import type { ParameterReads, Step } from './plan';
import { isInDoubt } from './records';

export interface ForecastInput {
  compiled: CompiledStack;
  state: StackState;
  tags: Record<string, string>;
  options: RunOptions;
  catalog: Catalog;
  attributes: Attributes;
  /** Reads an SSM parameter as it is now. */
  parameter: Lookups['parameter'];
  /** The forecast adds to this each parameter that it takes as it is now. */
  parameterReads: ParameterReads;
  sealer: Sealer;
  /** The nested stack that is planned at its turn, if one is. All that it reads outside itself is then done. */
  turn?: string;
}

/** Works out each resource's next properties from those that it reads, so that a change reaches every dependent. */
export class Forecast implements Evaluator {
  readonly problems: Problem[] = [];
  /** What it could not be sure of. */
  readonly warnings = new Set<string>();
  readonly sealer: Sealer;
  private readonly expectations = new Map<string, Promise<Expectation>>();
  private readonly outputs = new Map<string, Promise<Outputs>>();
  private readonly earlier = new Map<string, string[]>();

  constructor(private readonly input: ForecastInput) {
    this.sealer = input.sealer;
  }

  of(address: string, resource: CompiledResource): Promise<Expectation> {
    // Starting on a fresh stack keeps a long chain of references from overflowing this one.
    const expectation = this.expectations.get(address) ?? Promise.resolve().then(() => this.expect(address, resource));
    this.expectations.set(address, expectation);
    return expectation;
  }

  outputsOf(scope: string): Promise<Outputs> {
    const outputs =
      this.outputs.get(scope) ?? evaluateOutputs(scope, this.input.compiled.scopes[scope]?.outputs ?? {}, this);
    this.outputs.set(scope, outputs);
    return outputs;
  }

  async valueOf(reference: Reference, reader: string): Promise<Json> {
    const { address, attribute } = reference;
    const { compiled, catalog, attributes, state, turn = '' } = this.input;
    if (!isWithin(address, turn)) return attributes.valueOf(reference, state.resources.get(address), reader);
    const resource = own(compiled.resources, address);
    if (!resource) return UNKNOWN;
    if (resource.type === NESTED_STACK) {
      if (attribute === undefined) return compiled.scopes[address]?.stackId ?? UNKNOWN;
      return own((await this.outputsOf(address)).values, outputNameIn(attribute)) ?? UNKNOWN;
    }
    const { step, record, properties, difference } = await this.of(address, resource);
    if (attribute === undefined && isRefGuessed(step, record)) {
      this.warnings.add(
        `cdkwave does not know what Ref gives for ${resource.type}, and uses the whole identifier of ${resource.path}, with "|" between its parts. Fn::GetAtt is certain.`,
      );
    }
    const { echoes, volatile = [] } = catalog.traits(resource.type, step.route);
    const echoed = own(echoes, attribute ?? '');
    if (echoed !== undefined && step.action !== 'none') return own(properties, echoed) ?? UNKNOWN;
    const isVolatile = step.action === 'update' && (volatile === 'all' || volatile.includes(attribute ?? ''));
    const isRenamed =
      attribute === undefined && difference.changed.some((name) => specOf(resource.type)?.ref?.includes(name));
    if (step.action === 'create' || step.replacement || isVolatile || isRenamed || record?.cdkwave?.suspect)
      return UNKNOWN;
    return attributes.valueOf(reference, record, reader);
  }

  /** An SSM parameter as a reader will find it, once the resources before it are done. */
  async parameter(name: string, reader: string): Promise<PublicParameter> {
    if (this.followsUndecided(reader)) return UNKNOWN_PARAMETER;
    const writers = await this.changingBefore(reader, mayWriteParameters);
    const [written, ...others] = writers.flatMap((writer) => writtenBy(writer, name) ?? []);
    if (written) return others.length > 0 ? UNKNOWN_PARAMETER : written;
    const found = await this.input.parameter(name);
    const { parameterReads } = this.input;
    parameterReads[reader] = { ...own(parameterReads, reader), [name]: found };
    return found;
  }

  /** What a nested stack will find at its turn, or `undefined` if only the deploy can tell. */
  async answerTo(need: Exclude<Need, { kind: 'template' }>): Promise<Json | undefined> {
    const answer = await (need.kind === 'value'
      ? evaluate(need.expression, need.scope, this)
      : this.parameter(need.name, need.scope));
    return isUnknown(answer) ? undefined : answer;
  }

  /** Whether something before a reader may write what no template tells of. */
  async followsUnknownWrites(reader: string): Promise<boolean> {
    return this.followsUndecided(reader) || (await this.changingBefore(reader, mayWriteAnything)).length > 0;
  }

  /** Whether a nested stack before a reader may have resources that are not known yet. */
  private followsUndecided(reader: string): boolean {
    return this.before(reader).some((address) => own(this.input.compiled.scopes, address)?.deferred?.incomplete);
  }

  private async changingBefore(reader: string, isOfInterest: (type: string) => boolean): Promise<Expectation[]> {
    const expectations = this.before(reader).flatMap((address) => {
      const resource = own(this.input.compiled.resources, address);
      return resource && isOfInterest(resource.type) ? [this.of(address, resource)] : [];
    });
    return (await Promise.all(expectations)).filter(mayChange);
  }

  private before(reader: string): string[] {
    const { compiled, turn = '' } = this.input;
    const found =
      this.earlier.get(reader) ??
      resourcesBefore(reader, compiled.resources).filter((address) => isWithin(address, turn));
    this.earlier.set(reader, found);
    return found;
  }

  private async expect(address: string, resource: CompiledResource): Promise<Expectation> {
    const { state, sealer } = this.input;
    const { type, path, undecided } = resource;
    const record = state.resources.get(address);
    // What may turn out otherwise is checked at its nested stack's turn.
    const report = (message: string): void => {
      if (!undecided) this.problems.push({ where: path, message });
    };
    const expression = undecided?.includes('Properties')
      ? mapValues(record?.properties ?? {}, () => UNKNOWN)
      : resource.properties;
    const properties = await evaluate<JsonObject>(expression, address, this).catch((error: unknown) => {
      report(messageOf(error));
      return mapValues(resource.properties, () => UNKNOWN);
    });
    const forced = this.forcedRoute(address);
    const { route, traits, difference, replaces, problems, warnings } = await approachTo(
      { type, properties, record, forced },
      this.input,
    );
    problems.forEach(report);
    for (const text of warnings) this.warnings.add(`${path} ${text}`);
    const tags = traits.tagProperty === undefined ? {} : await this.tagsOf(scopeOf(address));
    const stackTags = Object.keys(tags).length > 0 ? tags : undefined;
    const step: Step = { resource, route, stackTags, action: 'create' };
    if (record) {
      const same =
        difference.changed.length === 0 && sameValue(stackTags, record.cdkwave?.stackTags) && !isInDoubt(record);
      const mayReplace = difference.perhapsReplacing.length + difference.conditional.length > 0;
      step.action = same && !replaces ? 'none' : 'update';
      step.replacement = replaces ? 'certain' : mayReplace ? 'possible' : undefined;
      step.recreate = forced !== undefined;
      const identity = record.resourceType === type ? identityOf(type, properties, traits) : undefined;
      step.deleteFirst =
        replaces && identity !== undefined && equivalent(identity, identityOf(type, record.properties, traits), sealer);
    }
    return { address, step, record, properties, difference, traits };
  }

  private forcedRoute(address: string): Route | undefined {
    const { recreateViaCcApi, recreateViaSdkProvider } = this.input.options;
    if (recreateViaCcApi.includes(address)) return 'cc-api';
    return recreateViaSdkProvider.includes(address) ? 'sdk' : undefined;
  }

  /** A nested stack has its parent's tags, and those on its row. */
  private async tagsOf(scope: string): Promise<Record<string, string>> {
    if (scope === '') return this.input.tags;
    const list = this.input.compiled.resources[scope]?.properties.Tags;
    const pairs = (Array.isArray(list) ? list : []).filter(isObject).flatMap(({ Key, Value = '' }) => {
      if (typeof Key === 'string' && typeof Value !== 'object') return [[Key, String(Value)] as const];
      if (isPreviewed(scope, this.input.compiled.scopes))
        return [[typeof Key === 'string' ? Key : KNOWN_AFTER_DEPLOY, UNKNOWN] as const];
      const where = this.input.compiled.resources[scope]?.path ?? scope;
      const message =
        'A tag of a nested stack cannot be read from a resource. Give it a value that the template knows.';
      if (!this.problems.some((each) => each.where === where && each.message === message))
        this.problems.push({ where, message });
      return [];
    });
    return { ...(await this.tagsOf(scopeOf(scope))), ...Object.fromEntries(pairs) };
  }
}

/** An import records the `Ref` that CloudFormation showed, which holds for as long as that resource does. */
function isRefGuessed({ resource, route, replacement }: Step, record: ResourceRecord | undefined): boolean {
  const isRecorded = record?.cdkwave?.ref !== undefined && !replacement;
  return route === 'cc-api' && isRefUnknown(resource.type) && !isRecorded;
}
