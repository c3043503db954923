import { NESTED_STACK, scopeOf } from '../contract/address';
import { messageOf, type Problem } from '../contract/errors';
import { isObject, type Json, type JsonObject, mapValues, own, sameValue } from '../contract/json';
import type { RunOptions } from '../contract/request';
import type { Sealer } from '../contract/sealing';
import { type ResourceRecord, type Route, routeOf, type StackState } from '../contract/state';
import type { Catalog } from '../providers/catalog';
import { type CompiledResource, type CompiledStack, type Lookups, type Reference, UNKNOWN } from '../template/compiled';
import type { Attributes } from './attributes';
import { compare, type Difference, equivalent, identityOf } from './compare';
import { evaluate, evaluateOutputs, type Evaluator, type Outputs } from './evaluate';
import type { Step } from './plan';
import { isInDoubt } from './records';

export interface ForecastInput {
  compiled: CompiledStack;
  state: StackState;
  tags: Record<string, string>;
  options: RunOptions;
  catalog: Catalog;
  attributes: Attributes;
  parameter: Lookups['parameter'];
  sealer: Sealer;
}

/** What the deploy is expected to do to one resource. */
export interface Expectation {
  address: string;
  step: Step;
  record: ResourceRecord | undefined;
  /** With `UNKNOWN` for what only the deploy can know. */
  properties: JsonObject;
  difference: Difference;
}

/** Works out each resource's next properties from those that it reads, so that a change reaches every dependent. */
export class Forecast implements Evaluator {
  readonly problems: Problem[] = [];
  readonly parameter: Lookups['parameter'];
  readonly sealer: Sealer;
  private readonly expectations = new Map<string, Promise<Expectation>>();
  private readonly outputs = new Map<string, Promise<Outputs>>();

  constructor(private readonly input: ForecastInput) {
    this.parameter = input.parameter;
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
    const { compiled, catalog, attributes } = this.input;
    const resource = own(compiled.resources, address);
    if (!resource) return UNKNOWN;
    if (resource.type === NESTED_STACK) {
      if (attribute === undefined) return compiled.scopes[address]?.stackId ?? UNKNOWN;
      return own((await this.outputsOf(address)).values, attribute.replace(/^Outputs\./, '')) ?? UNKNOWN;
    }
    const { step, record, properties } = await this.of(address, resource);
    const { echoes, volatile = [] } = catalog.traits(resource.type, step.route);
    const echoed = own(echoes, attribute ?? '');
    if (echoed !== undefined && step.action !== 'none') return own(properties, echoed) ?? UNKNOWN;
    const mayChange = step.action === 'update' && (volatile === 'all' || volatile.includes(attribute ?? ''));
    if (step.action === 'create' || step.replacement || mayChange || record?.cdkwave?.suspect) return UNKNOWN;
    return attributes.valueOf(reference, record, reader);
  }

  private async expect(address: string, resource: CompiledResource): Promise<Expectation> {
    const { state, catalog, sealer } = this.input;
    const { type, path } = resource;
    const record = state.resources.get(address);
    const properties = await evaluate(resource.properties, address, this).catch((error: unknown) => {
      this.problems.push({ where: path, message: messageOf(error) });
      return mapValues(resource.properties, () => UNKNOWN);
    });
    const forced = this.forcedRoute(address);
    const recorded = record?.resourceType === type ? routeOf(record) : undefined;
    const difference = record
      ? compare(record, properties, catalog.traits(type, recorded ?? 'sdk'), sealer)
      : { changed: Object.keys(properties), replacing: [], perhapsReplacing: [] };
    const certain = record && (forced !== undefined || recorded === undefined || difference.replacing.length > 0);

    let route = recorded ?? 'sdk';
    if (type !== NESTED_STACK && (!record || certain || difference.changed.length > 0)) {
      const answer = await catalog.route({ type, properties, recorded, forced, anew: !record || certain === true });
      this.problems.push(...answer.problems.map((message) => ({ where: path, message })));
      route = answer.route;
    }
    const traits = catalog.traits(type, route);
    const tags = traits.tagProperty === undefined ? {} : await this.tagsOf(scopeOf(address));
    const stackTags = Object.keys(tags).length > 0 ? tags : undefined;
    const step: Step = { resource, route, stackTags, action: 'create' };
    if (record) {
      const same =
        difference.changed.length === 0 && sameValue(stackTags, record.cdkwave?.stackTags) && !isInDoubt(record);
      step.action = same && !certain ? 'none' : 'update';
      step.replacement = certain ? 'certain' : difference.perhapsReplacing.length > 0 ? 'possible' : undefined;
      step.recreate = forced !== undefined;
      const identity = recorded && identityOf(type, properties, traits);
      step.deleteFirst =
        certain && identity !== undefined && equivalent(identity, identityOf(type, record.properties, traits), sealer);
    }
    return { address, step, record, properties, difference };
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
